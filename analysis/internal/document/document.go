// Package document lays out sentences, tables and pictures, for a terminal or as one HTML page.
// Text may come from a user's files, so it is escaped in HTML, and the control characters of headings,
// sentences and tables are removed. document.go has the types and the terminal's layout,
// page.go with page.html the HTML, and fold.go the places where a long name may break.
package document

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Section is a heading and its parts, which are shown in the order of the fields. Any field may be empty.
type Section struct {
	Heading   string
	Sentences []string
	Verbatim  string // lines that are already laid out
	Tables    []Table
	Pictures  []Picture // only on a page
}

// A Table has its first Labels columns aligned left, and the others aligned right. A table without rows is left out.
type Table struct {
	Caption string
	Header  []string
	Labels  int
	Rows    [][]string
	// IsCollapsed has a page show only the caption until the reader opens it.
	IsCollapsed bool
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// A Picture is an SVG, with another layout of the same for narrow screens.
type Picture struct {
	Caption        string
	SVG, NarrowSVG []byte
}

// Printable replaces with spaces the control characters, which could steer a terminal, and the characters
// that XML cannot hold.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, text)
}

// Shortened is like [Printable], and also replaces the middle of a text of more than most characters with an ellipsis.
func Shortened(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most/2]) + "…" + string(runes[len(runes)-(most-1)/2:])
	}
	return Printable(text)
}

const lineWidth = 100

// Text lays sections out for a terminal.
func Text(sections ...Section) string {
	var blocks []string
	for _, s := range sections {
		var lead strings.Builder
		if s.Heading != "" {
			heading := Printable(s.Heading)
			lead.WriteString(heading + "\n" + strings.Repeat("-", utf8.RuneCountInString(heading)) + "\n")
		}
		for _, sentence := range s.Sentences {
			lead.WriteString(Wrap(Printable(sentence), 0, 2))
		}
		lead.WriteString(s.Verbatim)
		if lead.Len() > 0 {
			blocks = append(blocks, lead.String())
		}
		for _, t := range s.Tables {
			if len(t.Rows) > 0 {
				blocks = append(blocks, t.text())
			}
		}
	}
	return strings.Join(blocks, "\n")
}

// Wrap breaks a sentence into lines of at most 100 columns. The first line is taken to start at column, and the later
// lines are indented by indent.
func Wrap(sentence string, column, indent int) string {
	var text strings.Builder
	for i, word := range strings.Fields(sentence) {
		switch length := utf8.RuneCountInString(word); {
		case i == 0:
			column += length
		case column+1+length > lineWidth:
			text.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent + length
		default:
			text.WriteString(" ")
			column += 1 + length
		}
		text.WriteString(word)
	}
	return text.String() + "\n"
}

// maxHeader is the most characters of a column's header in one line of a terminal.
const maxHeader = 24

// headerLines returns the header as rows. A long cell, such as a run's name, is folded, and all end in the last row.
func (t *Table) headerLines() (rows [][]string) {
	for column, cell := range t.Header {
		lines := Fold(cell, func(line string) bool { return utf8.RuneCountInString(line) <= maxHeader })
		for len(rows) < len(lines) {
			rows = slices.Insert(rows, 0, make([]string, len(t.Header)))
		}
		for i, line := range lines {
			rows[len(rows)-len(lines)+i][column] = line
		}
	}
	return rows
}

func (t *Table) text() string {
	rows, widths := append(t.headerLines(), t.Rows...), make([]int, len(t.Header))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	if t.Caption != "" {
		text.WriteString(Printable(t.Caption) + ":\n")
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			if padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell)); i < t.Labels {
				line += "  " + Printable(cell) + padding
			} else {
				line += "  " + padding + Printable(cell)
			}
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}
