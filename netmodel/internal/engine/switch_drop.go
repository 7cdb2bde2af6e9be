package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file has the policies of drop.policy, and loses a packet for any cause. RED's formula is in package aqm.

// A dropPolicy is a row of dropPolicies.
type dropPolicy struct {
	// admits decides on a data packet that has to wait at output o of a lossy output-queued switch. It reports whether
	// the packet may join its queue. If not, it has dropped or trimmed the packet.
	admits func(s *shard, u *node, o *port, id int32, now unit.Time) bool
	// takesLast means that it may take a packet from the back of a queue.
	takesLast bool
	// hasState means that it remembers something in the port, and may refuse a packet that fits.
	hasState bool
}

var dropPolicies = schema.Table[dropPolicy]{Key: "drop.policy", Rows: map[string]dropPolicy{
	"tail":             {admits: dropTail},
	"red":              {admits: dropEarly, hasState: true},
	"congesting-first": {admits: dropCongestingFirst, takesLast: true},
	"trim":             {admits: trim, takesLast: true},
}}

// dropTail drops the new packet if it does not fit.
func dropTail(s *shard, u *node, o *port, id int32, now unit.Time) bool {
	if !s.fits(u, o, &s.packets[id], 0) {
		s.drop(o, id, model.DropFull, now)
		return false
	}
	return true
}

// dropCongestingFirst makes room for a packet that is not isolated by evicting the newest isolated packets. It takes
// them from the packet's own output or, if the buffer is shared, from the longest congesting queue. It evicts nothing
// unless that can make enough room.
func dropCongestingFirst(s *shard, u *node, o *port, id int32, now unit.Time) bool {
	p, ports := &s.packets[id], u.ports
	if int(p.lane) == s.plan.ordinary || s.fits(u, o, p, 0) {
		return dropTail(s, u, o, id, now)
	}
	if u.buffer.rules.alpha == config.Off {
		ports = ports[o.index : o.index+1]
	}
	congesting := func(o *port) *outputQueue { return &u.outputs[int(o.index)*s.lanes+s.plan.ordinary] }
	for !s.fits(u, o, p, 0) {
		longest, all := &ports[0], unit.Size(0)
		for i := range ports {
			all += congesting(&ports[i]).bytes
			if congesting(&ports[i]).bytes > congesting(longest).bytes {
				longest = &ports[i]
			}
		}
		if !s.fits(u, o, p, all) {
			return dropTail(s, u, o, id, now)
		}
		evicted := congesting(longest).tail
		s.takeOutput(u, longest, s.plan.ordinary, evicted, now)
		s.drop(longest, evicted, model.DropEvicted, now)
		if longest.waiting == 0 {
			longest.endStall(now)
		}
	}
	return true
}

// trim cuts a packet to its header if the queue is full, as in NDP (Handley et al., SIGCOMM 2017). A coin decides
// between the new packet and the last one in its queue. The header goes on in the control lane.
func trim(s *shard, u *node, o *port, id int32, now unit.Time) bool {
	p := &s.packets[id]
	if s.fits(u, o, p, 0) {
		return true
	}
	cut, lane := id, int(p.lane)
	if last := u.outputs[int(o.index)*s.lanes+lane].tail; last != 0 && u.random.Below(2) == 0 &&
		s.packets[last].wire >= p.wire && s.packets[last].flags&fenceFlag == 0 {
		cut = last
		s.takeOutput(u, o, lane, cut, now)
	}
	s.countLoss(o, cut, model.DropTrimmed, now)
	header := &s.packets[cut]
	header.blameLoss(o)
	header.kind, header.lane = trimmedPacket, uint8(s.plan.control)
	header.wire = min(header.wire, int32(s.links.controlWire))
	if o.toHost {
		header.flags |= lastHopFlag
	}
	s.admitControl(u, o, cut, now)
	return cut != id // the new packet then fits, since it is no larger than the trimmed one was
}

// dropEarly is RED, with tail drop behind it.
func dropEarly(s *shard, u *node, o *port, id int32, now unit.Time) bool {
	r, c := &o.extra.red, &s.net.config.RED
	// Packets that went straight through were not seen here, so all the time since the
	// queue last emptied counts as idle.
	held := o.queued - u.outputs[int(o.index)*s.lanes+s.plan.control].bytes
	if held == 0 {
		idle := float64(now-o.extra.emptyAt) / float64(o.link.FullTime)
		r.Idle(c, max(idle, 0))
	}
	o.extra.emptyAt = now + o.link.Rate.TimeFor(held+unit.Size(s.packets[id].wire))
	if r.Drops(c, held, &u.random) {
		s.drop(o, id, model.DropEarly, now)
		return false
	}
	return dropTail(s, u, o, id, now)
}

// drop loses a packet that is in no queue, and counts and blames the loss at port o.
func (s *shard) drop(o *port, id int32, cause model.DropCause, now unit.Time) {
	s.countLoss(o, id, cause, now)
	s.packets[id].blameLoss(o)
	s.handOverLost(o, id, now)
}

func (s *shard) countLoss(o *port, id int32, cause model.DropCause, now unit.Time) {
	s.incidents(o, now).Drops[cause]++
	if s.logsHops {
		s.logLoss(o, id, cause, now)
	}
}

// handOverLost hands a packet that port o has lost at a time to its destination host, one lookahead later and outside
// the model, so that the host can count the loss in its message without a lock. No protocol sees that arrival. The
// order of a message's losses decides its blame, so the port's ID orders those of one instant.
func (s *shard) handOverLost(o *port, id int32, at unit.Time) {
	const portBits = sim.ArgBits - 32
	key := sim.NewKey(arrivalEvent, lostPort, 0, uint64(o.id)%(1<<portBits)<<32|uint64(id))
	s.sendToHost(sim.Event{At: at + s.links.lookahead, Key: key, Node: uint32(s.packets[id].dst)})
}

// lostPort is the port in the arrivalEvent of a lost packet, and of whatever else reaches a host without a link. No
// host has a port with that number.
const lostPort = topology.MaxSwitchPorts - 1
