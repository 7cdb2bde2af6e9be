package convert

import (
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/calltree"
)

// A Region says how often the traced program entered one of the output's regions.
type Region struct {
	Path    string `json:"path"`     // as in [vef.Region]
	Depth   int    `json:"depth"`    // how many regions enclose it
	Count   int64  `json:"count"`    // summed over the ranks
	PerRank int64  `json:"per_rank"` // on the rank that entered it most often
}

// lowerInstrumented is lowerRecorded with a choice of the source's regions.
func (c *conversion) lowerInstrumented(source calltree.Source) error {
	selected, err := calltree.Select(c.ctx, c.in, source)
	if err != nil {
		return err
	}
	return c.lowerRecorded(selected)
}

// regions returns the output's regions in its own order, each after the one around it.
func (c *conversion) regions() []Region {
	regions := []Region{}
	for i, r := range c.out.Regions() {
		count, depth := c.counts.Regions[i], 0
		if r.Parent != vef.NoRegion {
			depth = regions[r.Parent].Depth + 1
		}
		regions = append(regions, Region{Path: r.Path, Depth: depth, Count: count.All, PerRank: count.Most})
	}
	// A part defines all the regions of the whole, but may not enter them.
	return slices.DeleteFunc(regions, func(r Region) bool { return r.Count == 0 })
}
