package goal

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// A scanner reads the tokens of a line, between which blanks are optional. Its first fault sticks.
type scanner struct {
	rest      string
	inComment bool
	fault     error
}

func (s *scanner) load(line []byte) { s.rest = string(line) }

// atEnd passes over blanks and comments, and reports whether that ends the line.
func (s *scanner) atEnd() bool {
	for {
		if s.inComment {
			var closed bool
			_, s.rest, closed = strings.Cut(s.rest, "*/")
			if !closed {
				return true
			}
		}
		s.rest, s.inComment = strings.CutPrefix(strings.TrimSpace(s.rest), "/*")
		if !s.inComment {
			return s.rest == "" || strings.HasPrefix(s.rest, "//")
		}
	}
}

func (s *scanner) failf(format string, args ...any) {
	if s.fault == nil {
		s.fault = fmt.Errorf("%s: correct the schedule", fmt.Sprintf(format, args...))
	}
}

func (s *scanner) expected(what string) {
	if s.atEnd() {
		s.failf("the line ends where %s should follow", what)
	}
	s.failf("%s should stand at %s", what, input.Quote(s.rest))
}

// keyword takes a word in any letter case, if it is next.
func (s *scanner) keyword(word string) bool {
	if s.atEnd() || len(s.rest) < len(word) || !strings.EqualFold(s.rest[:len(word)], word) {
		return false
	}
	s.rest = s.rest[len(word):]
	return true
}

// option is like keyword, but takes nothing if the word starts the label of the next statement.
func (s *scanner) option(word string) bool {
	ahead := *s
	ahead.label()
	if ahead.keyword(":") {
		return false
	}
	return s.keyword(word)
}

func (s *scanner) expect(word string) {
	if !s.keyword(word) {
		s.expected(`"` + word + `"`)
	}
}

func (s *scanner) take(accepts func(c byte) bool) string {
	if s.atEnd() {
		return ""
	}
	n := 0
	for n < len(s.rest) && accepts(s.rest[n]) {
		n++
	}
	token := s.rest[:n]
	s.rest = s.rest[n:]
	return token
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (s *scanner) label() string {
	return s.take(func(c byte) bool { return isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' })
}

func (s *scanner) number(what string, limit int64) int64 {
	return int64(s.unsigned(what, uint64(limit)))
}

func (s *scanner) unsigned(what string, limit uint64) uint64 {
	digits := s.take(isDigit)
	if digits == "" {
		s.expected("the " + what)
		return 0
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil || n > limit {
		s.failf("the %s is %s, but can be at most %d", what, input.Quote(digits), limit)
		return 0
	}
	return n
}
