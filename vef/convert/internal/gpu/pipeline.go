package gpu

import (
	"regexp"
	"slices"
)

// findAxes takes the axis of a send or a receive from its group, and tells rings from pipelines. The messages of a
// pipeline on the default group, or on an irregular one, share the smallest axis that holds their ends.
func (j *job) findAxes() {
	var stride, highest int
	withoutRing := j.axesWithoutRing()
	for _, r := range j.Ranks {
		j.eachTransfer(r, func(op *Op, a axis) {
			op.ring = axis{}
			switch {
			case !withoutRing[a]:
				op.ring = a
				if !slices.Contains(j.rings, a) {
					j.rings = append(j.rings, a)
				}
			case a.size < 2 || a.size == j.world:
				stride, highest = gcd(stride, max(op.Peer-r.Number, r.Number-op.Peer)), max(highest, op.Peer, r.Number)
			case !slices.Contains(j.axes, a):
				j.axes = append(j.axes, a)
			}
		})
	}
	if stride > 0 {
		a := axis{stride: gcd(stride, j.world)}
		a.size = highest/a.stride + 1
		for j.world%a.span() != 0 {
			a.size++
		}
		j.axes = append(j.axes, a)
	}
}

// eachTransfer visits a file's sends and receives with other ranks. The axis is zero unless the group lies along one.
func (j *job) eachTransfer(r *Rank, visit func(op *Op, a axis)) {
	axes := map[*Group]axis{}
	for i := range r.Ops {
		op := &r.Ops[i]
		if op.Kind == Collective || op.Peer == r.Number {
			continue
		}
		if _, known := axes[op.Group]; !known {
			axes[op.Group] = axis{}
			if g := gridOf(op.Group, j.world); g.count == 1 {
				axes[op.Group] = g.outermost()
			}
		}
		visit(op, axes[op.Group])
	}
}

// contextLike matches the descriptions of the groups of context parallelism.
var contextLike = regexp.MustCompile(`(?i)context|(^|[^a-z])(cp|ring)([^a-z]|$)`)

// axesWithoutRing returns the axes along which the ranks play different parts. In a ring, as that of ring attention,
// all play the same: for each message to the rank d places ahead, an equal one comes from d places behind.
// A pipeline of two stages has that too, but not within one kernel. So it must hold for each kernel, unless the group's
// description speaks of a ring.
func (j *job) axesWithoutRing() map[axis]bool {
	type shift struct {
		axis   axis
		kernel string
		places int
		bytes  int64
	}
	without := map[axis]bool{{}: true}
	for _, r := range j.Ranks {
		surplus, isNamed := map[shift]int{}, map[*Group]bool{}
		j.eachTransfer(r, func(op *Op, a axis) {
			if a.size == 0 {
				return
			}
			if _, known := isNamed[op.Group]; !known {
				isNamed[op.Group] = contextLike.MatchString(op.Group.Description)
			}
			sign := 1
			if op.Kind == Receive {
				sign = -1
			}
			s := shift{a, op.Place, (sign*(a.position(op.Peer)-a.position(r.Number)) + a.size) % a.size, op.Bytes}
			if isNamed[op.Group] {
				s.kernel = ""
			}
			surplus[s] += sign
		})
		for s, messages := range surplus {
			without[s.axis] = without[s.axis] || messages != 0
		}
	}
	return without
}

// stage returns the lowest rank that has the same places along all pipelines' axes as the given one.
func (j *job) stage(rank int) (lowest int) {
	for _, a := range j.axes {
		lowest += a.position(rank) * a.stride
	}
	return lowest
}

// peer returns the rank of the output to which a rank sends in a call, or from which it receives. It lies as far from
// the rank as the recorded peer does from the rank's file, and in a ring that wraps around.
func (j *job) peer(rank int, op *Op) int {
	recorded, ring := j.seats[rank].Number, op.ring
	if ring.size == 0 {
		return op.Peer + rank - recorded
	}
	position := (ring.position(rank) + ring.position(op.Peer) - ring.position(recorded) + ring.size) % ring.size
	return rank + (position-ring.position(rank))*ring.stride
}
