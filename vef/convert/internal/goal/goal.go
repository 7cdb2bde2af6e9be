// Package goal reads GOAL schedules, the input of LogGOPSim: for each rank, a
// graph of sends, receives and computations. The result is a [lower.Graph].
//
// goal.go parses the statements, scanner.go the tokens, and numbering.go fits 64-bit tags and cpus into the graph.
package goal

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// IsSchedule reports whether a file is a GOAL schedule.
func IsSchedule(head *input.Head) bool {
	var s scanner
	return slices.ContainsFunc(head.Lines, func(line string) bool {
		s.load([]byte(line))
		return s.keyword("num_ranks")
	})
}

type parser struct {
	scanner
	numbering
	graph    *lower.Graph
	line     int64
	rank     int32 // whose block is open, or -1
	unopened bool  // its brace is yet to come
	seen     map[int32]bool
	labels   map[string]int32 // the block's nodes
}

// Read returns the schedule in a file.
func Read(in *input.Input, path string) (*lower.Graph, error) {
	g := &lower.Graph{Path: path, Advice: "correct the schedule"}
	p := parser{graph: g, rank: -1, seen: map[int32]bool{}}
	p.numbering = numbering{largeTags: map[uint64]int{}}
	in.Expect([]string{path}, 1)
	err := in.EachLine(path, func(text []byte, line int64) error {
		p.load(text)
		for p.line = line; p.fault == nil && !p.atEnd(); {
			p.statement()
		}
		return p.fault
	})
	switch {
	case err != nil:
		return nil, err
	case p.rank >= 0 || p.inComment:
		err := errors.New("the file ends inside a rank's block or a comment: if it is cut short, copy it again")
		return nil, input.At(path, p.line, err)
	case len(p.seen) < max(g.Size, 1):
		return nil, fmt.Errorf("%s has blocks for %d of its %d ranks: give each one, even if empty; "+
			"if the file is cut short, copy it again", path, len(p.seen), g.Size)
	}
	p.findAnyTags(g.Nodes)
	return g, nil
}

func (p *parser) statement() {
	switch {
	case p.graph.Size == 0:
		p.expect("num_ranks")
		p.graph.Size = int(p.number("number of ranks", lower.MaxRanks))
		if p.graph.Size == 0 {
			p.failf("there must be at least one rank")
		}
	case p.rank < 0:
		p.expect("rank")
		p.rank = p.member("rank")
		if p.seen[p.rank] {
			p.failf("rank %d has a block already", p.rank)
		}
		p.seen[p.rank], p.unopened = true, true
		p.labels, p.cpus = map[string]int32{}, map[uint64]uint32{} // clearing them would cost the largest rank's time
	case p.unopened:
		p.expect("{")
		p.unopened = false
	case p.keyword("}"):
		p.rank = -1
	case max(len(p.graph.Nodes), len(p.graph.Edges)) == lower.MaxNodes:
		p.failf("a schedule can have at most %d operations, and as many dependencies", lower.MaxNodes)
	default:
		p.inBlock()
	}
}

// inBlock reads a statement inside a rank's block. Its first word may be a label, even if it spells a keyword.
func (p *parser) inBlock() {
	start := p.rest
	switch label := p.label(); {
	case label != "" && p.keyword(":"):
		if _, again := p.labels[label]; again {
			p.failf("rank %d has the label %s already", p.rank, input.Quote(label))
		}
		p.labels[label] = int32(len(p.graph.Nodes))
	case label != "" && p.keyword("requires"):
		p.dependency(label, false)
		return
	case label != "" && p.keyword("irequires"):
		p.dependency(label, true)
		return
	default:
		p.rest = start
	}
	p.operation()
}

func (p *parser) dependency(label string, onStart bool) {
	node := func(label string) int32 {
		index, ok := p.labels[label]
		if !ok {
			p.failf("no line above, in the block of rank %d, has the label %s", p.rank, input.Quote(label))
		}
		return index
	}
	p.graph.Edges = append(p.graph.Edges, lower.Edge{To: node(label), From: node(p.label()), OnStart: onStart})
}

func (p *parser) operation() {
	const maxNanoseconds = math.MaxInt64 / 2000
	n := lower.Node{Rank: p.rank, Line: p.line}
	switch {
	case p.keyword("calc"):
		n.Kind, n.Amount = lower.Compute, p.number("time", maxNanoseconds)*1000
	case p.keyword("send"):
		n.Kind = lower.Send
		p.transfer(&n, "to")
	case p.keyword("recv"):
		n.Kind = lower.Post
		p.transfer(&n, "from")
	default:
		p.expected(`"send", "recv", "calc", a dependency or "}"`)
	}
	if p.option("cpu") {
		n.CPU = p.cpu(p.unsigned("cpu", math.MaxUint64))
	}
	if p.option("nic") {
		n.Adapter = uint8(p.number("nic", vef.MaxAdapter))
	}
	p.graph.Nodes = append(p.graph.Nodes, n)
}

func (p *parser) transfer(n *lower.Node, preposition string) {
	n.Amount = p.number("size", math.MaxInt64/16)
	p.expect("b")
	p.expect(preposition)
	isAny := func() bool { return n.Kind == lower.Post && p.keyword("-1") }
	// A generator that prints -1 as an unsigned number writes the largest value of 32 or 64 bits.
	if isAny() || n.Kind == lower.Post && (p.keyword("4294967295") || p.keyword("18446744073709551615")) {
		n.Peer = lower.Any
	} else {
		n.Peer = p.member("peer")
	}
	switch {
	case !p.option("tag"):
	case isAny():
		n.Tag = lower.Any
	default:
		n.Tag = p.tag(p.unsigned("tag", math.MaxUint64))
	}
}

func (p *parser) member(what string) int32 { return int32(p.number(what, int64(p.graph.Size-1))) }
