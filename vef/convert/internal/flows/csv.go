package flows

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A table is the state of the CSV parser.
type table struct {
	*List
	*layout
	present  []role // those that have a column
	isTshark bool   // the header has tshark's field names

	// What the first rows have shown.
	names     *hostNames // nil if hosts are numbers
	dated     bool       // the times are dates or times of day
	dateOrder string
	unixUnit  string // of Unix times that state none
	mark      byte   // the decimal mark
	markKnown bool   // some number has proved the mark

	// What a pass has found.
	cell       words
	sieve      sieve
	calendar   calendar
	sums       sums
	barePrefix string // the first size such as 64K
	ambiguous  string // the first number whose value depends on an unproved mark
	lacksUnits bool   // some time has no unit
	rounded    int64  // sizes that are no whole number of bytes
}

// CSV parses a table of time, source, destination and bytes.
func CSV(l *List) error {
	t := &table{List: l}
	if err := t.findLayout(); err != nil {
		return err
	}
	if err := t.sample(); err != nil {
		return err
	}
	l.offset = t.dated
	l.each = func(visit func(*flow) error) error {
		t.calendar, t.sums, t.rounded = calendar{order: t.dateOrder}, sums{}, 0
		var f flow
		return t.eachRow(func(v *values, line int64) error {
			f = flow{coflow: -1, line: line}
			return t.visitFlows(&f, v, visit)
		})
	}
	if err := l.survey(); err != nil {
		return err
	}
	if t.names != nil {
		l.Names = t.names.sort()
	}
	t.warn()
	return nil
}

// visitFlows fills in a row's flow and visits it, or if the table has a size for each direction, those that have
// bytes.
func (t *table) visitFlows(f *flow, v *values, visit func(*flow) error) error {
	f.start, f.bytes = t.time(v[timeColumn], v[dateColumn]), t.size(sizeColumn, v)
	reply, isTwoWay := t.size(replyColumn, v), t.columns[replyColumn].number > 0
	if isTwoWay && f.bytes == 0 && reply == 0 {
		t.sieve.count(hasNoBytes, f.line)
		return t.cell.fault
	}
	if t.isRowOfSums(f, v) {
		t.sieve.count(isSummary, f.line)
		return t.cell.fault
	}
	f.src, f.dst = t.task("source", v[sourceColumn]), t.task("destination", v[destinationColumn])
	t.addToSums(f, v)
	switch {
	case t.cell.fault != nil:
		return t.cell.fault
	case t.sieve.isDuplicate(f, v):
		t.sieve.count(isDuplicate, f.line)
		return nil
	case f.bytes > 0 || !isTwoWay:
		if err := visit(f); err != nil || reply == 0 {
			return err
		}
	}
	f.src, f.dst, f.bytes = f.dst, f.src, reply
	return visit(f)
}

func (t *table) warn() {
	if t.assumed {
		t.in.Warnf("the table has no header, so its columns are taken to be time, source, destination and bytes: " +
			"--columns names them")
	}
	if countsColumns(t.header.cells) {
		t.in.Warnf("the first row counts the columns from 0, as pandas does, and is taken for a header")
	}
	if reply := t.columns[replyColumn]; reply.number > 0 && t.Columns.given[replyColumn] == (column{}) {
		t.in.Warnf("each row is a flow of %s, and one of %s back, which start together",
			input.Quote(t.columns[sizeColumn].title), input.Quote(reply.title))
	}
	t.in.Warnings = append(t.in.Warnings, t.sieve.describe()...)
	if n := len(t.Names); n > 0 {
		t.in.Warnf("the %d hosts have names, and become tasks from %s to %s: --json lists them in order",
			n, input.Quote(t.Names[0]), input.Quote(t.Names[n-1]))
		if t.names.withPort != "" {
			t.in.Warnf("ports are left out, so %s is the host %s",
				input.Quote(t.names.withPort), input.Quote(t.names.portless))
		}
	}
	if t.ambiguous != "" {
		t.in.Warnf("no number shows the decimal mark, so the one in %s is taken to group digits: "+
			"if that is wrong, add a decimal to it", t.ambiguous)
	}
	if t.barePrefix != "" {
		t.in.Warnf("sizes such as %s are taken as bytes, in powers of 1,000: write KiB or MiB for those of 1,024",
			input.Quote(t.barePrefix))
	}
	t.in.WarnCount(t.rounded, "sizes with a fraction of a byte, which are rounded")
	if t.lacksUnits {
		t.in.Warnf("the times have no unit, and are taken as seconds: " +
			"name one in the header, as in \"time (us)\", or give --time-unit")
	}
	if t.unixUnit != "" && t.unixUnit != "s" {
		t.in.Warnf("the times have no unit, and by their size are taken as Unix times in %s: --time-unit names another",
			t.unixUnit)
	}
	if t.calendar.midnights > 0 {
		t.in.Warnf("the times of day pass midnight, and are taken to go on into the next day")
	}
}

