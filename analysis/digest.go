package analysis

import (
	"github.com/vefkit/vefkit/analysis/internal/histogram"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A digest builds a Report from rows, as they are made or as they are read back.
type digest struct {
	manifest *manifest

	duration, slowdown                                 histogram.Histogram
	measured                                           int64
	ideal, sourceWait, slotWait, networkWait, recovery float64 // picoseconds, which may add up past 2^63

	busiest, mostStalled port
}

func (d *digest) addMessage(m *message) {
	if m.Finish < max(d.manifest.Warmup, m.Issue) {
		return
	}
	duration := float64(m.Finish - m.Issue)
	d.measured++
	d.duration.Add(duration)
	if m.Ideal > 0 {
		d.slowdown.Add(duration / float64(m.Ideal))
	}
	d.ideal += float64(m.Ideal)
	d.sourceWait += float64(m.SourceWait)
	d.slotWait += float64(m.SlotWait)
	d.networkWait += float64(m.NetworkWait)
	d.recovery += float64(m.Recovery)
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
	if total := d.ideal + d.sourceWait + d.networkWait + d.recovery; d.measured > 0 {
		r.Delay = &DelayReport{
			Duration: describe(&d.duration), Slowdown: describe(&d.slowdown), IdealShare: share(d.ideal, total),
			SourceWaitShare: share(d.sourceWait, total), NetworkWaitShare: share(d.networkWait, total), RecoveryShare: share(d.recovery, total),
			SlotWaitShare: share(d.slotWait, total),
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
	return Distribution{Mean: h.Mean(), P50: h.Percentile(50), P99: h.Percentile(99), Max: h.Percentile(100)}
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
