// Package hostcost says what a message, a copy or a reduction costs a host that does nothing else. The engine
// queues that work and makes it contend. docs/hosts.md gives the model and its reasons.
package hostcost

import (
	"cmp"
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// segment is the size of the buffers through which a library copies eager data. The copy of one
// overlaps the transfer of the others, so a message waits for only one at each end.
const segment unit.Size = 8 << 10

// longRendezvous is the size from which a rendezvous pays all of costs.rendezvous_delay. A shorter message has less
// memory to look up and register, and is not split among ports.
const longRendezvous unit.Size = 256 << 10

// bareIntraLatency is what host.intra_latency=auto gives a job that pays no costs.
const bareIntraLatency = 200 * unit.Nanosecond

// WholeMemory is the Load of work that takes all of costs.memory_rate.
const WholeMemory = 1 << 20

// Work is something that occupies a core.
type Work struct {
	// Time is how long it takes while the host's memory keeps up.
	Time unit.Time
	// Copying is the last part of Time, in which the core moves data to or from another. It then asks for the part Load
	// of the memory's rate, from 0 to [WholeMemory].
	Copying unit.Time
	Load    int64
}

// A Transfer is the way in which a message's payload moves.
type Transfer uint8

const (
	// Eager data is copied into a buffer by the sender, and out of one by the receiver.
	Eager Transfer = iota
	// Direct data goes from the sender's memory to the receiver's, after a rendezvous.
	Direct
	// Handshake is an empty message of a protocol, which needs none of the adapter's service.
	Handshake
)

// A Message is what one message costs, in the order in which it pays.
type Message struct {
	Send    Work
	Delay   unit.Time // latency that occupies neither a core nor the NIC
	Service unit.Time // in the NIC, which serves one message at a time
	Receive Work
}

// Total returns how much longer than on the wire the message takes.
func (m *Message) Total() unit.Time {
	return m.Send.Time.Plus(m.Delay).Plus(m.Service).Plus(m.Receive.Time)
}

// A Model holds the costs of one kind of job.
type Model struct {
	// Charged is false if the keys under costs do not apply, and only those under host do.
	Charged bool
	config.Costs
	intraLatency unit.Time
}

// New returns the model for the jobs that have a library, or else for bare flows. c must be that of a
// fabric that has been built, which refuses a value of host.costs that is not implemented.
func New(c *config.Config, library bool) Model {
	charged, err := c.Host.ChargesLibraries()
	if err != nil {
		panic(err)
	}
	m := Model{Charged: library && charged, Costs: c.Costs}
	if !m.Charged {
		m.Costs = config.NoCosts()
		m.IntraRate, m.intraLatency = config.BareIntraRate, bareIntraLatency
	}
	override := func(cost *unit.Time, value unit.Time) {
		if value != config.AutoTime {
			*cost = value
		}
	}
	override(&m.Latency, c.Host.Latency)
	override(&m.Service, c.Host.Adapter.Service)
	override(&m.intraLatency, c.Host.IntraLatency)
	m.IntraRate = cmp.Or(c.Host.IntraRate, m.IntraRate)
	return m
}

// BetweenHosts fills an empty cost with those of a message that crosses the fabric. Returning them would copy them,
// which shows in a replay of small messages.
func (m *Model) BetweenHosts(cost *Message, bytes unit.Size, transfer Transfer) {
	cost.Delay = m.Latency
	if transfer != Handshake {
		cost.Service = m.Service
	}
	if !m.Charged {
		return
	}
	first, copied := min(bytes, segment), unit.Size(0)
	cost.Delay += Scale(m.FirstSegmentDelay, int64(first), int64(segment))
	if bytes > m.InlineLimit {
		cost.Delay += m.FetchDelay
	}
	switch transfer {
	case Eager:
		cost.Delay, copied = cost.Delay.Plus(Scale(m.NextSegmentDelay, int64(bytes-first), int64(segment))), first
	case Direct:
		cost.Delay += Scale(m.RendezvousDelay, int64(min(bytes, longRendezvous)), int64(longRendezvous))
	}
	copying := m.CopyRate.TimeFor(copied)
	cost.Send.Time, cost.Receive.Time = m.SendOverhead+copying, m.ReceiveOverhead+copying
}

// WithinHost returns the costs of a message between two tasks of one host.
func (m *Model) WithinHost(bytes unit.Size, transfer Transfer) Message {
	copying := m.IntraRate.TimeFor(bytes)
	if !m.Charged {
		return Message{Send: Work{Time: copying}, Delay: m.intraLatency}
	}
	// The first segment is slow: its cache lines cross between the cores before prefetching sets in, or the kernel maps
	// its pages.
	starting := Scale(m.IntraSegment, int64(min(bytes, segment)), int64(segment))
	if transfer != Eager {
		return Message{
			Send: m.intraWork(0, 0, 0), Delay: m.intraLatency, Receive: m.intraWork(starting, copying, bytes),
		}
	}
	return Message{
		Send:    m.intraWork(starting/2, copying/2, bytes/2),
		Delay:   m.intraLatency,
		Receive: m.intraWork(starting-starting/2, copying-copying/2, bytes-bytes/2),
	}
}

// Local returns the work of reducing some bytes, and of copying others in the given number of blocks. That work is
// mostly within the core's own caches, so unlike a message between two cores it does not contend for the memory.
func (m *Model) Local(reduced, copied unit.Size, blocks int) Work {
	copying := m.CopyRate.TimeFor(copied).Plus(m.CopyOverhead.Times(int64(blocks)))
	return Work{Time: m.ReduceRate.TimeFor(reduced).Plus(copying)}
}

// intraWork returns the work of one end of a message within a host: its overhead, its share of the first
// segment's extra time, and its copy. Even on an idle host, the copy is no faster than the memory.
func (m *Model) intraWork(starting, copying unit.Time, bytes unit.Size) Work {
	inMemory := m.MemoryRate.TimeFor(bytes)
	w := Work{Copying: max(copying, inMemory)}
	w.Time = m.IntraOverhead.Plus(starting).Plus(w.Copying)
	if inMemory > 0 {
		w.Load = int64(Scale(WholeMemory, int64(inMemory), int64(w.Copying)))
	}
	return w
}

// Scale returns t × numerator / denominator, rounded down, or unit.MaxTime if that is less.
// No argument may be negative, and the denominator must not be 0.
func Scale(t unit.Time, numerator, denominator int64) unit.Time {
	hi, lo := bits.Mul64(uint64(t), uint64(numerator))
	if hi >= uint64(denominator) {
		return unit.MaxTime
	}
	scaled, _ := bits.Div64(hi, lo, uint64(denominator))
	return unit.Time(min(scaled, uint64(unit.MaxTime)))
}
