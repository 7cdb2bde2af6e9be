// Package textfile reads text files however they were saved.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLine   = 4 << 20   // bytes
	maxWindow = 128 << 20 // of zstd, as for a trace
)

// Read returns a whole file as UTF-8 with "\n" line ends. The file may be
// compressed with gzip or zstd, and may be UTF-16 if it has a byte order mark. Bytes
// that are not UTF-8 become U+FFFD. The limit is in MiB of the text, and a line may have 4 MiB.
func Read(path string, limit int) (string, error) { return read(path, limit, maxLine) }

// ReadAnyLines is [Read] without the limit on a line, for a format that has a rule of its own for those.
func ReadAnyLines(path string, limit int) (string, error) { return read(path, limit, math.MaxInt) }

func read(path string, limit, longestLine int) (string, error) {
	file, err := os.Open(path)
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
		return "", fmt.Errorf("%s is a folder: name a file", path)
	case info.Mode().IsRegular(): // it is measured first, so that a refusal takes no memory
		size, err := decode(io.Discard, io.NewSectionReader(file, 0, 1<<62), path, limit, longestLine)
		if err != nil {
			return "", err
		}
		text.Grow(size)
	}
	if _, err := decode(&text, file, path, limit, longestLine); err != nil {
		return "", err
	}
	return text.String(), nil
}

// decode writes a file's text to out, which cannot fail, and returns its size.
func decode(out io.Writer, file io.Reader, path string, limit, longestLine int) (size int, err error) {
	plain, err := unpack(bufio.NewReader(file))
	text := transform.NewReader(plain, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	buffer, line, afterCR := make([]byte, 4<<10), 0, false
	for err == nil {
		var n int
		n, err = text.Read(buffer)
		if n == 0 {
			continue
		}
		piece := buffer[:n]
		if afterCR {
			piece = bytes.TrimPrefix(piece, []byte("\n"))
		}
		afterCR = buffer[n-1] == '\r'
		if bytes.IndexByte(piece, '\r') >= 0 {
			piece = bytes.ReplaceAll(bytes.ReplaceAll(piece, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
		}
		if end := bytes.LastIndexByte(piece, '\n'); end >= 0 {
			line = -end - 1
		}
		size, line = size+len(piece), line+len(piece)
		switch {
		case size > limit<<20:
			return 0, fmt.Errorf("%s is over the limit of %d MiB: check that it is the right file", path, limit)
		case line > longestLine:
			return 0, fmt.Errorf("%s has a line over the limit of %d MiB: check that it is the right file", path, longestLine>>20)
		}
		_, _ = out.Write(piece)
	}
	switch {
	case errors.Is(err, io.EOF):
		return size, nil
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return 0, fmt.Errorf("%s is zstd with a window over %d MiB: unpack it with zstd -d --long=31", path, maxWindow>>20)
	}
	return 0, fmt.Errorf("%s cannot be read to its end (%w): copy it again", path, err)
}

func unpack(file *bufio.Reader) (io.Reader, error) {
	switch magic, _ := file.Peek(4); {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(file)
	case string(magic) == "\x28\xb5\x2f\xfd": // with a concurrency of 1 it needs no Close
		return zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	}
	return file, nil
}
