package flows

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/support/textfile"
)

// hostNumber matches a cell that is taken for a host's number, even an invalid one, rather than for a name or an
// address.
var hostNumber = regexp.MustCompile(`^-?[\d,]*\.?\d*$`)

// The search for the decimal mark ends with errEnough, at the latest after searchedRows.
const searchedRows = 10_000

// maxRowBytes bounds a row, since a cell in quotes may span any number of lines.
const maxRowBytes = 2 * textfile.MaxLine

var errEnough = errors.New("enough")

// A table is the state of the CSV parser.
type table struct {
	*List
	*layout
	words
	numbers map[string]int // of the hosts, if they have names

	mark       byte   // the decimal mark
	markKnown  bool   // some number has proved the mark
	ambiguous  string // the first number whose value depends on an unproved mark
	lacksUnits bool   // some time has no unit
}

// CSV parses a table of time, source, destination and bytes.
func CSV(l *List) error {
	t := &table{List: l}
	if err := t.prepare(); err != nil {
		return err
	}
	l.each = func(visit func(*flow) error) error {
		return t.eachRow(func(cells *[columns]string, line int64) error {
			f := flow{
				start: t.time(cells[timeColumn]),
				src:   t.task("source", cells[sourceColumn]), dst: t.task("destination", cells[destinationColumn]),
				bytes: t.size(cells[sizeColumn]), coflow: -1, line: line,
			}
			if t.fault != nil {
				return t.fault
			}
			return visit(&f)
		})
	}
	if err := l.survey(); err != nil {
		return err
	}
	// Shorter names go first, which keeps node9 before node10.
	shortFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	l.Names = slices.SortedFunc(maps.Keys(t.numbers), shortFirst)
	for number, name := range l.Names {
		t.numbers[name] = number
	}
	t.warn()
	return nil
}

func (t *table) warn() {
	if n := len(t.Names); n > 0 {
		t.in.Warnf("the %d hosts have names, and become tasks from %s to %s: --json lists them in order",
			n, input.Quote(t.Names[0]), input.Quote(t.Names[n-1]))
	}
	if t.ambiguous != "" {
		t.in.Warnf("no number shows the decimal mark, so the one in %s is taken to group digits: "+
			"if that is wrong, add a decimal to it", t.ambiguous)
	}
	if t.lacksUnits {
		t.in.Warnf("the times have no unit, and are taken as seconds: " +
			"name one in the header, as in \"time (us)\", or give --time-unit")
	}
}

// prepare finds the columns, whether hosts have names, and the decimal mark.
func (t *table) prepare() error {
	head, err := t.in.Head(t.path)
	if err != nil {
		return err
	}
	t.layout = findLayout(head)
	if t.layout == nil {
		return fmt.Errorf("%s has no header that names its columns: "+
			"start it with a row such as \"time (us),source,destination,bytes\"", t.path)
	}
	if missing := t.missing(); len(missing) > 0 {
		return fmt.Errorf("%s:%d: the header has no column for the %s: name one %[3]q, with at most a unit after it",
			t.path, t.headerLine, missing[0])
	}
	if i := slices.IndexFunc(t.titles[:], isUndecoded); i >= 0 {
		return input.At(t.path, int64(t.headerLine), undecodedError(t.titles[i]))
	}
	if t.timeUnit != "" && t.TimeUnit != "" && timeUnits[t.timeUnit] != timeUnits[t.TimeUnit] {
		return fmt.Errorf("%s:%d: the header gives the times in %s, but --time-unit says %s: "+
			"leave that out, or correct the header", t.path, t.headerLine, t.timeUnit, t.TimeUnit)
	}
	t.mark = '.'
	if t.delimiter == ';' {
		t.mark = ','
	}
	rows := 0
	return t.eachRow(func(cells *[columns]string, _ int64) error {
		rows++
		if rows == 1 && !hostNumber.MatchString(cells[sourceColumn]) {
			t.numbers = map[string]int{}
		} else if rows > searchedRows {
			return errEnough
		}
		for _, cell := range [...]string{cells[timeColumn], cells[sizeColumn]} {
			if number, _ := splitUnit(cell); decimalMark(number) != 0 {
				t.mark, t.markKnown = decimalMark(number), true
				return errEnough
			}
		}
		return nil
	})
}

// eachRow visits the rows after the header that are neither empty nor a comment.
func (t *table) eachRow(visit func(cells *[columns]string, line int64) error) error {
	text, err := t.in.Lines(t.path)
	if err != nil {
		return err
	}
	defer text.Close()
	row, line := &io.LimitedReader{R: text}, 0
	for r := newCSVReader(row, t.delimiter); ; {
		row.N = maxRowBytes
		cells, err := r.Read()
		fault, isQuoting := errors.AsType[*csv.ParseError](err)
		switch {
		case row.N == 0:
			return fmt.Errorf("%s:%d: no row ends within %d MiB from here: look for a quote that is not closed",
				t.path, line+1, maxRowBytes>>20)
		case errors.Is(err, io.EOF):
			return nil
		case isQuoting && fault.StartLine < t.headerLine:
			continue
		case isQuoting:
			return fmt.Errorf("%s:%d: %w: put the cell in quotes, and double those inside it",
				t.path, fault.StartLine, fault.Err)
		case err != nil:
			return err
		}
		for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
			cells = cells[:len(cells)-1]
		}
		line, _ = r.FieldPos(0)
		if line <= t.headerLine || len(cells) == 0 || len(cells) < columns && strings.HasPrefix(cells[0], "#") {
			continue
		}
		values, err := t.pick(cells)
		if err == nil {
			err = visit(&values, int64(line))
		}
		if errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return input.At(t.path, int64(line), err)
		}
	}
}

func (t *table) pick(cells []string) (values [columns]string, err error) {
	if len(cells) > t.width {
		return values, fmt.Errorf("the row has %d cells, but the table %d columns: put a cell that holds %q in quotes",
			len(cells), t.width, t.delimiter)
	}
	for column, at := range t.at {
		if at < len(cells) {
			values[column] = strings.TrimSpace(cells[at])
		}
		if values[column] == "" {
			return values, fmt.Errorf("the row has no %s: fill it in, or remove the row", columnNames[column])
		}
		if isUndecoded(values[column]) {
			return values, undecodedError(values[column])
		}
	}
	return values, nil
}

// task returns the task for a cell that gives a host. Hosts are names if the first row's source is a name, and
// numbers otherwise.
func (t *table) task(what, cell string) int {
	if t.numbers == nil {
		return int(t.whole(what, t.normalize(cell, true), lower.MaxRanks-1))
	}
	number, ok := t.numbers[cell]
	if !ok {
		number = len(t.numbers)
		if number == lower.MaxRanks {
			t.failf("there are more than %d hosts: split the file", lower.MaxRanks)
		}
		t.numbers[strings.Clone(cell)] = number
	}
	return number
}
