package gpu

import "slices"

// A milestone is an event that records can count their time from: a marker, or a message's arrival.
type milestone struct {
	chain int32 // of the marker, or none for an arrival
	index int32 // of the marker, or of the arrival's receive in Rank.Ops
	// basePS rises along a chain, by no more than the time between its milestones on any network.
	basePS int64
	// earliestPS is its time if no call takes any, and recordedPS its time in the recorded run.
	earliestPS, recordedPS int64
	// floor is a time that the rank's own chain can count to, and that the milestone cannot precede.
	floor term
	// passed is a time of the rank's own chain that the milestone cannot follow, once that chain has waited for it.
	passed term
}

func (m *milestone) isOwn() bool   { return m.chain == ownChain }
func (m *milestone) isStart() bool { return m.isOwn() && m.index == startRecord }

// A term is a time after a milestone.
type term struct {
	from *milestone
	ps   int64
}

func (t term) plus(ps int64) term { return term{t.from, t.ps + ps} }
func (t term) earliestPS() int64  { return t.from.earliestPS + t.ps }

// floor returns a term of the rank's own chain that is never later than t.
func (t term) floor() term {
	if t.from.isOwn() {
		return t
	}
	return t.from.floor.plus(t.ps)
}

// covers reports whether t is known to be at least as late as u, on every network.
func (t term) covers(u term) bool {
	switch {
	case t.from == u.from:
		return t.ps >= u.ps
	case u.from.isStart():
		return t.earliestPS() >= u.ps
	case t.from.chain == u.from.chain && t.from.chain != none:
		return t.from.index >= u.from.index && t.from.basePS+t.ps >= u.from.basePS+u.ps
	}
	return u.from.passed.from != nil && t.covers(u.from.passed.plus(u.ps))
}

// A moment is the latest of its terms. Whatever the network does, a node of a graph ends at such a moment, so any
// amount of computation between two communications comes down to a few terms.
type moment []term

// with returns the later of m and t. It may overwrite m.
func (m moment) with(t term) moment {
	if slices.ContainsFunc(m, func(u term) bool { return u.covers(t) }) {
		return m
	}
	return append(slices.DeleteFunc(m, t.covers), t)
}

// delay makes m later, in place.
func (m moment) delay(ps int64) {
	for i := range m {
		m[i].ps += ps
	}
}

// milestone returns a milestone for m, at a record that has yet to be filled in.
func (m moment) milestone() *milestone {
	at := &milestone{floor: m[0].floor()}
	for _, t := range m {
		at.earliestPS, at.recordedPS = max(at.earliestPS, t.earliestPS()), max(at.recordedPS, t.from.recordedPS+t.ps)
		if floor := t.floor(); floor.earliestPS() > at.floor.earliestPS() {
			at.floor = floor
		}
	}
	return at
}
