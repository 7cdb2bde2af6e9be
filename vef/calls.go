package vef

import (
	"bytes"
	"strings"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

// A rank's "#@ calls" lines go through its records in order and add what MPI knows and VEF3 does not: send modes,
// probes and events. docs/format.md gives their tokens. The writer and the loader both spool them as entries of three
// integers. An event is its EventKind, its offset in picoseconds and its message id. The other entries start with one
// of these negative tags.
const (
	recordsEntry = -1 // then a callFlags, and how many consecutive records have those flags
	lineEntry    = -2 // then the line number of the entries that follow, and 0
)

// callFlags is a record's SendMode, to which probeFlag may be added.
type callFlags uint8

const probeFlag callFlags = 8

// The letters of the tokens. modeLetters is indexed by SendMode, and eventLetters by EventKind.
const (
	modeLetters       = ".sbr"
	nonblockingLetter = 'i'
	probeLetter       = 'e' // for the message's envelope
	eventLetters      = "pwm"
)

const callsLayout = "#@ calls <task> <token> ..., with tokens such as . i*4 is p+3@120 w-2"

func (r *Record) callFlags() callFlags {
	if r.Probe {
		return callFlags(r.Mode) | probeFlag
	}
	return callFlags(r.Mode)
}

// callsFault returns why the record's Mode or Probe is invalid, or "" if both are valid.
func (r *Record) callsFault() string {
	switch {
	case r.Mode > Ready|Nonblocking, r.Mode != Standard && r.Collective:
		return "only a message has a send mode, which must be one of MPI's"
	case r.Probe && r.Dep != AfterReceive:
		return "only a record that waits for a message can be a probe"
	}
	return ""
}

// A callsLoader is the state of one rank's calls lines while they are read.
type callsLoader struct {
	lastID   int64 // the previous event's message; a token gives its own as a difference from this
	offsetPS int64 // of the last event before the coming record
	records  int64 // how many records the tokens have covered
	line     int64 // the rank's latest calls line, or 0 if it has none
	dangling bool  // events follow the last record that is listed
}

// readCalls parses a calls line and spools its tokens.
func (l *loader) readCalls(f *fields) {
	task := int(f.number("task", int64(l.header.Tasks-1)))
	if l.library != MPI {
		f.failf("no earlier line says %s library %s", annotationMark, MPI)
		return
	}
	c, entries := l.notes.calls.at(task), l.calls.at(task)
	c.line = l.reader.line
	entries.Put(lineEntry, c.line, 0)
	for f.fault == "" && f.more() {
		token := f.word("")
		if kind := strings.IndexByte(eventLetters, lowerCase(token[0])); kind >= 0 {
			c.readEvent(f, token, l.reader.clockPS)
			entries.Put(int64(kind), c.offsetPS, c.lastID)
		} else {
			flags, count := f.records(token)
			c.records, c.offsetPS, c.dangling = min(c.records+count, 2*maxBytes), 0, false
			entries.Put(recordsEntry, int64(flags), count)
		}
		entries.EndEntry(&l.store, l.blockBytes)
	}
}

func lowerCase(letter byte) byte { return letter | ('a' - 'A') }

// readEvent parses an event token such as p+3@120, and advances lastID and offsetPS to that event.
func (c *callsLoader) readEvent(f *fields, token []byte, clockPS int64) {
	change, delay, delayed := bytes.Cut(token[1:], []byte("@"))
	if len(change) < 2 || change[0] != '+' && change[0] != '-' {
		f.failf("the event %.40q lacks the signed change of its message id", token)
		return
	}
	step, okStep := parseDigits(change[1:])
	ticks, okTicks := parseDigits(delay)
	if !okStep || delayed && !okTicks || step > maxID || ticks > (maxTime-c.offsetPS)/clockPS {
		f.failf("the event %.40q has a number that is not whole, or too large", token)
		return
	}
	if change[0] == '-' {
		step = -step
	}
	c.lastID, c.offsetPS, c.dangling = c.lastID+step, c.offsetPS+ticks*clockPS, true
	if c.lastID < 0 || c.lastID > maxID {
		f.failf("the event %.40q leads to message id %d", token, c.lastID)
	}
}

// records parses a token such as is*4, which gives the flags of count consecutive records.
func (f *fields) records(token []byte) (flags callFlags, count int64) {
	letters, count := f.repeated(token)
	for _, letter := range letters {
		var flag callFlags
		switch mode := strings.IndexByte(modeLetters, lowerCase(letter)); {
		case letter == modeLetters[Standard]:
			continue
		case lowerCase(letter) == nonblockingLetter:
			flag = callFlags(Nonblocking)
		case lowerCase(letter) == probeLetter:
			flag = probeFlag
		case mode > 0 && SendMode(flags&^probeFlag).Base() == Standard:
			flag = callFlags(mode)
		default:
			f.failf("%.40q is neither an event nor a record with one send mode", token)
		}
		flags |= flag
	}
	return flags, count
}

// repeated splits a token such as 8*3 into what is repeated and how often.
func (f *fields) repeated(token []byte) (item []byte, count int64) {
	item, times, isRun := bytes.Cut(token, []byte("*"))
	count, ok := parseDigits(times)
	if len(item) == 0 || isRun && (!ok || count < 1 || count > maxBytes) {
		f.failf("%.40q must be an item, perhaps followed by * and a count from 1", token)
		return item, 0
	}
	return item, max(count, 1)
}

// checkCallsListed checks that the calls lines of each rank that has any cover exactly its records.
func (l *loader) checkCallsListed() error {
	for task := 0; l.library == MPI && task < l.header.Tasks; task++ {
		switch c, records := l.notes.calls.get(task), l.tasks.get(task).records; {
		case c.line == 0:
		case task >= l.Ranks():
			return l.errorf(c.line, "task %d is an agent, which makes no MPI calls: remove the line", task)
		case c.records != records || c.dangling:
			return l.errorf(c.line, "task %d has %d records, but its calls list %d, and must end with the last: "+
				"convert the trace again, or correct them", task, records, c.records)
		}
	}
	return nil
}

// A callsCursor adds a rank's calls to its steps.
type callsCursor struct {
	entries spool.Cursor
	flags   callFlags
	left    int64 // records that still have those flags
	line    int64
}

// annotate fills in the next step's Mode, Probe and Events. Without calls lines they stay zero.
func (c *callsCursor) annotate(s *Step) error {
	for c.left == 0 {
		if more, err := c.entries.NextEntry(); !more {
			return err
		}
		var entry [3]int64
		c.entries.Fill(entry[:])
		switch entry[0] {
		case recordsEntry:
			c.flags, c.left = callFlags(entry[1]), entry[2]
		case lineEntry:
			c.line = entry[1]
		default:
			s.Events = append(s.Events, Event{Kind: EventKind(entry[0]), OffsetPS: entry[1], ID: entry[2]})
		}
	}
	c.left--
	s.Mode, s.Probe = SendMode(c.flags&^probeFlag), c.flags&probeFlag != 0
	return nil
}
