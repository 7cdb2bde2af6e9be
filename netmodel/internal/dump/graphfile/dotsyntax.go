package graphfile

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// gonum checks a graph by recursion, and a stack overflow cannot be recovered from. These bound its depth.
const (
	maxNesting = 100
	maxEdges   = 1 << 21 // all of which could be in one chain, as in a -- b -- c
)

const dotGap = `(?:\s|//.*\n|#.*\n|/\*(?s:.*?)\*/)`

var (
	dotStart = scan.Pattern(`(?i)^` + dotGap + `*(?:strict\s+)?(?:di)?graph\b` + dotGap + `*` +
		`(?:"(?:[^"\\]|\\.)*"|[^\s{"]+)?` + dotGap + `*\{`)
	dotErrorPlace = scan.Pattern(`(?s)^(\d+):\d+: error: (.*)`)
)

func isDOT(text string) bool {
	const searched = 1 << 16
	return dotStart().MatchString(text[:min(len(text), searched)])
}

// parseDOT returns the one graph of a file.
func parseDOT(f *scan.File) (g *ast.Graph, err error) {
	text, err := prepareDOT(f)
	if err != nil {
		return nil, err
	}
	const remedy = "correct it, or rewrite the file with dot -Tcanon"
	defer func() {
		if r := recover(); r != nil {
			err = f.Errorf(0, "this DOT file cannot be parsed (%v): %s", r, remedy)
		}
	}()
	file, err := dot.ParseBytes(text)
	if err != nil {
		line, cause := 0, err.Error()
		if m := dotErrorPlace().FindStringSubmatch(cause); m != nil {
			line, cause = scan.Decimal(m[1]), m[2]
		}
		return nil, f.Errorf(line, "this DOT file cannot be parsed (%.200s): %s", scan.Clean(cause), remedy)
	}
	if len(file.Graphs) != 1 {
		return nil, f.Errorf(0, "the file has %d graphs: keep one", len(file.Graphs))
	}
	return file.Graphs[0], nil
}

// prepareDOT returns the text for gonum's parser, with its lines in place, and refuses what is too deep for it.
func prepareDOT(f *scan.File) ([]byte, error) {
	text := []byte(strings.ReplaceAll(f.Text, "\ufffd", "?")) // which stands for a byte of another encoding
	w := dotRewriter{out: make([]byte, 0, len(text)), mostBytes: 4*len(text) + 1<<20}
	for i := 0; i < len(text); {
		size := dotTokenSize(text[i:])
		w.take(text[i : i+size])
		if w.depth > maxNesting || w.edges > maxEdges || len(w.out) > w.mostBytes {
			return nil, f.Errorf(1+bytes.Count(text[:i], []byte("\n")), "the limits of DOT are subgraphs %d deep "+
				"and %d edges: use an edge list", maxNesting, maxEdges)
		}
		i += size
	}
	return w.out, nil
}

// A dotRewriter drops comments, and rewrites what Graphviz takes although gonum's grammar does not: lists of nodes
// with commas, strings joined by +, and a semicolon after the graph.
type dotRewriter struct {
	out          []byte
	mostBytes    int
	depth, edges int
	last         byte // the first byte of the last token that is no blank or comment, or 'a' for an id
	lastEnd      int  // where that token ends in out
	attributes   int  // where the open [ is in out, or 0

	// These describe the list of nodes that is being read.
	listStart int
	isHead    bool  // it follows an edge operator
	commas    []int // the blanks in out that stand for its commas
}

func (w *dotRewriter) take(token []byte) {
	c := token[0]
	isEdge := c == '-' && len(token) == 2
	if c == '"' || c == '<' || isDOTWord(c) {
		c = 'a'
	}
	switch {
	case c == '#' || c == '/' && len(token) > 1:
		w.out = append(append(w.out, ' '), bytes.Repeat([]byte("\n"), bytes.Count(token, []byte("\n")))...)
		return
	case c <= ' ':
		w.out = append(w.out, c)
		return
	case c == ';' && w.depth == 0:
		return
	case c == '+' && w.last == 'a' && w.out[w.lastEnd-1] == '"':
		w.last = c
		return
	case token[0] == '"' && w.last == '+' && w.out[w.lastEnd-1] == '"':
		between := slices.Clone(w.out[w.lastEnd:])
		w.out = append(w.out[:w.lastEnd-1], token[1:]...)
		w.last, w.lastEnd, w.out = c, len(w.out), append(w.out, between...)
		return
	case w.attributes > 0 || c == ':' || c == 'a' && (w.last == ':' || w.last == ','):
	case c == ',' && w.last == 'a':
		w.commas, token = append(w.commas, len(w.out)), []byte(" ")
	default:
		if len(w.commas) > 0 && (isEdge || w.isHead) { // a -- b, c is a -- {b c}
			w.out = append(slices.Insert(w.out, w.listStart, '{'), '}')
		}
		if c != '[' || w.isHead {
			w.commas = w.commas[:0]
		}
		w.listStart, w.isHead = len(w.out), w.last == '-' && c == 'a'
	}
	w.out = append(w.out, token...)
	switch {
	case isEdge:
		w.edges++
	case c == '{':
		w.depth++
	case c == '}':
		w.depth--
	case c == '[':
		w.attributes = len(w.out) - 1
	case c == ']' && w.attributes > 0:
		w.repeatAttributes()
	}
	w.last, w.lastEnd = c, len(w.out)
}

// repeatAttributes ends the open attributes, and turns a, b [x=y] into a [x=y] b [x=y].
func (w *dotRewriter) repeatAttributes() {
	if len(w.commas) > 0 {
		attributes := bytes.ReplaceAll(w.out[w.attributes:], []byte("\n"), []byte(" "))
		start := w.commas[0]
		list, from := slices.Clone(w.out[start:]), 0
		w.out = w.out[:start]
		for i := 0; i < len(w.commas) && len(w.out) <= w.mostBytes; i++ {
			to := w.commas[i] - start
			w.out, from = append(append(w.out, list[from:to]...), attributes...), to
		}
		w.out = append(w.out, list[from:]...)
	}
	w.attributes, w.commas = 0, w.commas[:0]
}

// isDOTWord reports whether a byte may be part of an id without quotes.
func isDOTWord(c byte) bool {
	return c == '_' || c == '.' || c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}

// dotTokenSize returns the length of the id, comment or edge operator that text starts with, or else 1.
func dotTokenSize(text []byte) int {
	through := func(start int, end string) int {
		if i := bytes.Index(text[start:], []byte(end)); i >= 0 {
			return start + i + len(end)
		}
		return len(text)
	}
	start, size := string(text[:min(len(text), 2)]), 1
	switch {
	case start == "/*":
		return through(2, "*/")
	case start == "//" || text[0] == '#':
		return through(1, "\n")
	case start == "--" || start == "->":
		return 2
	case isDOTWord(text[0]):
		for size < len(text) && isDOTWord(text[size]) {
			size++
		}
	case text[0] == '"':
		for ; size < len(text) && text[size] != '"'; size++ {
			if text[size] == '\\' {
				size++
			}
		}
		return min(size+1, len(text))
	case text[0] == '<':
		for depth := 1; size < len(text) && depth > 0; size++ {
			switch text[size] {
			case '<':
				depth++
			case '>':
				depth--
			}
		}
	}
	return size
}
