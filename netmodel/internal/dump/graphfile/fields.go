package graphfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// anySeparator has what separates the fields of a list without a header. A run of these counts as one.
const anySeparator = " ,;"

// A field is a name or a value in a line of an edge list.
type field struct {
	text     string
	isQuoted bool
}

// split appends the fields of a line, up to its comment. A field is in quotes, which are doubled inside it; or is one
// of Python's tuples or dictionaries; or is bare. With one separator, fields may be empty and may hold blanks.
func split(fields []field, line, separators string) ([]field, error) {
	padding, rest := separators, line
	if len(separators) == 1 {
		padding = " "
	}
	for {
		rest = strings.TrimLeft(rest, padding)
		if rest == "" || isComment(line, len(line)-len(rest), separators) {
			return fields, nil
		}
		f, size := cutField(rest, separators)
		rest = rest[size:]
		if len(separators) == 1 {
			rest = strings.TrimLeft(rest, padding)
		}
		if rest != "" && rest[0] != '#' && strings.IndexByte(separators, rest[0]) < 0 {
			return fields, fmt.Errorf("the quotes in %s do not enclose a name: "+
				"put one at each end, and double any inside", scan.Quote(line))
		}
		f.text = scan.Clean(f.text)
		if f.text != "" || len(separators) == 1 {
			fields = append(fields, f)
		}
		if rest == "" || rest[0] == '#' {
			return fields, nil
		}
		rest = rest[1:]
	}
}

// isComment reports whether a comment starts at text[i]. In a table it needs a blank before it and no digit after it,
// since a spreadsheet does not quote cells such as "Switch #1" and "#REF!".
func isComment(text string, i int, separators string) bool {
	if text[i] != '#' || i == 0 || len(separators) > 1 {
		return text[i] == '#'
	}
	return text[i-1] == ' ' && (i+1 == len(text) || text[i+1] < '0' || text[i+1] > '9')
}

// cutField returns the field that text starts with, and its size in bytes. That is 0 if a quote is not closed.
func cutField(text, separators string) (f field, size int) {
	switch text[0] {
	case '"':
		for i := 1; i < len(text); i++ {
			if strings.HasPrefix(text[i:], `""`) {
				i++
			} else if text[i] == '"' {
				return field{strings.ReplaceAll(text[1:i], `""`, `"`), true}, i + 1
			}
		}
		return field{}, 0
	case '{':
		if end := strings.LastIndexByte(text, '}'); end > 0 {
			return field{text: text[:end+1]}, end + 1
		}
		return field{text: text}, len(text) // a dictionary that is cut off
	case '(':
		if end := tupleSize(text); end > 0 && (end == len(text) || strings.Contains(separators, text[end:end+1])) {
			return field{text: text[:end]}, end
		}
	}
	for size < len(text) && text[size] != '"' && strings.IndexByte(separators, text[size]) < 0 &&
		(size == 0 || !isComment(text, size, separators)) {
		size++
	}
	return field{text: text[:size]}, size
}

// tupleSize returns the length of the parentheses that text starts with, or 0.
func tupleSize(text string) int {
	const longest = 256 // which keeps a line of opening parentheses from taking quadratic time
	depth := 0
	for i := range min(len(text), longest) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return 0
}

// EdgeListName returns a name as an edge list must have it, which is in quotes if it could be taken for anything else.
func EdgeListName(name string) string {
	name = scan.Clean(name)
	if strings.ContainsAny(name, anySeparator+`"#({`) || strings.IndexAny(name, "=:%") == 0 ||
		strings.EqualFold(name, "hosts") || isQuantity(name) || isArrow(name) || scan.MayBePrompt(name+" ") {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

// isQuantity reports whether a word is a rate or a delay with its unit.
func isQuantity(word string) bool {
	return word != "" && word[0] <= '9' && word[len(word)-1] > '9' && scan.ParseQuantity(word).HasUnit()
}

// isArrow reports whether a word is what people write between the two ends of a cable.
func isArrow(word string) bool {
	return slices.Contains([]string{"-", "--", "---", "->", "-->", "<->", "<-->", "↔", "→"}, word)
}
