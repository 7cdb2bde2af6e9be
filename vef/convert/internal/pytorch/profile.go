package pytorch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// A profile is the events of one file that matter, which are a small part of it.
type profile struct {
	path    string
	info    distributedInfo
	baseNS  int64
	process string // the id of the process on the CPU

	work    []work
	calls   []cudaCall
	syncs   map[int64]syncRecord // by the correlation of the CUDA call
	steps   []step
	skipped map[string]int64
	// ranges has those of NCCL's calls, and symmetric the operators of symmetric memory.
	ranges, symmetric rangeList

	threads, streams numbering
}

// An interval is in nanoseconds on the file's clock.
type interval struct{ start, end int64 }

// A work is a kernel, a copy or a fill on the GPU.
type work struct {
	interval
	correlation int64
	kernel      *ncclKernel // nil for computation
	stream      int32
	launch      int32 // its index in profile.calls, or -1 if the file lacks it
	toPageable  bool  // it is a copy to pageable memory, for which even cudaMemcpyAsync waits
}

// An ncclKernel is the rest of a work that communicates.
type ncclKernel struct {
	event int
	args  *arguments // nil unless they describe its call
	calls []call     // what it does, once that is known
	// library is empty unless the kernel is another library's than NCCL's.
	library string
	// isMerged means that it continues an earlier kernel's call, and that the earlier one stands for both.
	isMerged bool
}

// A cudaCall is a call of the CUDA runtime or driver on the CPU.
type cudaCall struct {
	interval
	correlation int64
	thread      int32
	kind        callKind
	isGraph     bool // it launches a CUDA graph
}

type callKind uint8

const (
	launch       callKind = iota
	blockingCopy          // a launch that returns when its work has ended
	streamWait            // cudaStreamWaitEvent
	partialSync           // cudaStreamSynchronize or cudaEventSynchronize
	deviceSync
)

// A syncRecord says what a CUDA call waits for. The profiler writes those only with enable_cuda_sync_events.
type syncRecord struct {
	waiter, awaited int32 // streams, or -1 if unknown
	// before is the correlation of the call before which the awaited stream was given the work in question.
	before int64
}

type step struct {
	interval
	number int64
}

// A numbering gives threads, or streams, numbers from 0. Its keys are the process or the device, and the id there.
type numbering map[[2]scalar]int32

func (n numbering) of(process, id scalar) int32 {
	key := [2]scalar{process, scalar(strings.TrimPrefix(string(id), "stream "))}
	if _, known := n[key]; !known {
		n[key] = int32(len(n))
	}
	return n[key]
}

// An event is an entry of traceEvents.
type event struct {
	Phase    string          `json:"ph"`
	Category string          `json:"cat"`
	Name     scalar          `json:"name"`
	Process  scalar          `json:"pid"`
	Thread   scalar          `json:"tid"`
	Start    scalar          `json:"ts"`
	Duration scalar          `json:"dur"`
	Args     json.RawMessage `json:"args"`
}

func readProfile(in *input.Input, path string) (*profile, error) {
	p := &profile{
		path: path, syncs: map[int64]syncRecord{}, skipped: map[string]int64{},
		threads: numbering{}, streams: numbering{},
	}
	var e event
	var base scalar
	doc := document{
		array: "traceEvents", fields: map[string]any{"distributedInfo": &p.info, "baseTimeNanoseconds": &base},
		element: func(d *json.Decoder, number int) error {
			e = event{Args: e.Args[:0]}
			if err := d.Decode(&e); err != nil || e.Phase != "X" {
				return err
			}
			return p.add(&e, number)
		},
	}
	if err := doc.read(in, path); err != nil {
		return nil, err
	}
	p.baseNS = cmp.Or(base, "0").integer()
	if len(p.work) == 0 {
		return nil, fmt.Errorf("%s has no work on a GPU: record with activities=[ProfilerActivity.CPU, "+
			"ProfilerActivity.CUDA] and record_shapes=True", path)
	}
	p.sortEvents()
	return p, p.checkClock()
}

// add keeps an event if it matters. Profiles of 2022 and before have the categories without a prefix.
func (p *profile) add(e *event, number int) error {
	name := string(e.Name)
	switch strings.ToLower(e.Category) {
	case "kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset":
		return p.addWork(e, number)
	case "cuda_runtime", "cuda_driver", "runtime":
		return p.addCall(e)
	case "cuda_sync":
		return p.addSync(e)
	case "cpu_op", "user_annotation", "operator":
		switch {
		case name == "record_param_comms", strings.HasPrefix(name, "nccl:"):
			return p.addRange(e)
		case strings.HasPrefix(name, symmetricPrefix):
			return p.addSymmetric(e)
		case strings.HasPrefix(name, "ProfilerStep#"):
			during, err := e.interval()
			p.steps = append(p.steps, step{during, scalar(strings.TrimPrefix(name, "ProfilerStep#")).integer()})
			return err
		case strings.HasPrefix(name, "gloo:"), strings.HasPrefix(name, "mpi:"), strings.HasPrefix(name, "ucc:"):
			p.skipped[fmt.Sprintf("%.40s", strings.Fields(name)[0])]++
		}
	}
	return nil
}

func (e *event) interval() (interval, error) {
	start, errStart := e.Start.nanoseconds("ts")
	duration, errDuration := e.Duration.nanoseconds("dur")
	return interval{start, start + max(duration, 0)}, cmp.Or(errStart, errDuration)
}

// decode returns an event's times, and decodes its arguments into args.
func (e *event) decode(args any) (interval, error) {
	during, err := e.interval()
	if err == nil && len(e.Args) > 0 {
		err = json.Unmarshal(e.Args, args)
	}
	return during, err
}

