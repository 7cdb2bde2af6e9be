package dumpi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/internal/spool"
)

var (
	entering     = []byte("entering at ")
	returning    = []byte("returning at ")
	callLine     = regexp.MustCompile(`^\w+\s+entering\s+at\s+walltime`)
	typeSizeLine = regexp.MustCompile(`^datatype\s+(\d{1,5})\s.*has\s+size\s+(-?\d{1,9})$`)
	mpiName      = regexp.MustCompile(`^(mpi[a-z]?_[a-z])(\w{0,60})$`)
	footerLine   = regexp.MustCompile(`^(\w+)\s+called\s+\d+\s+times\s+and\s+ignored\s+(\d{1,18})\s+times$`)
)

// IsText reports whether a file is one rank's output of dumpi2ascii.
func IsText(head *input.Head) bool {
	return slices.ContainsFunc(head.Lines, callLine.MatchString)
}

// A textParser turns the text of dumpi2ascii into records in a spool, whose
// offsets are lines.
type textParser struct {
	file       *rankFile
	blockBytes int

	record             // call is nil between calls
	given              [maxFields]bool
	extraIDs           map[string]int // of the file's extra calls, by name in lower case
	ranges             int            // the field whose further rows have lines of their own, or -1
	unfinalized, empty bool
}

func readTextFile(in *input.Input, path string, store *spool.Store, ranks int) (*rankFile, error) {
	f := &rankFile{path: path, text: new(spool.Stream), store: store, unrecorded: map[string]int64{}}
	p := textParser{file: f, blockBytes: spool.BlockBytes(ranks), extraIDs: map[string]int{}, ranges: -1, empty: true}
	err := in.EachLine(path, func(text []byte, line int64) error {
		f.end = line
		if p.call != nil && (p.id == functionEnter || p.id == functionExit) && !p.given[0] {
			return p.parseLabel(text)
		}
		return p.parseLine(input.Fold(text), line)
	})
	switch {
	case err != nil:
		return nil, err
	case p.call != nil:
		err := fmt.Errorf("the file ends inside this %s: it is cut short, so run dumpi2ascii again", p.name)
		return nil, input.At(path, p.offset, err)
	case p.empty:
		return nil, fmt.Errorf("%s holds no calls: give the output of dumpi2ascii for a rank", path)
	case p.unfinalized:
		in.Warnf("%s has MPI_Init but no MPI_Finalize, so it may be cut short", path)
	}
	return f, store.Err()
}

func (p *textParser) parseLine(text []byte, line int64) error {
	word, rest, _ := bytes.Cut(text, []byte(" "))
	switch {
	case bytes.HasPrefix(rest, entering):
		return p.enter(word, rest, line)
	case bytes.HasPrefix(rest, returning):
		return p.leave(word, rest)
	case p.ranges >= 0 && bytes.HasPrefix(bytes.TrimLeft(text, ", "), []byte("[")):
		p.appendItems(p.ranges, text)
		return nil
	case p.call != nil:
		return p.argument(rest)
	}
	if host, ok := bytes.CutPrefix(text, []byte("hostname=")); ok {
		p.file.host = string(host)
	} else if mesh, ok := bytes.CutPrefix(text, []byte("meshcrd=")); ok {
		for number, rest, ok := nextNumber(mesh); ok; number, rest, ok = nextNumber(rest) {
			p.file.mesh = append(p.file.mesh, int32(number))
		}
	} else if m := typeSizeLine.FindSubmatch(text); m != nil {
		id, _ := strconv.Atoi(string(m[1])) // the pattern bounds both
		size, _ := strconv.Atoi(string(m[2]))
		if id == len(p.file.typeSizes) {
			p.file.typeSizes = append(p.file.typeSizes, int32(size))
		}
	} else if m := footerLine.FindSubmatch(text); m != nil {
		ignored, _ := strconv.ParseInt(string(m[2]), 10, 64)
		if id, ok := p.idOf(m[1]); ok && ignored > 0 {
			p.file.unrecorded[p.file.layoutOf(id).name] = ignored
		}
	}
	return nil
}

// idOf returns the id for a name in lower case. An MPI call that DUMPI's table lacks gets one after
// the table's, so that it can be counted.
func (p *textParser) idOf(name []byte) (id int, ok bool) {
	if id, ok := callIDs[string(name)]; ok {
		return id, true
	}
	if id, ok := p.extraIDs[string(name)]; ok {
		return id, true
	}
	m := mpiName.FindSubmatch(name)
	if m == nil {
		return 0, false
	}
	id = endMark + len(p.file.extraCalls)
	p.extraIDs[string(name)] = id
	// The request is optional, like the arguments that only a root has.
	p.file.extraCalls = append(p.file.extraCalls, layout(strings.ToUpper(string(m[1]))+string(m[2]), "?request:i"))
	return id, true
}

func (f *rankFile) layoutOf(id int) *call {
	if id >= endMark {
		return f.extraCalls[id-endMark]
	}
	return calls[id]
}

func (p *textParser) enter(name, rest []byte, line int64) (err error) {
	id, ok := p.idOf(name)
	switch {
	case p.call != nil:
		return fmt.Errorf("a call begins inside the %s of line %d: %s", p.name, p.offset, remakeText)
	case !ok:
		return fmt.Errorf("%s is not an MPI call: %s", input.Quote(name), remakeText)
	}
	p.call, p.id, p.offset, p.statuses, p.given = p.file.layoutOf(id), id, line, p.statuses[:0], [maxFields]bool{}
	for i := range p.fields {
		p.numbers[i], p.arrays[i] = 0, p.arrays[i][:0]
	}
	p.entry, p.thread, err = p.parseTimes(rest)
	return err
}

