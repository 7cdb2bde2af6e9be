// Package callspool stores the calls of every rank between a format's reader and package lower. The reader goes
// through its files once, one rank after another, whereas the lowering needs all ranks side by side. Beyond a few
// megabytes the calls are kept in a temporary file.
//
// A reader calls [Spool.Start] and then [Spool.Add] for each call. For a call that only a later record describes, it
// keeps a place with [Spool.Reserve] and completes it with [Spool.Fill]. callspool.go writes and encodes the calls,
// and reader.go reads them back.
package callspool

import (
	"encoding/binary"
	"errors"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/internal/spool"
)

// A Spool is a [lower.Source] once all calls are added. It must be closed.
type Spool struct {
	// Position is the line or offset, in the current file, of the calls that are added next. Errors quote it.
	Position int64

	remedy     string
	races      lower.Races
	store      spool.Store
	forks      []*Spool
	tracks     []track
	blockBytes int
	entry      spool.Stream // a slot's, while it is written

	file    int64 // the current file's prefix for errors, as a number in names
	names   table[string]
	comms   table[*lower.Comm]
	fields  [1 + fields]int64
	compute lower.Call // the Compute call that all readers return; only one is in use at a time
}

// A track is the calls of one rank.
type track struct {
	owner          *Spool // that has written it
	file, position int64  // of its last entry
	calls          spool.Stream
	count          int64
	computePS      int64          // since the last entry, which goes into the next
	cancelled      map[int64]bool // by entry
}

// A table numbers values from 1. The zero value has number 0.
type table[T comparable] struct {
	values  []T
	numbers map[T]int64
	last    int64 // the latest number, which is likely to be asked for again
}

func (t *table[T]) number(value T) int64 {
	var zero T
	if value == zero {
		return 0
	}
	if t.last == 0 || t.values[t.last-1] != value {
		t.last = t.find(value)
	}
	return t.last
}

