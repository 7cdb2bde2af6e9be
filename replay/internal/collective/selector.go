package collective

import (
	"github.com/vefkit/vefkit/vef/support/choice"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

// A library is a communication library's set of algorithms, with its rules for choosing among them.
type library struct {
	variants catalogue
	// rule returns the name of the algorithm that the library chooses for a call, and the size of its segments or 0.
	rule func(c shape) (name string, segment int64)
	// element returns the size of one element of a call's datatype. The library cuts vectors only between elements.
	element func(op vef.Op, bytes int64) int64
	// skipsEmptyCalls is true if a call without bytes returns at once, unless it is a barrier or an alltoallv.
	skipsEmptyCalls bool
	// sendrecvBlocks is true if the library's sendrecv is a posted receive and a blocking send.
	sendrecvBlocks bool
}

// libraries has an entry for each value of job.N.library other than auto.
var libraries = map[string]*library{
	"none": &bare, "gasnet": &bare, "nccl": &ncclSends,
	"openmpi": &openMPI41, "openmpi-4.0": &openMPI40, "mpich": &mpich,
}

// An Algorithm is the way in which one call is carried out: a variant, and the size of its segments.
type Algorithm struct {
	name     string
	variant  *variant // nil if there is nothing to do
	segment  int64
	selector *Selector // chooses the algorithms of a composition's parts
}

// Name returns the name of what really runs, after any fallback. It is "none" for an empty call that the
// library skips.
func (a Algorithm) Name() string { return a.name }

// bareSelector is the Selector of the algorithms that Linear returns.
var bareSelector = Selector{library: &bare}

// Linear returns the algorithm of a rooted operation that goes straight between the root and each rank. A rank other
// than the root depends only on the root, and its send needs no answer, so a buffered collective can use it.
func Linear(op vef.Op) Algorithm {
	return Algorithm{name: linear, variant: textbook[op][linear], selector: &bareSelector}
}

// A Selector chooses the algorithms for one job. It does not change, so all threads may share it.
type Selector struct {
	library *library
	forced  [operations][]config.Threshold // the collectives.* keys, by operation; empty for auto
}

// NewSelector returns a Selector that follows the named library's rules, except where the collectives.* keys force
// an algorithm. It returns an error if the library, or any algorithm that a key names, is not implemented.
func NewSelector(libraryName string, forced config.Collectives) (*Selector, error) {
	library, err := choice.Lookup(libraries, "job.N.library", libraryName)
	if err != nil {
		return nil, err
	}
	s := &Selector{library: library}
	for op := range operations {
		s.forced[op], err = forced.Thresholds(op.String())
		if err != nil {
			return nil, err
		}
		for _, t := range s.forced[op] {
			if t.Algorithm == "" { // auto
				continue
			}
			if _, err := choice.Lookup(library.variants[op], "collectives."+op.String(), t.Algorithm); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// Choose returns the algorithm for a call, which is the same on all its ranks. It does not allocate.
func (s *Selector) Choose(op vef.Op, call *vef.Call, layout *Layout) Algorithm {
	if s.library.skipsEmptyCalls && call.Bytes == 0 && op != vef.Barrier && op != vef.Alltoallv {
		return Algorithm{name: "none"}
	}
	return s.choose(s.shapeOf(op, call, layout))
}

// Forced returns the algorithm that a collectives.* key names for a call, or "" if the choice is the library's.
func (s *Selector) Forced(op vef.Op, call *vef.Call) string {
	return s.forcedName(s.shapeOf(op, call, nil))
}

func (s *Selector) shapeOf(op vef.Op, call *vef.Call, layout *Layout) shape {
	return shape{
		op: op, n: len(call.Tasks), bytes: call.Bytes, shares: call.Shares,
		element: s.library.element(op, call.Bytes), hasLevels: layout.hasLevels(),
	}
}

// choose takes the algorithm that the user has forced, or else the one that the library's rule gives, and follows its
// fallbacks to an algorithm that can run. A forced two-level algorithm gives way to the rule if there is only one
// level.
func (s *Selector) choose(c shape) Algorithm {
	variants := s.library.variants[c.op]
	a := Algorithm{name: s.forcedName(c), selector: s}
	if a.name == "" || a.name == twoLevel && !c.hasLevels {
		a.name, a.segment = s.library.rule(c)
	} else {
		a.segment = variants[a.name].segment
	}
	a.variant = variants[a.name]
	for a.variant.cannotRun != nil && a.variant.cannotRun(c, a.segment) {
		a.name = a.variant.fallback
		a.variant = variants[a.name]
		// A fallback keeps the segments only if it is a segmented algorithm too.
		if a.variant.segment == 0 {
			a.segment = 0
		}
	}
	return a
}

// forcedName returns the algorithm that a collectives.* key forces for a call, or "" to leave the choice to the
// library.
func (s *Selector) forcedName(c shape) string {
	for _, t := range s.forced[c.op] {
		if t.Below == 0 || c.size() < int64(t.Below) {
			return t.Algorithm
		}
	}
	return ""
}
