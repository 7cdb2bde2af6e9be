package otf2

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// The bytes that frame a file.
const (
	typePadding   = 0
	typeEnd       = 2
	typeChunk     = 3
	typeTimestamp = 5 // in event files only

	littleEndian, bigEndian = 0x42, 0x23
	chunkHeaderBytes        = 18
)

// undefined is a number with all bits set, whatever its width in the file.
const undefined = math.MaxUint64

// fields reads the values of a record. A value that is cut short or malformed
// reads as 0 and sets bad.
type fields struct {
	rest []byte
	big  bool // the byte order
	bad  bool
}

func (f *fields) take(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.bad = nil, true
		return nil
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

// fixed reads a number of up to 8 bytes.
func (f *fields) fixed(width uint64) (n uint64) {
	if uint64(len(f.rest)) >= width && cap(f.rest) >= 8 && !f.big {
		n, f.rest = binary.LittleEndian.Uint64(f.rest[:8])&(1<<(8*width)-1), f.rest[width:]
		return n
	}
	for i, b := range f.take(width) {
		if f.big {
			n = n<<8 | uint64(b)
		} else {
			n |= uint64(b) << (8 * i)
		}
	}
	return n
}

func (f *fields) byte() uint64 {
	if len(f.rest) == 0 {
		f.bad = true
		return 0
	}
	b := f.rest[0]
	f.rest = f.rest[1:]
	return uint64(b)
}

// number reads a compressed number: a count of bytes, and then those bytes.
func (f *fields) number() uint64 {
	switch width := f.byte(); {
	case width == 0xff:
		return undefined
	case width > 8:
		f.bad = true
		return 0
	default:
		return f.fixed(width)
	}
}

// size reads a number of bytes.
func (f *fields) size() int64 {
	n := f.number()
	f.bad = f.bad || n > math.MaxInt64/2
	return int64(min(n, math.MaxInt64/2))
}

func (f *fields) skip(numbers int) {
	for range numbers {
		f.number()
	}
}

func (f *fields) text() string {
	text := f.take(uint64(bytes.IndexByte(f.rest, 0)))
	f.take(1)
	return string(text)
}

// list reads so many numbers, which cannot be more than the bytes that are left.
func (f *fields) list(count uint64) (numbers []uint64) {
	for ; count > 0 && !f.bad; count-- {
		numbers = append(numbers, f.number())
	}
	return numbers
}

// more reports whether the record has the fields that later versions added.
func (f *fields) more() bool { return len(f.rest) > 0 }

// records reads a file of definitions or events, a chunk at a time.
type records struct {
	path       string
	file       *input.File
	chunkBytes int64
	hasEvents  bool

	buffer   bytes.Buffer
	chunk    fields
	chunkEnd int64 // its offset in the file

	// The current record.
	kind   uint64
	offset int64
	ticks  uint64 // of an event
	fields
}

func openRecords(in *input.Input, path string, chunkBytes int64, hasEvents bool) (*records, error) {
	file, err := in.Open(path)
	return &records{path: path, file: file, chunkBytes: chunkBytes, hasEvents: hasEvents}, err
}

func (r *records) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: offset %d: %s: the file is damaged, so copy or record it again",
		r.path, r.offset, fmt.Sprintf(format, args...))
}

// next reads a record, or returns io.EOF after the last. It also fails if the
// previous record lacked a field that was read.
func (r *records) next() error {
	for !r.bad {
		r.offset = r.chunkEnd - int64(len(r.chunk.rest))
		r.kind = r.chunk.byte()
		switch {
		case r.kind == typePadding: // or the end of a full chunk
			if err := r.nextChunk(); err != nil {
				return err
			}
			continue
		case r.kind == typeEnd:
			return io.EOF
		case r.hasEvents && r.kind == typeTimestamp:
			r.ticks = r.chunk.fixed(8)
			continue
		}
		length := r.chunk.rest
		if r.hasEvents && lacksLength(r.kind) {
			r.chunk.number()
			r.rest = length[:len(length)-len(r.chunk.rest)]
		} else if bytes := r.chunk.byte(); bytes == 0xff {
			r.rest = r.chunk.take(r.chunk.fixed(8))
		} else {
			r.rest = r.chunk.take(bytes)
		}
		if r.chunk.bad {
			return r.errorf("a record runs past the end of the data")
		}
		return nil
	}
	return r.errorf("a record of type %d lacks a field, or has an impossible one", r.kind)
}

func (r *records) nextChunk() error {
	r.buffer.Reset()
	n, err := io.CopyN(&r.buffer, r.file, r.chunkBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	chunk := r.buffer.Bytes()
	r.offset, r.chunkEnd = r.chunkEnd, r.chunkEnd+n
	switch {
	case n < chunkHeaderBytes:
		return fmt.Errorf("%s: offset %d: the file is cut short: copy it again, or record a run that ends normally",
			r.path, r.chunkEnd)
	case chunk[0] != typeChunk || chunk[1] != littleEndian && chunk[1] != bigEndian:
		return r.errorf("a chunk should start here")
	}
	r.big = chunk[1] == bigEndian
	r.chunk = fields{rest: chunk[chunkHeaderBytes:], big: r.big}
	return nil
}

// eachDefinition visits the records of a file of definitions.
func (a *archive) eachDefinition(path string, visit func(*records)) error {
	r, err := openRecords(a.in, path, a.definitionChunk, false)
	if err != nil {
		return err
	}
	defer r.file.Close()
	for err = r.next(); err == nil; err = r.next() {
		visit(r)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
