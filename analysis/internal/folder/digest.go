package folder

import (
	"github.com/vefkit/vefkit/analysis/internal/histogram"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Digest accumulates a run's summary from rows of Messages and Ports, either as the replay makes them or as they are
// read back. It keeps sums and histograms, and no rows of messages.
type Digest struct {
	Warmup unit.Time // messages that finish before this are left out
	Times

	manifest             *Manifest
	spent                summary.MessageTime // the sums by cause; MessageTime fills in Messages and Total
	busiest, mostStalled Port
	// lostAt has the counts of the ports whose links have lost packets. It is nil until a port has been added.
	lostAt map[int]netmodel.Incidents
}

// NewDigest returns an empty Digest with the warm-up of m. But for its fabric, the rest of m is read only by
// [Digest.Report], so a recorder may fill it in after the run.
func NewDigest(m *Manifest) *Digest { return &Digest{manifest: m, Warmup: m.Warmup} }

// Times holds the distributions of finished messages: their flow completion time (FCT) in picoseconds, and their
// slowdown, which is the FCT over the ideal time.
type Times struct{ Duration, Slowdown histogram.Histogram }

// Add counts a finished message. Its wait for the receive to be posted is left out of the slowdown, since the network
// did not cause it.
func (t *Times) Add(m *message) {
	duration := m.Finish - m.Issue
	t.Duration.Add(float64(duration))
	if m.Ideal > 0 {
		t.Slowdown.Add(float64(duration-m.ReceiverWait) / float64(m.Ideal))
	}
}

// Counts reports whether a message finished after the warm-up.
func (d *Digest) Counts(m *message) bool { return m.Finish >= max(d.Warmup, m.Issue) }

// DelayColumns returns the columns of Messages that [Digest.AddMessage] reads.
func DelayColumns() []string {
	return []string{
		"issue_ps", "finish_ps", "ideal_ps", "source_wait_ps", "slot_wait_ps", "receiver_wait_ps",
		"network_wait_ps", "recovery_ps",
		"cost_ps", "host_wait_ps",
	}
}

// AddMessage adds a row of Messages to the sums, if the message finished after the warm-up.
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

// MessageTime returns the time of the counted messages by cause, or nil if there are none.
func (d *Digest) MessageTime() *summary.MessageTime {
	t := d.spent
	t.Messages = d.Duration.Count()
	if t.Messages == 0 {
		return nil
	}
	t.Total = t.Transfer + t.SourceWait + t.NetworkWait + t.Recovery
	return &t
}

// AddPort considers a row of Ports for the busiest and the most stalled port, and for the losses of link events.
func (d *Digest) AddPort(p *Port) {
	if d.lostAt == nil {
		d.lostAt = map[int]netmodel.Incidents{}
	}
	if len(d.manifest.Fabric.LinkHistories) > 0 && p.Drops[netmodel.DropDown]+p.Drops[netmodel.DropError] > 0 {
		d.lostAt[p.ID] = p.Incidents
	}
	if p.Busy > d.busiest.Busy {
		d.busiest = *p
	}
	if p.Stalled > d.mostStalled.Stalled {
		d.mostStalled = *p
	}
}

// Report returns the run's summary, from the manifest and the rows added so far.
func (d *Digest) Report() *summary.Report {
	m := d.manifest
	r := &summary.Report{
		Summary: m.Summary, Deadlock: m.Deadlock, Undelivered: m.Undelivered, Fabric: m.Fabric, Warmup: m.Warmup,
		Jobs: m.Jobs, External: m.External, Fault: m.Fault,
		BusiestPort:     d.portReport(&d.busiest, d.busiest.Busy),
		MostStalledPort: d.portReport(&d.mostStalled, d.mostStalled.Stalled),
	}
	var dropsAt func(port int) netmodel.Incidents
	if d.lostAt != nil {
		dropsAt = func(port int) netmodel.Incidents { return d.lostAt[port] }
	}
	r.ImpairedLinks = m.ImpairedLinks(dropsAt)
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

// portReport describes a port that was busy or stalled for the given time. It returns nil if that time is 0.
func (d *Digest) portReport(p *Port, time unit.Time) *summary.Port {
	if time == 0 {
		return nil
	}
	share := Share(float64(time), float64(d.manifest.Summary.Measured))
	return &summary.Port{Port: p.ID, From: p.From.Name, To: p.To.Name, Share: share}
}

// Describe returns the mean, the usual percentiles and the maximum of a histogram.
func Describe(h *histogram.Histogram) summary.Distribution {
	return summary.Distribution{
		Mean: h.Mean(), P50: h.Percentile(50), P90: h.Percentile(90), P99: h.Percentile(99),
		P999: h.Percentile(99.9), Max: h.Percentile(100),
	}
}

// Share returns part/whole, or 0 if whole is 0.
func Share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
