package foreign

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

var (
	cdfColumn = scan.Pattern(`(?i)(^|[^a-z])(cdf|prob|probability|percentile|percent|quantile|cumulative)($|[^a-z\d])`)
	// A table of cables may have a size or a time too, but has none of flowColumn.
	flowColumn  = scan.Pattern(`(?i)(^|[^a-z])(bytes|octets|packets|start|fct|demand|volume)($|[^a-z\d])`)
	sizeOrTime  = scan.Pattern(`(?i)(^|[^a-z])(size|time|timestamp)($|[^a-z\d])`)
	cableColumn = scan.Pattern(`(?i)rate|speed|bandwidth|capacity|cable|switch`)
	byteRate    = scan.Pattern(`(?i)bytes?(/|.per.)s`)
	// commonWord matches words of English that no one calls a node.
	commonWord = scan.Pattern(`(?i)^(the|is|are|was|and|of|you|your|this|that|we|it|not|with|for|my|dear|hello)$`)
	sentence   = scan.Pattern(`^\pL+[.!?]$`)
)

// identifyTable goes by the shape of the lines, which are without comments.
func identifyTable(lines []string) (what, remedy string) {
	var rows [][]string
	for _, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		row := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(` ,;"`, r) })
		if len(row) > 0 && strings.EqualFold(row[0], "hosts") || strings.ContainsAny(line, "{") {
			return "", "" // only an edge list has these
		}
		if len(row) > 0 {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return "", ""
	}
	header := strings.Join(rows[0], " ")
	hasHeader := len(rows) > 1 && !slices.ContainsFunc(rows[0], isNumber)
	switch {
	case isProse(rows):
		return "prose", ""
	case hasHeader && cdfColumn().MatchString(header) && isNumber(rows[1][0]), isCDF(rows):
		return "a CDF", toCDF
	case hasHeader && len(rows[0]) > 2 && namesFlows(header):
		return "a table of flows", toFlows
	case isMatrix(rows):
		return "an adjacency matrix", toGraph
	case isAdjacencyList(rows):
		return "an adjacency list", toGraph
	case isHostFile(rows):
		return "a list of hosts with their slots", noCables + ". If these are cables, write source,target above them"
	case isFlowList(rows):
		return "a list of flows", toFlows + ". If these are cables, give their figures units, as in: 0 1 100Gbps 50ns"
	}
	return "", ""
}

func namesFlows(header string) bool {
	return flowColumn().MatchString(byteRate().ReplaceAllString(header, "")) ||
		sizeOrTime().MatchString(header) && !cableColumn().MatchString(header)
}

func isNumber(word string) bool {
	_, err := strconv.ParseFloat(word, 64)
	return err == nil && word[0] <= '9'
}

func areNumbers(row []string) bool {
	return !slices.ContainsFunc(row, func(word string) bool { return !isNumber(word) })
}

// isProse reports whether a third of the lines have a common word or end a sentence. One line may be a title.
func isProse(rows [][]string) bool {
	const searched = 100
	rows = rows[:min(len(rows), searched)]
	count := 0
	for _, row := range rows {
		if slices.ContainsFunc(row, commonWord().MatchString) || sentence().MatchString(row[len(row)-1]) {
			count++
		}
	}
	return 3*count >= len(rows) && count >= min(len(rows), 2)
}

// isCDF reports whether the rows are sizes and shares that both rise, perhaps below a header or a mean. Whole numbers
// could be nodes, unless they end at 100 percent and are too far apart for ids.
func isCDF(rows [][]string) bool {
	if len(rows[0]) != 2 || !areNumbers(rows[0]) {
		rows = rows[1:]
	}
	var first, last [2]float64
	hasFractions := false
	for i, row := range rows {
		if len(row) != 2 || !areNumbers(row) {
			return false
		}
		for j, word := range row {
			value, _ := strconv.ParseFloat(word, 64)
			if value < last[j] {
				return false
			}
			last[j], hasFractions = value, hasFractions || value != float64(int64(value))
		}
		if i == 0 {
			first = last
		}
	}
	isWhole := first[1] < last[1] && (last[1] == 1 || last[1] == 100) && last[0] > first[0]+float64(100+2*len(rows))
	return len(rows) > 1 && (hasFractions && min(last[0], last[1]) <= 100 || isWhole)
}

// isMatrix reports whether the rows are a square of numbers whose diagonal is 0, perhaps with names above and beside.
func isMatrix(rows [][]string) bool {
	names, n := 0, len(rows)-1
	if n > 1 && len(rows[1]) == n+1 && (len(rows[0]) == n || len(rows[0]) == n+1 && !areNumbers(rows[0])) {
		rows, names = rows[1:], 1
	} else if n > 1 && len(rows[0]) == n && len(rows[1]) == n && !slices.ContainsFunc(rows[0], isNumber) {
		rows = rows[1:]
	}
	for i, row := range rows {
		if len(row) != names+len(rows) || !areNumbers(row[names:]) || strings.Trim(row[names+i], "0.e+") != "" {
			return false
		}
	}
	return len(rows) > 2
}

// isHostFile reports whether each row has a different name and a count of cores. Switches that are numbered would have
// a 0, a 1 or an odd number among them.
func isHostFile(rows [][]string) bool {
	isSeen := map[string]bool{}
	for _, row := range rows {
		if len(row) != 2 || isNumber(row[0]) || isSeen[row[0]] || scan.Decimal(row[1]) < 2 ||
			scan.Decimal(row[1])%2 != 0 {
			return false
		}
		isSeen[row[0]] = true
	}
	return true
}

// isFlowList reports whether the first row, or the one below the counts, has four or more numbers that are not all ids.
func isFlowList(rows [][]string) bool {
	row := rows[0]
	if len(rows) > 1 && len(row) <= 2 && areNumbers(row) {
		row = rows[1]
	}
	isNoID := func(word string) bool { return scan.Decimal(word) < 0 || scan.Decimal(word) >= 1000 }
	return len(row) >= 4 && areNumbers(row[:4]) && slices.ContainsFunc(row, isNoID)
}

// isAdjacencyList reports whether each row names a different node and then its neighbours, which have rows too.
// Rows of three numbers could be edges with weights, unless every neighbour names the node in return.
func isAdjacencyList(rows [][]string) bool {
	neighbours, isTriples, isWide := map[string][]string{}, true, false
	for _, row := range rows {
		if _, ok := neighbours[row[0]]; ok {
			return false
		}
		neighbours[row[0]], isTriples = row[1:], isTriples && len(row) == 3
	}
	lone := 0
	for _, row := range rows {
		if len(row) == 1 {
			lone++
		}
		for i, name := range row[1:] {
			back, ok := neighbours[name]
			if !ok || isTriples && !slices.Contains(back, row[0]) {
				return false
			}
			isWide = isWide || i > 0
		}
	}
	return isWide || lone > 0 && lone < len(rows)
}
