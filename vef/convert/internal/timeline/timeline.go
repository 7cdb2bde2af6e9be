// Package timeline describes each task of a converted trace in one line, for tests to compare. The notation does
// not depend on message ids.
// A message is known by its size:
//
//	+5                 computation, in nanoseconds
//	>1:11              a send of 11 bytes to task 1; before it i if non-blocking, and s, b or r for its mode
//	<11 ?11            a wait for that message, and a probe
//	post:11            the events Post,
//	done:11            Complete
//	take:11            and ReceiveProbed
//	barrier            a collective
//	alltoallv[1:7 2:3] with the blocks that the task sends
//	reduce_scatter[3]  with the task's own block
//	halo{ }            the entry into a region, and the exit from it
//
// Markers are left out.
package timeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/vefkit/vefkit/vef"
)

// Describe checks the text of a trace and returns each task's timeline. It is an error if a wait comes before its
// message in the file.
func Describe(ctx context.Context, text string) ([]string, error) {
	sizes, err := messageSizes(text)
	if err != nil {
		return nil, err
	}
	trace, err := vef.Load(ctx, strings.NewReader(text), "output")
	if err != nil {
		return nil, err
	}
	defer trace.Close()
	timelines := make([]string, trace.Header().Tasks)
	for task := range timelines {
		var words []string
		var step vef.Step
		program := trace.Program(task)
		for err = program.Next(&step); err == nil; err = program.Next(&step) {
			words = append(words, describeStep(&step, sizes, trace.Regions())...)
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
		timelines[task] = strings.Join(words, " ")
	}
	return timelines, nil
}

func messageSizes(text string) (map[int64]int64, error) {
	in, err := vef.NewReader(strings.NewReader(text), "output")
	if err != nil {
		return nil, err
	}
	sizes := map[int64]int64{}
	for {
		r, err := in.Read()
		if errors.Is(err, io.EOF) {
			return sizes, nil
		} else if err != nil {
			return nil, err
		}
		if _, sent := sizes[r.DepID]; r.Dep == vef.AfterReceive && !sent {
			return nil, fmt.Errorf("task %d waits for message %d before the file has it", r.Task, r.DepID)
		}
		if !r.Collective {
			sizes[r.ID] = r.Bytes
		}
	}
}

func describeStep(s *vef.Step, sizes map[int64]int64, regions []vef.Region) (words []string) {
	say := func(format string, args ...any) { words = append(words, fmt.Sprintf(format, args...)) }
	var describedPS int64
	computeUntil := func(ps int64) {
		if ps > describedPS {
			say("+%d", (ps-describedPS)/1000)
		}
		describedPS = ps
	}
	if s.Probe {
		say("?%d", sizes[s.DepID])
	} else if s.Dep == vef.AfterReceive {
		say("<%d", sizes[s.DepID])
	}
	marks := s.Marks
	passMarks := func(events int) {
		for ; len(marks) > 0 && marks[0].AfterEvents <= events; marks = marks[1:] {
			computeUntil(marks[0].OffsetPS)
			if marks[0].Enter {
				say("%s{", regions[marks[0].Region].Name)
			} else {
				say("}")
			}
		}
	}
	for i, e := range s.Events {
		passMarks(i)
		computeUntil(e.OffsetPS)
		kind := [...]string{vef.Post: "post", vef.Complete: "done", vef.ReceiveProbed: "take"}[e.Kind]
		say("%s:%d", kind, sizes[e.ID])
	}
	passMarks(len(s.Events))
	computeUntil(s.TimePS)
	switch {
	case s.IsMarker():
	case !s.Collective:
		mode := [...]string{vef.Synchronous: "s", vef.Buffered: "b", vef.Ready: "r"}[s.Mode.Base()]
		if !s.Mode.Blocks() {
			mode = "i" + mode
		}
		say("%s>%d:%d", mode, s.Dst, s.Bytes)
	case s.Op == vef.Alltoallv:
		var blocks []string
		for _, b := range s.Call.Sends {
			blocks = append(blocks, fmt.Sprint(b.Peer, ":", b.Bytes))
		}
		say("%v%v", s.Op, blocks)
	case s.Op == vef.ReduceScatter && s.Call.Shares != nil:
		say("%v[%d]", s.Op, s.Call.Shares[s.Call.Rank])
	case s.Op == vef.ReduceScatter:
		say("%v[%d]", s.Op, s.Call.Bytes)
	default:
		say("%v", s.Op)
	}
	return words
}
