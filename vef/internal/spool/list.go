package spool

import (
	"encoding/binary"
	"slices"
)

// A Link locates an entry of a linked list. Its low byte is the entry's length, and the bits above are the entry's
// offset in the store. Each entry ends with the Link of its successor, so a list that nobody is reading needs only
// one Link in memory. The zero Link ends a list.
type Link int64

const (
	linkBytes   = 8
	lengthBits  = 8
	windowBytes = 1 << 10
)

// EndLinked moves the stream's open entry to the store, links it after the entry at previous, and returns its Link. A
// zero previous starts a new list. The stream serves only as a buffer: it must hold exactly one entry, of at most 24
// integers.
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
