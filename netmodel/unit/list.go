package unit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// ParseList reads a list of numbers and ranges such as 0-3,8, and keeps its order. It does not check for repeated
// numbers. It refuses more than 2^22 numbers, which is the most hosts that a fabric can have.
func ParseList(text string) ([]int, error) {
	const longest, bits = 1 << 22, 62 // with 62 bits, the count cannot overflow
	errSyntax := errors.New("must be a list of numbers and rising ranges such as 0-3,8")
	var ranges [][2]int
	count := 0
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, bits)
		last, errLast := strconv.ParseUint(to, 10, bits)
		if errFirst != nil || errLast != nil || first > last {
			return nil, errSyntax
		}
		count += int(last-first) + 1
		if count > longest {
			return nil, fmt.Errorf("must list at most %d numbers", longest)
		}
		ranges = append(ranges, [2]int{int(first), int(last)})
	}
	if count == 0 {
		return nil, errSyntax
	}
	numbers := make([]int, 0, count)
	for _, r := range ranges {
		for n := r[0]; n <= r[1]; n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers, nil
}

// FormatList prints numbers as [ParseList] reads them, with a range for each run of consecutive numbers.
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
