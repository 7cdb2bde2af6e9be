package analysis

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A CriticalPath is the chain of computation and messages that leads to the last task or message to finish. Each step
// of the chain had to wait for the step before it. All times are in picoseconds.
type CriticalPath struct {
	// Job is the number of the job that the path lies in.
	Job int `json:"job"`
	// Length is BeforeStart + Computation + Transfer + Congestion. In a complete run it is the makespan.
	Length unit.Time `json:"length_ps"`
	// BeforeStart is the time before the job starts.
	BeforeStart unit.Time `json:"before_start_ps"`
	// Computation is the time between the path's messages. It includes a collective's reductions and copies, and any
	// wait for a record with an absolute time.
	Computation unit.Time `json:"computation_ps"`
	// Transfer is the time that the path's messages would have taken alone in the fabric.
	Transfer unit.Time `json:"transfer_ps"`
	// Congestion is the time that they took beyond Transfer: SourceWait + NetworkWait + Recovery.
	Congestion unit.Time `json:"congestion_ps"`
	// SourceWait is the messages' delay at their senders. Waits for late receivers do not count, since the path follows
	// the receiver there.
	SourceWait unit.Time `json:"source_wait_ps"`
	// NetworkWait is the delay of the messages, their handshakes and their acknowledgements in switches.
	NetworkWait unit.Time `json:"network_wait_ps"`
	// Recovery is the delay from packet loss and retransmission.
	Recovery unit.Time `json:"recovery_ps"`
	// Cost is the part of Transfer that the hosts' costs take.
	Cost unit.Time `json:"cost_ps"`
	// HostWait is the part of SourceWait that was spent waiting for a busy core, memory or bus.
	HostWait unit.Time `json:"host_wait_ps"`
	// LinkEvents is the part of Congestion that is put down to links that were down, slow or lossy.
	LinkEvents unit.Time `json:"link_events_ps,omitempty"`
	// ScaleUp is the part of Transfer + Congestion that the messages within scale-up domains take.
	ScaleUp unit.Time `json:"scale_up_ps,omitempty"`

	// MessageCount counts all messages on the path, including those that Messages has no room for.
	MessageCount int64 `json:"message_count"`
	// CollectiveCount counts all collectives on the path, including those that Collectives has no room for.
	CollectiveCount int64 `json:"collective_count"`
	// ByKind adds up all messages on the path by their kind. The kind that takes longest comes first.
	ByKind []PathPart `json:"by_kind"`
	// Collectives lists the collectives that take longest on the path, in order of time.
	Collectives []PathPart `json:"collectives"`
	// Messages lists the messages that take longest on the path, in order of time.
	Messages []PathMessage `json:"messages"`
}

// A Place is an occurrence of one of a program's regions. It is zero outside all regions.
type Place struct {
	Region     string `json:"region,omitempty"`
	Occurrence int64  `json:"occurrence,omitempty"`
}

// A PathPart adds up the messages of one kind, or of one collective, on a critical path. Its times are in picoseconds.
type PathPart struct {
	// Kind is "p2p" or the name of a collective operation.
	Kind string `json:"kind"`
	// Collective is the n of the trace's collective G<n>. It is nil in [CriticalPath.ByKind].
	Collective *int64 `json:"collective,omitempty"`
	// The Place is that of the collective. It is zero in [CriticalPath.ByKind].
	Place
	// Messages counts the part's messages on the path.
	Messages int64 `json:"messages"`
	// Start is when the path enters the first of those messages.
	Start unit.Time `json:"start_ps"`
	// Time is how much of the path the messages take.
	Time unit.Time `json:"time_ps"`
	// Congestion is the part of Time beyond what the messages would have taken alone.
	Congestion unit.Time `json:"congestion_ps"`
}

