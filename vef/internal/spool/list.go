package spool

import (
	"encoding/binary"
	"slices"
)

// A Link is the place of an entry in a linked list: its offset in the store,
// above a byte that holds its length. Unlike a Stream, a list that nobody is
// reading takes no more memory than one Link. The zero Link ends a list.
type Link int64

const (
	linkBytes   = 8
	lengthBits  = 8
	windowBytes = 1 << 10
)

// EndLinked moves the stream's one open entry, of at most 24 integers, to the
// store. It follows the entry at previous, or starts a list if that is zero.
func (s *Stream) EndLinked(store *Store, previous Link) Link {
	s.open = binary.LittleEndian.AppendUint64(s.open, 0)
	link := Link(store.Append(s.open)<<lengthBits | int64(len(s.open)))
	s.open = s.open[:0]
	if previous != 0 {
		s.open = binary.LittleEndian.AppendUint64(s.open, uint64(link))
		store.Overwrite(s.open, previous.end()-linkBytes)
		s.open = s.open[:0]
	}
	return link
}

func (l Link) start() int64 { return int64(l >> lengthBits) }
func (l Link) end() int64   { return l.start() + int64(l%(1<<lengthBits)) }

// A Window reads linked entries from a finished store. It reads ahead, since
// lists that were written together tend to be read together. The zero value is
// ready for use.
type Window struct {
	offset int64
	bytes  []byte
}

// Read returns a cursor inside the entry at link, valid until the next call,
// and the link to the entry after it.
func (w *Window) Read(store *Store, link Link) (entry Cursor, next Link, err error) {
	if link.start() < w.offset || link.end() > w.offset+int64(len(w.bytes)) {
		n := int(min(windowBytes, store.Size()-link.start()))
		w.offset, w.bytes = link.start(), slices.Grow(w.bytes[:0], n)[:n]
		if err := store.Read(w.bytes, w.offset); err != nil {
			w.bytes = nil
			return entry, 0, err
		}
	}
	entry.rest = w.bytes[link.start()-w.offset : link.end()-w.offset]
	return entry, Link(binary.LittleEndian.Uint64(entry.rest[len(entry.rest)-linkBytes:])), nil
}