// findLayout finds the delimiter and the columns, and checks them.
func (t *table) findLayout() error {
	head, err := t.in.Head(t.path)
	if err != nil {
		return err
	}
	if t.Columns.keys != nil && t.Columns.given[sizeColumn].number == 0 {
		return fmt.Errorf("%s: --columns names packets, but a table's sizes are in bytes: "+
			"name that column bytes, and give a packet's size as --size-scale", t.path)
	}
	t.layout = findLayout(head, &t.Columns)
	if t.layout == nil {
		return t.unknownColumnsError(head)
	} else if t.fault != nil {
		return input.At(t.path, int64(t.faultLine), t.fault)
	}
	for r, c := range t.columns {
		if c.number > 0 {
			t.present = append(t.present, role(r))
		}
		if role(r) <= replyColumn && !utf8.ValidString(c.title) {
			err = undecodedError(c.title)
		}
	}
	t.useNotedUnits()
	time := &t.columns[timeColumn]
	time.unit = strings.ToLower(time.unit)
	switch missing := t.columns.missing(); {
	case missing != nil:
		err = fmt.Errorf("the header has no column for the %s: name one %[1]q, with at most a unit after it, "+
			"or say which it is, as in --columns %[1]s=NUMBER", roleNames[missing[0]])
	case otherTimeUnit.MatchString(time.title):
		err = fmt.Errorf("the times are %s, but must be in ps to s: convert the column", input.Quote(time.title))
	case time.unit != "" && t.TimeUnit != "" && timeUnits[time.unit] != timeUnits[t.TimeUnit]:
		err = fmt.Errorf("the column's name gives the times in %s, but --time-unit says %s: "+
			"leave that out, or correct the name", time.unit, t.TimeUnit)
	}
	if err != nil {
		return input.At(t.path, int64(max(t.header.line, 1)), err)
	}
	t.isTshark = slices.ContainsFunc(t.header.cells, func(title string) bool {
		return strings.HasPrefix(title, "frame.") || strings.HasPrefix(title, "ip.")
	})
	return nil
}

// unknownColumnsError explains why a table's columns were not found.
func (t *table) unknownColumnsError(head *input.Head) error {
	given := &t.Columns.given
	if t.Columns.areNumbered() {
		first, _, _ := strings.Cut(strings.TrimSpace(head.Text), "\n")
		return fmt.Errorf("%s has no row with a time in column %d and a size in column %d, and starts with %s: "+
			"correct --columns", t.path, given[timeColumn].number, given[sizeColumn].number, input.Quote(first))
	} else if !t.Columns.isSet() {
		return fmt.Errorf("%s has no header that names its columns: "+
			"start it with a row such as \"time (us),source,destination,bytes\", or %s", t.path, ColumnsHint)
	}
	header := TableStart(head)
	if _, absent := t.Columns.in(header); absent != "" && header != nil {
		return fmt.Errorf("%s has no column %s, which --columns names: did you mean %s?",
			t.path, input.Quote(absent), input.Quote(wording.Nearest(absent, header)))
	}
	return fmt.Errorf("%s has no header with the columns that --columns leaves out: "+
		"name the time, src, dst and bytes", t.path)
}

// task returns the task for a cell that gives a host. Hosts are names if the first row's source is a name, and
// numbers otherwise.
func (t *table) task(what, cell string) int {
	if t.names == nil {
		return int(t.cell.whole(what, t.normalize(cell, true), lower.MaxRanks-1))
	}
	number, ok := t.names.number(cell)
	if !ok {
		t.cell.failf("there are more than %d hosts: split the file", lower.MaxRanks)
	}
	return number
}
