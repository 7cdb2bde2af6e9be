package dump

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const separators = " ,;"

var (
	// A field is in quotes, which are doubled inside it, or is bare.
	edgeField   = pattern(`^(?:"((?:[^"]|"")*)"|([^ ,;"#]+))(?:[ ,;]+|$|(#))`)
	columnNames = pattern(`(?i)^"?(source|src|from)"?[ ,;]+"?(target|dst|dest|destination|to)\b`)
)

// fields splits a line of an edge list, up to its comment.
func fields(line string) ([]string, error) {
	var all []string
	for line != "" && line[0] != '#' {
		m := edgeField().FindStringSubmatch(line)
		if m == nil {
			return nil, fmt.Errorf("the quotes in %s do not enclose a name: put one at each end, and double any inside",
				excerpt(line))
		}
		if len(all) < 2 && isQuantity(m[2]) {
			return nil, fmt.Errorf("%s stands where a name should: "+
				"name both ends of the cable first, and quote such a name", excerpt(m[2]))
		}
		if field := clean(strings.ReplaceAll(m[1], `""`, `"`) + m[2]); field != "" {
			all = append(all, field)
		}
		line = line[len(m[0])-len(m[3]):]
	}
	return all, nil
}

// isQuantity reports whether a word is a rate or a delay with its unit.
func isQuantity(word string) bool {
	if word == "" || word[0] > '9' || word[len(word)-1] <= '9' {
		return false
	}
	_, notRate := unit.ParseRate(word)
	_, notTime := unit.ParseTime(word)
	return notRate == nil || notTime == nil
}

// quantities reads what follows the ends of a cable.
func quantities(words []string) (Cable, error) {
	c := Cable{Delay: -1}
	for i := 0; i < len(words); i++ {
		text := words[i]
		isBareNumber := strings.Trim(text, "0123456789.") == ""
		if isBareNumber && i+1 < len(words) && !strings.ContainsAny(words[i+1], "0123456789") {
			i++
			text += words[i] // a unit after a blank
		}
		if rate, err := unit.ParseRate(text); err == nil && rate > 0 && c.Rate == 0 {
			c.Rate = rate
		} else if delay, err := unit.ParseTime(text); err == nil && c.Delay < 0 {
			c.Delay = delay
		} else {
			return c, fmt.Errorf("%s is not the cable's one rate or one delay: "+
				"write these with units, as in 100Gbps 1.5us, and quote names that have blanks", excerpt(text))
		}
	}
	return c, nil
}

// An edgeList is a file of lines "A B [RATE] [DELAY]" and "hosts NAME...".
type edgeList struct {
	draft
	index   map[string]int
	lineOf  []int       // by cable
	ports   []int       // by node
	hostsAt map[int]int // by node: its position among the names on the "hosts" lines
}

func (e *edgeList) node(name string) int {
	node, ok := e.index[name]
	if !ok {
		node = e.add(name, 1)
		e.index[name], e.ports = node, append(e.ports, 0)
	}
	return node
}

// take adds line n of the file: a cable, a list of hosts, or the names of the columns.
func (e *edgeList) take(n int, line string) error {
	words, err := fields(line)
	switch {
	case err != nil || len(words) == 0:
		return err
	case len(e.Nodes) == 0 && columnNames().MatchString(line):
		e.warn("the names of the columns are ignored", atLine(n))
		return nil
	case strings.EqualFold(words[0], "hosts") && line[0] != '"':
		for _, name := range words[1:] {
			if _, ok := e.hostsAt[e.node(name)]; ok {
				return fmt.Errorf("the host %s is listed twice: keep one", excerpt(name))
			}
			e.hostsAt[e.node(name)] = len(e.hostsAt)
		}
		return nil
	case len(words) == 1:
		return errors.New("the line has one name, " + excerpt(words[0]) + ": name both ends of the cable")
	}
	c, err := quantities(words[2:])
	if err != nil {
		return err
	}
	c.Ends = [2]End{{Node: e.node(words[0])}, {Node: e.node(words[1])}}
	e.Cables, e.lineOf = append(e.Cables, c), append(e.lineOf, n)
	for i, end := range c.Ends { // at once, since a few compressed bytes can repeat a line without end
		e.ports[end.Node]++
		if e.ports[end.Node] > MaxPorts {
			return fmt.Errorf("%s has over %d cables, which is the limit: split it", excerpt(words[i]), MaxPorts)
		}
	}
	return nil
}

