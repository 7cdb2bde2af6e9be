package dump

import (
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

// pattern compiles on first use: every command links this package, and few runs read a fabric's file.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// toolMessage matches what InfiniBand's tools print on standard error, which is often saved with their output.
var toolMessage = pattern(`(?i)^(\S+ )?ib(warn|error):|^\S+\.c:\d+; `)

// A source is a file being read, or a folder as the subject of messages.
type source struct {
	path, text string
	notes      []*note
}

// A note is a warning that stands for all cases of its kind.
type note struct {
	what, first string
	count       int
}

func open(path string) (*source, error) {
	text, err := textfile.Read(path, maxFileMiB)
	return &source{path: path, text: text}, err
}

// lines yields the lines that are not empty, by number, with single blanks between their words.
func (s *source) lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		n := 0
		for line := range strings.Lines(s.text) {
			n++
			line = strings.TrimSpace(line)
			if strings.Contains(line, "  ") || strings.ContainsFunc(line, isNotPrintableASCII) {
				line = clean(withoutColours(line))
			}
			if line != "" && !yield(n, line) {
				return
			}
		}
	}
}

func (s *source) hasLine(match func(string) bool) bool {
	for _, line := range s.lines() {
		if match(line) {
			return true
		}
	}
	return false
}

// errorf blames the whole file if line is 0.
func (s *source) errorf(line int, format string, args ...any) error {
	place := s.path
	if line > 0 {
		place += ":" + strconv.Itoa(line)
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// warn counts one case of what. The example of the first case is kept.
func (s *source) warn(what, example string) {
	for _, n := range s.notes {
		if n.what == what {
			n.count++
			return
		}
	}
	s.notes = append(s.notes, &note{what, example, 1})
}

func (s *source) warnings() []string {
	var all []string
	for _, n := range s.notes {
		cases := n.first
		if n.count > 1 {
			cases += fmt.Sprintf(" and %d more", n.count-1)
		}
		all = append(all, fmt.Sprintf("%s: %s (%s)", s.path, n.what, cases))
	}
	return all
}

// eachFile reads s.path, or if that is a folder, those of its files that have a heading.
func (s *source) eachFile(isHeading func(string) bool, read func(*source) error) error {
	if info, err := os.Stat(s.path); err != nil || !info.IsDir() {
		file, err := open(s.path)
		if err != nil {
			return err
		}
		return read(file)
	}
	entries, err := os.ReadDir(s.path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file := &source{}
		path := filepath.Join(s.path, entry.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxFileMiB<<20 {
			file, err = open(path)
			if err != nil {
				return err
			}
		}
		if !file.hasLine(isHeading) {
			s.warn("files without such tables are ignored", excerpt(entry.Name()))
		} else if err := read(file); err != nil {
			return err
		}
	}
	return nil
}

func isNotPrintableASCII(r rune) bool { return r < ' ' || r > '~' }

// colourCode matches the ANSI escape sequences that a terminal's log, or grep --color=always, leaves in a file.
var colourCode = pattern(`\x1b\[[0-9;]*[mK]`)

func withoutColours(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return colourCode().ReplaceAllString(line, "")
}

// clean turns each run of spaces and control characters into one blank, and trims them.
func clean(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff'
	}), " ")
}

// excerpt quotes text for a message.
func excerpt(text string) string {
	const longest = 80
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return strconv.Quote(text)
}

func atLine(n int) string { return "line " + strconv.Itoa(n) }

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// decimal returns -1 unless text is a number under 2^31.
func decimal(text string) int {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return -1
	}
	return int(n)
}

// hex returns 0 unless text is a 64-bit number without "0x".
func hex(text string) uint64 {
	n, err := strconv.ParseUint(text, 16, 64)
	if err != nil {
		return 0
	}
	return n
}
