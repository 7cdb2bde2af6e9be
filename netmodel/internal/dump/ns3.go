package dump

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A topology of ns-3's RDMA models is a stream of words: a header, the switches' ids, and for each link its two ends,
// its rate, its delay and its error rate. The header has one of these forms:
//
//	NODES SWITCHES LINKS                                           ns3-rdma, HPCC and most descendants
//	NODES SWITCHES TORS LINKS [RATE RATE]                          ns3-datacenter
//	NODES GPUS_PER_SERVER NVSWITCHES OTHER_SWITCHES LINKS GPU_TYPE SimAI

const (
	linkWords     = 5
	longestHeader = 6
	// leastBareRate tells bits per second, as ns-3 reads a number without a unit, from an id or a count of Gb/s.
	leastBareRate = 1e6
)

// ns3Start matches a header. Three numbers that end in 0 are a cable of an edge list, with its delay.
var ns3Start = scan.Pattern(`^[1-9]\d*( \d+ [1-9]\d*| \d+ \d+ \d+( .*)?)? ?(#|$)`)

// A word is a piece of a file's text, with the number of its line.
type word struct {
	text string
	line int
}

// firstWords returns the file's first words outside comments. most limits their number.
func firstWords(s *scan.File, most int) (words []word) {
	for n, line := range s.Lines() {
		line, _, _ = strings.Cut(line, "#")
		for text := range strings.FieldsSeq(line) {
			words = append(words, word{text, n})
			if len(words) == most {
				return words
			}
		}
	}
	return words
}

// isNS3 reports whether a file, whose first line is given, starts with counts and has a link in ns-3's form. Neither
// an edge list with numbers for names nor a list of flows has a rate, a delay and a third number after two ids.
func isNS3(s *scan.File, first string) bool {
	if !ns3Start().MatchString(first) {
		return false
	}
	var last [linkWords]string
	return s.HasLine(func(line string) bool {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		for _, text := range words {
			copy(last[:], last[1:])
			last[linkWords-1] = text
			if scan.Decimal(last[0]) < 0 || scan.Decimal(last[1]) < 0 {
				continue
			}
			rate := s.Quantity(last[2])
			isLink := rate.Rate > 0 || s.Quantity(last[3]).Delay >= 0 && !strings.HasSuffix(last[2], "B") ||
				rate.Number >= leastBareRate && len(words) == linkWords && last[0] == words[0]
			if isLink && s.Quantity(last[4]).Number >= 0 {
				return true
			}
		}
		return false
	})
}

// isNS3CutShort reports whether a file, whose first line is given, has ns-3's counts and ends before its first link
// does. A short edge list with weights may too, so this is asked only about a file that fits no other format.
func isNS3CutShort(s *scan.File, first string) bool {
	if !ns3Start().MatchString(first) {
		return false
	}
	if !strings.Contains(first, " ") { // a count to a line, or else the count above a list of flows or edges
		words := firstWords(s, longestHeader)
		return len(words) > 2 && words[2].line != words[1].line &&
			!slices.ContainsFunc(words, func(w word) bool { return scan.Decimal(w.text) < 0 })
	}
	h := readNS3Header(s)
	if h.switches < 0 || h.links < 0 || h.words > 3 && (h.nodes <= h.switches || h.links == 0) {
		return len(firstWords(s, 4)) == 3
	}
	end := h.words + h.switches + linkWords
	return len(firstWords(s, end)) < end && (h.switches < h.nodes || len(firstWords(s, 4)) == 3)
}

// An ns3Header is one reading of a file's first words. A count is negative if its word is not a number.
type ns3Header struct {
	words, nodes, switches, links int
	serverGPUs, nvSwitches        int // SimAI's; the NVSwitches are the first of the switches
}

// readNS3Header goes by the number of words in the first line. Line breaks mean nothing to ns-3, so a longer line may
// also be three counts and some ids: that reading is taken if only it finds a link where the first should be.
func readNS3Header(s *scan.File) ns3Header {
	top := firstWords(s, longestHeader+1)
	n, inLine := slices.Repeat([]int{-1}, longestHeader+1), 0
	for i, w := range top {
		n[i] = scan.Decimal(w.text)
		if w.line == top[0].line {
			inLine++
		}
	}
	plain := ns3Header{words: 3, nodes: n[0], switches: n[1], links: n[2]}
	var h ns3Header
	switch {
	case inLine == 4, inLine == 6 && ns3Rate(s, top[4].text) > 0 && ns3Rate(s, top[5].text) > 0:
		h = ns3Header{words: inLine, nodes: n[0], switches: n[1], links: n[3]}
	case (inLine == 5 || inLine == 6) && min(n[2], n[3]) >= 0:
		h = ns3Header{inLine, n[0], n[2] + n[3], n[4], n[1], n[2]}
	default:
		return plain
	}
	if !h.findsLink(s) && plain.findsLink(s) {
		return plain
	}
	return h
}

func (h ns3Header) findsLink(s *scan.File) bool {
	rate := h.words + h.switches + 2
	if h.switches < 0 || h.switches > MaxHosts || h.links < 1 {
		return false
	}
	words := firstWords(s, rate+1)
	return len(words) > rate && ns3Rate(s, words[rate].text) > 0
}

// ns3Rate returns 0 unless text is a rate.
func ns3Rate(s *scan.File, text string) unit.Rate {
	q := s.Quantity(text)
	if q.Number >= leastBareRate && q.Number < 1<<62 {
		return unit.Rate(math.Round(q.Number))
	}
	return q.Rate
}

