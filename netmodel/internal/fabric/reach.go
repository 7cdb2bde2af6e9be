package fabric

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/topology"
)

// This file says which hosts can exchange messages, and why others cannot. All of it is safe for concurrent use.

// IsConnected reports whether every host can send to every other. If the fabric has separate parts and there is
// a scale-up network, it may have to try each domain with each destination.
func (f *Fabric) IsConnected() bool {
	c, hosts := f.parts.Config, f.Topology().Hosts()
	if _, _, found := f.Routing().Unreachable(); !found || c.HasWholeRails() {
		return true
	} else if c.ScaleUp.GPUs == 1 {
		return false
	}
	for src := 0; src < hosts; src += c.ScaleUp.GPUs { // the hosts of a domain can send to the same others
		for dst := range hosts {
			if !f.CanSend(src, dst) {
				return false
			}
		}
	}
	return true
}

// CanSend reports whether a message from host src can arrive at host dst: over the fabric, over the scale-up network,
// or over one after the other. It allocates nothing.
func (f *Fabric) CanSend(src, dst int) bool { return f.Relay(src, dst) >= 0 }

// Relay returns the host whose NIC must send a message from host src to host dst. That is src if the fabric joins the
// two. Otherwise it is a host of src's scale-up domain that the fabric joins to dst, or -1 if there is none. The first
// choice is the host on dst's rail in src's own server, as in NCCL's PXN, and then come the hosts after that one.
// Within a domain the result is never -1, though such a message needs no NIC.
func (f *Fabric) Relay(src, dst int) int {
	if f.joins(src, dst) {
		return src
	}
	domain := f.parts.Config.ScaleUp.GPUs
	first, onRail := src-src%domain, f.onRailOf(src, dst)
	size := min(domain, f.Topology().Hosts()-first) // the last domain may lack servers
	for i := range size {
		if relay := first + (onRail-first+i)%size; relay != src && f.joins(relay, dst) {
			return relay
		}
	}
	return -1
}

// onRailOf returns the host of src's server that is on dst's rail.
func (f *Fabric) onRailOf(src, dst int) int {
	server := f.parts.Config.Server.GPUs
	return src - src%server + dst%server
}

// joins reports whether the fabric has a route from one host to another. In a fabric that sends ACKs or other control
// packets, that takes a route back too. It costs at most a walk along the route.
func (f *Fabric) joins(src, dst int) bool {
	r := f.Routing()
	return r.Reaches(src, dst) && (!f.parts.Config.HasControlLane() || r.Reaches(dst, src))
}

// entryOf returns the host at which a message from src to dst enters the fabric, which is dst if it does not. For
// a message that cannot arrive it is src.
func (f *Fabric) entryOf(src, dst int) int {
	if domain := f.parts.Config.ScaleUp.GPUs; src/domain == dst/domain {
		return dst
	} else if domain == 1 {
		return src
	}
	if relay := f.Relay(src, dst); relay >= 0 {
		return relay
	}
	return src
}

// CheckPair returns nil if [Fabric.CanSend] holds, and otherwise an error with the two hosts, the cause and its remedy.
// Finding the cause takes a search of the whole graph.
func (f *Fabric) CheckPair(src, dst int) error {
	if f.CanSend(src, dst) {
		return nil
	}
	g := f.Topology()
	if f.Routing().Reaches(src, dst) {
		return fmt.Errorf("the fabric has no route from %s back to %s, which ACKs and other control packets need, "+
			"since %s", g.Name(dst), g.Name(src), f.whyNoRoute(dst, src))
	}
	return errors.New(f.causeOfFault(src, dst))
}

// causeOfFault says why there is no route from one host to another, and is empty if there is one.
func (f *Fabric) causeOfFault(src, dst int) string {
	if f.Routing().Reaches(src, dst) {
		return ""
	}
	g, relay := f.Topology(), f.onRailOf(src, dst)
	isCabled := func(host int) bool { return findPath(g, host, dst, allowed{failedLinks: true}) != nil }
	if relay != src && !f.Routing().Reaches(relay, dst) && isCabled(relay) && !isCabled(src) {
		return fmt.Sprintf("the fabric has no route from %s to %s, nor from %s on that rail, since %s",
			g.Name(src), g.Name(dst), g.Name(relay), f.whyNoRoute(relay, dst))
	}
	return fmt.Sprintf("the fabric has no route from %s to %s, since %s", g.Name(src), g.Name(dst),
		f.whyNoRoute(src, dst))
}

