package schema

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// Derive gives a field a value if its key is auto, which the zero value stands for.
func Derive[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }

// A Report takes one finding about the settings, if its condition holds: a reason to refuse them, or a warning.
// The message names the keys and ends with a remedy.
type Report func(condition bool, format string, args ...any)

// FirstRefusal returns a Report that keeps its first finding in *err.
func FirstRefusal(err *error) Report {
	return func(condition bool, format string, args ...any) {
		if condition && *err == nil {
			*err = fmt.Errorf(format, args...)
		}
	}
}

// BytesIn returns what a link of the given rate carries in a time, rounded up and at most [MaxBuffer].
func BytesIn(rate unit.Rate, t unit.Time) unit.Size {
	return unit.Size(min(math.Ceil(float64(rate)*float64(t)/8/float64(unit.Second)), MaxBuffer))
}
