package document

import (
	"regexp"
	"strings"
)

// namePart matches a name up to and including its next separators, after which a line may break. The names are paths,
// keys with values, and C++ functions. A point or a colon before a digit is none, so that numbers stay whole.
var namePart = regexp.MustCompile(`(?s)(?:[.:]\d|[^./\\_:=,<])*(?:[./\\_:=,<]+|$)`)

// nameParts splits a text at the places other than spaces where a line may break.
func nameParts(text string) []string { return namePart.FindAllString(text, -1) }

// Fold breaks a text into lines for which fits is true. It breaks at spaces, within a word that is too long after the
// separators of a name, and failing that anywhere. It returns at least one line.
func Fold(text string, fits func(line string) bool) []string {
	splits := []func(string) []string{
		func(text string) []string { return strings.SplitAfter(text, " ") },
		nameParts,
		func(text string) []string { return strings.Split(text, "") },
	}
	lines := []string{""}
	var add func(piece string, level int)
	add = func(piece string, level int) {
		switch last := &lines[len(lines)-1]; {
		case fits(strings.TrimRight(*last+piece, " ")):
			*last += piece
		case level == len(splits) || fits(strings.TrimRight(piece, " ")):
			*last = strings.TrimRight(*last, " ")
			lines = append(lines, piece)
		default:
			for _, part := range splits[level](piece) {
				add(part, level+1)
			}
		}
	}
	add(text, 0)
	return lines
}
