package collective

import "github.com/vefkit/vefkit/vef"

// A composition plans a collective as a series of others, as [Schedule.plan] would.
type composition func(s *Schedule, c shape, g group, number int)

// partShape returns the shape of a collective of n ranks and equal shares that is a step of c.
func (s *Schedule) partShape(c shape, op vef.Op, n int, bytes int64) shape {
	return shape{op: op, n: n, bytes: bytes, element: min(c.element, s.selector.library.element(op, bytes))}
}

// planPart plans such a step with the algorithm that it would get as a call of its own.
func (s *Schedule) planPart(c shape, g group, number int) { s.plan(s.selector.choose(c), c, g, number) }

// planVariant plans a step with a given algorithm, without segments.
func (s *Schedule) planVariant(v *variant, c shape, g group, number int) {
	s.plan(Algorithm{variant: v}, c, g, number)
}

func reduceThenBroadcast(s *Schedule, c shape, g group, number int) {
	s.planPart(s.partShape(c, vef.Reduce, c.n, c.bytes), g, number)
	s.planPart(s.partShape(c, vef.Broadcast, c.n, c.bytes), g, number+1)
}

// reduceThenScatter scatters by the library's scatterv, which is linear, even if the blocks are equal.
func reduceThenScatter(s *Schedule, c shape, g group, number int) {
	s.planPart(s.partShape(c, vef.Reduce, c.n, c.total()), g, number)
	c.op = vef.Scatter
	s.planVariant(s.selector.library.variants[vef.Scatter][linear], c, g, number+1)
}

// gatherThenBroadcast may treat unequal blocks as one element in the broadcast, which then cannot be cut.
// Open MPI does so, because it describes them by one datatype.
func gatherThenBroadcast(unequalAsOne bool) composition {
	return func(s *Schedule, c shape, g group, number int) {
		gather, broadcast := s.partShape(c, vef.Gather, c.n, c.bytes), s.partShape(c, vef.Broadcast, c.n, c.total())
		gather.shares = c.shares
		if unequalAsOne && c.shares != nil {
			broadcast.element = max(broadcast.bytes, 1)
		}
		s.planPart(gather, g, number)
		s.planPart(broadcast, g, number+1)
	}
}
