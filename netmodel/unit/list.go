package unit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ParseList reads a list of numbers such as 0-3,8, in its order. It leaves
// repeated numbers to the caller.
func ParseList(text string) ([]int, error) {
	const longest = 1 << 24
	errSyntax := errors.New("must be a list of numbers and rising ranges such as 0-3,8")
	var numbers []int
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' }) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(from)
		last, errLast := strconv.Atoi(to)
		if errFirst != nil || errLast != nil || first > last {
			return nil, errSyntax
		}
		if last >= longest || len(numbers)+last-first >= longest {
			return nil, fmt.Errorf("must hold numbers under %d, each once", longest)
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, n)
		}
	}
	if len(numbers) == 0 {
		return nil, errSyntax
	}
	return numbers, nil
}

// FormatList writes what [ParseList] reads.
func FormatList(numbers []int) string {
	var ranges []string
	for first := 0; first < len(numbers); {
		last := first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		text := strconv.Itoa(numbers[first])
		if last > first {
			text += "-" + strconv.Itoa(numbers[last])
		}
		ranges, first = append(ranges, text), last+1
	}
	return strings.Join(ranges, ",")
}
