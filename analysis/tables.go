package analysis

import (
	"strconv"

	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// The tables of a run folder. docs/results.md describes every column, and a
// test keeps the two in step. A fabric with credits never drops, marks, pauses
// or isolates, so those columns are constant.

type (
	message    = replay.Message
	task       = replay.Task
	collective = replay.Collective
	sample     = netmodel.Sample
)

var messagesTable = table.Table[message]{Name: "messages", Columns: []table.Column[message]{
	table.Int("job", func(m *message) *int { return &m.Job }),
	table.Int("id", func(m *message) *int64 { return &m.ID }),
	table.String("kind", func(m *message) *string { return &m.Kind }),
	table.NullableInt("collective", func(m *message) *int64 { return &m.Collective }),
	table.Int("src_task", func(m *message) *int { return &m.SrcTask }),
	table.Int("dst_task", func(m *message) *int { return &m.DstTask }),
	table.Int("src_host", func(m *message) *int { return &m.SrcHost }),
	table.Int("dst_host", func(m *message) *int { return &m.DstHost }),
	table.Int("bytes", func(m *message) *unit.Size { return &m.Bytes }),
	table.Int("delivered_bytes", func(m *message) *unit.Size { return &m.Delivered }),
	table.Int("class", func(m *message) *int { return &m.Class }),
	table.NullableString("component", func(m *message) *string { return &m.Component }),
	table.NullableInt("group", func(m *message) *int64 { return &m.Group }),
	table.Int("issue_ps", func(m *message) *unit.Time { return &m.Issue }),
	table.NullableInt("start_ps", func(m *message) *unit.Time { return &m.Start }),
	table.NullableInt("finish_ps", func(m *message) *unit.Time { return &m.Finish }),
	table.Int("ideal_ps", func(m *message) *unit.Time { return &m.Ideal }),
	table.NullableInt("source_wait_ps", func(m *message) *unit.Time { return &m.SourceWait }),
	table.NullableInt("network_wait_ps", func(m *message) *unit.Time { return &m.NetworkWait }),
	table.Zero[message]("recovery_ps"),
	table.NullableInt("worst_port", func(m *message) *int { return &m.WorstPort }),
	table.NullableInt("released_by", func(m *message) *int64 { return &m.ReleasedBy }),
	table.Zero[message]("drops"),
	table.Zero[message]("retransmits"),
	table.False[message]("isolated"),
}}

var tasksTable = table.Table[task]{Name: "tasks", Columns: []table.Column[task]{
	table.Int("job", func(t *task) *int { return &t.Job }),
	table.Int("task", func(t *task) *int { return &t.Task }),
	table.Int("host", func(t *task) *int { return &t.Host }),
	table.Int("start_ps", func(t *task) *unit.Time { return &t.Start }),
	table.Int("compute_ps", func(t *task) *unit.Time { return &t.Compute }),
	table.Int("wait_ps", func(t *task) *unit.Time { return &t.Wait }),
	table.NullableInt("finish_ps", func(t *task) *unit.Time { return &t.Finish }),
}}

var collectivesTable = table.Table[collective]{Name: "collectives", Columns: []table.Column[collective]{
	table.Int("job", func(c *collective) *int { return &c.Job }),
	table.Int("collective", func(c *collective) *int64 { return &c.ID }),
	table.Int("task", func(c *collective) *int { return &c.Task }),
	table.String("op", func(c *collective) *string { return &c.Op }),
	table.String("algorithm", func(c *collective) *string { return &c.Algorithm }),
	table.Int("communicator", func(c *collective) *int { return &c.Communicator }),
	table.Int("ranks", func(c *collective) *int { return &c.Ranks }),
	table.NullableInt("root_task", func(c *collective) *int { return &c.RootTask }),
	table.Int("bytes", func(c *collective) *unit.Size { return &c.Bytes }),
	table.Int("entry_ps", func(c *collective) *unit.Time { return &c.Entry }),
	table.NullableInt("exit_ps", func(c *collective) *unit.Time { return &c.Exit }),
}}

var portsTable = table.Table[port]{Name: "ports", Columns: append([]table.Column[port]{
	table.Int("port", func(p *port) *int { return &p.id }),
	table.String("from_node", func(p *port) *string { return &p.from.name }),
	table.Int("from_port", func(p *port) *int { return &p.from.port }),
	table.Int("from_level", func(p *port) *int { return &p.from.level }),
	table.NullableInt("from_host", func(p *port) *int { return &p.from.host }),
	table.String("to_node", func(p *port) *string { return &p.to.name }),
	table.Int("to_port", func(p *port) *int { return &p.to.port }),
	table.Int("to_level", func(p *port) *int { return &p.to.level }),
	table.NullableInt("to_host", func(p *port) *int { return &p.to.host }),
	table.Int("rate_bps", func(p *port) *unit.Rate { return &p.rate }),
	table.NullableInt("stalled_by", func(p *port) *int { return &p.stalledBy }),
}, counterColumns(func(p *port) *netmodel.Counters { return &p.Counters })...)}

var seriesTable = table.Table[sample]{Name: "series", Columns: append([]table.Column[sample]{
	table.Int("port", func(s *sample) *int { return &s.Port }),
	table.Int("start_ps", func(s *sample) *unit.Time { return &s.Start }),
	table.Int("duration_ps", func(s *sample) *unit.Time { return &s.Duration }),
}, counterColumns(func(s *sample) *netmodel.Counters { return &s.Counters })...)}

func counterColumns[Row any](of func(*Row) *netmodel.Counters) []table.Column[Row] {
	return []table.Column[Row]{
		table.Int("bytes", func(r *Row) *unit.Size { return &of(r).Bytes }),
		table.Int("packets", func(r *Row) *int64 { return &of(r).Packets }),
		table.Int("busy_ps", func(r *Row) *unit.Time { return &of(r).Busy }),
		table.Int("stalled_ps", func(r *Row) *unit.Time { return &of(r).Stalled }),
		table.Int("peak_queue_bytes", func(r *Row) *unit.Size { return &of(r).PeakQueue }),
		table.Zero[Row]("pauses"),
		table.Zero[Row]("marks"),
		table.Zero[Row]("drops"),
	}
}

// tableFiles lists every file that a table may have.
func tableFiles() []string {
	return []string{messagesTable.File(), tasksTable.File(), collectivesTable.File(), portsTable.File(), seriesTable.File()}
}

// A port is a row of the ports table.
type port struct {
	id        int
	from, to  linkEnd
	rate      unit.Rate
	stalledBy int
	netmodel.Counters
}

type linkEnd struct {
	name              string
	port, level, host int // host is -1 at a switch
}

func portRow(p *netmodel.Port, tree *topology.Tree, rate unit.Rate) port {
	end := func(node, port int) linkEnd {
		if node < tree.Hosts() {
			return linkEnd{"host" + strconv.Itoa(node), port, 0, node}
		}
		return linkEnd{"switch" + strconv.Itoa(node-tree.Hosts()), port, tree.Level(node), -1}
	}
	return port{p.ID, end(p.FromNode, p.FromPort), end(p.ToNode, p.ToPort), rate, p.StalledBy, p.Counters}
}
