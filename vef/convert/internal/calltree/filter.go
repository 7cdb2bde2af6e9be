package calltree

import "github.com/vefkit/vefkit/vef/convert/internal/lower"

// Read implements lower.Source.
func (s *selection) Read(rank int) lower.Reader {
	return &filter{Reader: s.RecordedSource.Read(rank), tree: s.tree, early: s.begins[rank]}
}

// A filter passes on a rank's calls, with the marks of the kept regions only.
//
// Wherever the rank would have one Compute call without its marks, it gets one with them too, if need be of no time.
// So the lowering takes the same steps, and settles races alike, whichever regions are kept.
type filter struct {
	lower.Reader
	tree  *tree
	stack stack
	early bool // the program's beginning is yet to come

	entered int // how many of the frames have been passed on, or left out
	leaving int // how many frames the latest exit has yet to end

	pendingPS int64 // computation that has not been passed on
	computed  bool  // some mark has had computation since the last Compute call

	held    *lower.Call // the call, or the error, that follows the Compute call just returned
	heldErr error
	made    lower.Call
}

func (f *filter) Next() (*lower.Call, error) {
	if c, err := f.held, f.heldErr; c != nil || err != nil {
		f.held = nil
		return c, err
	}
	for {
		if kind, region := f.nextMark(); region != nil {
			return f.make(kind, region.name), nil
		}
		c, err := f.Reader.Next()
		if err == nil && (c.Kind == lower.Enter || c.Kind == lower.Leave) {
			f.follow(c)
			continue
		}
		f.early = f.early && (err != nil || c.Kind != lower.Begin)
		if !f.computed {
			return c, err
		}
		if err == nil && c.Kind == lower.Compute {
			f.addTime(c.TimePS)
		} else {
			f.held, f.heldErr = c, err
		}
		f.computed = false
		return f.make(lower.Compute, ""), nil
	}
}

func (f *filter) follow(mark *lower.Call) {
	f.addTime(mark.TimePS)
	if mark.Kind == lower.Enter {
		f.stack.push(f.tree, mark.Name, totals{})
	} else {
		f.leaving = len(f.stack) - f.stack.lengthAfter(mark.Name)
	}
}

// addTime adds to pendingPS, which saturates far above what VEF holds.
func (f *filter) addTime(ps int64) {
	f.pendingPS += min(ps, 1<<62-f.pendingPS)
	f.computed = f.computed || ps > 0
}

// nextMark returns the next entry or exit of a kept region that the stack has yet to show, or a nil region.
func (f *filter) nextMark() (lower.Kind, *node) {
	for f.leaving > 0 {
		region := f.stack.pop().region
		f.leaving, f.entered = f.leaving-1, min(f.entered, len(f.stack))
		if region != nil && region.kept && !f.early {
			return lower.Leave, region
		}
	}
	for f.entered < len(f.stack) && !f.early {
		f.entered++
		if region := f.stack[f.entered-1].region; region != nil && region.kept {
			return lower.Enter, region
		}
	}
	return lower.Other, nil
}

// make returns a call that carries the pending computation.
func (f *filter) make(kind lower.Kind, name string) *lower.Call {
	f.made.Kind, f.made.Name, f.made.TimePS, f.pendingPS = kind, name, f.pendingPS, 0
	return &f.made
}
