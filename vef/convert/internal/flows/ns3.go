package flows

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

var (
	oneNumber = regexp.MustCompile(`^\d+$`)
	ns3Flow   = regexp.MustCompile(`^(\d+\s+){2}\d+(\s+[\d.][\d.e+-]*)+$`)
)

// ns3Payload is the bytes in a packet of ns3-rdma: the PACKET_PAYLOAD_SIZE of its sample configuration.
const ns3Payload = 1000

// IsNS3 reports whether a file starts with a count of flows, followed by a flow in one of ns-3's layouts. In a file
// that the user has named, any four or more numbers will do, and the reader says what it cannot make of them.
func IsNS3(head *input.Head) bool {
	if len(head.Lines) < 2 {
		return len(head.Lines) == 1 && head.Lines[0] == "0" && head.Named
	}
	width := len(strings.Fields(head.Lines[1]))
	return oneNumber.MatchString(head.Lines[0]) && ns3Flow.MatchString(head.Lines[1]) &&
		(head.Named || 5 <= width && width <= 7)
}

// An ns3File is the state of the parser of ns-3's flow files.
type ns3File struct {
	*List
	ns3Layout
	words
	lastStop timestamp
	haste    float64 // the highest rate that a flow needs to end before its stop time, in bit/s
}

// NS3 parses the flow files of ns3-rdma, of HPCC and of their descendants.
func NS3(l *List) (err error) {
	n := &ns3File{List: l}
	n.ns3Layout, err = findNS3Layout(l)
	if err != nil {
		return err
	}
	var ignored int64
	l.offset = true
	l.each = func(visit func(*flow) error) error {
		ignored = 0
		var f flow
		return l.eachNS3Line(&n.words, func(line int64) error {
			f = n.parseFlow(line)
			if n.fault != nil {
				return n.fault
			}
			return visit(&f)
		}, func() { ignored++ })
	}
	if err := l.survey(); err != nil {
		return err
	}
	l.in.WarnCount(ignored, "lines after the number of flows that the file declares, "+
		"which are ignored as they are by ns-3")
	n.warn()
	return nil
}

// eachNS3Line loads each line after the count into w, and calls flow for as many as the count says and other for the
// rest.
func (l *List) eachNS3Line(w *words, flow func(line int64) error, other func()) error {
	declared, read := int64(-1), int64(0)
	err := l.in.EachLine(l.path, func(text []byte, line int64) error {
		w.load(text)
		switch {
		case declared < 0:
			declared = w.number("number of flows", maxFlows)
			w.end()
			return w.fault
		case read == declared:
			other()
			return nil
		}
		read++
		return flow(line)
	})
	if err == nil && read < declared {
		return fmt.Errorf("%s says that it has %d flows, but has %d: %w", l.path, declared, read, errCutShort)
	}
	return err
}

func (n *ns3File) parseFlow(line int64) flow {
	f := flow{coflow: -1, line: line}
	var stop timestamp
	for _, field := range n.fields {
		switch field {
		case ns3Source:
			f.src = n.host("source")
		case ns3Destination:
			f.dst = n.host("destination")
		case ns3Priority:
			f.priority = n.number("priority group", math.MaxUint32)
		case ns3Port:
			n.number("port", math.MaxUint32)
		case ns3Size:
			f.bytes = n.number("size", maxBytes/n.sizeFactor) * n.sizeFactor
		case ns3Packets:
			f.bytes = n.number("number of packets", maxBytes/ns3Payload) * ns3Payload
		case ns3Start:
			f.start = n.timestamp(n.next("time"), n.timeUnit)
		case ns3Stop:
			stop = n.timestamp(n.next("stop time"), n.timeUnit)
		default:
			n.next("last column")
		}
	}
	n.end()
	if stop == (timestamp{}) { // ns-3 never stops such a flow
		return f
	}
	if stop.isBefore(f.start) {
		n.failf("the flow stops before it starts, if its columns are %s: correct it, or name others with --columns",
			n.describe())
	} else if f.start.isBefore(stop) {
		seconds := float64(stop.seconds-f.start.seconds) + float64(stop.ps-f.start.ps)/1e12
		n.haste = max(n.haste, 8*float64(n.scaled(f.bytes))/seconds)
	}
	if n.lastStop.isBefore(stop) {
		n.lastStop = stop
	}
	return f
}

func (n *ns3File) warn() {
	if n.has(ns3Packets) {
		n.in.Warnf("the columns are %s, and a packet is taken to carry %d bytes: "+
			"if PACKET_PAYLOAD_SIZE is 4000, give --size-scale 4", n.describe(), ns3Payload)
	}
	if n.haste > 0 {
		until := float64(n.lastStop.since(n.origin)-n.FromPS) / 1e12
		n.in.Warnf("the stop times are left out, so every flow is sent whole, while ns-3 would cut off one that is "+
			"still running then: the most hurried needs %s, and --set replay.until=%gs ends a replay at the last stop",
			humanize.SIWithDigits(n.haste, 1, "b/s"), max(until, 0))
	}
}
