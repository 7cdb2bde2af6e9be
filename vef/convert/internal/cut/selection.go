package cut

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Selection names a part of a trace.
type Selection struct {
	region string // a path, or the end of one; "" for a stretch between collectives
	// first and last are the region's occurrences, or the ids of the two collectives. Either may be unbounded.
	first, last int64
}

// unbounded stands for the trace's start or its end.
const unbounded = -1

// The two bounds may be separated by a comma, a colon, dots or any dash, and those of collectives by blanks alone.
var (
	occurrencesText = regexp.MustCompile(`^(\d*)(\s*(?:\p{Pd}|:|\.\.)\s*)?(\d*)$`)
	betweenText     = regexp.MustCompile(`^(?:start|g?(\d+))?(?:\s*(?:[,:\p{Pd}]|\.\.)\s*|\s+)(?:end|g?(\d+))?$`)
)

// Parse reads the values of the flags --region, --occurrences and --between. It returns nil if all are empty.
func Parse(region, occurrences, between string) (*Selection, error) {
	switch {
	case region != "" && between != "":
		return nil, errors.New("--region and --between each choose a part: give one, and cut its output with the other")
	case region == "" && occurrences != "":
		return nil, errors.New("--occurrences counts the entries into a region: name that with --region")
	case region != "":
		return parseOccurrences(region, occurrences)
	case between != "":
		return parseBetween(between)
	}
	return nil, nil
}

func parseOccurrences(region, text string) (*Selection, error) {
	parts := occurrencesText.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return nil, fmt.Errorf("--occurrences is %.40q, but must be one range, such as 10-20, 10- or 10", text)
	}
	s := &Selection{region, bound(parts[1]), bound(parts[3])}
	if parts[2] == "" {
		s.last = s.first
	}
	switch {
	case s.first == 0 || s.last == 0:
		return nil, fmt.Errorf("--occurrences is %.40q, but they count from 1", text)
	case s.last != unbounded && s.last < s.first:
		return nil, fmt.Errorf("--occurrences is %.40q, which ends before it starts: put the lower number first", text)
	}
	return s, nil
}

func parseBetween(text string) (*Selection, error) {
	parts := betweenText.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return nil, fmt.Errorf("--between is %.40q, but must name two collectives, as in G12,G40, start,G40 or G12,end",
			text)
	}
	s := &Selection{first: bound(parts[1]), last: bound(parts[2])}
	if s.first == s.last && s.first != unbounded {
		return nil, fmt.Errorf("--between is %.40q, but a stretch starts when its first collective is over: "+
			"name an earlier one first", text)
	}
	return s, nil
}

// bound reads a string of digits. A number that overflows becomes the largest, which no trace has.
func bound(digits string) int64 {
	if digits == "" {
		return unbounded
	}
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
