package folder

import (
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// Short names for the rows that come straight from the simulator. Their fields are documented there.
type (
	message    = replay.Message
	task       = replay.Task
	wait       = replay.Wait
	visit      = replay.Visit
	hop        = netmodel.Hop
	collective = replay.Collective
	sample     = netmodel.Sample
)

// Messages is messages.parquet, with a row for each message.
var Messages = table.Table[message]{Name: "messages", Columns: []table.Column[message]{
	table.Int("job", func(m *message) *int { return &m.Job }).Indexed(),
	table.Int("id", func(m *message) *int64 { return &m.ID }),
	table.String("kind", func(m *message) *string { return &m.Kind }),
	table.NullableInt("collective", func(m *message) *int64 { return &m.Collective }).Indexed(),
	table.Int("src_task", func(m *message) *int { return &m.SrcTask }).Indexed(),
	table.Int("dst_task", func(m *message) *int { return &m.DstTask }).Indexed(),
	table.Int("src_host", func(m *message) *int { return &m.SrcHost }).Indexed(),
	table.Int("dst_host", func(m *message) *int { return &m.DstHost }).Indexed(),
	table.Int("bytes", func(m *message) *unit.Size { return &m.Bytes }).Indexed(),
	table.Int("delivered_bytes", func(m *message) *unit.Size { return &m.Delivered }).Indexed(),
	table.Int("class", func(m *message) *int { return &m.Class }).Indexed(),
	table.NullableString("component", func(m *message) *string { return &m.Component }),
	table.NullableInt("group", func(m *message) *int64 { return &m.Group }),
	table.Int("issue_ps", func(m *message) *unit.Time { return &m.Issue }),
	table.NullableInt("start_ps", func(m *message) *unit.Time { return &m.Start }),
	table.NullableInt("finish_ps", func(m *message) *unit.Time { return &m.Finish }),
	table.Int("ideal_ps", func(m *message) *unit.Time { return &m.Ideal }).Indexed(),
	table.NullableInt("source_wait_ps", func(m *message) *unit.Time { return &m.SourceWait }),
	table.NullableInt("slot_wait_ps", func(m *message) *unit.Time { return &m.SlotWait }),
	table.NullableInt("network_wait_ps", func(m *message) *unit.Time { return &m.NetworkWait }),
	table.Int("recovery_ps", func(m *message) *unit.Time { return &m.Recovery }),
	table.NullableInt("worst_port", func(m *message) *int { return &m.WorstPort }).Indexed(),
	table.NullableInt("released_by", func(m *message) *int64 { return &m.ReleasedBy }),
	table.NullableInt("held_ps", func(m *message) *unit.Time { return &m.Held }),
	table.NullableInt("blamed_port", func(m *message) *int { return &m.BlamedPort }).Indexed(),
	table.Int("blamed_ps", func(m *message) *unit.Time { return &m.Blamed }),
	table.Bool("victim", func(m *message) *bool { return &m.Victim }),
	table.Int("drops", func(m *message) *int64 { return &m.Drops }).Indexed(),
	table.Int("retransmits", func(m *message) *int64 { return &m.Retransmits }).Indexed(),
	table.Bool("isolated", func(m *message) *bool { return &m.Isolated }),
	table.Int("receiver_wait_ps", func(m *message) *unit.Time { return &m.ReceiverWait }).Added(),
	table.NullableInt("posted_ps", func(m *message) *unit.Time { return &m.Posted }).Added(),
	table.NullableInt("receiver_released_by", func(m *message) *int64 { return &m.ReceiverReleasedBy }).Added(),
	table.Int("ack_wait_ps", func(m *message) *unit.Time { return &m.AckWait }).Added(),
	table.Int("cost_ps", func(m *message) *unit.Time { return &m.Cost }).Added().Indexed(),
	table.Int("host_wait_ps", func(m *message) *unit.Time { return &m.HostWait }).Added(),
	table.Int("ack_cost_ps", func(m *message) *unit.Time { return &m.AckCost }).Added().Indexed(),
	table.NullableString("region", func(m *message) *string { return &m.Region }).Added(),
	table.NullableInt("occurrence", func(m *message) *int64 { return &m.Occurrence }).Added().Indexed(),
}}

// Tasks is tasks.parquet, with a row for each task of each job.
var Tasks = table.Table[task]{Name: "tasks", Columns: []table.Column[task]{
	table.Int("job", func(t *task) *int { return &t.Job }),
	table.Int("task", func(t *task) *int { return &t.Task }),
	table.Int("host", func(t *task) *int { return &t.Host }),
	table.Int("start_ps", func(t *task) *unit.Time { return &t.Start }),
	table.Int("compute_ps", func(t *task) *unit.Time { return &t.Compute }),
	table.Int("wait_ps", func(t *task) *unit.Time { return &t.Wait }),
	table.NullableInt("finish_ps", func(t *task) *unit.Time { return &t.Finish }),
}}

// Waits is waits.parquet, with a row for each interval in which a task was blocked.
var Waits = table.Table[wait]{Name: "waits", Columns: []table.Column[wait]{
	table.Int("job", func(w *wait) *int { return &w.Job }).Indexed(),
	table.Int("task", func(w *wait) *int { return &w.Task }).Indexed(),
	table.String("kind", func(w *wait) *string { return &w.Kind }),
	table.NullableInt("id", func(w *wait) *int64 { return &w.ID }),
	table.Int("start_ps", func(w *wait) *unit.Time { return &w.Start }),
	table.NullableInt("end_ps", func(w *wait) *unit.Time { return &w.End }),
	table.NullableInt("late_sender_ps", func(w *wait) *unit.Time { return &w.LateSender }).Added(),
	table.NullableInt("late_receiver_ps", func(w *wait) *unit.Time { return &w.LateReceiver }).Added(),
	table.NullableInt("waited_for", func(w *wait) *int { return &w.WaitedFor }).Added().Indexed(),
	table.NullableInt("collective", func(w *wait) *int64 { return &w.Collective }).Added(),
	table.NullableString("region", func(w *wait) *string { return &w.Region }).Added(),
	table.NullableInt("occurrence", func(w *wait) *int64 { return &w.Occurrence }).Added().Indexed(),
}}

// Regions is regions.parquet, with a row for each occurrence of a region on each task.
var Regions = table.Table[visit]{Name: "regions", Columns: []table.Column[visit]{
	table.Int("job", func(v *visit) *int { return &v.Job }).Indexed(),
	table.Int("task", func(v *visit) *int { return &v.Task }).Indexed(),
	table.String("region", func(v *visit) *string { return &v.Region }),
	table.Int("occurrence", func(v *visit) *int64 { return &v.Occurrence }),
	table.Int("depth", func(v *visit) *int { return &v.Depth }).Indexed(),
	table.Int("start_ps", func(v *visit) *unit.Time { return &v.Start }),
	table.NullableInt("end_ps", func(v *visit) *unit.Time { return &v.End }),
	table.Int("compute_ps", func(v *visit) *unit.Time { return &v.Compute }),
}}

// Packets is packets.parquet, with a row for each hop of each packet.
var Packets = table.Table[hop]{Name: "packets", Columns: []table.Column[hop]{
	table.Int("job", func(h *hop) *int { return &h.Job }).Indexed(),
	table.Int("id", func(h *hop) *int64 { return &h.ID }),
	table.NullableInt("packet", func(h *hop) *int64 { return &h.Packet }),
	table.String("kind", func(h *hop) *string { return &h.Kind }),
	table.Int("port", func(h *hop) *int { return &h.Port }).Indexed(),
	table.Int("lane", func(h *hop) *int { return &h.Lane }).Indexed(),
	table.Int("bytes", func(h *hop) *unit.Size { return &h.Bytes }).Indexed(),
	table.NullableInt("ready_ps", func(h *hop) *unit.Time { return &h.Ready }),
	table.Int("start_ps", func(h *hop) *unit.Time { return &h.Start }),
	table.NullableInt("end_ps", func(h *hop) *unit.Time { return &h.End }),
	table.NullableString("lost", func(h *hop) *string { return &h.Lost }),
	table.Bool("resent", func(h *hop) *bool { return &h.Resent }),
	table.Bool("marked", func(h *hop) *bool { return &h.Marked }),
	table.Bool("isolated", func(h *hop) *bool { return &h.Isolated }),
}}

// Collectives is collectives.parquet, with a row for each task's part in a collective.
var Collectives = table.Table[collective]{Name: "collectives", Columns: []table.Column[collective]{
	table.Int("job", func(c *collective) *int { return &c.Job }).Indexed(),
	table.Int("collective", func(c *collective) *int64 { return &c.ID }),
	table.Int("task", func(c *collective) *int { return &c.Task }).Indexed(),
	table.String("op", func(c *collective) *string { return &c.Op }),
	table.String("algorithm", func(c *collective) *string { return &c.Algorithm }),
	table.Int("communicator", func(c *collective) *int { return &c.Communicator }).Indexed(),
	table.Int("ranks", func(c *collective) *int { return &c.Ranks }).Indexed(),
	table.NullableInt("root_task", func(c *collective) *int { return &c.RootTask }).Indexed(),
	table.Int("bytes", func(c *collective) *unit.Size { return &c.Bytes }).Indexed(),
	table.Int("entry_ps", func(c *collective) *unit.Time { return &c.Entry }),
	table.NullableInt("exit_ps", func(c *collective) *unit.Time { return &c.Exit }),
	table.NullableString("region", func(c *collective) *string { return &c.Region }).Added(),
	table.NullableInt("occurrence", func(c *collective) *int64 { return &c.Occurrence }).Added().Indexed(),
}}

// Ports is ports.parquet, with a row of totals for each output port.
var Ports = table.Table[Port]{Name: "ports", Columns: append([]table.Column[Port]{
	table.Int("port", func(p *Port) *int { return &p.ID }),
	table.String("from_node", func(p *Port) *string { return &p.From.Name }),
	table.Int("from_port", func(p *Port) *int { return &p.From.Port }),
	table.Int("from_level", func(p *Port) *int { return &p.From.Level }),
	table.NullableInt("from_host", func(p *Port) *int { return &p.From.Host }),
	table.String("to_node", func(p *Port) *string { return &p.To.Name }),
	table.Int("to_port", func(p *Port) *int { return &p.To.Port }),
	table.Int("to_level", func(p *Port) *int { return &p.To.Level }),
	table.NullableInt("to_host", func(p *Port) *int { return &p.To.Host }),
	table.Int("rate_bps", func(p *Port) *unit.Rate { return &p.Rate }),
	table.NullableInt("fabric_region", func(p *Port) *int { return &p.Region }).Added(),
	table.NullableInt("stalled_by", func(p *Port) *int { return &p.StalledBy }),
	table.Float("energy_j", func(p *Port) *float64 { return &p.Joules }),
	table.Int("asleep_ps", func(p *Port) *unit.Time { return &p.Asleep }),
	table.Int("transition_ps", func(p *Port) *unit.Time { return &p.Transition }),
	table.Int("wakeups", func(p *Port) *int64 { return &p.Wakeups }),
}, counterColumns(
	func(p *Port) *netmodel.Counters { return &p.Counters },
	func(p *Port) *netmodel.Incidents { return &p.Incidents },
)...)}

// Series is series.parquet, with the counters of a port for each sampling interval.
var Series = table.Table[sample]{Name: "series", Columns: append([]table.Column[sample]{
	table.Int("port", func(s *sample) *int { return &s.Port }),
	table.Int("start_ps", func(s *sample) *unit.Time { return &s.Start }),
	table.Int("duration_ps", func(s *sample) *unit.Time { return &s.Duration }).Indexed(),
	table.NullableInt("stalled_by", func(s *sample) *int { return &s.StalledBy }).Indexed(),
}, counterColumns(
	func(s *sample) *netmodel.Counters { return &s.Counters },
	func(s *sample) *netmodel.Incidents { return &s.Incidents },
)...)}

// counterColumns returns the columns that Ports and Series share. Its arguments find the two structs in a row.
func counterColumns[Row any](
	of func(*Row) *netmodel.Counters, incidents func(*Row) *netmodel.Incidents,
) []table.Column[Row] {
	drops := func(name string, cause netmodel.DropCause) table.Column[Row] {
		return table.Int(name, func(r *Row) *int64 { return &incidents(r).Drops[cause] })
	}
	return []table.Column[Row]{
		table.Int("bytes", func(r *Row) *unit.Size { return &of(r).Bytes }).Indexed(),
		table.Int("packets", func(r *Row) *int64 { return &of(r).Packets }).Indexed(),
		table.Int("busy_ps", func(r *Row) *unit.Time { return &of(r).Busy }),
		table.Int("stalled_ps", func(r *Row) *unit.Time { return &of(r).Stalled }),
		table.Int("peak_queue_bytes", func(r *Row) *unit.Size { return &of(r).PeakQueue }).Indexed(),
		table.Int("pauses", func(r *Row) *int64 { return &incidents(r).Pauses }).Indexed(),
		table.Int("marks", func(r *Row) *int64 { return &incidents(r).Marks }).Indexed(),
		table.Derived("drops", func(r *Row) int64 { return incidents(r).AllDrops() }),
		table.Int("congesting_pauses", func(r *Row) *int64 { return &incidents(r).CongestingPauses }).Indexed(),
		drops("drops_full", netmodel.DropFull),
		drops("drops_early", netmodel.DropEarly),
		drops("drops_evicted", netmodel.DropEvicted),
		drops("drops_trimmed", netmodel.DropTrimmed),
		drops("drops_error", netmodel.DropError),
		drops("drops_down", netmodel.DropDown).Added(),
	}
}

// Events is events.parquet, with a row each time congestion isolation starts or ends at a port, and one for each port
// of a link event.
var Events = table.Table[Event]{Name: "events", Columns: []table.Column[Event]{
	table.Int("time_ps", func(e *Event) *unit.Time { return &e.Time }),
	table.String("kind", func(e *Event) *string { return &e.Kind }),
	table.Int("port", func(e *Event) *int { return &e.Port }),
	table.NullableInt("input", func(e *Event) *int { return &e.Input }),
	table.Bool("root", func(e *Event) *bool { return &e.Root }),
	table.NullableInt("job", func(e *Event) *int { return &e.Job }),
	table.NullableInt("id", func(e *Event) *int64 { return &e.ID }),
	table.NullableInt("src_host", func(e *Event) *int { return &e.SrcHost }),
	table.NullableInt("dst_host", func(e *Event) *int { return &e.DstHost }),
	table.Computed("rate_bps", int64(0), ofLink(func(e *netmodel.LinkEvent) any { return int64(e.Rate) })).Added(),
	table.Computed("error_rate", 0.0, ofLink(func(e *netmodel.LinkEvent) any { return e.ErrorRate })).Added(),
}}

// An Event is a row of [Events]. Its Kind is "isolate", "release" or a [netmodel.LinkEventKind].
type Event struct {
	netmodel.Isolation
	Kind string
	link *netmodel.LinkEvent // nil for an isolation, and in a row that has been read
}

// A Port is a row of [Ports]: one direction of a link, with its totals over the run.
type Port struct {
	ID        int
	From, To  LinkEnd
	Rate      unit.Rate
	Region    int // the N of the region.N that has the link, or -1
	StalledBy int
	Joules    float64
	netmodel.Sleep
	netmodel.Counters
	netmodel.Incidents
}

// A LinkEnd is a node and one of its ports.
type LinkEnd struct {
	Name              string
	Port, Level, Host int // Host is -1 at a switch
}