// A PathMessage is a message on a critical path. Its times are in picoseconds.
type PathMessage struct {
	// ID is the message's id in the messages table, which is unique within its job.
	ID int64 `json:"id"`
	// Kind is "p2p" or the name of the collective operation that sent the message.
	Kind string `json:"kind"`
	// The Place is where its sender issued it.
	Place
	// SrcTask is the sending task's number.
	SrcTask int `json:"src_task"`
	// DstTask is the receiving task's number.
	DstTask int `json:"dst_task"`
	// Bytes is the size of the payload.
	Bytes unit.Size `json:"bytes"`
	// HeldSender means that the sender was blocked by this send, and that the path continues at the sender when the
	// send completes. Otherwise the path continues at the receiver.
	HeldSender bool `json:"held_sender"`
	// Issue is when the sending task handed the message over.
	Issue unit.Time `json:"issue_ps"`
	// Posted is when the receive was posted, if the message had to wait for it, and otherwise nil. The path then comes
	// from the receiver, and enters the message at Posted instead of Issue.
	Posted *unit.Time `json:"posted_ps"`
	// Time is how much of the path the message takes.
	Time unit.Time `json:"time_ps"`
	// Congestion is the part of Time beyond what the message would have taken alone.
	Congestion unit.Time `json:"congestion_ps"`
	// WorstPort is the port for which the message's last packet waited longest. It is nil if that packet was not
	// delayed, or if the message stayed within a host.
	WorstPort *int `json:"worst_port"`
}

// from returns when the path enters the message.
func (m *PathMessage) from() unit.Time {
	if m.Posted != nil {
		return *m.Posted
	}
	return m.Issue
}

// A pathWalk builds a critical path backwards in one pass over the messages table, from its last row to its first. It
// follows the columns released_by and receiver_released_by.
type pathWalk struct {
	CriticalPath
	top     int  // the most entries in a list of the result
	started bool // a finished message has been seen, so the end of the path is known
	// The walk has come back to task at the time at. wanted is the id of the message that last released that task, or
	// -1 at the path's beginning.
	task   int
	at     unit.Time
	wanted int64
	// candidates holds, by job and id, the rows already visited that may still become wanted. Such a message comes
	// later in the table than the message that it released: it held its sender, a probe found its announcement, or both
	// finished in the same instant.
	candidates map[[2]int64]message
	pruneAt    int // the size of candidates at which stale rows are dropped

	manifest   *folder.Manifest
	links      *linkBlame // nil unless events have impaired a link
	kinds      map[string]*PathPart
	collective PathPart // the collective that the walk passed last, which is not yet in Collectives
}

var pathColumns = append([]string{
	"job", "id", "kind", "collective", "src_task", "dst_task", "bytes", "worst_port", "released_by", "held_ps",
	"posted_ps", "receiver_released_by", "ack_wait_ps", "ack_cost_ps", "region", "occurrence", "src_host", "dst_host",
}, folder.DelayColumns()...)

// criticalPath returns the run's critical path with at most top messages and collectives listed, or nil if neither a
// task nor a message finished. links may be nil.
func (r *subject) criticalPath(ctx context.Context, links *linkBlame, top int) (*CriticalPath, error) {
	last := r.Manifest().Last
	w := &pathWalk{
		manifest: r.Manifest(), links: links, top: top, task: last.Task, at: last.Finish, wanted: last.ReleasedBy,
		candidates: map[[2]int64]message{}, kinds: map[string]*PathPart{},
	}
	w.Job, w.Length = last.Job, last.Finish
	columns := pathColumns
	if links != nil {
		columns = slices.Concat(columns, blameColumns, linkColumns)
	}
	for batch, err := range folder.Messages.Only(columns...).Batches(r.Dir(), true) {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return nil, err
		}
		for i := range batch {
			w.visit(batch, i)
		}
		if w.started && w.wanted < 0 {
			break
		}
	}
	w.takeCandidates()
	if w.Length < 0 {
		return nil, nil
	}
	if w.wanted >= 0 || w.Job < 0 || w.Job >= len(r.Manifest().Jobs) {
		return nil, fmt.Errorf("the messages table of %s lacks message %d of job %d, which released another: "+
			"copy the run again, or repeat it", r.Name(), w.wanted, w.Job)
	}
	w.BeforeStart = min(r.Manifest().Jobs[w.Job].Start, w.at)
	w.Computation += w.at - w.BeforeStart
	w.endCollective()
	w.ByKind = []PathPart{}
	for _, kind := range slices.Sorted(maps.Keys(w.kinds)) {
		w.ByKind = append(w.ByKind, *w.kinds[kind])
	}
	slices.SortStableFunc(w.ByKind, longerPart)
	w.Messages, w.Collectives = topN(w.Messages, top, longerMessage), topN(w.Collectives, top, longerPart)
	slices.SortStableFunc(w.Messages, func(a, b PathMessage) int { return cmp.Compare(a.from(), b.from()) })
	slices.SortStableFunc(w.Collectives, func(a, b PathPart) int { return cmp.Compare(a.Start, b.Start) })
	return &w.CriticalPath, nil
}

