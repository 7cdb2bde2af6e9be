package study

import (
	"path/filepath"
	"slices"
	"strings"
)

// Labels returns a label for each of some run folders that is a run of a sweep, and "" for each other. A label has the
// values in which the run differs from the others of its sweep among them. If they are from several sweeps, it also has
// the sweep's folder.
func Labels(dirs []string) []string {
	type sweep struct {
		dir     string // as the user wrote it
		plan    *plan
		members []int // indexes of dirs
		runs    []*plannedRun
	}
	var sweeps []*sweep
	for i, dir := range dirs {
		above, name := filepath.Join(dir, "..", ".."), runsDir+"/"+filepath.Base(dir)
		at := slices.IndexFunc(sweeps, func(s *sweep) bool { return s.dir == above })
		if at < 0 {
			p, err := readPlan(above)
			if err != nil {
				continue
			}
			at, sweeps = len(sweeps), append(sweeps, &sweep{dir: above, plan: p})
		}
		s := sweeps[at]
		// A folder that vef-replay --force has filled anew no longer has the values of its name.
		r := find(s.plan.Runs, func(r *plannedRun) bool { return r.Folder == name })
		if done := readResult(dir); r != nil && done != nil && done.Fingerprint == r.Fingerprint {
			s.members, s.runs = append(s.members, i), append(s.runs, r)
		}
	}
	labels := make([]string, len(dirs))
	for _, s := range sweeps {
		for i, label := range s.plan.labels(s.runs) {
			if len(sweeps) > 1 && label != "" {
				label = s.dir + ": " + label
			}
			labels[s.members[i]] = label
		}
	}
	return labels
}

// labels describes each of some runs by the values in which they differ, or if there are none by all that vary in the
// study.
func (p *plan) labels(runs []*plannedRun) (labels []string) {
	keys := p.differingKeys(runs)
	if len(keys) == 0 {
		keys = p.variedKeys()
	}
	for _, r := range runs {
		var parts []string
		for _, key := range keys {
			parts = append(parts, describe(key, r.Values[key]))
		}
		labels = append(labels, strings.Join(parts, ", "))
	}
	return labels
}

// differingKeys returns the study's dimensions in which some of the runs differ.
func (p *plan) differingKeys(runs []*plannedRun) []string {
	return slices.DeleteFunc(slices.Clone(p.Dimensions), func(key string) bool {
		return !slices.ContainsFunc(runs, func(r *plannedRun) bool { return r.Values[key] != runs[0].Values[key] })
	})
}

// variedKeys returns the study's dimensions, without those that were given only one value.
func (p *plan) variedKeys() []string {
	var all []*plannedRun
	for i := range p.Runs {
		all = append(all, &p.Runs[i])
	}
	return p.differingKeys(all)
}
