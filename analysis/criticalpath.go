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

// A CriticalPath is the chain of computation and messages, each of which had to wait for the one before,
// that leads to the last thing to finish. In a complete run its Length is the makespan.
type CriticalPath struct {
	Job int `json:"job"`
	// Length is the sum of the next four.
	Length      unit.Time `json:"length_ps"`
	BeforeStart unit.Time `json:"before_start_ps"` // of the job
	Computation unit.Time `json:"computation_ps"`
	Transfer    unit.Time `json:"transfer_ps"`
	// Congestion is the sum of the next three.
	Congestion  unit.Time `json:"congestion_ps"`
	SourceWait  unit.Time `json:"source_wait_ps"`
	NetworkWait unit.Time `json:"network_wait_ps"`
	Recovery    unit.Time `json:"recovery_ps"`
	// Cost is the part of Transfer that the hosts' costs take, and HostWait the part of SourceWait by which those took longer.
	Cost     unit.Time `json:"cost_ps"`
	HostWait unit.Time `json:"host_wait_ps"`

	MessageCount    int64 `json:"message_count"`
	CollectiveCount int64 `json:"collective_count"`
	// ByKind covers all its messages, longest first. Collectives and Messages hold the longest of those counted
	// above, in the order of time.
	ByKind      []PathPart    `json:"by_kind"`
	Collectives []PathPart    `json:"collectives"`
	Messages    []PathMessage `json:"messages"`
}

// A PathPart is the messages of one kind, or of one collective, that are on a critical path.
type PathPart struct {
	Kind       string    `json:"kind"`
	Collective *int64    `json:"collective,omitempty"`
	Messages   int64     `json:"messages"`
	Start      unit.Time `json:"start_ps"` // of the first
	Time       unit.Time `json:"time_ps"`
	Congestion unit.Time `json:"congestion_ps"`
}

// A PathMessage is a message on a critical path. Its Time is how much of the path it takes, of which Congestion is a part.
type PathMessage struct {
	ID      int64     `json:"id"`
	Kind    string    `json:"kind"`
	SrcTask int       `json:"src_task"`
	DstTask int       `json:"dst_task"`
	Bytes   unit.Size `json:"bytes"`
	// HeldSender means that the path goes on at its sender, once the message let that go.
	HeldSender bool      `json:"held_sender"`
	Issue      unit.Time `json:"issue_ps"`
	// Posted is set if the message had to wait for its receive. The path then comes from the receiver, at that time.
	Posted     *unit.Time `json:"posted_ps"`
	Time       unit.Time  `json:"time_ps"`
	Congestion unit.Time  `json:"congestion_ps"`
	WorstPort  *int       `json:"worst_port"`
}

// from returns when the path enters the message.
func (m *PathMessage) from() unit.Time {
	if m.Posted != nil {
		return *m.Posted
	}
	return m.Issue
}

// A pathWalk follows released_by and receiver_released_by back through the messages table, which it is shown from the end.
type pathWalk struct {
	CriticalPath
	top     int
	started bool
	// The path has been followed back to a task at a time, which the message wanted had released.
	task   int
	at     unit.Time
	wanted int64
	// candidates holds the messages that may yet be wanted. Those come later in the table than what they released:
	// they held their sender, a probe found their announcement, or they finished in the same instant.
	candidates map[[2]int64]message
	pruneAt    int

	kinds      map[string]*PathPart
	collective PathPart // that the path is in
}

var pathColumns = append([]string{
	"job", "id", "kind", "collective", "src_task", "dst_task", "bytes", "worst_port", "released_by", "held_ps",
	"posted_ps", "receiver_released_by", "ack_wait_ps", "ack_cost_ps",
}, folder.DelayColumns()...)

