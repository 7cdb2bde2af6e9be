package graphfile

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
	"github.com/vefkit/vefkit/vef/support/hostlist"
)

var (
	slurmSwitch = scan.Pattern(`(?i)^(\w+=\S* )*switchname ?=`)
	slurmPair   = scan.Pattern(`^(\w+) ?= ?(?:"([^"]*)"|((?:\[[^\]]*\]|, |[^ ])*))(?: |$)`)
)

// A slurmLine describes one switch, in topology.conf or in the output of "scontrol show topology".
type slurmLine struct {
	line                  int
	name, nodes, switches string
	isAboveLeaves         bool // scontrol gave it a level above 0, and so lists all the nodes below it
}

// readSlurm reads a tree of Slurm's. Switches and hosts keep the order of the file.
func readSlurm(f *scan.File, o Options) (*Graph, error) {
	b := newBuilder(f, o, "Slurm topology")
	var lines []slurmLine
	for n, text := range slurmLines(f) {
		l, err := b.parseSlurmLine(n, text)
		if err != nil {
			return nil, err
		}
		if old, ok := b.index[l.name]; ok {
			return nil, f.Errorf(n, "the switch %s is also at line %d: keep one", scan.Quote(l.name), lines[old].line)
		}
		b.node(l.name, nodeTraits{role: switchRole})
		lines = append(lines, l)
	}
	tree := slurmTree{b, map[[2]int]bool{}, map[int]bool{}}
	// Leaves come first, so that a node which a switch above them repeats is known.
	for _, ofLeaves := range []bool{true, false} {
		for sw, l := range lines {
			if (l.switches == "") != ofLeaves {
				continue
			}
			if err := tree.cable(sw, l); err != nil {
				return nil, err
			}
		}
	}
	if i := slices.IndexFunc(lines, func(l slurmLine) bool { return l.switches != "" }); i >= 0 {
		b.Warn("Slurm's file gives no rates and one cable for each pair of switches, so the tree may be far more "+
			"oversubscribed than the real one: give each level the total rate of such a pair's cables, as in "+
			"link.rates=100Gbps,800Gbps, or use the output of ibnetdiscover", scan.AtLine(lines[i].line))
	}
	return b.graph()
}

// slurmLines yields the lines without their comments, and joins those that end in a backslash to the next.
func slurmLines(f *scan.File) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var joined strings.Builder
		first := 0
		for n, line := range f.RawLines() {
			line, _, _ = strings.Cut(line, "#")
			line, isContinued := strings.CutSuffix(strings.TrimRight(line, " \t"), `\`)
			first = cmp.Or(first, n)
			joined.WriteString(line)
			if isContinued {
				continue
			}
			if text := scan.Clean(joined.String()); text != "" && !yield(first, text) {
				return
			}
			joined.Reset()
			first = 0
		}
		if text := scan.Clean(joined.String()); text != "" {
			yield(first, text)
		}
	}
}

func (b *builder) parseSlurmLine(n int, text string) (slurmLine, error) {
	l := slurmLine{line: n}
	var keys []string
	for rest := text; rest != ""; {
		m := slurmPair().FindStringSubmatch(rest)
		if m == nil && strings.HasPrefix(strings.ToLower(rest), "include ") {
			return l, b.Errorf(n, "Include is not followed: save the output of scontrol show topology instead")
		} else if m == nil {
			return l, b.Errorf(n, "%s is not KEY=VALUE: write a switch as in SwitchName=s0 Nodes=n[01-16]",
				scan.Quote(rest))
		}
		key, value := strings.ToLower(m[1]), m[2]+m[3]
		if slices.Contains(keys, key) {
			return l, b.Errorf(n, "%s is given twice: give each switch one line, with one list of each kind", m[1])
		}
		if value == "(null)" {
			value = ""
		}
		switch key {
		case "switchname":
			l.name = strings.TrimSpace(value)
		case "nodes":
			l.nodes = value
		case "switches":
			l.switches = value
		case "level":
			l.isAboveLeaves = value != "0"
		case "linkspeed":
			if value != "1" { // which scontrol prints if none was given
				b.Warn("LinkSpeed is ignored, since its unit is arbitrary: set link.rates", scan.AtLine(n))
			}
		default:
			return l, b.Errorf(n, "%s is not a key of a switch: use SwitchName, Nodes, Switches or LinkSpeed",
				scan.Quote(m[1]))
		}
		keys, rest = append(keys, key), rest[len(m[0]):]
	}
	if l.name == "" || l.switches == "" && (l.isAboveLeaves || !slices.Contains(keys, "nodes")) {
		return l, b.Errorf(n, "%s lacks a switch's name or what is below it: give SwitchName, and Nodes for a leaf "+
			"or Switches for any other", scan.Quote(text))
	}
	if l.isAboveLeaves {
		l.nodes = ""
	}
	return l, nil
}

// A slurmTree is a builder that gives each pair of nodes one cable, however often the file lists it.
type slurmTree struct {
	*builder
	isCabled map[[2]int]bool // by the lower and the higher node
	isOnLeaf map[int]bool    // by host
}

// cable joins a switch to what its line lists.
func (b slurmTree) cable(sw int, l slurmLine) error {
	nodes, errNodes := hostlist.Expand(l.nodes, b.MaxPorts)
	switches, errSwitches := hostlist.Expand(l.switches, b.MaxPorts)
	if err := cmp.Or(errNodes, errSwitches); err != nil {
		return b.Errorf(l.line, "%w", err)
	}
	for i, name := range slices.Concat(nodes, switches) {
		peer, isKnown := b.index[name]
		isHost := i < len(nodes)
		switch {
		case isKnown && isHost != (b.nodes[peer].role == hostRole):
			return b.Errorf(l.line, "%s is both a node and a switch: rename one", scan.Quote(name))
		case !isKnown && !isHost:
			return b.Errorf(l.line, "the switch %s has no line of its own: add one with SwitchName", scan.Quote(name))
		case !isKnown && len(b.nodes) > b.MaxHosts:
			return b.Errorf(l.line, "there are over %d nodes, which is the limit: use fewer", b.MaxHosts)
		case !isKnown:
			peer = b.node(name, nodeTraits{role: hostRole})
			b.nodes[peer].place = sw
		case isHost && l.switches != "" && b.isOnLeaf[peer]:
			continue
		}
		b.isOnLeaf[peer] = l.switches == ""
		if pair := [2]int{min(sw, peer), max(sw, peer)}; !b.isCabled[pair] {
			b.isCabled[pair] = true
			if err := b.add(edge{ends: [2]int{peer, sw}, line: l.line, edgeTraits: noTraits()}); err != nil {
				return err
			}
		}
	}
	return nil
}
