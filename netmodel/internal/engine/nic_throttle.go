package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is injection throttling, which caps the messages that a host has in flight, and the contention in its NIC.
// It is our interpretation of Luo et al. (2012); docs/throttling.md gives the rules.

// A throttle stands between a host's tasks and its NIC. A message is in flight from when the throttle lets it pass
// until its ACK or completion is back. A task needs a turn to send: host.throttle.cores caps the turns, and
// host.throttle.messages is each task's window.
type throttle struct {
	*Host
	config.Throttle
	adapter  *config.Adapter
	contends bool // host.adapter's model of contention is on

	handedOff  messageList    // messages on their way to the proxies
	tasks      []taskWindow   // by model.Message.Slot
	turnsTaken int            // how many tasks have a turn
	tickets    ring.Ring[int] // the tasks that wait for a turn, in order

	// What the NIC's penalties depend on: the messages in flight, and how many cores or proxies have any.
	inFlight, activeCores int
	byCore                []int // the messages in flight of each core, or of each proxy
}

// A taskWindow is the throttle's state for one task.
type taskWindow struct {
	waiting            messageList // messages that the throttle holds back
	inFlight, started  int         // its messages in flight, and those started in this turn
	turnBegan          unit.Time
	hasTurn, hasTicket bool // hasTicket: it is in throttle.tickets
}

// take takes a message for another host from its core. It reports whether the message holds its sender, which it can
// only without proxies.
func (t *throttle) take(m *message) bool {
	for len(t.tasks) <= int(m.Slot) {
		t.tasks, t.byCore = append(t.tasks, taskWindow{}), append(t.byCore, 0)
	}
	if t.Proxies > 0 {
		t.handedOff.push(m)
		t.setHostTimer(t.now+t.HandOff, handoverOwner, handedOver, 0)
		return false
	}
	waiting := &t.tasks[m.Slot].waiting
	t.offer(m)
	if waiting.head == nil { // m has passed, and is no longer ours to touch
		return false
	}
	m.holdsSender = m.MayHold && !m.Blocking
	return m.holdsSender
}

// offer queues a message behind its task's others, and lets it pass if it may.
func (t *throttle) offer(m *message) {
	t.tasks[m.Slot].waiting.push(m)
	t.advance(int(m.Slot))
}

// advance starts the messages that a task may, ends its turn once it has nothing in flight, and gives the free turns to
// the tasks that wait.
func (t *throttle) advance(slot int) {
	w := &t.tasks[slot]
	t.start(w)
	if w.hasTurn && w.inFlight == 0 {
		w.hasTurn, t.turnsTaken = false, t.turnsTaken-1
	}
	if w.waiting.head != nil && !w.hasTurn && !w.hasTicket {
		w.hasTicket = true
		t.tickets.Push(slot)
	}
	for t.tickets.Len() > 0 && (t.Cores == 0 || t.turnsTaken < t.Cores) {
		next := &t.tasks[*t.tickets.At(0)]
		t.tickets.Pop()
		next.hasTicket, next.hasTurn, next.started, next.turnBegan, t.turnsTaken = false, true, 0, t.now, t.turnsTaken+1
		t.start(next)
	}
}

// mayStart reports whether a task that has a turn may start another message. While others wait for a turn, it may fill
// its window only once. Without a window, it may then start only what it had when its turn began.
func (t *throttle) mayStart(w *taskWindow) bool {
	if t.Messages == 0 {
		return t.tickets.Len() == 0 || t.now == w.turnBegan
	}
	return w.inFlight < t.Messages && (t.tickets.Len() == 0 || w.started < t.Messages)
}

// start lets as many of a task's messages pass as may.
func (t *throttle) start(w *taskWindow) {
	for w.hasTurn && w.waiting.head != nil && t.mayStart(w) {
		m := w.waiting.pop()
		w.inFlight, w.started = w.inFlight+1, w.started+1
		t.count(m, 1)
		m.SlotWait = t.now - m.leftCore
		if t.Proxies > 0 {
			m.SlotWait -= t.HandOff
		}
		if m.holdsSender {
			t.releaseSender(m, t.now)
		}
		t.enterDelay(m)
	}
}

// count adds change, which is 1 or -1, to the messages in flight of m's core or proxy.
func (t *throttle) count(m *message, change int) {
	core := int(m.Slot)
	if t.Proxies > 0 {
		core %= t.Proxies
	}
	t.activeCores -= min(t.byCore[core], 1)
	t.inFlight, t.byCore[core] = t.inFlight+change, t.byCore[core]+change
	t.activeCores += min(t.byCore[core], 1)
}

// complete frees a message's slot in its task's window. A handshake has none, and stripes share one.
func (t *throttle) complete(m *message) {
	if m.Handshake || m.stripes == oneStripe && !m.completeStripe() {
		return
	}
	t.count(m, -1)
	t.tasks[m.Slot].inFlight--
	t.advance(int(m.Slot))
}

// penalty returns how much longer the NIC's service takes because of cache misses and contending cores.
func (t *throttle) penalty() unit.Time {
	a := t.adapter
	misses := unit.Time(float64(a.MissPenalty) * max(1-float64(a.Cache)/float64(t.inFlight), 0))
	return misses + a.CorePenalty.Times(int64(max(t.activeCores-a.FreeCores, 0)))
}
