package sizes

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A layout says where a table has its two columns.
type layout struct {
	size, probability int
	sizeTitle         string
	kind              role // of the probabilities
	named             bool // the titles say which of the two is which
	ns2               bool
}

// findLayout chooses the columns by their titles, or else by their numbers.
func (f *file) findLayout(header row, rows []row) (layout, error) {
	var columns []int // that hold numbers
	for i, cell := range rows[0].cells {
		if looksNumeric(cell) || len(rows) > 1 && i < len(rows[1].cells) && looksNumeric(rows[1].cells[i]) {
			columns = append(columns, i)
		}
	}
	if len(columns) < 2 {
		return layout{}, f.errorf(rows[0].line, "the line has only one number, as in a list of samples: %s",
			layoutRemedy)
	}
	if err := f.checkWidths(header, rows, columns); err != nil {
		return layout{}, err
	}
	titles := header.cells
	if len(titles) == columns[len(columns)-1] { // one is missing, as R and pandas leave out that of the row numbers
		missing, title := 0, ""
		if len(columns) == 3 && isNS2(rows, columns) {
			missing, title = columns[1], "unused"
		} else if header.endsInEmptyCell() && !rows[0].endsInEmptyCell() {
			missing = len(titles)
		}
		titles = slices.Insert(slices.Clone(titles), missing, title)
	}
	if len(titles) > columns[len(columns)-1] {
		return f.titledLayout(header.line, titles, rows, columns)
	}
	return f.untitledLayout(rows, columns)
}

// checkWidths refuses a row that lacks one of the columns, or has a number beyond them and their titles.
func (f *file) checkWidths(header row, rows []row, columns []int) error {
	width := columns[len(columns)-1] + 1
	for _, r := range rows {
		extra := r.cells[min(max(width, len(header.cells)), len(r.cells)):]
		if len(r.cells) < width || slices.ContainsFunc(extra, looksNumeric) {
			return f.errorf(r.line, "the line has %d numbers instead of %d: %s",
				len(slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return !looksNumeric(cell) })),
				len(columns), layoutRemedy)
		}
	}
	return nil
}

func (f *file) titledLayout(line int, titles []string, rows []row, columns []int) (layout, error) {
	byRole := map[role][]int{}
	for _, c := range columns {
		role := roleOf(titles[c])
		byRole[role] = append(byRole[role], c)
	}
	kind := cumulative
	for kind < counts && len(byRole[kind]) == 0 {
		kind++
	}
	sizes, probabilities, others := byRole[sizeRole], byRole[kind], byRole[unknownRole]
	if len(sizes) > 1 { // "size" is preferred to "packets" or "total bytes"
		sizes = preferred(sizes, func(c int) bool {
			return slices.ContainsFunc(wordsOf(titles[c]), func(word string) bool { return isAmong(word, sizeWords) })
		})
	}
	if len(sizes) > 1 {
		sizes = preferred(sizes, func(c int) bool { return !unitInTitle(titles[c]).packets })
	}
	// Papers plot the share of the bytes beside that of the flows, and only the second is a distribution of sizes.
	probabilities = preferred(probabilities, func(c int) bool { return !mentionsBytes(titles[c]) })
	if len(probabilities) == 1 && weightedTitle.MatchString(titles[probabilities[0]]) {
		return layout{}, f.errorf(line, "%.60q is a share of the bytes, which weighs each flow by its size: "+
			"give the share of the flows", titles[probabilities[0]])
	}
	if kind == probability && len(probabilities) > 1 {
		probabilities = preferred(probabilities, func(c int) bool { return wholeOf(lastValue(rows, c)) != 0 })
	}
	l := layout{kind: kind, named: true}
	switch {
	case len(sizes) > 1, len(probabilities) > 1:
		if len(sizes) < 2 {
			sizes = probabilities
		}
		return l, f.errorf(line, "the columns %.40q and %.40q are of one kind: keep the one that is meant",
			titles[sizes[0]], titles[sizes[1]])
	case len(sizes) == 1 && len(probabilities) == 1 && (kind < mass || len(others) == 0):
		l.size, l.probability = sizes[0], probabilities[0]
	case len(sizes) == 1 && len(others) == 1:
		l.size, l.probability, l.kind = sizes[0], others[0], probability
	case len(sizes) == 1 && len(probabilities) == 1:
		l.size, l.probability = sizes[0], probabilities[0]
	case len(probabilities) == 1 && len(others) == 1:
		l.size, l.probability = others[0], probabilities[0]
	case len(probabilities) == 1 && len(columns) == 2: // a pandas Series, whose index is the sizes
		l.size, l.probability = columns[0]+columns[1]-probabilities[0], probabilities[0]
	default:
		if numbered := byRole[rowNumbers]; len(columns) > 2 && len(numbered) > 0 && numbered[0] == columns[0] {
			columns = columns[1:]
		}
		l, err := f.untitledLayout(rows, columns)
		l.sizeTitle = titles[l.size]
		if slices.Contains(probabilities, l.probability) {
			l.kind = kind
		}
		return l, err
	}
	l.sizeTitle = titles[l.size]
	l.ns2 = l.probability == l.size+2 && slices.Contains(columns, l.size+1) &&
		roleOf(titles[l.size+1]) != counts && isNS2(rows, []int{l.size, l.size + 1, l.probability})
	return l, nil
}

