package measured

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const (
	defaultWindow = 64
	maxCount      = 1 << 24 // maxCount bounds the ranks, the groups, and the messages in a window.
)

// A section is an OSU or IMB table while it is being read.
type section struct {
	Table
	imb    bool
	rank   string // rank is the launcher's label on the title.
	prefix string // prefix is other text before the title, such as "node1:", which the rows may repeat.
	skip   string // skip is the reason for leaving the whole table out, if there is one.

	// tentative marks a title that may be only a comment in a job's script. It gets no warning.
	tentative bool

	pairs     int      // pairs is how many pairs a rate is summed over, or 0 if that is not known.
	groups    int      // groups is how many groups run at once in IMB's Multi mode, and otherwise 1.
	mebibytes bool     // Rates are in 2^20 B/s, as in old versions of IMB.
	datatypes []string // datatypes lists those that OSU has announced under this title.
	columns   []column
	rows
}

// rows is the part of a section that starts afresh with each datatype.
type rows struct {
	samples map[unit.Size]*sample
	started bool      // A row has been seen, usable or not.
	warned  bool      // A row has had a warning.
	last    unit.Size // last is the size in the latest row.
	suspect int       // suspect is a line since the latest row that may be the next row mixed with noise.

	sizes       []unit.Size // sizes has the keys of samples in the file's order.
	repeated    bool        // A row has repeated a size or gone back.
	afterRepeat bool        // The latest usable row repeated a size or went back.
}

// A sample is the time for one size. IMB's -multi 1 gives it in a row for each group.
type sample struct {
	time       unit.Time
	line, rows int
}

// A column is the meaning of a field in a row.
type column int

const (
	otherColumn column = iota // a number that is not used
	groupColumn
	sizeColumn
	repetitionsColumn
	meanColumn
	minColumn
	maxColumn
	bandwidthColumn
	rateColumn
	validationColumn
	defectsColumn
)

var (
	headerStart = regexp.MustCompile(
		`(?i)^(?:# ?Size .*(?:\(us\)|MB/s)|# ?Avg Latency|(?:Group )?#(?:bytes #)?repetitions)`)

	// heading matches one column's name in a header in lower case. OSU's names have spaces in them.
	heading = regexp.MustCompile(`(?:p\d+ tail \w+|(?:avg |min |max )?latency|(?:bi-)?bandwidth) ?\(\S+\)|[^ #]+`)

	columnNamed = map[string]column{
		"size": sizeColumn, "iterations": repetitionsColumn, "validation": validationColumn,
		"latency(us)": meanColumn, "avglatency(us)": meanColumn,
		"minlatency(us)": minColumn, "maxlatency(us)": maxColumn,
		"bandwidth(mb/s)": bandwidthColumn, "bi-bandwidth(mb/s)": bandwidthColumn, "mb/s": bandwidthColumn,
		"messages/s": rateColumn,

		"group": groupColumn, "bytes": sizeColumn, "repetitions": repetitionsColumn, "defects": defectsColumn,
		"t[usec]": meanColumn, "t_avg[usec]": meanColumn, "t_min[usec]": minColumn, "t_max[usec]": maxColumn,
		"mbytes/sec": bandwidthColumn, "msg/sec": rateColumn,
	}
)

func (s *section) has(c column) bool { return slices.Contains(s.columns, c) }

// leaveOut marks the whole table as unusable. The first reason given is the one reported.
func (s *section) leaveOut(reason string) {
	if s.skip == "" {
		s.skip = reason
	}
}

// count reads a number of ranks or messages from the lines under a title.
func (s *section) count(what, text string) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxCount {
		s.leaveOut("its " + what + " is " + quote(text))
		return 0
	}
	return n
}

// openSection starts a table whose title is the current line.
func (p *parser) openSection(t Table, prefix, rank string) *section {
	p.closeSection()
	p.closeSummary()
	t.File, t.Line = p.path, p.line
	p.open = &section{Table: t, prefix: strings.TrimSpace(prefix), rank: rank, groups: 1}
	if t.Test == "" {
		p.open.leaveOut("this benchmark is not modelled")
	} else if t.Test.Windowed() {
		p.open.Window = defaultWindow
	}
	return p.open
}

// openUntitled starts a table that is left out because nothing says what it measures.
func (p *parser) openUntitled() {
	p.openSection(Table{Name: "a table"}, "", "").skip = "its title lines are cut off"
}

// header reads the line that names the columns, and reports whether this is one.
func (p *parser) header(line string) bool {
	if !headerStart.MatchString(line) {
		return false
	}
	line = strings.ToLower(line)
	if s := p.open; s == nil || s.started || s.skip == "" && s.imb != strings.Contains(line, "#repetitions") {
		p.openUntitled()
	}
	s := p.open
	s.columns, s.tentative = nil, false
	for _, name := range heading.FindAllString(line, 64) {
		s.columns = append(s.columns, columnNamed[strings.ReplaceAll(name, " ", "")])
	}
	measures := s.has(meanColumn) || s.has(maxColumn)
	if s.Test.Windowed() {
		measures = s.has(bandwidthColumn)
	}
	switch {
	case strings.Contains(line, "transmit size"):
		s.leaveOut("derived datatypes are not modelled")
	case !measures || s.has(sizeColumn) == (s.Test == Barrier):
		s.leaveOut("its header lacks the columns of that benchmark")
	case s.Test.Windowed() && s.pairs == 0, s.imb && s.AllPairs && s.Ranks == 0:
		s.leaveOut("the line with its number of ranks or pairs is missing")
	}
	// IMB derives its rates, and each group's time, from the slowest rank.
	s.Slowest = s.has(maxColumn) || s.imb && s.AllPairs
	return true
}

// flush turns the rows read so far into a table.
func (p *parser) flush() {
	s := p.open
	t := s.Table
	if s.suspect != 0 && s.next() >= 1<<16 { // Smaller numbers begin noise, such as "4 total processes killed".
		p.warnRow(s.suspect, "other output is mixed into it")
	}
	for _, size := range slices.Sorted(maps.Keys(s.samples)) {
		if sample := s.samples[size]; sample.rows < s.rowsPerSize() {
			p.warnRow(sample.line, "only %d of %d groups have a time for %d B", sample.rows, s.groups, size)
		} else {
			t.Points = append(t.Points, Point{size, sample.time})
		}
	}
	switch {
	case s.tentative:
	case s.skip != "":
		p.warn(s.Line, "%s is left out: %s", s.Name, s.skip)
	case len(t.Points) > 0:
		p.tables = append(p.tables, t)
	case s.columns == nil:
		p.warn(s.Line, "%s is left out: no header of columns follows its title", s.Name)
	case !s.warned:
		p.warn(s.Line, "%s is left out: it has no rows of measurements", s.Name)
	}
	s.rows = rows{}
}

func (p *parser) closeSection() {
	if p.open != nil {
		p.flush()
		p.open = nil
	}
}

// rowsPerSize returns the number of rows that each size has: one for each group, if the table lists groups.
func (s *section) rowsPerSize() int {
	if s.has(groupColumn) {
		return s.groups
	}
	return 1
}
