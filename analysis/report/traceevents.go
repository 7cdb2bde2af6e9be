package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A track is a row of a timeline, which the Chrome trace format calls a thread of a process.
type track struct{ pid, tid int }

// nanoseconds are the times of a timeline. Perfetto keeps no finer ones, and rounds a slice's start and its duration
// each by itself, which would make neighbours overlap. So both ends are rounded first, and the duration is the rest.
type nanoseconds int64

func rounded(t unit.Time) nanoseconds {
	return nanoseconds(t.Plus(unit.Nanosecond/2) / unit.Nanosecond)
}

// String gives the time in the format's unit, which is microseconds. Older versions of Perfetto multiply that by 1000
// and truncate, so where the nearest float would lose a nanosecond there, it gives the next one up.
func (t nanoseconds) String() string {
	us := float64(t) / 1000
	if nanoseconds(us*1000) < t {
		us = math.Nextafter(us, math.Inf(1))
	}
	return strconv.FormatFloat(us, 'f', -1, 64)
}

// args are what a viewer shows of an event that is selected. The values are numbers, strings or lists of args.
type args map[string]any

// An eventWriter writes the Chrome trace format. Its methods ignore write errors, since out keeps the first for end.
type eventWriter struct {
	out       *bufio.Writer
	separator string
	slices    int64 // how many it has written, marks included
}

func (w *eventWriter) begin() { fmt.Fprint(w.out, `{"displayTimeUnit":"ns","traceEvents":[`) }

func (w *eventWriter) end() error {
	fmt.Fprint(w.out, "\n]}\n")
	return w.out.Flush()
}

// event writes one event. fields are those that its phase needs, each after a comma.
func (w *eventWriter) event(phase, name string, on track, fields string, a args) {
	quoted, _ := json.Marshal(name) // neither this nor the args hold anything that could fail
	fmt.Fprintf(w.out, "%s\n"+`{"ph":"%s","name":%s,"pid":%d,"tid":%d%s`,
		w.separator, phase, quoted, on.pid, on.tid, fields)
	if len(a) > 0 {
		encoded, _ := json.Marshal(a)
		fmt.Fprintf(w.out, `,"args":%s`, encoded)
	}
	fmt.Fprint(w.out, "}")
	w.separator = ","
}

// nameProcess names the process of a track.
func (w *eventWriter) nameProcess(of track, name string) {
	w.event("M", "process_name", of, "", args{"name": name})
}

// nameTrack names a track, and has it sorted by its number.
func (w *eventWriter) nameTrack(t track, name string) {
	w.event("M", "thread_name", t, "", args{"name": name})
	w.event("M", "thread_sort_index", t, "", args{"sort_index": t.tid})
}

// slice writes a bar, or a mark if it has no length.
func (w *eventWriter) slice(on track, name string, from, to nanoseconds, a args) {
	w.event("X", name, on, fmt.Sprintf(`,"ts":%v,"dur":%v`, from, to-from), a)
	w.slices++
}

// arrowTail starts an arrow. It must follow the mark that it starts from, since it binds to the track's latest slice.
func (w *eventWriter) arrowTail(on track, at nanoseconds, id int64) {
	w.event("s", "message", on, fmt.Sprintf(`,"cat":"message","ts":%v,"id":%d`, at, id), nil)
}

// arrowHead ends an arrow. It must follow its mark likewise, and also the tail if both have the same time.
func (w *eventWriter) arrowHead(on track, at nanoseconds, id int64) {
	w.event("f", "message", on, fmt.Sprintf(`,"cat":"message","ts":%v,"id":%d,"bp":"e"`, at, id), nil)
}

// counter sets a process's counter, which a viewer calls by its name and its quantity, from the given time on.
func (w *eventWriter) counter(of track, name string, at nanoseconds, quantity string, value float64) {
	w.event("C", name, of, fmt.Sprintf(`,"ts":%v`, at), args{quantity: value})
}
