package engine

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A throttle stands between a host's tasks and its adapter, and counts each message from when it lets that
// pass until its completion is back. It is our interpretation of Luo et al. (2012); docs/throttling.md gives the rules.
type throttle struct {
	*Host
	config.Throttle
	adapter  *config.Adapter
	contends bool // its model of contention is on

	handedOff  messageList // on their way to the proxies
	tasks      []taskWindow
	turnsTaken int            // tasks that may send
	tickets    ring.Ring[int] // the others that have a message, in order

	// The adapter's view: messages in flight, in all and by core or proxy, and how many of those have any.
	inFlight, activeCores int
	byCore                []int
}

// A taskWindow is the state of one slot of the host.
type taskWindow struct {
	waiting            messageList
	inFlight, started  int // the latter in this turn
	turnBegan          unit.Time
	hasTurn, hasTicket bool
}

// take is given each message that leaves the host. It reports whether that holds its sender.
func (t *throttle) take(m *message) bool {
	for len(t.tasks) <= m.Slot {
		t.tasks, t.byCore = append(t.tasks, taskWindow{}), append(t.byCore, 0)
	}
	if t.Proxies > 0 {
		t.handedOff.push(m)
		t.setHostTimer(t.now+t.HandOff, handoverOwner, handedOver, 0)
		return false
	}
	t.offer(m)
	m.holdsSender = m.SlotWait < 0 && m.MayHold && !m.Blocking
	return m.holdsSender
}

func (t *throttle) offer(m *message) {
	t.tasks[m.Slot].waiting.push(m)
	t.advance(m.Slot)
}

// advance starts what a task may, ends its turn once nothing is in flight, and deals out the turns that are free.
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

// mayStart lets a task fill its window only once while others wait for a turn. Without a window, it then gets only what it had when its turn began.
func (t *throttle) mayStart(w *taskWindow) bool {
	if t.Messages == 0 {
		return t.tickets.Len() == 0 || t.now == w.turnBegan
	}
	return w.inFlight < t.Messages && (t.tickets.Len() == 0 || w.started < t.Messages)
}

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

func (t *throttle) count(m *message, change int) {
	core := m.Slot
	if t.Proxies > 0 {
		core %= t.Proxies
	}
	t.activeCores -= min(t.byCore[core], 1)
	t.inFlight, t.byCore[core] = t.inFlight+change, t.byCore[core]+change
	t.activeCores += min(t.byCore[core], 1)
}

// complete frees a message's slot. A handshake has none.
func (t *throttle) complete(m *message) {
	if m.Handshake {
		return
	}
	t.count(m, -1)
	t.tasks[m.Slot].inFlight--
	t.advance(m.Slot)
}

// penalty returns how much longer the adapter's service takes for what the host has in flight.
func (t *throttle) penalty() unit.Time {
	a := t.adapter
	misses := unit.Time(float64(a.MissPenalty) * max(1-float64(a.Cache)/float64(t.inFlight), 0))
	return misses + a.CorePenalty.Times(int64(max(t.activeCores-a.FreeCores, 0)))
}
