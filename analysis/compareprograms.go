package analysis

import (
	"fmt"

	"github.com/vefkit/vefkit/analysis/internal/document"
	"github.com/vefkit/vefkit/analysis/internal/words"
)

// This file has the rows of a comparison that are about programs: their ideal times, efficiencies, regions and
// steps.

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
		prefix, whose := jobNames(t.Job, byJob)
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

// eachStepMetric is the part of eachMetric that is about the jobs under NCCL.
func (s *Statistics) eachStepMetric(byJob bool, add metricFunc) {
	for _, j := range s.Jobs[:min(len(s.Jobs), maxSlices)] {
		prefix, whose := jobNames(j.Job, byJob)
		addKnown := func(name, label string, format func(float64) string, value *float64) {
			if value != nil {
				add(prefix+name, whose+label, format, *value)
			}
		}
		addKnown("step_time_ps", "step time, mean", words.Duration, j.MeanStep())
		addKnown("exposed_ps", "exposed communication, mean", words.SignedDuration, j.MeanExposed())
		addKnown("bus_bandwidth_bytes_per_s", "bus bandwidth", words.ByteRate, j.BusBandwidth())
	}
}

// jobNames returns what comes before the names of a job's metrics, and before their labels.
func jobNames(job int, byJob bool) (prefix, whose string) {
	if byJob {
		whose = fmt.Sprintf("job %d ", job)
	}
	return fmt.Sprintf("job.%d.", job), whose
}
