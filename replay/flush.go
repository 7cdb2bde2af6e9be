package replay

import (
	"cmp"
	"slices"
	"sort"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A threadState belongs to one thread, so that tasks need no locks. It gathers the rows that the thread's tasks
// produce until the next flush.
type threadState struct {
	messages       []Message
	unacked        []unackedRow
	collectives    []Collective
	waits          []Wait
	visits         []pendingVisit
	records        int64       // the steps that are over, for the estimate of progress
	spareTransfers []*transfer // a free list
	changed        []*activity // those that its tasks have changed since the supervisor last looked
	err            error       // from reading a trace; the next flush returns it
	_              [64]byte    // padding against false sharing between threads
}

// An unackedRow is the row of a rendezvous message whose data has arrived. Its Held, AckCost and AckWait are known
// only once the acknowledgement has reached the sender.
type unackedRow struct {
	Message
	transfer *transfer
}

// nextRow lengthens rows by one, and returns the new row, which is zero. Filling a large row in place saves copying
// it.
func nextRow[Row any](rows *[]Row) *Row {
	n := len(*rows)
	if n == cap(*rows) {
		*rows = slices.Grow(*rows, n+1) // Doubling leaves less garbage than append would.
	}
	*rows = (*rows)[:n+1]
	clear((*rows)[n:])
	return &(*rows)[n]
}

// flush hands the rows that all threads have gathered to the functions in Options. It is called only when no row with
// an earlier time can follow, so sorting each batch sorts the whole table.
//
// Until the run is over, the messages that finished at or after the earliest unacknowledged rendezvous are held back,
// because that row is incomplete and must come first.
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
			all.visits, t.visits = append(all.visits, t.visits...), t.visits[:0]
		}
	}
	return cmp.Or(r.emitMessages(horizon), emit(&r.sorter, &all.collectives, collectiveOrder, r.opts.Collectives),
		emit(&r.sorter, &all.waits, waitOrder, r.opts.Waits), r.emitVisits())
}

// takeAcked completes the rows of the acknowledged transfers, or of all transfers, and moves them to t.messages. It
// returns the earliest finish time among the rows that are left, or unit.MaxTime.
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

// emitMessages hands over the rows of the messages that finished before the horizon, and keeps the other rows.
func (r *Replay) emitMessages(horizon unit.Time) error {
	rows := &r.threads[0].messages
	// If the horizon has not moved, no row has become due. Returning here avoids sorting the backlog at every flush
	// while one acknowledgement is overdue.
	if horizon == r.horizon && horizon < unit.MaxTime {
		return nil
	}
	r.horizon = horizon
	sortRows(&r.sorter, *rows, messageOrder)
	due := sort.Search(len(*rows), func(i int) bool { return (*rows)[i].Finish >= horizon })
	if due == 0 {
		return nil
	}
	err := r.opts.Messages((*rows)[:due])
	*rows = (*rows)[:copy(*rows, (*rows)[due:])]
	return err
}

// emitUnfinished hands over the rows of the messages that the run left on their way, which end the table. It makes them
// a batch at a time, because a large alltoall that is stopped leaves millions.
func (r *Replay) emitUnfinished(messages []*netmodel.Delivery) error {
	const batchRows = 4096
	if r.opts.Messages == nil {
		return nil
	}
	slices.SortFunc(messages, func(a, b *netmodel.Delivery) int { return cmp.Or(a.Job-b.Job, cmp.Compare(a.ID, b.ID)) })
	var rows []Message
	for batch := range slices.Chunk(messages, batchRows) {
		rows = rows[:0]
		for _, d := range batch {
			r.jobs[d.Job].fillMessageRow(nextRow(&rows), d)
		}
		if err := r.opts.Messages(rows); err != nil {
			return err
		}
	}
	return nil
}

// emit sorts the rows, passes them to observe, and empties the slice for reuse.
func emit[Row any](s *rowSorter, rows *[]Row, order rowOrder[Row], observe func([]Row) error) error {
	batch := *rows
	if len(batch) == 0 {
		return nil
	}
	*rows = batch[:0]
	sortRows(s, batch, order)
	return observe(batch)
}
