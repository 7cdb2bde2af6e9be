package vef

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits on labels.
const (
	maxClass         = 255
	maxComponentName = 256 // bytes
)

// MaxAdapter is the highest number that a [Label] can give an adapter.
const MaxAdapter = 254

const labelLayout = `#@ label <id>-<id> [component="<name>"] [class=<n>] [adapter=<n>] [group=<n> [per=<ids>]]`

// A Label says what traffic a message or a collective belongs to. It changes no
// dependency.
type Label struct {
	Component string // the name of a part of the workload, or "" for none
	Class     int    // the traffic class, from 0 to 255, or -1 to use the job's
	// Adapter is the adapter of the sender's host by which the traffic leaves, from 0, or -1 to let the host choose.
	Adapter int
	// Group numbers a query, a coflow or a step within its component. It is -1 for none.
	Group int64
}

// A LabelRange labels the messages, or the collectives, with ids from First to
// Last inclusive. Ranges must not overlap.
type LabelRange struct {
	Collective  bool // the ids are those of collectives, not of messages
	First, Last int64
	Label
	// Per is the number of consecutive ids in each group: id has the group Group + (id-First)/Per. If Per is 0, the
	// whole range is one group.
	Per int64
}

// fault returns why the format cannot hold r, or "" if it can.
func (r *LabelRange) fault() string {
	switch {
	case r.First < 0 || r.First > r.Last || r.Last > maxID:
		return fmt.Sprintf("the label's ids run from %d to %d, but must rise, within 0 to %d",
			r.First, r.Last, int64(maxID))
	case r.Class < -1 || r.Class > maxClass:
		return fmt.Sprintf("the label's class is %d, but must be from 0 to %d", r.Class, maxClass)
	case r.Adapter < -1 || r.Adapter > MaxAdapter:
		return fmt.Sprintf("the label's adapter is %d, but must be from 0 to %d", r.Adapter, MaxAdapter)
	case r.Group < -1 || r.Group > maxID || r.Per < 0 || r.Per > maxID:
		return fmt.Sprintf("the label's group and its ids per group must be from 0 to %d", int64(maxID))
	case r.Per > 0 && r.Group < 0:
		return "the label has ids per group, but no first group"
	case len(r.Component) > maxComponentName || !utf8.ValidString(r.Component):
		return fmt.Sprintf("the component's name must be UTF-8 of at most %d bytes", maxComponentName)
	}
	return ""
}

// Label returns the label of the message, or the collective, with the given id. An id without a label gets an empty
// Component, and -1 for Class, Adapter and Group.
func (t *Trace) Label(collective bool, id int64) Label {
	i := sort.Search(len(t.labels), func(i int) bool { return !t.labels[i].precedes(collective, id) })
	if i == len(t.labels) || t.labels[i].Collective != collective || t.labels[i].First > id {
		return Label{Class: -1, Adapter: -1, Group: -1}
	}
	r := &t.labels[i]
	group := r.Group
	if r.Per > 0 {
		group += (id - r.First) / r.Per
	}
	return Label{Component: r.Component, Class: r.Class, Adapter: r.Adapter, Group: group}
}

// LabelRanges yields all the trace's labels, those of messages first.
func (t *Trace) LabelRanges() iter.Seq[LabelRange] {
	return func(yield func(LabelRange) bool) {
		for i := range t.labels {
			if !yield(t.labels[i].LabelRange) {
				return
			}
		}
	}
}

// Labelled reports whether the trace has any label.
func (t *Trace) Labelled() bool { return len(t.labels) > 0 }

// Classes returns the traffic classes that the trace's labels name, in rising order. complete reports whether every
// message id and collective id, from 0 up to the largest in the trace, has a class.
func (t *Trace) Classes() (classes []int, complete bool) {
	last, covered := map[bool]int64{false: t.lastID, true: t.lastCollective}, map[bool]int64{}
	for i := range t.labels {
		r := &t.labels[i]
		if r.Class < 0 || r.First > last[r.Collective] {
			continue
		}
		covered[r.Collective] += min(r.Last, last[r.Collective]) - r.First + 1
		if at, found := slices.BinarySearch(classes, r.Class); !found {
			classes = slices.Insert(classes, at, r.Class)
		}
	}
	return classes, covered[false] > t.lastID && covered[true] > t.lastCollective
}

