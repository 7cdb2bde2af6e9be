package launch

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/vef/support/realpath"
)

// Jobs are the Slurm jobs of one sweep.
type Jobs struct {
	// Arrays holds the IDs of the job arrays, and Collector the ID of the job that gathers their results.
	Arrays    []string `json:"array_jobs"`
	Collector string   `json:"collector_job"`
	// Cluster is "" unless the jobs went to a cluster other than the default.
	Cluster string `json:"cluster,omitempty"`
	Dir     string `json:"folder"`
}

func (j *Jobs) ids() []string {
	ids := append(slices.Clone(j.Arrays), j.Collector)
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

// String lists the jobs, and where their results and logs go.
func (j *Jobs) String() string {
	return fmt.Sprintf("%-13s %s\n%-13s %s, which writes %s\n%-13s %s\n", "job arrays", strings.Join(j.Arrays, ", "),
		"collector", j.Collector, filepath.Join(j.Dir, "runs.parquet"), "logs in", filepath.Join(j.Dir, slurmDir))
}

// save records the jobs in the sweep's folder, for [CheckNoJobs].
func (j *Jobs) save() error {
	return files.WriteJSON(filepath.Join(j.Dir, slurmDir, jobsFile), j)
}

// runSlurm runs one of Slurm's commands against the cluster that has the jobs.
func (j *Jobs) runSlurm(ctx context.Context, name string, args ...string) (string, error) {
	if j.Cluster != "" {
		args = append([]string{"--clusters=" + j.Cluster}, args...)
	}
	return runSlurm(ctx, name, args...)
}

// active returns the IDs of the jobs that are waiting or running.
func (j *Jobs) active(ctx context.Context) ([]string, error) {
	listed, err := j.runSlurm(ctx, "squeue", "--noheader", "--all", "--format=%F", "--jobs="+strings.Join(j.ids(), ","))
	if err != nil && strings.Contains(err.Error(), "Invalid job id") { // Slurm has purged the finished jobs
		return nil, nil
	}
	queued := strings.Fields(listed)
	return slices.DeleteFunc(j.ids(), func(id string) bool { return !slices.Contains(queued, id) }), err
}

// Wait returns when all the jobs have left the queue. It polls with a growing interval, and gives up only after several
// failures in a row to reach the controller.
func (j *Jobs) Wait(ctx context.Context) error {
	const mostFailures = 10
	for pause, failures := 500*time.Millisecond, 0; ; pause = min(pause*11/10, 30*time.Second) {
		active, err := j.active(ctx)
		failures++
		if err == nil {
			failures = 0
		}
		if err == nil && len(active) == 0 {
			return nil
		} else if failures == mostFailures {
			return fmt.Errorf("%w\nthe jobs may still be running: vef-sweep collect shows what they have done", err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// CheckNoJobs refuses a folder that jobs are still to write to. Where Slurm cannot be asked, it goes on:
// a second worker on one run does no harm.
func CheckNoJobs(ctx context.Context, dir string) error {
	j := new(Jobs)
	err := files.ReadJSON(filepath.Join(dir, slurmDir, jobsFile), j)
	if err != nil || len(j.ids()) == 0 { // the sweep has not been submitted
		return nil
	}
	if !realpath.Same(dir, j.Dir) { // the folder is a copy, to which the jobs do not write
		return nil
	}
	active, _ := j.active(ctx)
	if len(active) > 0 {
		return fmt.Errorf("the sweep in %s still has jobs under Slurm: wait for them, or stop them with scancel %s",
			dir, strings.Join(active, " "))
	}
	return nil
}
