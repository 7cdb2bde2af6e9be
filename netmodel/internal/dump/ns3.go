package dump

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A word is a piece of a file's text, with the number of its line.
type word struct {
	text string
	line int
}

// firstWords returns the file's first words outside comments. most limits their number.
func (s *source) firstWords(most int) (words []word) {
	for n, line := range s.lines() {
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

// ns3 reads a topology of ns-3's RDMA models (HPCC), which is a stream of words:
// the counts of nodes, switches and links, the switches' ids, and the links.
func (s *source) ns3() (*Fabric, error) {
	const linkWords = 5
	var counts [3]int
	top := s.firstWords(len(counts))
	for i, w := range top {
		counts[i] = decimal(w.text)
	}
	nodes, switches, links := counts[0], counts[1], counts[2]
	if switches < 0 || links < 1 || nodes <= switches {
		return nil, s.errorf(top[0].line,
			"an ns-3 topology starts with its counts of nodes, switches and links, and has hosts and links: %s",
			formats)
	}
	if max(nodes-switches, switches) > MaxHosts || links > MaxCables {
		return nil, s.errorf(top[0].line, "the limits are %d hosts, as many switches and %d links: "+
			"correct the counts, or use fewer", MaxHosts, MaxCables)
	}
	words := s.firstWords(len(counts) + switches + links*linkWords + 1)[len(counts):]
	if len(words) < switches+links*linkWords {
		return nil, s.errorf(0, "this ns-3 topology ends before its %d switches and %d links (end, end, rate, delay, "+
			"error rate): copy it again, or correct the counts", switches, links)
	}
	if nodes-switches > 2*links {
		return nil, s.errorf(0, "this ns-3 topology has %d hosts and only %d links, so a host has no cable: "+
			"correct the counts", nodes-switches, links)
	}
	isSwitch := map[int]bool{}
	for _, w := range words[:switches] {
		id := decimal(w.text)
		if id < 0 || id >= nodes || isSwitch[id] {
			return nil, s.errorf(w.line, "the switch id %s is repeated or is not from 0 to %d: list %d different ones",
				excerpt(w.text), nodes-1, switches)
		}
		isSwitch[id] = true
	}
	d := &draft{s, Fabric{Format: "ns-3"}}
	for id := range nodes {
		if isSwitch[id] {
			d.add("switch"+strconv.Itoa(id), 1)
		} else {
			d.add("host"+strconv.Itoa(id), 0)
		}
	}
	words = words[switches:]
	for link := range slices.Chunk(words[:links*linkWords], linkWords) {
		if err := d.ns3Link(link); err != nil {
			return nil, err
		}
	}
	if rest := words[links*linkWords:]; len(rest) > 0 {
		s.warn(fmt.Sprintf("what follows the %d declared links is ignored, as in ns-3", links),
			"from "+atLine(rest[0].line))
	}
	d.numberPorts()
	return d.finish(nil)
}

func (d *draft) ns3Link(words []word) error {
	var c Cable
	var err error
	for i, w := range words[:2] {
		c.Ends[i].Node = decimal(w.text)
		if c.Ends[i].Node < 0 || c.Ends[i].Node >= len(d.Nodes) {
			return d.errorf(w.line, "%s is not a node id from 0 to %d: correct it, or the counts at the top",
				excerpt(w.text), len(d.Nodes)-1)
		}
	}
	rate, delay, loss := words[2], words[3], words[4]
	c.Rate, err = unit.ParseRate(rate.text)
	if err != nil || c.Rate == 0 {
		return d.errorf(rate.line, "%s is not a rate above 0: write it as in 100Gbps", excerpt(rate.text))
	}
	c.Delay, err = unit.ParseTime(delay.text)
	if err != nil {
		return d.errorf(delay.line, "the delay %s %w", excerpt(delay.text), err)
	}
	c.ErrorRate, err = strconv.ParseFloat(loss.text, 64)
	if err != nil || !(c.ErrorRate >= 0 && c.ErrorRate <= 1) {
		return d.errorf(loss.line, "%s is not an error rate: write a number from 0 to 1", excerpt(loss.text))
	}
	d.Cables = append(d.Cables, c)
	return d.checkCable(words[0].line, c)
}
