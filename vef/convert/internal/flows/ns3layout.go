package flows

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// An ns3Field is a column of an ns-3 flow file, by its name in --columns.
type ns3Field string

const (
	ns3Source      ns3Field = "src"
	ns3Destination ns3Field = "dst"
	ns3Priority    ns3Field = "priority"
	ns3Port        ns3Field = "port"
	ns3Size        ns3Field = "bytes"
	ns3Packets     ns3Field = "packets"
	ns3Start       ns3Field = "start"
	ns3Stop        ns3Field = "stop"
	ns3Ignored     ns3Field = "_"
)

// The layouts that are known. No file says which it has.
var (
	conweaveFields = []ns3Field{ns3Source, ns3Destination, ns3Priority, ns3Size, ns3Start}
	hpccFields     = []ns3Field{ns3Source, ns3Destination, ns3Priority, ns3Port, ns3Size, ns3Start}
	hpccStopFields = append(slices.Clip(hpccFields), ns3Stop)
	rdmaFields     = []ns3Field{ns3Source, ns3Destination, ns3Priority, ns3Packets, ns3Start, ns3Stop}
)

// An ns3Layout says how to read the lines of an ns-3 flow file.
type ns3Layout struct {
	fields     []ns3Field
	timeUnit   string
	sizeFactor int64 // bytes in the unit of ns3Size
}

func (l ns3Layout) has(field ns3Field) bool { return slices.Contains(l.fields, field) }

// describe returns the fields as a value of --columns.
func (l ns3Layout) describe() string {
	var names []string
	for _, field := range l.fields {
		names = append(names, string(field))
	}
	return strings.Join(names, ",")
}

// ns3Evidence is what a file's lines show of the column that is the size in HPCC's and ConWeave's layouts, and the
// start in ns3-rdma's.
type ns3Evidence struct {
	width       int
	line        int64   // of the first flow
	largest     float64 // in that column
	largestPort float64 // in the column before it
	exceedsNext bool    // in some line it is above the next column, so the two are no start and stop
	isTime      bool    // in some line it has a decimal point and is below the next, which ns-3 cannot read as a size
	lastFalls   bool    // in some line, the last column is below the one before it
	hasLegend   bool    // ns3-rdma's own description of its columns follows the flows
}

// tinySize is a size in bytes up to which a number is as likely to be a start time in seconds.
const tinySize = 10

