package vef

import (
	"bytes"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

// A rank's "#@ marks" lines go through its records in order, and say where it enters and leaves regions.
// docs/format.md gives their tokens. The writer and the loader both spool them as entries of five integers. A mark is
// enterEntry or leaveEntry, its region, its offset in picoseconds, its occurrence and a count of events. The other
// entries are recordsEntry with a count of records, and lineEntry with a line number, each padded with zeros.
const (
	leaveEntry = 0
	enterEntry = 1
)

type marksEntry = [5]int64

const (
	marksLayout = "#@ marks <rank> <token> ..., with tokens such as +0 +1@120 .*4 e -@35"
	marksRemedy = ": convert the trace again, or correct the marks"
)

// A marksLoader is the state of the rank whose marks lines are being read. Each rank's lines stand together, so one
// serves them all in turn.
type marksLoader struct {
	task     int
	line     int64 // the rank's latest marks line, or 0 before any rank's first
	records  int64 // how many records the tokens have covered
	dangling bool  // tokens follow the last record that is listed
	// The offset of the latest mark before the coming record, and how many of that record's events have passed.
	offsetPS, events int64
	innermost        int
	occurrences      map[int]int64 // by region: the rank's latest
}

// readMarks parses a marks line and spools its tokens. It returns a fault of the rank before, and leaves others in f.
func (l *loader) readMarks(f *fields) error {
	m, task := &l.notes.marks, int(f.number("rank", int64(l.header.Tasks-1)))
	if task < m.task {
		f.failf("the marks of rank %d follow those of rank %d: keep each rank's together, in rising order",
			task, m.task)
	}
	if f.fault != "" {
		return nil
	}
	if l.marks == nil {
		l.marks = newPaged[spool.Stream](l.header.Tasks)
	}
	if m.line == 0 || task > m.task {
		if err := l.checkMarksListed(); err != nil {
			return err
		}
		*m = marksLoader{task: task, innermost: NoRegion, occurrences: map[int]int64{}}
	}
	m.line = l.reader.line
	entries := l.marks.at(task)
	entries.Put(lineEntry, m.line, 0, 0, 0)
	for f.fault == "" && f.more() {
		token := f.word("")
		m.dangling = true
		if token[0] == '+' || token[0] == '-' {
			entry := m.readMark(f, token, &l.notes.tree, l.reader.clockPS)
			entries.Put(entry[:]...)
		} else if item, count := f.repeated(token); string(item) == "." {
			m.records, m.offsetPS, m.events, m.dangling = min(m.records+count, 2*maxBytes), 0, 0, false
			entries.Put(recordsEntry, count, 0, 0, 0)
		} else if bytes.EqualFold(item, []byte("e")) {
			m.events = min(m.events+count, maxBytes)
		} else {
			f.failf("%.40q is not a mark, a record or an event", token)
		}
		entries.EndEntry(&l.store, l.blockBytes)
	}
	return nil
}

// readMark parses a token such as +3=10@120 or -@35, and moves the rank into or out of the region.
func (m *marksLoader) readMark(f *fields, token []byte, tree *regionTree, clockPS int64) (entry marksEntry) {
	target, delay, delayed := bytes.Cut(token[1:], []byte("@"))
	ticks, ok := parseDigits(delay)
	if delayed && !ok || ticks > (maxTime-m.offsetPS)/clockPS {
		f.failf("the mark %.40q has a time that is not whole, or too large", token)
		return entry
	}
	m.offsetPS += ticks * clockPS
	mark, kind := Mark{Region: m.innermost, Enter: token[0] == '+'}, int64(leaveEntry)
	if mark.Enter {
		kind, mark.Region = enterEntry, m.readEntry(f, token, target)
	} else if len(target) > 0 {
		f.failf("the mark %.40q leaves the innermost region, so it takes no number", token)
	}
	innermost, err := tree.after(&mark, m.innermost)
	if err != nil {
		f.failf("at %.40q rank %d %v", token, m.task, err)
	}
	m.innermost = innermost
	return marksEntry{kind, int64(mark.Region), m.offsetPS, m.occurrences[mark.Region], m.events}
}

// readEntry parses the 3 or 3=10 of a token that enters a region, counts the occurrence, and returns the region.
func (m *marksLoader) readEntry(f *fields, token, target []byte) int {
	number, count, counted := bytes.Cut(target, []byte("="))
	region, okRegion := parseDigits(number)
	occurrence, okCount := parseDigits(count)
	if !okRegion || region >= maxRegions || counted && !okCount || occurrence > maxBytes {
		f.failf("the mark %.40q has a number that is missing, not whole, or too large", token)
		return 0
	}
	next := m.occurrences[int(region)] + 1
	if counted && occurrence < next {
		f.failf("the mark %.40q must have an occurrence of at least %d, since they rise from 1", token, next)
	}
	m.occurrences[int(region)] = max(occurrence, next)
	return int(region)
}

// checkMarksListed checks that the marks lines of the latest rank cover exactly its records.
func (l *loader) checkMarksListed() error {
	m := &l.notes.marks
	if records := l.tasks.get(m.task).records; m.line != 0 && (m.records != records || m.dangling) {
		return l.errorf(m.line, "task %d has %d records, but its marks list %d, and must end with the last"+marksRemedy,
			m.task, records, m.records)
	}
	return nil
}

// closeMarks checks the marks of the highest task that has any. It must run after the agents are known.
func (l *loader) closeMarks() error {
	if m := &l.notes.marks; m.line != 0 && m.task >= l.Ranks() {
		return l.errorf(m.line, "task %d is an agent, which is in no region: remove its marks", m.task)
	}
	return l.checkMarksListed()
}

// checkMarks checks a step's marks against its time and its events. line is the marks line that gave them.
func (l *loader) checkMarks(s *Step, line int64) error {
	for _, m := range s.Marks {
		switch before := m.AfterEvents; {
		case m.OffsetPS > s.TimePS:
			return l.errorf(line, "a mark lies beyond the time of its record, which is on line %d"+marksRemedy, s.Line)
		case before > len(s.Events):
			return l.errorf(line, "a mark follows %d events, but the record of line %d has %d"+marksRemedy,
				before, s.Line, len(s.Events))
		case before > 0 && s.Events[before-1].OffsetPS > m.OffsetPS,
			before < len(s.Events) && s.Events[before].OffsetPS < m.OffsetPS:
			return l.errorf(line, "a mark follows %d events of the record of line %d, which their times contradict"+
				marksRemedy, before, s.Line)
		}
	}
	return nil
}

// A marksCursor adds a rank's marks to its steps.
type marksCursor struct {
	entries spool.Cursor
	left    int64 // records that pass before the next entry is read
	line    int64
}

// annotate fills in the next step's Marks.
func (c *marksCursor) annotate(s *Step) error {
	for c.left == 0 {
		if more, err := c.entries.NextEntry(); !more {
			return err
		}
		var entry marksEntry
		c.entries.Fill(entry[:])
		switch entry[0] {
		case recordsEntry:
			c.left = entry[1]
		case lineEntry:
			c.line = entry[1]
		default:
			s.Marks = append(s.Marks, Mark{
				Region: int(entry[1]), Enter: entry[0] == enterEntry, OffsetPS: entry[2], Occurrence: entry[3],
				AfterEvents: int(entry[4]),
			})
		}
	}
	c.left--
	return nil
}
