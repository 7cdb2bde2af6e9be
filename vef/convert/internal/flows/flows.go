// Package flows reads lists of flows: htsim's connection matrices, the flow files
// of ns-3's RDMA models, the coflow benchmark, and CSV.
//
// A list has no receives to match, so unless flows trigger one another it is
// written as it is, without package lower. A message's id is its flow's place in the list.
//
// flows.go has the List, which surveys a file in one pass and writes it in a second. Each format supplies a Parser:
// htsim.go (with triggers.go), ns3.go (with ns3layout.go), coflow.go and csv.go. number.go parses the times, sizes and
// words that they share, and columns.go the value of --columns.
//
// Tables come from anywhere, so csv.go has several helpers:
//
//	rows.go         splitting text into rows and cells
//	layout.go       finding the delimiter, the header and the units
//	headerless.go   finding the first flow where no header names the columns
//	titles.go       what a column's title means: a new tool's names go here
//	header.go       choosing among the columns whose titles fit
//	sample.go       what the first rows show of the hosts, times and numbers
//	pick.go         taking each row's cells by role
//	skip.go         the rows that are no flows, such as totals
//	cell.go         times and sizes, with their units and decimal marks
//	date.go         dates and times of day
//	hosts.go        names and addresses
package flows

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// Options say how to read a list.
type Options struct {
	SizeScale float64 // above 0
	// The flows that start in this window are kept, and its start becomes time 0. UntilPS is 0 for no end.
	FromPS, UntilPS int64
	TimeUnit        string // of times that have none; "" for the format's usual one
	DateOrder       string // DayFirst or MonthFirst; "" if the dates must show it
	Columns         Columns
}

type flow struct {
	src, dst int
	bytes    int64
	start    timestamp
	priority int64
	coflow   int64 // or -1
	line     int64
}

// A List is an opened file of flows.
type List struct {
	Options
	// Tasks is known once the list is surveyed, and so are Names if the file gives them instead of numbers.
	Tasks int
	Names []string
	// Graph is set if flows trigger one another. It then goes to the lowering instead of [List.Write].
	Graph *lower.Graph

	in   *input.Input
	path string
	// each parses the file and visits its flows. The Parser sets it, and it may be called several times.
	each     func(visit func(*flow) error) error
	offset   bool  // the file's times start at some whole second, which is taken off
	origin   int64 // that second
	classes  map[int64]int
	unsorted bool // some source's times fall
}

// A Parser prepares a List for one format: it sets List.each and surveys the file.
type Parser func(*List) error

// Open checks a file with the format's parser, and returns its List.
func Open(in *input.Input, path string, parse Parser, opts Options) (*List, error) {
	l := &List{Options: opts, in: in, path: path, classes: map[int64]int{}}
	in.Expect([]string{path}, 2)
	if err := parse(l); err != nil {
		return nil, err
	}
	return l, nil
}

