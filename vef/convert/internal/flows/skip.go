package flows

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// A reason says why a row of a table is no flow.
type reason int

const (
	isFlow  reason = iota
	isFrame        // a comment, a rule or a repeated header, which needs no warning
	isSummary
	hasNoHosts
	isRejected
	isDuplicate
	hasNoBytes
	reasons
)

var reasonWarnings = [reasons]string{
	isSummary:   "rows of totals or notes",
	hasNoHosts:  "rows without hosts, such as packets that are not IP, or a flow log's NODATA and SKIPDATA",
	isRejected:  "flows that a firewall has rejected",
	isDuplicate: "rows of connections that their other end has logged too",
	hasNoBytes:  "rows without bytes in either direction",
}

// A sieve tells a table's flows from its other rows, and counts those. It serves for one pass.
type sieve struct {
	*layout
	counts, firstLines [reasons]int64
	inFooter           bool // nfdump's "Summary" has come, and no flow since
	underTitles        bool // in the footer, the last row had titles for this one
	startsWithNumber   bool // the last flow does. If not, "sum" in the first column may be the name of an operation
	observers          map[connectionKey]unique.Handle[string]
}

func (s *sieve) count(r reason, line int64) {
	if s.counts[r] == 0 {
		s.firstLines[r] = line
	}
	s.counts[r]++
}

// describe returns a sentence for each kind of row that was skipped.
func (s *sieve) describe() (lines []string) {
	for r, things := range reasonWarnings {
		if things != "" && s.counts[r] > 0 {
			lines = append(lines,
				fmt.Sprintf("skipped, first in line %d: %s: %d", s.firstLines[r], things, s.counts[r]))
		}
	}
	return lines
}

// sift returns why a row is no flow. A row that may be a damaged flow counts as a flow, so that it gets its error.
// v has the row's cells by role.
func (s *sieve) sift(cells []string, v *values) (reason, error) {
	underTitles := s.underTitles
	s.underTitles = false
	isComplete := v[sourceColumn] != "" && v[destinationColumn] != "" && hasDigit(v[timeColumn]) &&
		(hasDigit(v[sizeColumn]) || v[sizeColumn] == "" && s.columns[replyColumn].number > 0)
	switch {
	case strings.HasPrefix(cells[0], "#") && s.isComment(cells, isComplete):
		return isFrame, nil
	case underTitles:
		return isSummary, nil
	case !isComplete || s.delimiter == blanks && len(cells) < s.width:
		return s.siftIncomplete(cells, v)
	case s.isLabelled(cells, v):
		return isSummary, nil
	}
	s.inFooter, s.startsWithNumber = false, cells[0] == "" || isDigit(cells[0][0])
	switch strings.ToLower(v[verdictColumn]) {
	case "reject", "denied", "deny", "d":
		return isRejected, nil
	}
	return isFlow, nil
}

// isComment reports whether a row that starts with # is a comment, rather than a flow with an id such as #1 or a
// cell such as #DIV/0!.
func (s *sieve) isComment(cells []string, isComplete bool) bool {
	switch cells[0] {
	case "#types":
		return true
	case "#fields":
		return s.isHeader(cells[1:])
	}
	if s.delimiter == blanks || len(filled(cells)) < int(required) && !isComplete {
		return true
	}
	return strings.HasPrefix(cells[0], "# ") && !isComplete && (s.isHeader(cells) || !namesColumns(cells))
}

func namesColumns(cells []string) bool {
	var columns columnSet
	_ = columns.readHeader(cells) // a header with a doubt is still a header
	return columns.missing() == nil
}

// isLabelled reports whether a row with all four cells is a summary nonetheless, as when a spreadsheet has summed
// every column. A host alone may have any name.
func (s *sieve) isLabelled(cells []string, v *values) bool {
	if isTotal(v[sourceColumn]) && (isTotal(v[destinationColumn]) || strings.EqualFold(v[destinationColumn], "all")) {
		return true
	}
	if time := v[timeColumn]; !isDigit(time[0]) && strings.Count(time, ":") < 2 && label.MatchString(time) {
		return true // as in "Total (9 flows)"
	}
	first := 0
	for cells[first] == "" {
		first++
	}
	isHost := first+1 == s.columns[sourceColumn].number || first+1 == s.columns[destinationColumn].number
	return !isHost && s.startsSummary(cells[first])
}

// startsSummary reports whether a row's first cell, which is no host, says that the row is a summary.
func (s *sieve) startsSummary(cell string) bool {
	return isTotal(cell) && (s.startsWithNumber || strings.Contains(strings.ToLower(cell), "total"))
}

// isTotal reports whether a cell is no more than a word for a sum or a mean. Every row comes here, so it is quick.
func isTotal(cell string) bool {
	if len(cell) > len("**grand total:**") || isDigit(cell[0]) || isDigit(cell[len(cell)-1]) {
		return false
	}
	cell = strings.Trim(cell, "*: ")
	return slices.ContainsFunc(totalWords, func(word string) bool {
		return len(word) == len(cell) && strings.EqualFold(word, cell)
	})
}

