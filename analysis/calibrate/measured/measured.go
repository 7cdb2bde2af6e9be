// Package measured reads the output of the OSU micro-benchmarks, the Intel MPI
// Benchmarks (IMB) and HPC Challenge (HPCC) as a job's log holds it.
//
// A title line opens a table, a header line names its columns, and rows follow
// until the next title. Other lines are the log's noise and are passed over.
//
// measured.go has the types and the loop over a file's lines, from which text.go removes the launcher's labels. osu.go,
// imb.go and hpcc.go read each suite's titles and settings. section.go reads the header of an OSU or IMB table, and
// row.go its rows. refusal.go explains a file that has no usable table.
package measured

import (
	"fmt"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/textfile"
)

// maxMiB bounds the size of a file, which is held in memory.
const maxMiB = 64

// A Test is the pattern of communication that a benchmark times.
type Test string

// These are the tests that can be read.
const (
	PingPong     Test = "ping-pong"      // osu_latency, osu_multi_lat, IMB PingPong and Multi-PingPong, HPCC
	Window       Test = "window"         // osu_bw, osu_mbw_mr, IMB Uniband
	TwoWayWindow Test = "two-way window" // osu_bibw, IMB Biband
	Sendrecv     Test = "sendrecv"       // IMB Sendrecv, a periodic chain
	Allreduce    Test = "allreduce"
	Reduce       Test = "reduce"
	Broadcast    Test = "broadcast"
	Allgather    Test = "allgather"
	Alltoall     Test = "alltoall"
	Gather       Test = "gather"
	Scatter      Test = "scatter"
	Barrier      Test = "barrier"
)

// Windowed reports whether the test times a window of messages that are in flight together.
func (t Test) Windowed() bool { return t == Window || t == TwoWayWindow }

// Collective reports whether the test times one call of a collective operation.
func (t Test) Collective() bool { return t != PingPong && t != Sendrecv && !t.Windowed() }

// A Table holds one run of one benchmark. An OSU run over several datatypes gives
// a table for each, all with the same Line.
type Table struct {
	// File is the path that was given to [Read].
	File string
	// Line is the number of the title's line, from 1.
	Line int
	// Name is the benchmark's usual name, such as "osu_latency", "IMB PingPong" or "HPCC".
	Name string
	// Test is the pattern of communication that the benchmark times.
	Test Test

	// Ranks is the number of ranks that took part, or 0 if the output does not say.
	Ranks int

	// AllPairs means that rank i of the first half is paired with rank i of the
	// second half, and that all pairs run at once.
	AllPairs bool

	// Window is the number of messages in a window, or 0 for a test without windows. If the output does not give it, it
	// is the suite's default: 256 for IMB 2021.2 and later, and otherwise 64.
	Window int

	// Slowest means that Points have the slowest rank's time, not the mean over ranks.
	Slowest bool

	// Points holds the table's rows. It is not empty, and is strictly ascending in Bytes.
	Points []Point
}

// A Point is the time measured for one size of message.
type Point struct {
	// Bytes is the message size that the benchmark prints, or 0 for a barrier.
	Bytes unit.Size
	// Time is half a round trip, one window with its reply, or one call, in picoseconds. It is positive.
	Time unit.Time
}

// Read returns a file's tables in their order. Every benchmark or row that it
// leaves out has a warning that starts with "path:line: ". A file without a usable
// table is an error, which says what the file seems to be.
func Read(path string) (tables []Table, warnings []string, err error) {
	text, err := textfile.Read(path, maxMiB)
	if err != nil {
		return nil, nil, err
	}
	return parse(path, text)
}

// A parser holds the state of reading one file.
type parser struct {
	path         string
	line         int
	unterminated bool // The current line is the last and has no line end, so it may be cut short.

	open    *section     // open is the OSU or IMB table being read, or nil.
	banner  imbBanner    // banner describes the latest run of IMB.
	summary *hpccSummary // summary is the HPCC summary being read, or nil.

	tables   []Table
	warnings []string
}

func parse(path, text string) ([]Table, []string, error) {
	p := parser{path: path}
	for raw := range strings.Lines(text) {
		p.line++
		p.unterminated = !strings.HasSuffix(raw, "\n")
		p.readLine(clean(raw))
	}
	p.closeSection()
	p.closeSummary()
	if len(p.tables) == 0 {
		return nil, nil, refusal(path, text, p.warnings)
	}
	return p.tables, p.warnings, nil
}

// readLine handles one line and its rank label, as clean returns them.
func (p *parser) readLine(line, rank string) {
	if line == "" || p.osuTitle(line, rank) || p.imbTitle(line, rank) || p.hpccLine(line) {
		return
	}
	if s := p.open; s != nil {
		if rank != "" && s.rank != "" && rank != s.rank {
			return // One rank prints the whole table.
		}
		line = strings.TrimSpace(strings.TrimPrefix(line, s.prefix))
	}
	switch {
	case line == "" || p.foreignHeader(line) || p.header(line):
	case line[0] == '#':
		p.osuComment(line)
		p.imbComment(line)
	case p.open != nil && p.open.columns != nil && p.open.skip == "":
		p.row(strings.Fields(line))
	}
}

func (p *parser) warn(line int, format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf("%s:%d: ", p.path, line)+fmt.Sprintf(format, args...))
}
