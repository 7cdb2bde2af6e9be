package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vefkit/vefkit/cmd/internal/command"
)

// What a sweep's folder holds for Slurm.
const (
	slurmDir = "slurm" // with the logs
	jobsFile = "jobs.json"
)

// script is that of every job. Its command comes as arguments, so that no name or value is ever read as shell.
const script = "#!/bin/sh\nexec \"$@\"\n"

// A slurm is a cluster to submit one sweep to.
type slurm struct {
	program, dir string   // absolute
	options      []string // the user's
	arraySize    int      // 0 if it has no arrays
}

// ask runs one of Slurm's commands.
func ask(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	// A user's defaults for the listing would hide jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SQUEUE_") })
	out, err := cmd.Output()
	if err != nil && complaint.Len() > 0 {
		err = errors.New(strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(out)), err
}

var (
	arrayLimits = regexp.MustCompile(`(?:\bMaxArraySize\s*=\s*|\bmax_array_tasks=)(\d+)`)
	// ownOptions would replace the array, its script or the reply with its number.
	ownOptions = regexp.MustCompile(`^(-a.*|-W|--(array|wrap|wait|test-only|help|usage|version)(=.*)?)$`)
)

func findSlurm(ctx context.Context, dir string, options []string) (s *slurm, err error) {
	if i := slices.IndexFunc(options, ownOptions.MatchString); i >= 0 {
		return nil, fmt.Errorf("sbatch cannot be given %s, since the array is the sweep's: leave it out, or use --parallel, --wait or --dry-run before the --", options[i])
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return nil, errors.New("--slurm needs sbatch, which is not on the PATH: run this on the cluster, or leave --slurm out")
	}
	s = &slurm{options: options}
	s.program, err = os.Executable()
	if err == nil {
		s.dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, err
	}
	if strings.Contains(s.program, string(filepath.Separator)+"go-build") {
		return nil, errors.New("--slurm needs a program that is still there when the jobs start, which go run does not leave: use go install")
	}
	settings, err := ask(ctx, "scontrol", "show", "config")
	limits := arrayLimits.FindAllStringSubmatch(settings, -1)
	if err == nil && limits == nil {
		err = errors.New("it is not among the settings")
	}
	if err != nil {
		return nil, command.Failed(fmt.Errorf("scontrol show config does not give the cluster's MaxArraySize (%w): check that Slurm is up", err))
	}
	for i, limit := range limits {
		if n, _ := strconv.Atoi(limit[1]); i == 0 || n < s.arraySize {
			s.arraySize = n
		}
	}
	return s, nil
}

// jobs are those of a sweep.
type jobs struct {
	Arrays    []string `json:"array_jobs"`
	Collector string   `json:"collector_job"`
	// Cluster is "" unless they went to another than the usual one.
	Cluster string `json:"cluster,omitempty"`
	Dir     string `json:"folder"`
}

func (j *jobs) ids() []string {
	return slices.DeleteFunc(append(slices.Clone(j.Arrays), j.Collector), func(id string) bool { return id == "" })
}

func (j *jobs) String() string {
	return fmt.Sprintf("%-13s %s\n%-13s %s, which writes %s\n%-13s %s\n", "job arrays", strings.Join(j.Arrays, ", "),
		"collector", j.Collector, filepath.Join(j.Dir, "runs.parquet"), "logs in", filepath.Join(j.Dir, slurmDir))
}

// submit makes as many arrays as the limit on their size demands. If one is refused, it cancels the others.
func (s *slurm) submit(ctx context.Context, orders, each, atOnce, threads int) (_ *jobs, err error) {
	j := &jobs{Dir: s.dir}
	if err := os.MkdirAll(filepath.Join(s.dir, slurmDir), 0o777); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil && len(j.Arrays) > 0 {
			_, _ = j.ask(context.WithoutCancel(ctx), "scancel", j.ids()...) // the first error says more
			err = fmt.Errorf("%w\nthe jobs that were accepted have been cancelled; if there were too many, raise --runs-per-task", err)
		}
	}()
	var defaults []string
	if threads > 0 {
		defaults = []string{"--cpus-per-task=" + strconv.Itoa(threads)}
	}
	for first, perArray := 0, max(s.arraySize, 1)*each; first < orders; first += perArray {
		var own []string
		if tasks := (min(orders-first, perArray) + each - 1) / each; s.arraySize > 0 {
			own = append(own, fmt.Sprintf("--array=0-%d", tasks-1))
		}
		if atOnce > 0 && s.arraySize > 0 {
			own[0] += "%" + strconv.Itoa(atOnce)
		}
		if atOnce > 0 && first > 0 { // the cap is for each array, so they go one after another
			own = append(own, "--dependency=afterany:"+j.Arrays[len(j.Arrays)-1])
		}
		id, err := s.sbatch(ctx, j, "%A_%a.log", defaults, own, workName, "--first", strconv.Itoa(first), "--each", strconv.Itoa(each),
			"--end", strconv.Itoa(orders), "--threads", strconv.Itoa(threads))
		if err != nil {
			return nil, err
		}
		j.Arrays = append(j.Arrays, id)
		if len(j.Arrays) == 1 { // in case this process is killed
			err = j.save()
		}
		if err != nil {
			return nil, err
		}
	}
	j.Collector, err = s.sbatch(ctx, j, "collect-%j.log", nil, []string{"--dependency=afterany:" + strings.Join(j.Arrays, ":")}, "collect")
	if err != nil {
		return nil, err
	}
	return j, j.save()
}

