package param

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// Limits that keep sums and products of parameters within 64 bits.
const (
	MaxCount = 1 << 30
	maxTime  = 86400 * unit.Second
	maxSize  = 1 << 50
)

// Add declares a parameter whose text parse turns into its field.
func Add[T any](s *Set, field *T, p Param, parse func(string) (T, error)) {
	p.Parse = func(v Value) (err error) {
		*field, err = parse(v.Text)
		return err
	}
	s.Add(p)
}

// Count declares a whole number.
func (s *Set) Count(field *int, name, def string, least, most int, usage string) {
	Add(s, field, Param{Name: name, Value: "N", Default: def, Usage: usage}, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("must be a whole number from %d to %d", least, most)
		}
		return n, nil
	})
}

// Number declares a real number from 0 up.
func (s *Set) Number(field *float64, name, def string, most float64, usage string) {
	Add(s, field, Param{Name: name, Value: "X", Default: def, Usage: usage}, func(text string) (float64, error) {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || !(x >= 0 && x <= most) {
			return 0, fmt.Errorf("must be a number from 0 to %v", most)
		}
		return x, nil
	})
}

// Share declares a fraction from 0 to 1, written as 0.3 or 30%.
func (s *Set) Share(field *float64, name, def, usage string) {
	Add(s, field, Param{Name: name, Value: "SHARE", Default: def, Usage: usage}, func(text string) (float64, error) {
		if x := ParseShare(text); x >= 0 && x <= 1 {
			return x, nil
		}
		return 0, errors.New("must be a share from 0 to 1, such as 0.3 or 30%")
	})
}

// ParseShare reads 0.3 or 30%. It returns -1 for anything but a number, and NaN
// for NaN, so that a test for a range refuses both.
func ParseShare(text string) float64 {
	number, percent := strings.CutSuffix(text, "%")
	if percent {
		number = strings.TrimSpace(number) + "e-2" // exact, where a division would round again
	}
	x, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return -1
	}
	return x
}

// Time declares a time.
func (s *Set) Time(field *unit.Time, name, def, usage string) {
	Add(s, field, Param{Name: name, Value: "TIME", Default: def, Usage: usage}, ParseTime)
}

// PositiveTime declares a time over 0.
func (s *Set) PositiveTime(field *unit.Time, name, def, usage string) {
	Add(s, field, Param{Name: name, Value: "TIME", Default: def, Usage: usage}, func(text string) (unit.Time, error) {
		t, err := ParseTime(text)
		if err == nil && t == 0 {
			err = errors.New("must be over 0")
		}
		return t, err
	})
}

// ParseTime is unit.ParseTime with a limit.
func ParseTime(text string) (unit.Time, error) {
	t, err := unit.ParseTime(text)
	if t > maxTime {
		err = fmt.Errorf("must be at most %v, a day", maxTime)
	}
	return t, err
}

// Size declares a size over 0.
func (s *Set) Size(field *unit.Size, name, def, usage string) {
	Add(s, field, Param{Name: name, Value: "SIZE", Default: def, Usage: usage}, func(text string) (unit.Size, error) {
		size, err := unit.ParseSize(text)
		if err == nil && (size == 0 || size > maxSize) {
			err = errors.New("must be from 1 to 2^50 bytes")
		}
		return size, err
	})
}

// Choice declares a parameter whose value is one of the options, and appends those to its usage.
func (s *Set) Choice(field *string, name, def, usage string, options ...string) {
	list := strings.Join(options, ", ")
	p := Param{Name: name, Value: "NAME", Default: def, Usage: usage + ": " + list}
	Add(s, field, p, func(text string) (string, error) {
		for _, option := range options {
			if wording.Fold(option) == wording.Fold(text) {
				return option, nil
			}
		}
		return "", fmt.Errorf("must be one of %s (did you mean %s?)", list, wording.Nearest(text, options))
	})
}
