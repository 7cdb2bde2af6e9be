package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A setting is one key, bound to one field.
type setting interface {
	key() string
	// topology is the only kind of topology that has this key, or "".
	topology() string
	// set leaves the field alone if it fails.
	set(text string) error
	// check validates a field that a program may have assigned directly.
	check() error
	// value is what a TOML file holds.
	value() any
	isUnset() bool
}

// A scalar is a setting of one comparable value.
type scalar[T comparable] struct {
	name, kind string
	field      *T
	parse      func(string) (T, error)
	valid      func(T) error
	// word, if there is one, stands for unset, which need not be valid.
	word  string
	unset T
}

func (s scalar[T]) or(word string, unset T) scalar[T] { s.word, s.unset = word, unset; return s }
func (s scalar[T]) orAuto() scalar[T]                 { s.word = "auto"; return s }
func (s scalar[T]) onlyFor(kind string) scalar[T]     { s.kind = kind; return s }

func (s scalar[T]) key() string      { return s.name }
func (s scalar[T]) topology() string { return s.kind }
func (s scalar[T]) isUnset() bool    { return s.word != "" && *s.field == s.unset }

func (s scalar[T]) set(text string) error {
	if s.word != "" && strings.EqualFold(text, s.word) {
		*s.field = s.unset
		return nil
	}
	v, err := s.parse(text)
	if err == nil {
		err = s.valid(v)
	}
	switch {
	case err == nil:
		*s.field = v
	case s.word != "":
		err = fmt.Errorf("%w, or %s", err, s.word)
	}
	return err
}

func (s scalar[T]) check() error {
	if s.isUnset() {
		return nil
	}
	return s.valid(*s.field)
}

func (s scalar[T]) value() any {
	if s.isUnset() {
		return s.word
	}
	if quantity, ok := any(*s.field).(fmt.Stringer); ok {
		return quantity.String()
	}
	return *s.field
}

func bounded[T cmp.Ordered](name string, field *T, lo, hi T, parse func(string) (T, error)) scalar[T] {
	return scalar[T]{name: name, field: field, parse: parse, valid: func(v T) error {
		if v >= lo && v <= hi { // false for NaN
			return nil
		}
		return fmt.Errorf("must be from %v to %v", lo, hi)
	}}
}

func integer[T int | int64](name string, field *T, lo, hi T) scalar[T] {
	return bounded(name, field, lo, hi, func(text string) (T, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 0, fmt.Errorf("must be a whole number from %d to %d", lo, hi)
		}
		return T(n), nil
	})
}

// factor also reads a ratio such as 3:1.
func factor(name string, field *float64, lo, hi float64) scalar[float64] {
	return bounded(name, field, lo, hi, func(text string) (float64, error) {
		above, below, isRatio := strings.Cut(text, ":")
		if !isRatio {
			below = "1"
		}
		a, errA := strconv.ParseFloat(above, 64)
		b, errB := strconv.ParseFloat(below, 64)
		if errA != nil || errB != nil {
			return 0, errors.New("must be a number such as 1.5")
		}
		return a / b, nil
	})
}

func duration(name string, field *unit.Time, lo, hi unit.Time) scalar[unit.Time] {
	return bounded(name, field, lo, hi, unit.ParseTime)
}

func size(name string, field *unit.Size, lo, hi unit.Size) scalar[unit.Size] {
	return bounded(name, field, lo, hi, unit.ParseSize)
}

func rate(name string, field *unit.Rate) scalar[unit.Rate] {
	return bounded(name, field, minRate, unit.Unlimited, unit.ParseRate)
}

func text(name string, field *string) scalar[string] {
	return scalar[string]{
		name: name, field: field,
		parse: func(text string) (string, error) { return text, nil },
		valid: func(string) error { return nil },
	}
}

func choice(name string, field *string, options ...string) scalar[string] {
	return scalar[string]{
		name: name, field: field,
		parse: func(text string) (string, error) { return strings.ReplaceAll(strings.ToLower(text), "_", "-"), nil },
		valid: func(v string) error { return oneOf(v, options) },
	}
}

func oneOf(v string, options []string) error {
	switch {
	case slices.Contains(options, v):
		return nil
	case len(options) == 1:
		return errors.New("must be " + options[0])
	}
	return errors.New("must be one of " + strings.Join(options, ", "))
}
