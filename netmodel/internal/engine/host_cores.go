package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A core does one task's part in its messages, copies and reductions, one chore at a time. It looks at what has
// arrived only when its task asks for nothing, as a library does. Otherwise a flood of eager messages would keep
// a task from passing on the first of them.
type core struct {
	own, arrived ring.Ring[workItem]
	current      workItem // since began, while it is busy
	began        unit.Time
	worked       unit.Time // on the chores that are over
	busy         bool
	// polling means that it will look at its chores again at the end of this instant.
	polling bool

	// These hold the messages that it has sent to other hosts, and within its own.
	interHost, intraHost delayLine
}

// A delayLine holds messages that are waiting out their delay. None passes another, so the last is ready at readyAt.
type delayLine struct {
	messageList
	readyAt unit.Time
}

// A workItem is work that a core has been asked to do.
type workItem struct {
	hostcost.Work
	submittedAt unit.Time
	message     *message // that it sends or receives, or nil
	receive     bool
	slot        int32 // to wake after a chore without a message
}

// The timers of coreOwner. The argument of the first four is the core.
const (
	workOver = iota
	copyDue
	intraDelayOver
	delayOver
	memoryDue
	absorbed
	busReady
)

// core returns the core with an index, adding it if need be. That may move the others, so do not keep the pointer.
func (h *Host) core(index int32) *core {
	for len(h.cores) <= int(index) {
		h.cores = append(h.cores, core{})
	}
	return &h.cores[index]
}

// Worked returns for how long a core has been busy so far.
func (h *Host) Worked(index int32) unit.Time {
	c := h.core(index)
	if !c.busy {
		return c.worked
	}
	return c.worked + h.now - c.began
}

// Occupy keeps a core busy for a time, after what its task has asked before, and then wakes a slot.
func (h *Host) Occupy(index int32, slot int, length unit.Time) {
	h.submitProgramWork(index, slot, hostcost.Work{Time: length})
}

// Process has a core reduce and copy so many bytes for a library, the latter in so many blocks. It reports whether
// that takes any time, in which case the slot is woken afterwards.
func (h *Host) Process(index int32, slot int, reduced, copied unit.Size, blocks int) (takesTime bool) {
	work := h.node.shard.net.libraryCosts.Local(reduced, copied, blocks)
	if work.Time > 0 {
		h.submitProgramWork(index, slot, work)
	}
	return work.Time > 0
}

func (h *Host) submitProgramWork(index int32, slot int, work hostcost.Work) {
	h.node.shard.pending++
	h.submitWork(index, workItem{Work: work, slot: int32(slot)})
}

func (h *Host) submitWork(index int32, item workItem) {
	c := h.core(index)
	item.submittedAt = h.now
	switch {
	case !c.busy && (!item.receive || !c.polling):
		h.beginWork(index, &item)
	case item.receive:
		c.arrived.Push(item)
	default:
		c.own.Push(item)
	}
}

// isIdle reports whether the core has nothing to do.
func (c *core) isIdle() bool { return !c.busy && c.arrived.Len() == 0 }

// poll starts on the oldest message that has arrived, unless the task has asked for something meanwhile.
func (h *Host) poll(index int32) {
	c := &h.cores[index]
	c.polling = false
	if !c.busy {
		h.beginOldest(index, &c.arrived)
	}
}

func (h *Host) beginOldest(index int32, queue *ring.Ring[workItem]) {
	h.beginWork(index, queue.At(0))
	queue.Pop()
}

func (h *Host) beginWork(index int32, item *workItem) {
	c := &h.cores[index]
	c.current, c.began, c.busy = *item, h.now, true
	if m := item.message; m != nil && !item.receive && m.DstHost == m.SrcHost {
		m.Start = h.now
	}
	if item.Load > 0 {
		h.setCoreTimer(h.now.Plus(item.Time-item.Copying), copyDue, index)
	} else {
		h.setCoreTimer(h.now.Plus(item.Time), workOver, index)
	}
}

func (h *Host) endWork(index int32) {
	c := &h.cores[index]
	item := c.current
	c.worked, c.busy = c.worked+h.now-c.began, false
	if c.own.Len() > 0 {
		h.beginOldest(index, &c.own)
	} else if c.arrived.Len() > 0 && !c.polling {
		c.polling = true
		h.setHostTimer(h.now, programOwner, pollTimer, index)
	}
	m := item.message
	if m == nil {
		h.node.shard.pending--
		h.WakeAt(h.now, int(item.slot))
		return
	}
	waited := max(h.now-item.submittedAt-item.Time, 0)
	if m.charged {
		m.HostWait += waited
	}
	if item.receive {
		m.SourceWait += waited
		h.deliver(m)
	} else if held := h.leaveCore(m); m.holdsCore && !held {
		h.releaseSender(m, h.now)
	}
}

// enterCoreDelay starts the delay of a message that its core has sent.
func (h *Host) enterCoreDelay(m *message) {
	c := h.core(m.Core)
	delayed, timer := &c.interHost, delayOver
	if m.DstHost == m.SrcHost {
		delayed, timer = &c.intraHost, intraDelayOver
	}
	due := h.now.Plus(m.delay)
	delayed.readyAt = max(delayed.readyAt, due)
	m.HostWait += delayed.readyAt - due
	delayed.push(m)
	h.setCoreTimer(delayed.readyAt, timer, m.Core)
}

func (h *Host) setCoreTimer(at unit.Time, timer int, index int32) {
	h.setHostTimer(at, coreOwner, timer, index)
}

func (h *Host) coreTimerDue(timer int, index int32) {
	switch timer {
	case workOver:
		h.endWork(index)
	case copyDue:
		h.beginCopy(index)
	case memoryDue:
		h.endCopies()
	case absorbed:
		h.receiveInCore(h.bus.absorbing.pop())
	case busReady: // every event of a host ends with its adapter's turn
	case intraDelayOver:
		h.arriveWithinHost(h.cores[index].intraHost.pop())
	case delayOver:
		h.reachNIC(h.cores[index].interHost.pop())
	default:
		panic("unknown timer of a core")
	}
}
