package flows

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

var quantity = regexp.MustCompile(`^[-+]?[.,]?\d[\d.,' \x{a0}\x{202f}]*([eE][-+]?\d+)? ?\pL{0,12}$`)

// isQuantity reports whether a cell looks like a number, with or without a unit.
func isQuantity(cell string) bool { return quantity.MatchString(cell) }

// fit returns how many of a row's time and size look like one.
func (s *columnSet) fit(cells []string) (count int) {
	if time := s[timeColumn].in(cells); isQuantity(time) || isDate(time) {
		count++
	}
	if isQuantity(s[sizeColumn].in(cells)) {
		count++
	}
	return count
}

// findBody finds the delimiter and the first flow of a table whose columns are given by their numbers. What comes
// before that flow may be a header, whose units count.
func findBody(head *input.Head, given *Columns) *layout {
	l, most := &layout{columns: given.given}, 0
	var rows []row
	for _, delimiter := range commasLast {
		tried, fitting := firstRows(head, delimiter), 0
		for i := range tried {
			if delimiter == blanks && l.columns[dateColumn].number == 0 {
				tried[i].cells = rejoin(tried[i].cells)
			}
			if l.columns.fit(tried[i].cells) == 2 {
				fitting++
			}
		}
		if fitting > most {
			l.delimiter, rows, most = delimiter, tried, fitting
		}
	}
	if most == 0 {
		return nil
	}
	hosts := max(l.columns[sourceColumn].number, l.columns[destinationColumn].number)
	first := slices.IndexFunc(rows, func(r row) bool {
		isComment := strings.HasPrefix(r.cells[0], "#") && (l.delimiter == blanks || !hasDigit(r.cells[0]))
		fit := l.columns.fit(r.cells)
		return !isComment && (fit == 2 || fit == 1 && len(r.cells) >= hosts && !isProse(r.cells, l.delimiter))
	})
	if first < 0 {
		return nil
	}
	if first == 0 && len(rows) > 1 && countsColumns(rows[0].cells) {
		first++
	}
	for back := min(first, 2); back > 0 && l.units.line == 0; back-- { // the header may have units under it
		above := &layout{delimiter: l.delimiter}
		header := rows[first-back]
		if l.delimiter == blanks {
			header.cells = splitTitles(head, header, rows[first:])
		}
		above.useHeader(header, given)
		above.readUnits(rows[first-back+1 : first])
		if len(above.header.cells) >= hosts && (back == 1 || above.units.line > 0) {
			l = above
		}
	}
	l.preamble = rows[first].line - 1
	if l.delimiter == blanks || l.width < len(rows[first].cells) {
		l.width = len(rows[first].cells)
	}
	return l
}

// isProse reports whether a row that is separated by blanks has too few numbers to be a damaged flow.
func isProse(cells []string, delimiter rune) bool {
	numbers := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !hasDigit(cell) })
	return delimiter == blanks && 2*len(numbers) < len(cells)-1
}

// countsColumns reports whether a row is 0, 1, 2 and so on, which pandas writes over columns that have no names.
func countsColumns(cells []string) bool {
	if len(cells) == 0 {
		return false
	} else if cells[0] == "" { // over the index
		cells = cells[1:]
	}
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// awsRecord matches a VPC flow log of AWS in its default format. CloudWatch's export puts a time before each record,
// and in its CSV a comma after that, so that the time and the version make one cell.
var awsRecord = regexp.MustCompile(`^(?:(\S+ )|\d+,)?2 \S+ eni-\S+( \S+){10} (ok|nodata|skipdata)$`)

const awsHeader = "version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start end " +
	"action log-status"

// awsLayout returns the layout of a VPC flow log that has no header, or nil.
func awsLayout(head *input.Head, given *Columns) *layout {
	const csvHeader = "timestamp,message"
	first, headerLine := head.First("#"), 0
	if len(head.Lines) > 1 && first == csvHeader {
		first, headerLine = head.Lines[1], 1
	}
	m := awsRecord.FindStringSubmatch(first)
	if m == nil {
		return nil
	}
	titles := strings.Fields(awsHeader)
	if m[1] != "" {
		titles = slices.Insert(titles, 0, "")
	}
	l := &layout{delimiter: blanks}
	l.useHeader(row{titles, headerLine}, given)
	return l
}

// assumeLayout returns the layout of a table without a header that has four columns, of which the first may be a time
// and the last a size, or nil.
func assumeLayout(head *input.Head, given *Columns) *layout {
	usual := &Columns{}
	for r := range required {
		usual.given[r].number = int(r) + 1
	}
	l := findBody(head, usual)
	if given.isSet() || l == nil || l.width != int(required) {
		return nil
	}
	rows := firstRows(head, l.delimiter)
	if l.preamble >= rows[0].line && !countsColumns(rows[0].cells) {
		return nil // what comes first may name the columns otherwise
	}
	// Four whole numbers between blanks may as well be a cable, or the counts of a topology.
	if l.delimiter == blanks && !strings.ContainsAny(strings.Join(rows[0].cells, ""), ".:") {
		return nil
	}
	l.assumed = true
	if hasSizesThird(rows) {
		l.fail(rows[0].line, errors.New("the table has no header, and its third column looks like sizes "+
			"rather than destinations: "+ColumnsHint))
	}
	return l
}

// hasSizesThird reports whether the numbers in the third column are far above those of the hosts in the second, as
// in the order source, destination, size and time.
func hasSizesThird(rows []row) bool {
	const smallSize, factor = 1000, 100
	var highest [2]int
	for _, r := range rows {
		for i := range highest {
			number, _ := strconv.Atoi((&column{number: i + 2}).in(r.cells)) // a name counts as 0
			highest[i] = max(highest[i], number)
		}
	}
	return highest[1] >= smallSize && highest[1]/factor > highest[0]
}
