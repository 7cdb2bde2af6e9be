package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/vefkit/vefkit/netmodel/internal/textfile"
)

// An Entry is a key and its value, as text.
type Entry struct {
	// Key is dotted and in lower case. The tables of an array are numbered from 0.
	Key string
	// Value has commas between the items of a list.
	Value string
	// Items is nil unless the value is a list.
	Items []Entry
	// File and Line say where it was written, if in a file. Its paths are relative to that.
	File string
	Line int
}

// Path returns the value as a path from the working folder.
func (e Entry) Path() string {
	if e.File == "" || filepath.IsAbs(e.Value) {
		return e.Value
	}
	return filepath.Join(filepath.Dir(e.File), e.Value)
}

// Errorf returns an error that starts with the entry's place, if it has one.
func (e Entry) Errorf(format string, args ...any) error {
	switch err := fmt.Errorf(format, args...); {
	case e.File == "":
		return err
	case e.Line == 0:
		return fmt.Errorf("%s: %w", e.File, err)
	default:
		return fmt.Errorf("%s:%d: %w", e.File, e.Line, err)
	}
}

const maxFileBytes = 64 << 20

// ReadEntries returns those of any TOML file, in its order.
func ReadEntries(path string) ([]Entry, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return parseEntries([]byte(text), path)
}

func parseEntries(text []byte, path string) ([]Entry, error) {
	var tree map[string]any
	if err := toml.Unmarshal(text, &tree); err != nil {
		at := Entry{File: path}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, _ = syntax.Position()
		}
		return nil, at.Errorf(`%w (a line looks like: rate = "100Gbps", with quotes around names and quantities)`, err)
	}
	lines := findLines(text)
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

// findLines returns the line of each key of a valid file, but for those within braces.
func findLines(text []byte) map[string]int {
	var parser unstable.Parser
	lines, arrays, table := map[string]int{}, map[string]int{}, ""
	line, counted := 1, uint32(0)
	for parser.Reset(text); parser.NextExpression(); {
		node, key := parser.Expression(), ""
		if node.Kind == unstable.KeyValue {
			key = table
		}
		for names := node.Key(); names.Next(); {
			name := names.Node()
			line, counted = line+strings.Count(string(text[counted:name.Raw.Offset]), "\n"), name.Raw.Offset
			if key = subKey(key, string(name.Data)); node.Kind == unstable.ArrayTable && names.IsLast() {
				arrays[key]++
			}
			if tables := arrays[key]; tables > 0 {
				key = subKey(key, strconv.Itoa(tables-1))
			}
		}
		if lines[key] = line; node.Kind != unstable.KeyValue {
			table = key
		}
	}
	return lines
}
