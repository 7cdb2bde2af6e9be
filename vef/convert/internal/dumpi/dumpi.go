// Package dumpi reads the MPI traces of SST DUMPI, binary or as the text of dumpi2ascii.
//
// A first pass over every rank checks the files and gathers what a call cannot
// tell by itself: who is in each communicator, which message a wildcard receive
// took, and which requests were cancelled. The code calls that pass the survey. Each later pass streams the calls.
//
//	dumpi.go          Trace, and the survey
//	find.go           finding the rank files of a run
//	file.go           a binary file's index, header and footer
//	calls.go          the layout of every record; record.go explains the codes
//	decoder.go        binary records, read through cursor.go
//	text.go           the records of dumpi2ascii's text
//	reader.go         from records to calls: the dispatch, and computation times
//	transfers.go      sends, receives and probes; requests.go has their waits and tests
//	collectives.go    collectives
//	windows.go        one-sided calls
//	datatypes.go      the sizes of datatypes
//	communicators.go  the members of each communicator, with split.go and groups.go
//	regions.go        instrumented functions, and the annotations of MPI_Pcontrol
//	local.go          the calls that are safe to ignore
package dumpi

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/internal/spool"
)

// A Trace is a DUMPI run, and a [lower.RecordedSource] once ReadBinary or ReadText has succeeded. It must be closed.
type Trace struct {
	ranks []*survey
	store spool.Store // for the records of text files
}

// A survey is what the first pass learns about a rank.
type survey struct {
	file      *rankFile
	worldSize int // what MPI_Comm_size gave for MPI_COMM_WORLD, or 0 if it was not called
	// durationNS runs from the return of MPI_Init to the call of MPI_Finalize, or else over all records.
	durationNS int64
	// envelopes has an entry for each non-blocking wildcard receive, in order.
	envelopes []envelope
	cancelled map[int64]bool // by operation
	commCalls []int64        // the offsets of the records that make or free communicators and groups
	// world and self are the predefined communicators. created holds the result of
	// each call that makes one, in order; nil if its members are unknown.
	world, self *membership
	created     []*membership

	races                              bool // the rank has a wildcard source or a lock; see lower.Races
	needsGroups                        bool // for its windows
	marked                             bool // it has an annotation or an instrumented function
	threaded, untimed, unloggedWindows bool
}

// ReadBinary surveys the run of the files that [IsBinary] has accepted.
func (t *Trace) ReadBinary(in *input.Input, found []string) error {
	r, err := findBinary(in, found)
	if err != nil {
		return err
	}
	return t.survey(in, r, func(path string) (*rankFile, error) { return openRankFile(in, path) })
}

// ReadText surveys the run of the files that [IsText] has accepted.
func (t *Trace) ReadText(in *input.Input, found []string) error {
	r, err := findText(in, found)
	if err != nil {
		return err
	}
	open := func(path string) (*rankFile, error) { return readTextFile(in, path, &t.store, len(r.ranks)) }
	return t.survey(in, r, open)
}

func (t *Trace) survey(in *input.Input, r *run, open func(path string) (*rankFile, error)) (err error) {
	ranks, witness := 0, r.meta
	if r.meta == "" {
		ranks, witness = slices.Max(slices.Collect(maps.Keys(r.ranks)))+1, "the last rank file's name"
	} else {
		ranks, err = strconv.Atoi(r.numprocs)
		if err != nil || ranks < 1 {
			return fmt.Errorf("%s: numprocs is %q, but must be the number of ranks: correct it", r.meta, r.numprocs)
		}
	}
	paths, err := r.paths(ranks, witness)
	if err != nil {
		return err
	}
	in.Expect(paths, 1)
	for _, path := range paths {
		file, err := open(path)
		if err != nil {
			return err
		}
		t.ranks = append(t.ranks, &survey{file: file, cancelled: map[int64]bool{}})
	}
	err = in.EachRank(ranks, func(_, rank int) error {
		s := t.ranks[rank]
		err := s.readAll()
		if err == nil && s.worldSize > 0 && s.worldSize != ranks {
			_, err = r.paths(s.worldSize, "MPI_Comm_size in "+s.file.path)
		}
		return err
	})
	if err != nil {
		return err
	}
	in.Expect(nil, 0) // the lowering reports the progress of the next pass
	t.warn(in)
	return resolveCommunicators(t.ranks)
}

func (s *survey) readAll() (err error) {
	for r := newReader(s, 256<<10); err == nil; {
		err = r.translateNext()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Close frees what the survey has kept.
func (t *Trace) Close() error { return t.store.Close() }

// Ranks implements lower.Source.
func (t *Trace) Ranks() int { return len(t.ranks) }

// Races implements lower.Source.
func (t *Trace) Races() lower.Races {
	if slices.ContainsFunc(t.ranks, func(s *survey) bool { return s.races }) {
		return lower.ByTime
	}
	return lower.NoRaces
}

// Run implements lower.RecordedSource.
func (t *Trace) Run() (run lower.Run) {
	for _, s := range t.ranks {
		run.DurationsPS, run.Nodes = append(run.DurationsPS, s.durationNS*1000), append(run.Nodes, s.file.node())
	}
	if slices.ContainsFunc(t.ranks, func(s *survey) bool { return s.file.lacksWallClock }) {
		run.DurationsPS = nil
	}
	return run
}

// Remedy implements lower.Source.
func (t *Trace) Remedy() string {
	return "record all ranks of a run that ends normally, with logging on throughout"
}

// Read implements lower.Source.
func (t *Trace) Read(rank int) lower.Reader {
	return newReader(t.ranks[rank], min(max(32<<20/len(t.ranks), smallBuffer), 256<<10))
}

// warn warns about what the recording itself lacks.
func (t *Trace) warn(in *input.Input) {
	unrecorded := map[string]int64{}
	for _, s := range t.ranks {
		for name, n := range s.file.unrecorded {
			if isCommunication(name) {
				unrecorded[name] += n
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unrecorded)) {
		in.Warnf("calls of %s that the trace lacks, since its logging was off: %d", name, unrecorded[name])
	}
	if slices.ContainsFunc(t.ranks, func(s *survey) bool { return s.threaded }) {
		in.Warnf("several threads of a rank called MPI; " +
			"their calls become one sequence, in the order in which they returned")
	}
	if slices.ContainsFunc(t.ranks, func(s *survey) bool { return s.untimed }) {
		in.Warnf("some calls were logged without times, so the computation around them is missing")
	}
	if slices.ContainsFunc(t.ranks, func(s *survey) bool { return s.unloggedWindows }) {
		in.Warnf("windows whose creation was not logged, such as those of MPI_Win_allocate, " +
			"are taken to span all ranks")
	}
}