var (
	// totalWords has those that spreadsheets write in the usual languages.
	totalWords = strings.Split("total,totals,grand total,subtotal,sum,mean,average,summe,gesamt,ergebnis,"+
		"gesamtergebnis,somme,suma,soma,summa,totale,totaal,razem,итого,всего,合计,总计,合計,総計,합계", ",")
	// label matches the cell that names a row of totals or statistics.
	label = regexp.MustCompile(`(?i)^\W*(grand |sub-?)?(` + strings.Join(totalWords, "|") +
		`|sums|summary|overall|avg|median|min|minimum|max|maximum|count|std|stdev|stddev)([\s:*(]|\.?$)|` +
		`\s(total|ergebnis)$|^\d+ (row|flow|record)s?\b`)
)

// siftIncomplete is sift for a row that lacks a host, or a number for its time or size.
func (s *sieve) siftIncomplete(cells []string, v *values) (reason, error) {
	cells = filled(cells)
	text := strings.Join(cells, " ")
	switch {
	case isRule(cells) || s.isHeader(cells) || typeName.MatchString(v[sizeColumn]) && !isQuantity(v[timeColumn]) ||
		s.units.line > 0 && rowKey(cells) == rowKey(s.units.cells):
		s.inFooter = false
		return isFrame, nil
	case !hasDigit(v[timeColumn]+v[sizeColumn]) && len(cells) >= int(required) && namesColumns(cells):
		return 0, errors.New("a header follows that differs from the table's first: " +
			"give all parts the same columns, or convert each by itself")
	case s.inFooter || rowKey(cells) == "summary" || cells[0] == "Summary:":
		s.inFooter, s.underTitles = true, len(cells) > 2 && !hasDigit(text)
		return isSummary, nil
	case !hasDigit(text) && (timeColumn.isUnit(bareUnit(v[timeColumn])) || sizeColumn.isUnit(bareUnit(v[sizeColumn]))):
		return 0, fmt.Errorf("the row %s has units, which count only right under the first header: "+
			"move them there, or convert each part by itself", input.Quote(text))
	case s.isSummary(cells, v):
		return isSummary, nil
	case v[sourceColumn]+v[destinationColumn] == "" && hasDigit(v[timeColumn]) &&
		(hasDigit(v[sizeColumn]) || slices.Contains(cells, "NODATA") || slices.Contains(cells, "SKIPDATA")):
		return hasNoHosts, nil
	}
	return isFlow, nil
}

// isSummary reports whether an incomplete row, of which cells are those that are filled, is one of totals or a note.
func (s *sieve) isSummary(cells []string, v *values) bool {
	time, src, dst := v[timeColumn], v[sourceColumn], v[destinationColumn]
	isHost := cells[0] == src || cells[0] == dst
	switch {
	case s.delimiter == blanks && len(cells) != s.width:
		return label.MatchString(cells[0]) || !hasDigit(cells[0]) && isProse(cells, blanks)
	case len(cells) == 1 && hasDigit(cells[0]) && cells[0] == v[sizeColumn]: // a sum under its column
		return true
	case len(cells) == 1:
		// One word may be the start of a flow that is cut short, and several numbers a row with another delimiter.
		words := strings.FieldsFunc(cells[0], func(c rune) bool { return strings.ContainsRune(delimiters, c) })
		isText := !isDigit(cells[0][0]) && (len(words) > 1 || !isHost)
		numbers := slices.DeleteFunc(words, func(word string) bool { return !isQuantity(word) })
		return label.MatchString(cells[0]) || len(numbers) < 2 && (isText || time+src+dst == "")
	case src+dst == "":
		return !hasDigit(time) || slices.ContainsFunc(cells, label.MatchString)
	case !hasDigit(time) || label.MatchString(time):
		return label.MatchString(time) || label.MatchString(cells[0]) && (!isHost || src == "" || dst == "" ||
			isTotal(cells[0]) || !hasDigit(v[sizeColumn]) || isQuantity(dst))
	}
	return src != "" && dst == "" && isTotal(src) || dst != "" && src == "" && isTotal(dst) ||
		!isHost && s.startsSummary(cells[0])
}

// A connectionKey is the hosts and ports of a flow.
type connectionKey struct{ src, dst, srcPort, dstPort int32 }

// isDuplicate reports whether another interface or reporter has logged a flow's connection before. The clouds log
// traffic between two machines at both, which would double it.
func (s *sieve) isDuplicate(f *flow, v *values) bool {
	if v[observerColumn] == "" {
		return false
	}
	srcPort, _ := strconv.ParseUint(v[sourcePortColumn], 10, 16) // 0 without ports
	dstPort, _ := strconv.ParseUint(v[destinationPortColumn], 10, 16)
	if srcPort == 0 && dstPort == 0 {
		return false
	}
	key := connectionKey{int32(f.src), int32(f.dst), int32(srcPort), int32(dstPort)}
	observer, ok := s.observers[key]
	if !ok {
		s.observers[key] = unique.Make(v[observerColumn])
	}
	return ok && observer.Value() != v[observerColumn]
}
