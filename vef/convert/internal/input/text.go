package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/vefkit/vefkit/vef/internal/unpack"
)

const headBytes = 32 << 10

// A Head is the start of a file, by which its format is known.
type Head struct {
	Path  string
	Bytes string // decompressed
	// Lines are those that are not blank, trimmed and in lower case. The last may be cut short.
	Lines []string
	// Opening is the first of those in its own case.
	Opening string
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
	h := &Head{Path: path, Bytes: string(start)}
	for lines := unpack.Lines(bytes.NewReader(start)); lines.Scan() && bytes.IndexByte(lines.Bytes(), 0) < 0; {
		if line := strings.TrimSpace(lines.Text()); line != "" {
			h.Lines, h.Opening = append(h.Lines, strings.ToLower(line)), cmp.Or(h.Opening, line)
		}
	}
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

// Stop ends [Input.EachLine] without an error.
var Stop = errors.New("stop") //nolint:revive,staticcheck // a signal, named like fs.SkipAll

// EachLine calls visit with every line that is not blank, and its number from 1.
// The text is valid until visit returns, which may change it. An error from
// visit is returned with the place before it.
func (in *Input) EachLine(path string, visit func(text []byte, line int64) error) error {
	file, err := in.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, line := unpack.Lines(file), int64(1)
	for ; lines.Scan() && lines.Err() == nil; line++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if err := visit(lines.Bytes(), line); errors.Is(err, Stop) {
			return nil
		} else if err != nil {
			return At(path, line, err)
		}
		if line%(1<<16) == 0 && in.ctx.Err() != nil { // a few compressed bytes can hold many lines
			return in.ctx.Err()
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return At(path, line, fmt.Errorf("the line is over the limit of %d MiB: check that this is the right file", unpack.MaxLine>>20))
	}
	return lines.Err()
}

// At puts a line's place before an error.
func At(path string, line int64, err error) error { return fmt.Errorf("%s:%d: %w", path, line, err) }

// Fold makes a line plain, in place: trimmed, with ASCII letters in lower case and
// one blank for every run of blanks and tabs.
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