const remakeText = "the file is damaged, so run dumpi2ascii again"

// parseTimes reads "... walltime S.N, cputime S.N seconds in thread T." A clock
// that was not recorded shows 0.
func (p *textParser) parseTimes(text []byte) (nanoseconds int64, thread int, err error) {
	var n [5]int64
	for i := range n {
		var ok bool
		n[i], text, ok = nextNumber(text)
		if !ok {
			return 0, 0, errors.New("the line lacks its two times and its thread: " + remakeText)
		}
	}
	if n[0] == 0 && n[1] == 0 {
		p.file.lacksWallClock = true
	}
	const wrap = 1 << 16 // of the seconds, as in the binary files
	return cmp.Or(n[0]%wrap*1e9+n[1], n[2]%wrap*1e9+n[3]), int(n[4]), nil
}

// nextNumber finds the first whole number in text.
func nextNumber(text []byte) (number int64, rest []byte, ok bool) {
	start := bytes.IndexAny(text, "0123456789")
	if start < 0 {
		return 0, nil, false
	}
	end := start
	for ; end < len(text) && '0' <= text[end] && text[end] <= '9'; end++ {
		number = min(number*10+int64(text[end]-'0'), 1<<40)
	}
	if start > 0 && text[start-1] == '-' {
		number = -number
	}
	return number, text[end:], true
}

// argument reads "NAME=VALUE" or "NAME[LENGTH]=VALUE", if the call has a use for it.
func (p *textParser) argument(text []byte) error {
	name, value, _ := bytes.Cut(text, []byte("="))
	name, _, _ = bytes.Cut(name, []byte("["))
	i := p.position(string(name))
	if i < 0 || len(name) == 0 {
		return nil
	}
	p.given[i] = true
	switch code := p.fields[i].code; code {
	case "S":
		p.parseStatuses(value)
	case "B", "H", "I", "II":
		p.appendItems(i, value)
		if code == "II" {
			p.ranges = i
		}
	case "b", "h", "i", "q":
		number, _, ok := nextNumber(value)
		overflows := code == "h" && (number < 0 || number >= 1<<16) || code == "i" && number != int64(int32(number))
		if !ok && !p.fields[i].atRoot || overflows {
			return fmt.Errorf("%s is %s, which is not a value that it can have: %s",
				name, input.Quote(value), remakeText)
		}
		p.numbers[i] = number
	}
	return nil
}

func (p *textParser) appendItems(field int, text []byte) {
	for number, rest, ok := nextNumber(text); ok; number, rest, ok = nextNumber(rest) {
		if p.fields[field].code == "H" {
			number = int64(uint16(number))
		}
		p.arrays[field] = append(p.arrays[field], int32(number))
	}
}

func (p *textParser) parseStatuses(text []byte) {
	field := func(status []byte, name string) int32 {
		_, rest, _ := bytes.Cut(status, []byte(name))
		number, _, _ := nextNumber(rest)
		return int32(number)
	}
	for s := range bytes.SplitSeq(text, []byte("}")) {
		if bytes.Contains(s, []byte("{")) {
			p.statuses = append(p.statuses, status{
				source: field(s, "source="), tag: field(s, "tag="), cancelled: field(s, "cancelled=") != 0,
			})
		}
	}
}

func (p *textParser) leave(name, rest []byte) (err error) {
	if id, ok := p.idOf(name); p.call == nil || !ok || id != p.id {
		return fmt.Errorf("%s returns, but was not entered: %s", input.Quote(name), remakeText)
	}
	p.exit, _, err = p.parseTimes(rest)
	if err != nil {
		return err
	}
	for i, f := range p.fields {
		if f.name != "" && !f.atRoot && !p.given[i] && translator(p.id) != nil {
			return fmt.Errorf("this %s lacks its argument %s: %s", p.name, f.name, remakeText)
		}
	}
	isInit := strings.HasPrefix(p.name, "MPI_Init") && p.name != "MPI_Initialized"
	p.unfinalized = p.unfinalized && p.name != "MPI_Finalize" || isInit
	p.spool()
	p.call, p.ranges, p.empty = nil, -1, false
	return nil
}

func (p *textParser) spool() {
	out := p.file.text
	out.Put(int64(p.id), p.offset, int64(p.thread), p.entry, p.exit-p.entry, int64(len(p.statuses)))
	for _, s := range p.statuses {
		cancelled := int64(0)
		if s.cancelled {
			cancelled = 1
		}
		out.Put(int64(s.source), int64(s.tag), cancelled)
	}
	for i := range p.fields {
		out.Put(p.numbers[i], int64(len(p.arrays[i])))
		for _, item := range p.arrays[i] {
			out.Put(int64(item))
		}
	}
	out.EndEntry(p.file.store, p.blockBytes)
}

// unspool reads back the next record that a textParser has made.
func (r *record) unspool(in *spool.Cursor, f *rankFile) error {
	if more, err := in.NextEntry(); !more {
		return cmp.Or(err, io.EOF)
	}
	r.id, r.offset, r.thread, r.entry = int(in.Get()), in.Get(), int(in.Get()), in.Get()
	r.call, r.exit, r.statuses = f.layoutOf(r.id), r.entry+in.Get(), r.statuses[:0]
	r.timed = r.exit != 0
	for range in.Get() {
		r.statuses = append(r.statuses, status{source: int32(in.Get()), tag: int32(in.Get()), cancelled: in.Get() != 0})
	}
	for i := range r.fields {
		r.numbers[i], r.arrays[i] = in.Get(), r.arrays[i][:0]
		for range in.Get() {
			r.arrays[i] = append(r.arrays[i], int32(in.Get()))
		}
	}
	return nil
}
