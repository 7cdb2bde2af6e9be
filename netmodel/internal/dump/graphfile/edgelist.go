package graphfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

var (
	hostsLine = scan.Pattern(`(?i)^hosts[ ,;]+[^ ,;=:]`)
	// dictionaryItem matches a key and its value as Python prints them, also inside NumPy's np.float64(...).
	dictionaryItem = scan.Pattern(`['"]([^'"]*)['"] ?: ?(?:[\w.]+\()?(?:'([^']*)'|"([^"]*)"|([^,)}]*))`)
)

// An edgeList is a file of lines "A B [RATE] [DELAY]" and "hosts NAME...", one of NetworkX's, or a table with a header.
type edgeList struct {
	*builder
	header *header // nil if there is none
	hosts  int     // how many the hosts lines have named
	// weighted counts the lines whose only third field is a bare number. firstWeight is the first that is not 0.
	weighted    int
	firstWeight field
	weightLine  int
}

// ReadEdges reads an edge list, and refuses a file that does not fit that format.
func ReadEdges(f *scan.File, o Options) (*Graph, error) {
	l := &edgeList{builder: newBuilder(f, o, "edge list")}
	var err error
	l.header, err = l.findHeader()
	if err != nil {
		return nil, err
	}
	if l.header == nil {
		l.header = l.findCommentedHeader()
	}
	const mostReserved = 1 << 20 // edges, in case most lines are none
	l.isBareList, l.edges = true, make([]edge, 0, min(strings.Count(f.Text, "\n")+1, mostReserved))
	var fields []field
	for n, line := range f.RawLines() {
		var e *edge
		fields, e, err = l.take(fields[:0], n, line)
		switch {
		case err != nil && l.isInDoubt():
			return nil, l.unknownFormat(n, err)
		case err != nil:
			return nil, f.Errorf(n, "%w", err)
		case e != nil:
			if err := l.add(*e); err != nil {
				return nil, err
			}
		}
	}
	if err := cmp.Or(l.refuseCounts(), l.dropWeights()); err != nil {
		return nil, err
	}
	l.warnOfCase()
	return l.graph()
}

// isInDoubt reports whether the lines so far fail to show that the file is an edge list: there are too few, or their
// words hardly repeat.
func (l *edgeList) isInDoubt() bool {
	const many = 10
	return l.isBareList && l.header == nil &&
		(len(l.edges) < 2 || l.hosts == 0 && len(l.edges) > many && 4*len(l.nodes) > 5*len(l.edges))
}

// take reads line n into fields, and returns its edge if it is one.
func (l *edgeList) take(fields []field, n int, line string) (_ []field, e *edge, err error) {
	fields, err = l.split(fields, line)
	isHosts := len(fields) > 0 && strings.EqualFold(fields[0].text, "hosts") && !fields[0].isQuoted
	switch {
	case l.header != nil && (n == l.header.line || n < l.header.line && !isHosts):
		return fields, nil, nil
	case len(fields) == 1 && strings.HasPrefix(line, "```"): // the fence of a block that was copied from Markdown
		return fields, nil, nil
	case err != nil || !slices.ContainsFunc(fields, func(f field) bool { return f.text != "" }):
		return fields, nil, err
	case isHosts:
		return fields, nil, l.takeHosts(fields[1:])
	case l.header != nil && l.takeNonCable(n, fields):
		return fields, nil, nil
	}
	e = &edge{line: n, edgeTraits: noTraits()}
	if l.header == nil && len(fields) > 2 && isArrow(fields[1].text) && !fields[1].isQuoted {
		e.isDirected = slices.Contains([]string{"->", "-->", "→"}, fields[1].text)
		fields = slices.Delete(fields, 1, 2)
	}
	columns := [2]int{0, 1}
	if l.header != nil {
		columns = l.header.ends
	}
	for side, column := range columns {
		if column >= len(fields) || fields[column].text == "" {
			return fields, nil, errors.New("the line " + scan.Quote(scan.Clean(line)) + " lacks a name: " +
				"name both ends of the cable")
		}
		if f := fields[column]; !f.isQuoted && (isQuantity(f.text) || f.text[0] == '{') {
			return fields, nil, fmt.Errorf("%s stands where a name should: "+
				"name both ends of the cable first, and quote such a name", scan.Quote(f.text))
		}
		e.ends[side] = l.node(fields[column].text, nodeTraits{})
	}
	if l.header != nil {
		err = l.takeColumns(e, fields)
	} else {
		err = l.takeRest(e, fields[2:])
	}
	if err == nil && e.ends[0] == e.ends[1] && l.format == "edge list" {
		err = fmt.Errorf("%s is cabled to itself: remove the cable", l.quote(e.ends[0]))
	}
	return fields, e, err
}

