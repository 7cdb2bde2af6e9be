package flows

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A timestamp is a time that may be a date, which picoseconds alone cannot hold.
type timestamp struct{ seconds, ps int64 }

// since returns the picoseconds from a whole second, which must not be later than m, to m. It saturates above what
// VEF can hold.
func (m timestamp) since(second int64) int64 { return min(m.seconds-second, 4e6)*1e12 + m.ps }

func (m timestamp) inSeconds() float64 { return float64(m.seconds) + float64(m.ps)/1e12 }

func (m timestamp) isBefore(other timestamp) bool {
	return m.seconds < other.seconds || m.seconds == other.seconds && m.ps < other.ps
}

// parseTimestamp reads a decimal number of some unit exactly, down to a picosecond.
func parseTimestamp(text, unit string) (m timestamp, ok bool) {
	digits, exponent, hasExponent := strings.Cut(strings.TrimPrefix(text, "+"), "e")
	whole, fraction, _ := strings.Cut(digits, ".")
	power := timeUnits[unit] + len(whole) - 1 // of the first digit
	if hasExponent {
		shift, err := strconv.ParseInt(exponent, 10, 8)
		power += int(shift)
		if err != nil {
			return m, false
		}
	}
	for _, part := range [...]string{whole, fraction} {
		for i := range len(part) {
			digit := int64(part[i] - '0')
			switch {
			case digit > 9 || digit > 0 && power >= 24:
				return m, false
			case power >= 12 && digit > 0:
				m.seconds += digit * int64(math.Pow10(power-12))
			case power >= 0 && digit > 0:
				m.ps += digit * int64(math.Pow10(power))
			}
			power--
		}
	}
	return m, len(whole)+len(fraction) > 0
}

// words reads the values of a line in turn. The first fault sticks.
type words struct {
	rest  [][]byte
	fault error
	room  [][]byte
}

func (w *words) load(text []byte) {
	w.room = slices.AppendSeq(w.room[:0], bytes.FieldsSeq(input.Fold(text)))
	w.rest = w.room
}

func (w *words) failf(format string, args ...any) {
	if w.fault == nil {
		w.fault = fmt.Errorf(format, args...)
	}
}

func (w *words) next(what string) string {
	if len(w.rest) == 0 {
		w.failf("the %s is missing: add it, or if the file is cut short, copy it again", what)
		return ""
	}
	word := w.rest[0]
	w.rest = w.rest[1:]
	return string(word)
}

// whole checks a number from 0 to a limit, which may be written like a real one.
func (w *words) whole(what, text string, limit int64) int64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(0 <= value && value <= float64(limit)) || value != math.Trunc(value) {
		w.failf("the %s is %s, but must be a whole number from 0 to %d: correct it", what, input.Quote(text), limit)
		return 0
	}
	return int64(value)
}

const (
	maxBytes = 1 << 50
	maxFlows = 1<<32 - 1
)

func (w *words) number(what string, limit int64) int64 { return w.whole(what, w.next(what), limit) }

func (w *words) host(what string) int { return int(w.number(what, lower.MaxRanks-1)) }

func (w *words) timestamp(text, unit string) timestamp {
	m, ok := parseTimestamp(text, unit)
	if !ok {
		w.failTime(text, text, unit)
	}
	return m
}

// failTime says why parseTimestamp has refused a number, which the file has as written.
func (w *words) failTime(written, number, unit string) {
	if _, fits := parseTimestamp(number, "ps"); fits {
		w.failf("the time is %s, which is too long in the unit %s: "+
			"name the right unit in the header, or with --time-unit", input.Quote(written), unit)
	} else {
		w.failf("the time is %s, but must be a number that is not negative: correct it", input.Quote(written))
	}
}

func (w *words) end() {
	if len(w.rest) > 0 {
		w.failf("%s is more than the line should have: remove it", input.Quote(w.rest[0]))
	}
}
