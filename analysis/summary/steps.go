package summary

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Step is one step of a job under NCCL. It lasts from the end of the step before, or the job's start, until the last
// rank has left that occurrence of the region "step" and its collectives have ended. The last step ends with the job,
// so the steps' durations add up to the job's time.
type Step struct {
	// Step is the occurrence of the region, from 1. A trace without that region is one step.
	Step     int64     `json:"step"`
	Duration unit.Time `json:"duration_ps"`
	// Exposed is the exposed communication: Duration less the same step's on an ideal network. It is nil if the job has
	// no Ideal. It is negative where a step makes up for a delay in an earlier one.
	Exposed *unit.Time `json:"exposed_ps"`
	// Collectives has those of the job's kinds of collective that the step has, in the same order.
	Collectives []Collectives `json:"collectives"`
}

// A CollectiveKind is what the collectives that are counted together have in common.
type CollectiveKind struct {
	Op        string `json:"op"`
	Component string `json:"component"` // from their label, or ""
	Ranks     int    `json:"ranks"`     // the size of their communicators
	// Stride is the difference between the members' ranks, or 0 if that is not constant. It tells a data-parallel
	// group from a tensor-parallel one of the same size.
	Stride int `json:"stride"`
	// UsesFabric is false if the members are all on one host, or in one scale-up domain.
	UsesFabric bool `json:"uses_fabric"`
}

// Collectives adds up the finished collectives of one kind.
type Collectives struct {
	CollectiveKind
	Count int64 `json:"count"`
	// Bytes is the sum of their whole arrays, such as an allgather's output. It is a float since it may pass 2^63.
	Bytes float64 `json:"bytes"`
	// Time is the sum of their times in picoseconds, each from its last member's entry to its last member's exit.
	Time float64 `json:"time_ps"`
	// BusBandwidth is Bytes over Time, times the factor that nccl-tests has for the operation. It is in bytes per
	// second, and nil if they took no time.
	BusBandwidth *float64 `json:"bus_bandwidth_bytes_per_s"`
}

// MeanStep returns the mean duration of the job's steps in picoseconds, or nil if it has none.
func (j *Job) MeanStep() *float64 {
	if len(j.Steps) == 0 {
		return nil
	}
	var sum unit.Time
	for _, s := range j.Steps {
		sum += s.Duration
	}
	return new(float64(sum) / float64(len(j.Steps)))
}

// MeanExposed returns a step's mean exposed communication in picoseconds, or nil if that is not known.
func (j *Job) MeanExposed() *float64 {
	if len(j.Steps) == 0 || j.Ideal == nil {
		return nil
	}
	return new(float64(j.Time()-*j.Ideal) / float64(len(j.Steps)))
}

// BusBandwidth returns one bus bandwidth for the job, in bytes per second, or nil if it has none. That is the mean over
// the time of its collectives. If any of them use the fabric only those count, since the others would hide them.
func (j *Job) BusBandwidth() *float64 {
	usesFabric := slices.ContainsFunc(j.Collectives, func(c Collectives) bool { return c.UsesFabric })
	var weighted, time float64
	for _, c := range j.Collectives {
		if c.UsesFabric == usesFabric && c.BusBandwidth != nil {
			weighted, time = weighted+*c.BusBandwidth*c.Time, time+c.Time
		}
	}
	if time == 0 {
		return nil
	}
	return new(weighted / time)
}
