package study

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/vefkit/vefkit/analysis/internal/files"
)

// schemaVersion rises when a sweep's folder changes in a way that older readers would misread.
const schemaVersion = 1

// A plan is the content of study.json: all that is needed to gather the results.
type plan struct {
	SchemaVersion int          `json:"schema_version"`
	Version       string       `json:"version"`
	Study         string       `json:"study"`
	Dimensions    []string     `json:"dimensions"`
	Parameters    []string     `json:"parameters"`
	Plots         []plot       `json:"plots"`
	Runs          []plannedRun `json:"runs"`
	// Inputs are the user's files that the runs read.
	Inputs []files.Input `json:"inputs,omitempty"`
}

// A plannedRun is one run of the study: its parameters' values, its replay, and the replays of its jobs alone.
type plannedRun struct {
	Name   string            `json:"name"`
	Values map[string]string `json:"values"`
	plannedReplay
	Jobs     []plannedJob  `json:"jobs"`
	Warnings []string      `json:"warnings,omitempty"` // from generating its workloads
	Alone    []aloneReplay `json:"alone,omitempty"`
}

// A plannedReplay is one replay of a sweep, and the folder for its results.
type plannedReplay struct {
	Folder string `json:"folder"` // relative to the sweep's folder, with slashes
	// Fingerprint is a hash of all that decides the results: vefkit's version, the configuration, and the contents of
	// the traces, the maps and the fabric's files.
	Fingerprint string `json:"fingerprint"`
	Order       int    `json:"order"` // the number of its work order, or -1 if it was already done
}

// An aloneReplay replays one job of a run, or one component of a job's mix, with all other traffic left out.
type aloneReplay struct {
	plannedReplay
	Job       int    `json:"job"`
	Component string `json:"component,omitempty"`
}

// A plannedJob has the offered load of a job, and of each component by name if the job is generated.
type plannedJob struct {
	offeredLoad
	Components map[string]offeredLoad `json:"components,omitempty"`
}

// An offeredLoad is the load that a generator was asked for and the load that it made, as fractions of Capacity. It is
// zero for traffic that is not generated with a load.
type offeredLoad struct {
	Asked    float64 `json:"asked_load,omitempty"`
	Realised float64 `json:"realised_load,omitempty"`
	Capacity float64 `json:"capacity_bps,omitempty"`
}

// replays returns the run's own replay, followed by those in r.Alone.
func (r *plannedRun) replays() []*plannedReplay {
	replays := []*plannedReplay{&r.plannedReplay}
	for i := range r.Alone {
		replays = append(replays, &r.Alone[i].plannedReplay)
	}
	return replays
}

func readPlan(dir string) (*plan, error) {
	p, path := new(plan), filepath.Join(dir, planFile)
	switch err := files.ReadJSON(path, p); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not the folder of a sweep, since there is no %s: "+
			"give the folder that vef-sweep run -o wrote", dir, path)
	case err != nil:
		return nil, fmt.Errorf("%s cannot be read (%w): copy it again, or name a new folder", path, err)
	case p.SchemaVersion > schemaVersion:
		return nil, fmt.Errorf("%s has schema_version %d, and this vefkit reads up to %d: upgrade it",
			path, p.SchemaVersion, schemaVersion)
	case p.SchemaVersion < 1 || p.Study == "":
		return nil, fmt.Errorf("%s was not written by vef-sweep: name another folder", path)
	}
	return p, nil
}
