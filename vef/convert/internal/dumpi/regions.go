package dumpi

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/calltree"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// The ids of the records for an instrumented function. MPI_Pcontrol(2, format, ...) and MPI_Pcontrol(3, key, format,
// ...) write both at once, and label the key with annotationPrefix and their text.
const (
	functionEnter, functionExit = 291, 292
	annotationPrefix            = "ANNOTATION:"
)

// A label is what a file says about a function's address, or about the key of an annotation.
type label struct {
	name       string // "" for an annotation without text
	annotation bool
}

func (f *rankFile) setLabel(key int64, text string) {
	if f.labels == nil {
		f.labels = map[int64]label{}
	}
	switch rest, isAnnotation := strings.CutPrefix(text, annotationPrefix); {
	case isAnnotation && strings.TrimSpace(rest) == "":
		f.labels[key] = label{annotation: true}
	case isAnnotation:
		f.labels[key] = label{calltree.Name(rest), true}
	case text != "" && text != "(none)" && text != "(null)": // what DUMPI writes for a symbol that it cannot find
		f.labels[key] = label{name: calltree.FunctionName(text)}
	}
}

func (f *rankFile) readLabels(in *cursor) {
	const leastBytes = 8 + 2
	for range in.length(leastBytes) {
		key := in.int64()
		f.setLabel(key, in.shortText())
	}
}

// parseLabel reads the argument of a function's record, a line such as: int fn=4096 ("ANNOTATION: halo"). It needs
// the line before it is folded. The key may be an address, which is too large for nextNumber.
func (p *textParser) parseLabel(text []byte) error {
	_, value, _ := bytes.Cut(text, []byte("="))
	number, quoted, _ := bytes.Cut(value, []byte(`("`))
	key, err := strconv.ParseInt(string(bytes.TrimSpace(number)), 10, 64)
	if err != nil {
		return fmt.Errorf("this %s lacks its argument fn: %s", p.name, remakeText)
	}
	if _, known := p.file.labels[key]; !known {
		p.file.setLabel(key, strings.TrimSuffix(string(bytes.TrimSpace(quoted)), `")`))
	}
	p.numbers[0], p.given[0] = key, true
	return nil
}

// mark translates a function's record. An annotation begins a stretch, which lasts until the next annotation in the
// same function, or until that function returns.
func (r *reader) mark() {
	if r.thread != 0 || r.finalized {
		return
	}
	l, labelled := r.file.labels[r.numbers[0]]
	if !labelled {
		l.name = fmt.Sprintf("%#x", uint64(r.numbers[0]))
	}
	if l.annotation && r.id == functionExit {
		return
	}
	if r.surveying {
		r.survey.marked = true
	}
	// The time since the previous record goes into the first mark, so that it merges with that of marks left out.
	var timePS int64
	if len(r.calls) > 0 {
		timePS, r.calls = r.calls[0].TimePS, r.calls[:0]
	}
	emit := func(kind lower.Kind, name string) {
		r.emit(lower.Call{Kind: kind, Name: name, TimePS: timePS})
		timePS = 0
	}
	if stretch := r.stretches[r.depth]; stretch != "" && (l.annotation || r.id == functionExit) {
		emit(lower.Leave, stretch)
		delete(r.stretches, r.depth)
	}
	switch {
	case l.annotation && l.name == "":
		emit(lower.Compute, "")
	case l.annotation:
		r.stretches[r.depth] = l.name
		emit(lower.Enter, l.name)
	case r.id == functionEnter:
		r.depth++
		emit(lower.Enter, l.name)
	default:
		r.depth--
		emit(lower.Leave, l.name)
	}
}

// HasRegions reports whether some rank has an annotation or an instrumented function.
func (t *Trace) HasRegions() bool {
	return slices.ContainsFunc(t.ranks, func(s *survey) bool { return s.marked })
}
