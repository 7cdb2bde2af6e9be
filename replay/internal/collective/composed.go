package collective

import "github.com/vefkit/vefkit/vef"

// A composition plans a collective as a series of other collectives, its parts. Its arguments are those of
// Schedule.plan.
type composition func(s *Schedule, c shape, g group, number int)

// partShape returns the shape of a part of c: the operation op on n ranks, with equal shares of the given size.
func (s *Schedule) partShape(c shape, op vef.Op, n int, bytes int64) shape {
	return shape{op: op, n: n, bytes: bytes, element: min(c.element, s.selector.library.element(op, bytes))}
}

// planPart plans a part of a composition, with the algorithm that the part would get as a call of its own.
func (s *Schedule) planPart(c shape, g group, number int) { s.plan(s.selector.choose(c), c, g, number) }

// planVariant plans a part of a composition with the given variant, without segments.
func (s *Schedule) planVariant(v *variant, c shape, g group, number int) {
	s.plan(Algorithm{variant: v}, c, g, number)
}

// reduceThenBroadcast is the non-overlapping allreduce: a reduce to rank 0, and a broadcast from there.
func reduceThenBroadcast(s *Schedule, c shape, g group, number int) {
	s.planPart(s.partShape(c, vef.Reduce, c.n, c.bytes), g, number)
	s.planPart(s.partShape(c, vef.Broadcast, c.n, c.bytes), g, number+1)
}

// reduceThenScatter is the non-overlapping reduce-scatter: a reduce to rank 0, and a scatter from there. Libraries
// call their scatterv for it, so the scatter is linear even if the blocks are equal.
func reduceThenScatter(s *Schedule, c shape, g group, number int) {
	s.planPart(s.partShape(c, vef.Reduce, c.n, c.total()), g, number)
	c.op = vef.Scatter
	s.planVariant(s.selector.library.variants[vef.Scatter][linear], c, g, number+1)
}

// gatherThenBroadcast returns the allgather that gathers to rank 0 and broadcasts from there. With unequalAsOne, the
// broadcast treats unequal blocks as a single element, which cannot be cut. Open MPI does so, because it describes all
// the blocks by one derived datatype.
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
