// Package simgrid reads SimGrid's time-independent traces: lines of a rank, an
// action and its arguments, in one file or in several that an index lists.
//
// A first pass (survey.go) finds the ranks and the dialect, on which the arguments depend. The second looks up each
// line's action in actions.go, which leaves sends, receives and waits to transfers.go and collectives to
// collectives.go. arguments.go parses the arguments, and simgrid.go finds the files.
package simgrid

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/waitinfer"
)

var (
	actionLine   = regexp.MustCompile(`^\d+\s+([a-z_]+)(\s|$)`)
	recordedName = regexp.MustCompile(`_rank-\d+\.txt$`)
)

// IsTraceOrIndex reports whether a file holds actions, or lists files that do.
func IsTraceOrIndex(in *input.Input, head *input.Head) bool {
	return isTrace(head) || isIndex(in, head)
}

func isTrace(head *input.Head) bool {
	m := actionLine.FindStringSubmatch(head.First("#"))
	return m != nil && actions[m[1]] != nil
}

func isIndex(in *input.Input, head *input.Head) bool {
	if len(head.Lines) == 0 || recordedName.MatchString(head.Lines[0]) {
		return len(head.Lines) > 0
	}
	named, _, _ := strings.Cut(strings.TrimSpace(head.Text), "\n")
	first := find(in, head.Path, strings.TrimSpace(named))
	if first == "" {
		return false
	}
	head, err := in.Head(first)
	return err == nil && isTrace(head)
}

// find returns the file that a line of an index names, or "". The path starts where
// the run did, so its first folders may be gone.
func find(in *input.Input, index, named string) string {
	parts := strings.FieldsFunc(named, func(c rune) bool { return c == '/' || c == '\\' })
	for i := max(len(parts)-8, 0); i < len(parts); i++ {
		if path := in.Find(filepath.Join(filepath.Dir(index), filepath.Join(parts[i:]...))); path != "" {
			return path
		}
	}
	return in.Find(named)
}

// A trace is what the first pass learns.
type trace struct {
	in       *input.Input
	fileOf   map[int]string // by rank
	old      bool           // of SimGrid 3.19 or before, which has no tags
	recorded bool           // rather than written by hand
	lossy    bool           // some sends may have left no line
	// full and short say that some gather or scatter has all its arguments, or one less.
	full, short bool
	balances    map[pair]balance

	world        *lower.Comm
	flopPS       float64
	unwaited     int64 // receives
	guessedSends int64
	derived      int64 // calls with a datatype whose size is lost
	// doubtfulTargets counts the one-sided calls whose window may have fewer ranks than the world.
	doubtfulTargets int64
}

// Read puts the calls of a trace in a call spool. found is an index, a whole trace, or the files of all ranks.
// flopRate is the hosts' speed in flop/s.
func Read(in *input.Input, found []string, flopRate float64, out *callspool.Spool) error {
	t := &trace{in: in, flopPS: 1e12 / flopRate}
	paths, err := t.files(found)
	if err != nil {
		return err
	}
	if err := t.survey(paths); err != nil {
		return err
	}
	if len(t.fileOf) == 1 && paths[0] == in.Path && recordedName.MatchString(input.BaseName(in.Path)) {
		paths, err = in.Series(in.Path)
		if err == nil {
			err = t.survey(paths)
		}
		if err != nil {
			return err
		}
	}
	ranks := len(t.fileOf)
	for rank := range max(ranks, 1) {
		if t.fileOf[rank] == "" {
			return fmt.Errorf("%s has no line of rank %d: give the index of all ranks' files, "+
				"and each rank at least its init", in.Path, rank)
		}
	}
	t.world = lower.World(ranks)
	out.Start(ranks, "give all ranks of a run that ends normally; "+
		"SimGrid's format cannot hold collectives on other communicators than the world, "+
		"so record such a program with another tracer")
	return t.translate(paths, out)
}

// files returns the files that hold actions: those that an index among found lists, or else found itself.
func (t *trace) files(found []string) (paths []string, err error) {
	var indexes []string
	for _, path := range found {
		head, err := t.in.Head(path)
		if err != nil {
			return nil, err
		} else if !isTrace(head) && isIndex(t.in, head) {
			indexes = append(indexes, path)
		}
	}
	if len(indexes) == 0 {
		return found, nil
	} else if len(indexes) > 1 {
		return nil, fmt.Errorf("%s holds several SimGrid traces (%s and %s): name the index of one",
			t.in.Path, indexes[0], indexes[1])
	}
	err = t.in.EachLine(indexes[0], func(text []byte, _ int64) error {
		named := string(bytes.TrimSpace(text))
		path := find(t.in, indexes[0], named)
		if path == "" {
			return fmt.Errorf("there is no file %s: copy the folder of the ranks' files along with this index",
				input.Quote(named))
		}
		paths = append(paths, path)
		return nil
	})
	return paths, err
}

// eachAction visits the lines of a file, as words that are valid until it returns.
func (t *trace) eachAction(path string, visit func(rank int, words [][]byte, line int64) error) error {
	var words [][]byte
	return t.in.EachLine(path, func(text []byte, line int64) error {
		words = slices.AppendSeq(words[:0], bytes.FieldsSeq(text))
		if words[0][0] == '#' {
			return nil
		}
		rank, ok := smallNumber(words[0])
		if !ok {
			large, err := strconv.ParseUint(string(words[0]), 10, 31)
			rank, ok = int(large), err == nil
		}
		if !ok || len(words) < 2 {
			return fmt.Errorf("%s is not a rank and an action, as in \"0 send 1 0 1024\": correct it",
				input.Quote(text))
		}
		return visit(rank, words[1:], line)
	})
}

func (t *trace) translate(paths []string, out *callspool.Spool) error {
	for _, path := range paths {
		out.FromText(path)
		ranks := map[int]*rank{}
		err := t.eachAction(path, func(number int, words [][]byte, line int64) error {
			r := ranks[number]
			if r == nil {
				if t.fileOf[number] != path {
					return errors.New("the file has changed while it was read: convert it again")
				}
				r = newRank(t, number, out)
				ranks[number] = r
			}
			out.Position = line
			return r.act(words)
		})
		if err != nil {
			return err
		}
		for _, number := range slices.Sorted(maps.Keys(ranks)) {
			t.unwaited += ranks[number].waits.Open()
			t.guessedSends += ranks[number].waits.GuessedSends()
			if ranks[number].running && t.recorded {
				return fmt.Errorf("%s: rank %d has init but no finalize, so the file is cut short: "+
					"copy it again, or record a run that ends normally", path, number)
			}
		}
	}
	t.in.WarnCount(t.unwaited, "requests that no line waits for, as happens with MPI_Waitsome, "+
		"which the tracer leaves out, so the output lacks their waits")
	t.in.WarnCount(t.guessedSends, waitinfer.GuessedSendsWarning)
	t.in.WarnCount(t.derived, "calls with a derived datatype, whose size the trace lacks and is taken to be 1 byte")
	t.in.WarnCount(t.doubtfulTargets, "one-sided calls whose target is a rank of a window that the trace does not "+
		"describe, so it is right only if the window spans all ranks")
	return nil
}
