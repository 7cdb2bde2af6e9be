package flows

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

const titleRows = 20 // the most that may precede the header

// A layout says how to read a table's rows.
type layout struct {
	columns       columnSet
	delimiter     rune
	width         int
	header, units row   // the line of each is 0 if the table lacks it
	preamble      int   // the lines before the first that may have a flow
	assumed       bool  // nothing names the columns, which are taken to be in the usual order
	fault         error // the first that keeps the table from being read
	faultLine     int
}

func (l *layout) fail(line int, err error) {
	if l.fault == nil {
		l.fault, l.faultLine = err, line
	}
}

// IsCSV reports whether a file has a header with most of the columns, or is a flow log of AWS. One that the user has
// named may have the four columns without a header instead.
func IsCSV(head *input.Head) bool {
	l := findLayout(head, &Columns{})
	return l != nil && (!l.assumed || head.Named)
}

// findLayout returns a table's layout, which may have a fault, or nil if nothing shows which its columns are.
func findLayout(head *input.Head, given *Columns) *layout {
	if given.areNumbered() {
		if given.keys != nil {
			if l := findLayout(head, &Columns{given: given.named}); l != nil && l.columns.missing() == nil {
				return l
			}
		}
		return findBody(head, given)
	}
	var nearest *layout
	for _, delimiter := range delimiters {
		l := findHeader(head, delimiter, given)
		if l != nil && l.columns.missing() == nil {
			return l
		}
		nearest = cmp.Or(nearest, l)
	}
	return cmp.Or(awsLayout(head, given), nearest, assumeLayout(head, given))
}

// findHeader takes the first row that names all columns, or else all but one, or returns nil.
func findHeader(head *input.Head, delimiter rune, given *Columns) (best *layout) {
	rows := firstRows(head, delimiter)
	for i, r := range rows[:min(len(rows), titleRows+1)] {
		body := rows[i+1:]
		if delimiter == blanks {
			r.cells = splitTitles(head, r, body)
		} else if r.cells[0] == "#fields" { // Zeek
			r.cells = r.cells[1:]
		} else if hasRowNames(head, body, len(r.cells), delimiter) {
			r.cells = append([]string{""}, r.cells...)
		}
		l := &layout{delimiter: delimiter}
		l.useHeader(r, given)
		switch missing := len(l.columns.missing()); {
		case missing == 0 && (delimiter != '\t' || !isPadded(rows[i:])):
			l.readUnits(body)
			l.readNotes(rows[:i])
			best = l
		case best != nil && best.columns.missing() == nil: // of two headers in a row, the first was a title
			return best
		case missing == 1 && best == nil:
			best = l
		}
	}
	return best
}

// useHeader finds the columns in a header.
func (l *layout) useHeader(header row, given *Columns) {
	var absent string
	l.header, l.width, l.preamble = header, len(header.cells), header.line
	l.columns, absent = given.in(header.cells)
	if absent != "" {
		// The columns that were asked for are not replaced by others.
		l.columns = columnSet{}
		return
	}
	for r := range roles {
		c := &l.columns[r]
		if c.number > 0 {
			c.title = c.in(header.cells)
			l.fail(header.line, l.columns.addUnit(r, r.unitIn(titleWords(c.title))))
		}
	}
	if !given.areNumbered() {
		l.fail(header.line, l.columns.readHeader(header.cells))
	}
	l.fail(header.line, given.checkOrder(&l.columns))
}

var (
	gap = regexp.MustCompile(`\s{2,}|\t`)
	// titleWord matches a word and any unit in brackets after it.
	titleWord = regexp.MustCompile(`[^\s"]+( [(\[][^\s()\[\]]+[)\]])?`)
)

// splitTitles splits the header of a table that is separated by blanks into as many titles as the first flow has
// cells. It returns nil if it cannot, since any sentence may have the words of a header.
func splitTitles(head *input.Head, header row, body []row) []string {
	at := slices.IndexFunc(body, func(r row) bool { return slices.ContainsFunc(r.cells, isQuantity) })
	if at < 0 || at > 1 { // only the units may lie between
		return nil
	}
	line := strings.Split(head.Text, "\n")[header.line-1]
	widths := []int{len(body[at].cells), len(rejoin(slices.Clone(body[at].cells)))}
	bare := strings.TrimSpace(strings.TrimLeft(line, "#% \t"))
	for _, titles := range [][]string{
		gap.Split(bare, -1), titleWord.FindAllString(bare, -1), titleWord.FindAllString(line, -1),
	} {
		if slices.Contains(widths, len(titles)) {
			return titles
		}
	}
	titles := titleWord.FindAllString(line, -1)
	isPrintedByPandas := line[0] == ' ' && body[at].cells[0] == "0" && slices.Contains(widths, len(titles)+1)
	if isPrintedByPandas || hasRowNames(head, body[at:], len(titles), blanks) {
		return append([]string{""}, titles...)
	}
	return nil
}

// hasRowNames reports whether each row starts with a name that has no title over it, as R's write.table leaves it.
// The names count from 1, or are numbers in quotes. Between commas only the quotes tell, since a row may have a cell
// more for a comma in a number.
func hasRowNames(head *input.Head, body []row, titles int, delimiter rune) bool {
	counts := delimiter != ',' && len(body) > 1
	for i, r := range body {
		cells := r.cells
		if delimiter == blanks && len(cells) > titles+1 {
			cells = rejoin(slices.Clone(cells))
		}
		if len(cells) != titles+1 || cells[titles] == "" || !oneNumber.MatchString(cells[0]) {
			return false
		}
		counts = counts && cells[0] == strconv.Itoa(i+1)
	}
	if counts || len(body) == 0 {
		return counts
	}
	line := strings.Split(head.Text, "\n")[body[0].line-1]
	return strings.HasPrefix(line, `"`) && strings.Count(line, `"`) < 2*(titles+1)
}

// isPadded reports whether the empty cells of a header and its rows only line up the others, as runs of tabs do.
func isPadded(rows []row) bool {
	width, differ := len(filled(rows[0].cells)), false
	for _, r := range rows {
		if len(filled(r.cells)) != width {
			return false
		}
		for i, cell := range r.cells[:min(len(r.cells), len(rows[0].cells))] {
			differ = differ || (cell == "") != (rows[0].cells[i] == "")
		}
	}
	return differ
}

// isHeader reports whether a row repeats the header. A file that was appended to another brings its byte order mark.
func (l *layout) isHeader(cells []string) bool {
	return l.header.cells != nil && rowKey(cells) == rowKey(l.header.cells)
}

// rowKey returns a row's text without its punctuation, letter case and blanks.
func rowKey(cells []string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(strings.Join(cells, " "), isSeparator), ""))
}

// TableStart returns the first row of a file that looks like a table with enough columns for flows, which is its
// header if it has one, or else nil.
func TableStart(head *input.Head) []string {
	for _, delimiter := range commasLast {
		isComment := func(r row) bool { return strings.HasPrefix(r.cells[0], "#") }
		rows := slices.DeleteFunc(firstRows(head, delimiter), isComment)
		if len(rows) == 0 {
			continue
		}
		last := rows[len(rows)*2/3].cells // past the titles, and before any totals
		alike := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return len(r.cells) != len(last) })
		if len(last) >= int(required)-1 && 2*len(alike) > len(rows) && slices.ContainsFunc(last, isQuantity) {
			return alike[0].cells
		}
	}
	return nil
}