// gather reads lines until one has what can only be a size, which is mostly the first.
func (e *ns3Evidence) gather(l *List) error {
	var w words
	value := func(column int) float64 {
		number, _ := strconv.ParseFloat(string(w.rest[column]), 64) // the parser reports what is no number
		return number
	}
	err := l.eachNS3Line(&w, func(line int64) error {
		if e.width == 0 {
			e.width, e.line = len(w.rest), line
		}
		if len(w.rest) != e.width || e.width < len(conweaveFields) || l.Columns.isSet() {
			return errEnough
		}
		at := min(e.width, len(hpccFields)) - 2
		size, next := value(at), value(at+1)
		e.largest, e.largestPort = max(e.largest, size), max(e.largestPort, value(at-1))
		e.exceedsNext = e.exceedsNext || size > next
		e.isTime = e.isTime || size < next && bytes.ContainsRune(w.rest[at], '.')
		e.lastFalls = e.lastFalls || value(e.width-1) < value(e.width-2)
		if e.isTime || e.exceedsNext && e.largest > tinySize {
			return errEnough
		}
		return nil
	}, func() {
		e.hasLegend = e.hasLegend || bytes.Contains(bytes.Join(w.rest, nil), []byte("packet#start_time"))
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// findNS3Layout returns the layout that --columns gives, or else the only known one that fits the file.
func findNS3Layout(l *List) (ns3Layout, error) {
	var e ns3Evidence
	if err := e.gather(l); err != nil {
		return ns3Layout{}, err
	}
	layout := ns3Layout{timeUnit: cmp.Or(l.TimeUnit, "s"), sizeFactor: 1}
	if l.Columns.isSet() {
		return layout, layout.useColumns(l, e.width)
	}
	const highestPriority, usualPort = 7, 100
	// Times in a finer unit are large numbers in any layout. ns3-rdma's own are in seconds.
	mayBeStart := e.isTime || !e.exceedsNext && timeUnits[layout.timeUnit] == timeUnits["s"]
	isOdd := e.largest <= tinySize && e.largestPort > highestPriority && e.largestPort != usualPort
	switch {
	case e.width < len(conweaveFields)-1: // no flows, or a line that is cut short
		layout.fields = hpccFields
	case e.width == len(conweaveFields) && !e.isTime && !isOdd:
		layout.fields = conweaveFields
	case e.width == len(rdmaFields) && (e.isTime || mayBeStart && (e.hasLegend || e.largestPort > math.MaxUint16)):
		layout.fields = rdmaFields
	case e.width == len(hpccFields) && (mayBeStart || isOdd):
		return layout, fmt.Errorf("%s:%d: the fifth column may be HPCC's size in bytes or ns3-rdma's start time: "+
			"give --columns %s for the first, or --columns %s for the second", l.path, e.line,
			ns3Layout{fields: hpccFields}.describe(), ns3Layout{fields: rdmaFields}.describe())
	case e.width == len(hpccFields):
		layout.fields = hpccFields
	case e.width == len(hpccStopFields) && !mayBeStart && !isOdd && !e.lastFalls:
		layout.fields = hpccStopFields
	default:
		return layout, fmt.Errorf("%s:%d: the file starts like a flow file of ns-3, but its %d columns fit the layout "+
			"of neither HPCC, ConWeave nor ns3-rdma: name them, as in --columns src,dst,priority,_,bytes,start,stop, "+
			"or with packets in place of bytes", l.path, e.line, e.width)
	}
	return layout, nil
}

// useColumns takes the fields from --columns, for a file whose lines have the given width.
func (l *ns3Layout) useColumns(list *List, width int) error {
	c := &list.Columns
	if !c.areNumbered() {
		return fmt.Errorf("%s is a flow file of ns-3, which has no header: %s", list.path, ColumnsHint)
	}
	size, sizeAt := ns3Size, c.given[sizeColumn].number
	if sizeAt == 0 {
		size, sizeAt = ns3Packets, c.place("packets")
	}
	l.fields = slices.Repeat([]ns3Field{ns3Ignored}, width)
	for _, f := range []struct {
		field  ns3Field
		number int
	}{
		{ns3Source, c.given[sourceColumn].number}, {ns3Destination, c.given[destinationColumn].number},
		{size, sizeAt}, {ns3Start, c.given[timeColumn].number},
		{ns3Priority, c.place("priority", "prio", "pg")}, {ns3Stop, c.place("stop", "stoptime", "end", "endtime")},
	} {
		if f.number > width {
			return fmt.Errorf("%s has %d columns, but --columns has %s in column %d: correct it",
				list.path, width, f.field, f.number)
		} else if f.number > 0 {
			l.fields[f.number-1] = f.field
		}
	}
	unit := strings.ToLower(c.given[timeColumn].unit)
	factor := sizeUnits[strings.ToLower(cmp.Or(c.given[sizeColumn].unit, "B"))]
	if unit != "" && list.TimeUnit != "" && timeUnits[unit] != timeUnits[list.TimeUnit] {
		return fmt.Errorf("%s: --columns gives the times in %s, but --time-unit says %s: leave one out",
			list.path, unit, list.TimeUnit)
	} else if factor < 1 {
		return fmt.Errorf("%s: ns-3's sizes are not in bits: name the column bytes, and give --size-scale", list.path)
	}
	l.timeUnit, l.sizeFactor = cmp.Or(unit, l.timeUnit), int64(factor)
	return nil
}
