package graphfile

import (
	"bytes"
	"strings"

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

// prepareDOT returns the text for gonum's parser, and refuses what is too deep for it. It blanks out the comments, and
// the commas in a list of nodes such as {a, b}, which Graphviz takes although its grammar does not.
func prepareDOT(f *scan.File) ([]byte, error) {
	text := []byte(strings.ReplaceAll(f.Text, "\ufffd", "?")) // which stands for a byte of another encoding
	var commas []int                                          // since the last brace
	depth, edges, isList := 0, 0, false
	for i := 0; i < len(text); {
		c, size := text[i], dotTokenSize(text[i:])
		switch token := text[i : i+size]; {
		case c == '#' || c == '/' && size > 1:
			for j := range token {
				if token[j] != '\n' {
					token[j] = ' '
				}
			}
		case c == '{':
			depth, commas, isList = depth+1, commas[:0], true
		case c == '}':
			for _, at := range commas {
				text[at] = ' '
			}
			depth, commas, isList = depth-1, commas[:0], false
		case c == ',' && isList:
			commas = append(commas, i)
		case c == '[' || c == '=':
			commas, isList = commas[:0], false
		case c == '-' && size == 2:
			edges, commas, isList = edges+1, commas[:0], false
		}
		if depth > maxNesting || edges > maxEdges {
			return nil, f.Errorf(1+bytes.Count(text[:i], []byte("\n")), "the limits of DOT are subgraphs %d deep "+
				"and %d edges: use an edge list", maxNesting, maxEdges)
		}
		i += size
	}
	return text, nil
}

// dotTokenSize returns the length of the string, comment or edge operator that text starts with, or else 1.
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
