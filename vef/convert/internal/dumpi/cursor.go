package dumpi

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

var errPastEnd = errors.New("past the end")

// A cursor reads big-endian numbers from a range of a file. The first error
// sticks, and all reads then return zeros.
type cursor struct {
	content     io.ReaderAt
	next, limit int64 // offsets: after the buffered bytes, and of the range's end
	buffer      []byte
	unread      []byte
	err         error
}

func newCursor(content io.ReaderAt, from, to int64, bufferBytes int) cursor {
	buffer := make([]byte, 0, min(int64(bufferBytes), max(to-from, 0)))
	return cursor{content: content, next: from, limit: to, buffer: buffer}
}

func (in *cursor) offset() int64 { return in.next - int64(len(in.unread)) }

// take returns the next n bytes, where n is at most 64. They are valid until the next call.
func (in *cursor) take(n int) []byte {
	if len(in.unread) < n {
		in.refill(n)
	}
	b := in.unread[:n]
	in.unread = in.unread[n:]
	return b
}

func (in *cursor) refill(n int) {
	if in.err == nil && in.offset()+int64(n) > in.limit {
		in.err = errPastEnd
	}
	if in.err == nil {
		in.buffer = slices.Grow(append(in.buffer[:0], in.unread...), n)
		kept := len(in.buffer)
		in.unread = in.buffer[:min(int64(cap(in.buffer)), int64(kept)+in.limit-in.next)]
		in.err = readAt(in.content, in.unread[kept:], in.next)
		in.next += int64(len(in.unread) - kept)
	}
	if in.err != nil {
		in.unread = make([]byte, n)
	}
}

func readAt(content io.ReaderAt, p []byte, offset int64) error {
	_, err := content.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		return errPastEnd
	}
	return err
}

func (in *cursor) skip(n int64) {
	if n <= int64(len(in.unread)) {
		in.unread = in.unread[n:]
		return
	}
	in.next, in.unread = in.offset()+n, nil
}

// numberOf decodes a big-endian number: unsigned if b has 1 or 2 bytes, and signed if it has 4 or 8.
func numberOf(b []byte) int64 {
	switch len(b) {
	case 1:
		return int64(b[0])
	case 2:
		return int64(binary.BigEndian.Uint16(b))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(b)))
	}
	return int64(binary.BigEndian.Uint64(b))
}

func (in *cursor) byte() byte   { return in.take(1)[0] }
func (in *cursor) uint16() int  { return int(binary.BigEndian.Uint16(in.take(2))) }
func (in *cursor) int32() int32 { return int32(binary.BigEndian.Uint32(in.take(4))) }
func (in *cursor) int64() int64 { return int64(binary.BigEndian.Uint64(in.take(8))) }

// length reads the length of an array whose items take at least itemBytes. A
// negative one means none, and one that the range cannot hold is an error.
func (in *cursor) length(itemBytes int64) int {
	n := int64(max(in.int32(), 0))
	if in.err == nil && n*itemBytes > in.limit-in.offset() {
		in.err = errPastEnd
	}
	if in.err != nil {
		return 0
	}
	return int(n)
}

// array appends an array of numbers of 1, 2 or 4 bytes.
func (in *cursor) array(items []int32, itemBytes int64) []int32 {
	for range in.length(itemBytes) {
		items = append(items, int32(numberOf(in.take(int(itemBytes)))))
	}
	return items
}

// shortText reads a string whose length takes two bytes.
func (in *cursor) shortText() string {
	text := make([]byte, in.uint16())
	for i := range text {
		text[i] = in.byte()
	}
	return string(text)
}

// skipText passes over a string (depth 1), a list of strings, or a list of lists.
func (in *cursor) skipText(depth int) {
	if depth == 1 {
		in.skip(int64(in.length(1)))
		return
	}
	for range in.length(4) {
		in.skipText(depth - 1)
	}
}
