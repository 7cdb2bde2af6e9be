package collective

import "github.com/vefkit/vefkit/vef"

// A shape is what all ranks know of a collective, and so all that may decide its algorithm.
type shape struct {
	op vef.Op
	n  int // ranks
	// bytes and shares are as in a [vef.Call].
	bytes  int64
	shares []int64
	// element is the size of the pieces that the library does not cut. It divides bytes.
	element int64
	// hasLevels says that the ranks are on several hosts, and that some share one.
	hasLevels bool
}

func (c shape) elements() int64 { return c.bytes / c.element }

// total returns the sum of the ranks' shares.
func (c shape) total() (bytes int64) {
	if c.shares == nil {
		return int64(c.n) * c.bytes
	}
	for _, share := range c.shares {
		bytes += share
	}
	return bytes
}

// size returns the vector or the largest block. In an alltoall or alltoallv it is the mean block of
// the rank that sends most.
func (c shape) size() int64 {
	if c.op == vef.Alltoall || c.op == vef.Alltoallv {
		return c.bytes / int64(max(c.n-1, 1))
	}
	return c.bytes
}

// A group is the ranks that take part in a collective, which may be a step of another.
type group struct {
	members    []int // their ranks in the communicator, or nil for all of it
	rank, root int   // places among the members
}

// A part is a collective that runs as a list of phases. A call has one part, unless its algorithm is
// composed of other collectives.
type part struct {
	shape
	members []int
	// Phases count ranks from the member at origin, round the circle. The fields me and root count likewise.
	origin, me, root int
	phases           []phase
	segment          int64 // in bytes, or 0 for no segments
	number           int   // keeps its tags apart from those of the call's other parts
}

// wrap brings a rank round the circle into the range from 0 up to n. Every message needs it, so it does not divide.
func (p *part) wrap(rank int) int {
	for rank >= p.n {
		rank -= p.n
	}
	for rank < 0 {
		rank += p.n
	}
	return rank
}

// plan appends the rank's parts in a collective. They take the given number and those after it.
func (s *Schedule) plan(a Algorithm, c shape, g group, number int) {
	switch {
	case c.n == 1:
	case a.variant.compose != nil:
		a.variant.compose(s, c, g, number)
	default:
		origin := g.root
		if a.variant.keepsRanks {
			origin = 0
		}
		s.parts = append(s.parts, part{
			shape: c, members: g.members, origin: origin, me: (g.rank - origin + c.n) % c.n, root: g.root - origin,
			phases: a.variant.phases, segment: a.segment, number: number,
		})
	}
}
