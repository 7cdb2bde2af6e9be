package flows

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

var (
	twoNumbers = regexp.MustCompile(`^\d+\s+\d+$`)
	coflowLine = regexp.MustCompile(`^\d+\s+[\d.]+(\s+\d+){3,}(\s+\d+:|\s*$)`)
)

// IsCoflow reports whether a file is in the coflow benchmark's format.
func IsCoflow(head *input.Head) bool {
	return len(head.Lines) > 1 && twoNumbers.MatchString(head.Lines[0]) && coflowLine.MatchString(head.Lines[1])
}

// Coflow parses the coflow benchmark's format: a line with the numbers of ports and coflows, and then a line for each
// coflow.
func Coflow(l *List) error {
	l.each = func(visit func(*flow) error) error {
		var w words
		declared, read, flows := int64(-1), int64(0), int64(0)
		err := l.in.EachLine(l.path, func(text []byte, line int64) error {
			w.load(text)
			if declared < 0 {
				l.Tasks = int(w.number("number of ports", lower.MaxRanks))
				declared = w.number("number of coflows", maxFlows)
				w.end()
				return w.fault
			}
			read++
			c := l.parseCoflow(&w)
			flows += int64(len(c.mappers) * len(c.reducers))
			if flows > maxFlows {
				w.failf("there are more than %d flows: split the file", maxFlows)
			}
			for i := 0; i < len(c.reducers) && w.fault == nil; i++ {
				f := flow{dst: c.reducers[i].port, bytes: c.reducers[i].bytes, start: c.start, coflow: c.id, line: line}
				for _, f.src = range c.mappers {
					w.fault = cmp.Or(w.fault, visit(&f))
				}
				w.fault = cmp.Or(w.fault, l.in.Interrupted())
			}
			return w.fault
		})
		if err == nil && read != declared {
			return fmt.Errorf("%s says that it has %d coflows, but has %d: %w", l.path, declared, read, errCutShort)
		}
		return err
	}
	return l.survey()
}

type coflow struct {
	id       int64
	start    timestamp
	mappers  []int
	reducers []reducer
}

type reducer struct {
	port  int
	bytes int64 // from each mapper
}

// parseCoflow splits what a reducer receives among the mappers as CoflowSim does:
// evenly, in units of 2^20 bytes, and at least one of those.
func (l *List) parseCoflow(w *words) (c coflow) {
	lastPort := int64(l.Tasks - 1)
	c.id, c.start = w.number("id", math.MaxUint32), w.timestamp(w.next("arrival time"), "ms")
	for n := w.number("number of mappers", maxFlows); n > 0 && w.fault == nil; n-- {
		c.mappers = append(c.mappers, int(w.number("mapper's port", lastPort)))
	}
	for n := w.number("number of reducers", maxFlows); n > 0 && w.fault == nil; n-- {
		port, size, _ := strings.Cut(w.next("reducer"), ":")
		megabytes, err := strconv.ParseFloat(size, 64)
		if err != nil || !(0 <= megabytes && megabytes <= maxBytes>>20) {
			w.failf("the reducer's megabytes are %s, but must be a number from 0 to %d, after its port and a colon: "+
				"correct it", input.Quote(size), maxBytes>>20)
		}
		bytes := math.Round(max(megabytes/float64(max(len(c.mappers), 1)), 1) * (1 << 20))
		c.reducers = append(c.reducers, reducer{int(w.whole("reducer's port", port, lastPort)), int64(bytes)})
	}
	w.end()
	if len(c.mappers) == 0 || len(c.reducers) == 0 {
		w.failf("a coflow needs a mapper and a reducer: correct the line")
	}
	return c
}
