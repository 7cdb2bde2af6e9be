package analysis

import (
	"fmt"

	"github.com/vefkit/vefkit/analysis/internal/histogram"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A digest builds a Report from rows, as they are made or as they are read back.
type digest struct {
	manifest *manifest
	warmup   unit.Time // messages that finish before this are left out

	times
	ideal, sourceWait, slotWait, networkWait, recovery float64 // picoseconds, which may add up past 2^63

	busiest, mostStalled port
}

func newDigest(m *manifest) *digest { return &digest{manifest: m, warmup: m.Warmup} }

// digestAfter has a warm-up of its own, if that is longer than the run's.
func (r *Run) digestAfter(warmup unit.Time) (*digest, error) {
	if warmup > r.manifest.Warmup && warmup >= r.end() {
		return nil, fmt.Errorf("a warm-up of %v leaves nothing of %s, which ends at %v: shorten it", warmup, r.name, r.end().Rounded())
	}
	return &digest{manifest: &r.manifest, warmup: max(warmup, r.manifest.Warmup)}, nil
}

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
	if total := d.ideal + d.sourceWait + d.networkWait + d.recovery; d.duration.Count() > 0 {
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
	return Distribution{Mean: h.Mean(), P50: h.Percentile(50), P90: h.Percentile(90), P99: h.Percentile(99), P999: h.Percentile(99.9), Max: h.Percentile(100)}
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
