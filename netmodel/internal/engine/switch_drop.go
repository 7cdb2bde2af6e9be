package engine

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A dropPolicy decides on data that has to wait in a lossy output-queued switch.
// It reports whether the packet may join its queue, and otherwise has disposed of it.
type dropPolicy func(s *shard, u *node, o *port, id int32, now unit.Time) bool

var dropPolicies = map[string]dropPolicy{"tail": dropTail, "red": dropEarly, "congesting-first": dropCongestingFirst, "trim": trim}

// admitData queues data in an output-queued switch, if it may.
func (s *shard) admitData(u *node, o *port, id int32, now unit.Time) {
	p := &s.packets[id]
	switch s.flowControl {
	case pfc:
		if !s.holdAtInput(u, p, now) {
			s.drop(o, id, model.DropFull, now)
			return
		}
	case noFlowControl:
		if !s.net.drop(s, u, o, id, now) {
			return
		}
		u.buffer.free -= unit.Size(p.wire)
	}
	if s.net.mark != nil {
		s.markIf(u, o, p, u.outputs[int(o.index)*s.lanes+int(p.lane)].bytes, now)
	}
	if s.plan.congesting > 0 {
		s.queuedUnderDVL(u, o, p, now)
	}
	s.pushOutput(u, o, id)
}

// admitControl books a control packet for when the link is next free, since nothing
// can come between. Only beyond a burst does it queue, to let data have its turn.
func (s *shard) admitControl(u *node, o *port, id int32, now unit.Time) {
	if o.freeAt <= now && o.waiting == 0 {
		o.controlRun = 0
	}
	if o.controlRun < controlBurst && o.waiting&s.plan.first == 0 {
		o.controlRun++
		s.sendControl(u, o, id, now)
		return
	}
	limit, p := s.net.config.Drop.HeaderQueue, &s.packets[id]
	if p.kind == trimmedPacket && limit != config.Off && u.outputs[int(o.index)*s.lanes+s.plan.control].bytes+unit.Size(p.wire) > limit {
		s.drop(o, id, model.DropFull, now)
		return
	}
	s.pushOutput(u, o, id)
}

// fits reports whether there is room for data, if spared bytes of it were gone.
func (s *shard) fits(u *node, o *port, p *packet, spared unit.Size) bool {
	queues, wire := u.outputs[int(o.index)*s.lanes:], unit.Size(p.wire)
	if c := &s.net.config.Switch; c.Alpha == config.Off {
		if s.scheduled && s.plan.congesting == 0 { // each VL has its part, or one could take the room of all
			var held unit.Size
			for _, q := range queues[s.plan.vlOf(int(p.lane))*s.plan.perVL:][:s.plan.perVL] {
				held += q.bytes
			}
			return held+wire <= c.Buffer/unit.Size(s.plan.ordinary/s.plan.perVL)
		}
		return o.queued-queues[s.plan.control].bytes-spared+wire <= c.Buffer
	}
	held, free := queues[p.lane].bytes, u.buffer.free+spared
	return wire <= free && (held == 0 || held+wire <= s.dynamicLimit(free))
}

func dropTail(s *shard, u *node, o *port, id int32, now unit.Time) bool {
	if !s.fits(u, o, &s.packets[id], 0) {
		s.drop(o, id, model.DropFull, now)
		return false
	}
	return true
}

// dropCongestingFirst makes room for a packet that is not isolated at the cost of
// the newest that are: at its own port, or where the buffer is shared, in the
// longest congesting queue.
func dropCongestingFirst(s *shard, u *node, o *port, id int32, now unit.Time) bool {
	p, ports := &s.packets[id], u.ports
	if int(p.lane) == s.plan.ordinary || s.fits(u, o, p, 0) {
		return dropTail(s, u, o, id, now)
	}
	if s.net.config.Switch.Alpha == config.Off {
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

// trim cuts a packet to its header, as in NDP (Handley et al., SIGCOMM 2017): on
// the toss of a coin the new one, or the last in its queue.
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
	if s.logsHops {
		s.logLoss(o, cut, model.DropTrimmed, now)
	}
	header := &s.packets[cut]
	header.blameLoss(o)
	header.kind, header.lane, header.wire = trimmedPacket, uint8(s.plan.control), min(header.wire, int32(s.links.controlWire))
	s.incidents(o, now).Drops[model.DropTrimmed]++
	s.admitControl(u, o, cut, now)
	return cut != id // it is no larger than the one that made room
}

// red is the state of random early detection (Floyd and Jacobson, 1993) at one output.
type red struct {
	average float64   // bytes
	updated unit.Time // when
	passed  int       // packets since the last drop, while the average was over the minimum
}

func dropEarly(s *shard, u *node, o *port, id int32, now unit.Time) bool {
	r, c := &o.extra.red, &s.net.config.RED
	// Packets that went straight through were not seen here, so all the time since the
	// queue last emptied counts as idle.
	held := o.queued - u.outputs[int(o.index)*s.lanes+s.plan.control].bytes
	if held == 0 {
		idle := float64(now-r.updated) / float64(o.link.FullTime)
		r.average *= math.Pow(1-c.Weight, max(idle, 0))
	}
	r.updated = now + o.link.Rate.TimeFor(held+unit.Size(s.packets[id].wire))
	if r.drops(c, held, &u.random) {
		s.drop(o, id, model.DropEarly, now)
		return false
	}
	return dropTail(s, u, o, id, now)
}

// drops takes a packet that finds so many bytes waiting.
func (r *red) drops(c *config.RED, held unit.Size, random *sim.Stream) bool {
	r.average += c.Weight * (float64(held) - r.average)
	share := (r.average - float64(c.Min)) / float64(c.Max-c.Min)
	chance := c.Probability * share
	if drop := share >= 1 || share > 0 && random.Float()*(1-float64(r.passed)*chance) < chance; drop || share <= 0 {
		r.passed = 0
		return drop
	}
	r.passed++
	return false
}
