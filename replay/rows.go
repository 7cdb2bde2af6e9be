package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Message is a row of the messages table, whose columns docs/results.md defines. A number that is null in the table
// is -1 here. For a finished message, Finish - Issue = Ideal + SourceWait + NetworkWait + Recovery.
type Message struct {
	Job        int
	ID         int64  // unique within the job; the messages of collectives are numbered above the trace's own
	Kind       string // "p2p", or the operation of the collective that the message is part of
	Collective int64  // the id of that collective

	SrcTask, DstTask, SrcHost, DstHost int       // an agent goes by the number of its rank
	Bytes, Delivered                   unit.Size // the payload, and how much of it has arrived
	Class                              int       // the traffic class
	Component                          string    // from the message's label; "" is null
	Group                              int64     // from the message's label: a query, request, coflow or step

	// Issue is when the task handed the message over, Start when its first byte left, and Finish when its last byte
	// had arrived and the receiver had paid any host costs. Finish - Issue is the flow completion time (FCT).
	Issue, Start, Finish unit.Time
	// Ideal is the message's duration alone on its path. SourceWait is how much later than alone its last packet left
	// the host, and NetworkWait is how long that packet and any handshakes waited in switches.
	Ideal, SourceWait, NetworkWait unit.Time
	// WorstPort is the port for which the last packet waited longest.
	WorstPort int
	// ReleasedBy is the id of the last message that the sender had to wait for before it issued this message.
	ReleasedBy int64

	// Recovery is the delay that losses caused. SlotWait is the part of SourceWait that host.throttle caused.
	Recovery, SlotWait unit.Time
	Drops, Retransmits int64 // the message's packets that were lost or trimmed, and the further copies of them
	Isolated           bool  // some packet of the message was isolated as congesting

	// BlamedPort is the port whose congestion delayed the message most.
	BlamedPort int
	// Blamed is the delay that is put down to BlamedPort. Held is how long after its issue the message let its sender
	// go on, if the sender was waiting for it.
	Blamed, Held unit.Time
	// Victim is true if the message did not pass BlamedPort itself, but was held up by packets for that port.
	Victim bool

	// ReceiverWait is the part of SourceWait for which a rendezvous waited for its receive to be posted, and Posted is
	// when such a late receive was posted.
	ReceiverWait, Posted unit.Time
	// ReceiverReleasedBy is the id of the last message that the receiver had to wait for before Posted.
	ReceiverReleasedBy int64
	// AckCost is the time that the acknowledgement of a rendezvous spent in the hosts, and AckWait is how much longer
	// it took outside them than it would have alone. Both lie after Finish.
	AckCost, AckWait unit.Time
	// Cost is the part of Ideal that the host costs take. HostWait is the part of SourceWait by which they took longer,
	// because a core, the memory or the bus was busy.
	Cost, HostWait unit.Time

	// Region is the path of the innermost region in which the sender issued it, or "" outside all, and Occurrence is
	// the sender's count of that region. An agent's message has those of the call that it serves.
	Region     string
	Occurrence int64
}

// fillMessageRow fills in m, which must be zero, for a delivery that may be unfinished. For a rendezvous it first adds
// the handshakes to d, so that the row covers the whole message since its issue.
func (j *job) fillMessageRow(m *Message, d *netmodel.Delivery) {
	var e envelope
	x, isRendezvous := d.Attachment.(*transfer)
	if isRendezvous {
		e = x.envelope
		x.AddHandshakes(d)
	} else {
		e.unpack(&d.Message)
	}
	m.Job, m.ID, m.Kind, m.Collective = d.Job, d.ID, "p2p", none
	m.SrcTask, m.DstTask, m.SrcHost, m.DstHost = d.SrcTask, d.DstTask, d.SrcHost, d.DstHost
	m.Bytes, m.Delivered, m.Class = d.Bytes, d.Delivered, int(d.Class)
	m.Issue, m.Start, m.Finish = d.Issue, d.Start, d.Finish
	m.Ideal, m.SourceWait, m.NetworkWait = d.Ideal, d.SourceWait, d.NetworkWait
	m.WorstPort, m.ReleasedBy = d.WorstPort, e.releasedBy
	m.Recovery, m.SlotWait = d.Recovery, d.SlotWait
	m.Drops, m.Retransmits, m.Isolated = d.Drops, d.Retransmits, d.Isolated
	m.BlamedPort, m.Blamed, m.Held, m.Victim = d.BlamedPort, d.Blamed, d.Held, d.Victim
	m.Posted, m.ReceiverReleasedBy, m.Cost, m.HostWait = none, none, d.Cost, d.HostWait
	if isRendezvous {
		m.ReceiverWait, m.Posted, m.ReceiverReleasedBy = x.ReceiverWait, x.Posted, x.receiverReleasedBy
	}
	record := d.ID
	if e.tag != none {
		m.Kind, m.Collective, record = e.op.String(), e.collective, e.collective
	}
	label := j.label(e.tag != none, record)
	m.Component, m.Group = label.Component, label.Group
	m.Region, m.Occurrence = e.place.columns()
}

// A Collective is a row of the collectives table: one task's part in one collective. A number that is null in the
// table is -1 here.
type Collective struct {
	Job           int
	ID            int64     // the n of G<n> in the trace
	Task          int       // an agent goes by the number of its rank
	Op, Algorithm string    // Algorithm is what ran, after any fallback
	Communicator  int       // the n of C<n> in the trace
	Ranks         int       // the size of the communicator
	RootTask      int       // -1 if the operation has no root
	Bytes         unit.Size // the whole vector, the task's own block, or all that it sends in an alltoall
	Entry, Exit   unit.Time // Exit is when the task's last send was complete and its last message had arrived
	Region        string    // the path of the innermost region in which the task entered, or "" outside all
	Occurrence    int64     // the task's count of that region
}

// collectiveRow returns the row for the collective that the stepper is in. The exit is none if the run ended first.
func (s *stepper) collectiveRow(exit unit.Time) Collective {
	step, call := s.step, &s.step.Call
	c := Collective{
		Job: s.job.index, ID: step.ID, Task: s.owner.index, Op: step.Op.String(), Algorithm: s.coll.algorithm,
		Communicator: step.Comm, Ranks: len(call.Tasks), RootTask: none, Bytes: unit.Size(call.Bytes),
		Entry: s.coll.entry, Exit: exit,
	}
	c.Region, c.Occurrence = s.place.columns()
	if step.Op.HasRoot() {
		c.RootTask = s.job.trace.Owner(call.Tasks[call.Root])
	}
	if call.Shares != nil {
		c.Bytes = unit.Size(call.Shares[call.Rank])
	}
	return c
}

// A Task is a row of the tasks table: how one rank spent its time. Start + Compute + Wait is Finish, or the end of the
// run if the rank had started and not finished.
type Task struct {
	Job, Task, Host              int
	Start, Compute, Wait, Finish unit.Time // Finish is -1 if the rank did not finish
}

// row returns a rank's row, which accounts for its time up to its finish, or else up to the end of the run.
func (t *task) row(end unit.Time) Task {
	s := &t.main
	row := Task{
		Job: t.job.index, Task: t.index, Host: t.job.hostOf[t.index],
		Start: t.job.start, Compute: s.compute, Finish: none,
	}
	switch repeats := t.job.repetition != nil; {
	case s.state == unstarted && (!repeats || t.job.repetition.passes == 1):
		return row
	case s.state == computing, repeats && (s.state == finished || s.state == unstarted):
		row.Compute += end - s.since
	case s.state == finished:
		end, row.Finish = s.since, s.since
	}
	row.Wait = end - row.Start - row.Compute
	return row
}
