package folder

import (
	"github.com/vefkit/vefkit/analysis/internal/histogram"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Digest builds a report from rows, as they are made or as they are read back.
type Digest struct {
	Warmup unit.Time // messages that finish before this are left out
	Times

	manifest             *Manifest
	spent                summary.MessageTime // without its count and total
	busiest, mostStalled Port
}

// NewDigest reads the manifest's summary only when it is asked for the report.
func NewDigest(m *Manifest) *Digest { return &Digest{manifest: m, Warmup: m.Warmup} }

// Times holds those of finished messages.
type Times struct{ Duration, Slowdown histogram.Histogram }

// Add takes a message that has finished. Waiting for its receiver does not slow it down: that is no network's doing.
func (t *Times) Add(m *message) {
	duration := m.Finish - m.Issue
	t.Duration.Add(float64(duration))
	if m.Ideal > 0 {
		t.Slowdown.Add(float64(duration-m.ReceiverWait) / float64(m.Ideal))
	}
}

// Counts reports whether a message finished after the warm-up.
func (d *Digest) Counts(m *message) bool { return m.Finish >= max(d.Warmup, m.Issue) }

// DelayColumns returns those that AddMessage reads.
func DelayColumns() []string {
	return []string{
		"issue_ps", "finish_ps", "ideal_ps", "source_wait_ps", "slot_wait_ps", "receiver_wait_ps", "network_wait_ps", "recovery_ps",
		"cost_ps", "host_wait_ps",
	}
}

// AddMessage takes a row of Messages.
func (d *Digest) AddMessage(m *message) {
	if !d.Counts(m) {
		return
	}
	d.Add(m)
	d.spent.Transfer += float64(m.Ideal)
	d.spent.SourceWait += float64(m.SourceWait)
	d.spent.SlotWait += float64(m.SlotWait)
	d.spent.ReceiverWait += float64(m.ReceiverWait)
	d.spent.Cost += float64(m.Cost)
	d.spent.HostWait += float64(m.HostWait)
	d.spent.NetworkWait += float64(m.NetworkWait)
	d.spent.Recovery += float64(m.Recovery)
}

// MessageTime is nil if no message counts.
func (d *Digest) MessageTime() *summary.MessageTime {
	t := d.spent
	t.Messages = d.Duration.Count()
	if t.Messages == 0 {
		return nil
	}
	t.Total = t.Transfer + t.SourceWait + t.NetworkWait + t.Recovery
	return &t
}

// AddPort takes a row of Ports.
func (d *Digest) AddPort(p *Port) {
	if p.Busy > d.busiest.Busy {
		d.busiest = *p
	}
	if p.Stalled > d.mostStalled.Stalled {
		d.mostStalled = *p
	}
}

// Report describes the rows so far.
func (d *Digest) Report() *summary.Report {
	m := d.manifest
	r := &summary.Report{
		Summary: m.Summary, Deadlock: m.Deadlock, Undelivered: m.Undelivered, Fabric: m.Fabric, Warmup: m.Warmup, Jobs: m.Jobs,
		BusiestPort: d.portReport(&d.busiest, d.busiest.Busy), MostStalledPort: d.portReport(&d.mostStalled, d.mostStalled.Stalled),
	}
	if t := d.MessageTime(); t != nil {
		r.Delay = &summary.Delay{
			Duration: Describe(&d.Duration), Slowdown: Describe(&d.Slowdown), IdealShare: Share(t.Transfer, t.Total),
			SourceWaitShare: Share(t.SourceWait, t.Total), NetworkWaitShare: Share(t.NetworkWait, t.Total),
			RecoveryShare: Share(t.Recovery, t.Total), SlotWaitShare: Share(t.SlotWait, t.Total),
			ReceiverWaitShare: Share(t.ReceiverWait, t.Total),
			CostShare:         Share(t.Cost, t.Total), HostWaitShare: Share(t.HostWait, t.Total),
		}
	}
	return r
}

func (d *Digest) portReport(p *Port, time unit.Time) *summary.Port {
	if time == 0 {
		return nil
	}
	return &summary.Port{Port: p.ID, From: p.From.Name, To: p.To.Name, Share: Share(float64(time), float64(d.manifest.Summary.Measured))}
}

// Describe reads a distribution off a histogram.
func Describe(h *histogram.Histogram) summary.Distribution {
	return summary.Distribution{Mean: h.Mean(), P50: h.Percentile(50), P90: h.Percentile(90), P99: h.Percentile(99), P999: h.Percentile(99.9), Max: h.Percentile(100)}
}

// Share is 0 if the whole is.
func Share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
