package sizes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A sheet is a file's rows, by what they are.
type sheet struct {
	header row   // the titles of the columns; it has no cells if there are none
	notes  []row // the other lines above the table, and the comments
	mean   row   // Homa's line that declares it, or a row without cells
	rows   []row // at least one
}

func (f *file) readSheet(text string) (s sheet, err error) {
	rows, comments, err := f.splitRows(text)
	if err != nil {
		return s, err
	}
	start := tableStart(rows)
	end := start + tableEnd(rows[start:])
	s.rows = rows[start:end]
	if end < len(rows) {
		f.warnf(rows[end].line, "the lines from here on are taken for totals or notes, and are passed over")
	}
	f.decimalMark = decimalMarkOf(s.rows)
	if len(s.rows) > 0 && len(s.rows[0].cells) == 1 {
		s.mean, s.rows = s.rows[0], s.rows[1:]
	}
	switch {
	case len(s.rows) == 0 && strings.ContainsRune(text, utf8.RuneError):
		return s, fmt.Errorf("%s holds no points, and is not UTF-8: save it as \"CSV UTF-8\"", f.path)
	case len(s.rows) == 0:
		return s, fmt.Errorf("%s holds no points: %s", f.path, layoutRemedy)
	case start > maxNotes:
		return s, f.errorf(rows[0].line, "over %d lines of text come before the first point: %s",
			maxNotes, layoutRemedy)
	case len(s.rows) > maxRows:
		return s, f.tooManyPoints(s.rows[maxRows].line)
	}
	s.notes = slices.Concat(rows[:start], comments)
	s.header = findHeader(s.notes, s.rows[0])
	if len(s.header.cells) > 0 && s.mean.endsInEmptyCell() {
		return s, f.errorf(s.mean.line, "the line has only one number: %s", layoutRemedy)
	}
	s.notes = slices.DeleteFunc(s.notes, func(r row) bool { return r.line == s.header.line && r.text == s.header.text })
	return s, nil
}

// holdsNumbers reports whether a row belongs to the table, and not to the titles and headings above it.
func holdsNumbers(r row) bool {
	numbers, words := 0, 0
	for _, cell := range r.cells {
		if isQuantity(cell) {
			numbers++
		} else if cell != "" {
			words++
		}
	}
	return words == 0 || numbers >= 2 && r.separator != ' '
}

// tableStart returns the index of the table's first row. A row above the first sound one belongs to the table if it
// looks like a damaged point, so that it is refused rather than passed over.
func tableStart(rows []row) int {
	start := slices.IndexFunc(rows, holdsNumbers)
	if start < 0 {
		return len(rows)
	}
	if isColumnNumbers(rows[start:]) {
		return start + 1
	}
	for start > 0 && isDamagedPoint(rows[start-1], rows[start]) {
		start--
	}
	return start
}

func isDamagedPoint(r, next row) bool {
	last := r.cells[len(r.cells)-1]
	switch {
	case len(r.cells) != len(next.cells) || isUnitsRow(r) && len(unitsInNote(r)) > 0 && !looksNumeric(r.cells[0]):
		return false
	case isQuantity(last):
		return roughValue(last) <= roughValue(next.cells[len(next.cells)-1])
	}
	return looksNumeric(r.cells[0]) && (isQuantity(r.cells[0]) || looksNumeric(last))
}

// isColumnNumbers reports whether the first row holds the titles 0, 1 that pandas gives to unnamed columns.
func isColumnNumbers(rows []row) bool {
	if len(rows) < 2 {
		return false
	}
	titles, next := strings.Join(rows[0].cells, ","), rows[1].cells
	switch titles {
	case ",0", ",0,1", ",0,1,2":
		return next[0] != ""
	case "0,1", "0,1,2":
		return len(next) == len(rows[0].cells)+1 || roughValue(next[len(next)-1]) < 1
	}
	return false
}

// footnote matches the start of a row of totals, of a note such as "Source: ...", of a database's count of rows, and
// of the empty last bin of Excel's histogram.
var footnote = regexp.MustCompile(
	`(?i)^\W*((grand )?total|sum|summe|mean|average|avg|median|source|note|\d+ rows)\b|^more[,;\t]0[,;\t]`)

// tableEnd returns the number of rows before the totals and notes under a table. A row with a number that is not
// labelled as one of those stays, since it may be a damaged point.
func tableEnd(rows []row) int {
	end := len(rows)
	for end > 2 {
		r := rows[end-1]
		isProse := !strings.ContainsAny(r.text, "0123456789#") && len(r.cells) != len(rows[1].cells)
		// The points themselves may start with such a word, in a column that names them.
		if !isProse && (!footnote.MatchString(r.text) || r.cells[0] != "" && r.cells[0] == rows[0].cells[0]) {
			break
		}
		end--
	}
	return end
}
