package vef

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/vefkit/vefkit/vef/internal/spool"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// LoadFile opens the file at path and reads it with [Load]. The caller must Close the trace.
func LoadFile(ctx context.Context, path string) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Load(ctx, file, path)
}

// Load reads a trace from r in one pass and checks it: every line, the header's
// counts, that ids are unique, that each dependency names a record that the
// task can wait for, that the lines of each collective agree, and the
// annotations. A fault is an [*Error]. Only a replay can show that the tasks
// do not deadlock.
//
// r may be compressed, as for [NewReader], and errors refer to it by name. The caller must Close the trace.
func Load(ctx context.Context, r io.Reader, name string) (*Trace, error) {
	hash := sha256.New()
	reader, err := NewReader(io.TeeReader(r, hash), name)
	if err != nil {
		return nil, err
	}
	l := newLoader(reader)
	if err := l.run(ctx); err != nil {
		_ = l.Close() // the first failure says more
		return nil, err
	}
	l.sha256 = hex.EncodeToString(hash.Sum(nil))
	return l.Trace, nil
}

// A loader holds what is needed only while a Trace is being read.
type loader struct {
	*Trace
	reader     *Reader
	blockBytes int // the block size of each task's spool streams
	tasks      paged[taskLoader]
	messages   idset.Set                 // the message ids seen so far
	open       map[int64]*openCollective // by id
	closed     idset.Set                 // the ids of the collectives whose lines have all been read
	closedN    int64                     // the size of closed
	notes      annotations
	requests   requestChecker
}

// A taskLoader is the loader's state for one task.
type taskLoader struct {
	codec       codec
	records     int64
	lastLine    int64
	lastKey     int64 // the recordKey of the record at lastLine
	lastInbound int64 // the id of the latest message to the task
	// refers is true if some record of the task has a dependency or is part of a collective.
	refers bool
}

func newLoader(r *Reader) *loader {
	h := r.Header()
	t := &Trace{
		name: r.name, header: h, lastID: -1, lastCollective: -1, ranks: map[member]int{}, blocks: blockIndex{},
		programs: newPaged[spool.Stream](h.Tasks), inbound: newPaged[spool.Stream](h.Tasks),
	}
	for comm, tasks := range h.Communicators {
		for rank, task := range tasks {
			if rank != task {
				t.ranks[member{comm, task}] = rank
			}
		}
	}
	l := &loader{
		Trace: t, reader: r, blockBytes: spool.BlockBytes(h.Tasks),
		tasks: newPaged[taskLoader](h.Tasks), open: map[int64]*openCollective{},
		notes: annotations{agents: map[int]*agentLoader{}, names: map[string]string{}},
	}
	r.annotate = l.annotate
	return l
}

// run reads and spools every record, and then makes the checks that need the whole trace.
func (l *loader) run(ctx context.Context) error {
	for {
		r, err := l.reader.Read()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = l.add(&r, l.reader.line)
		}
		if err != nil {
			return err
		}
	}
	if err := cmp.Or(l.checkCollectivesClosed(), l.closeAnnotations()); err != nil {
		return err
	}
	var scratch idset.Set
	for task := range l.header.Tasks {
		state := l.tasks.get(task)
		if state.records == 0 {
			continue
		}
		var err error
		if state.refers || l.calls != nil || l.marks != nil {
			err = l.checkDependencies(ctx, task, &scratch)
		}
		if err == nil && task >= l.Ranks() {
			err = l.splitChains(ctx, task)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// add appends a record to its task's program, and counts its dependency for Step.Waits or Step.Recalls.
func (l *loader) add(r *Record, line int64) error {
	if r.Collective {
		l.lastCollective = max(l.lastCollective, r.ID)
	}
	l.hasWaits = l.hasWaits || r.Collective || r.Dep == AfterReceive
	task, program := l.tasks.at(r.Task), l.programs.at(r.Task)
	if r.Dep == AfterReceive {
		l.waits.Add(r.DepID)
	} else if key := dependencyKey(r); r.Dep != AtTime && (task.lastLine == 0 || key != task.lastKey) {
		l.recalls.Add(key)
	}
	task.records++
	task.refers = task.refers || r.Collective || r.Dep != AtTime
	task.codec.put(program, r)
	program.Put(line - task.lastLine)
	task.lastLine, task.lastKey = line, recordKey(r.Collective, r.ID)
	if r.Collective {
		factsAt, err := l.join(r, line)
		if err != nil {
			return err
		}
		program.Put(factsAt)
	} else if err := l.addMessage(r, line); err != nil {
		return err
	}
	program.EndEntry(&l.store, l.blockBytes)
	return l.store.Err()
}

func (l *loader) addMessage(r *Record, line int64) error {
	if !l.messages.Add(r.ID) {
		return l.errorf(line, "message id %d is used twice: give each message its own", r.ID)
	}
	l.bytes += r.Bytes
	if l.bytes < 0 {
		return l.errorf(line, "the messages so far add up to more than 2^63 bytes: check their sizes")
	}
	l.lastID = max(l.lastID, r.ID)
	// A dependency may name a line further down, so it is checked against this list at the end.
	dst, inbound := l.tasks.at(r.Dst), l.inbound.at(r.Dst)
	inbound.Put(r.ID-dst.lastInbound, int64(r.Task-r.Dst))
	inbound.EndEntry(&l.store, l.blockBytes)
	dst.lastInbound = r.ID
	return nil
}

func (l *loader) errorf(line int64, format string, args ...any) error {
	return &Error{l.name, line, fmt.Sprintf(format, args...)}
}
