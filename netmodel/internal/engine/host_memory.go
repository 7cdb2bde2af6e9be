package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/hostcost"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file shares a host's memory bandwidth among the copies of its cores; docs/hosts.md gives the rules.

// A memory is shared by the cores of a host. While their copies together ask for more than its capacity, all are slowed
// by the same factor, as in processor sharing. It keeps a virtual clock that is slowed by that factor too, so each copy
// ends at a fixed time on that clock.
type memory struct {
	capacity, load int64     // in the units of hostcost.Work.Load; load is that of the running copies
	clock          unit.Time // the virtual time, as it stood at synced
	synced         unit.Time // the host's time at the last sync
	ends           sim.Heap  // when each copy ends, in virtual time; the key is its core
	timer          unit.Time // the time of the event that watches the first end, or 0
}

// SetCores says how many cores the host has. Call it in [Program.Start]. A host with more than costs.memory_cores has
// more memory bandwidth in proportion, as servers do.
func (h *Host) SetCores(cores int) { h.coreCount = int32(cores) }

func (h *Host) newMemory() *memory {
	measured := int64(h.node.shard.net.libraryCosts.MemoryCores)
	return &memory{capacity: hostcost.WholeMemory * max(int64(h.coreCount), measured) / measured}
}

// sync brings the virtual clock up to now. It must come before any change of the load.
func (m *memory) sync(now unit.Time) {
	passed := now - m.synced
	if m.load > m.capacity {
		passed = hostcost.Scale(passed, m.capacity, m.load)
	}
	m.clock, m.synced = m.clock+passed, now
}

// beginCopy starts the copying in a core's current item.
func (h *Host) beginCopy(index int32) {
	if h.memory == nil {
		h.memory = h.newMemory()
	}
	m, work := h.memory, &h.cores[index].current
	m.sync(h.now)
	m.load += work.Load
	m.ends.Push(sim.Event{At: m.clock.Plus(work.Copying), Key: uint64(index)})
	h.watchMemory()
}

// watchMemory sets a timer for the end of the first copy at the current load, unless an earlier timer is set.
func (h *Host) watchMemory() {
	m := h.memory
	left := max(m.ends.Next()-m.clock, 0)
	if m.load > m.capacity && left > 0 {
		left = hostcost.Scale(left, m.load, m.capacity) + 1 // rounded up, so that the clock has got there
	}
	if due := h.now.Plus(left); m.timer == 0 || due < m.timer {
		m.timer = due
		h.setCoreTimer(due, memoryDue, 0)
	}
}

// endCopies ends the copies that are due, and with them their cores' items. None is due if the load has grown since the
// timer was set.
func (h *Host) endCopies() {
	m := h.memory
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
