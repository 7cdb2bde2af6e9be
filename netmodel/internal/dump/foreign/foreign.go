// Package foreign names the files that people give as a topology although they are none, or are in a format that is
// not read. It runs before a file is tried as an edge list, so it must not match any true one.
package foreign

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

const (
	toEdges  = "it is not read, so write its cables as an edge list, one to a line, as in: host0 leaf0 100Gbps 50ns"
	toGraph  = "it is not read, so save it as GraphML, DOT or an edge list, as with NetworkX's write_graphml"
	toFlows  = "it holds traffic, so give it to vef-convert, and give the cables as topology.path"
	toCDF    = "it holds sizes, so give it to vef-gen, and give the cables as topology.path"
	noCables = "it has no cables, so give the output of ibnetdiscover or iblinkinfo, or an edge list"
	toTree   = "it has no cables, so give a topology.conf with SwitchName lines, or the output of ibnetdiscover"
)

// A signature is a line that gives a format away. An empty remedy stands for the list of formats.
type signature struct {
	line         func() *regexp.Regexp
	isFirst      bool // only the first line counts
	what, remedy string
}

func anyLine(pattern, what, remedy string) signature {
	return signature{scan.Pattern(pattern), false, what, remedy}
}

func firstLine(pattern, what, remedy string) signature {
	return signature{scan.Pattern(pattern), true, what, remedy}
}

const fabricSections = `(topology|link|switch|packet|routing|queues|host|rate|flow_control|replay|job)`

// signatures has the particular formats before the general ones.
var signatures = []signature{
	firstLine(`^VEF\d`, "a VEF trace", "give it to vef-replay as an argument, and give the cables as topology.path"),
	firstLine(`^(router|node) \d+ (router|node) \d+( \d+| router| node|$)`, "an anynet file of BookSim", toEdges),
	anyLine(`^\|[VE]\| ?=`, "a .topology file of NetBench", toEdges),
	anyLine(`^(num_nodes|num_undirected_edges|undirected_edges) ?=`, "a .properties topology of basic-sim", toEdges),
	anyLine(`^(\S+ -([\w.]+-)*> \S+ \S+ \S+$|(TOP)?SYSTEM \S+,|NODE (SW|CA) \d+ )`, "an .ibnl or .topo file of ibdm",
		"it is not read, so give the output of ibnetdiscover or iblinkinfo, or an edge list"),
	firstLine(`^topology (dragonfly|fat_?tree|clos|torus|mesh)\w*$`, "a .topo file of simllm",
		"it has sizes and no cables, so set topology.kind and its sizes instead of topology.path"),
	anyLine(`(?i)^(blockname|blocksizes|ringname) ?=`, "a block or ring topology of Slurm", toTree),
	anyLine(`^- topology ?:`, "Slurm's topology.yaml", "it is not read, so save the output of scontrol show topology"),
	anyLine(`(?i)^(clustername|slurmctldhost|controlmachine|nodename|partitionname|topologyplugin) ?=`, "slurm.conf",
		"it has no cables, so give topology.conf, or save the output of scontrol show topology"),
	anyLine(`(?i)^(connections \d+$|\d+->\d+ .*size \d)`, "a connection matrix of htsim", toFlows),
	firstLine(`^[\w.-]+ (max[-_])?slots=\d`, "a host file of MPI", noCables),
	firstLine(`^(Ca|Switch) : 0x`, "a list of InfiniBand's nodes", noCables),
	firstLine(`^version https://git-lfs`, "a pointer of Git LFS", "fetch the file itself with git lfs pull"),
	firstLine(`^(import|package|export) [\w.]+(=|;?$)`, "source code", ""),
	firstLine(`^(graph|flowchart) (TD|TB|BT|LR|RL);?$`, "a chart of Mermaid", toEdges),
	anyLine(`^p (edge|col|sp|max) \d+ \d+$`, "a graph of DIMACS", toEdges),
	anyLine(`<gexf\b`, "GEXF", toGraph),
	firstLine(`^<[?!\w]`, "XML other than GraphML", ""),
	firstLine(`(?i)^(graph ?\[|creator "|graph$)`, "GML", toGraph),
	anyLine(`(?i)^\*(vertices|network|arcs|edges)\b`, "a network of Pajek", toGraph),
	firstLine(`^%%MatrixMarket`, "an adjacency matrix of Matrix Market", toGraph),
	anyLine(`^(\[\[?`+fabricSections+`(\.\w+)*\]|`+fabricSections+`\.[\w.]+ ?=)`, "a fabric file in TOML",
		"give it with --fabric or --config, not as topology.path"),
	firstLine(`^(\{ ?("|\}|$)|\[ ?([{\["\d\]]|$))`, "JSON", toGraph),
	firstLine(`^(\[\[?[\w.-]+\]\]?( ?#.*)?$|[\w.-]+ ?= ?\S*$|[\w.-]+ = )`, "TOML or another file of settings",
		"give a fabric file with --fabric, and only cables as topology.path"),
	firstLine(`^(---|%YAML|(- )?[\w-]+:( |$))`, "YAML, or an adjacency list with colons", toEdges),
}

// Identify says what a file seems to be and what to do about it. what is empty if the file may be an edge list, and
// remedy is empty if there is no better advice than the list of formats.
func Identify(f *scan.File) (what, remedy string) {
	const searched, sampled = 50, 5000 // lines
	if isBinary(f.Text) {
		return "a binary file", ""
	}
	var lines []string
	for n, line := range f.Lines() {
		if n == 2 && strings.HasPrefix(line, "# GMT ") { // NetworkX dates only these
			return "an adjacency list", toGraph
		}
		if line[0] != '#' && !strings.HasPrefix(line, "% ") && !strings.HasPrefix(line, "sep=") { // Excel's separator
			lines = append(lines, line)
		}
		if len(lines) == sampled {
			break
		}
	}
	for _, s := range signatures {
		head := lines[:min(len(lines), searched)]
		if s.isFirst {
			head = head[:min(len(head), 1)]
		}
		if slices.ContainsFunc(head, s.line().MatchString) {
			return s.what, s.remedy
		}
	}
	return identifyTable(lines)
}

// isBinary reports whether a text starts with many bytes that text does not have.
func isBinary(text string) bool {
	const searched = 4096
	all, odd := 0, 0
	for _, r := range text[:min(len(text), searched)] {
		all++
		if r == '\ufffd' || r < ' ' && !strings.ContainsRune("\t\n\r\x1b", r) {
			odd++
		}
	}
	return 5*odd > all
}
