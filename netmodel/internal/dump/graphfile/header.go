package graphfile

import (
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// A header is the line that names the columns of an edge list.
type header struct {
	line       int
	separators string
	ends       [2]int // the columns of the cable's ends
	ports      [2]int // the columns of its ports, or -1
	count      int    // the column of the number of parallel cables, or -1
	keys       []edgeKey
}

const nodeWords = `(node|vertex|end|endpoint|device|host|hostname|server|switch|name|id|system|peer|neighbou?r)`

// These match a column's name in lower case and without its separators.
var (
	sourceColumn = scan.Pattern(`^` + nodeWords + `?(source|src|from)` + nodeWords + `{0,2}$`)
	targetColumn = scan.Pattern(`^` + nodeWords + `?(target|dst|dest|destination|to)` + nodeWords + `{0,2}$`)
	nodeColumn   = scan.Pattern(`^((local|remote|left|right|start|(side)?[abz])?` + nodeWords + `{1,2}[012abuvz]?|` +
		`(v|x|col|column)[012]|[abuvijxy]|leaf|spine|tor|parent|child|head|tail|local|remote|left|right)$`)
	portColumn  = scan.Pattern(`port|interface|iface|intf`)
	indexColumn = scan.Pattern(`^(|unnamed:0|index|(edge|link|cable)(id)?|no\.?)$`)
)

var nameSeparators = strings.NewReplacer(" ", "", "_", "", "-", "")

func foldColumn(name string) string { return nameSeparators.Replace(strings.ToLower(name)) }

// findHeader returns nil if the list has no header. A header is the first line, unless only titles are above one that
// has the usual names.
func (b *builder) findHeader() (*header, error) {
	const mostTitles = 4
	var first *header
	var above []string
	hasHosts := false
	for n, line := range b.RawLines() {
		text := strings.TrimLeft(scan.Clean(line), anySeparator)
		if text == "" || text[0] == '#' || isPercentComment(line) {
			continue
		}
		if hostsLine().MatchString(text) {
			if above != nil {
				break
			}
			hasHosts = true
			continue
		}
		h, names := b.parseHeader(n, line)
		isDirected, isKnown := namesDirection(names), namesEnds(names)
		switch {
		case hasHosts: // as in our own export, whose nodes may have any names
			if isKnown && h.usesOfEnds(b.countNames(h)) == [2]int{} {
				return h, nil
			}
			return nil, nil
		case above == nil && isDirected:
			return h, nil
		case above == nil:
			first = h
		case isKnown && !slices.ContainsFunc(above, h.isRow) &&
			(isDirected || h.usesOfEnds(b.countNames(h)) == [2]int{}):
			b.Warn("the lines above the names of the columns are ignored", scan.AtLine(n))
			return h, nil
		}
		above = append(above, line)
		if len(above) > mostTitles {
			break
		}
	}
	if first == nil {
		return nil, nil
	}
	return b.confirm(first)
}

// isRow reports whether a line could be a row of the header's table, and so is no title.
func (h *header) isRow(line string) bool {
	return len(strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(h.separators, r) })) > 1
}

