package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A list is a setting of several values.
type list[T any] struct {
	name   string
	field  *[]T
	parse  func(items []string) ([]T, error)
	valid  func([]T) error
	format func([]T) any
}

func (l list[T]) key() string      { return l.name }
func (l list[T]) topology() string { return "" }
func (l list[T]) isUnset() bool    { return false }
func (l list[T]) check() error     { return l.valid(*l.field) }
func (l list[T]) value() any       { return l.format(*l.field) }

func (l list[T]) set(text string) error {
	items := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(", \t[]\"'", r) })
	values, err := l.parse(items)
	if err == nil {
		err = l.valid(values)
	}
	if err == nil {
		*l.field = values
	}
	return err
}

// choices is a list of names, or all, or none.
func choices(name string, field *[]string, options ...string) list[string] {
	return list[string]{
		name: name, field: field,
		parse: func(items []string) ([]string, error) {
			switch strings.Join(items, ",") {
			case "all":
				return slices.Clone(options), nil
			case "none":
				return nil, nil
			}
			return items, nil
		},
		valid: func(items []string) error {
			for _, item := range items {
				if err := oneOf(item, options); err != nil {
					return fmt.Errorf("%q %w", item, err)
				}
			}
			return nil
		},
		format: func(items []string) any { return append([]string{}, items...) },
	}
}

// numberList is a list such as 0-3,8 in which order counts. "all" is nil.
func numberList(name string, field *[]int) list[int] {
	return list[int]{name: name, field: field, parse: parseRanges, valid: distinct, format: formatRanges}
}

func parseRanges(items []string) ([]int, error) {
	if len(items) == 1 && items[0] == "all" {
		return nil, nil
	}
	numbers, err := unit.ParseList(strings.Join(items, ","))
	if err != nil {
		return nil, fmt.Errorf("%w, or all", err)
	}
	return numbers, nil
}

func distinct(numbers []int) error {
	sorted := slices.Sorted(slices.Values(numbers))
	for i, n := range sorted {
		if n < 0 {
			return errors.New("must not hold a negative number")
		}
		if i > 0 && n == sorted[i-1] {
			return fmt.Errorf("must not list %d twice", n)
		}
	}
	return nil
}

func formatRanges(numbers []int) any {
	if len(numbers) == 0 {
		return "all"
	}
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
