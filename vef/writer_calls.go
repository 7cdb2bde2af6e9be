package vef

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/vefkit/vefkit/vef/internal/spool"
)

const tokensPerLine = 64

// A callsWriter spools one rank's calls.
type callsWriter struct {
	entries spool.Stream
	// The current run: this many of the latest records have the same flags, and are not in entries yet.
	flags   callFlags
	records int64
	// offsetPS is the offset of the latest event or mark before the coming record, or 0.
	offsetPS int64
	// events counts all the rank's events so far, open posts included, and earlier those of its written records.
	events, earlier int64
	needed          bool // the rank has an event, a probe or a send other than MPI_Send
}

// An OpenPost is a [Post] event whose message is not known yet. [Writer.AddOpenPost] returns it, and
// [Writer.MatchPost] gives it a message.
type OpenPost struct {
	task int
	id   spool.Blank
}

// unmatched is the message id of an OpenPost until MatchPost is called.
const unmatched = -1

// SetLibrary says what kind of library the trace's program used. Only an [MPI] trace may have events, or records with
// a Mode or Probe. For MPI, SetLibrary must be called before the first record.
func (w *Writer) SetLibrary(library Library) {
	w.library, w.calls = library, nil
	if library == MPI {
		w.calls = make([]callsWriter, w.ranks)
	}
}

// AddEvent adds an event to the computation before the task's next record, which the caller must then write. The
// offsets of a record's events must not decrease, and must not exceed the record's TimePS.
func (w *Writer) AddEvent(task int, e Event) error {
	if e.Kind > ReceiveProbed || e.ID < 0 || e.ID > maxID {
		return fmt.Errorf("there can be no event of kind %d for message %d", e.Kind, e.ID)
	}
	c, err := w.beginEvent(task, e.OffsetPS)
	if err != nil {
		return err
	}
	c.entries.Put(int64(e.Kind), e.OffsetPS, e.ID)
	c.entries.EndEntry(&w.store, spool.BlockBytes(w.ranks))
	return nil
}

// AddOpenPost is [Writer.AddEvent] for a [Post] whose message is not known yet. The event is left out of the trace
// unless [Writer.MatchPost] gives it a message.
func (w *Writer) AddOpenPost(task int, offsetPS int64) (OpenPost, error) {
	c, err := w.beginEvent(task, offsetPS)
	if err != nil {
		return OpenPost{}, err
	}
	c.entries.Put(int64(Post), offsetPS)
	post := OpenPost{task, c.entries.PutBlank(unmatched)}
	c.entries.EndEntry(&w.store, spool.BlockBytes(w.ranks))
	return post, nil
}

// MatchPost names the message that an open post receives. It may be called at any time before Encode or Save.
func (w *Writer) MatchPost(post OpenPost, id int64) {
	w.calls[post.task].entries.FillBlank(&w.store, post.id, id)
}

func (w *Writer) beginEvent(task int, offsetPS int64) (*callsWriter, error) {
	if task < 0 || task >= len(w.calls) {
		return nil, fmt.Errorf("task %d cannot have events: only the ranks of an MPI trace do", task)
	}
	c := &w.calls[task]
	if offsetPS > maxTime {
		return nil, overLimit("event's time in picoseconds", maxTime)
	}
	if offsetPS < c.offsetPS {
		return nil, fmt.Errorf("the event's time in picoseconds is %d, but VEF holds only %d to %d",
			offsetPS, c.offsetPS, int64(maxTime))
	}
	c.endRun()
	c.offsetPS, c.events, c.needed = offsetPS, c.events+1, true
	w.needsPicoseconds = w.needsPicoseconds || offsetPS%nanosecondPS != 0
	return c, nil
}

