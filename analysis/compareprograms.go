package analysis

import (
	"fmt"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
)

// This file has the rows of a comparison that are about programs: their ideal times, efficiencies and regions.

// maxComparedRegions is the most regions of one job that a comparison shows.
const maxComparedRegions = 12

// A jobRegion names a region by its job and its path.
type jobRegion struct {
	job  int
	path string
}

// toldTaskTimes returns the TaskTime of the jobs that the text tells of.
func (s *Statistics) toldTaskTimes() []TaskTime {
	return s.TaskTime[:min(len(s.TaskTime), maxToldJobs)]
}

// comparedRegions returns the run's longest regions. Those of the first run are compared in all.
func (s *Statistics) comparedRegions() map[jobRegion]bool {
	regions := map[jobRegion]bool{}
	for _, t := range s.toldTaskTimes() {
		for _, r := range t.longestRegions(maxComparedRegions) {
			regions[jobRegion{t.Job, r.Region}] = true
		}
	}
	return regions
}

// eachProgramMetric is the part of eachMetric that is about programs.
func (s *Statistics) eachProgramMetric(byJob bool, regions map[jobRegion]bool, add metricFunc) {
	for _, t := range s.toldTaskTimes() {
		prefix, whose := fmt.Sprintf("job.%d.", t.Job), ""
		if byJob {
			whose = fmt.Sprintf("job %d ", t.Job)
		}
		if e := t.Efficiency; e != nil {
			add(prefix+"ideal_ps", whose+"on an ideal network", words.Duration, float64(*t.Ideal))
			add(prefix+"transfer_efficiency", whose+"transfer efficiency", words.Percent, e.Transfer)
		}
		for _, r := range t.Regions {
			if regions[jobRegion{t.Job, r.Region}] {
				label := whose + "in " + document.Shortened(r.Region, maxRegionInTable)
				add(prefix+"region."+r.Region+".time_ps", label, words.Duration, r.Time)
			}
		}
	}
}
