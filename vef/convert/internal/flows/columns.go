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
}

// ParseColumns reads the value of --columns: names in the columns' order, or items of the form name=number or
// name=title. A name is anything that a header may have.
func ParseColumns(text string) (c Columns, err error) {
	items := strings.Split(text, ",")
	switch {
	case text == "":
	case strings.Contains(text, "="):
		for i := 0; i < len(items) && err == nil; i++ {
			err = c.assign(items[i])
		}
	default:
		err = c.list(items)
	}
	if err != nil {
		return c, fmt.Errorf("--columns is %q, but %w: %s", text, err, ColumnsHint)
	}
	return c, nil
}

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
	for _, r := range c.given.missing() {
		if r != sizeColumn || c.place("packets") == 0 {
			return fmt.Errorf("names no column for the %s", roleNames[r])
		}
	}
	for r := range c.given {
		c.given[r].title = ""
	}
	return nil
}

func (c *Columns) assign(item string) error {
	name, place, _ := strings.Cut(item, "=")
	place = strings.TrimSpace(place)
	m, ok := readName(name)
	number, err := strconv.Atoi(place)
	chosen := column{number: number, unit: m.unit}
	if err != nil {
		chosen.number, chosen.title = 0, place
	}
	isSame := func(other column) bool { return other.number == chosen.number && other.title == chosen.title }
	switch {
	case place == "":
		return fmt.Errorf("%s has no number or title after a =", input.Quote(item))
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
