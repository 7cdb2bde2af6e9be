package fabric

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
)

// A ChannelID names one lane of one output port, the unit of the channel dependency graph. It is the port's ID times
// [schema.MaxLanes], plus the lane.
type ChannelID int

const maxLanes = schema.MaxLanes

// ChannelOf returns the channel of a lane of the port with the given ID.
func ChannelOf(port int32, lane uint8) ChannelID { return ChannelID(port)*maxLanes + ChannelID(lane) }

// Port returns the ID of the channel's port.
func (id ChannelID) Port() int { return int(id / maxLanes) }

// Lane returns the channel's lane.
func (id ChannelID) Lane() int { return int(id % maxLanes) }

// Channel describes a channel by the names that users know.
func (p Parts) Channel(id ChannelID) model.Channel {
	g, portID := p.Config.Routes.Graph(), int32(id/maxLanes)
	next, _ := slices.BinarySearch(p.FirstPort, portID+1)
	node, port := next-1, int(portID-p.FirstPort[next-1])
	peer, peerPort := g.Peer(node, port)
	return model.Channel{
		Port: int(portID), Lane: int(id % maxLanes),
		From: g.Name(node), FromPort: g.PortNumber(node, port), To: g.Name(peer), ToPort: g.PortNumber(peer, peerPort),
	}
}
