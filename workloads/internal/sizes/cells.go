package sizes

import (
	"encoding/csv"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A row is a line of a CDF file, or the comment on one.
type row struct {
	line      int
	text      string
	cells     []string // trimmed, and without empty ones at the end
	separator rune     // a blank if the cells are separated by white space
	comment   bool
}

func (r row) endsInEmptyCell() bool { return strings.HasSuffix(r.text, string(r.separator)) }

// splitRows returns the lines that hold something, and the comments.
func (f *file) splitRows(text string) (rows, comments []row, err error) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		line, comment := cutComment(strings.ReplaceAll(line, "│", "|")) // as DuckDB and SQLite draw a table
		if len(line) > maxLineBytes {
			return nil, nil, f.errorf(number, "the line is over the limit of %d bytes: %s", maxLineBytes, layoutRemedy)
		}
		if r := newRow(number, line); len(r.cells) > 0 && !isRule(r.text) {
			rows = append(rows, r)
		}
		if len(rows) > maxRows+maxNotes {
			return nil, nil, f.tooManyPoints(number)
		}
		if comment != "" && len(comment) <= maxLineBytes && len(comments) < maxNotes {
			r := newRow(number, comment)
			r.comment = true
			comments = append(comments, r)
		}
	}
	return rows, comments, nil
}

// isRule reports whether a line only draws a table's frame.
func isRule(line string) bool {
	return strings.Trim(line, "-=+:| \t─┌┬┐├┼┤└┴┘") == ""
}

// hashInCell matches a line in which # starts no comment: it stands for "number of" in a title such as
// "size (# packets)", or starts a spreadsheet's error such as #N/A.
var hashInCell = regexp.MustCompile(
	`^[^#\w]*\pL[^#]*([(\[_,;"]#|#\s*(of|packets|pkts)\b)|^[^#]*#(N/A|DIV/0!|[A-Z]+[!?]|##+[,;\t])`)

func cutComment(line string) (before, comment string) {
	before, comment, found := strings.Cut(line, "#")
	if found && hashInCell.MatchString(line) {
		return line, ""
	}
	return before, strings.TrimSpace(strings.TrimLeft(comment, "#"))
}

func newRow(line int, text string) row {
	r := row{line: line, text: strings.TrimSpace(text), separator: separatorOf(text)}
	switch r.separator {
	case ' ':
		r.cells = splitAtBlanks(r.text)
	case '\t':
		r.cells = strings.FieldsFunc(r.text, func(c rune) bool { return c == '\t' })
	default:
		r.cells = splitCSV(r.text, r.separator)
	}
	for i, cell := range r.cells {
		r.cells[i] = strings.TrimSpace(strings.Trim(strings.TrimSpace(cell), `"'`))
	}
	for len(r.cells) > 0 && r.cells[len(r.cells)-1] == "" {
		r.cells = r.cells[:len(r.cells)-1]
	}
	return r
}

// separatorOf takes a comma for the separator only if it cannot be part of a number, as it is in "1000 0,5".
func separatorOf(line string) rune {
	words := strings.Fields(line)
	isNumber := func(word string) bool {
		return isQuantity(strings.Trim(word, `"`)) && !strings.HasSuffix(word, ",")
	}
	switch {
	case strings.Contains(line, ";"):
		return ';'
	case strings.Contains(line, "|"):
		return '|'
	case len(words) > 1 && !slices.ContainsFunc(words, func(word string) bool { return !isNumber(word) }):
		return ' '
	case strings.Contains(strings.TrimSpace(line), "\t") && !strings.Contains(line, ",\t"):
		return '\t'
	case strings.Contains(line, ","):
		return ','
	}
	return ' '
}

func splitCSV(line string, separator rune) []string {
	if strings.Contains(line, `"`) {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.TrimLeadingSpace = separator, true
		if cells, err := reader.Read(); err == nil {
			return cells
		}
	}
	return strings.Split(line, string(separator))
}

var quotedOrWord = regexp.MustCompile(`"[^"]*"|\S+`)

// splitAtBlanks keeps a unit with the number or the title before it.
func splitAtBlanks(line string) (cells []string) {
	words := strings.Fields(line)
	if strings.Contains(line, `"`) {
		words = quotedOrWord.FindAllString(line, -1)
	}
	for _, word := range words {
		last := len(cells) - 1
		if last >= 0 && !looksNumeric(word) &&
			(strings.ContainsAny(word[:1], "([") || looksNumeric(cells[last]) && isSuffix(word)) {
			cells[last] += " " + word
		} else {
			cells = append(cells, word)
		}
	}
	return cells
}