// sbatch lets the user's options override the defaults, and our own override theirs.
func (s *slurm) sbatch(ctx context.Context, j *jobs, log string, defaults, own []string, args ...string) (id string, _ error) {
	logs := filepath.Join(s.dir, slurmDir)
	path := filepath.Join(logs, "job.sh")
	if err := os.WriteFile(path, []byte(script), 0o666); err != nil {
		return "", err
	}
	if strings.Contains(logs, `\`) { // which turns off all patterns, and cannot be escaped
		log = "/dev/null"
	} else {
		log = filepath.Join(strings.ReplaceAll(logs, "%", "%%"), log)
	}
	reply, err := ask(ctx, "sbatch", slices.Concat([]string{"--job-name=vef-sweep", "--output=" + log}, defaults, s.options, own,
		[]string{"--parsable", path, s.program}, args, []string{"--", s.dir})...)
	if err != nil {
		return "", err
	}
	id, j.Cluster, _ = strings.Cut(reply[strings.LastIndex(reply, "\n")+1:], ";")
	if _, err := strconv.Atoi(id); err != nil {
		return "", fmt.Errorf("sbatch gave %q instead of a job's number: check the options after --", reply)
	}
	return id, nil
}

func (j *jobs) save() error {
	text, err := json.Marshal(j)
	if err != nil {
		return err
	}
	path := filepath.Join(j.Dir, slurmDir, jobsFile)
	if err := os.WriteFile(path+".new", text, 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (j *jobs) ask(ctx context.Context, name string, args ...string) (string, error) {
	if j.Cluster != "" {
		args = append([]string{"--clusters=" + j.Cluster}, args...)
	}
	return ask(ctx, name, args...)
}

// active returns those that are waiting or running.
func (j *jobs) active(ctx context.Context) ([]string, error) {
	listed, err := j.ask(ctx, "squeue", "--noheader", "--all", "--format=%F", "--jobs="+strings.Join(j.ids(), ","))
	if err != nil && strings.Contains(err.Error(), "Invalid job id") { // long forgotten
		return nil, nil
	}
	return slices.DeleteFunc(j.ids(), func(id string) bool { return !slices.Contains(strings.Fields(listed), id) }), err
}

// wait asks ever less often, and bears with a controller that does not answer for a while.
func (j *jobs) wait(ctx context.Context) error {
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

// checkNoJobs refuses a folder that jobs are still to write to. Where Slurm cannot be asked, it goes on:
// a second worker on one run does no harm.
func checkNoJobs(ctx context.Context, dir string) error {
	text, _ := os.ReadFile(filepath.Join(dir, slurmDir, jobsFile)) // it need not exist
	j := new(jobs)
	if json.Unmarshal(text, j) != nil || len(j.ids()) == 0 {
		return nil
	}
	if here, _ := filepath.Abs(dir); here != j.Dir { // a copy
		return nil
	}
	if active, _ := j.active(ctx); len(active) > 0 {
		return fmt.Errorf("the sweep in %s still has jobs under Slurm: wait for them, or stop them with scancel %s", dir, strings.Join(active, " "))
	}
	return nil
}
