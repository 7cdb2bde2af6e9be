package launch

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

	"github.com/vefkit/vefkit/analysis/study"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

// Local runs orders on this machine. Each replay has a process of its own, so that one that runs out of memory
// takes no other with it.
type Local struct {
	// Parallel is the most replays at once, and Threads the most threads of each. With 0 they share the cores.
	Parallel, Threads int
	// Progress is told how many orders have ended, and the fraction of all the work that is done.
	// Ended is told of each order that ends. Neither may be nil, and they are called one at a time.
	Progress func(ended int, fraction float64)
	Ended    func(Outcome)
}

// An Outcome says how an order ended.
type Outcome struct {
	// Order is the work order's number, and Count how many orders have ended, including this one.
	Order, Count int
	// Status is the replay's, or "failed" if the worker did not finish it.
	Status string
	Wall   time.Duration
}

// Run carries out the sweep's work orders from 0 to orders-1; orders must be positive. A replay that fails is recorded
// in dir and stops no other. If ctx ends, Run stops the workers and returns the context's error.
func (l Local) Run(ctx context.Context, dir string, orders int) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cores := runtime.GOMAXPROCS(0)
	l.Parallel = min(cmp.Or(l.Parallel, max(cores/max(l.Threads, 1), 1)), orders)
	l.Threads = cmp.Or(l.Threads, min(max(cores/l.Parallel, 1), 8))
	w := &workerPool{Local: l, program: program, dir: dir, orders: orders, fractions: map[int]float64{}}
	unrecorded := make([]error, orders) // kept from parallel.Do, which would start no more replays after an error
	err = parallel.Do(ctx, orders, l.Parallel, func(n int) error {
		unrecorded[n] = w.do(ctx, n)
		return nil
	})
	return cmp.Or(err, cmp.Or(unrecorded...))
}

// A workerPool is the state of one call of [Local.Run].
type workerPool struct {
	Local
	program, dir string
	orders       int

	mutex     sync.Mutex
	fractions map[int]float64 // by order, for the replays that are running
	ended     int
}

// do carries out order n. It returns an error only if a failure could not be recorded.
func (w *workerPool) do(ctx context.Context, n int) error {
	start := time.Now()
	status, err := w.runWorker(ctx, n)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		status, err = "failed", study.Fail(w.dir, n, err.Error())
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	delete(w.fractions, n)
	w.ended++
	w.Ended(Outcome{Order: n, Count: w.ended, Status: status, Wall: time.Since(start)})
	w.reportProgress()
	return err
}

// reportProgress passes the overall fraction done to Progress. The caller must hold the mutex.
func (w *workerPool) reportProgress() {
	sum := float64(w.ended)
	for _, fraction := range w.fractions {
		sum += fraction
	}
	w.Progress(w.ended, sum/float64(w.orders))
}

// maxErrorBytes bounds the error kept from a worker, so that a crash does not record the stacks of all goroutines.
const maxErrorBytes = 4000

// runWorker has a new process call [WorkAttached] for order n, and returns the replay's status.
func (w *workerPool) runWorker(ctx context.Context, n int) (status string, _ error) {
	cmd := exec.CommandContext(ctx, w.program, WorkCommand,
		"--attached", "--first", strconv.Itoa(n), "--threads", strconv.Itoa(w.Threads), "--", w.dir)
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(max(w.Threads, 2)))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return "", err
	}
	cmd.Cancel = stdin.Close
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	status = w.follow(n, stdout)
	if err := cmd.Wait(); err != nil {
		text := strings.TrimPrefix(strings.TrimSpace(stderr.String()), "vef-sweep: ")
		if text == "" || cmd.ProcessState.ExitCode() < 0 {
			return "", fmt.Errorf("its process ended with %w: if it ran out of memory, lower --parallel", err)
		}
		return "", fmt.Errorf("%.*s", maxErrorBytes, text)
	}
	return status, nil
}

// follow reads a worker's lines, which are fractions done and then its status.
func (w *workerPool) follow(n int, stdout io.Reader) (status string) {
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		fraction, err := strconv.ParseFloat(lines.Text(), 64)
		if err != nil {
			status = lines.Text()
			continue
		}
		w.mutex.Lock()
		w.fractions[n] = fraction
		w.reportProgress()
		w.mutex.Unlock()
	}
	return status
}
