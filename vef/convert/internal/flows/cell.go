package flows

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

var (
	// grouped matches a number with thousands separators, for each decimal mark.
	grouped = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^([1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?$`), // or India's
		',': regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`),
	}
	spacers = strings.NewReplacer(" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
)

func otherMark(mark byte) byte { return '.' + ',' - mark }

// decimalMark returns the decimal mark, a point or a comma, that a number proves its file to use. It returns 0 for a
// number that proves nothing, such as 7 or 1,500.
func decimalMark(number string) byte {
	first, last := strings.IndexAny(number, ".,"), strings.LastIndexAny(number, ".,")
	switch {
	case first < 0:
		return 0
	case !grouped[otherMark(number[first])].MatchString(number):
		return number[last]
	case first == last:
		return 0
	}
	return otherMark(number[first])
}

// splitUnit takes a unit off the end of a cell, and the spaces out of its number.
func splitUnit(cell string) (number, unit string) {
	number = strings.TrimRightFunc(cell, unicode.IsLetter)
	unit = cell[len(number):]
	if strings.ContainsFunc(number, func(c rune) bool { return c < '+' || c > 'z' }) {
		number = spacers.Replace(number)
	}
	return number, unit
}

// normalize removes a number's thousands separators and makes its decimal mark a point. It notes the number as
// ambiguous if the file's mark is unknown and the separator could be a decimal mark. whole says that the number must
// be an integer, which usually rules that out.
func (t *table) normalize(number string, whole bool) string {
	if group := string(otherMark(t.mark)); strings.Contains(number, group) {
		if !grouped[t.mark].MatchString(number) {
			t.cell.failf("%s does not fit the decimal mark %q that the file has: write all numbers alike",
				input.Quote(number), t.mark)
		}
		if !t.markKnown && (!whole || strings.HasSuffix(number, "000")) {
			t.ambiguous = cmp.Or(t.ambiguous, number)
		}
		number = strings.ReplaceAll(number, group, "")
	}
	return strings.Replace(number, ",", ".", 1)
}

// unixUnit returns the unit in which a number is a Unix time between the years 2001 and 2100, or "".
func unixUnit(cell string) string {
	const earliest, latest = 1e9, 4.1e9
	for _, unit := range [...]string{"s", "ms", "us", "ns"} {
		m, ok := parseTimestamp(strings.ToLower(strings.Replace(cell, ",", ".", 1)), unit)
		if ok && earliest <= m.seconds && m.seconds < latest {
			return unit
		}
	}
	return ""
}

// time reads a cell of the time column. day is that of the date column, or "".
func (t *table) time(cell, day string) timestamp {
	if t.dated {
		m, err := t.calendar.read(cell, day)
		if err != nil {
			t.cell.failf("the time is %s, but %w", input.Quote(cell), err)
		}
		return m
	}
	number, unit := splitUnit(strings.ToLower(cell))
	unit = cmp.Or(unit, t.columns[timeColumn].unit, t.TimeUnit, t.unixUnit)
	m, ok := parseTimestamp(t.normalize(number, false), cmp.Or(unit, "s"))
	switch {
	case ok && (unit == "" || IsTimeUnit(unit)):
		t.lacksUnits = t.lacksUnits || unit == "" && m != timestamp{}
	case isDate(cell):
		t.cell.fault = fmt.Errorf("the time is %s, but those before it are numbers: write all alike", input.Quote(cell))
	case unit != "" && !IsTimeUnit(unit):
		t.cell.failf("the time is %s, but must be a date, or a number with at most a unit from ps to s: correct it",
			input.Quote(cell))
	default:
		t.cell.failTime(cell, t.normalize(number, false), cmp.Or(unit, "s"))
	}
	return m
}

// size reads the cell of a role that has bytes. An empty one, which only a table with both directions may have, is 0.
func (t *table) size(r role, v *values) int64 {
	if v[r] == "" {
		return 0
	}
	number, unit := splitUnit(v[r])
	if len(unit) == 1 && strings.Contains("kKMG", unit) && t.columns[r].unit == "" {
		unit, t.barePrefix = unit+"B", cmp.Or(t.barePrefix, v[r])
	}
	unit = cmp.Or(unit, t.columns[r].unit, "B")
	if len(unit) == 2 && unit[1] == 'b' && strings.Contains("KMGT", unit[:1]) {
		t.cell.failf("the size is in %s, which may be bits or bytes: write %sB or %[2]sbit", unit, unit[:1])
	}
	factor := 1.0
	if unit != "B" {
		factor = sizeUnits[strings.ToLower(unit)]
	}
	value, err := strconv.ParseFloat(t.normalize(number, factor <= 1), 64)
	value *= factor
	const noise = 1e-14 // of a multiplication, ours or that of the script that has written the file
	isWhole := math.Abs(value-math.Round(value)) <= noise*value
	if err != nil || factor == 0 || !(0 <= value && value <= maxBytes) || factor == 1 && !isWhole {
		t.cell.failf("the size is %s, but must be from 0 to 2^50 whole bytes, "+
			"or a number with a unit such as kB or MiB: correct it", input.Quote(v[r]))
		return 0
	}
	if !isWhole {
		t.rounded++
	}
	return int64(math.Round(value))
}
