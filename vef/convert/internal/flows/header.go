package flows

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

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
	// fillers may stand beside those without making them another column.
	fillers   = strings.Fields("flow message msg host node rank task id ip address addr name in of the at")
	camelCase = regexp.MustCompile(`(\p{Ll})(\p{Lu}\p{Ll})`)
)

const (
	delimiters = ",;\t|"
	titleRows  = 20 // the most that may precede the header
)

// A layout is what a header says.
type layout struct {
	delimiter          rune
	at                 [columns]int // -1 for a column that is missing
	timeUnit, sizeUnit string       // or ""
	headless           bool
	doubt              string
}

// IsCSV reports whether a file has a header with most of the columns, or starts with four numbers.
func IsCSV(head *input.Head) bool {
	for i, line := range head.Lines[:min(len(head.Lines), titleRows+1)] {
		if l := parseHeader(line, i == 0); l != nil {
			return true
		}
	}
	return false
}

func splitRow(line string, delimiter rune) []string {
	r := csv.NewReader(strings.NewReader(line))
	r.Comma, r.LazyQuotes, r.TrimLeadingSpace = delimiter, true, delimiter != '\t'
	cells, _ := r.Read() // no cells are no header
	return cells
}

// parseHeader returns nil unless a line names at least three of the columns, or
// is the first and has just their values.
func parseHeader(line string, isFirst bool) *layout {
	for _, delimiter := range delimiters {
		l, cells := &layout{delimiter: delimiter}, splitRow(line, delimiter)
		for column := range columns {
			l.findColumn(column, cells)
		}
		if len(l.missing()) <= 1 {
			return l
		}
		isText := func(cell string) bool {
			_, ok := parseMoment(strings.ToLower(l.plainNumber(strings.TrimSpace(cell), false)), "s")
			return !ok
		}
		if isFirst && len(cells) == columns && !slices.ContainsFunc(cells, isText) {
			return &layout{delimiter: delimiter, at: [columns]int{0, 1, 2, 3}, headless: true}
		}
	}
	return nil
}

// findColumn looks for a cell made of the column's words, a unit and fillers. So
// "Start time (µs)" is the time, and "end time" and "source port" are other columns.
func (l *layout) findColumn(column int, cells []string) {
	best := len(columnWords[column])
	l.at[column] = -1
	for i, cell := range cells {
		rank, unit, fits := len(columnWords[column]), "", true
		for _, word := range strings.FieldsFunc(strings.ToLower(camelCase.ReplaceAllString(cell, "$1 $2")), isSeparator) {
			at := slices.Index(columnWords[column], word)
			isUnit := column == timeColumn && IsTimeUnit(word) || column == sizeColumn && sizeUnits[word] > 0
			if at >= 0 {
				rank = min(rank, at)
			}
			if isUnit && (unit == "" || at < 0) { // as in "bytes (kB)"
				unit = word
			}
			fits = fits && (at >= 0 || isUnit || slices.Contains(fillers, word))
		}
		if fits && rank < best {
			if best, l.at[column] = rank, i; column == timeColumn {
				l.timeUnit = unit
			} else if column == sizeColumn {
				l.sizeUnit = unit
			}
		}
	}
}

func isSeparator(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }

func (l *layout) missing() (names []string) {
	for column, at := range l.at {
		if at < 0 {
			names = append(names, columnNames[column])
		}
	}
	return names
}

var grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d*)?|(?:\.\d{3})+(?:,\d*)?)$`)

// plainNumber undoes a spreadsheet's way of writing a number. Where "1,500" or
// "1.500" could be either, the mark groups digits if the number must be whole and
// it is not the usual decimal mark of files with this delimiter, or if it is the delimiter.
// The first such number that could well mean the other is kept in l.doubt.
func (l *layout) plainNumber(text string, whole bool) string {
	if !strings.ContainsAny(text, ",' \u00a0\u202f") && (l.delimiter != ';' && strings.Count(text, ".") < 2 || !strings.Contains(text, ".")) {
		return text
	}
	text = strings.NewReplacer(" ", "", "'", "", "\u00a0", "", "\u202f", "").Replace(text)
	if first := strings.IndexAny(text, ",."); grouped.MatchString(text) {
		written, mark := text, rune(text[first])
		if first != strings.LastIndexAny(text, ",.") || mark == l.delimiter || whole && (mark == '.') == (l.delimiter == ';') {
			text = strings.ReplaceAll(text, string(mark), "")
		}
		isUnusual := mark == '.' && l.delimiter == ';' || mark == ',' && l.delimiter != ',' && l.delimiter != ';'
		if l.doubt == "" && isUnusual && len(written) == first+4 && (!whole || strings.HasSuffix(written, "000")) {
			l.doubt = fmt.Sprintf("%s is read as %s", written, strings.Replace(text, ",", ".", 1))
		}
	}
	return strings.Replace(text, ",", ".", 1)
}
