package gasnet

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// A line is an event, "NODE(THREAD) SECONDSs> [FILE:LINE] (CATEGORY) TEXT" with
// the thread and the source tag optional, or a note, "NODE> TEXT". It is in lower
// case, and valid until the next.
type line struct {
	node     int
	thread   uint64 // the system's id
	ns       int64  // since the node opened its trace
	tag      []byte
	source   []byte // the tag in its own letter case
	category byte   // 0 in a note
	name     []byte // the text's first word
	text     []byte
}

// parse reads an event or a note into l. It reports false for any other text, such as a continuation line or the
// program's own output.
func (l *line) parse(text []byte) bool {
	node, rest, ok := leadingNumber(text)
	*l = (line{node: int(node)})
	if !ok {
		return false
	}
	if note, isNote := bytes.CutPrefix(rest, []byte(">")); isNote {
		l.text = bytes.TrimSpace(note)
		return true
	}
	head, rest, ok := bytes.Cut(rest, []byte("s> "))
	thread, seconds, timed := bytes.Cut(head, []byte(" "))
	time, err := strconv.ParseFloat(string(seconds), 64)
	if !ok || !timed || err != nil || !(0 <= time && time < 2e6) {
		return false
	}
	l.ns = int64(time*1e9 + 0.5)
	if len(thread) > 0 {
		l.thread, err = strconv.ParseUint(string(bytes.Trim(thread, "()")), 16, 64)
		if err != nil {
			return false
		}
	}
	if end := bytes.Index(rest, []byte("] (")); end > 0 && rest[0] == '[' {
		l.tag, rest = rest[1:end], rest[end+2:]
	}
	if len(rest) < 3 || rest[0] != '(' || rest[2] != ')' {
		return false
	}
	l.category, l.text = rest[1], bytes.TrimSpace(rest[3:])
	l.name = l.text
	if end := bytes.IndexAny(l.text, ":( "); end >= 0 {
		l.name = l.text[:end]
	}
	return true
}

func eachLine(in *input.Input, path string, visit func(l *line, number int64) error) error {
	var l line
	var source []byte
	return in.EachLine(path, func(text []byte, number int64) error {
		source = copyTag(source, text)
		if !l.parse(input.Fold(text)) {
			return nil
		}
		if len(l.tag) > 0 {
			l.source = source[:max(len(source)-1, 0)]
		}
		return visit(&l, number)
	})
}

// copyTag overwrites tag with what would be an event's tag and its "]", from a line that is not yet folded. Most lines
// have the tag of the line before, which is then left as it is.
func copyTag(tag, text []byte) []byte {
	start := bytes.IndexByte(text, '[') + 1
	if start == 0 || len(tag) > 0 && bytes.HasPrefix(text[start:], tag) {
		return tag
	}
	for rest, found := text[start:], true; found; {
		_, rest, found = bytes.Cut(rest, []byte("]"))
		if bytes.HasPrefix(bytes.TrimSpace(rest), []byte("(")) {
			return append(tag[:0], text[start:len(text)-len(rest)]...)
		}
	}
	return tag
}

// leadingNumber reads up to 18 digits.
func leadingNumber(text []byte) (number int64, rest []byte, ok bool) {
	n := 0
	for ; n < len(text) && '0' <= text[n] && text[n] <= '9'; n++ {
		number = number*10 + int64(text[n]-'0')
	}
	return number, text[n:], 0 < n && n <= 18
}

func (l *line) is(name string) bool       { return string(l.name) == name }
func (l *line) has(part string) bool      { return bytes.Contains(l.name, []byte(part)) }
func (l *line) starts(prefix string) bool { return bytes.HasPrefix(l.text, []byte(prefix)) }

// value returns the rest of the line after "KEY=" or "KEY = ", for the first of the keys that occurs, or nil.
func (l *line) value(keys ...string) []byte {
	for _, key := range keys {
		for rest := l.text; ; {
			at := bytes.Index(rest, []byte(key))
			if at < 0 {
				break
			}
			inWord := at > 0 && ('a' <= rest[at-1] && rest[at-1] <= 'z' || rest[at-1] == '_')
			rest = rest[at+len(key):]
			if value, ok := bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte("=")); ok && !inWord {
				return bytes.TrimLeft(value, " ")
			}
		}
	}
	return nil
}

func (l *line) number(keys ...string) (int64, bool) {
	number, _, ok := leadingNumber(l.value(keys...))
	return number, ok
}

// size reads the bytes that a line must have.
func (l *line) size() (int64, error) {
	bytes, ok := l.number("sz", "bytes")
	if !ok {
		return 0, fmt.Errorf("%s has no size: the line is cut short or damaged, so copy or record the trace again",
			input.Quote(l.text))
	}
	return bytes, nil
}

// hasSize reports whether the line's name is followed by a size. That distinguishes an operation from the free text
// that some categories also hold.
func (l *line) hasSize() bool { return bytes.HasPrefix(l.text[len(l.name):], []byte(": sz")) }

// waitedNS returns the length of the wait that the line ends, or 0 if it gives none.
func (l *line) waitedNS() int64 {
	value, _, _ := bytes.Cut(l.value("waittime"), []byte("us"))
	microseconds, err := strconv.ParseFloat(string(value), 64)
	if err != nil || !(microseconds > 0) {
		return 0
	}
	return int64(min(microseconds*1000, float64(l.ns)))
}

// failed is true for a poll that found nothing done.
func (l *line) failed() bool {
	success, isPoll := l.number("success")
	return isPoll && success == 0
}

// isTransfer is true for a put, a get or a memset.
func (l *line) isTransfer() bool {
	return l.category == 'g' && l.starts("get") || l.category == 'p' && (l.starts("put") || l.starts("memset"))
}

func (l *line) isLocal() bool { return bytes.HasSuffix(l.name, []byte("_local")) }

// isRuntime is true for a line that the UPC runtime tags as its own.
func (l *line) isRuntime() bool { return bytes.HasSuffix(l.tag, []byte(":0")) }

// An address names a node: by its number, or by its rank in a team.
type address struct {
	team string // "" for the job
	rank int64
}

// parseAddress reads "3", "tm0:3", "job:3", "tm1001:0" or "tm_pair(a,b):3".
func parseAddress(text []byte) (a address, ok bool) {
	a.rank, _, ok = leadingNumber(text)
	if ok {
		return a, true
	}
	if bytes.HasPrefix(text, []byte("tm_pair(")) {
		_, text, _ = bytes.Cut(text, []byte(")"))
	}
	team, rest, _ := bytes.Cut(text, []byte(":"))
	a.rank, _, ok = leadingNumber(rest)
	a.team = teamName(team)
	return a, ok && !bytes.ContainsAny(team, " ,)")
}

func teamName(text []byte) string {
	if name := string(text); name != "tm0" && name != "job" && name != "gasnet_team_all" {
		return name
	}
	return ""
}

// peer finds the other node: in a field, or before an address as in "(tm0:1,0x...)".
func (l *line) peer() (address, bool) {
	if value := l.value("peer", "node", "dest", "src"); value != nil {
		return parseAddress(value)
	}
	if _, rest, ok := bytes.Cut(l.text, []byte("(")); ok {
		if _, after, _ := leadingNumber(rest); !bytes.HasPrefix(after, []byte(" ")) { // as in "(8 bytes)"
			return parseAddress(rest)
		}
	}
	return address{}, false
}