// addCalls checks and spools a record's Mode and Probe.
func (w *Writer) addCalls(r *Record) error {
	flags := r.callFlags()
	if r.Task >= len(w.calls) {
		if flags != 0 {
			return fmt.Errorf("task %d cannot have send modes or probes: only the ranks of an MPI trace do", r.Task)
		}
		return nil
	}
	c := &w.calls[r.Task]
	if fault := r.callsFault(); fault != "" {
		return errors.New(fault)
	}
	if c.offsetPS > r.TimePS {
		return fmt.Errorf("an event or a mark lies %d ps into a record whose time is %d ps", c.offsetPS, r.TimePS)
	}
	if flags != c.flags {
		c.endRun()
		c.entries.EndEntry(&w.store, spool.BlockBytes(w.ranks))
		c.flags, c.needed = flags, true
	}
	c.records, c.offsetPS, c.earlier = c.records+1, 0, c.events
	return nil
}

// endRun adds the current run of records to the entries.
func (c *callsWriter) endRun() {
	if c.records > 0 {
		c.entries.Put(recordsEntry, int64(c.flags), c.records)
		c.records = 0
	}
}

// encodeCalls writes a rank's calls lines, unless they would say nothing.
func (w *Writer) encodeCalls(ctx context.Context, text *bufio.Writer, task int) error {
	c := &w.calls[task]
	if !c.needed {
		return nil
	}
	c.endRun()
	entries, tokens := c.entries.Open(&w.store), callsEncoder{picoseconds: w.needsPicoseconds}
	more, err := entries.NextEntry()
	for more && ctx.Err() == nil {
		line := appendField(append(text.AvailableBuffer(), annotationMark+" calls "...), int64(task))
		for i := 0; more && i < tokensPerLine; i++ {
			var entry [3]int64
			entries.Fill(entry[:])
			line = tokens.append(line, entry)
			more, err = entries.NextEntry()
		}
		line[len(line)-1] = '\n'
		_, _ = text.Write(line)
	}
	return errors.Join(err, ctx.Err())
}

// A callsEncoder turns a rank's entries into tokens, whose numbers are differences so that they stay short.
type callsEncoder struct {
	picoseconds      bool // the file's unit of time is the picosecond, not the nanosecond
	lastID, offsetPS int64
}

// append appends an entry's token and a space. A post that was never matched appends nothing.
func (e *callsEncoder) append(b []byte, entry [3]int64) []byte {
	if entry[0] == recordsEntry {
		e.offsetPS = 0
		return appendRepeat(appendFlags(b, callFlags(entry[1])), entry[2])
	}
	offsetPS, id := entry[1], entry[2]
	if id == unmatched {
		return b
	}
	step, sign := id-e.lastID, byte('+')
	if step < 0 {
		step, sign = -step, '-'
	}
	b = appendField(append(b, eventLetters[entry[0]], sign), step)
	b = appendDelay(b, offsetPS-e.offsetPS, e.picoseconds)
	e.lastID, e.offsetPS = id, offsetPS
	return b
}

// appendDelay adds a time such as "@120" to the last token of b, which ends in a space, unless the time is 0.
func appendDelay(b []byte, delayPS int64, picoseconds bool) []byte {
	if delayPS == 0 {
		return b
	}
	b[len(b)-1] = '@'
	if picoseconds {
		return appendField(b, delayPS)
	}
	return appendField(b, delayPS/nanosecondPS)
}

// appendFlags adds the letters of a record, and a space.
func appendFlags(b []byte, flags callFlags) []byte {
	mode := SendMode(flags &^ probeFlag)
	if flags&probeFlag != 0 {
		b = append(b, probeLetter)
	}
	if !mode.Blocks() {
		b = append(b, nonblockingLetter)
	}
	if mode.Base() != Standard || flags == 0 {
		b = append(b, modeLetters[mode.Base()])
	}
	return append(b, ' ')
}

// appendRepeat turns the last item of b, which ends in a space, into a run such as "8*3 ", unless count is 1.
func appendRepeat(b []byte, count int64) []byte {
	if count == 1 {
		return b
	}
	b[len(b)-1] = '*'
	return appendField(b, count)
}