func (s *source) edges() (*Fabric, error) {
	e := &edgeList{draft: draft{s, Fabric{Format: "edge list"}}, index: map[string]int{}, hostsAt: map[int]int{}}
	for n, line := range s.lines() {
		// One line of two words shows little, so the file may be something else.
		if err := e.take(n, strings.TrimLeft(line, separators)); err != nil && len(e.Cables) < 2 {
			return nil, s.errorf(n, "the format is not known: %s. As an edge list, %w", formats, err)
		} else if err != nil {
			return nil, s.errorf(n, "%w", err)
		}
	}
	links := e.links()
	rank := make([]int, len(e.Nodes)) // within a level; ties go by appearance
	folded := map[string]bool{}
	for node := range e.Nodes {
		name := strings.ToLower(e.Nodes[node].Name)
		if folded[name] {
			s.warn("names that differ only in letter case are taken as different nodes", excerpt(e.Nodes[node].Name))
		}
		folded[name] = true
		if place, ok := e.hostsAt[node]; ok {
			e.Nodes[node].Level, rank[node] = 0, place
		} else if len(links[node]) == 1 && len(e.hostsAt) == 0 {
			e.Nodes[node].Level, rank[node] = 0, links[node][0].far.Node
		} else if len(links[node]) == 1 {
			s.warn("nodes with one cable are taken as switches, for no hosts line names them",
				excerpt(e.Nodes[node].Name))
		}
	}
	for i, c := range e.Cables {
		if err := e.checkCable(e.lineOf[i], c); err != nil {
			return nil, err
		}
		if a, b := c.Ends[0].Node, c.Ends[1].Node; len(e.hostsAt) == 0 && e.isHost(a) && e.isHost(b) {
			return nil, s.errorf(e.lineOf[i], "%s and %s have no other cable: if they are hosts, name all hosts "+
				"in a line: hosts NAME NAME", excerpt(e.Nodes[a].Name), excerpt(e.Nodes[b].Name))
		}
	}
	if !slices.ContainsFunc(e.Nodes, func(n Node) bool { return n.Level == 0 }) {
		return nil, s.errorf(0, "this edge list has no hosts, for no node has exactly one cable: "+
			"list each cable once, or add a line: hosts NAME NAME")
	}
	e.numberPorts()
	return e.finish(func(a, b int) int { return rank[a] - rank[b] })
}

// WriteEdges writes an edge list, which keeps the hosts' numbers. It has no
// place for ports, addresses, error rates and the latency of switches.
func (f *Fabric) WriteEdges(w io.Writer) error {
	const hostsPerLine = 8
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "# The hosts in their order, then a line for each cable: A B [RATE] [DELAY]")
	for nodes := range slices.Chunk(f.Nodes[:f.Hosts], hostsPerLine) {
		fmt.Fprint(out, "hosts")
		for _, n := range nodes {
			fmt.Fprint(out, " ", edgeName(n.Name))
		}
		fmt.Fprintln(out)
	}
	for _, c := range f.Cables {
		words := []string{edgeName(f.Nodes[c.Ends[0].Node].Name), edgeName(f.Nodes[c.Ends[1].Node].Name)}
		fmt.Fprintln(out, strings.Join(append(words, c.quantities()...), " "))
	}
	return out.Flush()
}

func edgeName(name string) string {
	name = clean(name)
	if strings.ContainsAny(name, separators+`"#`) || strings.EqualFold(name, "hosts") || isQuantity(name) {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

// quantities prints the rate and the delay, where they are known.
func (c Cable) quantities() []string {
	var words []string
	if c.Rate > 0 {
		words = append(words, c.Rate.String())
	}
	if c.Delay >= 0 {
		words = append(words, c.Delay.String())
	}
	return words
}
