package measured

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// HPCC times a ping-pong at these two sizes, between one pair of ranks at a time.
const (
	hpccLatencyKey   = "AvgPingPongLatency_usec"
	hpccBandwidthKey = "AvgPingPongBandwidth_GBytes"

	hpccLatencyBytes   = 8
	hpccBandwidthBytes = 2_000_000
)

// An hpccSummary is the list of KEY=value lines at the end of a run, while it is being read.
type hpccSummary struct {
	line   int
	titled bool // It began with its title, and was not picked out of the output with grep.
	values map[string]hpccValue
	latest int // latest is the number of the last line known to belong to the summary.
}

type hpccValue struct {
	text string
	line int
}

var (
	hpccPingPong = regexp.MustCompile(`\b(` + hpccLatencyKey + `|` + hpccBandwidthKey + `) ?= ?(.*)`)
	hpccOtherKey = regexp.MustCompile(`\b(?:M(?:in|ax)PingPong|\w+OrderedRing|FFT|MPIFFT)\w* ?=`)
)

// hpccLine reads a line of HPCC's summary, and reports whether it was one.
func (p *parser) hpccLine(line string) bool {
	m := find(hpccPingPong, "AvgPingPong", line)
	title := strings.Contains(line, "Begin of Summary section")
	if title || m != nil && (p.summary == nil || p.summary.values[m[1]].line != 0) {
		p.closeSection()
		p.closeSummary()
		p.summary = &hpccSummary{line: p.line, titled: title, values: map[string]hpccValue{}}
	}
	h := p.summary
	switch {
	case h == nil:
		return false
	case m != nil:
		h.values[m[1]], h.latest = hpccValue{m[2], p.line}, p.line
		if !h.titled && !p.unterminated {
			h.latest++ // Nothing need follow the lines that grep picked.
		}
	case strings.Contains(line, "End of Summary section"):
		h.latest = p.line
		p.closeSummary()
	case hpccOtherKey.MatchString(line):
		h.latest = p.line
	default:
		return title
	}
	return true
}

// closeSummary turns the open HPCC summary, if there is one, into a ping-pong table of up to two sizes.
func (p *parser) closeSummary() {
	h := p.summary
	if h == nil {
		return
	}
	p.summary = nil
	t := Table{File: p.path, Line: h.line, Name: "HPCC", Test: PingPong, Ranks: 2}
	if h.values[hpccLatencyKey].text == "-1" && h.values[hpccBandwidthKey].text == "-1" {
		p.warn(h.line, "HPCC is left out: it measured no ping-pong, as happens with a single rank")
		return
	}
	for _, key := range []string{hpccLatencyKey, hpccBandwidthKey} {
		v := h.values[key]
		number, syntax := strconv.ParseFloat(strings.Replace(v.text, ",", ".", 1), 64)
		size, seconds := unit.Size(hpccLatencyBytes), number/1e6
		if key == hpccBandwidthKey {
			size, seconds = hpccBandwidthBytes, hpccBandwidthBytes/(number*1e9)
		}
		switch time, err := plausible(float64(size), 1, seconds); {
		case v.line == 0:
			p.warn(h.line, "HPCC's summary lacks %s", key)
		case v.line == h.latest: // A value has no fixed form, so only a later line shows that it is whole.
			p.warn(v.line, "HPCC's %s is left out: the summary breaks off there, so it may be cut short", key)
		case syntax != nil || err != nil:
			p.warn(v.line, "HPCC's %s is left out: %s is not a plausible value", key, quote(v.text))
		default:
			t.Points = append(t.Points, Point{size, time})
		}
	}
	if len(t.Points) > 0 {
		p.tables = append(p.tables, t)
	}
}
