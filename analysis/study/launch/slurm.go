package launch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/support/realpath"
)

// What a sweep's folder holds for Slurm.
const (
	slurmDir = "slurm" // with the logs
	jobsFile = "jobs.json"
)

// script is the batch script of every job. The command comes as its arguments, so that no name or value is ever
// interpreted by the shell.
const script = "#!/bin/sh\nexec \"$@\"\n"

// A Slurm is a cluster to submit one sweep to.
type Slurm struct {
	program, dir string   // absolute
	options      []string // the user's, for sbatch
	arraySize    int      // the most tasks in a job array; 0 if the cluster has no arrays
}

// runSlurm runs one of Slurm's commands, and returns its output. The error is what the command wrote to stderr.
func runSlurm(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	// A user's defaults for the listing would hide jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SQUEUE_") })
	out, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		err = errors.New(strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(out)), err
}

var (
	arrayLimits = regexp.MustCompile(`(?:\bMaxArraySize\s*=\s*|\bmax_array_tasks=)(\d+)`)
	// ownOptions matches the options of sbatch that a user may not give, since they would replace the array, its
	// script, or the reply that has the job's ID.
	ownOptions = regexp.MustCompile(`^(-a.*|-W|--(array|wrap|wait|test-only|help|usage|version)(=.*)?)$`)
)

// ErrNoArraySize is wrapped by the error of [FindSlurm] when the cluster is at fault, and not the user's options.
var ErrNoArraySize = errors.New("scontrol show config does not give the cluster's MaxArraySize")

// FindSlurm checks that the sweep in dir can be submitted with these options for sbatch, and asks for the cluster's
// limit on job arrays. It submits nothing.
func FindSlurm(ctx context.Context, dir string, options []string) (s *Slurm, err error) {
	own := slices.IndexFunc(options, ownOptions.MatchString)
	if own >= 0 {
		return nil, fmt.Errorf("sbatch cannot be given %s, since the array is the sweep's: "+
			"leave it out, or use --parallel, --wait or --dry-run before the --", options[own])
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return nil, errors.New("--slurm needs sbatch, which is not on the PATH: " +
			"run this on the cluster, or leave --slurm out")
	}
	s = &Slurm{options: options}
	s.program, err = os.Executable()
	if err == nil {
		s.dir, err = realpath.Abs(dir)
	}
	if err != nil {
		return nil, err
	}
	if strings.Contains(s.program, string(filepath.Separator)+"go-build") {
		return nil, errors.New("--slurm needs a program that is still there when the jobs start, " +
			"which go run does not leave: use go install")
	}
	settings, err := runSlurm(ctx, "scontrol", "show", "config")
	limits := arrayLimits.FindAllStringSubmatch(settings, -1)
	if err == nil && limits == nil {
		err = errors.New("it is not among the settings")
	}
	if err != nil {
		return nil, fmt.Errorf("%w (%w): check that Slurm is up", ErrNoArraySize, err)
	}
	for i, limit := range limits {
		n, _ := strconv.Atoi(limit[1])
		if i == 0 || n < s.arraySize {
			s.arraySize = n
		}
	}
	return s, nil
}

// Submit queues the work orders from 0 to orders-1 as job arrays, and then a job that collects the results. each is the
// number of orders for one array task. At most atOnce tasks run at a time, with threads cores apiece; 0 leaves either
// to Slurm. Submit makes as many arrays as the cluster's limit on their size demands, and if one is refused it cancels
// the others.
func (s *Slurm) Submit(ctx context.Context, orders, each, atOnce, threads int) (_ *Jobs, err error) {
	j := &Jobs{Dir: s.dir}
	if err := os.MkdirAll(filepath.Join(s.dir, slurmDir), 0o777); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil && len(j.Arrays) > 0 {
			_, _ = j.runSlurm(context.WithoutCancel(ctx), "scancel", j.ids()...) // the first error says more
			err = fmt.Errorf("%w\nthe jobs that were accepted have been cancelled; "+
				"if there were too many, raise --runs-per-task", err)
		}
	}()
	var defaults []string
	if threads > 0 {
		defaults = []string{"--cpus-per-task=" + strconv.Itoa(threads)}
	}
	for first, perArray := 0, max(s.arraySize, 1)*each; first < orders; first += perArray {
		var own []string
		tasks := (min(orders-first, perArray) + each - 1) / each
		if s.arraySize > 0 {
			own = append(own, fmt.Sprintf("--array=0-%d", tasks-1))
		}
		if atOnce > 0 && s.arraySize > 0 {
			own[0] += "%" + strconv.Itoa(atOnce)
		}
		if atOnce > 0 && first > 0 { // the cap is for each array, so they go one after another
			own = append(own, "--dependency=afterany:"+j.Arrays[len(j.Arrays)-1])
		}
		id, err := s.sbatch(ctx, j, "%A_%a.log", defaults, own, WorkCommand,
			"--first", strconv.Itoa(first), "--each", strconv.Itoa(each),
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
	afterArrays := []string{"--dependency=afterany:" + strings.Join(j.Arrays, ":")}
	j.Collector, err = s.sbatch(ctx, j, "collect-%j.log", nil, afterArrays, "collect")
	if err != nil {
		return nil, err
	}
	return j, j.save()
}

// sbatch submits this program with args, and returns the job's ID. log is the pattern of its log file's name.
// The user's options override defaults, and own overrides the user's.
func (s *Slurm) sbatch(
	ctx context.Context, j *Jobs, log string, defaults, own []string, args ...string,
) (string, error) {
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
	options := slices.Concat([]string{"--job-name=vef-sweep", "--output=" + log}, defaults, s.options, own)
	job := slices.Concat([]string{"--parsable", path, s.program}, args, []string{"--", s.dir})
	reply, err := runSlurm(ctx, "sbatch", append(options, job...)...)
	if err != nil {
		return "", err
	}
	id, cluster, _ := strings.Cut(reply[strings.LastIndex(reply, "\n")+1:], ";")
	j.Cluster = cluster
	if _, err := strconv.Atoi(id); err != nil {
		return "", fmt.Errorf("sbatch gave %q instead of a job's number: check the options after --", reply)
	}
	return id, nil
}
