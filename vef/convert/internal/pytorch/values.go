package pytorch

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// A scalar is a JSON value as text, without the quotes of a string. Versions of the profiler differ in which values
// they quote. It is empty for null and for a key that is absent.
type scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *scalar) UnmarshalJSON(text []byte) error {
	if string(text) != "null" {
		*s = scalar(bytes.Trim(text, `"`))
	}
	return nil
}

// integer returns the value, or -1 if it is no whole number from 0.
func (s scalar) integer() int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(string(s), ".0"), 10, 64)
	if err != nil || n < 0 {
		return -1
	}
	return n
}

// maxClockNS is over 120 years, and leaves room in 64 bits for the sum or the difference of two times.
const maxClockNS = 4e18

// nanoseconds reads a time in microseconds. A float64 would round a time since 1970 to a quarter of one.
func (s scalar) nanoseconds(what string) (int64, error) {
	text := string(s)
	if value, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, "eE") {
		text = strconv.FormatFloat(value, 'f', 3, 64)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	ns, err := strconv.ParseInt(whole+(fraction + "000")[:3], 10, 64)
	if err != nil || whole == "" || ns < -maxClockNS || ns > maxClockNS {
		return 0, fmt.Errorf("its %s is %s, but must be a time in microseconds", what, input.Quote(string(s)))
	}
	return ns, nil
}

// list reads a list of whole numbers, such as "[96, 224]". The profiler cuts a long one short with "...", which
// newer versions follow with the last entry. The result is then the entries before the dots, and cut is set.
func (s scalar) list() (entries []int64, cut, ok bool) {
	text, _, cut := strings.Cut(string(s), "...")
	for _, word := range strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("[], \t\n", c) }) {
		entry := scalar(word).integer()
		if entry < 0 {
			return nil, false, false
		}
		entries = append(entries, entry)
	}
	return entries, cut, true
}
