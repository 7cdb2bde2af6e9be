package sizes

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/vefkit/vefkit/vef/support/textfile"
)

// Limits on a CDF file.
const (
	maxFileMiB   = 16
	maxLineBytes = 1 << 10 // without its comment
	maxRows      = 1_000_000
)

// A dialect is one tool's way of writing a CDF. No file says which it is in.
type dialect struct {
	name     string
	columns  int
	unit     float64 // bytes
	sampling string
}

var (
	hpcc             = dialect{"HPCC", 2, 1, Linear}
	trafficGenerator = dialect{"TrafficGenerator", 2, 1, Linear}
	ns2              = dialect{"ns-2", 3, 1460, Linear}
	homa             = dialect{"Homa", 2, 1, Step}
)

// A row is a line of numbers.
type row struct {
	line    int
	numbers []float64
}

func readFile(path string, opts Options) (*Distribution, error) {
	text, err := textfile.ReadAnyLines(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	return parseFile(text, path, opts)
}

func parseFile(text, path string, opts Options) (*Distribution, error) {
	rows, err := readRows(text, path)
	if err != nil {
		return nil, err
	}
	form, declaredMean := trafficGenerator, 0.0
	switch {
	case len(rows) > 0 && len(rows[0].numbers) == 1:
		form, declaredMean, rows = homa, rows[0].numbers[0], rows[1:]
	case len(rows) > 0 && len(rows[0].numbers) == 3:
		form = ns2
	}
	points, err := readPoints(rows, form.columns, path)
	if err != nil {
		return nil, err
	}
	last, lastLine := points[len(points)-1], rows[len(rows)-1].line
	inPercent := math.Abs(last.probability/100-1) < 1e-6
	if inPercent && form == trafficGenerator {
		form = hpcc
	} else if !inPercent && math.Abs(last.probability-1) >= 1e-6 {
		return nil, fmt.Errorf("%s:%d: the CDF ends at probability %v, not at 1 or 100 percent, so it is incomplete, "+
			"or not cumulative: give it its tail", path, lastLine, last.probability)
	}
	bytes := cmp.Or(float64(opts.Unit), form.unit)
	d := scaled(points, last.probability).distribution(cmp.Or(opts.Sampling, form.sampling), bytes)
	if last.size*bytes > maxBytes || d.Mean < 1 {
		return nil, fmt.Errorf("%s:%d: the sizes must be at most 2^50 bytes, and their mean at least 1: "+
			"check their unit", path, lastLine)
	}
	d.Name, d.File = path, path
	d.About = fmt.Sprintf("%s dialect, in units of %v B, %s", form.name, bytes, d.About)
	switch mean := scaled(points, last.probability).distribution(Step, 1).Mean; {
	case form == homa && math.Abs(mean-declaredMean) > mean/100:
		d.Warning = fmt.Sprintf("%s declares a mean of %v, but its points give %.6g: the points are used",
			path, declaredMean, mean)
	case opts.Unit != 0:
	case form == homa && strings.HasPrefix(filepath.Base(path), "DCTCP"):
		d.Warning = path + " is read in bytes, but Homa's files of that name count packets: " +
			"set the size unit, to 1460 for example"
	case form == ns2 && slices.ContainsFunc(rows, func(r row) bool { return r.numbers[1] != 1 }):
		d.Warning = path + " has three columns, so its sizes are taken as ns-2's packets of 1,460 bytes: " +
			"set the size unit to 1 if they are bytes"
	}
	return d, nil
}

// readRows passes over blank lines, # comments and a first line of titles.
func readRows(text, path string) (rows []row, err error) {
	titled, number := false, 0
	for line := range strings.Lines(text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		if len(line) > maxLineBytes {
			return nil, fmt.Errorf("%s:%d: the line is over the limit of %d bytes: "+
				"write a size and its cumulative probability on each line", path, number, maxLineBytes)
		}
		words := splitColumns(line)
		if len(words) == 0 {
			continue
		}
		if len(rows) == 0 && !titled && !slices.ContainsFunc(words, looksNumeric) {
			titled = true
			continue
		}
		r := row{line: number}
		for _, word := range words {
			x, err := strconv.ParseFloat(strings.Trim(word, `"`), 64)
			if err != nil || !(x >= 0) || math.IsInf(x, 0) {
				return nil, fmt.Errorf("%s:%d: %.40q must be a number, 0 or more, with a point for decimals: "+
					"a line is a size and its cumulative probability", path, number, word)
			}
			r.numbers = append(r.numbers, x)
		}
		rows = append(rows, r)
		if len(rows) > maxRows {
			return nil, fmt.Errorf("%s:%d: the CDF has over %d points, which is the limit: keep every tenth, say",
				path, number, maxRows)
		}
	}
	return rows, nil
}

// looksNumeric is true of NaN and of a damaged number too, so that neither passes for a title.
func looksNumeric(word string) bool {
	word = strings.Trim(word, `"`)
	_, err := strconv.ParseFloat(word, 64)
	return err == nil || strings.IndexAny(word, "0123456789-.") == 0
}

// splitColumns takes commas to be separators only where nothing else is, so that
// "1000;0,5" is refused rather than read as three columns.
func splitColumns(line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == ';' })
	if len(words) == 1 || strings.Contains(strings.Join(words, " "), ", ") {
		return strings.FieldsFunc(strings.Join(words, ","), func(r rune) bool { return r == ',' })
	}
	return words
}

func readPoints(rows []row, columns int, path string) (points []point, err error) {
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s holds no points: write a size and its cumulative probability on each line", path)
	}
	var before point
	for _, r := range rows {
		if len(r.numbers) != columns {
			return nil, fmt.Errorf("%s:%d: the line has %d numbers instead of %d: "+
				"it must give a size first and its cumulative probability last", path, r.line, len(r.numbers), columns)
		}
		p := point{r.numbers[0], r.numbers[columns-1]}
		if p.size < before.size {
			return nil, fmt.Errorf("%s:%d: the size falls from %v to %v: sort the lines by size",
				path, r.line, before.size, p.size)
		}
		if p.probability < before.probability {
			return nil, fmt.Errorf("%s:%d: the probability falls from %v to %v, which a CDF cannot: "+
				"give cumulative probabilities", path, r.line, before.probability, p.probability)
		}
		points, before = append(points, p), p
	}
	return points, nil
}
