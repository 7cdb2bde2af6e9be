package analysis

import (
	"github.com/vefkit/vefkit/analysis/internal/histogram"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A digest builds a Report from rows, as they are made or as they are read back.
type digest struct {
	manifest *manifest
	warmup   unit.Time // messages that finish before this are left out

	times
	spent MessageTime // without its count and total

	busiest, mostStalled port
}

func newDigest(m *manifest) *digest { return &digest{manifest: m, warmup: m.Warmup} }

// times holds those of finished messages.
type times struct{ duration, slowdown histogram.Histogram }

func (t *times) add(m *message) {
	duration := float64(m.Finish - m.Issue)
	if t.duration.Add(duration); m.Ideal > 0 {
		t.slowdown.Add(duration / float64(m.Ideal))
	}
}

func (d *digest) counts(m *message) bool { return m.Finish >= max(d.warmup, m.Issue) }

// delayColumns are those that addMessage reads.
var delayColumns = []string{"issue_ps", "finish_ps", "ideal_ps", "source_wait_ps", "slot_wait_ps", "network_wait_ps", "recovery_ps"}

func (d *digest) addMessage(m *message) {
	if !d.counts(m) {
		return
	}
	d.add(m)
	d.spent.Transfer += float64(m.Ideal)
	d.spent.SourceWait += float64(m.SourceWait)
	d.spent.SlotWait += float64(m.SlotWait)
	d.spent.NetworkWait += float64(m.NetworkWait)
	d.spent.Recovery += float64(m.Recovery)
}

// messageTime is nil if no message counts.
func (d *digest) messageTime() *MessageTime {
	t := d.spent
	if t.Messages = d.duration.Count(); t.Messages == 0 {
		return nil
	}
	t.Total = t.Transfer + t.SourceWait + t.NetworkWait + t.Recovery
	return &t
}

func (d *digest) addPort(p *port) {
	if p.Busy > d.busiest.Busy {
		d.busiest = *p
	}
	if p.Stalled > d.mostStalled.Stalled {
		d.mostStalled = *p
	}
}

func (d *digest) report() *Report {
	m := d.manifest
	r := &Report{
		Summary: m.Summary, Deadlock: m.Deadlock, Undelivered: m.Undelivered, fabric: m.Fabric, warmup: m.Warmup, Jobs: m.Jobs,
		BusiestPort: d.portReport(&d.busiest, d.busiest.Busy), MostStalledPort: d.portReport(&d.mostStalled, d.mostStalled.Stalled),
	}
	if t := d.messageTime(); t != nil {
		r.Delay = &DelayReport{
			Duration: describe(&d.duration), Slowdown: describe(&d.slowdown), IdealShare: share(t.Transfer, t.Total),
			SourceWaitShare: share(t.SourceWait, t.Total), NetworkWaitShare: share(t.NetworkWait, t.Total),
			RecoveryShare: share(t.Recovery, t.Total), SlotWaitShare: share(t.SlotWait, t.Total),
		}
	}
	return r
}

func (d *digest) portReport(p *port, time unit.Time) *PortReport {
	if time == 0 {
		return nil
	}
	return &PortReport{Port: p.id, From: p.from.name, To: p.to.name, Share: share(float64(time), float64(d.manifest.Summary.Measured))}
}

func describe(h *histogram.Histogram) Distribution {
	return Distribution{Mean: h.Mean(), P50: h.Percentile(50), P90: h.Percentile(90), P99: h.Percentile(99), P999: h.Percentile(99.9), Max: h.Percentile(100)}
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
