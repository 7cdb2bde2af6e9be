package vef

import (
	"errors"
	"fmt"
)

const windowLayout = "#@ window <start in ps> <end in ps>"

// A Window is the time over which a generated trace offers its load. The records do not show it, since the first
// message comes after its start and the last before its end. The zero value stands for none.
type Window struct{ StartPS, EndPS int64 }

// Window returns the time over which the trace offers its load, if it says.
func (t *Trace) Window() Window { return t.window }

// SetWindow says over what time the trace offers its load. It may be called at any time before Encode or Save.
func (w *Writer) SetWindow(window Window) error {
	if fault := window.fault(); fault != "" {
		return errors.New(fault)
	}
	w.window = window
	return nil
}

// fault returns why the format cannot hold the window, or "" if it can.
func (w Window) fault() string {
	if w.StartPS < 0 || w.StartPS >= w.EndPS || w.EndPS > maxTime {
		return fmt.Sprintf("the window runs from %d to %d, but must rise, within 0 to %d",
			w.StartPS, w.EndPS, int64(maxTime))
	}
	return ""
}

func (l *loader) readWindow(f *fields) {
	if l.window != (Window{}) {
		f.failf("an earlier line already gives the window")
	}
	l.window = Window{f.number("start", maxTime), f.number("end", maxTime)}
	if fault := l.window.fault(); fault != "" {
		f.failf("%s", fault)
	}
}