type correlated struct {
	Correlation scalar `json:"correlation"`
}

func (p *profile) addWork(e *event, number int) error {
	var link struct {
		correlated
		Collective scalar `json:"Collective name"`
	}
	during, err := e.decode(&link)
	name := strings.TrimPrefix(string(e.Name), "void ")
	w := work{
		interval: during, correlation: link.Correlation.integer(), stream: p.streams.of(e.Process, e.Thread),
		launch: -1, toPageable: strings.HasPrefix(name, "Memcpy DtoH") && strings.Contains(name, "Pageable"),
	}
	var args *arguments
	if err == nil && link.Collective != "" {
		args = new(arguments)
		_, err = e.decode(args)
	}
	if isNCCLKernel(name, args) {
		w.kernel = &ncclKernel{event: number, args: args}
	} else if library := libraryOf(name); library != "" {
		w.kernel = &ncclKernel{event: number, library: library}
	}
	p.work = append(p.work, w)
	return err
}

// addCall keeps a call that can launch work or wait. The names of the runtime, the driver and HIP end alike.
func (p *profile) addCall(e *event) error {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(string(e.Name), part) })
	}
	c := cudaCall{isGraph: has("GraphLaunch")}
	switch {
	case has("StreamWaitEvent"):
		c.kind = streamWait
	case has("StreamSynchronize", "EventSynchronize"):
		c.kind = partialSync
	case has("Synchronize"):
		c.kind = deviceSync
	case has("Memcpy") && !has("Async"):
		c.kind = blockingCopy
	case !has("Launch", "Memcpy", "Memset", "INVALID"): // the last is a call that the profiler is too old to know
		return nil
	}
	var link correlated
	var err error
	c.interval, err = e.decode(&link)
	c.correlation, c.thread = link.Correlation.integer(), p.threads.of(e.Process, e.Thread)
	p.calls = append(p.calls, c)
	return err
}

func (p *profile) addSync(e *event) error {
	var args struct {
		correlated
		Stream  scalar `json:"stream"`
		Awaited scalar `json:"wait_on_stream"`
		Before  scalar `json:"wait_on_cuda_event_record_corr_id"`
	}
	_, err := e.decode(&args)
	stream := func(id scalar) int32 {
		if n := id.integer(); n < 0 || n == 1<<32-1 { // some versions write -1 as an unsigned number
			return -1
		}
		return p.streams.of(e.Process, id)
	}
	record := syncRecord{waiter: stream(args.Stream), awaited: stream(args.Awaited), before: args.Before.integer()}
	if e.Name == "Stream Sync" {
		record = syncRecord{waiter: -1, awaited: record.waiter, before: args.Correlation.integer()}
	}
	if record.awaited >= 0 && record.before >= 0 {
		p.syncs[args.Correlation.integer()] = record
	}
	return err
}

func (p *profile) addRange(e *event) error {
	r := callRange{thread: p.threads.of(e.Process, e.Thread), args: new(arguments)}
	var err error
	r.interval, err = e.decode(r.args)
	if annotation, ok := strings.CutPrefix(string(e.Name), "nccl:"); ok {
		r.name = annotation
	} else if name := r.args.Collective; name == "wait" || name == "init" {
		return err
	}
	p.process, p.ranges = string(e.Process), append(p.ranges, r)
	return err
}

// sortEvents puts everything in the order of time, and finds each work's launch.
func (p *profile) sortEvents() {
	slices.SortStableFunc(p.work, func(a, b work) int { return cmp.Compare(a.start, b.start) })
	slices.SortStableFunc(p.calls, func(a, b cudaCall) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.correlation, b.correlation))
	})
	p.ranges.sort()
	p.ranges = p.ranges.withoutOldWaits()
	p.ranges.nest()
	p.symmetric.sort()
	p.symmetric.nest()
	slices.SortStableFunc(p.steps, func(a, b step) int { return cmp.Compare(a.start, b.start) })
	p.steps = slices.CompactFunc(p.steps, func(a, b step) bool { return a.number == b.number })
	for i := 1; i < len(p.steps); i++ {
		p.steps[i-1].end = min(p.steps[i-1].end, p.steps[i].start)
	}
	launches := make(map[int64]int32, len(p.work))
	for i, c := range p.calls {
		if c.kind <= blockingCopy && c.correlation >= 0 {
			launches[c.correlation] = int32(i)
		}
	}
	for i := range p.work {
		if index, ok := launches[p.work[i].correlation]; ok {
			p.work[i].launch = index
		}
	}
}

// span returns the time that the rank's records cover: its steps, its work and the launches of that. Without steps,
// it also has the CPU's waits. With them, a wait after the last one is the profiler's own.
func (p *profile) span() interval {
	span := p.work[0].interval
	include := func(i interval) { span = interval{min(span.start, i.start), max(span.end, i.end)} }
	for _, w := range p.work {
		include(w.interval)
		if w.launch >= 0 {
			include(interval{p.calls[w.launch].start, w.end})
		}
	}
	for _, s := range p.steps {
		include(s.interval)
	}
	for _, c := range p.calls {
		if c.kind >= partialSync && len(p.steps) == 0 {
			include(c.interval)
		}
	}
	return span
}

func (p *profile) checkClock() error {
	span := p.span()
	if p.baseNS < 0 || p.baseNS > maxClockNS || span.start < -p.baseNS || span.start > maxClockNS-p.baseNS ||
		span.end > span.start+gpu.MaxTimePS/1000 {
		return fmt.Errorf("%s has times that are negative or days apart: its clock is damaged, so record it again",
			p.path)
	}
	return nil
}