// visit handles row i of a batch: it puts the message on the path if it is wanted, or keeps it if it may
// be wanted later.
func (w *pathWalk) visit(batch []message, i int) {
	m, jobs := &batch[i], w.manifest.Jobs
	switch {
	case m.Job >= 0 && m.Job < len(jobs) && jobs[m.Job].Passes > 0: // a job that repeats never sets the makespan
		return
	case m.Finish < 0:
	case !w.started && m.Finish > w.Length: // this message outlasts the last task, so the path ends with it
		w.Job, w.Length, w.task, w.at, w.wanted = m.Job, m.Finish, m.DstTask, m.Finish, m.ID
		fallthrough
	case !w.started:
		w.started = true
		w.takeCandidates()
	}
	if m.Job == w.Job && m.ID == w.wanted && w.started {
		w.take(m)
		w.takeCandidates()
		return
	}
	// The batch runs backwards, so row i+1 precedes this row in the table.
	tied := m.Finish >= 0 && (i+1 == len(batch) || batch[i+1].Finish == m.Finish)
	if !tied && !releasesEarly(m) || w.started && m.Job != w.Job {
		return
	}
	w.candidates[[2]int64{int64(m.Job), m.ID}] = *m
	if len(w.candidates) > w.pruneAt && m.Finish >= 0 {
		maps.DeleteFunc(w.candidates, func(_ [2]int64, old message) bool {
			return old.Issue > m.Finish || !releasesEarly(&old) && old.Finish > m.Finish
		})
		w.pruneAt = 2*len(w.candidates) + 1024
	}
}

// releasesEarly reports whether a message may have released a task before it finished: either its sender, or a receiver
// that probed for it.
func releasesEarly(m *message) bool { return m.Held >= 0 || m.Posted >= 0 || m.ReceiverWait > 0 }

// takeCandidates extends the path for as long as the wanted message is among the candidates.
func (w *pathWalk) takeCandidates() {
	for w.wanted >= 0 {
		key := [2]int64{int64(w.Job), w.wanted}
		m, found := w.candidates[key]
		if !found {
			return
		}
		delete(w.candidates, key)
		w.take(&m)
	}
}

// pathWaits are the parts of what a message adds to a path's congestion.
type pathWaits struct{ source, network, recovery unit.Time }

// limit cuts the waits so that their sum is at most most. This matters for a probed message, whose waits include its
// announcement's from before the receive was posted.
func (p *pathWaits) limit(most unit.Time) {
	for _, wait := range []*unit.Time{&p.network, &p.recovery, &p.source} {
		*wait = min(*wait, most)
		most -= *wait
	}
}

// waitWhileHeld returns how much longer an eager message held its sender than it would have in an idle fabric.
func waitWhileHeld(m *message) unit.Time {
	if m.Cost > 0 { // with host costs, the send completes before the message reaches the NIC
		return min(max(m.SlotWait, 0)+m.HostWait, m.Held)
	}
	// An unfinished message has no source_wait_ps, so the other terms stand in for it.
	return min(max(m.SourceWait, m.SlotWait, m.Held-m.Ideal, 0), m.Held)
}