// parseHeader reads a line as a header, and also returns the folded names of the ends' columns. It returns nil if the
// line cannot be a header.
func (b *builder) parseHeader(n int, line string) (*header, [2]string) {
	const longest = 4096 // bytes
	if len(line) > longest {
		return nil, [2]string{}
	}
	h := &header{line: n, separators: anySeparator, ports: [2]int{-1, -1}, count: -1}
	if i := strings.IndexAny(strings.TrimRight(line, " \t"), ",;\t"); i >= 0 {
		h.separators = line[i : i+1]
		if j := strings.IndexAny(line, ",;"); j >= 0 { // a tab beside those is only padding
			h.separators = line[j : j+1]
		}
	} else if strings.HasPrefix(line, "|") || strings.Contains(line, " | ") { // Markdown
		h.separators = "|"
	}
	fields, err := h.split(nil, line)
	if err != nil {
		return nil, [2]string{}
	}
	if h.separators == anySeparator && b.hasUnnamedIndex(n, line, len(fields)) {
		fields = slices.Insert(fields, 0, field{})
	}
	var names []string
	var candidates, ports []int
	for i, f := range fields {
		k, name := b.key(f.text), foldColumn(f.text)
		isUnit := i > 0 && h.separators == anySeparator && name != "" && strings.Contains("([", name[:1]) &&
			(h.keys[len(h.keys)-1].isRate || h.keys[len(h.keys)-1].isDelay)
		if isUnit { // as in "rate (Gb/s)"
			h.keys[len(h.keys)-1] = b.key(h.keys[len(h.keys)-1].text + " " + f.text)
			continue
		}
		column := len(h.keys)
		h.keys, names = append(h.keys, k), append(names, name)
		switch {
		case b.quantity(f.text).HasUnit() || strings.HasPrefix(name, "{") ||
			b.Quantity(f.text).Number >= 0 && len(candidates) >= 2:
			return nil, [2]string{}
		case i > 1 && countColumn().MatchString(name):
			h.count = column
		case portColumn().MatchString(name):
			ports = append(ports, column)
		case !k.isRate && !k.isDelay && name != "" && name != "weight" &&
			(i > 0 || len(fields) < 3 || !indexColumn().MatchString(name)):
			candidates = append(candidates, column)
		}
	}
	if len(candidates) < 2 {
		return nil, [2]string{}
	}
	h.ends = endColumns(names, candidates)
	if len(ports) == 2 {
		h.ports = [2]int{ports[0], ports[1]}
		if h.ends[0] > h.ends[1] {
			slices.Reverse(h.ports[:])
		}
	}
	return h, [2]string{names[h.ends[0]], names[h.ends[1]]}
}

// hasUnnamedIndex reports whether line n, which has so many fields, is above rows that start with their numbers, as
// pandas prints them below an indented header and R writes them below a quoted one.
func (b *builder) hasUnnamedIndex(n int, line string, columns int) bool {
	if line[0] != ' ' && line[0] != '"' || strings.ContainsAny(line[:min(len(line), 2)], "0123456789") {
		return false
	}
	index, rows := 0, 0
	if line[0] == '"' {
		index = 1
	}
	var fields []field
	for m, row := range b.Lines() {
		if m <= n {
			continue
		}
		fields, _ = split(fields[:0], row, anySeparator) // the error is reported when the line is read
		if len(fields) != columns+1 || scan.Decimal(fields[0].text) != index+rows {
			return false
		}
		rows++
	}
	return rows > 1
}

// findCommentedHeader returns the comment just above the first row, if that names a source, a target and a unit for
// the row's fields, as NumPy's savetxt writes it. Otherwise it returns nil.
func (b *builder) findCommentedHeader() *header {
	comment, at := "", 0
	for n, line := range b.RawLines() {
		if text := strings.TrimSpace(line); strings.HasPrefix(text, "#") {
			comment, at = strings.TrimLeft(text, "# "), n
		} else if text != "" && comment == "" {
			break
		} else if text != "" {
			h, names := b.parseHeader(at, comment)
			if h == nil || !namesEnds(names) || h.ends != [2]int{0, 1} ||
				!slices.ContainsFunc(h.keys, func(k edgeKey) bool { return k.unit != "" }) {
				break
			}
			if fields, _ := h.split(nil, line); len(fields) == len(h.keys) {
				return h
			}
			break
		}
	}
	return nil
}

// namesDirection reports whether two folded names are those of a source and a target.
func namesDirection(names [2]string) bool {
	return sourceColumn().MatchString(names[0]) && targetColumn().MatchString(names[1])
}

// namesEnds reports whether two folded names are usual for the ends of a cable.
func namesEnds(names [2]string) bool {
	return namesDirection(names) || nodeColumn().MatchString(names[0]) && nodeColumn().MatchString(names[1])
}

