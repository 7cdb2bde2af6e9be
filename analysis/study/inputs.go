package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/files"
)

// noteInputs lists in the plan the files that the runs read, and warns of those that have changed since the earlier
// plan, which may be nil. The fingerprints decide which runs are done again; this only tells the user why.
func (p *planner) noteInputs(earlier *plan) error {
	digests := map[string]string{}
	for _, d := range p.drafts {
		for _, in := range d.inputs() {
			digests[in.Path] = in.SHA256
		}
	}
	origin, err := files.NewOrigin(p.dir)
	if err != nil {
		return err
	}
	byPath, byRelativePath := map[string]string{}, map[string]string{}
	for _, in := range cmp.Or(earlier, new(plan)).Inputs {
		byPath[in.Path], byRelativePath[in.Relative] = in.SHA256, in.SHA256
	}
	delete(byRelativePath, "")
	for _, path := range slices.Sorted(maps.Keys(digests)) {
		in := files.Input{Path: path, Relative: origin.PathTo(path), SHA256: digests[path]}
		p.plan.Inputs = append(p.plan.Inputs, in)
		if former := cmp.Or(byPath[path], byRelativePath[in.Relative]); former != "" && former != in.SHA256 {
			p.sweep.Warnings = append(p.sweep.Warnings, fmt.Sprintf(
				"%s has changed since the last sweep, so the results from its former content are set aside", path))
		}
	}
	return nil
}

// inputs returns the user's files that a run reads: its traces, mixes, distributions and maps, and its fabric's files.
func (d *draft) inputs() []files.Input {
	inputs := slices.Clone(d.configured)
	for _, t := range d.traces {
		if t.Report == nil {
			inputs = append(inputs, files.Input{Path: t.Path, SHA256: t.SHA256})
		}
		inputs = append(inputs, t.Inputs...)
	}
	return inputs
}
