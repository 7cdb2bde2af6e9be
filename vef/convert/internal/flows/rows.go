package flows

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/support/textfile"
)

// blanks, as a delimiter, stands for any run of blanks and tabs.
const blanks = ' '

// The delimiters in the order in which they are tried on a header, and on rows, where a comma may be in a number.
const (
	delimiters = ",;\t|│" + string(blanks)
	commasLast = "\t;|│," + string(blanks)
)

// maxRowBytes bounds a row, since a cell in quotes may span any number of lines.
const maxRowBytes = 2 * textfile.MaxLine

var errLongRow = errors.New("the row is too long")

// A rowReader splits text into rows of cells.
type rowReader struct {
	text  io.LimitedReader
	csv   *csv.Reader    // nil if the delimiter is blanks
	lines *bufio.Scanner // otherwise nil
	line  int            // on which the last row has started
	cells []string
}

func newRowReader(text io.Reader, delimiter rune) *rowReader {
	r := &rowReader{text: io.LimitedReader{R: text}}
	if delimiter == blanks {
		r.lines = bufio.NewScanner(text)
		r.lines.Buffer(nil, maxRowBytes)
		return r
	}
	r.csv = csv.NewReader(&r.text)
	r.csv.Comma, r.csv.FieldsPerRecord, r.csv.ReuseRecord = delimiter, -1, true
	r.csv.TrimLeadingSpace = delimiter != '\t'
	return r
}

// read returns the next row, which is valid until the next call. Its errors are io.EOF, errLongRow, a
// *csv.ParseError, after which reading may go on, and those of the text.
func (r *rowReader) read() ([]string, error) {
	if r.csv == nil {
		if !r.lines.Scan() {
			return nil, cmp.Or(r.lines.Err(), io.EOF)
		}
		r.line, r.cells = r.line+1, r.cells[:0]
		for word := range strings.FieldsSeq(r.lines.Text()) {
			if word == "#" && len(r.cells) >= int(required) && isDigit(r.lines.Text()[0]) { // a comment after a flow
				break
			}
			r.cells = append(r.cells, strings.Trim(word, `"`))
		}
		return r.cells, nil
	}
	r.text.N = maxRowBytes
	cells, err := r.csv.Read()
	if r.text.N == 0 {
		return nil, errLongRow
	} else if err == nil {
		r.line, _ = r.csv.FieldPos(0)
	}
	return cells, err
}

// A row is one of the first of a file, by which its layout is found.
type row struct {
	cells []string
	line  int
}

// firstRows returns the rows in a file's head, except for those that are empty, rules or wrongly quoted.
func firstRows(head *input.Head, delimiter rune) (rows []row) {
	const most = 200
	for r := newRowReader(strings.NewReader(head.Text), delimiter); len(rows) < most; {
		cells, err := r.read()
		if _, isQuoting := errors.AsType[*csv.ParseError](err); isQuoting { // a title may have any quotes
			continue
		} else if err != nil {
			if !head.Whole && len(rows) > 1 {
				return rows[:len(rows)-1] // the last may be cut short
			}
			return rows
		}
		if !isRule(cells) {
			rows = append(rows, row{slices.Clone(cells), r.line})
		}
	}
	return rows
}

// isRule reports whether a row is empty or only draws a line, as the one under a Markdown table's header does.
func isRule(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool {
		return cell != "" && isDigit(cell[0]) || strings.Trim(cell, "-=+:| \t\u00a0─│┌┬┐├┼┤└┴┘") != ""
	})
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func hasDigit(cell string) bool { return strings.ContainsAny(cell, "0123456789") }

// filled returns the cells that are not empty.
func filled(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return strings.TrimSpace(cell) == "" })
}

// rejoin undoes, in place, what splitting at blanks has done to "2025-03-04 10:00:00 UTC" and to "1.5 kB", and drops
// an arrow between two hosts. The first word stays, so no row becomes empty.
func rejoin(words []string) []string {
	cells := words[:0]
	for _, word := range words {
		last := len(cells) - 1
		switch {
		case last >= 0 && (word == "->" || word == ">" || word == "→"):
		case last >= 0 && continues(cells[last], word):
			cells[last] += " " + word
		default:
			cells = append(cells, word)
		}
	}
	return cells
}

var (
	numericDay = regexp.MustCompile(`^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4},?$`)
	afterClock = regexp.MustCompile(`^([AP]M|UTC|GMT|Z|[-+]\d\d:?\d\d)$`)
)

// continues reports whether a word belongs to the cell before it.
func continues(cell, word string) bool {
	switch {
	case cell == "" || word == "" || !isDigit(cell[0]):
		return false
	case isDigit(word[0]):
		return strings.Contains(word, ":") && numericDay.MatchString(cell)
	case strings.Contains(cell, ":"):
		return afterClock.MatchString(word)
	}
	// "b" is more often a host than a unit, and no unit follows an address.
	return word != "b" && strings.Count(cell, ".") < 2 && (timeColumn.isUnit(word) || sizeColumn.isUnit(word))
}
