package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file models the cores that pay a host's software costs; docs/hosts.md gives the rules. Package hostcost prices
// the work.

// A core does one task's work on messages, copies and reductions, one item at a time. Like an MPI library, it turns to
// messages that have arrived only when its task asks for nothing. Otherwise a flood of eager messages would keep a task
// from passing on the first of them.
type core struct {
	own, arrived workQueue // what its task has asked for, and messages to receive
	current      workItem  // what it is working on, while it is busy
	began        unit.Time // when it began that item
	worked       unit.Time // the time spent on finished items
	busy         bool
	// polling means that a pollTimer is set, so that it turns to the arrived messages at the end of this instant.
	polling bool

	// These hold the messages that it has sent, to other hosts and within its own, until their delay is over.
	interHost, intraHost delayLine
}

// A delayLine holds messages that are waiting out their delay. None overtakes another, and the last is due at readyAt.
type delayLine struct {
	messageList
	readyAt unit.Time
}

// A workItem is one piece of work for a core.
type workItem struct {
	hostcost.Work
	submittedAt unit.Time
	message     *message // the message to send or receive, or nil for a program's own work
	receive     bool     // it receives the message
	slot        int32    // the slot to wake after an item without a message
}

// The timers of coreOwner. The argument of the first four is the core.
const (
	workOver       = iota // the core has finished an item that copies nothing
	copyDue               // the core's item has reached the part that uses the memory
	intraDelayOver        // the first message of the core's intraHost line is due
	delayOver             // the first message of the core's interHost line is due
	memoryDue             // a copy may have ended
	absorbed              // the first message on the bus is in memory
	busReady              // the NIC may send again
)

// core returns the core with an index, adding it if need be. That may move the others, so do not keep the pointer.
func (h *Host) core(index int32) *core {
	for len(h.cores) <= int(index) {
		h.cores = append(h.cores, core{})
	}
	return &h.cores[index]
}

// Worked returns for how long the core with an index has been busy so far.
func (h *Host) Worked(index int32) unit.Time {
	c := h.core(index)
	if !c.busy {
		return c.worked
	}
	return c.worked + h.now - c.began
}

// Occupy keeps the core with an index busy for a time, after the work that its task has already asked for. It then
// calls [Program.Wake] for the slot.
func (h *Host) Occupy(index int32, slot int, length unit.Time) {
	h.submitProgramWork(index, slot, hostcost.Work{Time: length})
}

// Process has the core with an index do a library's local work: reduce some bytes, and copy some bytes in a number of
// blocks. It reports whether that takes any time. If so, [Program.Wake] is called for the slot afterwards.
func (h *Host) Process(index int32, slot int, reduced, copied unit.Size, blocks int) (takesTime bool) {
	work := h.node.shard.net.libraryCosts.Local(reduced, copied, blocks)
	if work.Time > 0 {
		h.submitProgramWork(index, slot, work)
	}
	return work.Time > 0
}

// submitProgramWork gives a core work that has no message, and after which a slot is woken.
func (h *Host) submitProgramWork(index int32, slot int, work hostcost.Work) {
	h.node.shard.pending++
	h.submitWork(index, workItem{Work: work, slot: int32(slot)})
}

// submitWork starts an item on a core, or queues it if the core is busy. A message to receive also queues while the
// core is about to poll, so that it does not overtake those that arrived before it. The caller must not use the
// item's message afterwards.
func (h *Host) submitWork(index int32, item workItem) {
	c := h.core(index)
	item.submittedAt = h.now
	switch {
	case !c.busy && (!item.receive || !c.polling):
		h.beginWork(index, &item)
	case item.receive:
		h.pushWork(&c.arrived, item)
	default:
		h.pushWork(&c.own, item)
	}
}

// isIdle reports whether the core has nothing to do.
func (c *core) isIdle() bool { return !c.busy && c.arrived.isEmpty() }

// poll starts on the oldest message that has arrived, unless the task has asked for something meanwhile.
func (h *Host) poll(index int32) {
	c := &h.cores[index]
	c.polling = false
	if !c.busy {
		h.beginOldest(index, &c.arrived)
	}
}

// beginOldest starts an idle core on the first item of one of its two queues.
func (h *Host) beginOldest(index int32, queue *workQueue) {
	item := h.popWork(queue)
	h.beginWork(index, &item)
}

// beginWork starts an idle core on an item. The item's copying, if it has any, comes last and shares the memory.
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

// endWork ends a core's current item, starts its next, and passes the item's message on or wakes its slot.
func (h *Host) endWork(index int32) {
	c := &h.cores[index]
	item := c.current
	c.worked, c.busy = c.worked+h.now-c.began, false
	if !c.own.isEmpty() {
		h.beginOldest(index, &c.own)
	} else if !c.arrived.isEmpty() && !c.polling {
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
		return
	}
	holdsCore := m.holdsCore // such a message goes into a delay, and so stays at its address
	if held := h.leaveCore(m); holdsCore && !held {
		h.releaseSender(m, h.now)
	}
}

// enterCoreDelay starts the delay of a message that its core has sent. The message stays behind that core's earlier
// ones.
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
	case busReady: // there is nothing to do, since Host.serve follows every event of a host
	case intraDelayOver:
		h.arriveOffFabric(h.cores[index].intraHost.pop())
	case delayOver:
		h.reachNIC(h.cores[index].interHost.pop())
	default:
		panic("unknown timer of a core")
	}
}
