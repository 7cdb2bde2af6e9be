package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/study"
	"github.com/vefkit/vefkit/cmd/internal/command"
)

// workName is the command by which this program starts itself for some replays. It is not for users.
const workName = "internal-work"

func workCommand() *cli.Command {
	return &cli.Command{
		Name: workName, Hidden: true, Action: work,
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "first"}, // the number of an order
			&cli.IntFlag{Name: "threads"},
			&cli.BoolFlag{Name: "attached"}, // to a crew
			// In a job array, each task does so many orders, of those under the end.
			&cli.IntFlag{Name: "each"},
			&cli.IntFlag{Name: "end"},
		},
	}
}

func work(c *cli.Context) error {
	dir, first, threads := c.Args().First(), c.Int("first"), c.Int("threads")
	if c.Bool("attached") {
		return workAttached(c, dir, first, threads)
	}
	task, _ := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID")) // a cluster without arrays sets none
	if cores, _ := strconv.Atoi(os.Getenv("SLURM_CPUS_PER_TASK")); threads == 0 {
		threads = max(cores, 1)
	}
	first += task * c.Int("each")
	var failures error
	for n := first; n < min(first+c.Int("each"), c.Int("end")) && c.Err() == nil; n++ {
		if status, err := study.Work(c.Context, dir, n, threads, nil); err != nil {
			failures = errors.Join(failures, fmt.Errorf("order %d: %w", n, err))
		} else {
			fmt.Fprintf(c.App.Writer, "order %d: %s\n", n, status)
		}
	}
	if failures != nil {
		return command.Failed(failures)
	}
	return c.Err()
}

func workAttached(c *cli.Context, dir string, n, threads int) error {
	ctx, stop := context.WithCancel(c.Context)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, c.App.Reader)
		stop()
	}()
	var next time.Time
	status, err := study.Work(ctx, dir, n, threads, func(fraction float64) {
		if now := time.Now(); now.After(next) {
			next = now.Add(200 * time.Millisecond)
			fmt.Fprintf(c.App.Writer, "%.3f\n", fraction)
		}
	})
	if err == nil {
		fmt.Fprintln(c.App.Writer, status)
	}
	return err
}
