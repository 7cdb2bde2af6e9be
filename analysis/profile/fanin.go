package profile

import (
	"container/heap"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A FanIn is a trace's largest incast: the most tasks that send to one task at the same time. A message is taken to
// last a microsecond longer than its bytes take at [Options.Rate].
type FanIn struct {
	// AtOnce counts the simultaneous senders.
	AtOnce int `json:"at_once"`
	// Task is the receiver, or -1 if no task sends to another.
	Task int `json:"task"`
	// Time is when the fan-in first reached AtOnce, in picoseconds.
	Time unit.Time `json:"time_ps"`
}

// A taskPair is a sender and a receiver.
type taskPair [2]int32

// A fanInMeter finds the FanIn of messages that come in the order of their issue.
type fanInMeter struct {
	most    FanIn
	open    map[taskPair]unit.Time // for each pair with a message under way: when its last message ends
	ends    pairEnds
	senders []int // by receiving task: the number of its open pairs
}

func newFanInMeter(tasks int) *fanInMeter {
	return &fanInMeter{most: FanIn{Task: -1}, open: map[taskPair]unit.Time{}, senders: make([]int, tasks)}
}

// add closes the pairs whose messages have ended by issue, and then counts a message that takes transfer on the link.
func (f *fanInMeter) add(pair taskPair, issue, transfer unit.Time) {
	for len(f.ends) > 0 && f.ends[0].at <= issue {
		first := &f.ends[0]
		first.at = f.open[first.pair]
		if first.at > issue {
			heap.Fix(&f.ends, 0)
			continue
		}
		f.senders[first.pair[1]]--
		delete(f.open, first.pair)
		heap.Pop(&f.ends)
	}
	end := issue + min(transfer, unit.MaxTime/2) + unit.Microsecond
	earlier, isOpen := f.open[pair]
	f.open[pair] = max(earlier, end)
	if isOpen {
		return
	}
	f.ends = append(f.ends, pairEnd{end, pair})
	heap.Fix(&f.ends, len(f.ends)-1) // heap.Push would allocate for its argument
	dst := int(pair[1])
	f.senders[dst]++
	if f.senders[dst] > f.most.AtOnce {
		f.most = FanIn{f.senders[dst], dst, issue}
	}
}

type pairEnd struct {
	at   unit.Time
	pair taskPair
}

// pairEnds is a min-heap with an entry for each open pair. An entry's time may be earlier than the pair's end, since it
// is only updated when it reaches the top.
type pairEnds []pairEnd

func (h pairEnds) Len() int           { return len(h) }
func (h pairEnds) Less(i, j int) bool { return h[i].at < h[j].at }
func (h pairEnds) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *pairEnds) Push(x any)        { *h = append(*h, x.(pairEnd)) }
func (h *pairEnds) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
