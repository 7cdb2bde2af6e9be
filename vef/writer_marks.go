package vef

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

// A marksWriter spools one rank's marks. Open posts that find no message are left out of the trace, so which events
// precede a mark is known only at the end. Its entries therefore count all the rank's events so far: a mark's those
// before it, and a recordsEntry's, as its last integer, those of the records before the coming one.
type marksWriter struct {
	entries   spool.Stream
	innermost int
	offsetPS  int64 // of the latest mark before the coming record, or 0
	listed    int64 // the records that the entries cover
	used      bool  // the rank has a mark
}

// AddMark makes a rank enter or leave a region during the computation before its next record, which the caller must
// then write. Marks and events must be added in the order in which they happen, so their offsets must not decrease,
// nor exceed the record's TimePS. That order gives m.AfterEvents, which is ignored. An entry's Occurrence may be 0 for
// the one after the rank's previous; any other must be higher than that previous one. An exit's is ignored.
func (w *Writer) AddMark(task int, m Mark) error {
	if task < 0 || task >= w.ranks {
		return fmt.Errorf("task %d cannot have marks: only ranks do", task)
	}
	if w.marks == nil {
		w.marks = make([]marksWriter, w.ranks)
		for i := range w.marks {
			w.marks[i].innermost = NoRegion
		}
	}
	marks, calls := &w.marks[task], &callsWriter{}
	if w.calls != nil {
		calls = &w.calls[task]
	}
	innermost, err := w.tree.after(&m, marks.innermost)
	switch earliest := max(marks.offsetPS, calls.offsetPS); {
	case err != nil:
		return fmt.Errorf("rank %d %w", task, err)
	case m.OffsetPS > maxTime:
		return overLimit("mark's time in picoseconds", maxTime)
	case m.OffsetPS < earliest:
		return fmt.Errorf("the mark's time in picoseconds is %d, but must be at least %d", m.OffsetPS, earliest)
	case m.Occurrence < 0 || m.Occurrence > maxBytes:
		return fmt.Errorf("the mark's occurrence is %d, but VEF holds only 1 to %d", m.Occurrence, int64(maxBytes))
	}
	if passed := w.written[task] - marks.listed; passed > 0 {
		marks.entries.Put(recordsEntry, passed, 0, 0, calls.earlier)
		marks.listed += passed
	}
	kind := int64(leaveEntry)
	if m.Enter {
		kind = enterEntry
	}
	marks.entries.Put(kind, int64(m.Region), m.OffsetPS, m.Occurrence, calls.events)
	marks.entries.EndEntry(&w.store, spool.BlockBytes(w.ranks))
	marks.innermost, marks.offsetPS, marks.used, calls.offsetPS = innermost, m.OffsetPS, true, m.OffsetPS
	w.needsPicoseconds = w.needsPicoseconds || m.OffsetPS%nanosecondPS != 0
	return nil
}

// endMarks checks that the marks before a rank's record lie within its time.
func (w *Writer) endMarks(r *Record) error {
	marks := &w.marks[r.Task]
	if marks.offsetPS > r.TimePS {
		return fmt.Errorf("a mark lies %d ps into a record whose time is %d ps", marks.offsetPS, r.TimePS)
	}
	marks.offsetPS = 0
	return nil
}

// encodeMarks writes a rank's marks lines, if it has any marks.
func (w *Writer) encodeMarks(ctx context.Context, text *bufio.Writer, task int) error {
	marks := &w.marks[task]
	if !marks.used {
		return nil
	}
	last := w.written[task] - marks.listed
	if last == 0 {
		return fmt.Errorf("rank %d has marks after its last record: write a marker to carry them", task)
	}
	tokens := marksEncoder{picoseconds: w.needsPicoseconds, occurrences: map[int64]int64{}}
	if w.calls != nil {
		tokens.calls = w.calls[task].entries.Open(&w.store)
	}
	entries := marks.entries.Open(&w.store)
	more, err := entries.NextEntry()
	for more && ctx.Err() == nil {
		line := appendField(append(text.AvailableBuffer(), annotationMark+" marks "...), int64(task))
		for i := 0; more && i < tokensPerLine; i++ {
			var entry marksEntry
			entries.Fill(entry[:])
			line = tokens.append(line, entry)
			more, err = entries.NextEntry()
		}
		if !more {
			line = appendRepeat(append(line, ". "...), last)
		}
		line[len(line)-1] = '\n'
		_, _ = text.Write(line)
	}
	return errors.Join(err, tokens.err, ctx.Err())
}

// A marksEncoder turns a rank's entries into tokens.
type marksEncoder struct {
	picoseconds bool // the file's unit of time is the picosecond, not the nanosecond
	offsetPS    int64
	occurrences map[int64]int64 // by region: the latest
	calls       spool.Cursor    // over the entries of the rank's callsWriter
	events      int64           // how many events that cursor has passed
	err         error           // the first failure to read it
}

// append appends an entry's tokens, each with a space.
func (e *marksEncoder) append(b []byte, entry marksEntry) []byte {
	events := e.passEvents(entry[4])
	if entry[0] == recordsEntry {
		e.offsetPS = 0
		return appendRepeat(append(b, ". "...), entry[1])
	}
	if events > 0 {
		b = appendRepeat(append(b, "e "...), events)
	}
	region, offsetPS, occurrence := entry[1], entry[2], entry[3]
	if entry[0] == enterEntry {
		b = appendField(append(b, '+'), region)
		e.occurrences[region]++
		if occurrence != 0 && occurrence != e.occurrences[region] {
			b[len(b)-1], e.occurrences[region] = '=', occurrence
			b = appendField(b, occurrence)
		}
	} else {
		b = append(b, "- "...)
	}
	b = appendDelay(b, offsetPS-e.offsetPS, e.picoseconds)
	e.offsetPS = offsetPS
	return b
}

// passEvents reads the calls until total events have passed, and returns how many of those that it read are written.
func (e *marksEncoder) passEvents(total int64) (written int64) {
	for e.events < total {
		more, err := e.calls.NextEntry()
		if !more {
			e.err = err
			break
		}
		var call [3]int64
		e.calls.Fill(call[:])
		if call[0] == recordsEntry {
			continue
		}
		e.events++
		if call[2] != unmatched {
			written++
		}
	}
	return written
}