// take puts the wanted message and the computation after it on the path, and moves the walk back to what
// released that message.
func (w *pathWalk) take(m *message) {
	step := PathMessage{ID: m.ID, Kind: m.Kind, SrcTask: m.SrcTask, DstTask: m.DstTask, Bytes: m.Bytes, Issue: m.Issue}
	step.Place = Place{m.Region, max(m.Occurrence, 0)}
	var waits pathWaits
	cost := m.Cost
	atReceiver, underWay := m.DstTask == w.task, m.Finish < 0 || m.Finish > w.at
	wasLate := m.Posted >= 0 || m.ReceiverWait > 0
	switch {
	case atReceiver && underWay && wasLate: // a probe found the announcement, so only that is on the path
		step.Time = min(max(m.Posted-m.ReceiverWait-m.Issue, 0), w.at-m.Issue)
	case m.Held >= 0 && (m.Finish < 0 || m.Issue+m.Held < m.Finish) && (underWay || !atReceiver):
		// The send completed before the message arrived: when it left, when its core had sent it, or when
		// it got a slot.
		step.HeldSender, step.Time = true, m.Held
		waits.source = waitWhileHeld(m)
	default:
		if m.Posted >= 0 {
			step.Posted = new(m.Posted)
		}
		step.Time = m.Finish - step.from()
		waits = pathWaits{m.SourceWait - m.ReceiverWait, m.NetworkWait, m.Recovery}
		released := m.Issue + m.Held
		toItself := m.SrcTask == m.DstTask && m.Finish <= released && released <= w.at
		if m.Held >= 0 && (!atReceiver || toItself) { // the path returns to the sender with the acknowledgement
			step.HeldSender, step.Time = true, released-step.from()
			waits.network, cost = waits.network+m.AckWait, cost+m.AckCost
		}
		waits.limit(step.Time)
	}
	if m.WorstPort >= 0 {
		step.WorstPort = new(m.WorstPort)
	}
	step.Congestion = waits.source + waits.network + waits.recovery
	w.SourceWait += waits.source
	w.NetworkWait += waits.network
	w.Recovery += waits.recovery
	w.Cost, w.HostWait = w.Cost+min(cost, step.Time-step.Congestion), w.HostWait+min(m.HostWait, waits.source)
	w.Computation += w.at - step.from() - step.Time
	w.Transfer, w.Congestion = w.Transfer+step.Time-step.Congestion, w.Congestion+step.Congestion
	if w.links != nil {
		w.LinkEvents += w.links.chargePath(m, step.Congestion-min(m.HostWait, waits.source))
	}
	if w.manifest.IsScaleUp(m) {
		w.ScaleUp += step.Time
	}
	w.task, w.at, w.wanted = m.SrcTask, m.Issue, m.ReleasedBy
	if step.Posted != nil {
		w.task, w.at, w.wanted = m.DstTask, m.Posted, m.ReceiverReleasedBy
		// The receiver may have probed for this message before posting, so its announcement stays a candidate.
		announcement := *m
		announcement.Finish = -1
		w.candidates[[2]int64{int64(m.Job), m.ID}] = announcement
	}

	w.MessageCount++
	w.Messages = append(w.Messages, step)
	if len(w.Messages)/2 > w.top {
		w.Messages = topN(w.Messages, w.top, longerMessage)
	}
	if w.kinds[m.Kind] == nil {
		w.kinds[m.Kind] = &PathPart{Kind: m.Kind}
	}
	w.kinds[m.Kind].add(&step)
	if m.Collective < 0 {
		return
	}
	if w.collective.Collective == nil || *w.collective.Collective != m.Collective {
		w.endCollective()
		w.collective = PathPart{Kind: m.Kind, Collective: new(m.Collective), Place: step.Place}
	}
	w.collective.add(&step)
}

// endCollective moves the collective that the walk passed last, if any, into Collectives.
func (w *pathWalk) endCollective() {
	if w.collective.Collective == nil {
		return
	}
	w.CollectiveCount++
	w.Collectives = append(w.Collectives, w.collective)
	if len(w.Collectives)/2 > w.top {
		w.Collectives = topN(w.Collectives, w.top, longerPart)
	}
}

// add counts a message. The walk runs backwards, so the last message added sets Start.
func (p *PathPart) add(m *PathMessage) {
	p.Messages, p.Start, p.Time, p.Congestion = p.Messages+1, m.from(), p.Time+m.Time, p.Congestion+m.Congestion
}

func longerPart(a, b PathPart) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Start, b.Start))
}

func longerMessage(a, b PathMessage) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Issue, b.Issue))
}

// topN sorts list in place and returns its first n entries. It never returns nil, which JSON would show as null.
func topN[T any](list []T, n int, order func(a, b T) int) []T {
	if len(list) == 0 {
		return []T{}
	}
	slices.SortStableFunc(list, order)
	return list[:min(n, len(list))]
}
