package diagram

import (
	"strings"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
)

// Sizes of text.
const (
	titleSize = 13
	noteSize  = 9
	nameSize  = 7
)

// The most characters that are shown.
const (
	maxTitle = 120
	maxName  = 48
)

// A typeface is Liberation Sans, which has the widths of Arial and Helvetica.
type typeface struct{ font *opentype.Font }

func newTypeface() (typeface, error) {
	f, err := opentype.Parse(liberationsansregular.TTF)
	return typeface{f}, err
}

func (t typeface) face(size float64) font.Face {
	return font.Face{Font: font.Font{Variant: "Sans", Size: font.Length(size)}, Face: t.font}
}

// width returns the width of text in points. It allows a full em for a letter that the font lacks, since an SVG viewer
// will find that letter in another font.
func (t typeface) width(text string, size float64) float64 {
	face, lacking := t.face(size), 0.0
	known := strings.Map(func(r rune) rune {
		if glyph, err := t.font.GlyphIndex(nil, r); glyph == 0 || err != nil {
			lacking++
			return -1
		}
		return r
	}, text)
	return face.Width(known).Points() + lacking*size
}

// widest returns the greatest width among some names.
func (t typeface) widest(names []string) (width float64) {
	for _, name := range names {
		width = max(width, t.width(name, nameSize))
	}
	return width
}

// shorten splits the names into their common prefix, which ends before a number or a word, and the rests. It returns ""
// and nil if there is no such prefix.
func shorten(names []string) (prefix string, rests []string) {
	prefix = names[0]
	for _, name := range names {
		for len(prefix) > 0 && (prefix == name || !strings.HasPrefix(name, prefix)) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	prefix = strings.TrimRight(strings.ToValidUTF8(prefix, ""), "0123456789")
	for _, name := range names {
		if !unicode.IsDigit([]rune(name[len(prefix):] + " ")[0]) {
			prefix = prefix[:strings.LastIndexAny(prefix, " -_;:/.")+1]
		}
	}
	if prefix == "" {
		return "", nil
	}
	for _, name := range names {
		rests = append(rests, name[len(prefix):])
	}
	return prefix, rests
}
