// Package textfile reads text files however they were saved.
package textfile

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a whole file as UTF-8 with "\n" line ends. The file may be
// compressed with gzip, and may be UTF-16 if it has a byte order mark. Bytes
// that are not UTF-8 become U+FFFD. The limit is in bytes after decompression.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return "", fmt.Errorf("%s is a folder: name a file", path)
	}
	buffered := bufio.NewReader(file)
	raw := &io.LimitedReader{R: buffered, N: max(limit, limit+1)} // the sum may overflow
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		raw.R, err = gzip.NewReader(buffered)
	}
	var text strings.Builder
	if err == nil {
		_, err = io.Copy(&text, transform.NewReader(raw, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be read to its end (%w): copy it again", path, err)
	}
	if raw.N == 0 {
		return "", fmt.Errorf("%s holds over %d bytes, which is the limit: check that it is the right file", path, limit)
	}
	return strings.ReplaceAll(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\r", "\n"), nil
}
