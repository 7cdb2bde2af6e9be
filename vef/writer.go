package vef

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/vef/internal/idset"
	"github.com/vefkit/vefkit/vef/internal/spool"
)

// A Writer builds a VEF3 trace. The header holds exact counts, and a message's
// line says whether a later one waits for it, so records are spooled (to a
// temporary file once they are many) until [Writer.Encode] or [Writer.Save].
type Writer struct {
	header    Header
	clockPS   int64
	ranks     int  // the tasks that are not agents
	usesRanks bool // some collective is on communicator 0

	agents []agentWriter
	labels []LabelRange
	plain  bool

	store       spool.Store
	records     spool.Stream
	codec       codec
	awaited     idset.Set
	collectives idset.Set
}

// NewWriter starts a trace of the given number of ordinary tasks, which form
// communicator 0. The caller must Close it.
func NewWriter(tasks int) (*Writer, error) {
	if tasks < 1 || tasks > maxTasks {
		return nil, fmt.Errorf("a trace has from 1 to %d tasks, not %d", maxTasks, tasks)
	}
	header := Header{Tasks: tasks, Communicators: map[int][]int{0: firstTasks(tasks)}}
	return &Writer{header: header, clockPS: 1000, ranks: tasks}, nil
}

func firstTasks(n int) []int {
	tasks := make([]int, n)
	for i := range tasks {
		tasks[i] = i
	}
	return tasks
}

// AddCommunicator defines a communicator of the given tasks, in rank order,
// and returns its number. It may be called at any time before its first use.
func (w *Writer) AddCommunicator(tasks []int) (int, error) {
	if fault := communicatorFault(tasks); fault != "" {
		return 0, errors.New("the communicator " + fault)
	}
	if slices.Min(tasks) < 0 || slices.Max(tasks) >= w.header.Tasks {
		return 0, fmt.Errorf("the communicator has tasks outside 0 to %d", w.header.Tasks-1)
	}
	id := len(w.header.Communicators)
	w.header.Communicators[id] = slices.Clone(tasks)
	return id, nil
}

// Write adds a record. Each task's records must come in its program order.
// Write refuses a value that the format cannot hold, but leaves the references
// between records to [Load].
func (w *Writer) Write(r Record) error { return w.WriteInChain(r, 0) }

func (w *Writer) add(r *Record) error {
	if err := w.checkRanges(r); err != nil {
		return err
	}
	if r.Collective {
		w.usesRanks = w.usesRanks || r.Comm == 0
		w.header.CollectiveLines++
		if w.collectives.Add(r.ID) {
			w.header.Collectives++
		}
	} else {
		w.header.Messages++
	}
	if r.Dep == AfterReceive {
		w.awaited.Add(r.DepID)
	}
	if r.TimePS%w.clockPS != 0 {
		w.clockPS = 1
	}
	w.records.Put(int64(r.Task))
	w.codec.put(&w.records, r)
	w.records.EndEntry(&w.store, spool.BlockBytes(1))
	return nil
}

func (w *Writer) checkRanges(r *Record) (err error) {
	check := func(name string, value, limit int64) {
		if value < 0 || value > limit {
			err = fmt.Errorf("the %s is %d, but VEF holds only 0 to %d", name, value, limit)
		}
	}
	check("id", r.ID, maxID)
	check("task", int64(r.Task), int64(w.header.Tasks-1))
	check("size in bytes", r.Bytes, maxBytes)
	check("time in picoseconds", r.TimePS, maxTime)
	check("dependency type", int64(r.Dep), int64(AfterCollective))
	if r.Dep != AtTime {
		check("dependency id", r.DepID, maxID)
	}
	if r.Collective {
		check("communicator", int64(r.Comm), int64(len(w.header.Communicators)-1))
		check("operation", int64(r.Op), int64(Alltoall))
		check("receive size in bytes", r.RecvBytes, maxBytes)
	} else {
		check("destination task", int64(r.Dst), int64(w.header.Tasks-1))
	}
	return err
}

// Encode writes the trace to out as plain text. Times are in nanoseconds,
// unless some record needs picoseconds.
func (w *Writer) Encode(ctx context.Context, out io.Writer) error {
	line, ranksComm := w.headerText()
	var (
		text    = bufio.NewWriterSize(out, 64<<10)
		records = w.records.Open(&w.store)
		codec   codec
		r       Record
	)
	for {
		if _, err := text.Write(line); err != nil {
			return err
		}
		if more, err := records.NextEntry(); err != nil {
			return err
		} else if !more {
			return errors.Join(w.encodeAnnotations(ctx, text), text.Flush())
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		codec.get(&records, int(records.Get()), &r)
		if r.Comm == 0 {
			r.Comm = ranksComm
		}
		line = w.appendRecord(line[:0], &r)
	}
}

// headerText returns the lines before the records, and the number that
// communicator 0 has in them. In a file C0 holds all tasks, so beside agents the
// ordinary ones need another.
func (w *Writer) headerText() (text []byte, ranksComm int) {
	h := &w.header
	communicators := [][]int{firstTasks(h.Tasks)}
	for id := 1; id < len(h.Communicators); id++ {
		communicators = append(communicators, h.Communicators[id])
	}
	if w.usesRanks && len(w.agents) > 0 {
		ranksComm, communicators = len(communicators), append(communicators, h.Communicators[0])
	}
	text = fmt.Appendf(nil, "VEF3 %d %d %d %d %d 0 %d\n",
		h.Tasks, h.Messages, len(communicators), h.Collectives, h.CollectiveLines, w.clockPS)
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
	b = appendField(appendField(b, dep), r.TimePS/w.clockPS)
	switch r.Dep {
	case AtTime:
		return append(b, "-1\n"...)
	case AfterCollective:
		b = append(b, 'G')
	}
	return append(strconv.AppendInt(b, r.DepID, 10), '\n')
}

func appendField(b []byte, n int64) []byte { return append(strconv.AppendInt(b, n, 10), ' ') }

// Close frees the spool. It writes nothing.
func (w *Writer) Close() error { return w.store.Close() }
