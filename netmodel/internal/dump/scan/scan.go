// Package scan has what the readers of fabrics' files share: a file's lines, and errors and warnings that name it.
package scan

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/vefkit/vefkit/vef/support/textfile"
)

const maxFileMiB = 1024

// Pattern compiles on first use: every command links this package, and few runs read a fabric's file.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// A File is a text being read, or a folder as the subject of messages.
type File struct {
	Path, Text string
	notes      []*note
	quantities map[string]Quantity // the words that [File.Quantity] has read
}

// A note is a warning that stands for all cases of its kind.
type note struct {
	what, first string
	count       int
}

// New returns a file with a text, less the prompts and commands that were copied with it from a terminal.
func New(path, text string) *File { return &File{Path: path, Text: withoutPrompts(text)} }

// Open reads a file, however it was compressed or saved.
func Open(path string) (*File, error) {
	text, err := textfile.Read(path, maxFileMiB)
	return New(path, text), err
}

// Lines yields the lines that are not empty, by number, with single blanks between their words.
func (f *File) Lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for n, line := range f.RawLines() {
			line = Clean(line)
			if line != "" && !yield(n, line) {
				return
			}
		}
	}
}

// RawLines yields all lines by number, with their tabs and blanks but without their ends or any colour codes.
func (f *File) RawLines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		n := 0
		for line := range strings.Lines(f.Text) {
			n++
			if !yield(n, withoutColours(strings.TrimRight(line, "\r\n"))) {
				return
			}
		}
	}
}

// HasLine reports whether any of [File.Lines] matches.
func (f *File) HasLine(match func(string) bool) bool {
	for _, line := range f.Lines() {
		if match(line) {
			return true
		}
	}
	return false
}

// Errorf blames the whole file if line is 0.
func (f *File) Errorf(line int, format string, args ...any) error {
	place := f.Path
	if line > 0 {
		place += ":" + strconv.Itoa(line)
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// Warn counts one case of what. The example of the first case is kept.
func (f *File) Warn(what, example string) {
	for _, n := range f.notes {
		if n.what == what {
			n.count++
			return
		}
	}
	const mostKinds = 100 // some warnings quote the file, and so have no end of kinds
	if len(f.notes) < mostKinds {
		f.notes = append(f.notes, &note{what, example, 1})
	}
}

// Warnings returns one line for each kind of warning, in the order of their first cases.
func (f *File) Warnings() []string {
	var all []string
	for _, n := range f.notes {
		cases := n.first
		if n.count > 1 {
			cases += fmt.Sprintf(" and %d more", n.count-1)
		}
		all = append(all, fmt.Sprintf("%s: %s (%s)", f.Path, n.what, cases))
	}
	return all
}

// EachFile reads f.Path, or if that is a folder, those of its files that have a heading.
func (f *File) EachFile(isHeading func(string) bool, read func(*File) error) error {
	if info, err := os.Stat(f.Path); err != nil || !info.IsDir() {
		file, err := Open(f.Path)
		if err != nil {
			return err
		}
		return read(file)
	}
	entries, err := os.ReadDir(f.Path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file := &File{}
		path := filepath.Join(f.Path, entry.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxFileMiB<<20 {
			file, err = Open(path)
			if err != nil {
				return err
			}
		}
		if !file.HasLine(isHeading) {
			f.Warn("files without such tables are ignored", Quote(entry.Name()))
		} else if err := read(file); err != nil {
			return err
		}
	}
	return nil
}

func isNotPrintableASCII(r rune) bool { return r < ' ' || r > '~' }

// Clean turns each run of spaces and control characters into one blank, and trims them.
func Clean(text string) string {
	if !strings.Contains(text, "  ") && !strings.ContainsFunc(text, isNotPrintableASCII) {
		return strings.TrimSpace(text)
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff'
	}), " ")
}

// Quote quotes text for a message.
func Quote(text string) string {
	const longest = 80
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return strconv.Quote(text)
}

// AtLine names a line as the example of a warning.
func AtLine(n int) string { return "line " + strconv.Itoa(n) }

// Decimal returns -1 unless text is a number under 2^31.
func Decimal(text string) int {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}

// Natural orders names with their numbers taken by value, so node2 precedes node10.
func Natural(a, b string) int {
	const digits = "0123456789"
	x, y := a, b
	for x != "" && y != "" {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		c := cmp.Compare(x[0], y[0])
		if len(restX) < len(x) && len(restY) < len(y) {
			m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
			c = cmp.Or(len(m)-len(n), strings.Compare(m, n))
		} else {
			restX, restY = x[1:], y[1:]
		}
		if c != 0 {
			return c
		}
		x, y = restX, restY
	}
	return cmp.Or(len(x)-len(y), strings.Compare(a, b))
}
