package flows

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// timeUnits holds, by a unit's name, the power of ten that turns the unit into picoseconds.
var timeUnits = func() map[string]int {
	units := map[string]int{}
	for power, names := range map[int]string{
		0: "ps picosecond", 3: "ns nsec nanos nanosecond", 6: "us µs μs usec micros microsecond",
		9: "ms msec millis millisecond", 12: "s sec second",
	} {
		for _, name := range strings.Fields(names) {
			units[name] = power
			if len(name) > 2 {
				units[name+"s"] = power
			}
		}
	}
	return units
}()

// IsTimeUnit reports whether a name can be [Options.TimeUnit].
func IsTimeUnit(name string) bool {
	_, ok := timeUnits[name]
	return ok
}

// sizeUnits holds the bytes in a unit, by its name in lower case.
var sizeUnits = func() map[string]float64 {
	units := map[string]float64{"octet": 1, "octets": 1, "ko": 1e3, "mo": 1e6, "go": 1e9}
	for prefixes, bytes := range map[string]float64{
		"": 1, "k kilo": 1e3, "m mega": 1e6, "g giga": 1e9, "t tera": 1e12,
		"ki kibi": 1 << 10, "mi mebi": 1 << 20, "gi gibi": 1 << 30, "ti tebi": 1 << 40,
	} {
		for prefix := range strings.SplitSeq(prefixes, " ") {
			units[prefix+"byte"], units[prefix+"bytes"] = bytes, bytes
			units[prefix+"bit"], units[prefix+"bits"] = bytes/8, bytes/8
			if len(prefix) <= 2 {
				units[prefix+"b"] = bytes
			}
		}
	}
	return units
}()

// bareUnit returns the text of a cell in a row of units, such as "[kB]" or "in us".
func bareUnit(cell string) string {
	return strings.TrimPrefix(strings.Trim(cell, "#()[]- "), "in ")
}

// hasUnits reports whether a row has units where a flow has its time and size, be they units that are not read.
func (l *layout) hasUnits(cells []string) bool {
	time, size := bareUnit(l.columns[timeColumn].in(cells)), bareUnit(l.columns[sizeColumn].in(cells))
	switch {
	case isQuantity(time) || isDate(time) || l.isHeader(cells) || typeName.MatchString(size):
		return false
	case timeColumn.isUnit(time) || sizeColumn.isUnit(size):
		return true
	case hasDigit(strings.Join(cells, "")) || strings.HasPrefix(cells[0], "#"):
		return false
	}
	return size != "" || otherTimeUnit.MatchString(" "+time)
}

// readUnits reads the row under the header, or under a first row of totals, if it has units instead of numbers.
func (l *layout) readUnits(body []row) {
	switch {
	case len(body) > 0 && l.hasUnits(body[0].cells):
		l.units, l.preamble = body[0], body[0].line
	case len(body) > 1 && label.MatchString(strings.Join(body[0].cells, " ")) && l.hasUnits(body[1].cells):
		l.units = body[1]
	default:
		return
	}
	cells := l.units.cells
	for _, r := range [...]role{timeColumn, sizeColumn, replyColumn} {
		var err error
		if unit := bareUnit(l.columns[r].in(cells)); r.isUnit(unit) {
			err = l.columns.addUnit(r, unit)
		} else if unit != "" && (r != timeColumn || !dateFormat.MatchString(unit)) {
			err = fmt.Errorf("the unit of the %s is %s, but times must be in ps to s, "+
				"and sizes in units such as B, kB or MiB: convert the column", roleNames[r], input.Quote(unit))
		}
		l.fail(l.units.line, err)
	}
}

// otherTimeUnit matches a title with a unit of time that is not read.
var otherTimeUnit = regexp.MustCompile(`(?i)[(\[_ ](min|mins|minutes|h|hrs|hours|days)[)\]]?$`)

// dateFormat matches what a row of units may say about dates.
var dateFormat = regexp.MustCompile(`(?i)yy|hh|utc|date|iso|unix|epoch`)

// typeName matches the type that DuckDB, Polars or R prints under a title.
var typeName = regexp.MustCompile(`^<?(u?int\d*|(big|huge)int|integer|float\d*|double|dbl|[fiu](32|64))>?$`)

// notedUnit matches a statement such as "sizes are in kB" or "time: us". Its groups are the subject and the unit.
var notedUnit = regexp.MustCompile(
	`(?i)\b(time|timestamp|start|size|length|volume)s?(?: units?)?(?:(?: are| is)?(?: given)? in |\s*[:=(\[]\s*)(\pL+)`)

// readNotes takes the units that the header leaves open from the rows above it: from a row of units, or from a
// statement in a title or a comment.
func (l *layout) readNotes(notes []row) {
	take := func(r role, unit string, line int) {
		c := &l.columns[r]
		if c.unit == "" && c.notedLine == 0 && r.isUnit(unit) && !strings.Contains(strings.ToLower(c.title), "byte") {
			c.notedUnit, c.notedLine = unit, line
		}
	}
	for _, note := range notes {
		text := strings.Join(note.cells, " ")
		for _, r := range [...]role{timeColumn, sizeColumn} {
			if len(note.cells) == l.width && !hasDigit(text) {
				take(r, bareUnit(l.columns[r].in(note.cells)), note.line)
			}
			for _, m := range notedUnit.FindAllStringSubmatch(text, -1) {
				if _, isSubject := r.match([]string{m[1]}); isSubject {
					take(r, m[2], note.line)
				}
			}
		}
	}
}

// useNotedUnits gives the columns the units that were noted above the header, unless --time-unit says otherwise.
func (t *table) useNotedUnits() {
	for _, r := range [...]role{timeColumn, sizeColumn} {
		if c := &t.columns[r]; c.notedLine > 0 && (r != timeColumn || t.TimeUnit == "") {
			c.unit = c.notedUnit
			t.in.Warnf("line %d is taken to say that %s is in %s: a unit in the header goes before it",
				c.notedLine, input.Quote(c.title), c.unit)
		}
	}
}

// addRowUnits appends the units that a row has in columns of their own to its time and size.
func (t *table) addRowUnits(v *values) {
	for _, unit := range [...]string{v[timeUnitColumn], v[unitColumn]} {
		for _, r := range [...]role{timeColumn, sizeColumn} {
			if unit != "" && t.columns[r].unit == "" && r.isUnit(unit) && v[r] != "" && isDigit(v[r][len(v[r])-1]) {
				v[r] += " " + unit
			}
		}
	}
}
