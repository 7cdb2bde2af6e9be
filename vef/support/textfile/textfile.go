// Package textfile reads text however it was saved: plain or compressed with gzip, zstd, bzip2 or xz; in UTF-8, or
// in UTF-16 with a byte order mark (BOM); and with LF, CRLF or CR at the ends of its lines. The content decides, never
// the file's name. Every text format of vefkit is read through this package, so they all accept the same files.
//
// [Read] returns a whole file. To stream a file instead, call [Decompress] and pass its reader to [Lines].
// Either way the text arrives as UTF-8 without a BOM.
//
// [Write] creates a file. There the name decides the compression.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// MaxLine is the usual limit on the length of a line, in bytes. It holds the counts of an alltoallv among
// 100,000 ranks, and leaves a parser room to keep a line's words apart.
const MaxLine = 4 << 20

// Read returns the text of a file or a pipe, with LF as its line end. It refuses text that has over maxMiB once it
// is decompressed, or a line over [MaxLine]. Its errors name the file. Unless there is a BOM for UTF-8, bytes that
// are not valid UTF-8 become U+FFFD, so that a comment in another encoding does no harm.
func Read(path string, maxMiB int) (string, error) {
	return source{path, maxMiB, MaxLine}.read()
}

// ReadAnyLines is [Read] without the limit on a line, for a format that has a stricter limit of its own.
func ReadAnyLines(path string, maxMiB int) (string, error) {
	return source{path, maxMiB, math.MaxInt}.read()
}

// ReadLongLines is [Read] for a format whose lines may have up to lineMiB.
func ReadLongLines(path string, maxMiB, lineMiB int) (string, error) {
	return source{path, maxMiB, lineMiB << 20}.read()
}

// A source is a file to be read whole, with the limits on its text.
type source struct {
	path         string
	maxMiB       int
	maxLineBytes int
}

func (s source) read() (string, error) {
	file, err := os.Open(s.path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	switch {
	case info.IsDir():
		return "", fmt.Errorf("%s is a folder: name a file", s.path)
	case info.Mode().IsRegular(): // the text is measured first, so that a refusal takes no memory
		size, err := s.copyText(io.Discard, io.NewSectionReader(file, 0, 1<<62))
		if err != nil {
			return "", err
		}
		text.Grow(size)
	}
	if _, err := s.copyText(&text, file); err != nil {
		return "", err
	}
	return text.String(), nil
}

// copyText writes the text in file to out, which must not fail, and returns its size in bytes.
func (s source) copyText(out io.Writer, file io.Reader) (size int, err error) {
	plain, _, err := Decompress(file)
	if err != nil {
		return 0, s.readError(err)
	}
	text, buffer := decode(plain, unicode.UTF8.NewDecoder()), make([]byte, 4<<10)
	for lineBytes := 0; err == nil; {
		var n int
		n, err = text.Read(buffer)
		if end := bytes.LastIndexByte(buffer[:n], '\n'); end >= 0 {
			lineBytes = -end - 1
		}
		size, lineBytes = size+n, lineBytes+n
		switch {
		case size > s.maxMiB<<20:
			return 0, s.limitError("is", s.maxMiB)
		case lineBytes > s.maxLineBytes:
			return 0, s.limitError("has a line", s.maxLineBytes>>20)
		}
		_, _ = out.Write(buffer[:n])
	}
	if !errors.Is(err, io.EOF) {
		return 0, s.readError(err)
	}
	return size, nil
}

func (s source) limitError(predicate string, limitMiB int) error {
	return fmt.Errorf("%s %s over the limit of %d MiB: check that it is the right file", s.path, predicate, limitMiB)
}

func (s source) readError(err error) error {
	if errors.Is(err, errors.ErrUnsupported) { // the message has its own remedy
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return fmt.Errorf("%s cannot be read to its end (%w): copy it again", s.path, err)
}
