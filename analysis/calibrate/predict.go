package calibrate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// A trial is one size of a measurement, ready to be replayed.
type trial struct {
	*Measurement
	measured.Point
	*program
}

// newTrial writes and loads the trace of one size. The caller must close the trial's trace.
func newTrial(ctx context.Context, m *Measurement, point measured.Point) (*trial, error) {
	p, err := newProgram(ctx, m, point.Bytes)
	if err != nil {
		return nil, fmt.Errorf("%s, at %v: %w", m.place(), point.Bytes, err)
	}
	return &trial{m, point, p}, nil
}

// hopsPerMessage converts messages to effort: simulating a message's protocol and host costs takes about as long as
// this many packet hops.
const hopsPerMessage = 16

// predict replays the trial on fabric. It returns the time that the benchmark would have printed, and the replay's
// effort in packet hops.
func (t *trial) predict(ctx context.Context, fabric config.Config) (_ unit.Time, effort int64, _ error) {
	r, err := replay.New(t.placedOn(fabric), t.trace)
	if err != nil {
		return 0, 0, fmt.Errorf("%s, on %s: %w", t.place(), t.Layout, err)
	}
	result, err := r.Run(ctx, replay.Options{Threads: 1})
	if err != nil {
		return 0, 0, err
	}
	if err := cmp.Or(ctx.Err(), result.Deadlock, result.Undelivered); err != nil {
		return 0, 0, fmt.Errorf("%s, at %v: %w", t.place(), t.Bytes, err)
	}
	var total, slowest unit.Time
	for _, task := range result.Tasks {
		total, slowest = total+task.Finish/unit.Time(t.ranks()), max(slowest, task.Finish)
	}
	if t.slowest {
		total = slowest
	}
	return max(total/unit.Time(t.repeats), 1), result.Summary.PacketHops + hopsPerMessage*result.Summary.Messages, nil
}

// placedOn returns a copy of fabric with one job, whose ranks fill the hosts as the measurement's did, and without a
// warm-up or a time limit.
func (m *Measurement) placedOn(fabric config.Config) config.Config {
	job := config.Job{}
	if len(fabric.Jobs) > 0 {
		job.Hosts, job.Class = fabric.Jobs[0].Hosts, fabric.Jobs[0].Class
	}
	fabric.Jobs, fabric.Host.Slots = []config.Job{job}, m.RanksPerNode
	fabric.Replay.Warmup, fabric.Replay.Until = 0, 0
	types := fabric.Host.Types
	fabric.Host.Types = nil
	for _, t := range types {
		t.Slots = 0
		fabric.Host.Types = append(fabric.Host.Types, t)
	}
	return fabric
}

// effortForFirstSize is the effort, in packet hops, that a table's smallest size may always take. It lets a table that
// begins with large sizes, or has many ranks, still have one size fitted.
const effortForFirstSize = 2_000_000

// minEffort returns a lower bound on the effort of replaying one size, whichever algorithm a collective uses.
func (m *Measurement) minEffort(point measured.Point, mtu unit.Size) float64 {
	ranks, nodes, remote := float64(m.ranks()), float64(m.Nodes), float64(m.ranks()-m.RanksPerNode)
	messages, blocks := ranks, nodes-1 // blocks are transfers of point.Bytes that cross the fabric
	switch {
	case m.Test.Windowed():
		messages = ranks / 2 * float64(m.Window)
		blocks = messages * min(nodes-1, 1)
	case m.Test == measured.Alltoall:
		blocks = ranks * remote
	case m.Test == measured.Allgather:
		blocks = nodes * remote
	case m.Test == measured.Gather || m.Test == measured.Scatter:
		blocks = remote
	}
	const hopsThroughOneSwitch = 2
	return hopsPerMessage*messages + hopsThroughOneSwitch*blocks*float64(point.Bytes)/float64(mtu)
}

// checkHosts refuses a fabric, or a list of hosts, that is too small for the measurement.
func (m *Measurement) checkHosts(fabric config.Config) error {
	fabric = m.placedOn(fabric)
	built, err := netmodel.NewFabric(fabric, m.Nodes)
	if err != nil {
		return err
	}
	if listed := len(fabric.Jobs[0].Hosts); listed > 0 && listed < m.Nodes {
		return fmt.Errorf("%s ran on %d nodes, and job.0.hosts lists only %d: list more", m.place(), m.Nodes, listed)
	}
	if hosts := built.Topology().Hosts(); hosts < m.Nodes {
		return fmt.Errorf("%s ran on %d nodes, and the fabric has only %d hosts: "+
			"give a larger topology, or none", m.place(), m.Nodes, hosts)
	}
	return nil
}

// predictSizes replays a measurement's sizes in ascending order, and calls visit for each. It stops before the first
// size whose effort is likely to exceed limit. The smallest size may take effortForFirstSize even if limit is lower.
func (m *Measurement) predictSizes(ctx context.Context, fabric config.Config, limit int64,
	visit func(point measured.Point, predicted unit.Time, effort int64),
) error {
	var earlier, last int64 // the efforts of the two previous sizes
	for i, point := range m.Points {
		allowed, likely := limit, m.minEffort(point, fabric.Packet.MTU)
		if i == 0 {
			allowed = max(limit, effortForFirstSize)
		}
		if i > 1 && last > earlier { // the effort grows with the size, once the messages have several packets
			likely = max(likely, float64(last)*float64(point.Bytes)/float64(m.Points[i-1].Bytes))
		}
		if likely > float64(allowed) {
			return nil
		}
		t, err := newTrial(ctx, m, point)
		if err != nil {
			return err
		}
		predicted, effort, err := t.predict(ctx, fabric)
		if err := cmp.Or(err, t.trace.Close()); err != nil {
			return err
		}
		visit(point, predicted, effort)
		earlier, last = last, effort
	}
	return nil
}
