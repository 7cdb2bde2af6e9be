// Package convert turns the traces of other tools into VEF. [Convert] does the whole job, and docs/converting.md says
// what is kept and what is approximated.
//
// A conversion opens the input (internal/input), detects its format, and runs that format's reader, which has a
// package of its own under internal. The reader yields each rank's calls, and internal/lower matches sends with
// receives and writes the records. A flow list without dependencies skips that step, and internal/gpu takes its place
// for traces of GPUs.
//
//	convert.go     Convert, Report, and the state that a reader works with
//	options.go     Options, and their checks
//	formats.go     the table of formats: a new format is a row here
//	detect.go      choosing the format and the files of the trace
//	unknown.go     what a file that is in no format seems to be
//	recording.go   the times and nodes of the traced run
//	regions.go     the program's regions, which internal/calltree chooses
//	gpu.go         traces of GPUs, whose ranks internal/gpu repeats and writes
//	cut.go         keeping a part of the output, or of a VEF file, with internal/cut
package convert

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/cut"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A Report says what a conversion found in the source. Counts are summed over all ranks. Its JSON is the output of
// vef-convert --json.
type Report struct {
	Format   string `json:"format"`    // one of Formats, or vef
	Tasks    int    `json:"tasks"`     // ranks, without agents
	P2PSends int64  `json:"p2p_sends"` // point-to-point sends, or the flows of a list
	P2PBytes int64  `json:"p2p_bytes"` // their payload
	RMAOps   int64  `json:"rma_ops"`   // one-sided operations, such as puts and gets
	RMABytes int64  `json:"rma_bytes"` // their payload
	// Collectives counts calls by MPI's name in lower case, such as bcast.
	Collectives map[string]int64 `json:"collectives"`
	// CollectiveBytes adds up the sizes of those calls' inputs. Only traces of GPUs that are not cut have it.
	CollectiveBytes map[string]int64 `json:"collective_bytes,omitempty"`
	// Other counts, by name, the converted calls that are none of the above, such as locks and fences.
	Other map[string]int64 `json:"other"`
	// Skipped counts, by name, the calls that may move data or wait but are not in the output.
	Skipped map[string]int64 `json:"skipped"`
	// GuessedReceives counts the receives from MPI_ANY_SOURCE whose sender the source does not record, so that the
	// conversion had to choose one.
	GuessedReceives int64 `json:"guessed_receives"`
	// RecordedPS is how long the traced run took, RecordedMPIPS is the ranks' mean time inside MPI or GASNet or
	// waiting for NCCL, and RecordedNodes is the number of nodes that they ran on. Each is nil if the source does
	// not say.
	RecordedPS    *int64 `json:"recorded_ps"`
	RecordedMPIPS *int64 `json:"recorded_mpi_ps"`
	RecordedNodes *int   `json:"recorded_nodes"`
	// Regions lists the program's regions that the output keeps, each after the one around it.
	Regions []Region `json:"regions"`
	// TaskNames gives each task's name, if the source has names instead of numbers.
	TaskNames []string `json:"task_names,omitempty"`
	// Cut is set if only a part was kept. The counts of traffic are then the part's, and there are no recorded times.
	Cut *cut.Summary `json:"cut,omitempty"`
	// Assumptions are sentences about how the ranks of a trace of GPUs were repeated.
	Assumptions []string `json:"assumptions,omitempty"`
	// Warnings are sentences for the user about what was skipped, guessed or damaged.
	Warnings []string `json:"warnings"`
	// Agents is the number of the output's tasks that work for a rank.
	Agents int `json:"-"`
	// Files are the paths of the input files that were read.
	Files []string `json:"-"`
}

// Convert converts the trace at path: a file, a folder, or a tar or zip archive. The caller saves the result with
// [vef.Writer.Save] or [vef.Writer.Encode], and must Close it.
func Convert(ctx context.Context, path string, opts Options) (*vef.Writer, *Report, error) {
	selection, errSelection := cut.Parse(opts.Region, opts.Occurrences, opts.Between)
	among, err := candidates(opts.Format, selection != nil || errSelection != nil)
	err = errors.Join(err, errSelection, opts.check())
	if err != nil {
		return nil, nil, err
	}
	if opts.Columns != "" {
		among = withColumns(among)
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
		return nil, nil, explain(c.in, c.files[0], f, err)
	}
	if selection != nil {
		if err := c.keepPart(selection); err != nil {
			return nil, nil, err
		}
	}
	return c.out, c.report(f), nil
}

// A conversion is the state of one call of Convert. A format's read function takes its input from the first group of
// fields, and fills in the second.
type conversion struct {
	Options
	ctx     context.Context
	in      *input.Input
	files   []string    // the input's files that are in the format
	library vef.Library // of the format

	out       *vef.Writer
	tasks     int
	names     []string // for Report.TaskNames
	counts    lower.Report
	recording vef.Recording
	// assumptions is for Report.Assumptions.
	assumptions []string

	whole *vef.Trace   // what is to be cut
	part  *cut.Summary // what was kept of it
}

// progress returns the callback for one half of the work: reading, which starts at before = 0, or lowering, which
// starts at 0.5.
func (c *conversion) progress(before float64) func(float64) {
	return func(fraction float64) {
		if c.Progress != nil {
			c.Progress(before + fraction/2)
		}
	}
}

// begin creates the output, a trace of the given number of ranks.
func (c *conversion) begin(tasks int) (err error) {
	c.tasks = tasks
	c.out, err = vef.NewWriter(tasks)
	if err != nil {
		return fmt.Errorf("%s: %w", c.in.Path, err)
	}
	c.out.SetLibrary(c.library)
	return nil
}

// lower creates the output and writes the source's calls to it.
func (c *conversion) lower(source lower.Source) (err error) {
	err = c.begin(source.Ranks())
	if err == nil {
		c.counts, err = lower.Lower(c.ctx, source, c.library, c.out, c.progress(0.5))
	}
	return err
}

// lowerRecorded is lower for the trace of a real run, whose times and nodes it also keeps.
func (c *conversion) lowerRecorded(source lower.RecordedSource) error {
	if err := c.lower(source); err != nil {
		return err
	}
	return c.keepRecording(source.Run())
}

// lowerGraph creates the output and writes a dependency graph to it.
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
		Format: f.name, Tasks: c.tasks,
		P2PSends: n.Sends, P2PBytes: n.SendBytes, RMAOps: n.OneSided, RMABytes: n.OneSidedBytes,
		Collectives: n.Collectives, Other: n.Asides, Skipped: n.Skipped, GuessedReceives: n.Guesses, TaskNames: c.names,
		Warnings: append(append([]string{}, c.in.Warnings...), n.Warnings...), Files: c.in.Files(),
		Regions: c.regions(), Cut: c.part, CollectiveBytes: n.CollectiveBytes, Assumptions: c.assumptions,
		Agents: n.Agents,
	}
	r.addRecording(c.recording)
	for _, name := range slices.Sorted(maps.Keys(r.Skipped)) {
		warning := fmt.Sprintf("skipped, so the output lacks their traffic and waits: %s: %d", name, r.Skipped[name])
		r.Warnings = append(r.Warnings, warning)
	}
	return r
}
