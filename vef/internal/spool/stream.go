package spool

import (
	"encoding/binary"
	"slices"
)

// BlockBytes returns the block size at which the open blocks of so many
// streams stay within a fixed budget.
func BlockBytes(streams int) int {
	return min(max(16<<20/streams, 128), 16<<10)
}

// A Stream is a sequence of entries, each a few integers. Small integers take
// less room. The zero value is empty.
type Stream struct {
	blocks []extent
	open   []byte // entries not yet in the store
}

type extent struct {
	offset int64
	bytes  int
}

// Put adds an integer to the current entry.
func (s *Stream) Put(n int64) { s.open = binary.AppendVarint(s.open, n) }

// EndEntry moves the open block to the store if it has reached blockBytes, so
// that no entry spans two blocks.
func (s *Stream) EndEntry(store *Store, blockBytes int) {
	if len(s.open) >= blockBytes {
		s.blocks = append(s.blocks, extent{store.Append(s.open), len(s.open)})
		s.open = s.open[:0]
	}
}

// A Cursor reads a finished Stream from its start.
type Cursor struct {
	store  *Store
	unread Stream
	buffer []byte
	rest   []byte // of the current block
}

// Open returns a cursor before the stream's first entry.
func (s *Stream) Open(store *Store) Cursor { return Cursor{store: store, unread: *s} }

// NextEntry reports whether another entry follows. The caller must then Get
// exactly the integers that were Put.
func (c *Cursor) NextEntry() (bool, error) {
	switch {
	case len(c.rest) > 0:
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
	return len(c.rest) > 0, nil
}

// Get returns the entry's next integer.
func (c *Cursor) Get() int64 {
	n, size := binary.Varint(c.rest)
	c.rest = c.rest[size:]
	return n
}
