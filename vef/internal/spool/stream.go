package spool

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// BlockBytes returns a block size at which the open blocks of the given number of streams take about 16 MiB in all.
// The size is at least 128 bytes and at most 16 KiB.
func BlockBytes(streams int) int {
	return min(max(16<<20/streams, 128), 16<<10)
}

// A Stream is a sequence of entries, each a few integers. Small integers take
// less room. The zero value is empty.
type Stream struct {
	blocks []extent
	open   []byte // entries not yet in the store
}

// An extent is the place of a block in the store.
type extent struct {
	offset int64
	bytes  int
}

// An integer is zigzag-encoded and takes 1 to 7 bytes, little-endian. The lowest countBits bits give the number of
// bytes after the first. The count wholeWord means that a full 64-bit word follows instead. Unlike a varint, this is
// decoded without a loop.
const (
	countBits   = 3
	wholeWord   = 1<<countBits - 1
	maxIntBytes = 9
)

// Put adds integers to the current entry.
func (s *Stream) Put(values ...int64) {
	end := len(s.open)
	room := slices.Grow(s.open, maxIntBytes*len(values))[:end+maxIntBytes*len(values)]
	for _, n := range values {
		zigzag := uint64(n<<1 ^ n>>63)
		if further := (bits.Len64(zigzag) + countBits - 1) >> 3; further < wholeWord {
			binary.LittleEndian.PutUint64(room[end:], zigzag<<countBits|uint64(further))
			end += 1 + further
		} else {
			room[end] = wholeWord
			binary.LittleEndian.PutUint64(room[end+1:], zigzag)
			end += maxIntBytes
		}
	}
	s.open = room[:end]
}

// A Blank is the place of an integer that [Stream.FillBlank] may replace later.
type Blank struct{ block, offset int }

// PutBlank adds an integer to the current entry that [Stream.FillBlank] can replace.
func (s *Stream) PutBlank(value int64) Blank {
	s.open = append(s.open, wholeWord)
	blank := Blank{len(s.blocks), len(s.open)}
	s.open = binary.LittleEndian.AppendUint64(s.open, uint64(value<<1^value>>63))
	return blank
}

// FillBlank replaces the integer that PutBlank added, even if its block has moved to the store.
func (s *Stream) FillBlank(store *Store, blank Blank, value int64) {
	zigzag := uint64(value<<1 ^ value>>63)
	if blank.block == len(s.blocks) {
		binary.LittleEndian.PutUint64(s.open[blank.offset:], zigzag)
		return
	}
	store.Overwrite(binary.LittleEndian.AppendUint64(nil, zigzag), s.blocks[blank.block].offset+int64(blank.offset))
}

// entryRoom is enough bytes for an entry of 14 integers, as most are.
const entryRoom = 128

// EndEntry ends the current entry. If the open block has reached blockBytes, EndEntry moves it to the store and
// returns true. Blocks end only here, so no entry spans two.
func (s *Stream) EndEntry(store *Store, blockBytes int) bool {
	if len(s.open) < blockBytes {
		// Left to append, a block would be copied a dozen times on its way to the full size.
		if len(s.open) >= 2*entryRoom && cap(s.open)-len(s.open) < entryRoom {
			s.open = append(make([]byte, 0, min(4*len(s.open), blockBytes+entryRoom)), s.open...)
		}
		return false
	}
	s.blocks = append(s.blocks, extent{store.Append(s.open), len(s.open)})
	s.open = s.open[:0]
	return true
}

// Blocks returns the number of the stream's blocks, including the open block, which may be empty.
func (s *Stream) Blocks() int { return len(s.blocks) + 1 }

// OpenBlock is Open for the entries of one block.
func (s *Stream) OpenBlock(store *Store, block int) Cursor {
	if block == len(s.blocks) {
		return Cursor{store: store, rest: s.open}
	}
	return Cursor{store: store, unread: Stream{blocks: s.blocks[block : block+1]}}
}

// A Cursor reads a finished Stream from its start.
type Cursor struct {
	store  *Store
	unread Stream
	buffer []byte
	rest   []byte    // of the current block, or of its copy in near
	near   *nearCopy // nil unless the cursor comes from OpenNear
}

// A nearCopy holds the next few entries of a cursor's block.
type nearCopy struct {
	far   []byte // the rest of the block, after the copy
	bytes [nearBytes]byte
}

const nearBytes = 360 // fills the size class of 384 bytes

// Open returns a cursor before the stream's first entry.
func (s *Stream) Open(store *Store) Cursor { return Cursor{store: store, unread: *s} }

// OpenNear is Open for one of many cursors that are read in turns, over entries of at most 14 integers. Their blocks
// lie on different pages, so each turn would miss the TLB and the cache. Over a long stream this cursor therefore reads
// from a small copy, and the copies of all cursors lie close together.
func (s *Stream) OpenNear(store *Store) Cursor {
	c := s.Open(store)
	if len(s.blocks) > 0 || len(s.open) > 4*nearBytes {
		c.near = new(nearCopy)
	}
	return c
}

// NextEntry reports whether another entry follows. The caller must then Get
// exactly the integers that were Put.
func (c *Cursor) NextEntry() (bool, error) {
	if len(c.rest) >= entryRoom {
		return true, nil
	}
	if n := c.near; n != nil && len(n.far) > 0 {
		c.copyNear()
	}
	switch {
	case len(c.rest) > 0:
		return true, nil
	case len(c.unread.blocks) > 0:
		block := c.unread.blocks[0]
		c.unread.blocks = c.unread.blocks[1:]
		c.buffer = slices.Grow(c.buffer[:0], block.bytes)[:block.bytes]
		if err := c.store.Read(c.buffer, block.offset); err != nil {
			return false, err
		}
		c.rest = c.buffer
	default:
		c.rest, c.unread.open = c.unread.open, nil
	}
	if c.near != nil {
		c.near.far, c.rest = c.rest, nil
		c.copyNear()
	}
	return len(c.rest) > 0, nil
}

// copyNear moves the unread bytes to the front of the copy, and fills it up from the block.
func (c *Cursor) copyNear() {
	n := c.near
	kept := copy(n.bytes[:], c.rest)
	more := copy(n.bytes[kept:], n.far)
	c.rest, n.far = n.bytes[:kept+more], n.far[more:]
}

// Get returns the entry's next integer.
func (c *Cursor) Get() int64 {
	var one [1]int64
	c.Fill(one[:])
	return one[0]
}

// Fill is Get for several integers.
func (c *Cursor) Fill(values []int64) {
	rest, at := c.rest, 0
	for i := range values {
		var word uint64
		if at+8 <= len(rest) {
			word = binary.LittleEndian.Uint64(rest[at:])
		} else {
			var padded [8]byte
			copy(padded[:], rest[at:])
			word = binary.LittleEndian.Uint64(padded[:])
		}
		further := word & wholeWord
		zigzag := word & (1<<((8*further+8)&63) - 1) >> countBits
		if further == wholeWord {
			zigzag = binary.LittleEndian.Uint64(rest[at+1:])
			at++
		}
		at += int(further) + 1
		values[i] = int64(zigzag>>1) ^ -int64(zigzag&1)
	}
	c.rest = rest[at:]
}
