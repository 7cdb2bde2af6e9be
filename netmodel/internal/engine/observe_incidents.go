package engine

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Incidents count what congestion made one port do, over some time.
type Incidents struct {
	// Pauses counts the pause frames that it received, and CongestingPauses those
	// of them for the lane of congesting traffic.
	Pauses, CongestingPauses int64
	Marks                    int64
	Drops                    [DropCauses]int64 // of packets bound for it
}

// A DropCause says why a packet was lost.
type DropCause int

// The causes of a drop.
const (
	DropFull    DropCause = iota // there was no room
	DropEarly                    // by RED
	DropEvicted                  // to make room for a packet that is not isolated
	DropTrimmed                  // only its header went on
	DropError                    // on the link
	DropCauses                   // how many there are
)

// AllDrops adds up the causes.
func (c *Incidents) AllDrops() (sum int64) {
	for _, n := range c.Drops {
		sum += n
	}
	return sum
}

func (c *Incidents) add(more *Incidents) {
	c.Pauses += more.Pauses
	c.CongestingPauses += more.CongestingPauses
	c.Marks += more.Marks
	for cause, n := range more.Drops {
		c.Drops[cause] += n
	}
}

// A portExtra is what a port needs only beyond a plain fabric with credits.
type portExtra struct {
	incidents Incidents // since the last sample
	signalled unit.Time // when its last signal left
	red       red
	flows     flowTable // of DVL
	arbiter   *arbiter  // nil unless the fabric is scheduled
	sleeper   sleeper
	avoided   laneSet // by adaptive routing
	// eager is whether InfiniBand's congestion control marks at its full rate here.
	eager bool
}

// incidents returns a port's counts, to add one to.
func (s *shard) incidents(o *port, now unit.Time) *Incidents {
	s.await(o, 0)
	s.lastIncident, o.eventful = max(s.lastIncident, now), true
	return &o.extra.incidents
}

// drop loses a packet that is in no queue.
//
// So that its message's row can count it, the packet is still handed to its
// destination, a link delay later and outside the model: no protocol sees that.
func (s *shard) drop(o *port, id int32, cause DropCause, now unit.Time) {
	s.incidents(o, now).Drops[cause]++
	if s.logs {
		s.logLoss(o, id, cause, now)
	}
	if cause == DropError {
		now, s.packets[id].blame = o.freeAt, 0
	} else {
		s.packets[id].blameLoss(o)
	}
	s.dispatch(&s.net.nodes[s.packets[id].dst], newEvent(now+s.links.leastDelay, arrivalEvent, lostPort, 0, 0), id)
}

// lostPort is where lost packets arrive: a port that no host has.
const lostPort = topology.MaxSwitchPorts - 1

// An Isolation is a switch's setting traffic apart as congesting, or ending that.
type Isolation struct {
	Time    unit.Time
	Release bool
	// Port is the output that the traffic takes. Input is the switch's port by which
	// it comes, under FBICM, and otherwise -1.
	Port, Input int
	// Root means that this switch found the congestion, and was not told of it.
	Root bool
	// The message whose packet was set apart first.
	Job              int
	ID               int64
	SrcHost, DstHost int
}

func newIsolation(o *port, p *packet, root bool) Isolation {
	m := p.message
	return Isolation{Port: int(o.id), Input: -1, Root: root, Job: m.Job, ID: m.ID, SrcHost: m.SrcHost, DstHost: m.DstHost}
}

func (s *shard) logIsolation(row Isolation, release bool, now unit.Time) {
	row.Time, row.Release = now, release
	if !release {
		s.delivered.Isolations++
	}
	s.isolations = append(s.isolations, row)
}

// flushIsolations hands over the shards' rows. Those of one port are all from one
// shard, and keep their order.
func (n *Network) flushIsolations(observe func([]Isolation) error) error {
	all := &n.shards[0].isolations
	for _, s := range n.shards[1:] {
		*all, s.isolations = append(*all, s.isolations...), s.isolations[:0]
	}
	rows := *all
	*all = rows[:0]
	if observe == nil || len(rows) == 0 {
		return nil
	}
	slices.SortStableFunc(rows, func(a, b Isolation) int { return cmp.Or(cmp.Compare(a.Time, b.Time), a.Port-b.Port) })
	return observe(rows)
}
