package vef

import (
	"bufio"
	"fmt"
)

const (
	recordedLayout = "#@ recorded <rank> <its time in ps> <the part of that inside the library>"
	nodesLayout    = "#@ nodes <node>[*<ranks>] ..."

	nodeRunsPerLine = 64
)

// A Recording describes the run from which a trace was made. Each list has an entry for
// every rank, or is nil if the tracer does not say.
type Recording struct {
	Times []RecordedTime // by rank
	// Nodes gives the node on which each rank ran. Nodes are numbered from 0, in the order of their first ranks.
	Nodes []int
}

// A RecordedTime says how long one rank ran in the traced run.
type RecordedTime struct {
	// DurationPS is the wall-clock time of the part of the run that the rank's records cover.
	DurationPS int64
	// InsidePS is the part of DurationPS spent inside MPI or GASNet. The rest is the computation in the records.
	InsidePS int64
}

// DurationPS returns how long the run took, which is the time of its slowest rank. It is 0 if Times is nil.
func (r Recording) DurationPS() (longest int64) {
	for _, t := range r.Times {
		longest = max(longest, t.DurationPS)
	}
	return longest
}

// InsidePS returns the ranks' mean time inside the library, rounded down.
func (r Recording) InsidePS() int64 {
	var quotients, remainders int64 // since the sum itself may pass 2^63
	ranks := max(int64(len(r.Times)), 1)
	for _, t := range r.Times {
		quotients += t.InsidePS / ranks
		remainders += t.InsidePS % ranks
	}
	return quotients + remainders/ranks
}

// NodeSizes returns how many ranks ran on each node.
func (r Recording) NodeSizes() (sizes []int) {
	for _, node := range r.Nodes {
		if node == len(sizes) {
			sizes = append(sizes, 0)
		}
		sizes[node]++
	}
	return sizes
}

// NumberNodes takes the name of each rank's node, and returns the numbers for [Recording.Nodes].
func NumberNodes[Name comparable](names []Name) (nodes []int) {
	numbers := map[Name]int{}
	for _, name := range names {
		if _, known := numbers[name]; !known {
			numbers[name] = len(numbers)
		}
		nodes = append(nodes, numbers[name])
	}
	return nodes
}

// Recording returns what the trace says about the run that was traced. The caller must not change its lists.
func (t *Trace) Recording() Recording { return t.recording }

// SetRecording describes the run that was traced. Each list must be nil or have an entry for every rank. It may be
// called at any time before Encode or Save. The Writer keeps r.Times, so the caller must not change that list.
func (w *Writer) SetRecording(r Recording) error {
	if r.Times != nil && len(r.Times) != w.ranks || r.Nodes != nil && len(r.Nodes) != w.ranks {
		return fmt.Errorf("the recording has %d times and %d nodes, but the trace has %d ranks",
			len(r.Times), len(r.Nodes), w.ranks)
	}
	for rank, t := range r.Times {
		if t.DurationPS > maxTime { // it may have saturated, and so is not quoted
			return fmt.Errorf("rank %d ran for over 2^61 ps, which is 26 days and the most that VEF holds", rank)
		}
		if t.InsidePS < 0 || t.InsidePS > t.DurationPS {
			return fmt.Errorf("rank %d ran for %d ps, %d of them inside the library, but VEF holds only 0 to %d",
				rank, t.DurationPS, t.InsidePS, int64(maxTime))
		}
	}
	w.recording = Recording{r.Times, NumberNodes(r.Nodes)}
	return nil
}

// encodeRecording writes the "recorded" and "nodes" annotations. Write errors show in the caller's Flush.
func (w *Writer) encodeRecording(text *bufio.Writer) {
	for rank, t := range w.recording.Times {
		fmt.Fprintln(text, annotationMark, "recorded", rank, t.DurationPS, t.InsidePS)
	}
	for nodes := w.recording.Nodes; len(nodes) > 0; {
		line := append(text.AvailableBuffer(), annotationMark+" nodes "...)
		for i := 0; len(nodes) > 0 && i < nodeRunsPerLine; i++ {
			run := 1
			for run < len(nodes) && nodes[run] == nodes[0] {
				run++
			}
			line, nodes = appendRepeat(appendField(line, int64(nodes[0])), int64(run)), nodes[run:]
		}
		line[len(line)-1] = '\n'
		_, _ = text.Write(line)
	}
}

// A recordingLoader holds the last line of each of the two annotations, for errors.
type recordingLoader struct{ timesLine, nodesLine int64 }

func (l *loader) readRecorded(f *fields) {
	rank := int(f.number("rank", int64(l.header.Tasks-1)))
	t := RecordedTime{DurationPS: f.number("time", maxTime), InsidePS: f.number("time inside the library", maxTime)}
	if next := len(l.recording.Times); rank != next {
		f.failf("this is rank %d, but rank %d is next: give each rank one line, in order", rank, next)
	}
	if t.InsidePS > t.DurationPS {
		f.failf("the time inside the library is %d, but must be a part of the rank's %d", t.InsidePS, t.DurationPS)
	}
	l.recording.Times, l.notes.recording.timesLine = append(l.recording.Times, t), l.reader.line
}

func (l *loader) readNodes(f *fields) {
	for first := true; f.fault == "" && (first || f.more()); first = false {
		word, count := f.repeated(f.word("nodes"))
		node, ok := parseDigits(word)
		switch {
		case !ok || node > maxID:
			f.failf("the node is %.40q, but must be a whole number from 0 to %d", word, int64(maxID))
		case count > int64(l.header.Tasks-len(l.recording.Nodes)):
			f.failf("there are more nodes than the trace's %d tasks: list one for each rank", l.header.Tasks)
		default:
			for range count {
				l.recording.Nodes = append(l.recording.Nodes, int(node))
			}
		}
	}
	l.notes.recording.nodesLine = l.reader.line
}

// closeRecording checks that the recorded times and nodes cover exactly the ranks. It must run after the agents are
// known, since they determine the number of ranks.
func (l *loader) closeRecording() error {
	r, lines := &l.recording, l.notes.recording
	if r.Times != nil && len(r.Times) != l.Ranks() {
		return l.errorf(lines.timesLine, "the trace has %d ranks, but recorded times for %d: "+
			"give each rank one line, and agents none", l.Ranks(), len(r.Times))
	}
	if r.Nodes != nil && len(r.Nodes) != l.Ranks() {
		return l.errorf(lines.nodesLine, "the trace has %d ranks, but nodes for %d: "+
			"list one for each rank, and none for agents", l.Ranks(), len(r.Nodes))
	}
	r.Nodes = NumberNodes(r.Nodes)
	return nil
}
