package lower

import (
	"cmp"
	"errors"
	"fmt"
)

// A Report counts what the source held, summed over its ranks.
type Report struct {
	Sends, SendBytes        int64
	OneSided, OneSidedBytes int64
	// These count calls by name.
	Collectives, Asides, Skipped map[string]int64
	// CollectiveBytes adds up the inputs of the collective calls, by name. It is nil except for traces of GPUs.
	CollectiveBytes map[string]int64
	// Guesses counts the receives from any source whose sender had to be chosen.
	Guesses  int64
	Agents   int // the tasks of the output that are no ranks
	Warnings []string
	// ComputePS holds the computation in each rank's records, in the order of the ranks. It is not summed.
	ComputePS []int64
	Regions   []RegionCount // by the output's index
}

// NewReport returns a report of nothing.
func NewReport() Report {
	return Report{Collectives: map[string]int64{}, Asides: map[string]int64{}, Skipped: map[string]int64{}}
}

func (report *Report) count(c *Call) error {
	switch {
	case c.Aside != "":
		if c.Skipped == "" && c.Kind != Post {
			report.Asides[c.Aside]++
		}
	case c.Kind == Send:
		report.Sends++
		report.SendBytes += c.Bytes
	case c.Kind == Access:
		report.OneSided++
		report.OneSidedBytes += cmp.Or(c.Bytes, c.RecvBytes)
	case c.Kind == Collective:
		report.Collectives[c.Name]++
	}
	if c.Skipped != "" {
		report.Skipped[c.Skipped]++
	}
	if report.SendBytes < 0 || report.OneSidedBytes < 0 {
		return errors.New("the calls add up to more than 2^63 bytes: the trace is damaged, so copy or record it again")
	}
	return nil
}

// A tally counts an irregularity and remembers where it first occurred.
type tally struct {
	count int64
	first string
}

func (t *tally) add(r *rank) {
	if t.count == 0 {
		t.first = r.reader.Place()
	}
	t.count++
}

func (t *tally) addAt(place string) { t.count, t.first = t.count+1, cmp.Or(t.first, place) }

// finish checks what is left over when all ranks are done.
func (l *lowering) finish() (Report, error) {
	var open *openCollective
	for m := range l.openCollectives {
		if open == nil || m.firstPlace < open.firstPlace {
			open = m
		}
	}
	if open != nil {
		return Report{}, fmt.Errorf("%s: only %d of the %d ranks have this %s: %s",
			open.firstPlace, open.arrived, len(open.parts), open.name, l.source.Remedy())
	}
	var unreceived, unwaited int
	for _, r := range l.ranks {
		l.report.ComputePS = append(l.report.ComputePS, r.allComputePS)
		unreceived += r.arrivals.Len()
		unwaited += r.unmatched
	}
	warn := func(text string, count int64, first string) {
		if first != "" {
			first = ", the first at " + first
		}
		if count > 0 {
			l.report.Warnings = append(l.report.Warnings, fmt.Sprintf("%s: %d%s", text, count, first))
		}
	}
	warn("receives dropped for want of a send", l.unsent.count+int64(unwaited), l.unsent.first)
	warn("probes dropped for want of a message", l.unfound.count, l.unfound.first)
	warn("receives from any source taken to be from MPI_PROC_NULL, for want of a send", l.nulls.count, l.nulls.first)
	warn("sends that no rank receives, which are sent all the same", int64(unreceived), "")
	warn("receives from any source whose sender is not recorded and was guessed", l.report.Guesses, "")
	warn("collective calls given the size of the first rank's, from which theirs differs",
		l.resized.count, l.resized.first)
	warn("collective calls that must return before other ranks enter", l.overtaken.count, l.overtaken.first)
	warn("alltoallv calls whose ranks receive another total than they send, so the received ones were scaled",
		l.unbalanced.count, l.unbalanced.first)
	warn("waits left out, since what they seem to wait for can only come later", l.postponed.count, l.postponed.first)
	warn("locks granted while held, since the holder can only release them later", l.forced.count, l.forced.first)
	return l.report, nil
}