func (t *table[T]) find(value T) int64 {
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

// Start prepares the spool for the given number of ranks. remedy is what [Spool.Remedy] returns.
func (s *Spool) Start(ranks int, remedy string) {
	s.tracks, s.remedy, s.blockBytes = make([]track, ranks), remedy, spool.BlockBytes(ranks)
}

// FromText says that the next calls come from a file whose positions are lines.
func (s *Spool) FromText(path string) { s.file = s.names.number(path + ":") }

// FromBinary says that the next calls come from a file whose positions are offsets.
func (s *Spool) FromBinary(path string) { s.file = s.names.number(path + ": offset ") }

// Ranks implements lower.Source.
func (s *Spool) Ranks() int { return len(s.tracks) }

// Remedy implements lower.Source.
func (s *Spool) Remedy() string { return s.remedy }

// Races implements lower.Source.
func (s *Spool) Races() lower.Races {
	races := s.races
	for _, fork := range s.forks {
		races = max(races, fork.races)
	}
	return races
}

// SettleByStep makes [Spool.Races] return [lower.ByStep].
func (s *Spool) SettleByStep() { s.races = lower.ByStep }

// Close frees the temporary files.
func (s *Spool) Close() error {
	err := s.store.Close()
	for _, fork := range s.forks {
		err = errors.Join(err, fork.Close())
	}
	return err
}

// Fork returns a spool through which another goroutine can add calls to s. All the calls of a rank must go through
// one fork. Closing s closes its forks.
func (s *Spool) Fork() *Spool {
	s.forks = append(s.forks, &Spool{tracks: s.tracks, blockBytes: s.blockBytes})
	return s.forks[len(s.forks)-1]
}

// Add appends a call to a rank's calls. It does not keep c.
func (s *Spool) Add(rank int, c *lower.Call) {
	track := &s.tracks[rank]
	if c.Kind == lower.Compute && track.computePS == 0 {
		track.computePS = c.TimePS
		return
	}
	track.calls.Put(s.encode(c, s.preamble(track))...)
	s.endEntry(track)
}

// preamble returns the first three fields of a track's next entry.
func (s *Spool) preamble(track *track) [3]int64 {
	p := [...]int64{file: s.file - track.file, position: s.Position - track.position, beforePS: track.computePS}
	track.file, track.position = s.file, s.Position
	return p
}

func (s *Spool) endEntry(track *track) {
	track.calls.EndEntry(&s.store, s.blockBytes)
	track.owner, track.count, track.computePS = s, track.count+1, 0
}

// Last returns the number of the send that was just added to a rank's calls, for [Spool.Cancel].
func (s *Spool) Last(rank int) int64 { return s.tracks[rank].count }

// Cancel marks a rank's send as cancelled.
func (s *Spool) Cancel(rank int, send int64) {
	track := &s.tracks[rank]
	if track.cancelled == nil {
		track.cancelled = map[int64]bool{}
	}
	track.cancelled[send] = true
}

// A LooseCall is a call in the spool that is Loose until [Spool.ClearLoose].
type LooseCall struct {
	place spool.Blank
	head  int64 // without that flag
}

// AddLoose appends a call with Loose set, in a way that [Spool.ClearLoose] can undo. That is much cheaper than a
// Slot.
func (s *Spool) AddLoose(rank int, c *lower.Call) LooseCall {
	track := &s.tracks[rank]
	entry := s.encode(c, s.preamble(track))
	call := LooseCall{track.calls.PutBlank(entry[0] | looseFlag), entry[0] &^ looseFlag}
	track.calls.Put(entry[1:]...)
	s.endEntry(track)
	return call
}

// ClearLoose clears the Loose flag of a call that AddLoose has added to the rank.
func (s *Spool) ClearLoose(rank int, call LooseCall) {
	s.tracks[rank].calls.FillBlank(&s.store, call.place, call.head)
}

// A Slot is a place among a rank's calls, kept for a call that only a later record describes. The zero Slot is none.
type Slot spool.Link

// Reserve appends an empty slot to a rank's calls.
func (s *Spool) Reserve(rank int) Slot {
	link := s.entry.EndLinked(&s.store, 0)
	track := &s.tracks[rank]
	p := s.preamble(track)
	track.calls.Put(slotHead, p[0], p[1], p[2], int64(link))
	s.endEntry(track)
	return Slot(link)
}

// Fill puts a call in a slot, replacing any that is there. Errors about the call quote the position at which the slot
// was reserved.
func (s *Spool) Fill(slot Slot, c *lower.Call) {
	s.entry.Put(s.encode(c, [3]int64{})...)
	s.entry.EndLinked(&s.store, spool.Link(slot))
}

// An entry is a head, and then the fields that are not zero. The head's bits are
// the kind, which fields follow, the flags, the send's mode and the operation.
const (
	slotHead = -1 // followed by the first three fields and the link

	fieldsShift = 5
	flagsShift  = fieldsShift + fields
	modeShift   = flagsShift + 5
	opShift     = modeShift + 3

	looseFlag = 1 << flagsShift // the first of flagsOf
)

const (
	file = iota // file and position are differences from the previous entry
	position
	beforePS // the computation before the call
	timePS
	request
	comm
	peer
	tag
	bytes
	back
	rank
	root
	name
	aside
	skipped
	blockCount
	blocksAt
	fields
)

const sizeBytes = 8

func flagsOf(c *lower.Call) [5]*bool {
	return [...]*bool{&c.Loose, &c.Blocking, &c.Background, &c.Shared, &c.MaybeNull}
}

// encode returns a call's entry, which is valid until the next.
func (s *Spool) encode(c *lower.Call, preamble [3]int64) []int64 {
	head, count := int64(c.Kind)|int64(c.Mode)<<modeShift|int64(c.Op)<<opShift, 1
	put := func(field int, value int64) { // in the order of the fields
		if value != 0 {
			head, s.fields[count] = head|1<<(fieldsShift+field), value
			count++
		}
	}
	for field, value := range preamble {
		put(field, value)
	}
	put(timePS, c.TimePS)
	put(request, c.Request)
	put(comm, s.comms.number(c.Comm))
	put(peer, int64(c.Peer))
	put(tag, int64(c.Tag))
	put(bytes, c.Bytes)
	put(back, c.RecvBytes)
	put(rank, int64(c.Rank))
	put(root, int64(c.Root))
	if len(c.Name)+len(c.Aside)+len(c.Skipped) > 0 {
		put(name, s.names.number(c.Name))
		put(aside, s.names.number(c.Aside))
		put(skipped, s.names.number(c.Skipped))
	}
	if len(c.Blocks) > 0 {
		blocks, _ := binary.Append(nil, binary.LittleEndian, c.Blocks) // which fails only for other types
		put(blockCount, int64(len(c.Blocks)))
		put(blocksAt, s.store.Append(blocks))
	}
	for i, flag := range flagsOf(c) {
		if *flag {
			head |= 1 << (flagsShift + i)
		}
	}
	s.fields[0] = head
	if c.Peer == lower.Any || c.Kind == lower.WaitAny || c.Kind == lower.Lock {
		s.races = max(s.races, lower.ByTime)
	}
	return s.fields[:count]
}