// endColumns picks the columns that are named as a source and a target, or else as nodes, or else the first two.
func endColumns(names []string, candidates []int) [2]int {
	matching := func(match func(string) bool) []int {
		return slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return !match(names[i]) })
	}
	sources, targets := matching(sourceColumn().MatchString), matching(targetColumn().MatchString)
	if len(sources) > 0 && len(targets) > 0 {
		return [2]int{sources[0], targets[0]}
	}
	nodes := matching(nodeColumn().MatchString)
	if len(nodes) > 2 && names[nodes[0]] == "id" {
		nodes = nodes[1:]
	}
	// Of more, the devices are the ends, and the other names are those of their ports or racks.
	isDevice := func(name string) bool { return nodeColumn().MatchString(name) && strings.Contains(name, "device") }
	if devices := matching(isDevice); len(devices) == 2 && len(nodes) > 3 {
		nodes = devices
	}
	if len(nodes) >= 2 {
		return [2]int(nodes)
	}
	return [2]int(candidates)
}

// split splits a line as the header's is, or as a line without a header if it lacks the header's separator.
func (h *header) split(fields []field, line string) ([]field, error) {
	if len(h.separators) > 1 || !strings.Contains(line, h.separators) {
		return split(fields, scan.Clean(line), anySeparator)
	}
	return split(fields, line, h.separators)
}

// confirm decides about a first line that does not name a source and a target. It is a header if it names a rate, a
// delay, a weight or pandas' index, or if the rest of the list does not use its names, which no true cable allows.
func (b *builder) confirm(h *header) (*header, error) {
	texts := [2]string{h.keys[h.ends[0]].text, h.keys[h.ends[1]].text}
	isKnown := nodeColumn().MatchString(foldColumn(texts[0])) && nodeColumn().MatchString(foldColumn(texts[1])) ||
		texts == [2]string{"0", "1"} // pandas' names for columns without any
	isTable := len(h.separators) == 1
	figures, others := 0, 0 // columns besides the ends
	for i, k := range h.keys {
		switch {
		case i == h.ends[0] || i == h.ends[1] || k.text == "" && i > 0:
		case k.isRate || k.isDelay || foldColumn(k.text) == "weight",
			i == 0 && indexColumn().MatchString(foldColumn(k.text)):
			figures++
		case !slices.Contains(h.ports[:], i) && i != h.count:
			others++
		}
	}
	switch {
	case others > 0 && (!isKnown || !isTable):
		return nil, nil
	case figures > 0:
		return h, nil
	case !isKnown && strings.ContainsAny(texts[0]+texts[1], "0123456789"):
		return nil, nil
	}
	uses := b.countNames(h)
	ends := 0 // the names that would be hosts
	for _, count := range uses {
		if count == 1 {
			ends++
		}
	}
	const remedy = "write source,target as the first line"
	switch used := h.usesOfEnds(uses); {
	case len(uses) == 0:
	case used == [2]int{}:
		if !isKnown {
			b.Warn("the first line is taken as the names of the columns, for no other line has its words",
				scan.AtLine(h.line))
		}
		return h, nil
	case !isKnown || len(texts[0]) == 1 && texts[0] != "0" || len(h.keys) > 2:
	case texts[0] != "0" && used == [2]int{1, 1} && ends > 2: // with 2 ends, the line closes a ring
		return nil, b.Errorf(h.line, "%s and %s may be the names of the columns or a cable between two nodes: %s",
			scan.Quote(texts[0]), scan.Quote(texts[1]), remedy)
	case isTable && h.separators != "\t":
		b.Warn("the first line is taken as a cable, though it could name the columns: to be sure, "+remedy,
			scan.AtLine(h.line))
	}
	return nil, nil
}

// countNames counts how often each field occurs outside the header.
func (b *builder) countNames(h *header) map[string]int {
	uses := map[string]int{}
	var fields []field
	for n, line := range b.RawLines() {
		if n == h.line {
			continue
		}
		fields, _ = h.split(fields[:0], line) // the error is reported when the line is read
		for _, f := range fields {
			uses[f.text]++
		}
	}
	return uses
}

func (h *header) usesOfEnds(uses map[string]int) [2]int {
	return [2]int{uses[h.keys[h.ends[0]].text], uses[h.keys[h.ends[1]].text]}
}