// preferred returns the columns that are wanted, or all if none is.
func preferred(columns []int, wanted func(int) bool) []int {
	if !slices.ContainsFunc(columns, wanted) {
		return columns
	}
	return slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return !wanted(c) })
}

const titlesRemedy = `add a first line of titles, with "size" and "cdf" over those columns`

func (f *file) untitledLayout(rows []row, columns []int) (layout, error) {
	if len(columns) == 4 && isCounting(valuesOf(rows, columns[0])) {
		columns = columns[1:]
	}
	l := layout{size: columns[0], probability: columns[len(columns)-1], kind: probability}
	if len(columns) == 2 {
		return l, nil
	} else if len(columns) > 3 {
		return l, f.errorf(rows[0].line, "the line has %d numbers: %s", len(columns), titlesRemedy)
	}
	first, middle, last := valuesOf(rows, columns[0]), valuesOf(rows, columns[1]), valuesOf(rows, columns[2])
	rises := slices.IsSorted(middle) && !repeatsProbability(middle, last)
	switch {
	case isNS2(rows, columns):
		l.ns2 = true
	case isCounting(first) && (first[0] == 0 || strings.HasPrefix(rows[0].text, `"`)) &&
		!repeatsProbability(middle, last), rises && !slices.IsSorted(first):
		l.size = columns[1]
	case rises && isCounting(first):
		l.size = columns[1]
		f.warnf(rows[0].line, "the first column counts from 1, so it is taken for row numbers and not for ns-2's "+
			"sizes: if that is wrong, %s", titlesRemedy)
	case rises && middle[0] < middle[len(middle)-1] && !isCounting(middle) && !slices.Equal(first, middle):
		return l, f.errorf(rows[0].line, "the sizes may be in the first column, as in ns-2, "+
			"or in the second, after row numbers: %s", titlesRemedy)
	default:
		l.ns2 = true
		if f.option == 0 {
			f.warnf(rows[0].line, "the table has three columns, so its sizes are taken as ns-2's packets of "+
				"1,460 bytes: set size-unit to 1 if they are bytes")
		}
	}
	return l, nil
}

// isNS2 reports whether the second of three columns is 1 throughout.
func isNS2(rows []row, columns []int) bool {
	return !slices.ContainsFunc(rows, func(r row) bool { return roughValue(r.cells[columns[1]]) != 1 })
}

// isCounting reports whether values count up from 0 or 1.
func isCounting(values []float64) bool {
	for i, value := range values {
		if value != values[0]+float64(i) {
			return false
		}
	}
	return values[0] == 0 || values[0] == 1
}

// repeatsProbability reports whether a column holds the counts behind a CDF, either of each size or cumulative.
// Two rows cannot show that.
func repeatsProbability(column, cdf []float64) bool {
	var total, sum float64
	for _, value := range column {
		total += value
	}
	last := len(cdf) - 1
	each, summed := true, true
	for i, value := range column {
		sum += value
		each = each && math.Abs(sum/total-cdf[i]/cdf[last]) < 1e-3
		summed = summed && math.Abs(value/column[last]-cdf[i]/cdf[last]) < 1e-3
	}
	isFraction := column[0] > 0 && column[0] < 1
	return (each || summed) && (column[0] > 0 || len(cdf) > 3) && (len(cdf) > 2 || isFraction)
}

// roughValue reads a cell well enough to tell columns apart. It returns NaN for what is no number.
func roughValue(cell string) float64 {
	number, _ := cutSuffix(cell)
	for _, decimalMark := range []byte{'.', ','} {
		if x, err := strconv.ParseFloat(plainNumber(number, decimalMark), 64); err == nil {
			return x
		}
	}
	return math.NaN()
}

func valuesOf(rows []row, column int) []float64 {
	values := make([]float64, len(rows))
	for i, r := range rows {
		values[i] = roughValue(r.cells[column])
	}
	return values
}

func lastValue(rows []row, column int) float64 { return roughValue(rows[len(rows)-1].cells[column]) }
