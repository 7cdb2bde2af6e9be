package otf2

import (
	"math"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A grid is a Cartesian topology, the only kind that OTF2 can define. MPI numbers its ranks in row-major order.
type grid []dimension

type dimension struct {
	size     uint64
	periodic bool
}

// holds reports whether the grid has exactly so many places.
func (g grid) holds(ranks int) bool {
	left := uint64(ranks)
	for _, d := range g {
		if d.size == 0 || left%d.size != 0 {
			return false
		}
		left /= d.size
	}
	return left == 1
}

// A neighbor is a rank of the grid. Its direction is twice the dimension, plus one if it lies upward.
type neighbor struct{ rank, direction int }

// neighbors returns a rank's neighbours in MPI's order, without those beyond a non-periodic edge. In a periodic
// dimension of size 1 or 2 a rank appears twice.
func (g grid) neighbors(rank, ranks int) (all []neighbor) {
	stride := ranks
	for i, d := range g {
		size := int(d.size)
		stride /= size
		at := rank / stride % size
		for side, to := range [...]int{at - 1, at + 1} {
			if d.periodic || 0 <= to && to < size {
				all = append(all, neighbor{rank + ((to+size)%size-at)*stride, 2*i + side})
			}
		}
	}
	return all
}

// gridOf returns a communicator's topology, or nil if the archive lacks it.
func (r *reader) gridOf(comm uint64) grid {
	if g, inherited := r.duplicateGrids[comm]; inherited {
		return g
	}
	return r.grids[comm]
}

// createComm hands a topology on to a duplicate, for which Score-P defines none.
func (r *reader) createComm() {
	id := r.id(mapComm)
	if c := r.comms[id]; c != nil && r.region.role == duplicates && r.gridOf(c.parent) != nil {
		r.duplicateGrids[id] = r.gridOf(c.parent)
	}
}

// firstNeighborTag keeps these messages apart from the program's and from those of windows.
const firstNeighborTag = math.MinInt32

// exchangeWithNeighbors makes a neighbourhood collective as the libraries do: a non-blocking receive and send for
// each neighbour, and a wait for all of them. sent is the sum over the neighbours.
func (r *reader) exchangeWithNeighbors(begun background, m *membership, g grid, o operation, sent int64) {
	if g == nil || m.remote || !g.holds(len(m.peers)) {
		r.add(&lower.Call{Skipped: begun.call.name})
		return
	}
	neighbors := g.neighbors(m.rank, len(m.peers))
	if (o == alltoallv || o == alltoallw) && len(neighbors) > 1 {
		r.caveats[unevenNeighbors]++
	}
	r.add(&lower.Call{Aside: begun.call.call})
	first, slots := r.started+1, begun.slots
	start := func(c lower.Call, n neighbor, direction int) {
		c.Comm, c.Peer, c.Tag, c.Request = m.comm, m.peers[n.rank], firstNeighborTag+direction, r.newRequest()
		if len(slots) == 0 {
			r.add(&c)
			return
		}
		r.out.Fill(slots[0], &c)
		slots = slots[1:]
	}
	for _, n := range neighbors {
		start(lower.Call{Kind: lower.Post}, n, n.direction^1) // the neighbour sends in the opposite direction
	}
	for i, n := range neighbors {
		bytes := sent / int64(len(neighbors)-i)
		sent -= bytes
		start(lower.Call{Kind: lower.Send, Mode: vef.Nonblocking, Bytes: bytes}, n, n.direction)
	}
	for request := first; request <= r.started; request++ {
		r.add(&lower.Call{Kind: lower.Wait, Request: request})
	}
}
