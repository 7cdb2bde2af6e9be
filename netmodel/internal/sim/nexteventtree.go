package sim

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// FanOut is the width of a [TreeRow]: as many times as fit a cache line.
const FanOut = 8

// A TreeRow holds the times of the next events of FanOut nodes, or the minimums of FanOut rows below it.
type TreeRow [FanOut]unit.Time

// A NextEventTree holds the time of each node's next event under a tree of minimums, so that a window finds its
// busy nodes, in order, without looking at the idle ones. Its owner walks it, and renews the rows that it visits.
type NextEventTree struct {
	// Levels goes from the nodes up, and the last level has one row. Entry j of row i holds the minimum of row
	// FanOut*i + j on the level below.
	Levels [][]TreeRow
	// Earliest is the minimum of all.
	Earliest unit.Time
}

// NewNextEventTree returns a tree in which no node has an event.
func NewNextEventTree(nodes int) NextEventTree {
	tree := NextEventTree{Earliest: Never}
	idle := TreeRow(slices.Repeat([]unit.Time{Never}, FanOut))
	for rows := max(nodes, 1); len(tree.Levels) == 0 || rows > 1; {
		rows = (rows + FanOut - 1) / FanOut
		tree.Levels = append(tree.Levels, slices.Repeat([]TreeRow{idle}, rows))
	}
	return tree
}

// Lower notes that a node has an event at t. During a walk, the rows on the walk's way down still hold earlier times
// and stop the update short. That is harmless, since the walk renews those rows on its way back.
func (tree *NextEventTree) Lower(node uint32, t unit.Time) {
	for _, level := range tree.Levels {
		entry := &level[node/FanOut][node%FanOut]
		if *entry <= t {
			return
		}
		*entry = t
		node /= FanOut
	}
	tree.Earliest = min(tree.Earliest, t)
}

// Before returns a mask with a bit for each entry that is earlier than end.
func (r *TreeRow) Before(end unit.Time) uint8 {
	bit := func(t unit.Time) uint8 { return uint8(uint64(t-end) >> 63) }
	return bit(r[0]) | bit(r[1])<<1 | bit(r[2])<<2 | bit(r[3])<<3 |
		bit(r[4])<<4 | bit(r[5])<<5 | bit(r[6])<<6 | bit(r[7])<<7
}

// Earliest returns the row's minimum.
func (r *TreeRow) Earliest() unit.Time {
	return min(min(r[0], r[1], r[2], r[3]), min(r[4], r[5], r[6], r[7]))
}