// precedes reports whether the whole range sorts before the given record. Messages sort before collectives.
func (r *LabelRange) precedes(collective bool, id int64) bool {
	if r.Collective != collective {
		return collective
	}
	return r.Last < id
}

// appendText appends the label's line, with its adapter only if withAdapter is set.
func (r *LabelRange) appendText(b []byte, withAdapter bool) []byte {
	prefix := ""
	if r.Collective {
		prefix = "G"
	}
	b = fmt.Appendf(b, "%s label %s%d-%[2]s%[4]d", annotationMark, prefix, r.First, r.Last)
	if r.Component != "" {
		b = strconv.AppendQuoteToASCII(append(b, " component="...), r.Component)
	}
	if r.Class >= 0 {
		b = fmt.Appendf(b, " class=%d", r.Class)
	}
	if r.Adapter >= 0 && withAdapter {
		b = fmt.Appendf(b, " adapter=%d", r.Adapter)
	}
	if r.Group >= 0 {
		b = fmt.Appendf(b, " group=%d", r.Group)
	}
	if r.Per > 0 {
		b = fmt.Appendf(b, " per=%d", r.Per)
	}
	return append(b, '\n')
}

// labelRange reads what follows the word "label".
func (f *fields) labelRange() LabelRange {
	r := LabelRange{Label: Label{Class: -1, Adapter: -1, Group: -1}}
	r.Collective, r.First, r.Last = f.idRange()
	var seen []string
	for f.fault == "" && f.more() {
		key := f.key()
		switch key {
		case "component":
			r.Component = f.name("component's name")
		case "class":
			r.Class = int(f.number("class", maxClass))
		case "adapter":
			r.Adapter = int(f.number("adapter", MaxAdapter))
		case "group":
			r.Group = f.number("group", maxID)
		case "per":
			r.Per = f.number("count of ids per group", maxID)
		default:
			f.failf("a label has no %.40q", key)
		}
		if slices.Contains(seen, key) {
			f.failf("the label has %s twice", key)
		}
		seen = append(seen, key)
	}
	if fault := r.fault(); fault != "" {
		f.failf("%s", fault)
	}
	return r
}

// idRange reads 7, 0-99 or G0-G9.
func (f *fields) idRange() (collective bool, first, last int64) {
	word := f.word("ids")
	from, to, isRange := bytes.Cut(word, []byte("-"))
	if !isRange {
		to = from
	}
	collective = hasLabel(from, 'G') && hasLabel(to, 'G')
	if collective {
		from, to = from[1:], to[1:]
	}
	first, okFirst := parseDigits(from)
	last, okLast := parseDigits(to)
	if !okFirst || !okLast {
		f.failf("the ids are %.40q, but must be like 7, 0-99 or G0-G9", word)
	}
	return collective, first, last
}

// key consumes the text up to and including the next equals sign, and returns the key before it in lower case.
func (f *fields) key() string {
	key, rest, ok := bytes.Cut(f.rest, []byte("="))
	if !ok {
		f.failf("%.40q lacks an equals sign", key)
	}
	f.rest = rest
	return strings.ToLower(string(bytes.TrimSpace(key)))
}

// name reads a word, or a string in double quotes with Go's escapes. what is the field's name in a fault.
func (f *fields) name(what string) string {
	if !f.more() || f.rest[0] != '"' {
		word := f.word(what)
		if bytes.ContainsAny(word, `="`) {
			f.failf("the %s is %.40q, which must be in double quotes if it is meant", what, word)
		}
		return string(word)
	}
	quoted, err := strconv.QuotedPrefix(string(f.rest))
	if err != nil {
		f.failf("the %s lacks its closing quote, or has a stray backslash", what)
		return ""
	}
	f.rest = f.rest[len(quoted):]
	name, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
	return name
}
