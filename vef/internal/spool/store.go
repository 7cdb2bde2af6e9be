// Package spool keeps many streams of integers in compact blocks: in memory while they are small, and in one
// temporary file beyond that. It lets package vef hold a trace that is larger than memory.
//
// store.go has the Store, the bytes that all streams share. stream.go has the Stream, which is appended to, and the
// Cursor that reads it. list.go has linked lists of entries, for sequences too numerous to have a Stream each.
package spool

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
)

// memoryBytes is how much a Store holds in memory before it spills to its file.
const memoryBytes = 2 << 20

// A Store is a growing run of bytes whose older part lives in a temporary file.
// The zero value is empty. Once writing is over it may be read concurrently.
type Store struct {
	file     *os.File
	unlinked bool   // the file's name has been removed already
	spilled  int64  // bytes in the file
	tail     []byte // the newest bytes, which follow the file's
	err      error  // the first failed write
}

// Append adds p and returns its offset. A failure to write is reported by [Store.Err].
func (s *Store) Append(p []byte) int64 {
	if len(s.tail)+len(p) > memoryBytes {
		s.spill()
	}
	s.tail = append(s.tail, p...)
	return s.spilled + int64(len(s.tail)-len(p))
}

// Overwrite replaces the bytes at offset with p. They must lie within what one Append added. A failure to write is
// reported by [Store.Err].
func (s *Store) Overwrite(p []byte, offset int64) {
	if offset >= s.spilled {
		copy(s.tail[offset-s.spilled:], p)
	} else if s.err == nil {
		_, s.err = s.file.WriteAt(p, offset)
	}
}

// Size returns the offset that the next Append will return.
func (s *Store) Size() int64 { return s.spilled + int64(len(s.tail)) }

// Read fills p with the bytes at offset, all of which the store must hold.
func (s *Store) Read(p []byte, offset int64) error {
	inFile := min(max(s.spilled-offset, 0), int64(len(p)))
	copy(p[inFile:], s.tail[max(offset-s.spilled, 0):])
	if inFile == 0 {
		return nil
	}
	if s.err != nil {
		return s.Err()
	}
	_, err := s.file.ReadAt(p[:inFile], offset)
	return err
}

// ReadWords is Read for little-endian words of 64 bits.
func (s *Store) ReadWords(words []int64, offset int64) error {
	p := make([]byte, 8*len(words))
	if err := s.Read(p, offset); err != nil {
		return err
	}
	for i := range words {
		words[i] = int64(binary.LittleEndian.Uint64(p[8*i:]))
	}
	return nil
}

// Err returns the first failure to write.
func (s *Store) Err() error {
	if s.err == nil {
		return nil
	}
	return &fs.PathError{
		Op: "write", Path: os.TempDir(),
		Err: fmt.Errorf("%w (a long trace needs temporary space: point TMPDIR at a folder with room)", s.err),
	}
}

// spill moves the tail to the file, which it creates on first use.
func (s *Store) spill() {
	if s.file == nil && s.err == nil {
		s.file, s.err = os.CreateTemp("", "vefkit-spool-")
		// Where the system allows it, the file loses its name at once, so that
		// not even a kill leaves it behind.
		s.unlinked = s.err == nil && os.Remove(s.file.Name()) == nil
	}
	if s.err == nil {
		_, s.err = s.file.WriteAt(s.tail, s.spilled)
	}
	s.spilled += int64(len(s.tail))
	s.tail = s.tail[:0]
}

// Close deletes the temporary file.
func (s *Store) Close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if err == nil && !s.unlinked {
		err = os.Remove(s.file.Name())
	}
	s.file, s.err = nil, os.ErrClosed
	return err
}
