package graphfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// This file reads the rows of an edge list that has a header.

var (
	// decimalComma matches a number such as 12,5. Three digits after the comma could be thousands.
	decimalComma = scan.Pattern(`^(\d+),((?:\d\d?|\d{4,})\D*)$`)
	// thousands matches a number such as 25,000. Where commas separate the fields, they are no decimal points.
	thousands = scan.Pattern(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?\D*$`)
	// countColumn matches the folded name of a column that says how many parallel cables a row stands for.
	countColumn = scan.Pattern(`^((n|num|no\.?|number|#)(of)?(cables|links)|(cable|link)(s|count)|count|qty|quantity)$`)
	totalCell   = scan.Pattern(`(?i)^(grand )?(total|sum)s?:?$`)
	ruleCell    = scan.Pattern(`^:?(--+|==+):?$`)
)

// takeNonCable takes a row that is a rule, or has the columns' units or totals. It reports whether the row was one.
func (l *edgeList) takeNonCable(n int, fields []field) bool {
	h, ends := l.header, [2]string{}
	for side, column := range h.ends {
		if column < len(fields) {
			ends[side] = fields[column].text
		}
	}
	if len(l.edges) == 0 && ruleCell().MatchString(ends[0]) && ruleCell().MatchString(ends[1]) {
		return true
	}
	if ends[0] != "" && ends[1] != "" {
		return false
	}
	if slices.ContainsFunc(fields, func(f field) bool { return totalCell().MatchString(f.text) }) {
		l.Warn("a row of totals is left out", scan.AtLine(n))
		return true
	}
	if len(l.edges) > 0 || ends != [2]string{} {
		return false
	}
	hasUnits := false
	for i, f := range fields[:min(len(fields), len(h.keys))] {
		if k := l.key(h.keys[i].text + " " + f.text); f.text != "" && h.keys[i].unit == "" && k.unit != "" {
			h.keys[i], hasUnits = k, true
		}
	}
	return hasUnits
}

// takeColumns reads the other fields of a table's row. A value with a unit counts whatever its column is called.
func (l *edgeList) takeColumns(e *edge, fields []field) error {
	h, where := l.header, func() string { return scan.AtLine(e.line) }
	var rest []string
	for i, f := range fields {
		switch text := h.plainNumber(f.text); {
		case text == "" || i == h.ends[0] || i == h.ends[1]:
		case i == h.ports[0]:
			e.ports[0] = text
		case i == h.ports[1]:
			e.ports[1] = text
		case i == h.count:
			count := scan.Decimal(strings.TrimSuffix(text, ".0"))
			if count < 1 || count > l.MaxPorts {
				return fmt.Errorf("%s is %s: write a number of parallel cables from 1 to %d",
					scan.Quote(h.keys[i].text), scan.Quote(text), l.MaxPorts)
			}
			e.parallels = count - 1
		case i >= len(h.keys) || l.Quantity(text).HasUnit() ||
			len(fields) > len(h.keys) && len(h.separators) > 1 && i > max(h.ends[0], h.ends[1]):
			rest = append(rest, text)
		case h.keys[i].isRate || h.keys[i].isDelay || strings.EqualFold(h.keys[i].text, "weight"):
			if err := l.setEdge(&e.edgeTraits, h.keys[i], text, where); err != nil {
				return err
			}
		case i > 0:
			l.Warn("the column "+scan.Quote(h.keys[i].text)+" is ignored", where())
		}
	}
	more, err := l.figures(rest)
	if more.Rate > 0 {
		e.named.Rate = more.Rate
	}
	if more.Delay >= 0 {
		e.named.Delay = more.Delay
	}
	for _, k := range h.keys {
		if k.unit != "" && (k.isRate && e.rate() == 0 || k.isDelay && e.delay() < 0) {
			l.Warn("cables without a value for "+scan.Quote(k.text)+" get link.rate or link.delay", where())
		}
	}
	return err
}

// plainNumber rewrites a number that a spreadsheet has saved with commas. Other text stays as it is.
func (h *header) plainNumber(text string) string {
	switch {
	case !strings.Contains(text, ","):
	case h.separators != ",":
		return decimalComma().ReplaceAllString(text, "$1.$2")
	case thousands().MatchString(text):
		return strings.ReplaceAll(text, ",", "")
	}
	return text
}
