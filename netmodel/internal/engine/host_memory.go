package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A memory is shared by the cores of a host. While their copies together ask for more than its rate, all are
// slowed by the same factor. It keeps a clock that is slowed likewise, so each copy ends at a fixed time on that clock.
type memory struct {
	capacity, load int64     // in the units of hostcost.Work
	clock          unit.Time // as it stood at synced
	synced         unit.Time
	ends           sim.Heap  // of the copies, by the clock; the key is the core
	timer          unit.Time // of the event that watches the first end, or 0
}

// SetCores says, at the start, how many cores the host has. One with more than
// costs.memory_cores has more memory channels in proportion, as servers do.
func (h *Host) SetCores(cores int) {
	measured := h.node.shard.net.libraryCosts.MemoryCores
	h.memory.capacity = hostcost.WholeMemory * int64(max(cores, measured)) / int64(measured)
}

// sync must come before any change of the load.
func (m *memory) sync(now unit.Time) {
	passed := now - m.synced
	if m.load > m.capacity {
		passed = hostcost.Scale(passed, m.capacity, m.load)
	}
	m.clock, m.synced = m.clock+passed, now
}

func (h *Host) beginCopy(index int32) {
	m, work := &h.memory, &h.cores[index].current
	m.sync(h.now)
	m.load += work.Load
	m.ends.Push(sim.Event{At: m.clock.Plus(work.Copying), Key: uint64(index)})
	h.watchMemory()
}

// watchMemory sets a timer for the first end, unless an earlier one is set.
func (h *Host) watchMemory() {
	m := &h.memory
	left := max(m.ends.Next()-m.clock, 0)
	if m.load > m.capacity && left > 0 {
		left = hostcost.Scale(left, m.load, m.capacity) + 1 // rounded up, so that the clock has got there
	}
	if due := h.now.Plus(left); m.timer == 0 || due < m.timer {
		m.timer = due
		h.setCoreTimer(due, memoryDue, 0)
	}
}

// endCopies ends the chores that are due. There are none if the load has grown since the timer was set.
func (h *Host) endCopies() {
	m := &h.memory
	if m.timer != h.now {
		return
	}
	m.sync(h.now)
	m.timer = 0
	for m.ends.Next() <= m.clock {
		index := int32(m.ends.Pop().Key)
		m.load -= h.cores[index].current.Load
		h.endWork(index)
	}
	if len(m.ends) > 0 {
		h.watchMemory()
	}
}
