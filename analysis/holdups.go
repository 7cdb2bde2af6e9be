package analysis

import (
	"sort"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file follows the delay that a link event gives one message to those that wait behind it.

// A pair is a job, and a sender and a receiver in it. It stands for their connection.
type pair [3]int

// A holdUp is a period by which a link put off a message of a pair. It ends when that message did.
type holdUp struct {
	period
	link  *LinkCost
	total unit.Time // the length of this period and all before it
}

// holdUps are those of one pair. They are in order of time, and do not overlap.
type holdUps []holdUp

// with returns the list with one more period, which must not end before the others.
func (list holdUps) with(from, to unit.Time, link *LinkCost) holdUps {
	var last holdUp
	if len(list) > 0 {
		last = list[len(list)-1]
	}
	from = min(max(from, last.to), to)
	return append(list, holdUp{period{from, to}, link, last.total + to - from})
}

// within returns for how long a message that lived from issue to end was held up, and the link that did so last. Only
// the periods count that ended no later than the message, since a connection delivers in order.
func (list holdUps) within(issue, end unit.Time) (link *LinkCost, held unit.Time) {
	first := sort.Search(len(list), func(i int) bool { return list[i].to > issue })
	last := sort.Search(len(list), func(i int) bool { return list[i].to > end }) - 1
	if last < first {
		return nil, 0
	}
	return list[last].link, list[last].total - list[first].total + list[first].to - max(list[first].from, issue)
}
