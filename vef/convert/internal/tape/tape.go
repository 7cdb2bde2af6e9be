// Package tape keeps the calls of every rank, so that a reader can go through its
// files once and one at a time, while the lowering runs all ranks side by side.
// Beyond a few megabytes they wait in a temporary file.
package tape

import (
	"encoding/binary"
	"fmt"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/internal/spool"
)

// A Tape is a [lower.Source] once all calls are added. It must be closed.
type Tape struct {
	// Position is that of the next calls in their file.
	Position int64

	remedy string
	store  spool.Store
	tracks []track
	entry  spool.Stream // a slot's, while it is written

	file   int64 // among names: the start of a place
	names  table[string]
	comms  table[*lower.Comm]
	fields [fields]int64
}

type track struct {
	calls spool.Stream
	count int64
}

// A table numbers values from 1. The zero value has number 0.
type table[T comparable] struct {
	values  []T
	numbers map[T]int64
}

func (t *table[T]) number(value T) int64 {
	var zero T
	if value == zero {
		return 0
	}
	if t.numbers == nil {
		t.numbers = map[T]int64{}
	}
	n := t.numbers[value]
	if n == 0 {
		t.values = append(t.values, value)
		n = int64(len(t.values))
		t.numbers[value] = n
	}
	return n
}

func (t *table[T]) value(number int64) (value T) {
	if number > 0 {
		value = t.values[number-1]
	}
	return value
}

// Start makes room for so many ranks. remedy is that of the [lower.Source].
func (t *Tape) Start(ranks int, remedy string) { t.tracks, t.remedy = make([]track, ranks), remedy }

// FromText says that the next calls come from a file whose positions are lines.
func (t *Tape) FromText(path string) { t.file = t.names.number(path + ":") }

// FromBinary says that the next calls come from a file whose positions are offsets.
func (t *Tape) FromBinary(path string) { t.file = t.names.number(path + ": offset ") }

// Ranks implements lower.Source.
func (t *Tape) Ranks() int { return len(t.tracks) }

// Remedy implements lower.Source.
func (t *Tape) Remedy() string { return t.remedy }

// Close frees the temporary file.
func (t *Tape) Close() error { return t.store.Close() }

// Add appends a call to a rank's.
func (t *Tape) Add(rank int, c *lower.Call) {
	t.encode(&t.tracks[rank].calls, c)
	t.endEntry(rank)
}

func (t *Tape) endEntry(rank int) {
	t.tracks[rank].calls.EndEntry(&t.store, spool.BlockBytes(len(t.tracks)))
	t.tracks[rank].count++
}

// A Slot is a place among a rank's calls for one that only a later record tells.
type Slot spool.Link

// Hold appends an empty slot to a rank's calls.
func (t *Tape) Hold(rank int) Slot {
	link := t.entry.EndLinked(&t.store, 0)
	t.tracks[rank].calls.Put(slotHead, int64(link), t.file, t.Position)
	t.endEntry(rank)
	return Slot(link)
}

// Fill puts a call in a slot, in place of any that is there. It keeps the slot's
// place in the file.
func (t *Tape) Fill(slot Slot, c *lower.Call) {
	t.encode(&t.entry, c)
	t.entry.EndLinked(&t.store, spool.Link(slot))
}

// An entry is a head, and then the fields that are not zero. The head's bits are
// the kind, which fields follow, the flags and the operation.
const (
	slotHead = -1 // followed by the link, the file and the position

	fieldsShift = 5
	flagsShift  = fieldsShift + fields
	opShift     = flagsShift + 6
)

const (
	file = iota
	position
	timePS
	request
	comm
	peer
	tag
	bytes
	back
	name
	rank
	root
	aside
	skipped
	blockCount
	blocksAt
	fields
)

const blockBytes = 8

func flagsOf(c *lower.Call) [6]*bool {
	return [...]*bool{&c.Blocking, &c.Loose, &c.Background, &c.Shared, &c.MaybeNull, &c.Cancelled}
}

func (t *Tape) encode(to *spool.Stream, c *lower.Call) {
	values := [fields]int64{
		file: t.file, position: t.Position, timePS: c.TimePS, request: c.Request, comm: t.comms.number(c.Comm),
		peer: int64(c.Peer), tag: int64(c.Tag), bytes: c.Bytes, back: c.Back, rank: int64(c.Rank), root: int64(c.Root),
		name: t.names.number(c.Name), aside: t.names.number(c.Aside), skipped: t.names.number(c.Skipped),
	}
	if len(c.Blocks) > 0 {
		blocks, _ := binary.Append(nil, binary.LittleEndian, c.Blocks) // which fails only for other types
		values[blockCount], values[blocksAt] = int64(len(c.Blocks)), t.store.Append(blocks)
	}
	head, present := int64(c.Kind)|int64(c.Op)<<opShift, t.fields[:0]
	for i, value := range values {
		if value != 0 {
			head, present = head|1<<(fieldsShift+i), append(present, value)
		}
	}
	for i, flag := range flagsOf(c) {
		if *flag {
			head |= 1 << (flagsShift + i)
		}
	}
	to.Put(head)
	to.Put(present...)
}

func (t *Tape) place(file, position int64) string {
	return fmt.Sprint(t.names.value(file), position)
}
