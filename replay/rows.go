package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Message is a row of the messages table, which docs/results.md describes.
// A null is -1.
type Message struct {
	Job        int
	ID         int64
	Kind       string // "p2p", or the collective's operation
	Collective int64

	SrcTask, DstTask, SrcHost, DstHost int
	Bytes, Delivered                   unit.Size
	Class                              int
	Component                          string // "" is null
	Group                              int64

	Issue, Start, Finish           unit.Time
	Ideal, SourceWait, NetworkWait unit.Time
	WorstPort                      int
	ReleasedBy                     int64

	Recovery, SlotWait unit.Time
	Drops, Retransmits int64
	Isolated           bool

	BlamedPort   int
	Blamed, Held unit.Time
	Victim       bool

	// ReceiverWait is the part of SourceWait for which a rendezvous waited for its receive. If it did, Posted
	// is when that was posted, and ReceiverReleasedBy is as ReleasedBy for the receiver at that moment.
	ReceiverWait, Posted unit.Time
	ReceiverReleasedBy   int64
	// AckCost is what the acknowledgement of a rendezvous took in the hosts, after Finish, and AckWait
	// how much longer than alone it took elsewhere.
	AckCost, AckWait unit.Time
	// Cost is the part of Ideal that the hosts' costs take, and HostWait the part of SourceWait by which those took longer.
	Cost, HostWait unit.Time
}

// messageRow changes the delivery of a rendezvous's data into that of the whole message.
func (j *job) messageRow(d *netmodel.Delivery) Message {
	e := unpack(d.Data)
	x, isRendezvous := d.Attachment.(*transfer)
	if isRendezvous {
		x.AddHandshakes(d)
	}
	m := Message{
		Job: d.Job, ID: d.ID, Kind: "p2p", Collective: none,
		SrcTask: d.SrcTask, DstTask: d.DstTask, SrcHost: d.SrcHost, DstHost: d.DstHost,
		Bytes: d.Bytes, Delivered: d.Delivered, Class: d.Class,
		Issue: d.Issue, Start: d.Start, Finish: d.Finish,
		Ideal: d.Ideal, SourceWait: d.SourceWait, NetworkWait: d.NetworkWait,
		WorstPort: d.WorstPort, ReleasedBy: e.releasedBy,
		Recovery: d.Recovery, SlotWait: d.SlotWait, Drops: d.Drops, Retransmits: d.Retransmits, Isolated: d.Isolated,
		BlamedPort: d.BlamedPort, Blamed: d.Blamed, Held: d.Held, Victim: d.Victim,
		Posted: none, ReceiverReleasedBy: none, Cost: d.Cost, HostWait: d.HostWait,
	}
	if isRendezvous {
		m.ReceiverWait, m.Posted, m.ReceiverReleasedBy = x.ReceiverWait, x.Posted, x.receiverReleasedBy
	}
	record := d.ID
	if e.tag != none {
		m.Kind, m.Collective, record = e.op.String(), e.collective, e.collective
	}
	label := j.trace.Label(e.tag != none, record)
	m.Component, m.Group = label.Component, label.Group
	return m
}

// A Collective is a row of the collectives table: one task's part in one
// collective. A null is -1.
type Collective struct {
	Job           int
	ID            int64
	Task          int
	Op, Algorithm string
	Communicator  int
	Ranks         int
	RootTask      int
	Bytes         unit.Size
	Entry, Exit   unit.Time
}

func (s *stepper) collectiveRow(exit unit.Time) Collective {
	step, call := &s.step, &s.step.Call
	c := Collective{
		Job: s.job.index, ID: step.ID, Task: s.owner.index, Op: step.Op.String(), Algorithm: s.coll.algorithm,
		Communicator: step.Comm, Ranks: len(call.Tasks), RootTask: none, Bytes: unit.Size(call.Bytes),
		Entry: s.coll.entry, Exit: exit,
	}
	if step.Op.HasRoot() {
		c.RootTask = s.job.trace.Owner(call.Tasks[call.Root])
	}
	if call.Shares != nil {
		c.Bytes = unit.Size(call.Shares[call.Rank])
	}
	return c
}

// A Task is a row of the tasks table. A null is -1.
type Task struct {
	Job, Task, Host              int
	Start, Compute, Wait, Finish unit.Time
}

// row accounts for a rank's time up to its finish, or the run's end.
func (t *task) row(end unit.Time) Task {
	s := &t.main
	row := Task{Job: t.job.index, Task: t.index, Host: t.job.hostOf[t.index], Start: t.job.start, Compute: s.compute, Finish: none}
	switch s.state {
	case unstarted:
		return row
	case computing:
		row.Compute += end - s.since
	case finished:
		end, row.Finish = s.since, s.since
	}
	row.Wait = end - row.Start - row.Compute
	return row
}

// A Wait is a row of the waits table: a time for which a task did not compute. A null is -1.
type Wait struct {
	Job, Task int
	Kind      string // "receive", "send", "progress", or the collective's operation
	ID        int64  // of the message, or the collective
	Start     unit.Time
	End       unit.Time
}

// recordWait ends and begins a rank's waits, as its main strand enters a state. All rounds of a collective are one wait.
func (s *stepper) recordWait(state stepperState) {
	w, now := &s.wait, s.net.Now()
	next := Wait{Job: s.job.index, Task: s.index, ID: s.step.ID, Start: now, End: none}
	switch {
	case state == receiving:
		next.Kind, next.ID = "receive", s.awaited
	case state == awaitingAck:
		next.Kind, next.ID = "send", s.awaited
	case state == progressing:
		next.Kind, next.ID = "progress", none
	case state != sending && state != awaitingPeers && state != doingLocalWork:
	case s.step.Collective:
		next.Kind = s.step.Op.String()
	default:
		next.Kind = "send"
	}
	if next.Kind == w.Kind && next.ID == w.ID {
		return
	}
	w.End = now
	if w.Kind != "" && now > w.Start {
		s.thread.waits = append(s.thread.waits, *w)
	}
	*w = next
}
