package diagram

import "github.com/vefkit/vefkit/netmodel/topology"

// A Graph is what a picture needs of a [topology.Graph], which documents the methods. A ports table gives one too.
type Graph interface {
	Hosts() int
	Switches() int
	Links() int
	FailedLinks() int
	Dimensions() []int
	Group(node int) int
	Name(node int) string
	Level(node int) int
	Ports(node int) int
	Peer(node, port int) (peer, peerPort int)
	Link(node, port int) topology.Link
}
