package replay

import (
	"cmp"
	"slices"
	"sort"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A threadState gathers what the tasks of one thread report, until the next flush.
type threadState struct {
	messages       []Message
	unacked        []unackedRow
	collectives    []Collective
	waits          []Wait
	records        int64 // that are over
	spareTransfers []*transfer
	err            error
	_              [64]byte // keeps two threads out of one cache line
}

// An unackedRow is that of a rendezvous whose data has arrived. For how long it held its
// sender is known only once the acknowledgement has arrived too.
type unackedRow struct {
	Message
	transfer *transfer
}

// flush hands the gathered rows over. It runs when no row with an earlier time can follow, so sorting
// each batch sorts the whole table. Until the run is over, messages stay behind the first uncompleted one.
func (r *Replay) flush(over bool) error {
	all, horizon := &r.threads[0], unit.MaxTime
	for i := range r.threads {
		t := &r.threads[i]
		if t.err != nil {
			return t.err
		}
		horizon = min(horizon, t.takeAcked(over))
		if t != all {
			all.messages, t.messages = append(all.messages, t.messages...), t.messages[:0]
			all.collectives, t.collectives = append(all.collectives, t.collectives...), t.collectives[:0]
			all.waits, t.waits = append(all.waits, t.waits...), t.waits[:0]
		}
	}
	return cmp.Or(r.emitMessages(horizon), emit(&all.collectives, r.opts.Collectives, compareCollectives),
		emit(&all.waits, r.opts.Waits, compareWaits))
}

// takeAcked moves the rows of completed transfers, or of all, to the messages. It returns the first finish that is left.
func (t *threadState) takeAcked(all bool) unit.Time {
	left := t.unacked[:0]
	for i := range t.unacked {
		if row := &t.unacked[i]; all || row.transfer.acked {
			row.Held, row.AckCost, row.AckWait = row.transfer.held, row.transfer.ackCost, row.transfer.ackWait
			t.messages = append(t.messages, row.Message)
			t.freeTransfer(row.transfer)
		} else {
			left = append(left, *row)
		}
	}
	t.unacked = left
	if len(left) == 0 {
		return unit.MaxTime
	}
	return slices.MinFunc(left, func(a, b unackedRow) int { return cmp.Compare(a.Finish, b.Finish) }).Finish
}

// emitMessages hands over those that finished before the horizon, and keeps the others.
func (r *Replay) emitMessages(horizon unit.Time) error {
	rows := &r.threads[0].messages
	// While one acknowledgement is overdue, what piles up behind it is not sorted again and again.
	if horizon == r.horizon && horizon < unit.MaxTime {
		return nil
	}
	r.horizon = horizon
	sortRows(*rows, compareMessages)
	due := sort.Search(len(*rows), func(i int) bool { return (*rows)[i].Finish >= horizon })
	if due == 0 {
		return nil
	}
	err := r.opts.Messages((*rows)[:due])
	*rows = (*rows)[:copy(*rows, (*rows)[due:])]
	return err
}

func emit[Row any](rows *[]Row, observe func([]Row) error, compare func(a, b *Row) int) error {
	batch := *rows
	if len(batch) == 0 {
		return nil
	}
	*rows = batch[:0]
	sortRows(batch, compare)
	return observe(batch)
}

// sortRows sorts the rows' numbers, and then moves each row once. A sort of the rows would copy two for every comparison.
func sortRows[Row any](rows []Row, compare func(a, b *Row) int) {
	from := make([]int32, len(rows))
	for i := range from {
		from[i] = int32(i)
	}
	slices.SortFunc(from, func(a, b int32) int { return compare(&rows[a], &rows[b]) })
	for start := range int32(len(rows)) {
		if from[start] == start {
			continue
		}
		first, i := rows[start], start
		for from[i] != start { // round one cycle
			rows[i], from[i], i = rows[from[i]], i, from[i]
		}
		rows[i], from[i] = first, i
	}
}

func compareMessages(a, b *Message) int {
	if a.Finish != b.Finish {
		return cmp.Compare(a.Finish, b.Finish)
	}
	return cmp.Or(a.Job-b.Job, cmp.Compare(a.ID, b.ID))
}

func compareCollectives(a, b *Collective) int {
	return cmp.Or(cmp.Compare(a.Exit, b.Exit), a.Job-b.Job, cmp.Compare(a.ID, b.ID), a.Task-b.Task,
		cmp.Compare(a.Entry, b.Entry), cmp.Compare(a.Bytes, b.Bytes)) // a task and its agent may both take part
}

func compareWaits(a, b *Wait) int {
	return cmp.Or(cmp.Compare(a.End, b.End), a.Job-b.Job, a.Task-b.Task)
}