// readNS3 names the nodes hostID and switchID after the file's ids, and keeps the hosts in the order of those.
func readNS3(s *scan.File) (*Fabric, error) {
	h, top := readNS3Header(s), firstWords(s, 1)[0].line
	if h.switches < 0 || h.links < 1 || h.nodes <= h.switches {
		return nil, s.Errorf(top, "an ns-3 topology starts with its counts of nodes, switches and links, "+
			"and has hosts and links: correct the counts")
	}
	if max(h.nodes-h.switches, h.switches) > MaxHosts || h.links > MaxCables {
		return nil, s.Errorf(top, "the limits are %d hosts, as many switches and %d links: "+
			"correct the counts, or use fewer", MaxHosts, MaxCables)
	}
	end := h.words + h.switches + h.links*linkWords
	words := firstWords(s, end+1)
	if len(words) < end {
		return nil, s.Errorf(words[len(words)-1].line, "this ns-3 topology ends before its %d switches and %d links "+
			"(each with its ends, rate, delay and error rate): copy it again, or correct the counts",
			h.switches, h.links)
	}
	if len(words) > end {
		s.Warn(fmt.Sprintf("what follows the %d declared links is ignored, as in ns-3", h.links),
			"from "+scan.AtLine(words[end].line))
	}
	isSwitch := map[int]bool{} // has the ids of the switches, and of the hosts that have a link
	isNVSwitch := map[int]bool{}
	for i, w := range words[h.words:][:h.switches] {
		id := scan.Decimal(w.text)
		if id < 0 || id >= h.nodes || isSwitch[id] {
			return nil, s.Errorf(w.line, "the switch id %s is repeated or is not from 0 to %d: list %d different ones",
				scan.Quote(w.text), h.nodes-1, h.switches)
		}
		isSwitch[id] = true
		if i < h.nvSwitches {
			isNVSwitch[id] = true
		}
	}
	d := &draft{s, Fabric{Format: "ns-3", Cables: make([]Cable, 0, h.links)}}
	for link := range slices.Chunk(words[h.words+h.switches:end], linkWords) {
		c, err := ns3Link(s, link, h.nodes)
		if err != nil {
			return nil, err
		}
		d.Cables = append(d.Cables, c)
		for _, end := range c.Ends {
			if !isSwitch[end.Node] {
				isSwitch[end.Node] = false
			}
		}
	}
	if unused := h.nodes - len(isSwitch); unused > 0 {
		first := 0
		for _, isUsed := isSwitch[0]; isUsed; _, isUsed = isSwitch[first] {
			first++
		}
		d.Warn("hosts without a link are left out", fmt.Sprintf("%d in all, the first with id %d", unused, first))
	}
	if h.nvSwitches > 0 {
		if err := d.takeNVSwitches(isSwitch, isNVSwitch, h.serverGPUs, top); err != nil {
			return nil, err
		}
	}
	d.addNS3Nodes(isSwitch)
	d.numberPorts()
	return d.finish(nil)
}

// addNS3Nodes adds a node for each id in isSwitch, and puts those nodes in place of the ids in the cables.
func (d *draft) addNS3Nodes(isSwitch map[int]bool) {
	ids, number := slices.Sorted(maps.Keys(isSwitch)), make(map[int]int, len(isSwitch))
	for _, id := range ids {
		if isSwitch[id] {
			number[id] = d.add("switch"+strconv.Itoa(id), 1)
		} else {
			number[id] = d.add("host"+strconv.Itoa(id), 0)
		}
	}
	for i := range d.Cables {
		for j, end := range d.Cables[i].Ends {
			d.Cables[i].Ends[j].Node = number[end.Node]
		}
	}
}

// ns3Link returns a cable whose ends hold the file's ids.
func ns3Link(s *scan.File, words []word, nodes int) (c Cable, err error) {
	for i, w := range words[:2] {
		c.Ends[i].Node = scan.Decimal(w.text)
		if c.Ends[i].Node < 0 || c.Ends[i].Node >= nodes {
			return c, s.Errorf(w.line, "%s is not a node id from 0 to %d: correct it, or the counts at the top",
				scan.Quote(w.text), nodes-1)
		}
	}
	if c.Ends[0] == c.Ends[1] {
		return c, s.Errorf(words[0].line, "node %d is cabled to itself: remove the link", c.Ends[0].Node)
	}
	rate, delay, loss := words[2], words[3], words[4]
	c.Rate, c.Delay = ns3Rate(s, rate.text), s.Quantity(delay.text).Delay
	c.ErrorRate = s.Quantity(loss.text).Number
	if seconds := s.Quantity(delay.text).Number; seconds >= 0 && seconds < 1 { // as ns-3 reads a bare number
		c.Delay = unit.Time(math.Round(seconds * float64(unit.Second)))
	}
	switch {
	case c.Rate == 0:
		err = s.Errorf(rate.line, "%s is not a link's rate: write it as in 100Gbps or 100000000000, "+
			"or correct the count of switches at the top", scan.Quote(rate.text))
	case c.Delay < 0:
		err = s.Errorf(delay.line, "%s is not a link's delay: write it as in 1.5us", scan.Quote(delay.text))
	case c.ErrorRate < 0 || c.ErrorRate > 1:
		err = s.Errorf(loss.line, "%s is not an error rate: write a number from 0 to 1", scan.Quote(loss.text))
	}
	return c, err
}