// criticalPath returns nil if nothing finished. top bounds its lists.
func (r *subject) criticalPath(ctx context.Context, top int) (*CriticalPath, error) {
	last := r.Manifest().Last
	w := &pathWalk{top: top, task: last.Task, at: last.Finish, wanted: last.ReleasedBy, candidates: map[[2]int64]message{}, kinds: map[string]*PathPart{}}
	w.Job, w.Length = last.Job, last.Finish
	for batch, err := range folder.Messages.Only(pathColumns...).Batches(r.Dir(), true) {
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
		return nil, fmt.Errorf("the messages table of %s lacks message %d of job %d, which released another: copy the run again, or repeat it", r.Name(), w.wanted, w.Job)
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

func (w *pathWalk) visit(batch []message, i int) {
	m := &batch[i]
	switch {
	case m.Finish < 0:
	case !w.started && m.Finish > w.Length: // it ends with a message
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
	// The batch runs backwards, so the next row is the one before.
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

// releasesEarly reports whether a message may have let a task go on before it finished: its sender, or a receiver that probed.
func releasesEarly(m *message) bool { return m.Held >= 0 || m.Posted >= 0 || m.ReceiverWait > 0 }

// takeCandidates takes the messages that have been passed, as long as they are wanted.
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

// limit cuts them to a time. Those of a probed message include its announcement's, which lie before its receive was posted.
func (p *pathWaits) limit(most unit.Time) {
	for _, wait := range []*unit.Time{&p.network, &p.recovery, &p.source} {
		*wait = min(*wait, most)
		most -= *wait
	}
}

// waitWhileHeld returns for how much longer than alone a message that is not a rendezvous held its sender.
func waitWhileHeld(m *message) unit.Time {
	if m.Cost > 0 { // it let its sender go before it reached the adapter
		return min(max(m.SlotWait, 0)+m.HostWait, m.Held)
	}
	return min(max(m.SourceWait, m.SlotWait, m.Held-m.Ideal, 0), m.Held) // an unfinished message has no source_wait_ps
}

// take puts the wanted message on the path, and the computation after it.
func (w *pathWalk) take(m *message) {
	step := PathMessage{ID: m.ID, Kind: m.Kind, SrcTask: m.SrcTask, DstTask: m.DstTask, Bytes: m.Bytes, Issue: m.Issue}
	var waits pathWaits
	cost := m.Cost
	atReceiver, underWay := m.DstTask == w.task, m.Finish < 0 || m.Finish > w.at
	wasLate := m.Posted >= 0 || m.ReceiverWait > 0
	switch {
	case atReceiver && underWay && wasLate: // a probe has found its announcement
		step.Time = min(max(m.Posted-m.ReceiverWait-m.Issue, 0), w.at-m.Issue)
	case m.Held >= 0 && (m.Finish < 0 || m.Issue+m.Held < m.Finish) && (underWay || !atReceiver):
		// It has held its sender only until it left, its core had sent it, or it got a slot.
		step.HeldSender, step.Time = true, m.Held
		waits.source = waitWhileHeld(m)
	default:
		if m.Posted >= 0 {
			step.Posted = new(m.Posted)
		}
		step.Time, waits = m.Finish-step.from(), pathWaits{m.SourceWait - m.ReceiverWait, m.NetworkWait, m.Recovery}
		released := m.Issue + m.Held
		toItself := m.SrcTask == m.DstTask && m.Finish <= released && released <= w.at
		if m.Held >= 0 && (!atReceiver || toItself) { // the path goes on with its acknowledgement
			step.HeldSender, step.Time = true, released-step.from()
			waits.network, cost = waits.network+m.AckWait, cost+m.AckCost
		}
		waits.limit(step.Time)
	}
	if m.WorstPort >= 0 {
		step.WorstPort = new(m.WorstPort)
	}
	step.Congestion = waits.source + waits.network + waits.recovery
	w.SourceWait, w.NetworkWait, w.Recovery = w.SourceWait+waits.source, w.NetworkWait+waits.network, w.Recovery+waits.recovery
	w.Cost, w.HostWait = w.Cost+min(cost, step.Time-step.Congestion), w.HostWait+min(m.HostWait, waits.source)
	w.Computation += w.at - step.from() - step.Time
	w.Transfer, w.Congestion = w.Transfer+step.Time-step.Congestion, w.Congestion+step.Congestion
	w.task, w.at, w.wanted = m.SrcTask, m.Issue, m.ReleasedBy
	if step.Posted != nil {
		w.task, w.at, w.wanted = m.DstTask, m.Posted, m.ReceiverReleasedBy
		announcement := *m // all of it that the path can still pass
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
		w.collective = PathPart{Kind: m.Kind, Collective: new(m.Collective)}
	}
	w.collective.add(&step)
}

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

func (p *PathPart) add(m *PathMessage) {
	p.Messages, p.Start, p.Time, p.Congestion = p.Messages+1, m.from(), p.Time+m.Time, p.Congestion+m.Congestion
}

func longerPart(a, b PathPart) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Start, b.Start))
}

func longerMessage(a, b PathMessage) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Issue, b.Issue))
}

// topN returns the first n of a list in some order, and never nil.
func topN[T any](list []T, n int, order func(a, b T) int) []T {
	if len(list) == 0 {
		return []T{}
	}
	slices.SortStableFunc(list, order)
	return list[:min(n, len(list))]
}
