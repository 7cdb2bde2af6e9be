package tomlfile

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Limits on a file. Decoding takes time in the square of a table's keys, and memory in the square of the depth.
const (
	maxNames     = 50_000 // each part of a dotted key is one name
	maxNameBytes = 256
	maxDepth     = 32 // the parts of a key plus the brackets in its value
)

// A lineTree holds the line on which a key first occurs, and the trees of the keys within it. The decoder keeps no
// positions, so they come from a pass of their own over the syntax.
type lineTree struct {
	line     int
	children map[string]*lineTree // by name as written; the tables of an array by their index
	tables   int                  // how many [[headers]] this key has had so far
}

// child returns the tree of a name within t. A new name is given the line.
func (t *lineTree) child(name string, line int) *lineTree {
	if t.children == nil {
		t.children = map[string]*lineTree{}
	}
	if t.children[name] == nil {
		t.children[name] = &lineTree{line: line}
	}
	return t.children[name]
}

// A lineFinder holds the state of the pass over the syntax.
type lineFinder struct {
	lineStarts []uint32 // the offset of each line but the first
	names      int      // seen so far
}

// findLines returns the lines of all keys, and enforces the limits before the decoder sees the text.
// It stops at an error of syntax, which it leaves for the decoder to report.
func findLines(text []byte, path string) (*lineTree, error) {
	var f lineFinder
	for i, c := range text {
		if c == '\n' {
			f.lineStarts = append(f.lineStarts, uint32(i+1))
		}
	}
	var parser unstable.Parser
	parser.Reset(text)
	root := &lineTree{}
	for table := root; parser.NextExpression(); {
		expression := parser.Expression()
		if err := f.checkLimits(expression, 0); err != nil {
			at := Entry{File: path, Line: f.keyLine(expression)}
			return nil, at.Errorf("%w, which is the limit: check that it is the right file", err)
		}
		if expression.Kind == unstable.KeyValue {
			f.addValue(f.addKey(table, expression), expression.Value())
		} else {
			table = f.addKey(root, expression)
		}
	}
	return root, nil
}

func (f *lineFinder) lineAt(offset uint32) int {
	before, _ := slices.BinarySearch(f.lineStarts, offset+1)
	return before + 1
}

// keyLine returns the line of a header or a key-value pair. A dotted key is always on one line.
func (f *lineFinder) keyLine(node *unstable.Node) int {
	parts := node.Key()
	parts.Next()
	return f.lineAt(parts.Node().Raw.Offset)
}

// addKey adds the dotted key of a header or a key-value pair to a tree, and returns the tree of its last part.
func (f *lineFinder) addKey(tree *lineTree, node *unstable.Node) *lineTree {
	line := f.keyLine(node)
	for parts := node.Key(); parts.Next(); {
		tree = tree.child(string(parts.Node().Data), line)
		if node.Kind == unstable.ArrayTable && parts.IsLast() {
			tree.tables++
		}
		if tree.tables > 0 { // the name of an array stands for its latest table
			tree = tree.child(strconv.Itoa(tree.tables-1), line)
		}
	}
	return tree
}

// addValue adds the keys of an inline table, or of an array of those, to the tree of the key that has the value.
func (f *lineFinder) addValue(tree *lineTree, value *unstable.Node) {
	for i, child := 0, value.Child(); child != nil; i, child = i+1, child.Next() {
		switch child.Kind {
		case unstable.KeyValue:
			f.addValue(f.addKey(tree, child), child.Value())
		case unstable.InlineTable:
			f.addValue(tree.child(strconv.Itoa(i), f.lineAt(child.Raw.Offset)), child)
		}
	}
}

// checkLimits counts the names within a node, and says which limit they pass, if any.
func (f *lineFinder) checkLimits(node *unstable.Node, depth int) error {
	for child := node.Child(); child != nil; child = child.Next() {
		if child.Kind == unstable.Key {
			f.names++
			depth++
		}
		switch {
		case f.names > maxNames:
			return fmt.Errorf("the file has over %d keys", maxNames)
		case depth > maxDepth:
			return fmt.Errorf("keys or lists are nested over %d deep", maxDepth)
		case child.Kind == unstable.Key && len(child.Data) > maxNameBytes:
			return fmt.Errorf("a key has over %d bytes", maxNameBytes)
		}
		if err := f.checkLimits(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
