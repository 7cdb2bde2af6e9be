package collective

import "maps"

// A variant is one library's form of an algorithm. It has either phases or a composition.
type variant struct {
	phases  []phase
	compose composition
	// keepsRanks has the phases see the ranks as they are. Otherwise they count them from the root.
	keepsRanks bool
	// segment is the size of its segments when the user names it. A library's rules give their own.
	segment int64
	// fallback names the algorithm that runs instead where cannotRun is true. Both may be unset.
	fallback  string
	cannotRun func(c shape, segment int64) bool
}

// A catalogue holds each operation's variants by their names.
type catalogue [operations]map[string]*variant

// with returns a copy of c in which some variants are replaced.
func (c catalogue) with(changes catalogue) catalogue {
	for op := range c {
		c[op] = maps.Clone(c[op])
		maps.Copy(c[op], changes[op])
	}
	return c
}

func inPhases(phases ...phase) *variant { return &variant{phases: phases} }

func inSegments(segment int64, phases ...phase) *variant {
	return &variant{phases: phases, segment: segment}
}

// inRankOrder has a new variant see the ranks as they are, whichever is the root.
func (v *variant) inRankOrder() *variant {
	v.keepsRanks = true
	return v
}

// withFallback gives a new variant its fallback, which runs when the condition holds.
func (v *variant) withFallback(name string, when func(c shape, segment int64) bool) *variant {
	v.fallback, v.cannotRun = name, when
	return v
}

// The conditions for fallbacks.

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
