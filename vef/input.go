package vef

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// plainText returns the UTF-8 text in r, undoing compression and a byte order
// mark, both detected by content.
func plainText(r io.Reader) (io.Reader, error) {
	in := bufio.NewReaderSize(r, 64<<10)
	switch {
	case startsWith(in, "\x1f\x8b"):
		z, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		in = bufio.NewReader(z)
	case startsWith(in, "\x28\xb5\x2f\xfd"), startsWith(in, "\x50\x2a\x4d\x18"): // a frame, or pzstd's skippable one
		// With a concurrency of 1 the decoder starts no goroutine, so it needs no Close.
		z, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		in = bufio.NewReader(z)
	}
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop)), nil
}

// startsWith leaves a read error for the next Read to find again.
func startsWith(r *bufio.Reader, magic string) bool {
	head, _ := r.Peek(len(magic))
	return bytes.Equal(head, []byte(magic))
}

// A lineSplitter finds lines that end in LF, CRLF or CR.
type lineSplitter struct {
	searched int // bytes of the current line; without it a long line takes quadratic time
}

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	from := s.searched
	s.searched = 0
	for i := from; i < len(data); i++ {
		switch c := data[i]; {
		case c > '\r':
		case c == '\n':
			return i + 1, data[:i], nil
		case c == '\r' && i+1 < len(data):
			if data[i+1] == '\n' {
				return i + 2, data[:i], nil
			}
			return i + 1, data[:i], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	s.searched = max(len(data)-1, 0) // a last CR may yet be followed by LF
	return 0, nil, nil
}
