package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/vefkit/vefkit/vef/support/textfile"
)

const headBytes = 32 << 10

// A Head is the start of a file, by which its format is known.
type Head struct {
	Path  string
	Named bool   // the user named this very file, and so has said that it is a trace
	Whole bool   // the head is all of the file
	Bytes string // decompressed
	Text  string // as UTF-8 with LF, up to the first line with a NUL. Its last line may be cut short
	// Lines are those that are not blank, trimmed and in lower case, up to any NUL.
	Lines []string
}

// Head reads the start of a file.
func (in *Input) Head(path string) (*Head, error) {
	file, err := in.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, headBytes))
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	h := &Head{Path: path, Named: path == in.Path, Whole: len(start) < headBytes, Bytes: string(start)}
	for lines := textfile.Lines(bytes.NewReader(start), textfile.MaxLine); lines.Scan(); {
		line, _, isBinary := strings.Cut(lines.Text(), "\x00")
		text.WriteString(lines.Text() + "\n")
		if strings.TrimSpace(line) != "" {
			h.Lines = append(h.Lines, strings.ToLower(strings.TrimSpace(line)))
		}
		if isBinary {
			break
		}
	}
	h.Text = text.String()
	return h, nil
}

// First returns the first line that does not start like a comment, or "".
func (h *Head) First(comment string) string {
	for _, line := range h.Lines {
		if !strings.HasPrefix(line, comment) {
			return line
		}
	}
	return ""
}

// Lines reads a text file.
type Lines struct {
	*File
	in      *Input
	scanner *bufio.Scanner
	number  int64
	unread  []byte
	ending  bool // the line's LF is yet to be read
}

// Lines opens a text file, which must be closed.
func (in *Input) Lines(path string) (*Lines, error) {
	file, err := in.Open(path)
	if err != nil {
		return nil, err
	}
	return &Lines{File: file, in: in, scanner: textfile.Lines(file, textfile.MaxLine)}, nil
}

// next returns a line without its ending, or io.EOF.
func (l *Lines) next() ([]byte, error) {
	l.number++
	if l.number%(1<<16) == 0 && l.in.ctx.Err() != nil { // a few compressed bytes can hold many lines
		return nil, l.in.ctx.Err()
	}
	if l.scanner.Scan() && l.scanner.Err() == nil {
		return l.scanner.Bytes(), nil
	}
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		const tooLong = "the line is over the limit of %d MiB: check that this is the right file"
		return nil, At(l.path, l.number, fmt.Errorf(tooLong, textfile.MaxLine>>20))
	}
	return nil, cmp.Or(l.scanner.Err(), io.EOF)
}

// Read gives the text as UTF-8, with LF after every line.
func (l *Lines) Read(p []byte) (n int, err error) {
	if !l.ending {
		l.unread, err = l.next()
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, l.unread)
	l.unread, l.ending = l.unread[n:], n == len(p)
	if !l.ending {
		p[n] = '\n'
		n++
	}
	return n, nil
}

// EachLine calls visit with every line that is not blank, and its number from 1.
// The text is valid until visit returns, which may change it. An error from
// visit is returned with the place before it.
func (in *Input) EachLine(path string, visit func(text []byte, line int64) error) error {
	lines, err := in.Lines(path)
	if err != nil {
		return err
	}
	defer lines.Close()
	text, err := lines.next()
	for ; err == nil; text, err = lines.next() {
		if len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		if err := visit(text, lines.number); err != nil {
			return At(path, lines.number, err)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// At prefixes an error with "path:line: ".
func At(path string, line int64, err error) error { return fmt.Errorf("%s:%d: %w", path, line, err) }

// Fold normalizes a line in place, and returns it trimmed, with ASCII letters in lower case and one blank for every
// run of blanks and tabs.
func Fold(text []byte) []byte {
	kept, last := 0, byte(0)
	for _, c := range text {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		} else if c == '\t' {
			c = ' '
		}
		if c != ' ' || last != ' ' {
			text[kept] = c
			kept++
		}
		last = c
	}
	return bytes.TrimSpace(text[:kept])
}

// Quote shows a piece of a user's file in a message.
func Quote[T string | []byte](text T) string {
	const shown = 60
	if len(text) > shown {
		return fmt.Sprintf("%q...", text[:shown])
	}
	return fmt.Sprintf("%q", text)
}
