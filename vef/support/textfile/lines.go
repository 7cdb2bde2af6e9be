package textfile

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Lines returns a scanner of the lines in plain, which is not compressed. The lines come without their ends.
// At a line that does not fit in maxLineBytes, the scanner stops with [bufio.ErrTooLong].
// Bytes that are not valid UTF-8 are passed on as they are, since checking them would slow every long trace.
func Lines(plain io.Reader, maxLineBytes int) *bufio.Scanner {
	lines := bufio.NewScanner(Text(plain))
	lines.Buffer(make([]byte, bufferBytes), maxLineBytes)
	searched := 0 // bytes of the current line; bufio.ScanLines would search a long line again after every read
	lines.Split(func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		if i := bytes.IndexByte(data[searched:], '\n'); i >= 0 {
			line, searched = data[:searched+i], 0
			return len(line) + 1, line, nil
		}
		if atEOF && len(data) > 0 {
			searched = 0
			return len(data), data, nil
		}
		searched = len(data)
		return 0, nil, nil
	})
	return lines
}

// Text returns the text in plain, which is not compressed, for a format that does not go by lines. It is as in [Lines].
func Text(plain io.Reader) io.Reader { return decode(plain, transform.Nop) }

// decode returns plain as UTF-8 with LF as its line end. This is the only place where vefkit turns bytes into text.
// Text without a BOM is UTF-8 already, and goes through the transformer unmarked.
func decode(plain io.Reader, unmarked transform.Transformer) io.Reader {
	return &newlineReader{text: transform.NewReader(plain, unicode.BOMOverride(unmarked))}
}

// A newlineReader turns every CRLF, and every CR that stands alone, into LF.
type newlineReader struct {
	text    io.Reader
	afterCR bool // the last byte read was a CR, so an LF that comes next belongs to the same line end
}

func (r *newlineReader) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	kept := 0 // the text is compacted in place, into p[:kept]
	for rest := p[:n]; len(rest) > 0; {
		if r.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var line []byte
		line, rest, r.afterCR = bytes.Cut(rest, []byte{'\r'})
		kept += copy(p[kept:], line)
		if r.afterCR {
			p[kept] = '\n'
			kept++
		}
	}
	return kept, err
}
