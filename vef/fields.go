package vef

import (
	"fmt"
	"math"
)

// fields parses the blank-separated fields of one line. It keeps the first fault, so that a caller can parse a whole
// line and check for an error once.
type fields struct {
	rest  []byte
	fault string
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

// more reports whether a field is left. A # starts a comment.
func (f *fields) more() bool {
	i := 0
	for i < len(f.rest) && isBlank(f.rest[i]) {
		i++
	}
	f.rest = f.rest[i:]
	return len(f.rest) > 0 && f.rest[0] != '#'
}

func (f *fields) failf(format string, args ...any) {
	if f.fault == "" {
		f.fault = fmt.Sprintf(format, args...)
	}
}

// word returns the next field. If the line has ended, it records a fault that says that name is missing.
func (f *fields) word(name string) []byte {
	if !f.more() {
		f.failf("the line ends before the %s", name)
		return nil
	}
	i := 1
	for i < len(f.rest) && !isBlank(f.rest[i]) {
		i++
	}
	word := f.rest[:i]
	f.rest = f.rest[i:]
	return word
}

// number returns the next field as an integer from 0 to limit.
func (f *fields) number(name string, limit int64) int64 {
	if n, length := shortNumber(f.rest); length > 0 && n <= limit {
		f.rest = f.rest[length:]
		return n
	}
	word := f.word(name)
	n, ok := parseDigits(word)
	if !ok || n > limit {
		f.failf("the %s is %.40q, but must be a whole number from 0 to %d", name, word, limit)
		return 0
	}
	return n
}

// shortNumber parses what nearly every field is: at most one space, and then up to 18 digits before a space or the end
// of the line. It returns the number and the bytes that it took, or a length of 0 for anything else.
func shortNumber(text []byte) (n int64, length int) {
	const safeDigits = 18 // so many cannot overflow
	start := 0
	if len(text) > 0 && text[0] == ' ' {
		start = 1
	}
	end := start
	for ; end < len(text) && text[end]-'0' <= 9; end++ {
		n = n*10 + int64(text[end]-'0')
	}
	if end == start || end-start > safeDigits || end < len(text) && text[end] != ' ' {
		return 0, 0
	}
	return n, end
}

// labelled returns the n of a field such as G12, whose letter may be in either case.
func (f *fields) labelled(name string, letter byte) int64 {
	word := f.word(name)
	if hasLabel(word, letter) {
		if n, ok := parseDigits(word[1:]); ok && n <= maxID {
			return n
		}
	}
	f.failf("the %s is %.40q, but must be %c and a number up to %d", name, word, letter, int64(maxID))
	return 0
}

// end records a fault if the line has another field.
func (f *fields) end() {
	if f.more() {
		f.failf("%.40q is one field too many", f.word(""))
	}
}

// hasLabel reports whether word starts with the letter upper, in either case.
func hasLabel(word []byte, upper byte) bool {
	const caseBit = 'a' - 'A'
	return len(word) > 0 && word[0]&^caseBit == upper
}

// parseDigits parses an unsigned decimal without allocating. A number that is too large becomes math.MaxInt64.
func parseDigits(word []byte) (n int64, ok bool) {
	for _, c := range word {
		switch {
		case c < '0' || c > '9':
			return 0, false
		case n >= math.MaxInt64/10:
			n = math.MaxInt64
		default:
			n = n*10 + int64(c-'0')
		}
	}
	return n, len(word) > 0
}
