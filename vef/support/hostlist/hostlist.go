// Package hostlist expands lists of names in Slurm's notation, such as "login,gpu[01-04,09],rack[1-2]n[0-7]".
package hostlist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxName is the most bytes in a name, as in DNS. With the caller's limit on the names it bounds the result's size.
const maxName = 255

var (
	errTooMany = errors.New("too many names")
	errTooLong = fmt.Errorf("gives a name of over %d bytes: shorten it", maxName)
)

// Expand returns the names of a list in their order, with any repeats. Commas or blanks separate the items. Each pair
// of brackets in an item holds numbers and ranges between commas, and the last pair counts fastest. A range is padded
// with zeros to the width of its first number. A list of over most names is refused before it takes their memory.
func Expand(list string, most int) ([]string, error) {
	return ExpandItems(Split(list, ", \t\n"), most)
}

// ExpandItems is [Expand] for a list that is already split, and whose names may thus have blanks.
func ExpandItems(items []string, most int) ([]string, error) {
	var names []string
	for _, item := range items {
		more, err := expandItem(item, most-len(names))
		if errors.Is(err, errTooMany) {
			return nil, fmt.Errorf("%.80q makes %w, since the limit is %d: list fewer", item, err, most)
		} else if err != nil {
			return nil, fmt.Errorf("%.80q %w", item, err)
		}
		names = append(names, more...)
	}
	return names, nil
}

// Split cuts a list at each of the separators that is outside brackets, and leaves out the empty items.
func Split(list, separators string) (items []string) {
	start, inBrackets := 0, false
	for i := range len(list) + 1 {
		if i < len(list) && (inBrackets || strings.IndexByte(separators, list[i]) < 0) {
			inBrackets = list[i] == '[' || inBrackets && list[i] != ']'
			continue
		}
		if i > start {
			items = append(items, list[start:i])
		}
		start = i + 1
	}
	return items
}

func expandItem(item string, most int) ([]string, error) {
	var parts [][]string // the choices for each piece of a name
	count, length := 1, 0
	for item != "" {
		text, rest, isOpened := strings.Cut(item, "[")
		ranges, rest, isClosed := strings.Cut(rest, "]")
		if isOpened != isClosed || strings.Contains(text, "]") {
			return nil, errors.New("has a bracket without its partner: write it as in node[01-16]")
		}
		parts, length, item = append(parts, []string{text}), length+len(text), rest
		if isOpened {
			numbers, width, err := expandRanges(ranges, most/count)
			if err != nil {
				return nil, err
			}
			parts, count, length = append(parts, numbers), count*len(numbers), length+width
		}
		if length > maxName {
			return nil, errTooLong
		}
	}
	if count > most {
		return nil, errTooMany
	}
	names, name := make([]string, count), make([]byte, 0, length)
	for i := range names {
		stride := count
		for _, choices := range parts {
			stride /= len(choices)
			name = append(name, choices[i/stride%len(choices)]...)
		}
		names[i], name = string(name), name[:0]
	}
	return names, nil
}

// expandRanges returns the numbers that one pair of brackets holds, and the most digits of any.
func expandRanges(ranges string, most int) (numbers []string, width int, err error) {
	for text := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(text, "-")
		if !isRange {
			to = from
		}
		from, to = strings.TrimSpace(from), strings.TrimSpace(to)
		first, errFirst := strconv.ParseUint(from, 10, 62)
		last, errLast := strconv.ParseUint(to, 10, 62)
		switch {
		case errFirst != nil || errLast != nil || last < first:
			return nil, 0, fmt.Errorf("has %.40q in brackets: write a number or a rising range, as in [1,4-7]", text)
		case int64(last-first) >= int64(most-len(numbers)):
			return nil, 0, errTooMany
		case len(from) > maxName:
			return nil, 0, errTooLong
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), n))
		}
		width = max(width, len(numbers[len(numbers)-1]))
	}
	return numbers, width, nil
}
