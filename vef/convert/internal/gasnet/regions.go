package gasnet

import (
	"bytes"
	"path"

	"github.com/vefkit/vefkit/vef/convert/internal/calltree"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// Each source line that communicates is a region, with an occurrence for each of its operations. It holds the
// operation's calls and what they wait for, and not the computation around them.

// sourceLines names the regions of a UPC program.
type sourceLines struct {
	names map[string]string // by tag, as the trace spells it
	// files holds the path for each file's base name, or "" if several paths end in it.
	files  map[string]string
	latest string // the tag that survey saw last
}

// splitTag returns the two parts of "FILE:LINE", the second with its colon.
func splitTag(tag []byte) (file, line string) {
	at := max(bytes.LastIndexByte(tag, ':'), 0)
	return string(tag[:at]), string(tag[at:])
}

// survey notes a line's tag in the first pass.
func (s *sourceLines) survey(l *line) {
	if len(l.tag) == 0 || string(l.source) == s.latest {
		return
	}
	s.latest = string(l.source)
	if _, known := s.names[s.latest]; known || l.isRuntime() {
		return
	}
	s.names[s.latest] = ""
	file, _ := splitTag(l.source)
	file = path.Clean(file)
	if earlier, known := s.files[path.Base(file)]; known && earlier != file {
		s.files[path.Base(file)] = ""
	} else {
		s.files[path.Base(file)] = file
	}
}

// name gives each tag its region's name after that pass. A file's folders are left out where its name is enough.
func (s *sourceLines) name() {
	for tag := range s.names {
		file, line := splitTag([]byte(tag))
		if s.files[path.Base(file)] != "" {
			file = path.Base(file)
		}
		s.names[tag] = calltree.Name(file + line)
	}
}

// An operation is the thread's latest call of UPC.
type operation struct {
	region    string // "" if its line has no tag, or is the runtime's
	entered   bool   // the thread is in this occurrence of the region
	inside    bool   // it is in that, or still in the occurrence before
	continues bool   // the computation that is being added lies between two of its steps
}

// begin notes that the thread's next calls belong to a new operation, on the source line of l. Only the UPC compiler
// keeps the tags fresh: elsewhere a tag is that of some earlier call.
func (th *thread) begin(l *line) {
	if th.upc {
		th.operation.region, th.operation.entered = th.lines.names[string(l.source)], false
	}
}

// accountWithinOperation is accountUntil for the time before the operation's wait, which stays in its region.
func (th *thread) accountWithinOperation(ns int64) {
	th.operation.continues = true
	th.accountUntil(ns)
	th.operation.continues = false
}

// enterLine puts the thread in its operation's region, unless it is there.
func (th *thread) enterLine() {
	if o := &th.operation; !o.entered {
		th.leaveLine()
		if o.region != "" {
			th.out.Add(th.task, &lower.Call{Kind: lower.Enter, Name: o.region})
			o.entered, o.inside = true, true
		}
	}
}

func (th *thread) leaveLine() {
	if th.operation.inside {
		th.out.Add(th.task, &lower.Call{Kind: lower.Leave})
		th.operation.entered, th.operation.inside = false, false
	}
}
