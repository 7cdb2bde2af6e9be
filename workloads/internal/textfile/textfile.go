// Package textfile reads small text files however they were saved.
package textfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxWindow = 128 << 20 // of zstd, as for a trace

// Read returns a file's text as UTF-8, with LF for every line ending. The file may
// be compressed with gzip or zstd. Bytes that are not UTF-8 become U+FFFD. The
// limit is in MiB of the text.
func Read(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	raw := bufio.NewReader(file)
	var plain io.Reader = raw
	magic, err := raw.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return "", err
	case strings.HasPrefix(string(magic), "\x1f\x8b"):
		plain, err = gzip.NewReader(raw)
	case string(magic) == "\x28\xb5\x2f\xfd":
		plain, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	default:
		err = nil
	}
	var text []byte
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(transform.NewReader(plain, unicode.BOMOverride(unicode.UTF8.NewDecoder())), int64(limit<<20+1)))
	}
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return "", fmt.Errorf("%s is zstd with a window over %d MiB: unpack it with zstd -d --long=31", path, maxWindow>>20)
	case err != nil:
		return "", fmt.Errorf("%s cannot be read to its end (%w): copy it again", path, err)
	case len(text) > limit<<20:
		return "", fmt.Errorf("%s is over the limit of %d MiB: check that it is the right file", path, limit)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}
