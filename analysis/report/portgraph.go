package report

import (
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// A portGraph is a run's fabric as its ports table recorded it. It can be drawn without the fabric's files, but does
// not know the shape of a built-in topology, nor which links had failed.
type portGraph struct {
	ports []folder.Port
	first []int    // by node: the ID of its first port; one more item holds the number of all ports
	peers [][2]int // by port ID: the node and the port at the other end
	hosts int
}

// newPortGraph returns nil unless the ports pair up into links, with the hosts first.
func newPortGraph(ports []folder.Port) *portGraph {
	g := &portGraph{ports: ports}
	ends := map[folder.LinkEnd][2]int{}
	for id, p := range ports {
		if id == 0 || p.From.Name != ports[id-1].From.Name || p.From.Host != ports[id-1].From.Host {
			if p.From.Host == len(g.first) {
				g.hosts++
			}
			g.first = append(g.first, id)
		}
		node := len(g.first) - 1
		if p.From.Host >= g.hosts {
			return nil
		}
		ends[p.From] = [2]int{node, id - g.first[node]}
	}
	g.first = append(g.first, len(ports))
	for _, p := range ports {
		peer, ok := ends[p.To]
		if !ok || len(ends) != len(ports) {
			return nil
		}
		g.peers = append(g.peers, peer)
	}
	return g
}

func (g *portGraph) Hosts() int           { return g.hosts }
func (g *portGraph) Switches() int        { return len(g.first) - 1 - g.hosts }
func (g *portGraph) Links() int           { return len(g.ports) / 2 }
func (g *portGraph) FailedLinks() int     { return 0 }
func (g *portGraph) Dimensions() []int    { return nil }
func (g *portGraph) Group(int) int        { return -1 }
func (g *portGraph) Ports(node int) int   { return g.first[node+1] - g.first[node] }
func (g *portGraph) Name(node int) string { return g.ports[g.first[node]].From.Name }
func (g *portGraph) Level(node int) int   { return g.ports[g.first[node]].From.Level }

func (g *portGraph) Peer(node, port int) (peer, peerPort int) {
	end := g.peers[g.first[node]+port]
	return end[0], end[1]
}

func (g *portGraph) Link(node, port int) topology.Link {
	p := &g.ports[g.first[node]+port]
	return topology.Link{Level: min(p.From.Level, p.To.Level), Rate: p.Rate, Region: p.Region + 1}
}
