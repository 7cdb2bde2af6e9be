// Package wording has the pieces of English that messages and reports share: counts with their nouns, lists, and
// the name to suggest in "did you mean".
package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
)

// Count puts a number before the singular or the plural of its noun, as in "1 query" and "1,024 queries".
func Count[N int | int64](n N, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return humanize.Comma(int64(n)) + " " + plural
}

// List joins items as in "a, b and c".
func List(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Fold returns the form of a name in which letter case, dashes, underscores and blanks do not count.
func Fold(name string) string { return separators.Replace(strings.ToLower(name)) }

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// Nearest returns the option that a misspelt name most resembles, by the edit distance of their [Fold] forms.
// A dotted option also matches by its last part, for the cost of one edit, so "mtu" finds "packet.mtu".
// The first option wins a tie. Without options, Nearest returns "".
func Nearest(name string, options []string) string {
	if len(options) == 0 {
		return ""
	}
	name = Fold(fmt.Sprintf("%.200s", name)) // the distance takes time in proportion to the length
	distance := func(option string) int {
		option = Fold(option)
		lastPart := option[strings.LastIndex(option, ".")+1:]
		return min(levenshtein.ComputeDistance(name, option), 1+levenshtein.ComputeDistance(name, lastPart))
	}
	return slices.MinFunc(options, func(a, b string) int { return distance(a) - distance(b) })
}
