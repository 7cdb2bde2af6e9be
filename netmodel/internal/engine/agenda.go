package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const fanOut = 8 // times in a cache line

type agendaRow [fanOut]unit.Time

// An agenda holds the time of each node's next event under a tree of minimums,
// so that a window finds its busy nodes, in order, without looking at the idle
// ones. Row i of a level holds the minimums of rows fanOut*i and on below it.
type agenda struct {
	levels   [][]agendaRow // from the nodes up; the last has one row
	earliest unit.Time
}

func newAgenda(nodes int) agenda {
	a := agenda{earliest: never}
	idle := agendaRow(slices.Repeat([]unit.Time{never}, fanOut))
	for rows := max(nodes, 1); len(a.levels) == 0 || rows > 1; {
		rows = (rows + fanOut - 1) / fanOut
		a.levels = append(a.levels, slices.Repeat([]agendaRow{idle}, rows))
	}
	return a
}

// lower notes that a node has an event at t. During a visit the rows on the way
// down hold stale, earlier times and stop it short; the visit renews them.
func (a *agenda) lower(node uint32, t unit.Time) {
	for _, level := range a.levels {
		entry := &level[node/fanOut][node%fanOut]
		if *entry <= t {
			return
		}
		*entry = t
		node /= fanOut
	}
	a.earliest = min(a.earliest, t)
}

// before returns a bit for each entry that is earlier than end.
func (r *agendaRow) before(end unit.Time) uint8 {
	bit := func(t unit.Time) uint8 { return uint8(uint64(t-end) >> 63) }
	return bit(r[0]) | bit(r[1])<<1 | bit(r[2])<<2 | bit(r[3])<<3 | bit(r[4])<<4 | bit(r[5])<<5 | bit(r[6])<<6 | bit(r[7])<<7
}

func (r *agendaRow) earliest() unit.Time {
	return min(min(r[0], r[1], r[2], r[3]), min(r[4], r[5], r[6], r[7]))
}
