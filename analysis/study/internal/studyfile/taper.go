package studyfile

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
)

// maxLeafHosts bounds the leaf that shareLeaves asks for. Ratios that need a larger one would put most jobs under a
// single leaf, where no taper shows. Their runs keep their own sizes, and the study says that those differ.
const maxLeafHosts = 64

// shareLeaves gives runs that differ in their fat tree's oversubscription the same hosts under the same leaves, so that
// only the up links and the spines differ. A radix or a step that the study sets stays as it is.
func shareLeaves(runs []Run) {
	var trees, open []*config.Topology
	for _, r := range runs {
		if t := &r.Setup.Config.Topology; t.Path == "" && (t.Kind == "" || t.Kind == "fat-tree") && t.Levels != 1 {
			trees = append(trees, t)
		}
	}
	differs := func(t *config.Topology) bool { return t.Oversubscription != trees[0].Oversubscription }
	if !slices.ContainsFunc(trees, differs) {
		return
	}
	for _, t := range trees {
		t.Oversubscription = max(t.Oversubscription, 1) // left at auto, a small tree would be a single switch
		if t.Radix == 0 && t.RadixStep == 0 {
			open = append(open, t)
		}
	}
	suitsAll := func(leafHosts int) bool {
		return !slices.ContainsFunc(open, func(t *config.Topology) bool { return !t.CanTaper(leafHosts) })
	}
	if suitsAll(config.TaperedRadixStep / 2) { // the runs agree as they are, and with the same runs of vef-replay
		return
	}
	for leafHosts := 1; leafHosts <= maxLeafHosts; leafHosts++ {
		if suitsAll(leafHosts) {
			for _, t := range open {
				t.RadixStep = 2 * leafHosts
			}
			return
		}
	}
}
