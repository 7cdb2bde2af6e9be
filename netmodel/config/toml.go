package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/vefkit/vefkit/vef/support/textfile"
)

// Limits on a TOML file. Decoding takes time in the square of a table's keys, and memory in that of the depth.
const (
	maxFileMiB   = 4
	maxNames     = 50_000 // each part of a dotted key is one
	maxNameBytes = 256
	maxDepth     = 32 // of a key's parts, and the brackets in its value
)

// ReadEntries returns the keys of a TOML file, in its order, whether or not they are a Config's.
// The file may be compressed with gzip or zstd, and may be UTF-16.
func ReadEntries(path string) ([]Entry, error) {
	text, err := textfile.Read(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	return parseEntries([]byte(text), path)
}

func parseEntries(text []byte, path string) ([]Entry, error) {
	lines, err := findLines(text, path)
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	if err := toml.Unmarshal(text, &tree); err != nil {
		at := Entry{File: path}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, _ = syntax.Position()
		}
		return nil, at.Errorf(`%w (a line looks like: rate = "100Gbps", with quotes around names and quantities)`, err)
	}
	entries := flatten(nil, Entry{File: path}, tree, lines)
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Line, b.Line) })
	seen := map[string]bool{}
	for _, e := range entries {
		if seen[e.Key] {
			return nil, e.Errorf("%s is given twice: keep one", e.Key)
		}
		seen[e.Key] = true
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: the file sets no key: copy it again, or leave it out", path)
	}
	return entries, nil
}

func subKey(key, name string) string {
	return strings.TrimPrefix(key+"."+normalKey(name), ".")
}

// flatten appends the leaves of a decoded value, whose key and place are those of at.
func flatten(entries []Entry, at Entry, value any, lines map[string]int) []Entry {
	at.Line = cmp.Or(lines[at.Key], at.Line)
	within := func(name string, value any) {
		child := at
		child.Key = subKey(at.Key, name)
		entries = flatten(entries, child, value, lines)
	}
	if table, ok := value.(map[string]any); ok {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			within(name, table[name])
		}
		return entries
	}
	list, _ := value.([]any)
	if len(list) == 0 || slices.ContainsFunc(list, func(item any) bool { _, isTable := item.(map[string]any); return !isTable }) {
		return append(entries, at.with(value))
	}
	for i, table := range list {
		within(strconv.Itoa(i), table)
	}
	return entries
}

func (e Entry) with(value any) Entry {
	switch v := value.(type) {
	case []any:
		items, texts := make([]Entry, len(v)), make([]string, len(v))
		for i := range v {
			items[i] = e.with(v[i])
			texts[i] = items[i].Value
		}
		e.Items, e.Value = items, strings.Join(texts, ",")
	case float64:
		e.Value = strconv.FormatFloat(v, 'f', -1, 64)
	default:
		e.Value = fmt.Sprint(v)
	}
	return e
}

// findLines returns the line of each key, but for those within braces, and checks the
// limits. It leaves faults of syntax to the decoder.
func findLines(text []byte, path string) (map[string]int, error) {
	var parser unstable.Parser
	lines, arrays, table := map[string]int{}, map[string]int{}, ""
	line, counted, total := 1, uint32(0), 0
	for parser.Reset(text); parser.NextExpression(); {
		node, key := parser.Expression(), ""
		first := node.Key()
		first.Next()
		start := first.Node().Raw.Offset // a key is on one line
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		if err := measure(node, 0, &total); err != nil {
			return nil, Entry{File: path, Line: line}.Errorf("%w, which is the limit: check that it is the right file", err)
		}
		if node.Kind == unstable.KeyValue {
			key = table
		}
		for names := node.Key(); names.Next(); {
			key = subKey(key, string(names.Node().Data))
			if node.Kind == unstable.ArrayTable && names.IsLast() {
				arrays[key]++
			}
			if tables := arrays[key]; tables > 0 {
				key = subKey(key, strconv.Itoa(tables-1))
			}
		}
		lines[key] = line
		if node.Kind != unstable.KeyValue {
			table = key
		}
	}
	return lines, nil
}

// measure adds the names within a node to a count, and says which limit they pass, if any.
func measure(node *unstable.Node, depth int, names *int) error {
	for child := node.Child(); child != nil; child = child.Next() {
		if child.Kind == unstable.Key {
			*names++
			depth++
		}
		switch {
		case *names > maxNames:
			return fmt.Errorf("the file has over %d keys", maxNames)
		case depth > maxDepth:
			return fmt.Errorf("keys or lists are nested over %d deep", maxDepth)
		case child.Kind == unstable.Key && len(child.Data) > maxNameBytes:
			return fmt.Errorf("a key has over %d bytes", maxNameBytes)
		}
		if err := measure(child, depth+1, names); err != nil {
			return err
		}
	}
	return nil
}
