package vef

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/support/textfile"
)

// The layouts that errors quote.
const (
	headerLayout       = "VEF3 <tasks> <messages> <communicators> <collectives> <collective lines> <flag> <clock>"
	communicatorLayout = "C<n> <task> <task> ..."
	messageLayout      = "<id> <src> <dst> <bytes> <dep> <time> <dep id>"
	collectiveLayout   = "G<n> C<n> <op> <task> <send bytes> <recv bytes> <dep> <time> <dep id>"
)

// A Reader streams a trace's records. It checks each line by itself and the
// number of lines against the header; [Load] also checks how lines refer to
// each other. Only Load reads annotations: to a Reader they are comments.
type Reader struct {
	name    string
	lines   *bufio.Scanner
	line    int64
	fields  fields // of the current line
	header  Header
	clockPS int64 // the unit of the file's times
	started bool  // the header and the communicators have been read
	// annotate, if set, is called for each annotation line, with fields positioned after annotationMark.
	annotate func() error

	messages, collectiveLines int64 // read so far
}

// NewReader reads the header and the communicators from r, which holds VEF3 or the older VEF, as plain text, gzip,
// zstd, bzip2 or xz. Errors refer to the input by name, which is usually its path.
func NewReader(r io.Reader, name string) (*Reader, error) {
	rd := &Reader{name: name}
	text, _, err := textfile.Decompress(r)
	if err != nil {
		return nil, rd.readError(err)
	}
	rd.lines = textfile.Lines(text, maxLine)
	communicators, err := rd.readHeader()
	for ; err == nil && communicators > 0; communicators-- {
		err = rd.readCommunicator()
	}
	if err != nil {
		return nil, err
	}
	rd.started = true
	return rd, nil
}

// Header returns the trace's header. The caller must not change its communicators.
func (r *Reader) Header() Header { return r.header }

// Read returns the next record, or io.EOF after the last. A fault in the text
// is an [*Error].
func (r *Reader) Read() (Record, error) {
	if err := r.nextLine(); err != nil {
		if errors.Is(err, io.EOF) {
			err = r.checkEnd()
		}
		return Record{}, err
	}
	var rec Record
	f, layout, lastTask := &r.fields, messageLayout, int64(r.header.Tasks-1)
	switch {
	case hasLabel(f.rest, 'G'):
		layout = collectiveLayout
		rec.Collective = true
		rec.ID = f.labelled("collective", 'G')
		rec.Comm = int(f.labelled("communicator", 'C'))
		rec.Op = Op(f.number("operation", int64(Alltoall)))
		rec.Task = int(f.number("task", lastTask))
		rec.Bytes = f.number("send size", maxBytes)
		rec.RecvBytes = f.number("receive size", maxBytes)
		r.collectiveLines++
	case hasLabel(f.rest, 'C'):
		return Record{}, r.errorf("more communicators than the header's %d: "+
			"correct the header, and list them before the records", len(r.header.Communicators))
	default:
		rec.ID = f.number("message id", maxID)
		rec.Task = int(f.number("source task", lastTask))
		rec.Dst = int(f.number("destination task", lastTask))
		rec.Bytes = f.number("size", maxBytes)
		r.messages++
	}
	r.readDependency(&rec)
	if err := r.endLine(layout); err != nil {
		return Record{}, err
	}
	if r.messages > r.header.Messages || r.collectiveLines > r.header.CollectiveLines {
		return Record{}, r.errorf("more records than the header's %d messages and %d collective lines: "+
			"correct the header", r.header.Messages, r.header.CollectiveLines)
	}
	return rec, nil
}

func (r *Reader) readDependency(rec *Record) {
	f := &r.fields
	rec.Dep = Dep(f.number("dependency type", 2*awaitedFlag-1) % awaitedFlag)
	rec.TimePS = f.number("time", maxTime/r.clockPS) * r.clockPS
	switch rec.Dep {
	case AtTime:
		if word := f.word("dependency id"); string(word) != "-1" {
			f.failf("the dependency id is %.40q, but must be -1 with dependency type 0 or 4", word)
		}
	case AfterCollective:
		rec.DepID = f.labelled("dependency id", 'G')
	default:
		rec.DepID = f.number("dependency id", maxID)
	}
}

