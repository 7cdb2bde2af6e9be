// Package unpack reads files however they were compressed or saved.
package unpack

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxWindow bounds the memory that a zstd frame can demand. It is what the zstd command accepts unasked.
const maxWindow = 128 << 20

const bufferBytes = 16 << 10

// Bytes undoes r's compression, which it detects by content, and reports
// whether there was any.
func Bytes(r io.Reader) (plain io.Reader, compressed bool, err error) {
	in := bufio.NewReaderSize(r, bufferBytes)
	switch {
	case startsWith(in, "\x1f\x8b"):
		plain, err = gzip.NewReader(in)
	case startsWith(in, "\x28\xb5\x2f\xfd"), startsWith(in, "\x50\x2a\x4d\x18"): // a frame, or pzstd's skippable one
		// With a concurrency of 1 the decoder starts no goroutine, so it needs no Close.
		plain, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		plain = windowed{plain}
	case startsWith(in, "BZh"):
		plain = bzip2.NewReader(in)
	case startsWith(in, "\xfd7zXZ"):
		err = fmt.Errorf("reading xz is an %w: unpack it with unxz", errors.ErrUnsupported)
	default:
		return in, false, nil
	}
	return plain, true, err
}

// A windowed reader tells a window that is too large from damage.
type windowed struct{ io.Reader }

func (w windowed) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = fmt.Errorf("reading zstd with a window over %d MiB is an %w: unpack it with zstd -d --long=31", maxWindow>>20, errors.ErrUnsupported)
	}
	return n, err
}

// Lines scans lines of up to so many bytes. Text that starts with a byte order
// mark becomes UTF-8 without one.
func Lines(r io.Reader, longest int) *bufio.Scanner {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, bufferBytes), longest)
	lines.Split(new(lineSplitter).split)
	return lines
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
