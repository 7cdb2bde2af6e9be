package flows

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// The columns of a CSV, in the order that they have without a header.
const (
	timeColumn = iota
	sourceColumn
	destinationColumn
	sizeColumn
	columns
)

var (
	columnNames = [columns]string{"time", "source", "destination", "bytes"}
	// columnWords name each column, the likeliest first.
	columnWords = [columns][]string{
		{"start", "starttime", "time", "timestamp", "arrival", "begin", "ts", "t"},
		{"source", "src", "sender", "from"},
		{"destination", "dst", "dest", "receiver", "target", "to"},
		{"bytes", "size", "flowsize", "length", "len", "volume", "payload"},
	}
	// fillers are words that a column's title may also have, as in "source host id".
	fillers = strings.Fields("flow message msg host node rank task id ip address addr name in of the at")
	// camelCase finds the start of a word, but not the B of kB or KiB.
	camelCase = regexp.MustCompile(`(\p{Ll})(\p{Lu}\pL)`)
	plainRow  = regexp.MustCompile(`^[\d.,e+-]+( [\d.,e+-]+){3}$`)
)

const (
	delimiters = ",;\t|"
	titleRows  = 20 // the most that may precede the header
)

// A layout is what a header says.
type layout struct {
	delimiter          rune
	headerLine, width  int             // the line is 0 without a header
	at                 [columns]int    // -1 for a column that is missing
	timeUnit, sizeUnit string          // as written, or ""
	titles             [columns]string // the header's cells that name the columns
}

// IsCSV reports whether a file has a header with most of the columns. One that the
// user has named may start with four numbers instead.
func IsCSV(head *input.Head) bool {
	l := findLayout(head)
	return l != nil && (l.headerLine > 0 || head.Named)
}

func newCSVReader(text io.Reader, delimiter rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace, r.ReuseRecord = delimiter, -1, delimiter != '\t', true
	return r
}

// findLayout takes the first row that names all columns, or else all but one, or returns nil.
func findLayout(head *input.Head) (best *layout) {
	for _, delimiter := range delimiters {
		r := newCSVReader(strings.NewReader(head.Text), delimiter)
		for row := range titleRows + 1 {
			cells, err := r.Read()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil { // a title may have any quotes
				continue
			}
			l := &layout{delimiter: delimiter, width: len(cells), at: [columns]int{0, 1, 2, 3}}
			isData := row == 0 && len(cells) == columns &&
				plainRow.MatchString(strings.ToLower(strings.TrimSpace(strings.Join(cells, " "))))
			if isData {
				return l
			}
			l.headerLine, _ = r.FieldPos(0)
			for column := range columns {
				l.findColumn(column, cells)
			}
			if missing := len(l.missing()); missing == 0 {
				return l
			} else if missing == 1 && best == nil {
				best = l
			}
		}
	}
	return best
}

// findColumn looks for a cell made of the column's words, a unit and fillers. So
// "Start time (µs)" is the time, and "end time" and "source port" are other columns.
func (l *layout) findColumn(column int, cells []string) {
	best := len(columnWords[column])
	l.at[column] = -1
	for i, cell := range cells {
		rank, unit, fits := len(columnWords[column]), "", true
		for _, written := range strings.FieldsFunc(camelCase.ReplaceAllString(cell, "$1 $2"), isSeparator) {
			word := strings.ToLower(written)
			at := slices.Index(columnWords[column], word)
			isUnit := column == timeColumn && IsTimeUnit(word) || column == sizeColumn && sizeUnits[word] > 0
			if at >= 0 {
				rank = min(rank, at)
			}
			if isUnit && (unit == "" || at < 0) { // as in "bytes (kB)"
				unit = written
			}
			fits = fits && (at >= 0 || isUnit || slices.Contains(fillers, word))
		}
		if fits && rank < best {
			best, l.at[column], l.titles[column] = rank, i, cell
			switch column {
			case timeColumn:
				l.timeUnit = strings.ToLower(unit)
			case sizeColumn:
				l.sizeUnit = unit
			}
		}
	}
}

func isSeparator(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }

// isUndecoded reports whether a cell has bytes that are not UTF-8, as in a file saved in a Windows code page.
func isUndecoded(cell string) bool { return !utf8.ValidString(cell) }

// undecodedError refuses a cell that is not UTF-8. Read without those bytes, its "µs" would pass for "s".
func undecodedError(cell string) error {
	return fmt.Errorf("the cell %s is not UTF-8: save the file as \"CSV UTF-8\"", input.Quote(cell))
}

func (l *layout) missing() (names []string) {
	for column, at := range l.at {
		if at < 0 {
			names = append(names, columnNames[column])
		}
	}
	return names
}
