package dumpi

import (
	"cmp"
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A splitArgs restates a rank's creating call as MPI_Comm_split would have it: the
// ranks of one colour form a communicator, ordered by key and then by old rank.
type splitArgs struct {
	*builder
	colour, key int // a negative colour joins nothing
	side        int // names the rank's group in the parent
	rank        int // in the parent
	dims        []int32
}

func (b *builder) splitArgs() splitArgs {
	call, parent := b.call(), b.parent()
	v := splitArgs{builder: b, side: parent.group[0], rank: parent.rank}
	switch call.name {
	case "MPI_Comm_dup":
		v.dims = parent.dims
	case "MPI_Comm_split":
		v.colour, v.key = call.number("color"), call.number("key")
	case "MPI_Comm_create":
		group := b.groups[call.number("group")]
		v.key = slices.Index(group, b.index)
		if v.key < 0 {
			v.colour = -1
		} else if !parent.remote {
			v.colour = group[0] // the groups given may differ, if they are disjoint
		}
	case "MPI_Cart_create":
		v.dims = slices.Clone(call.array("dims"))
	case "MPI_Cart_sub":
		v.colour, v.dims = cartSub(parent, call.array("remain_dims"))
	case "MPI_Intercomm_merge":
		if call.number("high") != 0 {
			v.key = 1
		}
	}
	if call.number("newcomm") <= commNull { // also those left out of a grid or a graph
		v.colour = -1
	}
	return v
}

// cartSub colours a rank by its coordinates in the dimensions that are dropped.
func cartSub(parent *membership, remain []int32) (colour int, dims []int32) {
	if len(remain) != len(parent.dims) || len(remain) > 0 && slices.Min(parent.dims) < 1 {
		return -1, nil
	}
	rest := parent.rank
	for i, size := range slices.Backward(parent.dims) { // the last dimension runs fastest
		if remain[i] != 0 {
			dims = slices.Insert(dims, 0, size)
		} else {
			colour = colour*int(size) + rest%int(size)
		}
		rest /= int(size)
	}
	return max(colour, -1), dims
}

// split carries out a creating call at which all members have arrived.
func (r *resolver) split(met []*builder) {
	args := make([]splitArgs, len(met))
	for i, b := range met {
		args[i] = b.splitArgs()
	}
	isUnplaced := func(v splitArgs) bool { return v.colour < 0 && v.call().number("newcomm") > commNull }
	if slices.ContainsFunc(args, isUnplaced) {
		// A member's place is unknown, and so then are the ranks of the others.
		for i := range args {
			args[i].colour = -1
		}
	}
	staysRemote := met[0].parent().remote && met[0].call().name != "MPI_Intercomm_merge"
	slices.SortFunc(args, func(a, b splitArgs) int {
		if staysRemote {
			return cmp.Or(a.colour-b.colour, a.side-b.side, a.key-b.key, a.rank-b.rank)
		}
		return cmp.Or(a.colour-b.colour, a.key-b.key, a.side-b.side, a.rank-b.rank)
	})
	for len(args) > 0 {
		members, firstSide := 0, 0
		for ; members < len(args) && args[members].colour == args[0].colour; members++ {
			if !staysRemote || args[members].side == args[0].side {
				firstSide++
			}
		}
		if args[0].colour >= 0 {
			r.createComm(args[:members], firstSide)
		} else {
			for _, v := range args[:members] {
				r.release(v.builder, nil)
			}
		}
		args = args[members:]
	}
}

// createComm makes a communicator of the members, in order. If firstSide is less than their number, it is an
// intercommunicator between the first firstSide members and the rest.
func (r *resolver) createComm(members []splitArgs, firstSide int) {
	comm := &lower.Comm{}
	for _, v := range members {
		comm.Ranks = append(comm.Ranks, v.index)
	}
	for i, v := range members {
		m := &membership{comm: comm, rank: i, dims: v.dims}
		m.group, m.peers = comm.Ranks[:firstSide], comm.Ranks[firstSide:]
		m.remote = firstSide < len(members)
		if !m.remote {
			m.peers = m.group
		} else if i >= firstSide {
			m.rank, m.group, m.peers = i-firstSide, m.peers, m.group
		}
		r.release(v.builder, m)
	}
}

// A intercommSide names one side of MPI_Intercomm_create by the two leaders, as ranks
// of the world.
type intercommSide struct{ from, to, tag int }

// joinSides takes one complete side of MPI_Intercomm_create, and makes the intercommunicator if the other side is
// complete too.
func (r *resolver) joinSides(side []*builder) {
	slices.SortFunc(side, func(a, b *builder) int { return a.parent().rank - b.parent().rank })
	key, known := sideOf(side)
	if !known {
		for _, b := range side {
			r.release(b, nil)
		}
		return
	}
	mirror := intercommSide{key.to, key.from, key.tag}
	other := r.waitingSides[mirror]
	if other == nil {
		r.waitingSides[key] = side
		return
	}
	delete(r.waitingSides, mirror)
	var members []splitArgs
	for _, b := range slices.Concat(other, side) {
		members = append(members, splitArgs{builder: b})
	}
	r.createComm(members, len(other))
}

// sideOf reads the arguments that only a side's leader gives.
func sideOf(side []*builder) (key intercommSide, known bool) {
	index := side[0].call().number("localleader")
	if index < 0 || index >= len(side) {
		return key, false
	}
	leader, call := side[index], side[index].call()
	via, remote := leader.comms[call.number("remotecomm")], call.number("remoteleader")
	if via == nil || remote < 0 || remote >= len(via.peers) {
		return key, false
	}
	return intercommSide{leader.index, via.peers[remote], call.number("tag")}, true
}
