package flows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// A column is the place of a role in a table.
type column struct {
	number int    // from 1, or 0 if the table has no such column
	title  string // as written in the header, or ""
	unit   string // as written, or ""

	// A unit that is stated above the header, and where.
	notedUnit string
	notedLine int
}

// in returns the column's cell without the blanks and single quotes around it, or "".
func (c *column) in(cells []string) string {
	if c.number == 0 || c.number > len(cells) {
		return ""
	}
	cell := strings.TrimSpace(cells[c.number-1])
	if cell != "" && cell[0] == '\'' {
		cell = strings.TrimSuffix(cell[1:], "'")
	}
	return cell
}

// A columnSet has a column for each role.
type columnSet [roles]column

// missing returns the required roles that have no column.
func (s *columnSet) missing() (missing []role) {
	for r := range required {
		if s[r].number == 0 {
			missing = append(missing, r)
		}
	}
	return missing
}

// A candidate is a column whose title fits a role.
type candidate struct {
	column
	rank int
	kind string
}

// readHeader gives a column to each role that has none yet, if a title fits. If the titles leave a choice open, it
// takes one and returns the doubt.
func (s *columnSet) readHeader(titles []string) (doubt error) {
	var candidates [roles][]candidate // the likeliest first
	keys := make([]string, len(titles))
	for i, title := range titles {
		keys[i] = titleKey(title)
		isTaken := slices.ContainsFunc(s[:], func(c column) bool { return c.number == i+1 })
		if m, ok := readTitle(title); ok && !isTaken && s[m.role].number == 0 {
			c := candidate{column{number: i + 1, title: strings.TrimSpace(title), unit: m.unit}, m.rank, m.kind}
			candidates[m.role] = append(candidates[m.role], c)
		}
	}
	for _, list := range candidates {
		slices.SortStableFunc(list, func(a, b candidate) int { return a.rank - b.rank })
	}
	// A date may stand for the time. A "day" may not, since it may be a number.
	dates := candidates[dateColumn]
	if s[timeColumn].number == 0 && candidates[timeColumn] == nil && dates != nil && dates[0].rank < firstToolRank {
		candidates[timeColumn], candidates[dateColumn] = dates, nil
	}
	s.pairHosts(candidates[sourceColumn], candidates[destinationColumn])
	s.pairDirections(titles, keys)
	for r, list := range candidates {
		if s[r].number > 0 || list == nil {
			continue
		}
		s[r] = list[0].column
		if role(r) < required && len(list) > 1 && list[0].rank == list[1].rank {
			doubt = cmp.Or(doubt, eitherError(role(r), list[0].column, list[1].column))
		}
		for _, other := range unclearTitles[keys[s[r].number-1]] {
			if i := slices.Index(keys, other); i >= 0 {
				doubt = cmp.Or(doubt, fmt.Errorf("beside %s, it is not clear that %s has all of a flow's bytes: "+
					"name the column with --columns bytes=%d, and add reply=NUMBER if another has the bytes back",
					input.Quote(titles[i]), input.Quote(s[r].title), s[r].number))
			}
		}
	}
	return doubt
}

func eitherError(r role, a, b column) error {
	return fmt.Errorf("both %s and %s may be the %s: choose with --columns %[3]s=%d or --columns %[3]s=%[5]d",
		input.Quote(a.title), input.Quote(b.title), roleNames[r], a.number, b.number)
}

// pairHosts takes the likeliest source that has a destination of its kind, so that src_ip goes with dst_ip and not
// with dst_name. A further pair for IPv6 serves the rows in which the first is empty.
func (s *columnSet) pairHosts(sources, destinations []candidate) {
	for i, src := range sources {
		isAlike := func(c candidate) bool { return c.kind == src.kind }
		at := slices.IndexFunc(destinations, isAlike)
		switch {
		case at < 0:
		case s[sourceColumn].number > 0:
			if strings.Contains(src.kind, "ipv6") {
				s[otherSourceColumn], s[otherDestinationColumn] = src.column, destinations[at].column
				return
			}
		case hasTwin(sources[i:]) || hasTwin(destinations[at:]):
			return
		default:
			s[sourceColumn], s[destinationColumn] = src.column, destinations[at].column
		}
	}
}

// hasTwin reports whether nothing in their titles tells the first candidate from a later one.
func hasTwin(list []candidate) bool {
	isTwin := func(c candidate) bool { return c.rank == list[0].rank && c.kind == list[0].kind }
	return slices.ContainsFunc(list[1:], isTwin)
}

// pairDirections looks for a size in each direction, which goes before their sum.
func (s *columnSet) pairDirections(titles, keys []string) {
	for _, pair := range twoWayTitles {
		at := [2]int{slices.Index(keys, pair[0]), slices.Index(keys, pair[1])}
		if min(at[0], at[1]) < 0 || s[sizeColumn].number > 0 || s[replyColumn].number > 0 {
			continue
		}
		for i, r := range [...]role{sizeColumn, replyColumn} {
			title := strings.TrimSpace(titles[at[i]])
			s[r] = column{number: at[i] + 1, title: title, unit: r.unitIn(titleWords(title))}
		}
	}
}

// addUnit notes a unit that is stated for a role's column, in its title or under it.
func (s *columnSet) addUnit(r role, unit string) error {
	c := &s[r]
	old, other := strings.ToLower(c.unit), strings.ToLower(unit)
	if old != "" && other != "" && (timeUnits[old] != timeUnits[other] || sizeUnits[old] != sizeUnits[other]) {
		return fmt.Errorf("the %s column is said to be both in %s and in %s: correct one", roleNames[r], c.unit, unit)
	}
	c.unit = cmp.Or(c.unit, unit)
	return nil
}