// looksNumeric is true of NaN and of a damaged number too, so that neither passes for a title.
func looksNumeric(cell string) bool {
	digits := strings.TrimLeft(cell, "+-.")
	if digits != "" && '0' <= digits[0] && digits[0] <= '9' {
		return true
	}
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

// cutSuffix separates a cell such as "10 kB" or "50%" into its number and its unit, which may be "".
func cutSuffix(cell string) (number, suffix string) {
	number = strings.TrimRightFunc(cell, func(c rune) bool { return c == '%' || unicode.IsLetter(c) })
	return strings.TrimSpace(number), cell[len(number):]
}

// isQuantity reports whether a cell is some number, with or without a unit.
func isQuantity(cell string) bool {
	number, suffix := cutSuffix(cell)
	isForeign := func(c rune) bool { return !strings.ContainsRune("0123456789+-.,eE"+groupMarks, c) }
	return looksNumeric(number) && !strings.ContainsFunc(number, isForeign) && (suffix == "" || isSuffix(suffix))
}

// groupMarks separate thousands in some countries, and are a decimal mark in none.
const groupMarks = " '’\u00a0\u202f"

var (
	groupedByCommas = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	groupedByMarks  = regexp.MustCompile(`^[1-9]\d{0,2}([` + groupMarks + `]\d{3})+([.,]\d*)?$`)
)

// decimalMarkOf returns the decimal mark of the first number that shows which it is, or else 0. A number such as
// 1,500 does not show it.
func decimalMarkOf(rows []row) byte {
	for _, r := range rows {
		for _, cell := range r.cells {
			number, _ := cutSuffix(cell)
			last := strings.LastIndexAny(number, ".,")
			switch {
			case last < 0 || !isQuantity(cell):
			case !groupedByCommas.MatchString(number) && !groupedByPoints.MatchString(number),
				strings.Contains(number, ".") && strings.Contains(number, ","):
				return number[last]
			case strings.Count(number, ",") > 1:
				return '.'
			case strings.Count(number, ".") > 1:
				return ','
			}
		}
	}
	return 0
}

// quantity returns the number in a column of a row, and the unit that follows it.
func (f *file) quantity(r row, column int) (x float64, suffix string, err error) {
	cell := r.cells[column]
	number, suffix := cutSuffix(cell)
	// Files with semicolons come from the countries where a point may group thousands.
	if f.decimalMark == 0 && r.separator != ',' &&
		(groupedByCommas.MatchString(number) || r.separator == ';' && groupedByPoints.MatchString(number)) {
		return 0, "", f.errorf(r.line, "%.40q may have decimals or a separator of thousands: "+
			"write it without that separator, or with other than three decimals", cell)
	}
	x, err = strconv.ParseFloat(plainNumber(number, f.decimalMark), 64)
	if err != nil || math.IsInf(x, 0) || !isQuantity(cell) {
		return 0, "", f.notNumber(r, column)
	}
	return x, suffix, nil
}

// plainNumber rewrites a number for strconv, or returns "" if it has the wrong decimal mark.
func plainNumber(number string, decimalMark byte) string {
	if strings.ContainsAny(number, groupMarks) && groupedByMarks.MatchString(number) {
		number = strings.Join(strings.FieldsFunc(number, func(c rune) bool {
			return strings.ContainsRune(groupMarks, c)
		}), "")
	}
	switch {
	case decimalMark == ',' && strings.Contains(number, ".") && !groupedByPoints.MatchString(number):
		return ""
	case decimalMark == ',':
		return strings.ReplaceAll(strings.ReplaceAll(number, ".", ""), ",", ".")
	case strings.Contains(number, ",") && groupedByCommas.MatchString(number):
		return strings.ReplaceAll(number, ",", "")
	}
	return number
}

func (f *file) notNumber(r row, column int) error {
	mark := "point"
	if f.decimalMark == ',' {
		mark = "comma"
	}
	return f.errorf(r.line, "%.40q must be a number, 0 or more, with a %s for decimals: %s",
		r.cells[column], mark, layoutRemedy)
}
