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

	"github.com/vefkit/vefkit/vef/support/textfile"
)

// A Document is the content of a TOML file, in the order of its lines.
type Document struct {
	// Entries holds every key that has a value. There is at least one, and no key occurs twice.
	Entries []Entry
	// Tables holds the key and the place of every table, including empty ones and each table of an array.
	Tables []Entry
}

// ErrSyntax is wrapped by the error for a file that is not TOML.
var ErrSyntax = errors.New("not TOML")

// Read parses the file at path, which [textfile.ReadLongLines] reads with a limit of maxMiB.
func Read(path string, maxMiB int) (Document, error) {
	text, err := textfile.ReadLongLines(path, maxMiB, MaxLineMiB)
	if err != nil {
		return Document{}, err
	}
	return Parse([]byte(text), path)
}

// Parse parses TOML text, of which path is the name in entries and errors. Its time is linear in the text.
func Parse(text []byte, path string) (Document, error) {
	if err := checkLimits(text, path); err != nil {
		return Document{}, err
	}
	root, line, err := buildTree(text)
	if err != nil {
		at := Entry{File: path, Line: line}
		return Document{}, at.Errorf("%w (%s)%.0w", err, syntaxRemedy(text, line), ErrSyntax)
	}
	w := walker{path: path, given: map[string]int{}}
	if err := w.table("", root); err != nil {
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

// A walker flattens a tree into a Document.
type walker struct {
	Document
	path  string
	given map[string]int // the line of each value and each array of tables, by key
}

// table walks the keys of a table. prefix is the table's own key and a dot, or "" at the root.
func (w *walker) table(prefix string, table *node) error {
	byLineAndName := func(a, b string) int {
		return cmp.Or(cmp.Compare(table.children[a].line, table.children[b].line), cmp.Compare(a, b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(table.children), byLineAndName) {
		if err := w.value(prefix+strings.ToLower(strings.TrimSpace(name)), table.children[name]); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) value(key string, value *node) error {
	at := Entry{Key: key, File: w.path, Line: value.line}
	if value.isTable() {
		w.Tables = append(w.Tables, at)
		return w.table(key+".", value)
	}
	// TOML lets rate and Rate, or [[job]] and [[Job]], stand side by side. Here they would have the same keys.
	if other, ok := w.given[key]; ok {
		first := min(other, at.Line)
		at.Line = max(other, at.Line)
		return at.Errorf("%s is given twice, here and in another spelling on line %d: keep one", key, first)
	}
	w.given[key] = at.Line
	if len(value.items) > 0 && !slices.ContainsFunc(value.items, func(n *node) bool { return !n.isTable() }) {
		for i, table := range value.items {
			if err := w.value(key+"."+strconv.Itoa(i), table); err != nil {
				return err
			}
		}
		return nil
	}
	entry, err := at.withValue(value)
	w.Entries = append(w.Entries, entry)
	return err
}

// withValue returns e with the text of a scalar or of an array of those.
func (e Entry) withValue(value *node) (Entry, error) {
	if value.isTable() {
		return e, e.Errorf("%s lists a table among other values: list only values, or only tables", e.Key)
	}
	if value.kind == scalar {
		e.Value = value.text
		return e, nil
	}
	items, texts := make([]Entry, len(value.items)), make([]string, len(value.items))
	for i := range items {
		item, err := e.withValue(value.items[i])
		if err != nil {
			return e, err
		}
		items[i], texts[i] = item, item.Value
	}
	e.Items, e.Value = items, strings.Join(texts, ",")
	return e, nil
}
