package collective

import "github.com/vefkit/vefkit/vef"

// A shape is what every rank knows of a collective. Nothing else may decide the algorithm, or the ranks could
// disagree.
type shape struct {
	op vef.Op
	n  int // the number of ranks
	// bytes is the largest share of any rank. shares holds each rank's share, or is nil if all equal bytes. [vef.Call]
	// says what a share is in each operation.
	bytes  int64
	shares []int64
	// element is the size of one element of the datatype. Vectors are cut only between elements. It divides bytes.
	element int64
	// hasLevels is true if the ranks are on several hosts, and some host has more than one of them.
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

// size returns the size that thresholds are compared with: that of the vector, or of the largest block. In an alltoall
// or alltoallv it is the mean block of the rank that sends most.
func (c shape) size() int64 {
	if c.op == vef.Alltoall || c.op == vef.Alltoallv {
		return c.bytes / int64(max(c.n-1, 1))
	}
	return c.bytes
}

// A group is the set of ranks that take part in a collective, or in one part of a composition.
type group struct {
	members    []int // their ranks in the communicator, or nil for the whole communicator
	rank, root int   // this rank and the root, as indexes among the members
}

// A part is a collective that runs as a list of phases. A call has one part, unless its algorithm is a composition.
type part struct {
	shape
	members []int
	// Phases use relative ranks, which count modulo n from the member at index origin. That member is usually the
	// root, whose relative rank is then 0. The fields me and root are the relative ranks of this rank and of the root.
	origin, me, root int
	phases           []phase
	segment          int64 // the size of a segment, or 0 for no segments
	number           int   // below maxParts; keeps the part's tags apart from those of the call's other parts
}

// wrap returns rank modulo n, from 0 to n-1. It runs for every message and its argument is never far out of range, so
// it avoids a division.
func (p *part) wrap(rank int) int {
	for rank >= p.n {
		rank -= p.n
	}
	for rank < 0 {
		rank += p.n
	}
	return rank
}

// plan appends to s.parts what this rank does in a collective of shape c among the group g, under algorithm a. The
// parts are numbered from the given number on. A collective of one rank has no parts.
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
