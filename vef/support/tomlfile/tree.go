package tomlfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A node is a table, an array or a scalar of a document, with the line on which it first occurs.
//
// The tree is built from the library's parser, and not by its decoder. That keeps no lines, and looks for each key
// among all the earlier ones, which takes a minute for the 65,536 jobs of a saved run.
type node struct {
	kind     kind
	line     int
	text     string           // of a scalar
	items    []*node          // of an array
	children map[string]*node // of a table, by name as written
}

// A kind says what a node is, and for a table how it came about, which decides what TOML lets later lines add to it.
type kind uint8

const (
	scalar       kind = iota
	array             // written in brackets as a value
	tableArray        // made of [[headers]]
	inlineTable       // written in braces, and closed to later lines
	dottedTable       // made by a dotted key, and open to further ones
	impliedTable      // made by the header of a table within it, and still to get its own
	headedTable       // made by its own header
)

func (n *node) isTable() bool { return n.kind >= inlineTable }

// add gives a table a new child.
func (n *node) add(name string, child *node) *node {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[name] = child
	return child
}

// A builder holds the state of [buildTree].
type builder struct {
	parser     unstable.Parser
	lineStarts []uint32 // the offset of each line but the first
	line       int      // that of the latest key or value, or of the parser's error
}

// buildTree parses a document. With an error, it returns its line.
func buildTree(text []byte) (root *node, line int, err error) {
	var b builder
	for i, c := range text {
		if c == '\n' {
			b.lineStarts = append(b.lineStarts, uint32(i+1))
		}
	}
	b.parser.Reset(text)
	root = &node{kind: headedTable}
	for table := root; err == nil && b.parser.NextExpression(); {
		if expression := b.parser.Expression(); expression.Kind == unstable.KeyValue {
			err = b.addPair(table, expression)
		} else {
			table, err = b.addHeader(root, expression)
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](b.parser.Error()); ok {
		b.moveTo(uint32(min(cap(text)-cap(syntax.Highlight), len(text)))) // the highlight is a part of text, or nil
		err = fmt.Errorf("toml: %w", syntax)
	}
	return root, b.line, err
}

// moveTo sets b.line to the line that has an offset.
func (b *builder) moveTo(offset uint32) {
	before, _ := slices.BinarySearch(b.lineStarts, offset+1)
	b.line = before + 1
}

// keyOffset returns where the key of a header or a key-value pair starts. A dotted key is always on one line.
func keyOffset(expression *unstable.Node) uint32 {
	parts := expression.Key()
	parts.Next()
	return parts.Node().Raw.Offset
}

func redefined(name string, earlier *node) error {
	return fmt.Errorf("toml: %s is already defined on line %d", name, earlier.line)
}

// addHeader returns the table that a [header] or a [[header]] opens.
func (b *builder) addHeader(table *node, header *unstable.Node) (*node, error) {
	b.moveTo(keyOffset(header))
	for parts := header.Key(); parts.Next(); {
		name := string(parts.Node().Data)
		child, known := table.children[name]
		if !known {
			child = table.add(name, &node{kind: impliedTable, line: b.line})
		}
		switch isLast := parts.IsLast(); {
		case !isLast && child.kind >= dottedTable:
			table = child
		case !isLast && child.kind == tableArray: // whose name stands for its latest table
			table = child.items[len(child.items)-1]
		case isLast && header.Kind == unstable.Table && child.kind == impliedTable:
			table, child.kind = child, headedTable
		case isLast && header.Kind == unstable.ArrayTable && (!known || child.kind == tableArray):
			table = &node{kind: headedTable, line: b.line}
			child.kind, child.items = tableArray, append(child.items, table)
		default:
			return nil, redefined(name, child)
		}
	}
	return table, nil
}

// addPair adds a key and its value to a table.
func (b *builder) addPair(table *node, pair *unstable.Node) error {
	b.moveTo(keyOffset(pair))
	for parts := pair.Key(); parts.Next(); {
		name := string(parts.Node().Data)
		child, known := table.children[name]
		if !known {
			child = table.add(name, &node{kind: dottedTable, line: b.line})
		} else if parts.IsLast() || child.kind != dottedTable {
			return redefined(name, child)
		}
		table = child
	}
	return b.fill(table, pair.Value())
}

// fill makes a new node hold a value.
func (b *builder) fill(n *node, value *unstable.Node) (err error) {
	switch value.Kind {
	case unstable.InlineTable:
		n.kind = inlineTable
		for pair := value.Child(); pair != nil && err == nil; pair = pair.Next() {
			err = b.addPair(n, pair)
		}
	case unstable.Array:
		n.kind = array
		for item := value.Child(); item != nil && err == nil; item = item.Next() {
			if item.Kind == unstable.InlineTable {
				b.moveTo(item.Raw.Offset)
			}
			n.items = append(n.items, &node{line: b.line})
			err = b.fill(n.items[len(n.items)-1], item)
		}
	case unstable.String:
		n.kind, n.text = scalar, string(value.Data)
	default:
		n.kind = scalar
		n.text, err = plainForm(value.Data)
	}
	return err
}

// plainForm has the library decode a number, a boolean or a date, and returns it as a flag would have it: 0x10 as 16,
// and 1e3 as 1000.
func plainForm(literal []byte) (string, error) {
	var decoded map[string]any
	if err := toml.Unmarshal(append([]byte("v = "), literal...), &decoded); err != nil {
		return "", err
	}
	if number, ok := decoded["v"].(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64), nil
	}
	return fmt.Sprint(decoded["v"]), nil
}