func (r *Reader) readHeader() (communicators int64, err error) {
	if err := r.nextLine(); err != nil {
		if errors.Is(err, io.EOF) {
			err = r.errorf("the trace is empty; it must start with %s", headerLayout)
		}
		return 0, err
	}
	f, h := &r.fields, &r.header
	magic := f.word("")
	version := strings.ToUpper(string(magic))
	if !slices.Contains([]string{"VEF", "VEF2", "VEF3"}, version) {
		return 0, r.errorf("not a VEF trace: it starts with %.20q instead of VEF3; "+
			"vef-convert turns other formats into VEF", magic)
	}
	h.Tasks = int(f.number("task count", maxTasks))
	h.Messages = f.number("message count", maxID+1)
	communicators = f.number("communicator count", maxID+1)
	h.Collectives = f.number("collective count", maxID+1)
	h.CollectiveLines = f.number("collective line count", maxBytes)
	if flag := f.word("flag"); !slices.Contains([]string{"0", "1", "TRUE", "FALSE"}, strings.ToUpper(string(flag))) {
		f.failf("the flag is %.40q, but must be 0, 1, TRUE or FALSE", flag)
	}
	r.clockPS = nanosecondPS
	if version == "VEF3" {
		r.clockPS = f.number("clock", maxTime)
	}
	if h.Tasks == 0 || r.clockPS == 0 {
		f.failf("the task count and the clock must be at least 1")
	}
	h.Communicators = map[int][]int{}
	return communicators, r.endLine(headerLayout)
}

func (r *Reader) readCommunicator() error {
	if err := r.nextLine(); err != nil {
		if errors.Is(err, io.EOF) {
			err = r.errorf("the trace ends among its communicators: it is cut short, so copy or record it again")
		}
		return err
	}
	f := &r.fields
	id := int(f.labelled("communicator that the header promises", 'C'))
	var tasks []int
	for f.fault == "" && f.more() && len(tasks) <= r.header.Tasks { // any more tasks must repeat one
		tasks = append(tasks, int(f.number("task", int64(r.header.Tasks-1))))
	}
	if _, ok := r.header.Communicators[id]; ok {
		f.failf("C%d is defined twice", id)
	}
	if fault := communicatorFault(tasks); fault != "" {
		f.failf("C%d %s", id, fault)
	}
	r.header.Communicators[id] = tasks
	return r.endLine(communicatorLayout)
}

// communicatorFault returns why tasks cannot form a communicator, or "" if they can.
func communicatorFault(tasks []int) string {
	if len(tasks) == 0 {
		return "has no tasks"
	}
	sorted := slices.Clone(tasks)
	slices.Sort(sorted)
	for i, task := range sorted[1:] {
		if task == sorted[i] {
			return fmt.Sprintf("lists task %d twice", task)
		}
	}
	return ""
}

// nextLine moves to the next line that is neither blank nor a comment.
func (r *Reader) nextLine() error {
	for r.lines.Scan() && r.lines.Err() == nil {
		r.line++
		r.fields = fields{rest: r.lines.Bytes()}
		if r.fields.more() {
			return nil
		}
		if err := r.comment(); err != nil {
			return err
		}
	}
	if err := r.lines.Err(); err != nil {
		return r.readError(err)
	}
	return io.EOF
}

// comment handles a blank line or a comment. It passes an annotation to r.annotate, and ignores anything else.
func (r *Reader) comment() error {
	rest, ok := bytes.CutPrefix(r.fields.rest, []byte(annotationMark))
	switch h := &r.header; {
	case !ok:
		return nil
	case !r.started:
		return r.errorf("annotations (%s) must follow the last record: move them there", annotationMark)
	case r.annotate == nil:
		return nil
	case r.messages < h.Messages || r.collectiveLines < h.CollectiveLines:
		return r.errorf("the annotations begin after %d of %d messages and %d of %d collective lines: "+
			"move them after the last record, or correct the header",
			r.messages, h.Messages, r.collectiveLines, h.CollectiveLines)
	}
	r.fields.rest = rest
	return r.annotate()
}

// endLine returns the current line's first fault, if any, as an error that quotes the expected layout.
func (r *Reader) endLine(layout string) error {
	r.fields.end()
	if r.fields.fault != "" {
		return r.errorf("%s (expected: %s)", r.fields.fault, layout)
	}
	return nil
}

// checkEnd returns io.EOF if the trace had as many records as its header counts, and an error otherwise.
func (r *Reader) checkEnd() error {
	if h := r.header; r.messages < h.Messages || r.collectiveLines < h.CollectiveLines {
		return r.errorf("the trace ends after %d of %d messages and %d of %d collective lines: "+
			"it is cut short, so copy it again, or its header needs correcting",
			r.messages, h.Messages, r.collectiveLines, h.CollectiveLines)
	}
	return io.EOF
}

// readError returns an error of the file system unchanged. Any other failure to read means damaged or unsupported
// content, and becomes an [*Error] at the next line.
func (r *Reader) readError(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	r.line++
	if errors.Is(err, bufio.ErrTooLong) {
		return r.errorf("the line is longer than %d MiB, so this is not a VEF trace", maxLine>>20)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return r.errorf("%v", err)
	}
	return r.errorf("the data is cut short or damaged near here (%v): copy the file again", err)
}

func (r *Reader) errorf(format string, args ...any) error {
	return &Error{r.name, max(r.line, 1), fmt.Sprintf(format, args...)}
}
