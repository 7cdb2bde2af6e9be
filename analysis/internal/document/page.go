package document

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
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
	source := func(svg []byte) template.URL {
		return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
	}
	page, err := template.New("page").Funcs(template.FuncMap{"source": source}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{"Title": title, "Footer": footer, "Chapters": chapters})
}
