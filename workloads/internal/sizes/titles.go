package sizes

import (
	"regexp"
	"slices"
	"strings"
)

// A role is what a column holds, by its title.
type role uint8

const (
	unknownRole role = iota
	rowNumbers
	sizeRole

	// The kinds of probability, the most telling first.
	cumulative    // P(size <= x)
	complementary // P(size > x)
	probability   // of an unstated kind, and so taken to be cumulative
	mass          // P(size = x)
	counts        // of each size
)

func (r role) isProbability() bool { return r >= cumulative }

const sizeWords = "size length len sz"

var (
	complementTitle = regexp.MustCompile(`(?i)^\W*(1|100)\s*[-−]\s*\pL|\b(p|pr|prob)\s*[(\[].*[>≥]`)
	cumulativeTitle = regexp.MustCompile(`(?i)\b(p|pr|prob)\s*[(\[].*[<≤]|\bf\(x\)`)
	cumulativeWord  = regexp.MustCompile(`(?i)^(ac)?cum`)
	weightedTitle   = regexp.MustCompile(
		`(?i)(fraction|share|percent(age)?|%)[ _]of[ _]((all|total|the)[ _])?bytes|(byte|size)s?[ _-]weighted`)
)

func mentionsBytes(title string) bool { return strings.Contains(strings.ToLower(title), "byte") }

func roleOf(title string) role {
	words := wordsOf(title)
	has := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return isAmong(word, list) })
	}
	switch {
	case has("ccdf complementary survival exceedance") || complementTitle.MatchString(title):
		return complementary
	case has("cdf ecdf") || cumulativeTitle.MatchString(title),
		slices.ContainsFunc(words, cumulativeWord.MatchString):
		return cumulative
	case has("pdf pmf density mass"):
		return mass
	case has("probability probabilities prob p pr fraction frac percent percentage pct percentile quantile share "+
		"proportion") || title == "%":
		return probability
	case has(sizeWords) || slices.ContainsFunc(words, func(word string) bool { _, ok := unitNamed(word); return ok }):
		return sizeRole
	case has("count frequency freq occurrence"):
		return counts
	case title == "" || has("unnamed index idx row id"):
		return rowNumbers
	}
	return unknownRole
}

// findHeader returns the note that has the titles of the columns, or else a row without cells. first is the first row
// of numbers. A line of titles is the last that names most of the two columns, and a comment must name both.
func findHeader(notes []row, first row) (header row) {
	best := 0
	for _, note := range notes {
		var hasSize, hasProbability bool
		for _, title := range note.cells {
			role := roleOf(title)
			hasSize, hasProbability = hasSize || role == sizeRole, hasProbability || role.isProbability()
		}
		score := 1
		switch missing := len(first.cells) - len(note.cells); {
		case note.line >= first.line, len(note.cells) < 2, missing > 1, missing < 0 && note.separator == ' ':
			continue
		case hasSize && hasProbability && isUnitsRow(note):
			score = 2
		case hasSize && hasProbability && note.comment:
			score = 3
		case hasSize && hasProbability:
			score = 4
		case note.comment, note.separator != first.separator && note.separator != '\t', isUnitsRow(note):
			continue
		case note.separator == ' ' && (roleOf(note.cells[0]).isProbability() || roleOf(note.cells[1]) == sizeRole):
			continue // a heading such as "Hadoop sizes" must not swap the columns
		}
		if score >= best {
			header, best = note, score
		}
	}
	return header
}
