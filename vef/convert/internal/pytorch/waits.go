package pytorch

import (
	"slices"
	"sort"

	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
)

// addCUDACall adds a call that makes a stream or the CPU wait.
func (t *timeline) addCUDACall(c *cudaCall) {
	record, isRecorded := t.syncs[c.correlation]
	switch {
	case c.kind == streamWait && isRecorded && record.waiter >= 0:
		s := &t.streams[record.waiter]
		end := t.add(gpu.Node{Lane: s.lane}, t.startNS, s.last().point, t.recordedEvent(record))
		s.all = append(s.all, entry{end, c.correlation, waiting})
	case c.kind == streamWait:
		// Within an NCCL call it is NCCL's stream that waits, which inferWaits assumes of every call.
		if !t.isNCCLsWait(c) {
			t.hasWaited, t.justLaunched.isAwaited = true, true
		}
	case c.kind == deviceSync:
		var ends []point
		for i := range t.streams {
			if last := t.streams[i].last(); last.ns <= c.end { // another thread may have given it more meanwhile
				ends, t.awaits = append(ends, last.point), t.awaits || last.kind == communication
			}
		}
		t.advanceCPU(c.start)
		t.blockCPU(c.end, ends...)
	case isRecorded:
		t.advanceCPU(c.start)
		t.blockCPU(c.end, t.recordedEvent(record))
	default: // it waits for the last computation, and also for an NCCL kernel if that seems to have held it up
		ends := []point{t.lastToEnd(computation, c.end)}
		if call := t.lastToEnd(communication, c.end); call.node != 0 && call.ns > max(c.start, ends[0].ns) {
			ends, t.awaits = append(ends, call), true
		}
		t.advanceCPU(c.start)
		t.blockCPU(c.end, ends...)
	}
}

// recordedEvent returns the last that a stream was given before the call that a record names.
func (t *timeline) recordedEvent(record syncRecord) point {
	all := t.streams[record.awaited].all
	given := sort.Search(len(all), func(i int) bool { return all[i].correlation > record.before })
	if given == 0 {
		return point{}
	}
	t.awaits = t.awaits || all[given-1].kind == communication
	return all[given-1].point
}

// blockCPU makes the CPU wait for work on the GPU, in a call that returned at endNS. If that is all that the main
// stream has been given, the wait is a node of the Main lane, so that the rank's own program has it.
func (t *timeline) blockCPU(endNS int64, ends ...point) {
	lane := cpuLane
	if last := t.main.last(); last.node == 0 || slices.Contains(ends, last.point) {
		lane = gpu.Main
	}
	t.cpu = t.add(gpu.Node{Lane: lane}, endNS, append(ends, t.cpu)...)
}

// inferWaits adds to a work's dependencies those on other streams, where the profile does not record them.
//
// After a cudaStreamWaitEvent, the next computation waits for the last NCCL kernel that ended before it began. It also
// waits for another stream's computation, if that ended after all else that it waits for, and so seems to have held it
// up. Without that call, a computation waits only for an NCCL kernel whose end has plainly released it.
func (t *timeline) inferWaits(w *work, after []point) []point {
	switch {
	case w.kernel != nil && t.streams[w.stream].last().kind != waiting:
		return t.inferInputs(w, after)
	case w.kernel != nil:
		return after
	}
	call := t.lastToEnd(communication, w.start)
	if !t.hasWaited && !wasReleasedBy(call, w, after) {
		return after
	}
	t.hasWaited = false
	other := t.lastToEnd(computation, w.start)
	after, t.awaits = append(after, call), t.awaits || call.node != 0
	if !slices.ContainsFunc(after, func(p point) bool { return p.node != 0 && p.ns >= other.ns }) {
		after = append(after, other)
	}
	return after
}

// inferInputs adds to an NCCL kernel's dependencies the work that made its input. That is taken to be the last
// computation that ended before it began. The input can also be the result of an NCCL kernel on another stream, as
// when hybrid sharding reduces a shard among its replicas. Independent communicators' kernels follow each other too, so
// the order alone is no evidence for that.
func (t *timeline) inferInputs(w *work, after []point) []point {
	after = append(after, t.lastToEnd(computation, w.start))
	if call := t.lastToEnd(communication, w.start); wasReleasedBy(call, w, after) {
		after = append(after, call)
	}
	// The previous launch is the input if the program has waited since. A blocking call needs no such wait, since it
	// runs on the program's current stream, for which NCCL's own stream then waits.
	if call := t.justLaunched; call.node != 0 && call.ns <= w.start && (call.isAwaited || call.isOnMain) {
		after = append(after, call.point)
	}
	return after
}

// wakeNS bounds how long a stream takes to start its work once an event that it waits for has come. Recorded profiles
// show 1 to 9 us.
const wakeNS = 20_000

// wasReleasedBy reports whether a work had long been ready when an NCCL kernel ended, and then began at once.
func wasReleasedBy(call point, w *work, after []point) bool {
	return call.node != 0 && w.start-call.ns <= wakeNS &&
		!slices.ContainsFunc(after, func(p point) bool { return p.node != 0 && p.ns > call.ns-wakeNS })
}

// lastToEnd returns the last computation, or the last NCCL kernel, to have ended by a time, among those that have
// been launched. It returns the zero point if there is none.
func (t *timeline) lastToEnd(kind entryKind, byNS int64) (last point) {
	for i := range t.streams {
		ends := t.streams[i].computations
		if kind == communication {
			ends = t.streams[i].calls
		}
		ended := sort.Search(len(ends), func(i int) bool { return ends[i].ns > byNS })
		if ended > 0 && (last.node == 0 || ends[ended-1].ns > last.ns) {
			last = ends[ended-1]
		}
	}
	return last
}
