package collective

import "maps"

// A variant is one library's form of an algorithm. It has either phases or a composition.
type variant struct {
	phases  []phase
	compose composition
	// keepsRanks is true if the phases see the ranks as they are. Otherwise they see ranks relative to the root.
	keepsRanks bool
	// segment is the size of a segment when a collectives.* key names the algorithm, or 0 for no segments. A library's
	// rules give their own sizes.
	segment int64
	// fallback names the algorithm that runs instead for a call where cannotRun is true. Both are unset in a variant
	// that can run any call.
	fallback  string
	cannotRun func(c shape, segment int64) bool
}

// A catalogue holds each operation's variants by their names.
type catalogue [operations]map[string]*variant

// with returns a copy of c in which the variants in changes replace those of the same name.
func (c catalogue) with(changes catalogue) catalogue {
	for op := range c {
		c[op] = maps.Clone(c[op])
		maps.Copy(c[op], changes[op])
	}
	return c
}

// inPhases returns a variant that runs the phases in order, without segments.
func inPhases(phases ...phase) *variant { return &variant{phases: phases} }

// inSegments returns a variant that runs the phases in order, with the given default size of a segment.
func inSegments(segment int64, phases ...phase) *variant {
	return &variant{phases: phases, segment: segment}
}

// inRankOrder makes v's phases see the ranks as they are, whichever is the root, and returns v.
func (v *variant) inRankOrder() *variant {
	v.keepsRanks = true
	return v
}

// withFallback makes the named algorithm run instead of v when the condition holds, and returns v.
func (v *variant) withFallback(name string, when func(c shape, segment int64) bool) *variant {
	v.fallback, v.cannotRun = name, when
	return v
}

// The functions below are the conditions for fallbacks, which docs/collectives.md lists.

func oddRanks(c shape, _ int64) bool               { return c.n%2 == 1 }
func notPowerOfTwo(c shape, _ int64) bool          { return !isPowerOfTwo(c.n) }
func fewerElementsThanRanks(c shape, _ int64) bool { return c.elements() < int64(c.n) }
func fewerElementsThanCube(c shape, _ int64) bool  { return c.elements() < int64(floorPowerOfTwo(c.n)) }
func underSegmentPerRank(c shape, segment int64) bool {
	return c.bytes < int64(c.n)*segment
}

func halfUnderSegment(c shape, segment int64) bool {
	return c.elements()/2*c.element < max(segment, 1)
}
