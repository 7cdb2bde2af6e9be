// Package convert turns the traces of other tools into VEF.
// docs/converting.md says what is kept and what is approximated.
package convert

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A Report counts the source's calls, summed over its ranks. Its JSON is that of vef-convert --json.
type Report struct {
	Format   string `json:"format"`
	Tasks    int    `json:"tasks"` // ranks, without agents
	P2PSends int64  `json:"p2p_sends"`
	P2PBytes int64  `json:"p2p_bytes"`
	RMAOps   int64  `json:"rma_ops"`
	RMABytes int64  `json:"rma_bytes"`
	// Collectives counts calls by MPI's name in lower case, such as bcast.
	Collectives map[string]int64 `json:"collectives"`
	// Other counts what is converted and is none of the above, such as locks and fences.
	Other map[string]int64 `json:"other"`
	// Skipped counts the calls that may move data or wait, and are not in the output.
	Skipped map[string]int64 `json:"skipped"`
	// GuessedReceives counts receives from any source whose sender is not recorded.
	GuessedReceives int64 `json:"guessed_receives"`
	// RecordedPS is how long the traced run took, RecordedMPIPS its ranks' mean time inside MPI or GASNet, and
	// RecordedNodes the number of nodes that they ran on. Each is nil if the source does not say.
	RecordedPS    *int64 `json:"recorded_ps"`
	RecordedMPIPS *int64 `json:"recorded_mpi_ps"`
	RecordedNodes *int   `json:"recorded_nodes"`
	// TaskNames gives each task's name, if the source has names instead of numbers.
	TaskNames []string `json:"task_names,omitempty"`
	Warnings  []string `json:"warnings"`
	// Files are those that were read.
	Files []string `json:"-"`
}

// Convert reads the trace at path: a file, a folder, or a tar or zip archive of
// one. The caller saves the result with [vef.Writer.Save] or [vef.Writer.Encode],
// and must Close it.
func Convert(ctx context.Context, path string, opts Options) (*vef.Writer, *Report, error) {
	among, err := candidates(opts.Format)
	err = errors.Join(err, opts.check())
	if err != nil {
		return nil, nil, err
	}
	c := &conversion{Options: opts, ctx: ctx}
	c.in, err = input.Open(ctx, path, opts.Stream, c.progress(0))
	if err != nil {
		return nil, nil, err
	}
	defer c.in.Close()
	var f *format
	f, c.files, err = detect(c.in, among)
	if err != nil {
		return nil, nil, err
	}
	if err := opts.checkFor(f); err != nil {
		return nil, nil, err
	}
	c.in.Use(c.files[0])
	c.library = f.library
	if err := f.read(c); err != nil {
		if c.out != nil {
			_ = c.out.Close() // the first failure says more
		}
		return nil, nil, err
	}
	return c.out, c.report(f), nil
}

// A conversion is what a format's reader works with.
type conversion struct {
	Options
	ctx     context.Context
	in      *input.Input
	files   []string    // that the format claims
	library vef.Library // of the format

	out       *vef.Writer
	tasks     int
	names     []string
	counts    lower.Report
	recording vef.Recording
}

// progress returns what tells the progress of the half that starts at a fraction.
func (c *conversion) progress(before float64) func(float64) {
	return func(fraction float64) {
		if c.Progress != nil {
			c.Progress(before + fraction/2)
		}
	}
}

func (c *conversion) begin(tasks int) (err error) {
	c.tasks = tasks
	c.out, err = vef.NewWriter(tasks)
	if err != nil {
		return fmt.Errorf("%s: %w", c.in.Path, err)
	}
	c.out.SetLibrary(c.library)
	return nil
}

func (c *conversion) lower(source lower.Source) (err error) {
	err = c.begin(source.Ranks())
	if err == nil {
		c.counts, err = lower.Lower(c.ctx, source, c.library, c.out, c.progress(0.5))
	}
	return err
}

// lowerRecorded is lower for the trace of a real run.
func (c *conversion) lowerRecorded(source lower.RecordedSource) error {
	if err := c.lower(source); err != nil {
		return err
	}
	return c.keepRecording(source.Run())
}

func (c *conversion) lowerGraph(graph *lower.Graph) (err error) {
	err = c.begin(graph.Ranks())
	if err == nil {
		c.counts, err = graph.Lower(c.ctx, c.out, c.progress(0.5))
	}
	return err
}

func (c *conversion) report(f *format) *Report {
	n := &c.counts
	r := &Report{
		Format: f.name, Tasks: c.tasks, P2PSends: n.Sends, P2PBytes: n.SendBytes, RMAOps: n.OneSided, RMABytes: n.OneSidedBytes,
		Collectives: n.Collectives, Other: n.Asides, Skipped: n.Skipped, GuessedReceives: n.Guesses, TaskNames: c.names,
		Warnings: append(append([]string{}, c.in.Warnings...), n.Warnings...), Files: c.in.Files(),
	}
	r.addRecording(c.recording)
	for _, name := range slices.Sorted(maps.Keys(r.Skipped)) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("skipped, so the output lacks their traffic and waits: %s: %d", name, r.Skipped[name]))
	}
	return r
}
