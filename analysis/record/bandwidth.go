package record

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// This file measures the bus bandwidth of a job's collectives, as nccl-tests defines it in its doc/PERFORMANCE.md.

// A bandwidthDigest joins the members' rows of each of one job's collectives, and adds the collectives up by kind.
type bandwidthDigest struct {
	replay *replay.Replay
	open   map[int64]openCollective // those that some members have left and others have not, by id
	// spreads holds the kind of each communicator's collectives, without an operation and a component.
	spreads map[int]summary.CollectiveKind
	ofJob   kindTotals
	byStep  map[int64]kindTotals
}

type openCollective struct {
	left                int     // the members
	bytes               float64 // the sum of their rows'
	lastEntry, lastExit unit.Time
	step                int64 // the latest that a row gave, or 0
}

// kindTotals has an entry for each kind of collective, without its bus bandwidth. A job has few kinds.
type kindTotals []summary.Collectives

func newBandwidthDigest(r *replay.Replay) bandwidthDigest {
	return bandwidthDigest{
		replay: r, open: map[int64]openCollective{}, spreads: map[int]summary.CollectiveKind{},
		byStep: map[int64]kindTotals{},
	}
}

// add takes in one member's row, and its step or 0. Collectives that do not finish or move no bytes are left out.
func (d *bandwidthDigest) add(c *replay.Collective, step int64) {
	if c.Exit < 0 || c.Ranks < 2 {
		return
	}
	o := d.open[c.ID]
	o.left, o.bytes = o.left+1, o.bytes+float64(c.Bytes)
	o.lastEntry, o.lastExit = max(o.lastEntry, c.Entry), max(o.lastExit, c.Exit)
	o.step = max(o.step, step)
	if o.left < c.Ranks {
		d.open[c.ID] = o
		return
	}
	delete(d.open, c.ID)
	if o.bytes > 0 {
		d.finish(c, &o)
	}
}

// finish counts a collective, of whose members c is the last.
func (d *bandwidthDigest) finish(c *replay.Collective, o *openCollective) {
	kind, known := d.spreads[c.Communicator]
	if !known {
		kind.Ranks = c.Ranks
		kind.Stride, kind.UsesFabric = d.replay.Spread(c)
		d.spreads[c.Communicator] = kind
	}
	kind.Op, kind.Component = c.Op, d.replay.CollectiveLabel(c.Job, c.ID).Component
	copies, _ := busTerms(c.Op, float64(c.Ranks))
	bytes, time := o.bytes/copies, float64(o.lastExit-o.lastEntry)
	d.ofJob = d.ofJob.add(kind, bytes, time)
	if o.step > 0 {
		d.byStep[o.step] = d.byStep[o.step].add(kind, bytes, time)
	}
}

// busTerms returns, for an operation among n ranks, how many times the bytes in the members' rows add up to the whole
// array, and the factor that turns the array's size over the time into the bus bandwidth.
func busTerms(op string, n float64) (copies, factor float64) {
	switch op {
	case "allreduce":
		return n, 2 * (n - 1) / n
	case "broadcast", "reduce":
		return n, 1
	case "alltoall", "alltoallv": // A row lacks the block that its member keeps.
		return n - 1, (n - 1) / n
	}
	return 1, (n - 1) / n // A row has its member's block.
}

func (totals kindTotals) add(kind summary.CollectiveKind, bytes, time float64) kindTotals {
	i := slices.IndexFunc(totals, func(c summary.Collectives) bool { return c.CollectiveKind == kind })
	if i < 0 {
		i, totals = len(totals), append(totals, summary.Collectives{CollectiveKind: kind})
	}
	totals[i].Count++
	totals[i].Bytes += bytes
	totals[i].Time += time
	return totals
}

// report returns the totals with their bus bandwidths, by component, operation and communicator.
func (totals kindTotals) report() []summary.Collectives {
	all := append([]summary.Collectives{}, totals...)
	for i := range all {
		if c := &all[i]; c.Time > 0 {
			_, factor := busTerms(c.Op, float64(c.Ranks))
			c.BusBandwidth = new(c.Bytes * factor * float64(unit.Second) / c.Time)
		}
	}
	slices.SortStableFunc(all, func(a, b summary.Collectives) int {
		return cmp.Or(cmp.Compare(a.Component, b.Component), cmp.Compare(a.Op, b.Op),
			a.Ranks-b.Ranks, a.Stride-b.Stride)
	})
	return all
}
