package engine

import (
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file routes packets in a fabric whose links go down during the run. The two switches beside such a link repair
// the routes locally, with an equal-cost port if they have one. Later all switches change to new routes.
//
// A packet keeps the routes that held when it left its host. It so never mixes two routings, which could send it in a
// circle, or leave it at a switch from which the new routes lead nowhere.

// newRerouters returns a router for each of resolve.Reroutes.Routings, which repairs by the shard's chooser.
func (s *shard) newRerouters() (routers []*topology.Router) {
	for _, routes := range s.net.config.Reroutes.Routings {
		router := routes.NewRouter(&s.chooser)
		router.RepairWith(&s.chooser)
		routers = append(routers, router)
	}
	return routers
}

// routerOfHost returns the router by which host u chooses among its ports for a message to dst, at a time. Where the
// new routes do not lead there, it keeps to the first.
func (s *shard) routerOfHost(u *node, dst int, at unit.Time) *topology.Router {
	if s.hasLinkEvents {
		if router := s.rerouters[s.net.config.Reroutes.At(at)]; router.Reaches(int(u.id), dst) {
			return router
		}
	}
	return s.router
}

// noteRouting gives a packet that leaves its host the routes of the time. If those do not lead from that port to its
// destination, it gets the first routes. It then meets the dead link, where its loss is counted, and gets through as
// soon as that link is back.
func (s *shard) noteRouting(u *node, o *port, id int32, now unit.Time) {
	index, dst := s.net.config.Reroutes.At(now), int(s.packets[id].dst)
	if r := s.rerouters[index]; index != 0 &&
		(!r.Reaches(int(u.id), dst) || len(u.ports) > 1 && !r.Leads(int(u.id), int(o.index), dst)) {
		index = 0
	}
	s.headers[id].routing = uint16(index)
}

// nextHopAroundFailures is shard.nextHop in a fabric with link events.
func (s *shard) nextHopAroundFailures(u *node, id int32) topology.Hop {
	n, p := s.net, &s.packets[id]
	router := s.rerouters[s.headers[id].routing]
	s.chooser = routeChooser{shard: s, node: u, flowHash: p.flowHash, now: p.ready}
	if n.switchesChoose && p.kind != dataPacket && !n.routing.spraysControl {
		return topology.Hop{Port: router.Repaired(int(u.id), router.Port(int(u.id), int(p.dst)), int(p.dst))}
	}
	if n.switchesChoose {
		s.chooser.packet = p
	}
	hop := router.Next(int(u.id), int(p.in), int(p.dst), &p.course)
	if p.course.Adapted() {
		p.flags |= isolatedFlag
	}
	return hop
}

// IsDead reports whether the switch knows that a port's link is down.
func (d *routeChooser) IsDead(port int) bool { return d.node.ports[port].isKnownDown(d.now) }

// Replace picks another port at random for a packet, and by a hash for a flow. That is not the hash of Draw, in which
// all the flows of the dead port are alike.
func (d *routeChooser) Replace(ports []int) int {
	if d.packet != nil {
		return ports[d.node.random.Below(len(ports))]
	}
	return ports[d.node.hashBelow(^d.flowHash, len(ports))]
}
