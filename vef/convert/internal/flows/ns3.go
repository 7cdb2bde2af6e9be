package flows

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

var (
	oneNumber = regexp.MustCompile(`^\d+$`)
	ns3Flow   = regexp.MustCompile(`^(\d+\s+){4,5}[\d.e+-]+$`)
)

// IsNS3 reports whether a file starts with a count of flows, followed by a flow in ns-3's format.
func IsNS3(head *input.Head) bool {
	if len(head.Lines) == 1 {
		return head.Lines[0] == "0" && head.Named
	}
	return len(head.Lines) > 1 && oneNumber.MatchString(head.Lines[0]) && ns3Flow.MatchString(head.Lines[1])
}

// NS3 parses the flow files of HPCC, and those of ConWeave, which lack the port.
func NS3(l *List) error {
	var ignored int64
	l.offset = true
	l.each = func(visit func(*flow) error) error {
		var w words
		declared, read, hasPorts := int64(-1), int64(0), false
		ignored = 0
		err := l.in.EachLine(l.path, func(text []byte, line int64) error {
			w.load(text)
			switch {
			case declared < 0:
				declared = w.number("number of flows", maxFlows)
				w.end()
				return w.fault
			case read == declared:
				ignored++
				return nil
			}
			f := flow{
				src: w.host("source"), dst: w.host("destination"),
				priority: w.number("priority group", math.MaxUint32), coflow: -1, line: line,
			}
			hasPorts, read = hasPorts || read == 0 && len(w.rest) > 2, read+1
			if hasPorts {
				w.number("port", math.MaxUint32)
			}
			f.bytes, f.start = w.number("size", maxBytes), w.timestamp(w.next("time"), cmp.Or(l.TimeUnit, "s"))
			w.end()
			if w.fault != nil {
				return w.fault
			}
			return visit(&f)
		})
		if err == nil && read < declared {
			return fmt.Errorf("%s says that it has %d flows, but has %d: %w", l.path, declared, read, errCutShort)
		}
		return err
	}
	err := l.survey()
	l.in.WarnCount(ignored, "lines after the number of flows that the file declares, "+
		"which are ignored as they are by ns-3")
	return err
}
