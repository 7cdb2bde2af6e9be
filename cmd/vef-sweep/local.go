package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/vefkit/vefkit/analysis/study"
	"github.com/vefkit/vefkit/cmd/internal/command"
)

// A crew gives each replay a process of its own, so that one that runs out of memory takes no other with it.
type crew struct {
	c       *cli.Context
	program string
	dir     string
	pending []string
	threads int

	mutex     sync.Mutex
	progress  *command.Progress
	fractions map[int]float64 // of the replays that are running
	done      int
}

func workLocally(c *cli.Context, dir string, pending []string, atOnce, threads int) error {
	program, err := os.Executable()
	if err != nil {
		return command.Failed(err)
	}
	cores := runtime.GOMAXPROCS(0)
	atOnce = min(cmp.Or(atOnce, max(cores/max(threads, 1), 1)), len(pending))
	w := &crew{
		c: c, program: program, dir: dir, pending: pending, threads: cmp.Or(threads, min(max(cores/atOnce, 1), 8)),
		progress: command.NewProgress(c.App.ErrWriter), fractions: map[int]float64{},
	}
	defer w.progress.Clear()
	var group errgroup.Group
	group.SetLimit(atOnce)
	for n := 0; n < len(pending) && c.Err() == nil; n++ {
		group.Go(func() error { return w.do(n) })
	}
	return group.Wait()
}

// do returns an error only if a failure could not be recorded.
func (w *crew) do(n int) error {
	start := time.Now()
	status, err := w.launch(w.c.Context, n)
	if w.c.Err() != nil {
		return nil
	}
	if err != nil {
		status, err = "failed", study.Fail(w.dir, n, err.Error())
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	delete(w.fractions, n)
	w.done++
	if !w.progress.IsShown() || status != "complete" && status != "limit" {
		w.progress.Clear()
		fmt.Fprintf(w.c.App.ErrWriter, "[%d/%d] %s: %s, %.1f s\n", w.done, len(w.pending), w.pending[n], status, time.Since(start).Seconds())
	}
	w.draw()
	return err
}

func (w *crew) draw() {
	sum := float64(w.done)
	for _, fraction := range w.fractions {
		sum += fraction
	}
	w.progress.Update(sum/float64(len(w.pending)), fmt.Sprintf("%d of %d done", w.done, len(w.pending)))
}

// mostErrorBytes leaves out the further goroutines of a crash.
const mostErrorBytes = 4000

// launch returns the replay's status. The worker stops when its standard input ends, so also if this process is killed.
func (w *crew) launch(ctx context.Context, n int) (status string, _ error) {
	cmd := exec.CommandContext(ctx, w.program, workName, "--attached", "--first", strconv.Itoa(n), "--threads", strconv.Itoa(w.threads), "--", w.dir)
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(max(w.threads, 2)))
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	leash, err := cmd.StdinPipe()
	if err != nil {
		return "", err
	}
	cmd.Cancel = leash.Close
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	status = w.follow(n, out)
	if err := cmd.Wait(); err != nil {
		text := strings.TrimPrefix(strings.TrimSpace(complaint.String()), w.c.App.Name+": ")
		if text == "" || cmd.ProcessState.ExitCode() < 0 {
			return "", fmt.Errorf("its process ended with %w: if it ran out of memory, lower --parallel", err)
		}
		return "", fmt.Errorf("%.*s", mostErrorBytes, text)
	}
	return status, nil
}

// follow reads a worker's lines, which are fractions done and then its status.
func (w *crew) follow(n int, out io.Reader) (status string) {
	for lines := bufio.NewScanner(out); lines.Scan(); {
		fraction, err := strconv.ParseFloat(lines.Text(), 64)
		if err != nil {
			status = lines.Text()
			continue
		}
		w.mutex.Lock()
		w.fractions[n] = fraction
		w.draw()
		w.mutex.Unlock()
	}
	return status
}
