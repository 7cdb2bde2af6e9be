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

// A setting is one key, bound to one field of a [Config]. Its errors follow the words "KEY is VALUE, but".
type setting interface {
	key() string
	// topologies returns the only kinds of topology that have this key, or nil if all do.
	topologies() []string
	// set parses and checks text, and assigns the field. It leaves the field alone if it fails.
	set(text string) error
	// check validates a field that a program may have assigned directly.
	check() error
	// value returns what a TOML file holds for the field.
	value() any
	// isUnset reports whether the field holds no ordinary value: it is an empty list, or a word such as auto stands for
	// it.
	isUnset() bool
	// names returns the values that are words, for completion.
	names() []string
}

// A scalar is a setting of one comparable value.
type scalar[T comparable] struct {
	name  string
	kinds []string // see setting.topologies
	field *T
	parse func(string) (T, error)
	valid func(T) error
	words []word[T] // accepted besides what parse reads
	// options are all the valid values, if they are a few names.
	options []string
}

// A word, such as auto or none, stands for a value that need not be valid otherwise.
type word[T comparable] struct {
	text  string
	value T
}

// or makes the key also accept a word, which stands for value.
func (s scalar[T]) or(text string, value T) scalar[T] {
	s.words = append(s.words, word[T]{text, value})
	return s
}

// orAuto makes the word auto stand for the zero value, which is derived when the fabric is built.
func (s scalar[T]) orAuto() scalar[T] { return s.or("auto", *new(T)) }

// onlyFor restricts the key to some kinds of topology. Under any other kind it must be left as auto.
func (s scalar[T]) onlyFor(kinds ...string) scalar[T] {
	s.kinds = kinds
	return s
}

func (s scalar[T]) key() string          { return s.name }
func (s scalar[T]) topologies() []string { return s.kinds }
func (s scalar[T]) isUnset() bool        { return s.word() != "" }

func (s scalar[T]) names() []string {
	names := slices.Clone(s.options)
	for _, w := range s.words {
		names = append(names, w.text)
	}
	return names
}

// word returns the word that stands for the field's value, or "".
func (s scalar[T]) word() string {
	for _, w := range s.words {
		if *s.field == w.value {
			return w.text
		}
	}
	return ""
}

func (s scalar[T]) set(text string) error {
	for _, w := range s.words {
		if strings.EqualFold(text, w.text) {
			*s.field = w.value
			return nil
		}
	}
	v, err := s.parse(text)
	if err == nil {
		err = s.valid(v)
	}
	if err == nil {
		*s.field = v
		return nil
	}
	for _, w := range s.words {
		err = fmt.Errorf("%w, or %s", err, w.text)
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
		return s.word()
	}
	if quantity, ok := any(*s.field).(fmt.Stringer); ok {
		return quantity.String()
	}
	return *s.field
}

// bounded is a setting whose value must be from lo to hi, inclusive.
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

// factor is a real number, which may also be written as a ratio such as 3:1, 1/8 or 5%.
func factor(name string, field *float64, lo, hi float64) scalar[float64] {
	return bounded(name, field, lo, hi, func(text string) (float64, error) {
		above, below, isRatio := strings.Cut(strings.ReplaceAll(text, "/", ":"), ":")
		if hundredths, isPercentage := strings.CutSuffix(text, "%"); isPercentage {
			above, below = hundredths, "100"
		} else if !isRatio {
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

func boolean(name string, field *bool) scalar[bool] {
	return scalar[bool]{
		name: name, field: field, options: []string{"true", "false"},
		parse: func(text string) (bool, error) {
			if v, err := strconv.ParseBool(strings.ToLower(text)); err == nil {
				return v, nil
			}
			return false, errors.New("must be true or false")
		},
		valid: func(bool) error { return nil },
	}
}

// choice is one of some names, in any letter case and with _ for -. It only accepts a name: the code that the key
// controls must look the name up in a schema.Table, which refuses one that is not implemented.
func choice(name string, field *string, options ...string) scalar[string] {
	return scalar[string]{
		name: name, field: field, options: options,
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
