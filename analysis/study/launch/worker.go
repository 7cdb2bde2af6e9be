// Package launch carries out the work orders of a planned sweep in other processes: on this machine with [Local], or as
// job arrays with [Slurm]. A work order is one replay, known by its number; see [study.Work].
//
// Both start the running program again, which must be vef-sweep. Its hidden subcommand [WorkCommand] calls
// [WorkAttached] or [WorkInArray].
package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/vefkit/vefkit/analysis/study"
)

// WorkCommand is the subcommand that starts a worker. Its argument is the sweep's folder, and its flags are
// --attached, --first, --each, --end and --threads. It is not for users.
const WorkCommand = "internal-work"

// reportPeriod is the least time between two reports of an attached worker's progress.
const reportPeriod = 200 * time.Millisecond

// WorkAttached is a worker of [Local], which carries out order n. It writes lines to stdout: fractions done, and
// last the replay's status. It stops when stdin ends, and thus also when its parent is killed.
func WorkAttached(ctx context.Context, dir string, n, threads int, stdin io.Reader, stdout io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, stdin)
		stop()
	}()
	var next time.Time
	status, err := study.Work(ctx, dir, n, threads, func(fraction float64) {
		now := time.Now()
		if now.After(next) {
			next = now.Add(reportPeriod)
			fmt.Fprintf(stdout, "%.3f\n", fraction)
		}
	})
	if err == nil {
		fmt.Fprintln(stdout, status)
	}
	return err
}

// WorkInArray is a task of one of [Slurm]'s job arrays. Task k carries out the orders from first+k*each up to but not
// including first+(k+1)*each or end, and logs their statuses. If threads is 0, it uses the cores that Slurm gave the
// task. An order that fails stops no other, and the error names every such order.
func WorkInArray(ctx context.Context, dir string, first, each, end, threads int, log io.Writer) (failures error) {
	task, _ := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID")) // a cluster without arrays sets none
	if threads == 0 {
		cores, _ := strconv.Atoi(os.Getenv("SLURM_CPUS_PER_TASK"))
		threads = max(cores, 1)
	}
	first += task * each
	for n := first; n < min(first+each, end) && ctx.Err() == nil; n++ {
		status, err := study.Work(ctx, dir, n, threads, nil)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("order %d: %w", n, err))
		} else {
			fmt.Fprintf(log, "order %d: %s\n", n, status)
		}
	}
	return failures
}
