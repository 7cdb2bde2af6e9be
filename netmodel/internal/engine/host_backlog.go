package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/packed"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
)

// This file keeps the messages at the back of a long queue in a twentieth of their memory. In an alltoall nearly all
// of them, the square of the ranks, wait at once in the cores or the NICs. Packing a message changes no result.

// wholeMessages is how many messages at the front of a queue are never packed, so that short queues cost no time.
const wholeMessages = 32

// A backlog is the back of a long queue of a core or a NIC. A queue has one only while its front is full.
type backlog struct {
	entries packed.Queue[backlogEntry]
	// pointers holds, in order, what cannot be packed: the Attachment or the message of each entry that has one.
	pointers ring.Ring[any]
}

// A backlogItem is what waits in a backlog. A NIC's has only a message, and a transport's also the slot of its flow,
// when it joined that, and the jitter of its RTO.
type backlogItem struct {
	workItem
	jitter float64
}

// A backlogEntry is a backlogItem without its pointers, which packed.Queue cannot hold.
type backlogEntry struct {
	item    backlogItem
	message message
	port    int32 // the ID of message.out, or -1
	form    entryForm
}

// An entryForm says where the message of a backlogEntry is.
type entryForm uint8

const (
	packedMessage  entryForm = iota // it is the entry's own
	packedAttached                  // likewise, and its Attachment is in backlog.pointers
	keptWhole                       // it is in backlog.pointers, since something else may point to it; or it is nil
)

// pushBacklog adds an item to the backlog at *b, which it makes if need be. With pack, nothing else may point to the
// item's message, which is freed.
func (s *shard) pushBacklog(b **backlog, item backlogItem, pack bool) {
	if *b == nil {
		*b = takeFree(&s.freeBacklogs)
	}
	m, e := item.message, &s.backlogEntry
	item.message, e.port, e.form = nil, -1, keptWhole
	e.item = item
	if !pack { // e.message stays as it was, which as a rule takes no room
		(*b).pointers.Push(m)
		(*b).entries.Push(e)
		return
	}
	if item.receive { // the rest is of no more use, and differs much from message to message
		e.message = message{Delivery: m.Delivery, charged: m.charged}
	} else {
		e.message = *m
	}
	e.form, e.message.next = packedMessage, nil
	if e.message.out != nil {
		e.port, e.message.out = m.out.id, nil
	}
	if m.Attachment != nil {
		(*b).pointers.Push(m.Attachment)
		e.form, e.message.Attachment = packedAttached, nil
	}
	(*b).entries.Push(e)
	s.freeMessage(m)
}

// popBacklog removes the oldest item of the backlog at *b, and frees the backlog if that was its last. It also reports
// whether the item's message was packed, and so has a new address.
func (h *Host) popBacklog(b **backlog) (item backlogItem, wasPacked bool) {
	s, e := h.node.shard, (*b).entries.Pop()
	var pointer any
	if e.form != packedMessage {
		pointer = *(*b).pointers.At(0)
		(*b).pointers.Pop()
	}
	item, wasPacked = e.item, e.form != keptWhole
	if wasPacked {
		item.message = s.newMessage()
		*item.message = e.message
		item.message.Attachment = pointer
		if e.port >= 0 {
			item.message.out = &s.ports[e.port]
		}
	} else {
		item.message = pointer.(*message)
	}
	if (*b).entries.Len() == 0 {
		s.freeBacklogs, *b = append(s.freeBacklogs, *b), nil
	}
	return item, wasPacked
}

// A workQueue is a FIFO of a core's work.
type workQueue struct {
	front   ring.Ring[workItem]
	backlog *backlog
}

func (q *workQueue) isEmpty() bool { return q.front.Len() == 0 }

// pushWork queues an item. The caller must not use its message afterwards.
func (h *Host) pushWork(q *workQueue, item workItem) {
	if s := h.node.shard; q.front.Len() < s.wholeMessages {
		q.front.Push(item)
	} else {
		s.pushBacklog(&q.backlog, backlogItem{workItem: item}, item.message != nil && item.message.flow == nil)
	}
}

// popWork removes and returns the oldest item.
func (h *Host) popWork(q *workQueue) workItem {
	item := *q.front.At(0)
	q.front.Pop()
	if q.backlog != nil {
		next, _ := h.popBacklog(&q.backlog)
		q.front.Push(next.workItem)
	}
	return item
}
