package document

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

//go:embed page.html
var pageTemplate string

// A Chapter is some sections under a title.
type Chapter struct {
	Title    string
	Sections []Section
}

// WritePage writes one HTML page that has no script and loads nothing.
func WritePage(w io.Writer, title, footer string, chapters []Chapter) error {
	// As an image, an SVG can neither run anything nor meddle with the page's styles.
	encoded := func(svg []byte) string { return "data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg) }
	page, err := template.New("page").Funcs(template.FuncMap{
		"source":     func(svg []byte) template.URL { return template.URL(encoded(svg)) },
		"sourceSet":  func(svg []byte) template.Srcset { return template.Srcset(encoded(svg)) },
		"layOut":     layOut,
		"paragraphs": paragraphs,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var text strings.Builder
	if err := page.Execute(&text, map[string]any{"Title": title, "Footer": footer, "Chapters": chapters}); err != nil {
		return err
	}
	// The template's escaping lets control characters and invalid UTF-8 through, which HTML does not allow.
	lines := strings.Split(text.String(), "\n")
	for i := range lines {
		lines[i] = Printable(lines[i])
	}
	_, err = io.WriteString(w, strings.Join(lines, "\n"))
	return err
}

// A pageTable is a Table as page.html needs it.
type pageTable struct {
	Header []pageCell
	Rows   [][]pageCell
	// MinWidth is the width in characters below which the columns do not fit side by side. The page then folds the
	// header and every row into several lines, all in the same way.
	MinWidth int
}

type pageCell struct {
	Parts []string // the text, split where it may break
	Class string   // of "label" and "wraps", those that apply
	Width int      // of its column in a folded row, in characters
	Least int      // the width to which it may shrink if it wraps, and otherwise 0
}

// Widths in characters.
const (
	wrappedWidth = 11  // to which a cell that wraps may shrink
	longestWord  = 17  // that such a cell keeps whole, by shrinking less
	maxFigure    = 24  // of a cell that is not a label, and never wraps
	wholeLine    = 200 // fills a line of any folded row
)

// wrap lets a cell wrap.
func (c *pageCell) wrap(text string) {
	c.Parts, c.Class, c.Least = nameParts(text), strings.TrimSpace(c.Class+" wraps"), wrappedWidth
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(c.Parts, " "), "-", " ")) {
		if length := utf8.RuneCountInString(word); length <= longestWord {
			c.Least = max(c.Least, length)
		}
	}
}

// layOut decides which cells of a table may wrap: long labels and headers, and any text too long to be a figure.
func layOut(t Table) pageTable {
	rows := append([][]string{t.Header}, t.Rows...)
	cells, minWidth := make([][]pageCell, len(rows)), 0
	for column := range t.Header {
		isLabel := column < t.Labels
		width, longest, total := 0, 0, 0 // longest and total are of the texts below the header
		for i, row := range rows {
			text := ""
			if column < len(row) {
				text = row[column]
			}
			cell, length := pageCell{Parts: []string{text}}, utf8.RuneCountInString(text)
			if i > 0 {
				longest, total = max(longest, length), total+length
			}
			if isLabel {
				cell.Class = "label"
			}
			if length > maxFigure || length > wrappedWidth && (i == 0 || isLabel) {
				cell.wrap(text)
				length = cell.Least
			}
			cells[i], width = append(cells[i], cell), max(width, length)
		}
		minWidth += width + 1 // with the padding
		if column == 0 && longest > wrappedWidth || total > maxFigure*len(t.Rows) {
			width = wholeLine
		}
		for i := range cells {
			cells[i][column].Width = width
		}
	}
	return pageTable{Header: cells[0], Rows: cells[1:], MinWidth: minWidth}
}

// A paragraph is a line of verbatim text, and the column at which it goes on if the screen is too narrow for it.
type paragraph struct {
	Text   string
	Indent int
}

// lead matches a line's indentation, or its short label with the spaces that align the text after it.
var lead = regexp.MustCompile(`^(?: +|.{1,16}?  +)`)

// paragraphs splits verbatim text into lines, and joins to a labelled line those that a terminal's width broke off it.
func paragraphs(verbatim string) (all []paragraph) {
	isLabelled, column := false, 0 // of the last paragraph
	for line := range strings.Lines(verbatim) {
		line = strings.TrimSuffix(line, "\n")
		indent, isIndented := utf8.RuneCountInString(lead.FindString(line)), strings.HasPrefix(line, " ")
		switch {
		case isLabelled && isIndented && indent == column:
			all[len(all)-1].Text += line[indent-1:]
			continue
		case indent == 0 && column > 0 && strings.HasPrefix(line[min(column-1, len(line)):], " "):
			indent = column // the label fills its column
		}
		column = indent
		all, isLabelled = append(all, paragraph{line, indent}), !isIndented
	}
	return all
}
