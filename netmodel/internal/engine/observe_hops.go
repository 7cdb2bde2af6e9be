package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file logs each packet's hops and losses for Options.Hops, from which the packets table is written.

// These are the words of model.Hop, indexed by packetKind and by model.DropCause.
var (
	packetKindNames = [...]string{"data", "trimmed", "ack", "nack", "pull", "notification", "completion"}
	dropCauseNames  = [model.DropCauses]string{"full", "early", "evicted", "trimmed", "error", "down"}
)

// A hopFilter says which hops to log, by the packets.* keys. Its lists are sorted, and an empty list allows all.
type hopFilter config.Packets

func newHopFilter(c config.Packets) *hopFilter {
	for _, list := range []*[]int{&c.Jobs, &c.Messages, &c.Hosts, &c.Ports} {
		*list = slices.Sorted(slices.Values(*list))
	}
	return (*hopFilter)(&c)
}

func (f *hopFilter) wants(o *port, m *message, now unit.Time) bool {
	has := func(list []int, n int) bool {
		_, found := slices.BinarySearch(list, n)
		return found || len(list) == 0
	}
	return now >= f.From && (f.Until == 0 || now < f.Until) && has(f.Ports, int(o.id)) &&
		has(f.Jobs, m.Job) && has(f.Messages, int(m.ID)) && (has(f.Hosts, m.SrcHost) || has(f.Hosts, m.DstHost))
}

// logHop logs a packet that starts on a port or is lost there. It returns the row for the caller to complete at once,
// or nil if the filter does not want it.
func (s *shard) logHop(o *port, id int32, now unit.Time) *model.Hop {
	p, h := &s.packets[id], &s.headers[id]
	m := p.message
	if !s.net.hops.wants(o, m, now) {
		return nil
	}
	hop := model.Hop{
		Job: m.Job, ID: m.ID, Packet: -1, Kind: packetKindNames[p.kind], Port: int(o.id), Lane: int(p.lane),
		Bytes: unit.Size(p.wire), Ready: h.readyAtPlusOne - 1, Start: now, End: -1,
		Resent: p.flags&resentFlag != 0, Marked: p.flags&markedFlag != 0, Isolated: p.flags&isolatedFlag != 0,
	}
	if p.kind <= trimmedPacket {
		hop.Packet = h.seq - m.firstSeq
		if m.stripes == oneStripe {
			hop.Packet += m.stripe().firstPacket
		}
	}
	if p.kind == dataPacket && m.Handshake {
		hop.Kind, hop.Packet = "handshake", -1
	}
	s.hops = append(s.hops, hop)
	return &s.hops[len(s.hops)-1]
}

// logStart logs a packet that port o has just started.
func (s *shard) logStart(o *port, id int32, now unit.Time) {
	if hop := s.logHop(o, id, now); hop != nil {
		hop.End = o.freeAt
	}
}

func (s *shard) logLoss(o *port, id int32, cause model.DropCause, now unit.Time) {
	if hop := s.logHop(o, id, now); hop != nil {
		hop.Lost = dropCauseNames[cause]
	}
}

// flushHops hands over the rows that start before a time, in order. Later rows stay: a control packet, or one that
// wakes its link, is logged ahead of its start.
func (n *Network) flushHops(observe func([]model.Hop) error, before unit.Time) error {
	all := &n.shards[0].hops
	for _, s := range n.shards[1:] {
		*all, s.hops = append(*all, s.hops...), s.hops[:0]
	}
	slices.SortStableFunc(*all, func(a, b model.Hop) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), a.Port-b.Port)
	})
	due, _ := slices.BinarySearchFunc(*all, before, func(h model.Hop, t unit.Time) int {
		return cmp.Compare(h.Start, t)
	})
	if due == 0 {
		return nil
	}
	err := observe((*all)[:due])
	*all = slices.Delete(*all, 0, due)
	return err
}

// logHops turns the log on, and must come before start. It turns the treeFastPath off, since only routeInGeneral notes
// when a packet became ready.
func (n *Network) logHops() {
	n.hops, n.logsHops, n.treeFastPath = newHopFilter(n.config.Packets), true, false
}
