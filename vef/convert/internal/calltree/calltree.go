// Package calltree chooses which of a program's functions and user regions become the regions of its VEF trace.
//
// A reader yields every entry and exit that its tracer has logged. A compiler-instrumented program has millions, most
// of them of tiny functions, and they need not nest. [Select] surveys all ranks, decides for each call path as a
// whole, so that every rank counts the same occurrences, and passes on only the marks of the paths that it keeps.
//
//	calltree.go   Select, and the choice
//	survey.go     the pass that measures each call path
//	stack.go      following a rank through the tree: recursion, and exits that do not nest
//	filter.go     the passes for the lowering
//	name.go       names as users see them
package calltree

import (
	"cmp"
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// These keep the output in proportion to the run. Each occurrence is two marks in the VEF file and a row in a replay's
// regions table.
const (
	maxRegions             = 1000
	occurrencesPerRank     = 1000
	occurrencesPerTransfer = 10  // for each send, one-sided access or collective call
	computePerOccurrencePS = 1e9 // and one for each millisecond of computation
)

// A node is a call path.
type node struct {
	name   string
	parent *node // nil for the root, which stands for the program outside all regions
	depth  int

	// These are summed over all ranks, from the program's beginning on. The totals include the inner regions.
	occurrences int64
	totals
	wholeRuns int64 // occurrences that lasted from MPI_Init to MPI_Finalize

	kept bool
}

// A Source is a run whose tracer may have logged every function that it called. Its Leave calls name their regions.
type Source interface {
	lower.RecordedSource
	// HasRegions reports whether some rank has an Enter or a Leave.
	HasRegions() bool
}

// Select returns the source with only the chosen regions' Enter and Leave calls, which nest and follow its Begin. The
// computation of the others stays in the region around them.
func Select(ctx context.Context, in *input.Input, source Source) (lower.RecordedSource, error) {
	if !source.HasRegions() {
		return source, nil
	}
	s := &selection{RecordedSource: source, tree: newTree(), begins: make([]bool, source.Ranks())}
	for rank := range s.begins {
		if err := s.survey(ctx, rank); err != nil {
			return nil, err
		}
	}
	in.WarnCount(s.misnested, "exits from regions that were not the innermost one, as when measurement was off "+
		"at an entry or an exit, so that the regions around them may be wrong")
	in.WarnCount(s.tree.overflows, "entries into regions that are nested too deeply or on too many call paths to "+
		"follow, so that their time counts for the region around them")
	warnOfLeftOut(in, s.choose())
	return s, nil
}

// A selection is a source, and what the survey has found in it.
type selection struct {
	lower.RecordedSource
	tree      *tree
	begins    []bool // by rank: it has a Begin before its first communication
	transfers int64
	misnested int64
}

// isProgram is true for a region that only lengthens every path, since it is the whole program.
func (n *node) isProgram() bool {
	return n.wholeRuns == n.occurrences || n.depth == 1 && (n.name == "main" || n.name == "MAIN__")
}

// choose sets the nodes' kept, and returns the regions that the limits leave out.
//
// A region's weight is its share of the computation plus its share of the communicating calls. The heaviest regions
// are candidates, and those with the most weight in each occurrence are kept, as long as the occurrences last.
func (s *selection) choose() (leftOut []*node) {
	all := s.tree.root.totals
	weight := func(n *node) float64 { return n.computePS/max(all.computePS, 1) + n.calls/max(all.calls, 1) }
	regions := slices.DeleteFunc(slices.Clone(s.tree.nodes), func(n *node) bool {
		return n.occurrences == 0 || n.isProgram()
	})
	slices.SortStableFunc(regions, func(a, b *node) int { return cmp.Compare(weight(b), weight(a)) })
	candidates := regions[:min(len(regions), maxRegions)]
	slices.SortStableFunc(candidates, func(a, b *node) int {
		return cmp.Compare(weight(b)/float64(b.occurrences), weight(a)/float64(a.occurrences))
	})
	left := float64(occurrencesPerRank*int64(s.Ranks())+occurrencesPerTransfer*s.transfers) +
		all.computePS/computePerOccurrencePS
	for _, n := range candidates {
		left -= float64(n.occurrences)
		n.kept = left >= 0
	}
	return slices.DeleteFunc(regions, func(n *node) bool { return n.kept })
}

func warnOfLeftOut(in *input.Input, leftOut []*node) {
	if len(leftOut) == 0 {
		return
	}
	most := slices.MaxFunc(leftOut, func(a, b *node) int { return cmp.Compare(a.occurrences, b.occurrences) })
	in.Warnf("%s left out as too brief, such as %s with %s entries: their time counts for the regions around them",
		wording.Count(len(leftOut), "region is", "regions are"), input.Quote(most.name),
		humanize.Comma(most.occurrences))
}
