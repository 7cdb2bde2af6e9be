package vef

import (
	"errors"
	"fmt"
)

const startsLayout = "#@ starts <first in ps> <last in ps>"

// Starts gives the times at which the first and the last component of a generated trace start. The records do not show
// them, since a task's first time holds its component's start and its first computation as one sum. The zero value
// means that all start at once, at time 0.
type Starts struct{ FirstPS, LastPS int64 }

// Starts returns when the trace's components start.
func (t *Trace) Starts() Starts { return t.starts }

// SetStarts says when the trace's components start. It may be called at any time before Encode or Save.
func (w *Writer) SetStarts(starts Starts) error {
	if fault := starts.fault(); fault != "" {
		return errors.New(fault)
	}
	w.starts = starts
	return nil
}

// fault returns why the format cannot hold the starts, or "" if it can.
func (s Starts) fault() string {
	if s.FirstPS < 0 || s.FirstPS > s.LastPS || s.LastPS > maxTime {
		return fmt.Sprintf("the first start is at %d and the last at %d, but they must be in order, within 0 to %d",
			s.FirstPS, s.LastPS, int64(maxTime))
	}
	return ""
}

func (l *loader) readStarts(f *fields) {
	if l.starts != (Starts{}) {
		f.failf("an earlier line already gives the starts")
	}
	l.starts = Starts{f.number("first", maxTime), f.number("last", maxTime)}
	if fault := l.starts.fault(); fault != "" {
		f.failf("%s", fault)
	}
}
