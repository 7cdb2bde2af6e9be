package vef

import (
	"context"
	"errors"
	"io"

	"github.com/vefkit/vefkit/vef/support/idset"
)

// dependencyKey returns the recordKey of the record that r's AfterSend or AfterCollective dependency names.
func dependencyKey(r *Record) int64 { return recordKey(r.Dep == AfterCollective, r.DepID) }

// checkDependencies reads a task's spooled program and checks that each record waits for a message to this task, or
// for an earlier record of this task, and agrees with its annotations. inbound is scratch space: it must be empty,
// and is left empty unless there is an error.
func (l *loader) checkDependencies(ctx context.Context, task int, inbound *idset.Set) error {
	if err := l.eachInbound(task, func(id int64) { inbound.Add(id) }); err != nil {
		return err
	}
	var (
		program  = l.Program(task)
		s        Step
		previous = int64(-1)
		recalled = map[int64]int{} // by recordKey: how many later records may still depend on an earlier one
	)
	for ctx.Err() == nil {
		factsAt, err := program.next(&s)
		switch {
		case errors.Is(err, io.EOF):
			return errors.Join(l.eachInbound(task, inbound.Remove), l.requests.forget(l.Program(task)))
		case err == nil && program.calls != nil:
			err = l.requests.check(l, &s, program.calls.line, inbound)
		}
		if err == nil && len(s.Marks) > 0 {
			err = l.checkMarks(&s, program.marks.line)
		}
		if err == nil && s.Collective {
			err = l.checkBlocks(&s, factsAt)
		}
		if err != nil {
			return err
		}
		switch key := dependencyKey(&s.Record); {
		case s.Dep == AtTime:
		case s.Dep == AfterReceive:
			if !inbound.Has(s.DepID) {
				return l.badDependency(&s)
			}
		case key == previous:
		case recalled[key] == 0:
			return l.badDependency(&s)
		default:
			recalled[key]--
			if recalled[key] == 0 {
				delete(recalled, key)
			}
		}
		previous = recordKey(s.Collective, s.ID)
		if s.Recalls > 0 {
			recalled[previous] = s.Recalls
		}
	}
	return ctx.Err()
}

func (l *loader) eachInbound(task int, visit func(id int64)) error {
	for messages := l.Inbound(task); ; {
		id, _, err := messages.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(id)
	}
}

// badDependency returns the error for a step whose dependency can never be met.
func (l *loader) badDependency(s *Step) error {
	const remedy = ": correct the dependency, or add the missing line"
	switch {
	case s.Dep == AfterCollective:
		return l.errorf(s.Line, "task %d waits for G%d, in which it has no earlier part"+remedy, s.Task, s.DepID)
	case !l.messages.Has(s.DepID):
		return l.errorf(s.Line, "task %d waits for message %d, which no task sends"+remedy, s.Task, s.DepID)
	case s.Dep == AfterSend:
		return l.errorf(s.Line, "task %d waits until it has issued message %d, "+
			"which is not one of its earlier records"+remedy, s.Task, s.DepID)
	}
	return l.errorf(s.Line, "task %d waits for message %d, which is sent to another task"+remedy, s.Task, s.DepID)
}
