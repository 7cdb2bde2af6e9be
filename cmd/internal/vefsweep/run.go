package vefsweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/study"
	"github.com/vefkit/vefkit/analysis/study/launch"
	"github.com/vefkit/vefkit/cmd/internal/command"
)

func runSweep(c *cli.Context) error {
	if err := checkRunFlags(c); err != nil {
		return err
	}
	progress := command.NewProgress(c.App.ErrWriter)
	parallel, err := checkStudyFlags(c)
	if err != nil {
		return err
	}
	opts := study.Options{Parallel: parallel, Progress: progress.Step}
	s, err := loadStudy(c)
	threads, badThreads := command.Count(c, "threads", command.MaxThreads)
	runsPerTask, badRuns := command.Count(c, "runs-per-task", 1<<20)
	if err := cmp.Or(err, badThreads, badRuns); err != nil {
		return err
	}
	dir, atOnce := c.String("output"), opts.Parallel
	var cluster *launch.Slurm
	opts.DryRun = c.Bool("dry-run")
	if c.Bool("slurm") {
		opts.Parallel = 0 // --parallel then limits the array's tasks, not the planning
	}
	if !opts.DryRun {
		if err := launch.CheckNoJobs(c.Context, dir); err != nil {
			return err
		}
	}
	if c.Bool("slurm") && !opts.DryRun {
		cluster, err = launch.FindSlurm(c.Context, dir, c.Args().Tail())
		if errors.Is(err, launch.ErrNoArraySize) {
			return command.Failed(err)
		}
		if err != nil {
			return err
		}
	}
	sweep, err := s.Plan(c.Context, dir, opts)
	progress.Clear()
	if err != nil {
		return err
	}
	defer sweep.Close()
	command.Warn(c, sweep.Warnings...)
	if opts.DryRun {
		return command.Print(c, sweep, strings.Join(append(sweep.Pending, describe(sweep)), "\n")+"\n")
	}
	fmt.Fprintf(c.App.ErrWriter, "%s: %s\n", c.App.Name, describe(sweep))
	switch {
	case len(sweep.Pending) == 0:
	case cluster == nil:
		err = workLocally(c, dir, sweep.Pending, atOnce, threads)
	default:
		jobs, err := cluster.Submit(c.Context, len(sweep.Pending), max(runsPerTask, 1), atOnce, threads)
		if err != nil {
			return command.Failed(err)
		}
		if !c.Bool("wait") {
			return command.Print(c, submission{sweep, jobs}, jobs.String())
		}
		fmt.Fprint(c.App.ErrWriter, jobs)
		if err := jobs.Wait(c.Context); err != nil {
			return command.Failed(err)
		}
	}
	return cmp.Or(err, collect(c, dir, sweep))
}

// workLocally shows a bar on a terminal, and a line for each replay that ends badly.
// Without a terminal, every replay gets a line.
func workLocally(c *cli.Context, dir string, pending []string, atOnce, threads int) error {
	progress := command.NewProgress(c.App.ErrWriter)
	defer progress.Clear()
	local := launch.Local{Parallel: atOnce, Threads: threads}
	local.Progress = func(ended int, fraction float64) {
		progress.Update(fraction, fmt.Sprintf("%d of %d done", ended, len(pending)))
	}
	local.Ended = func(o launch.Outcome) {
		if !progress.IsShown() || o.Status != "complete" && o.Status != "limit" {
			progress.Clear()
			fmt.Fprintf(c.App.ErrWriter, "[%d/%d] %s: %s, %.1f s\n",
				o.Count, len(pending), pending[o.Order], o.Status, o.Wall.Seconds())
		}
	}
	return local.Run(c.Context, dir, len(pending))
}

// A submission is what run --slurm --json prints.
type submission struct {
	*study.Sweep
	*launch.Jobs
}

func checkRunFlags(c *cli.Context) error {
	switch {
	case c.NArg() == 0 || c.NArg() > 1 && !strings.HasPrefix(c.Args().Get(1), "-"):
		return command.Usagef(c, "name one study file, not %d", c.NArg())
	case !c.IsSet("output") && !c.Bool("dry-run"):
		return command.Usagef(c, "name the folder for the results, as in -o results")
	case !c.Bool("slurm") && (c.NArg() > 1 || c.IsSet("wait") || c.IsSet("runs-per-task")):
		return command.Usagef(c, "--wait, --runs-per-task and the options after -- are for Slurm: "+
			"add --slurm, or leave them out")
	}
	return nil
}

func describe(s *study.Sweep) string {
	text := fmt.Sprintf("%d of %d runs to do", len(s.Pending), s.Runs)
	if s.Replays > s.Runs {
		text = fmt.Sprintf("%d of %d replays to do, for %d runs and their jobs alone",
			len(s.Pending), s.Replays, s.Runs)
	}
	if s.Retired > 0 {
		text += fmt.Sprintf("; the folder retired keeps %d that no longer match the study", s.Retired)
	}
	return text
}

// collect gathers and prints a sweep's results. If the command was interrupted, it still writes the tables. sweep is
// nil if this command has not planned the sweep.
func collect(c *cli.Context, dir string, sweep *study.Sweep) error {
	results, err := study.Collect(context.WithoutCancel(c.Context), dir)
	if err != nil {
		return err
	}
	output := struct {
		*study.Results
		Replayed int `json:"replayed"` // by this command
	}{Results: results}
	if sweep != nil {
		output.Replayed = len(sweep.Pending)
	}
	if err := cmp.Or(c.Err(), command.Print(c, output, results.String())); err != nil {
		return err
	}
	if n := len(results.Problems); n > 0 {
		return command.Failed(fmt.Errorf("%d of the replays did not end well: "+
			"the column error of runs.parquet says why. "+
			"Running the study again repeats those that failed or are missing", n))
	}
	return nil
}
