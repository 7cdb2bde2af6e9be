package flows

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// ColumnsHint tells how to give --columns.
const ColumnsHint = "name the columns in their order, as in --columns id,src,dst,bytes,time_ns, " +
	"or by number or title, as in --columns time_us=5,src=2,dst=3,bytes=4"

// Columns are a list's columns as the user has named them. The zero value names none.
type Columns struct {
	given columnSet // each by its number or else by its title
	keys  []string  // of the names, if they were listed in the columns' order
	named columnSet // the columns of such a list by their names, for a header that has those
}

// ParseColumns reads the value of --columns: names in the columns' order, or items of the form name=number or
// name=title. A name is anything that a header may have.
func ParseColumns(text string) (c Columns, err error) {
	items := splitItems(text)
	mark := "="
	if !strings.Contains(text, mark) && !slices.ContainsFunc(items, lacksColon) {
		mark = ":"
	}
	switch {
	case text == "":
	case strings.Contains(text, mark):
		for i := 0; i < len(items) && err == nil; i++ {
			name, place, _ := strings.Cut(items[i], mark)
			err = c.assign(name, place)
		}
	default:
		err = c.list(items)
	}
	if err != nil {
		return c, fmt.Errorf("--columns is %q, but %w: %s", text, err, ColumnsHint)
	}
	return c, nil
}

func lacksColon(item string) bool { return !strings.Contains(item, ":") }

// splitItems splits at commas, or failing those at semicolons, or at blanks unless they are within one title.
func splitItems(text string) []string {
	switch {
	case strings.Contains(text, ","):
		return strings.Split(text, ",")
	case strings.Contains(text, ";") || strings.Count(text, "=") == 1:
		return strings.Split(text, ";")
	}
	return strings.Fields(text)
}

// list takes names in the columns' order. Four that say little are the titles or numbers of the required columns.
func (c *Columns) list(names []string) error {
	for i, name := range names {
		c.keys = append(c.keys, titleKey(name))
		if m, ok := readName(name); ok && m.role == replyColumn {
			c.given[replyColumn] = column{number: i + 1, unit: m.unit}
		}
	}
	if c.given.readHeader(names) != nil {
		return fmt.Errorf("has two names for the same column")
	}
	if c.arePlaces() {
		*c = Columns{}
		for r, place := range names {
			if err := c.assign(roleNames[r], place); err != nil {
				return err
			}
		}
		return nil
	}
	for _, r := range c.given.missing() {
		if r != sizeColumn || c.place("packets") == 0 {
			return fmt.Errorf("names no column for the %s", roleNames[r])
		}
	}
	c.named = c.given
	for r := range c.given {
		c.given[r].title, c.named[r].number = "", 0
	}
	return nil
}

// arePlaces reports whether a list is like "When,From,To,Amount" or "5,2,3,4": it has four items, of which at most two
// name a role, and those in the usual order.
func (c *Columns) arePlaces() bool {
	for r := range required {
		if number := c.given[r].number; number != 0 && number != int(r)+1 {
			return false
		}
	}
	return len(c.keys) == int(required) && len(c.given.missing()) >= 2 && !slices.Contains(c.keys, "")
}

// assign gives a role its column. The two may be written the other way round, as in When=time.
func (c *Columns) assign(name, place string) error {
	m, ok := readName(name)
	if other, isName := readName(place); isName && !ok {
		m, ok, name, place = other, true, place, name
	}
	place = strings.TrimSpace(place)
	number, err := strconv.Atoi(place)
	chosen := column{number: number, unit: m.unit}
	if err != nil {
		chosen.number, chosen.title = 0, place
	}
	isSame := func(other column) bool { return other.number == chosen.number && other.title == chosen.title }
	switch {
	case place == "":
		return fmt.Errorf("%s has no number or title after a =", input.Quote(name))
	case !ok || m.role > replyColumn:
		return fmt.Errorf("%s is none of time, date, src, dst, bytes and reply", input.Quote(name))
	case err == nil && number < 1:
		return fmt.Errorf("columns count from 1")
	case c.given[m.role] != column{}:
		return fmt.Errorf("names the %s twice", roleNames[m.role])
	case slices.ContainsFunc(c.given[:], isSame):
		return fmt.Errorf("uses the column %s twice", input.Quote(place))
	}
	c.given[m.role] = chosen
	return nil
}

// readName is readTitle for --columns, which also has the name "reply".
func readName(name string) (meaning, bool) {
	if words := titleWords(name); len(words) > 0 && strings.EqualFold(words[0], roleNames[replyColumn]) {
		return meaning{role: replyColumn, unit: replyColumn.unitIn(words)}, true
	}
	return readTitle(name)
}

func (c *Columns) isSet() bool { return c.given != columnSet{} }

// areNumbered reports whether the columns can be found without a header.
func (c *Columns) areNumbered() bool {
	hasTitle := func(c column) bool { return c.title != "" }
	return c.keys != nil || c.given.missing() == nil && !slices.ContainsFunc(c.given[:], hasTitle)
}

// place returns the number of the first column that was listed by one of the names, or 0.
func (c *Columns) place(names ...string) int {
	return 1 + slices.IndexFunc(c.keys, func(key string) bool { return slices.Contains(names, key) })
}

// in returns the columns with the numbers that they have under a header, which is 0 if their title is not in it.
func (c *Columns) in(header []string) (s columnSet, absent string) {
	s = c.given
	for r, given := range s {
		if given.title == "" {
			continue
		}
		// The title as it is goes before one in other letter case, and that before one with a unit in brackets.
		for _, fold := range []func(string) string{strings.TrimSpace, wording.Fold, titleKey} {
			want := fold(given.title)
			if s[r].number == 0 && want != "" {
				s[r].number = 1 + slices.IndexFunc(header, func(title string) bool { return fold(title) == want })
			}
		}
		if s[r].number == 0 {
			absent = given.title
		}
	}
	return s, absent
}

// checkOrder refuses a list of names that gives a column another role than its title does, as when the list leaves
// out an index. s has the titles.
func (c *Columns) checkOrder(s *columnSet) error {
	for r := range required {
		if m, ok := readTitle(s[r].title); c.keys != nil && ok && m.role < required && m.role != r {
			return fmt.Errorf("--columns has the %s in column %d, whose title is %s: "+
				"list all columns in their order, or if that is meant, give numbers, as in --columns %[1]s=%[2]d",
				roleNames[r], s[r].number, input.Quote(s[r].title))
		}
	}
	return nil
}
