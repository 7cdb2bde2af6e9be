package pytorch

import (
	"cmp"
	"slices"
	"sort"
)

// A callRange is a range on the CPU that describes a communication call: a record_param_comms operator, an annotation
// such as nccl:all_reduce, or an operator of symmetric memory.
type callRange struct {
	interval
	thread int32
	// outer is the index of the latest range that had not ended when this one began, or -1.
	outer int
	name  string // what follows "nccl:" or "symm_mem::", or "" for record_param_comms
	args  *arguments
	// kernel is the work that does its call, or nil. lastLaunch then indexes the launch of the call's last kernel.
	kernel     *work
	lastLaunch int32
}

// coalesced is the annotation around the launch of a batch of calls.
const coalesced = "coalesced"

// A rangeList is in the order of threads, and then of time, once it is sorted.
type rangeList []callRange

func (l rangeList) sort() {
	slices.SortStableFunc(l, func(a, b callRange) int {
		return cmp.Or(cmp.Compare(a.thread, b.thread), cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})
}

// withoutOldWaits removes the operators that only wait for a call. An old profile does not name them, but they have no
// annotation inside.
func (l rangeList) withoutOldWaits() rangeList {
	kept := l[:0]
	for i, r := range l {
		next := l[min(i+1, len(l)-1)]
		encloses := next.name != "" && next.thread == r.thread && next.end <= r.end
		if r.name != "" || r.args.Collective != "" || encloses {
			kept = append(kept, r)
		}
	}
	return kept
}

// nest fills in the outer ranges of a sorted list.
func (l rangeList) nest() {
	for i := range l {
		outer := i - 1
		for outer >= 0 && (l[outer].thread != l[i].thread || l[outer].end < l[i].start) {
			outer = l[outer].outer
		}
		l[i].outer = outer
	}
}

// around returns the innermost record_param_comms and the innermost named range within which a CUDA call was made, or
// nil. after is the index of the first range that begins later, or on a later thread.
func (l rangeList) around(c *cudaCall) (operator, named *callRange, after int) {
	after = sort.Search(len(l), func(i int) bool {
		return cmp.Or(cmp.Compare(l[i].thread, c.thread), cmp.Compare(l[i].start, c.start)) > 0
	})
	const deepest = 8 // real ranges nest less deeply, and the limit keeps a damaged file from taking quadratic time
	for i, depth := after-1, 0; i >= 0 && l[i].thread == c.thread && depth < deepest; i, depth = l[i].outer, depth+1 {
		switch r := &l[i]; {
		case r.end <= c.start && r.end < c.end: // an old profile can round the call's end past the range's
		case r.name == "":
			operator = cmp.Or(operator, r)
		default:
			named = cmp.Or(named, r)
		}
	}
	return operator, named, after
}

// isNCCLsWait reports whether a cudaStreamWaitEvent is the one with which a call makes NCCL's stream wait for its
// input. That comes before the call's launch. A later one is the program's, although PyTorch before August 2025 leaves
// nccl:coalesced open around it.
func (p *profile) isNCCLsWait(c *cudaCall) bool {
	operator, annotation, _ := p.ranges.around(c)
	switch {
	case operator != nil || annotation == nil:
		return operator != nil
	case annotation.kernel == nil:
		return annotation.name != coalesced
	}
	return c.correlation < p.calls[annotation.lastLaunch].correlation
}