// whyNoRoute returns the cause for which there is no route between two hosts, and the remedy.
func (f *Fabric) whyNoRoute(src, dst int) string {
	const move = "choose hosts that reach each other with job.N.hosts"
	g := f.Topology()
	if findPath(g, src, dst, allowed{}) != nil {
		return f.whyTablesFail(src, dst)
	}
	if path := findPath(g, src, dst, allowed{failedLinks: true}); path != nil {
		at := path[slices.IndexFunc(path, func(p nodePort) bool { return g.Link(p.node, p.port).Failed })]
		return fmt.Sprintf("every path between them crosses a failed link, such as %s: "+
			"take a link out of topology.failed_links, or %s", linkName(g, at), move)
	}
	if path := findPath(g, src, dst, allowed{failedLinks: true, forwardingHosts: true}); path != nil {
		at := path[1+slices.IndexFunc(path[1:], func(p nodePort) bool { return p.node < g.Hosts() })]
		return fmt.Sprintf("every path between them leads through another host, such as %s, and hosts do not forward: "+
			"join them by a cable or by switches, give each host that should forward a switch of its own, or %s",
			g.Name(at.node), move)
	}
	return "they are in separate parts of it, which no cable joins: add the missing cables, or " + move
}

// whyTablesFail says where the forwarding tables lose the route between two hosts that have a path.
func (f *Fabric) whyTablesFail(src, dst int) string {
	const remedy = "correct the tables, or leave topology.routes out to have the routes computed"
	g, tables := f.Topology(), f.parts.Config.Topology.Routes
	seen := make([]bool, g.Hosts()+g.Switches())
	for node := src; ; {
		port := f.Routing().Port(node, dst)
		if port == topology.NoPort {
			failed := ""
			for port := range g.Ports(node) {
				if g.Link(node, port).Failed {
					failed = fmt.Sprintf(" (%s has failed, and tables do not go round a failed link)",
						linkName(g, nodePort{node, port}))
				}
			}
			return fmt.Sprintf("the tables in %s give %s no working port for %s%s: %s",
				tables, g.Name(node), g.Name(dst), failed, remedy)
		}
		seen[node] = true
		peer, _ := g.Peer(node, port)
		switch {
		case peer < g.Hosts():
			return fmt.Sprintf("the tables in %s lead it from %s to the host %s: %s",
				tables, g.Name(node), g.Name(peer), remedy)
		case seen[peer]:
			return fmt.Sprintf("the tables in %s lead it in a loop, from %s back to %s: %s",
				tables, g.Name(node), g.Name(peer), remedy)
		}
		node = peer
	}
}

type nodePort struct{ node, port int }

// linkName names the link at a port as topology.failed_links does.
func linkName(g *topology.Graph, at nodePort) string {
	peer, _ := g.Peer(at.node, at.port)
	return g.Name(at.node) + "-" + g.Name(peer)
}

// allowed says what a path may use that a route may not.
type allowed struct{ failedLinks, forwardingHosts bool }

// findPath returns the ports of a shortest path from host src to host dst, or nil if there is none.
func findPath(g *topology.Graph, src, dst int, may allowed) (path []nodePort) {
	toward := slices.Repeat([]int{topology.NoPort}, g.Hosts()+g.Switches()) // by node: its port towards dst
	for queue := []int{dst}; len(queue) > 0; queue = queue[1:] {
		for port := range g.Ports(queue[0]) {
			peer, back := g.Peer(queue[0], port)
			if toward[peer] != topology.NoPort || peer == dst || g.Link(peer, back).Failed && !may.failedLinks {
				continue
			}
			toward[peer] = back
			if peer >= g.Hosts() || may.forwardingHosts {
				queue = append(queue, peer)
			}
		}
	}
	for node := src; toward[node] != topology.NoPort; node, _ = g.Peer(node, toward[node]) {
		path = append(path, nodePort{node, toward[node]})
	}
	return path
}
