package vef

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Encode writes the trace to out as uncompressed text. Times are in nanoseconds, unless some record or event needs
// picoseconds. To write a file, use [Writer.Save].
func (w *Writer) Encode(ctx context.Context, out io.Writer) error {
	header, ranksComm := w.headerText()
	if _, err := out.Write(header); err != nil {
		return err
	}
	// The next few blocks of the spool are turned into text while one is written.
	var ring [4]struct {
		sync.WaitGroup
		text []byte
		err  error
	}
	defer func() {
		for i := range ring {
			ring[i].Wait()
		}
	}()
	for block := range w.records.Blocks() + len(ring) {
		piece := &ring[block%len(ring)]
		piece.Wait()
		if err := cmp.Or(piece.err, ctx.Err()); err != nil {
			return err
		}
		if len(piece.text) > 0 {
			if _, err := out.Write(piece.text); err != nil {
				return err
			}
		}
		piece.text = piece.text[:0]
		if block < w.records.Blocks() {
			piece.Go(func() { piece.text, piece.err = w.appendBlock(piece.text, block, ranksComm) })
		}
	}
	notes := bufio.NewWriterSize(out, writerBlockBytes)
	return errors.Join(w.encodeAnnotations(ctx, notes), notes.Flush())
}

// appendBlock appends the text of the records in one block of the spool. ranksComm comes from headerText.
func (w *Writer) appendBlock(text []byte, block, ranksComm int) ([]byte, error) {
	var (
		records = w.records.OpenBlock(&w.store, block)
		codec   codec
		r       Record
	)
	for {
		if more, err := records.NextEntry(); !more {
			return text, err
		}
		codec.get(&records, int(records.Get()), &r)
		if r.Comm == 0 {
			r.Comm = ranksComm
		}
		text = w.appendRecord(text, &r)
	}
}

// headerText returns the lines before the records, and ranksComm, the file's number for the Writer's communicator 0.
// That communicator holds only the ordinary tasks, whereas a file's C0 holds agents too. So ranksComm is a new, last
// communicator if the trace has agents and uses communicator 0, and is 0 otherwise.
func (w *Writer) headerText() (text []byte, ranksComm int) {
	h := &w.header
	communicators := [][]int{firstTasks(h.Tasks)}
	for id := 1; id < len(h.Communicators); id++ {
		communicators = append(communicators, h.Communicators[id])
	}
	if w.usesRanks && len(w.agents) > 0 {
		ranksComm, communicators = len(communicators), append(communicators, h.Communicators[0])
	}
	clockPS := nanosecondPS
	if w.needsPicoseconds {
		clockPS = 1
	}
	text = fmt.Appendf(nil, "VEF3 %d %d %d %d %d 0 %d\n",
		h.Tasks, h.Messages, len(communicators), h.Collectives, h.CollectiveLines, clockPS)
	for id, tasks := range communicators {
		text = appendField(append(text, 'C'), int64(id))
		for _, task := range tasks {
			text = appendField(text, int64(task))
		}
		text[len(text)-1] = '\n'
	}
	return text, ranksComm
}

func (w *Writer) appendRecord(b []byte, r *Record) []byte {
	dep := int64(r.Dep)
	if r.Collective {
		b = appendField(append(b, 'G'), r.ID)
		b = appendField(append(b, 'C'), int64(r.Comm))
		b = appendField(appendField(b, int64(r.Op)), int64(r.Task))
		b = appendField(appendField(b, r.Bytes), r.RecvBytes)
	} else {
		b = appendField(appendField(b, r.ID), int64(r.Task))
		b = appendField(appendField(b, int64(r.Dst)), r.Bytes)
		if !r.IsMarker() && w.awaited.Has(r.ID) {
			dep += awaitedFlag
		}
	}
	time := r.TimePS
	if !w.needsPicoseconds {
		time /= nanosecondPS
	}
	b = appendField(appendField(b, dep), time)
	switch r.Dep {
	case AtTime:
		return append(b, "-1\n"...)
	case AfterCollective:
		b = append(b, 'G')
	}
	b = appendField(b, r.DepID)
	b[len(b)-1] = '\n'
	return b
}

// Load returns the trace as [Load] reads it back, ready to replay. Errors call it name. The text passes through
// memory, so this is for small traces. The caller must Close both the Writer and the trace.
func (w *Writer) Load(ctx context.Context, name string) (*Trace, error) {
	var text bytes.Buffer
	if err := w.Encode(ctx, &text); err != nil {
		return nil, err
	}
	return Load(ctx, &text, name)
}
