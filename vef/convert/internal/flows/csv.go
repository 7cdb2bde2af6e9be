package flows

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

type table struct {
	*List
	*layout
	words
	numbers    map[string]int // of the hosts, if they have names
	hasRows    bool
	lacksUnits bool // some time has none
}

// CSV parses a table of time, source, destination and bytes.
func CSV(l *List) error {
	t := &table{List: l}
	l.each = t.eachFlow
	if err := l.survey(); err != nil {
		return err
	}
	// Shorter names go first, which keeps node9 before node10.
	l.Names = slices.SortedFunc(maps.Keys(t.numbers), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	for number, name := range l.Names {
		t.numbers[name] = number
	}
	if len(l.Names) > 0 {
		l.in.Warnf("the %d hosts have names, and become tasks from %s to %s: --json lists them in order",
			len(l.Names), input.Quote(l.Names[0]), input.Quote(l.Names[len(l.Names)-1]))
	}
	if t.doubt != "" {
		l.in.Warnf("a mark before three digits may group them or start the decimals, and %s: if that is wrong, save the numbers without grouping", t.doubt)
	}
	if t.lacksUnits {
		l.in.Warnf("the times have no unit, and are taken as seconds: name one in the header, as in \"time (us)\", or give --time-unit")
	}
	return nil
}

func (t *table) eachFlow(visit func(*flow) error) error {
	var (
		titles int
		row    []byte // so far, since a quoted cell can span lines
	)
	t.layout = nil
	err := t.in.EachLine(t.path, func(text []byte, line int64) error {
		if row = append(row, text...); t.layout != nil && t.endsInQuotes(row) {
			row = append(row, ' ')
			return nil
		}
		cells := decode(row)
		if row = row[:0]; t.layout == nil {
			if t.layout = parseHeader(cells, titles == 0); t.layout == nil {
				if titles++; titles > titleRows {
					return input.Stop
				}
				return nil
			}
			if err := t.checkHeader(); err != nil || !t.headless {
				return err
			}
		}
		if f, isFlow := t.parseRow(cells, line); isFlow && t.fault == nil {
			return visit(&f)
		}
		return t.fault
	})
	switch {
	case err != nil:
		return err
	case t.layout == nil:
		return fmt.Errorf("%s has no header that names its columns: start it with a row such as \"time (us),source,destination,bytes\"", t.path)
	case len(row) > 0:
		return fmt.Errorf("%s ends inside a quoted cell, which starts in the row %s: close its quotes", t.path, input.Quote(row))
	}
	return nil
}

// decode reads what is not UTF-8 as Latin-1, in which spreadsheets on Windows save a "µ".
func decode(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	runes := make([]rune, len(text))
	for i, b := range text {
		runes[i] = rune(b)
	}
	return string(runes)
}

// endsInQuotes reports whether a row's last cell opens with a quote that is not closed.
func (t *table) endsInQuotes(row []byte) bool {
	if bytes.Count(row, []byte{'"'})%2 == 0 {
		return false
	}
	return row[0] == '"' || bytes.Contains(row, []byte{byte(t.delimiter), '"'})
}

func (t *table) checkHeader() error {
	if missing := t.missing(); len(missing) > 0 {
		return fmt.Errorf("the header has no column for the %s: name one %q, with at most a unit after it", missing[0], missing[0])
	}
	if t.timeUnit != "" && t.TimeUnit != "" && timeUnits[t.timeUnit] != timeUnits[t.TimeUnit] {
		return fmt.Errorf("the header gives the times in %s, but --time-unit says %s: leave that out, or correct the header", t.timeUnit, t.TimeUnit)
	}
	return nil
}

// parseRow reports false for a comment, or a row of empty cells.
func (t *table) parseRow(text string, line int64) (f flow, isFlow bool) {
	cells := strings.Split(text, string(t.delimiter))
	if strings.Contains(text, `"`) {
		cells = splitRow(text, t.delimiter)
	}
	if strings.HasPrefix(text, "#") || !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
		return f, false
	}
	var values [columns]string
	for column, at := range t.at {
		if at < len(cells) {
			values[column] = strings.TrimSpace(cells[at])
		}
		if values[column] == "" {
			t.failf("the row has no %s: fill it in, or remove the row", columnNames[column])
		}
	}
	if !t.hasRows && strings.ContainsFunc(t.plainNumber(values[sourceColumn], true), isNoPartOfNumber) || !t.hasRows && strings.Count(values[sourceColumn], ".") == 3 {
		t.numbers = map[string]int{}
	}
	t.hasRows = true
	return flow{
		start: t.time(values[timeColumn]), src: t.task("source", values[sourceColumn]), dst: t.task("destination", values[destinationColumn]),
		bytes: t.size(values[sizeColumn]), coflow: -1, line: line,
	}, true
}

func isNoPartOfNumber(c rune) bool { return !strings.ContainsRune("0123456789.-", c) }

// task goes by names if the first row has one.
func (t *table) task(what, cell string) int {
	if t.numbers == nil {
		return int(t.whole(what, t.plainNumber(cell, true), lower.MaxRanks-1))
	}
	number, ok := t.numbers[cell]
	if !ok {
		if number = len(t.numbers); number == lower.MaxRanks {
			t.failf("there are more than %d hosts: split the file", lower.MaxRanks)
		}
		t.numbers[strings.Clone(cell)] = number
	}
	return number
}

// splitUnit takes a unit off the end of a cell.
func splitUnit(cell string) (number, unit string) {
	cell = strings.ToLower(cell)
	number = strings.TrimRightFunc(cell, unicode.IsLetter)
	return strings.TrimSpace(number), cell[len(number):]
}

func (t *table) time(cell string) moment {
	number, unit := splitUnit(cell)
	unit = cmp.Or(unit, t.timeUnit, t.TimeUnit)
	m, ok := parseMoment(t.plainNumber(number, false), cmp.Or(unit, "s"))
	if !ok || unit != "" && !IsTimeUnit(unit) {
		t.failf("the time is %s, but must be a number that is not negative, with at most a unit from ps to s: correct it", input.Quote(cell))
	}
	t.lacksUnits = t.lacksUnits || unit == "" && m != moment{}
	return m
}

func (t *table) size(cell string) int64 {
	number, unit := splitUnit(cell)
	factor := sizeUnits[cmp.Or(unit, t.sizeUnit, "b")]
	value, err := strconv.ParseFloat(t.plainNumber(number, factor <= 1), 64)
	if value *= factor; err != nil || factor == 0 || !(0 <= value && value <= mostBytes) || factor == 1 && value != math.Trunc(value) {
		t.failf("the size is %s, but must be from 0 to 2^50 whole bytes, or a number with a unit such as kB or MiB: correct it", input.Quote(cell))
		return 0
	}
	return int64(math.Round(value))
}
