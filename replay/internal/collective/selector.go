package collective

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

// A Layout says which ranks of a communicator share a host. It does not change once built.
type Layout struct{ hostOfRank []int }

// NewLayout takes each rank's host.
func NewLayout(hostOfRank []int) *Layout { return &Layout{slices.Clone(hostOfRank)} }

// An Algorithm is a way to carry out one operation.
type Algorithm struct{ name string }

// Name returns the name of what runs.
func (a Algorithm) Name() string { return a.name }

// Linear returns the algorithm that goes straight between the root and each rank.
func Linear(vef.Op) Algorithm { return Algorithm{"linear"} }

// A Selector picks algorithms for one job.
type Selector struct{ forced [vef.Alltoall + 1]string }

// NewSelector returns one that follows a library's rules, except where the user has chosen.
func NewSelector(library string, forced config.Collectives) (*Selector, error) {
	if !slices.Contains([]string{"none", "openmpi", "openmpi-4.0", "mpich", "gasnet"}, library) {
		return nil, fmt.Errorf("unknown library %q", library)
	}
	return &Selector{[...]string{
		vef.Broadcast: forced.Broadcast, vef.Reduce: forced.Reduce, vef.Allreduce: forced.Allreduce,
		vef.Gather: forced.Gather, vef.Scatter: forced.Scatter, vef.Allgather: forced.Allgather,
		vef.Barrier: forced.Barrier, vef.Alltoall: forced.Alltoall,
	}}, nil
}

// Choose returns the same algorithm on all ranks of a call.
func (s *Selector) Choose(op vef.Op, call *vef.Call, _ *Layout) Algorithm {
	if name := s.forced[op]; name != "" {
		return Algorithm{name}
	}
	return Algorithm{bySize(op, call)}
}
