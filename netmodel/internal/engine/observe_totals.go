package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file puts down stalls to their causes, and adds up the totals and the ports of an Outcome.

// A stall is the time for which one port was stalled because of one output of the next switch.
type stall struct {
	cause        uint16    // that output, numbered within its switch
	time, recent unit.Time // in the measured window, and since the last sample that asked
	next         *stall    // of the same port, in the order in which the causes first came
}

// addStall counts a stall that has ended. Only the port's own shard calls it, so it needs no lock.
func (m *measurements) addStall(port int32, cause uint16, time unit.Time) {
	place := &m.stalls[port]
	for *place != nil && (*place).cause != cause {
		place = &(*place).next
	}
	if *place == nil {
		*place = &stall{cause: cause}
	}
	(*place).time += time
	(*place).recent += time
}

// recentCause returns the ID of the port that has stalled o most since the last call, or -1.
func (s *shard) recentCause(o *port) int32 {
	cause, longest := int32(-1), unit.Time(0)
	for stall := s.net.measured.stalls[o.id]; stall != nil; stall = stall.next {
		if stall.recent > longest {
			cause, longest = s.firstPort[o.peerID]+int32(stall.cause), stall.recent
		}
		stall.recent = 0
	}
	return cause
}

// startMeasuring ends the warm-up, by forgetting what has been collected so far.
func (n *Network) startMeasuring(now unit.Time) {
	n.forgetSleep(now)
	clear(n.measured.totals)
	clear(n.measured.stalls)
	clear(n.measured.incidents)
	for _, s := range n.shards {
		n.measured.earlierBytes += s.totals.Bytes
		s.totals = model.Totals{}
	}
}

// shardTotals adds up what the shards have counted, which leaves out the ports' counters.
func (n *Network) shardTotals() (t model.Totals) {
	for _, s := range n.shards {
		t.Messages += s.totals.Messages
		t.AddBytes(s.totals.Bytes)
		t.Retransmits += s.totals.Retransmits
		t.Timeouts += s.totals.Timeouts
		t.Isolations += s.totals.Isolations
	}
	return t
}

// leaveTotalsInPorts replaces the counters of each port, which a run that has ended needs no more, by its totals.
func (n *Network) leaveTotalsInPorts(series *series) {
	if n.measured.totals != nil {
		for id := range n.ports {
			n.ports[id].counters = n.measured.totals[id]
		}
		return
	}
	for id := range n.ports {
		n.ports[id].counters = model.Counters{}
	}
	for k := range series.parts {
		part := &series.parts[k]
		for i := range part.used {
			row := part.rows.at(i)
			n.ports[row.port].counters.Add(row.Counters)
		}
	}
}

// mayOverflow reports whether the ports have sent so many packets that their bytes may not fit 63 bits. Only a run that
// skips steady state can get that far.
func (n *Network) mayOverflow() bool {
	var packets float64
	for i := range n.ports {
		packets += float64(n.ports[i].counters.Packets)
	}
	return packets*float64(max(n.links.fullWire, n.links.controlWire)) >= float64(model.TooManyBytes)
}

// report fills in the totals, the energy and the ports of the measured window, after leaveTotalsInPorts. If observe
// is set, the ports go to that instead.
func (n *Network) report(out *model.Outcome, observe func([]model.Port) error) error {
	batchPorts := len(n.ports)
	if observe != nil {
		batchPorts = min(batchPorts, 1024)
	}
	out.Totals = n.shardTotals()
	energy, batch := energySum{end: out.End}, make([]model.Port, 0, batchPorts)
	for i := range n.nodes {
		u := &n.nodes[i]
		for j := range u.ports {
			batch = append(batch, model.Port{})
			p := &batch[len(batch)-1]
			n.describePort(p, u, &u.ports[j])
			n.addEnergy(&energy, p)
			out.Add(&p.Incidents)
			out.PacketHops += p.Packets
			if u.kind == hostNode {
				out.Packets += p.Packets
			}
			if observe != nil && (len(batch) == batchPorts || p.ID == len(n.ports)-1) {
				if err := observe(batch); err != nil {
					return err
				}
				batch = batch[:0]
			}
		}
	}
	out.Energy = energy.total()
	if observe == nil {
		out.Ports = batch
	}
	return nil
}

// describePort fills in all of an empty Port but its sleep and energy.
func (n *Network) describePort(p *model.Port, u *node, o *port) {
	p.ID, p.FromNode, p.FromPort = int(o.id), int(u.id), int(o.index)
	p.ToNode, p.ToPort = int(o.peerID), int(o.peerPort)
	p.Counters, p.StalledBy = o.counters, -1
	if !n.creditOnly {
		p.Incidents = n.measured.incidents[o.id]
	}
	var longest unit.Time
	for s := n.measured.stalls[o.id]; s != nil; s = s.next {
		if s.time > longest {
			longest, p.StalledBy = s.time, int(o.peer.ports[s.cause].id)
		}
	}
}
