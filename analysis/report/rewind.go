package report

import (
	"cmp"
	"context"
	"iter"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/table"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// The tables are in order of their rows' ends. Read backwards, they therefore yield each message or collective before
// anything that happened during it, and can be joined with no more in memory than what was in flight.

// A rewinder reads a table from its last row to its first. A table that the run lacks has no rows.
type rewinder[Row any] struct {
	ctx   context.Context
	next  func() ([]Row, error, bool)
	stop  func() // must be called in the end
	batch []Row
	err   error
}

func rewind[Row any](ctx context.Context, r *folder.Run, t *table.Table[Row]) *rewinder[Row] {
	batches := t.Batches(r.Dir(), true)
	if !r.Has(t.Name) {
		batches = func(func([]Row, error) bool) {}
	}
	w := &rewinder[Row]{ctx: ctx}
	w.next, w.stop = iter.Pull2(batches)
	return w
}

// peek returns the next row, which is valid until the next call. It returns nil after the first row or an error.
func (w *rewinder[Row]) peek() *Row {
	for more := true; len(w.batch) == 0 && w.err == nil && more; {
		w.batch, w.err, more = w.next()
		w.err = cmp.Or(w.err, w.ctx.Err())
	}
	if len(w.batch) == 0 || w.err != nil {
		return nil
	}
	return &w.batch[0]
}

// take is peek, and also moves on.
func (w *rewinder[Row]) take() *Row {
	row := w.peek()
	if row != nil {
		w.batch = w.batch[1:]
	}
	return row
}

// orNever returns t, or the greatest time if t is the null end of something unfinished. The tables are in that order.
func orNever(t unit.Time) unit.Time {
	if t < 0 {
		return unit.MaxTime
	}
	return t
}

const unknownCollective = "collective"

// rewindWaits calls add for each wait from the last to the first, with the collective that ended it, or else nil. A
// wait for an agent's collective, which the table has as the receive of a hand-off, becomes a wait of that collective.
// Without the collectives table its operation is unknown, and its kind is unknownCollective.
func rewindWaits(ctx context.Context, r *folder.Run, add func(*replay.Wait, *replay.Collective)) error {
	waits, collectives := rewind(ctx, r, &folder.Waits), rewind(ctx, r, &folder.Collectives)
	defer waits.stop()
	defer collectives.stop()
	type key struct {
		job, task int
		id        int64
	}
	var (
		now    unit.Time
		ending map[key]replay.Collective // those whose exit is now
	)
	for w := waits.take(); w != nil; w = waits.take() {
		if end := orNever(w.End); end != now {
			now, ending = end, nil
		}
		for c := collectives.peek(); c != nil && orNever(c.Exit) >= now; c = collectives.peek() {
			if orNever(c.Exit) == now {
				if ending == nil {
					ending = map[key]replay.Collective{}
				}
				ending[key{c.Job, c.Task, c.ID}] = *c
			}
			collectives.take()
		}
		id := w.Collective
		if id < 0 && w.Kind != "receive" && w.Kind != "send" { // a folder of the first release has only the id
			id = w.ID
		}
		if c, found := ending[key{w.Job, w.Task, id}]; found {
			w.Kind, w.ID = c.Op, c.ID
			add(w, new(c))
			continue
		}
		if w.Kind == "receive" && w.Collective >= 0 && !r.Has("collectives") {
			w.Kind, w.ID = unknownCollective, w.Collective
		}
		add(w, nil)
	}
	return cmp.Or(waits.err, collectives.err)
}
