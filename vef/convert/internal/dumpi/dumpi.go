// Package dumpi reads the binary MPI traces of SST DUMPI.
//
// A first pass over every rank checks the files and gathers what a call cannot
// tell by itself: who is in each communicator, which message a wildcard receive
// took, and which requests were cancelled. Each later pass streams the calls.
package dumpi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A Trace is a surveyed run.
type Trace struct {
	ranks []*survey
	meta  string
}

// A survey is what the first pass learns about a rank.
type survey struct {
	file      *rankFile
	worldSize int // if the program asked for it
	// envelopes has an entry for each non-blocking wildcard receive, in order.
	envelopes []envelope
	cancelled map[int64]bool // by operation
	commCalls []int64        // the offsets of those that make or free communicators and groups
	// world and self are the predefined communicators. created holds the result of
	// each call that makes one, in order; nil if its members are unknown.
	world, self *membership
	created     []*membership

	threaded, untimed bool
}

// Open surveys the run to which path belongs. progress is told the fraction read.
func Open(ctx context.Context, path string, progress func(float64)) (*Trace, error) {
	r, err := findRun(path)
	if err != nil {
		return nil, err
	}
	ranks, witness := 0, r.meta
	if r.meta == "" {
		ranks, witness = slices.Max(slices.Collect(maps.Keys(r.ranks)))+1, "the last rank file's name"
	} else if ranks, err = strconv.Atoi(r.numprocs); err != nil || ranks < 1 {
		return nil, fmt.Errorf("%s: numprocs is %q, but must be the number of ranks: correct it", r.meta, r.numprocs)
	}
	paths, err := r.paths(ranks, witness)
	if err != nil {
		return nil, err
	}
	t := &Trace{meta: r.meta}
	for i, path := range paths {
		progress(float64(i) / float64(ranks))
		s, err := surveyRank(ctx, path)
		if err != nil {
			return nil, err
		}
		if s.worldSize > 0 && s.worldSize != ranks {
			_, err := r.paths(s.worldSize, "MPI_Comm_size in "+path)
			return nil, err
		}
		t.ranks = append(t.ranks, s)
	}
	return t, resolveCommunicators(t.ranks)
}

func surveyRank(ctx context.Context, path string) (*survey, error) {
	file, err := openRankFile(path)
	if err != nil {
		return nil, err
	}
	s := &survey{file: file, cancelled: map[int64]bool{}}
	for r := newReader(s, 256<<10); ctx.Err() == nil; {
		if err := r.translateNext(); errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

// Ranks returns the size of the job.
func (t *Trace) Ranks() int { return len(t.ranks) }

// Read starts a pass over one rank's calls.
func (t *Trace) Read(rank int) lower.Reader {
	return newReader(t.ranks[rank], min(max(32<<20/len(t.ranks), smallBuffer), 256<<10))
}

// Files lists the files that the trace is read from.
func (t *Trace) Files() []string {
	var files []string
	for _, s := range t.ranks {
		files = append(files, s.file.path)
	}
	if t.meta != "" {
		files = append(files, t.meta)
	}
	return files
}

// Warnings lists what the recording itself lacks.
func (t *Trace) Warnings() []string {
	var warnings []string
	unrecorded := map[string]int64{}
	for _, s := range t.ranks {
		for name, n := range s.file.unrecorded {
			if isCommunication(name) {
				unrecorded[name] += n
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unrecorded)) {
		warnings = append(warnings, fmt.Sprintf("calls of %s that the trace lacks, since its logging was off: %d", name, unrecorded[name]))
	}
	if slices.ContainsFunc(t.ranks, func(s *survey) bool { return s.threaded }) {
		warnings = append(warnings, "several threads of a rank called MPI; their calls become one sequence, in the order in which they returned")
	}
	if slices.ContainsFunc(t.ranks, func(s *survey) bool { return s.untimed }) {
		warnings = append(warnings, "some calls were logged without times, so the computation around them is missing")
	}
	return warnings
}
