package vef

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/vefkit/vefkit/vef/internal/spool"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// A Writer builds a VEF3 trace. The header holds exact counts, and a message's
// line says whether a later one waits for it, so records are spooled (to a
// temporary file once they are many) until [Writer.Encode] or [Writer.Save].
// A Writer is not safe for concurrent use.
type Writer struct {
	header           Header
	needsPicoseconds bool // some time is not a whole number of nanoseconds
	ranks            int  // the tasks that are not agents
	usesRanks        bool // some collective is on communicator 0

	bytes  int64 // in all messages
	agents []agentWriter
	labels []LabelRange
	plain  bool // set by OmitAnnotations

	library   Library
	recording Recording
	endpoints Endpoints
	window    Window
	starts    Starts
	calls     []callsWriter // by rank; nil unless the library is MPI
	tree      regionTree
	marks     []marksWriter // by rank; nil until the first mark
	blocks    spool.Stream  // one entry for each call of AddBlocks
	hasBlocks bool

	written     []int64 // by rank: its records so far
	store       spool.Store
	records     spool.Stream
	codec       codec
	awaited     idset.Set // the messages that some record waits for
	collectives idset.Set // the ids seen so far, to count distinct collectives
}

const writerBlockBytes = 64 << 10

// NewWriter starts a trace of the given number of ordinary tasks, which form
// communicator 0. The caller must Close it.
func NewWriter(tasks int) (*Writer, error) {
	if tasks < 1 || tasks > maxTasks {
		return nil, fmt.Errorf("a trace has from 1 to %d tasks, not %d", maxTasks, tasks)
	}
	header := Header{Tasks: tasks, Communicators: map[int][]int{0: firstTasks(tasks)}}
	return &Writer{header: header, ranks: tasks, written: make([]int64, tasks)}, nil
}

func firstTasks(n int) []int {
	tasks := make([]int, n)
	for i := range tasks {
		tasks[i] = i
	}
	return tasks
}

// AddCommunicator defines a communicator of the given tasks, in rank order, and returns its number for [Record.Comm].
// It may be called between records.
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

// Write adds a record. Each task's records must come in its program order, but tasks may interleave freely. Write
// refuses a value that the format cannot hold. It does not check how records refer to each other; [Load] does.
func (w *Writer) Write(r Record) error { return w.WriteInChain(r, 0) }

func (w *Writer) add(r *Record) error {
	if err := w.checkRanges(r); err != nil {
		return err
	}
	if err := w.addCalls(r); err != nil {
		return err
	}
	if r.Task < len(w.marks) {
		if err := w.endMarks(r); err != nil {
			return err
		}
	}
	if r.Task < w.ranks {
		w.written[r.Task]++
	}
	if r.Collective {
		w.usesRanks = w.usesRanks || r.Comm == 0
		w.header.CollectiveLines++
		if w.collectives.Add(r.ID) {
			w.header.Collectives++
		}
	} else {
		if r.Bytes > math.MaxInt64-w.bytes {
			return errors.New("the messages add up to more than 2^63 bytes: make them smaller or fewer")
		}
		w.header.Messages++
		w.bytes += r.Bytes
	}
	if r.Dep == AfterReceive {
		w.awaited.Add(r.DepID)
	}
	w.needsPicoseconds = w.needsPicoseconds || r.TimePS%nanosecondPS != 0
	w.records.Put(int64(r.Task))
	w.codec.put(&w.records, r)
	if w.records.EndEntry(&w.store, writerBlockBytes) {
		w.codec = codec{} // so that each block can be read by itself
	}
	return nil
}

func (w *Writer) checkRanges(r *Record) (err error) {
	check := func(name string, value, limit int64) {
		if value < 0 || value > limit {
			err = fmt.Errorf("the %s is %d, but VEF holds only 0 to %d", name, value, limit)
		}
	}
	// A size or a time over its limit is not quoted, since converters let those saturate.
	checkAmount := func(name string, value, limit int64) {
		if value > limit {
			err = overLimit(name, limit)
		} else {
			check(name, value, limit)
		}
	}
	check("id", r.ID, maxID)
	check("task", int64(r.Task), int64(w.header.Tasks-1))
	checkAmount("size in bytes", r.Bytes, maxBytes)
	checkAmount("time in picoseconds", r.TimePS, maxTime)
	check("dependency type", int64(r.Dep), int64(AfterCollective))
	if r.Dep != AtTime {
		check("dependency id", r.DepID, maxID)
	}
	if r.Collective {
		check("communicator", int64(r.Comm), int64(len(w.header.Communicators)-1))
		check("operation", int64(r.Op), int64(Alltoall))
		checkAmount("receive size in bytes", r.RecvBytes, maxBytes)
	} else {
		check("destination task", int64(r.Dst), int64(w.header.Tasks-1))
	}
	return err
}

func overLimit(name string, limit int64) error {
	return fmt.Errorf("the %s is over 2^%d, the most that VEF holds", name, bits.TrailingZeros64(uint64(limit)))
}

// Close deletes the temporary file. It does not write the trace: call [Writer.Save] or [Writer.Encode] first.
func (w *Writer) Close() error { return w.store.Close() }