// survey finds the tasks, the priorities and the origin of time.
func (l *List) survey() error {
	const maxClasses, longestSeconds = 256, 1_000_000
	var count int64
	first, latest := int64(math.MaxInt64), map[int]timestamp{}
	err := l.each(func(f *flow) error {
		count, first, l.Tasks = count+1, min(first, f.start.seconds), max(l.Tasks, f.src+1, f.dst+1)
		l.unsorted, latest[f.src] = l.unsorted || f.start.isBefore(latest[f.src]), f.start
		l.classes[f.priority] = 0
		if len(l.classes) > maxClasses {
			return fmt.Errorf("there are more than %d priorities, which is the limit on classes: use fewer", maxClasses)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case count == 0:
		return fmt.Errorf("%s has no flows: give a list with at least one", l.path)
	case l.offset || first > longestSeconds:
		l.origin = first
		if !l.offset {
			l.in.Warnf("the times look like dates, so the first flow's whole second, %d, is taken as the start", first)
		}
	}
	for class, priority := range slices.Sorted(maps.Keys(l.classes)) {
		l.classes[priority] = class
	}
	if len(l.classes) > 1 {
		l.in.Warnf("the %d priorities become traffic classes 0 to %d, in rising order",
			len(l.classes), len(l.classes)-1)
	}
	return nil
}

// scaled multiplies a size by SizeScale. A flow that has bytes keeps at least one.
func (l *List) scaled(bytes int64) int64 {
	if l.SizeScale == 1 || bytes == 0 {
		return bytes
	}
	return int64(min(max(math.Round(float64(bytes)*l.SizeScale), 1), 1<<62))
}

// eachKept visits the flows in the window, with their place and time in it.
func (l *List) eachKept(visit func(f *flow, id, ps int64) error) error {
	var id int64
	return l.each(func(f *flow) error {
		ps := f.start.since(l.origin)
		if ps < l.FromPS || l.UntilPS > 0 && ps >= l.UntilPS {
			return nil
		}
		id++
		return visit(f, id-1, ps-l.FromPS)
	})
}

// Write writes the flows to out, each task's in the order of their times. Only a
// list that is not in that order is held in memory.
func (l *List) Write(out *vef.Writer) (lower.Report, error) {
	type record struct {
		id, bytes, ps, line int64
		src, dst            int32
	}
	write := func(r record) error {
		record := vef.Record{ID: r.id, Task: int(r.src), Dst: int(r.dst), Bytes: r.bytes, TimePS: r.ps}
		if err := out.Write(record); err != nil {
			return fmt.Errorf("%w: check the flow and the units, or if the list spans over 26 days, give --until", err)
		}
		return nil
	}
	var held []record
	report, labels := lower.NewReport(), labeller{list: l, out: out}
	err := l.eachKept(func(f *flow, id, ps int64) error {
		r := record{id, l.scaled(f.bytes), ps, f.line, int32(f.src), int32(f.dst)}
		report.Sends, report.SendBytes = report.Sends+1, report.SendBytes+r.bytes
		if l.unsorted {
			held = append(held, r)
		} else if err := write(r); err != nil {
			return err
		}
		return labels.add(f, id)
	})
	err = cmp.Or(err, labels.flush())
	if err != nil {
		return report, err
	}
	slices.SortFunc(held, func(a, b record) int { return cmp.Or(cmp.Compare(a.ps, b.ps), cmp.Compare(a.id, b.id)) })
	for _, r := range held {
		if err := write(r); err != nil {
			return report, input.At(l.path, r.line, err)
		}
	}
	if report.Sends == 0 {
		return report, fmt.Errorf("%s has no flows in the time window: widen it with --from and --until", l.path)
	} else if report.SendBytes > 1e12 {
		l.in.Warnf("the flows add up to %.1f TB, which takes long to replay packet by packet: "+
			"see --size-scale, --from and --until", float64(report.SendBytes)/1e12)
	}
	return report, nil
}

// Label labels the messages of a list that has a Graph.
func (l *List) Label(out *vef.Writer) error {
	labels := labeller{list: l, out: out}
	return cmp.Or(l.eachKept(func(f *flow, id, _ int64) error { return labels.add(f, id) }), labels.flush())
}

// A labeller joins flows that follow each other with the same label into a range.
type labeller struct {
	list *List
	out  *vef.Writer
	open *vef.LabelRange
}

func (b *labeller) add(f *flow, id int64) error {
	label := vef.Label{Class: -1, Adapter: -1, Group: f.coflow}
	if f.coflow >= 0 {
		label.Component = "coflow"
	}
	if len(b.list.classes) > 1 {
		label.Class = b.list.classes[f.priority]
	}
	if b.open != nil && b.open.Label == label {
		b.open.Last = id
		return nil
	}
	err := b.flush()
	b.open = &vef.LabelRange{First: id, Last: id, Label: label}
	return err
}

func (b *labeller) flush() error {
	if b.open == nil || b.open.Class < 0 && b.open.Group < 0 {
		return nil
	}
	return b.out.AddLabels(*b.open)
}

var errCutShort = errors.New("correct the count, or if the file is cut short, copy it again")
