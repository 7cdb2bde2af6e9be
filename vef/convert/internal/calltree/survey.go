package calltree

import (
	"context"
	"errors"
	"io"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// totals measure a part of the program. They only rank regions, and as floats they cannot overflow.
type totals struct {
	computePS float64
	calls     float64 // that communicate
}

func communicates(c *lower.Call) bool {
	switch c.Kind {
	case lower.Other, lower.Compute, lower.Elapsed, lower.Begin, lower.Enter, lower.Leave, lower.Free:
		return false
	}
	return true
}

// hasBegin reports whether a Begin precedes the reader's first communication. An error shows in the next pass.
func hasBegin(r lower.Reader) bool {
	for {
		if c, err := r.Next(); err != nil || communicates(c) {
			return false
		} else if c.Kind == lower.Begin {
			return true
		}
	}
}

// A surveyor adds one rank to the tree.
type surveyor struct {
	*selection
	stack stack
	done  totals // since the program's beginning
	early bool   // that beginning is yet to come
	first int    // how many of the frames have been open since then
}

func (s *selection) survey(ctx context.Context, rank int) error {
	s.begins[rank] = hasBegin(s.RecordedSource.Read(rank))
	v, r := surveyor{selection: s, early: s.begins[rank]}, s.RecordedSource.Read(rank)
	for calls := 0; calls%(1<<16) != 0 || ctx.Err() == nil; calls++ {
		c, err := r.Next()
		if errors.Is(err, io.EOF) {
			v.finish()
			s.tree.complete = rank == len(s.begins)-1
			return nil
		} else if err != nil {
			return err
		}
		v.add(c)
	}
	return ctx.Err()
}

func (v *surveyor) add(c *lower.Call) {
	if !v.early {
		v.done.computePS += float64(c.TimePS)
	}
	switch {
	case c.Kind == lower.Enter:
		v.stack.push(v.tree, c.Name, v.done)
	case c.Kind == lower.Leave:
		length := v.stack.lengthAfter(c.Name)
		if length != len(v.stack)-1 {
			v.misnested++
		}
		v.leaveUntil(length)
	case c.Kind == lower.Begin && v.early:
		v.early, v.first = false, len(v.stack)
	case communicates(c):
		v.done.calls++
		if c.Kind == lower.Send || c.Kind == lower.Access || c.Kind == lower.Collective {
			v.transfers++
		}
	}
}

func (v *surveyor) leaveUntil(length int) {
	for len(v.stack) > length {
		if f := v.stack.pop(); f.region != nil && !v.early {
			f.region.occurrences++
			f.region.computePS += v.done.computePS - f.before.computePS
			f.region.calls += v.done.calls - f.before.calls
		}
	}
	v.first = min(v.first, length)
}

func (v *surveyor) finish() {
	for _, f := range v.stack[:v.first] {
		if f.region != nil {
			f.region.wholeRuns++
		}
	}
	v.leaveUntil(0)
	v.tree.root.computePS += v.done.computePS
	v.tree.root.calls += v.done.calls
}
