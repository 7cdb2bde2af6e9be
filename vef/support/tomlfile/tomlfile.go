// Package tomlfile reads a TOML file as a flat list of dotted keys, each with its value and its line. It knows no
// schema: the readers of fabrics, studies and workload mixes check the keys, and refuse one with [Entry.Errorf].
// Letter case does not count in a key.
package tomlfile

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

	"github.com/vefkit/vefkit/vef/support/textfile"
)

// A Document is the content of a TOML file, in the order of its lines.
type Document struct {
	// Entries holds every key that has a value. There is at least one, and no key occurs twice.
	Entries []Entry
	// Tables holds the key and the place of every table, including empty ones and each table of an array.
	Tables []Entry
}

// Read parses the file at path, which [textfile.Read] reads with a limit of maxMiB.
func Read(path string, maxMiB int) (Document, error) {
	text, err := textfile.Read(path, maxMiB)
	if err != nil {
		return Document{}, err
	}
	return Parse([]byte(text), path)
}

// Parse parses TOML text, of which path is the name in entries and errors.
// An error of syntax wraps a [*toml.DecodeError].
func Parse(text []byte, path string) (Document, error) {
	root, err := findLines(text, path)
	if err != nil {
		return Document{}, err
	}
	var tree map[string]any
	if err := toml.Unmarshal(text, &tree); err != nil {
		at := Entry{File: path}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, _ = syntax.Position()
		}
		return Document{}, at.Errorf("%w (%s)", err, syntaxRemedy(text, at.Line))
	}
	w := walker{path: path, given: map[string]int{}}
	if err := w.table("", tree, root); err != nil {
		return Document{}, err
	}
	if len(w.Entries) == 0 {
		return Document{}, fmt.Errorf("%s: the file sets no key: copy it again, or leave it out", path)
	}
	byLine := func(a, b Entry) int { return cmp.Compare(a.Line, b.Line) }
	slices.SortStableFunc(w.Entries, byLine)
	slices.SortStableFunc(w.Tables, byLine)
	return w.Document, nil
}

// syntaxRemedy returns the advice for an error of syntax on a line. Text pasted from a web page or a word processor
// has characters that look right, and of which the decoder's message shows only the first byte.
func syntaxRemedy(text []byte, number int) string {
	for line := range bytes.Lines(text) {
		number--
		switch {
		case number != 0:
		case bytes.ContainsRune(line, '\u00a0'):
			return "the line has a no-break space: type a plain one"
		case bytes.ContainsAny(line, "“”‘’"):
			return `the line has curly quotes: type straight ones, as in rate = "100Gbps"`
		}
	}
	return `a line looks like: rate = "100Gbps", with quotes around names and quantities`
}

// A walker flattens the decoded values into a Document. It descends the tree of their lines in step with them.
type walker struct {
	Document
	path  string
	given map[string]int // the line of each value and each array of tables, by key
}

// table walks the keys of a table. prefix is the table's own key and a dot, or "" at the root.
func (w *walker) table(prefix string, table map[string]any, lines *lineTree) error {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := prefix + strings.ToLower(strings.TrimSpace(name))
		if err := w.value(key, table[name], lines.child(name, lines.line)); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) value(key string, value any, lines *lineTree) error {
	at := Entry{Key: key, File: w.path, Line: lines.line}
	if table, ok := value.(map[string]any); ok {
		w.Tables = append(w.Tables, at)
		return w.table(key+".", table, lines)
	}
	// TOML lets rate and Rate, or [[job]] and [[Job]], stand side by side. Here they would have the same keys.
	if other, ok := w.given[key]; ok {
		first := min(other, at.Line)
		at.Line = max(other, at.Line)
		return at.Errorf("%s is given twice, here and in another spelling on line %d: keep one", key, first)
	}
	w.given[key] = at.Line
	if list, _ := value.([]any); len(list) > 0 && !slices.ContainsFunc(list, isNotTable) {
		for i, table := range list {
			index := strconv.Itoa(i)
			if err := w.value(key+"."+index, table, lines.child(index, lines.line)); err != nil {
				return err
			}
		}
		return nil
	}
	entry, err := at.withValue(value)
	w.Entries = append(w.Entries, entry)
	return err
}

func isNotTable(value any) bool {
	_, isTable := value.(map[string]any)
	return !isTable
}

// withValue returns e with the text of a decoded value.
func (e Entry) withValue(value any) (Entry, error) {
	switch value := value.(type) {
	case map[string]any:
		return e, e.Errorf("%s lists a table among other values: list only values, or only tables", e.Key)
	case []any:
		items, texts := make([]Entry, len(value)), make([]string, len(value))
		for i := range value {
			item, err := e.withValue(value[i])
			if err != nil {
				return e, err
			}
			items[i], texts[i] = item, item.Value
		}
		e.Items, e.Value = items, strings.Join(texts, ",")
	case float64:
		e.Value = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		e.Value = fmt.Sprint(value)
	}
	return e, nil
}
