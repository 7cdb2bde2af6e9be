package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A list is a [setting] of several values.
type list[T any] struct {
	name     string
	kinds    []string // the only kinds of topology that have this key, or nil
	verbatim bool     // only commas separate its items, which keep their letter case
	field    *[]T
	parse    func(items []string) ([]T, error)
	valid    func([]T) error
	format   func([]T) any // gives what a TOML file holds
	options  []string      // the valid items, if they are a few names
}

func (l list[T]) key() string          { return l.name }
func (l list[T]) topologies() []string { return l.kinds }
func (l list[T]) isUnset() bool        { return len(*l.field) == 0 }
func (l list[T]) check() error         { return l.valid(*l.field) }
func (l list[T]) names() []string      { return l.options }
func (l list[T]) value() any           { return l.format(*l.field) }

func (l list[T]) set(text string) error {
	separates := func(r rune) bool { return strings.ContainsRune(", \t\n[]\"'", r) }
	items := strings.FieldsFunc(strings.ToLower(text), separates)
	if l.verbatim {
		items = strings.Split(strings.Trim(text, "[]"), ",")
		for i := range items {
			items[i] = strings.Trim(items[i], " \t\"'")
		}
	}
	values, err := l.parse(items)
	if err == nil {
		err = l.valid(values)
	}
	if err == nil {
		*l.field = values
	}
	return err
}

// choices is a list of names from usual and others. The item all stands for the usual names, and none alone for the
// empty list.
func choices(name string, field *[]string, usual []string, others ...string) list[string] {
	options := slices.Concat(usual, others)
	return list[string]{
		name: name, field: field, options: options,
		parse: func(items []string) ([]string, error) {
			if i := slices.Index(items, "all"); i >= 0 {
				return slices.Replace(items, i, i+1, usual...), nil
			} else if slices.Equal(items, []string{"none"}) {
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

// parseEach reads each item as the scalar does. The list is empty if its only item is none, auto or empty.
func parseEach[T comparable](item scalar[T], items []string) (values []T, err error) {
	if len(items) == 1 && slices.Contains([]string{"none", "auto", ""}, strings.ToLower(items[0])) {
		return nil, nil
	}
	for _, text := range items {
		v, err := item.parse(text)
		if err != nil {
			return nil, fmt.Errorf("each item %w", err)
		}
		values = append(values, v)
	}
	return values, nil
}

// listOf is a list whose items are each read and checked as the scalar item is.
func listOf[T comparable](name string, field *[]T, item scalar[T], format func([]T) any) list[T] {
	return list[T]{
		name: name, field: field, format: format,
		parse: func(items []string) ([]T, error) { return parseEach(item, items) },
		valid: func(values []T) (err error) {
			for _, v := range values {
				err = cmp.Or(err, item.valid(v))
			}
			return err
		},
	}
}

func printEach[T any](values []T) any {
	items := []string{}
	for _, v := range values {
		items = append(items, fmt.Sprint(v))
	}
	return items
}

// several is a list of names or quantities, such as 100Gbps,400Gbps. A TOML file holds its items as strings.
func several[T comparable](name string, field *[]T, item scalar[T]) list[T] {
	l := listOf(name, field, item, printEach)
	l.verbatim = true
	return l
}

// numbers is a list of numbers without units. A TOML file holds its items as numbers.
func numbers[T int | float64](name string, field *[]T, item scalar[T]) list[T] {
	return listOf(name, field, item, func(values []T) any { return append([]T{}, values...) })
}

// emptyAs makes a word, such as all, stand for the empty list.
func (l list[T]) emptyAs(word string) list[T] {
	parse, format := l.parse, l.format
	l.parse = func(items []string) ([]T, error) {
		if len(items) == 1 && items[0] == word {
			return nil, nil
		}
		values, err := parse(items)
		if err != nil {
			err = fmt.Errorf("%w, or %s", err, word)
		}
		return values, err
	}
	l.format = func(values []T) any {
		if len(values) == 0 {
			return word
		}
		return format(values)
	}
	return l
}

// sizeList is a list of a topology's sizes, such as 8,8,4 or 8x8x4.
func sizeList(name string, field *[]int, least int, kinds ...string) list[int] {
	item := integer[int]("", nil, least, topology.MaxHosts)
	l := numbers(name, field, item)
	l.kinds, l.parse = kinds, func(items []string) ([]int, error) {
		separates := func(r rune) bool { return r == 'x' || r == '×' }
		return parseEach(item, strings.FieldsFunc(strings.Join(items, "x"), separates))
	}
	return l
}

// numberList is a list of distinct numbers and ranges, such as 0-3,8. It keeps their order.
func numberList(name string, field *[]int) list[int] {
	parse := func(items []string) ([]int, error) { return unit.ParseList(strings.Join(items, ",")) }
	format := func(numbers []int) any { return unit.FormatList(numbers) }
	return list[int]{name: name, field: field, parse: parse, valid: distinct, format: format}
}

// distinct refuses a list that has a negative or repeated number.
func distinct(numbers []int) error {
	sorted := slices.Clone(numbers)
	slices.Sort(sorted)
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
