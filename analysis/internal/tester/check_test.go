package tester

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// repeats reports whether a job is in the background of an application, and so is cut off at that one's end.
func (r *run) repeats(job int) bool { return job < len(r.Repeats) && r.Repeats[job].Passes > 0 }

func (t *trial) check(r *run) {
	t.checkEnding(r)
	t.checkMessages(r)
	t.checkWaits(r)
	t.checkRegions(r)
	t.checkIdeal(r)
	if r.Summary.Status == replay.Complete {
		t.checkAllArrived(r)
	}
	if r.config.Replay.Warmup == 0 {
		t.checkTotals(r)
		if r.Summary.Status == replay.Complete && r.config.Replay.Until == 0 && !r.repeats(1) {
			t.checkSwitches(r)
		}
	}
}

// checkEnding allows a run to fall short only where its settings ask for that.
func (t *trial) checkEnding(r *run) {
	c := &t.config
	switch s := r.Summary.Status; {
	case s == replay.Limit && c.Replay.Until != 0:
	case s == replay.Deadlock && c.Routing.Layers == 1:
	case s == replay.Undelivered && c.Transport.Retries < 20:
	case s == replay.Undelivered && t.mayLoseMessages(r.config):
	case s != replay.Complete:
		t.Errorf("the run ends with %+v\n%v\n%v", r.Summary, r.Deadlock, r.Undelivered)
	}
	drops := c.Flow.Control == "none" || slices.ContainsFunc(c.Regions, func(r config.Region) bool { return r.FlowControl == "none" })
	if lossless := !drops && !c.PFC.AllowDrops && c.Link.ErrorRate == 0; lossless && len(c.Link.Events) == 0 && r.Summary.Drops > 0 {
		t.Errorf("a lossless fabric drops %d packets", r.Summary.Drops)
	}
}

func (t *trial) checkMessages(r *run) {
	seen := map[[2]int64]bool{}
	var previous unit.Time
	for _, m := range r.Messages {
		id := [2]int64{int64(m.Job), m.ID}
		switch {
		case seen[id], uint64(m.Finish) < uint64(previous):
			t.Fatalf("out of order, or twice: %+v", m)
		case m.Finish < 0:
			if m.Delivered > m.Bytes || r.Summary.Status == replay.Complete && !r.repeats(m.Job) {
				t.Fatalf("unfinished: %+v", m)
			}
		case m.Finish-m.Issue < m.Ideal:
			t.Fatalf("a slowdown under 1: %+v", m)
		case m.Delivered != m.Bytes, m.Start < m.Issue, m.Finish > r.Summary.Makespan && !r.repeats(m.Job),
			min(m.SourceWait, m.NetworkWait, m.Recovery, m.SlotWait, m.ReceiverWait, m.AckWait, m.Blamed, m.Cost, m.HostWait) < 0,
			m.Cost > m.Ideal, m.SlotWait+m.ReceiverWait+m.HostWait > m.SourceWait,
			m.Blamed > m.Finish-m.Issue-m.Ideal-m.ReceiverWait, m.Start < m.Posted,
			m.Ideal+m.SourceWait+m.NetworkWait+m.Recovery != m.Finish-m.Issue:
			t.Fatalf("inconsistent: %+v", m)
		}
		seen[id], previous = true, m.Finish
	}
	for _, task := range r.Tasks {
		if task.Compute < 0 || task.Wait < 0 || task.Finish > r.Summary.Makespan || task.Finish >= 0 && task.Start+task.Compute+task.Wait != task.Finish {
			t.Fatalf("inconsistent: %+v", task)
		}
	}
}

// checkAllArrived holds the rows against what the generators say that they made.
func (t *trial) checkAllArrived(r *run) {
	for job, report := range t.reports {
		var messages int64
		var bytes unit.Size
		for _, m := range r.Messages {
			if m.Job == job && m.Collective < 0 {
				messages, bytes = messages+1, bytes+m.Delivered
			}
		}
		if report != nil && !r.repeats(job) && (messages != report.Messages || bytes != report.Bytes) {
			t.Errorf("job %d has %d messages of %d bytes, and was made with %d of %d", job, messages, bytes, report.Messages, report.Bytes)
		}
	}
	for _, c := range r.Collectives {
		if c.Exit < c.Entry && !r.repeats(c.Job) {
			t.Fatalf("unfinished: %+v", c)
		}
	}
}

// checkTotals holds the summary against the messages, and the ports against their series.
func (t *trial) checkTotals(r *run) {
	var bytes unit.Size
	for _, m := range r.Messages {
		bytes += m.Delivered
	}
	if s := r.Summary; bytes != s.Bytes || int64(len(r.Messages)) != s.Messages+s.Unfinished {
		t.Errorf("%d rows have %d bytes, but the summary is %+v", len(r.Messages), bytes, s)
	}
	sums := make([]netmodel.Counters, len(r.Ports))
	for _, s := range r.Series {
		sum := &sums[s.Port]
		sum.Bytes, sum.Packets, sum.Busy, sum.Stalled = sum.Bytes+s.Bytes, sum.Packets+s.Packets, sum.Busy+s.Busy, sum.Stalled+s.Stalled
		sum.PeakQueue = max(sum.PeakQueue, s.PeakQueue)
		if s.Busy < 0 || s.Stalled < 0 || s.Busy+s.Stalled > s.Duration {
			t.Fatalf("impossible: %+v", s)
		}
	}
	for _, p := range r.Ports {
		if p.Counters != sums[p.ID] {
			t.Fatalf("port %d counts %+v, and its series %+v", p.ID, p.Counters, sums[p.ID])
		}
	}
}

// checkSwitches checks that each packet that reached a switch has left it or was dropped there.
func (t *trial) checkSwitches(r *run) {
	held := map[int]int64{}
	for _, p := range r.Ports {
		held[p.ToNode] += p.Packets - p.Drops[netmodel.DropError] - p.Drops[netmodel.DropDown]
		held[p.FromNode] -= p.Packets + p.Drops[netmodel.DropFull] + p.Drops[netmodel.DropEarly] + p.Drops[netmodel.DropEvicted]
	}
	for node, packets := range held {
		if node >= r.hosts && packets != 0 {
			t.Fatalf("switch %d is left with %d packets", node-r.hosts, packets)
		}
	}
}