// split appends the fields of a line.
func (l *edgeList) split(fields []field, line string) ([]field, error) {
	if isPercentComment(line) {
		return fields, nil
	}
	if l.header != nil {
		return l.header.split(fields, line)
	}
	fields, err := split(fields, scan.Clean(line), anySeparator)
	// NetworkX does not quote names with blanks, but the separator before its dictionary shows where they end.
	isDictionary := func(f field) bool { return !f.isQuoted && strings.HasPrefix(f.text, "{") }
	i := strings.IndexByte(line, '{')
	if len(fields) > 3 && i > 0 && strings.Contains(",;\t", line[i-1:i]) && slices.ContainsFunc(fields, isDictionary) {
		return split(fields[:0], line, line[i-1:i])
	}
	return fields, err
}

// isPercentComment reports whether a line is a comment of MATLAB's, which collections of graphs use too.
func isPercentComment(line string) bool { return line == "%" || strings.HasPrefix(line, "% ") }

func (l *edgeList) takeHosts(names []field) error {
	for _, name := range names {
		if name.text == "" {
			continue
		}
		i := l.node(name.text, nodeTraits{})
		n := &l.nodes[i]
		if n.role == hostRole {
			return fmt.Errorf("the host %s is listed twice: keep one", scan.Quote(name.text))
		}
		n.role, n.place = hostRole, l.hosts
		l.hosts++
	}
	return nil
}

// takeRest reads what follows the ends in a list without a header: a dictionary, a weight, or a rate and a delay.
func (l *edgeList) takeRest(e *edge, rest []field) (err error) {
	switch {
	case len(rest) == 0:
		return nil
	case len(rest) == 1 && strings.HasPrefix(rest[0].text, "{"):
		return l.takeDictionary(e, rest[0].text)
	case len(rest) == 1 && l.Quantity(strings.TrimPrefix(rest[0].text, "-")).Number >= 0:
		l.weighted++
		if l.Quantity(rest[0].text).Number != 0 && l.weightLine == 0 {
			l.firstWeight, l.weightLine = rest[0], e.line
		}
		e.named.Delay = 0 // which is what 0 means, unless dropWeights finds weights
		return nil
	}
	texts := make([]string, len(rest))
	for i, f := range rest {
		texts[i] = f.text
	}
	e.named, err = l.figures(texts)
	return err
}

func (l *edgeList) takeDictionary(e *edge, text string) error {
	if !strings.HasSuffix(text, "}") {
		return fmt.Errorf("the dictionary %s is cut off: write the file again", scan.Quote(text))
	}
	l.format, l.isBareList = "NetworkX edge list", false
	for _, m := range dictionaryItem().FindAllStringSubmatch(text, -1) {
		err := l.setEdge(&e.edgeTraits, l.key(m[1]), m[2]+m[3]+m[4], func() string { return scan.AtLine(e.line) })
		if err != nil {
			return err
		}
	}
	return nil
}

// refuseCounts refuses a list whose first line has the numbers of the nodes and of the edges below it. Many programs
// write such a line, but it could be a cable too.
func (l *edgeList) refuseCounts() error {
	const fewest = 4 // edges, under which a coincidence is too likely
	if l.header != nil || l.hosts > 0 || !l.isBareList || len(l.edges) < fewest {
		return nil
	}
	first, nodes := l.edges[0], len(l.nodes)
	for _, end := range first.ends {
		if l.nodes[end].degree == 1 {
			nodes--
		}
	}
	if scan.Decimal(l.nodes[first.ends[0]].id) != nodes || scan.Decimal(l.nodes[first.ends[1]].id) != len(l.edges)-1 {
		return nil
	}
	return l.Errorf(first.line, "%d and %d seem to count the nodes and the edges below: remove the line, "+
		"or if it is a cable, write source,target above it", nodes, len(l.edges)-1)
}

// dropWeights settles what bare third numbers are. On every line they are weights, and on some they lack their unit.
func (l *edgeList) dropWeights() error {
	if l.weightLine == 0 {
		return nil
	}
	if l.weighted < len(l.edges) {
		_, err := l.figures([]string{l.firstWeight.text})
		return l.Errorf(l.weightLine, "%w", err)
	}
	for i := range l.edges {
		l.edges[i].named.Delay = -1
	}
	l.Warn("the third numbers are taken as weights and ignored, since they have no unit: if they are rates, "+
		"write them as in 100Gbps, or add the first line: source target rate_gbps",
		l.firstWeight.text+" at "+scan.AtLine(l.weightLine))
	return nil
}

func (l *edgeList) warnOfCase() {
	isSeen := make(map[string]bool, len(l.nodes))
	for i, n := range l.nodes {
		name := strings.ToLower(n.id)
		if isSeen[name] {
			l.Warn("names that differ only in letter case are taken as different nodes", l.quote(i))
		}
		isSeen[name] = true
	}
}
