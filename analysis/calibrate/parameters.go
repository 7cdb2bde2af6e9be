package calibrate

import (
	"math"
	"slices"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A parameter is a cost that can be fitted. Its value is in picoseconds, or for a rate in picoseconds per byte, so that
// a replay's time is piecewise linear in the value.
type parameter struct {
	key     string
	meaning string // the comment on the key in a fabric file
	// Exactly one of time and rate is set. It returns the cost's field.
	time func(*config.Costs) *unit.Time
	rate func(*config.Costs) *unit.Rate
	// negligible is a value below which the cost hardly matters. It is added before taking logarithms, so
	// that a cost may be 0.
	negligible float64
	// weakPrior means that the starting value hardly constrains the cost, so that it absorbs what the
	// other costs leave unexplained.
	weakPrior bool
	// directions is 1 or 2 for a cap on the host's rate one way or both ways, and 0 for any other cost.
	directions float64
	// affects reports whether a measurement's time can depend on the cost at all. identifiedBy reports whether the
	// measurement also tells this cost apart from the others.
	affects, identifiedBy func(*Measurement) bool
}

const (
	nanosecond = float64(unit.Nanosecond)
	// longMessage is a size, in bytes, from which bandwidth decides nearly all of a message's time.
	longMessage = 256 << 10
	// manyRanks is the number of ranks on a node that it takes to saturate its memory or its NIC.
	manyRanks = 8
)

func always(*Measurement) bool { return true }

// timesOneHop reports whether the test times messages that cross the fabric one after another, with nothing to reduce.
// Such a test shows the latency between hosts.
func (m *Measurement) timesOneHop() bool {
	serial := m.Test == measured.PingPong || m.RanksPerNode == 1 && !m.Test.Windowed() && !m.reduces()
	return m.crossesFabric() && serial
}

// streamsAcrossHosts reports whether the test is a bandwidth test between nodes.
func (m *Measurement) streamsAcrossHosts() bool { return m.crossesFabric() && m.Test.Windowed() }

func (m *Measurement) isPingPongAcrossHosts() bool {
	return m.Test == measured.PingPong && m.crossesFabric()
}

func (m *Measurement) isAlltoall() bool { return m.Test == measured.Alltoall }

// withSizeFrom narrows the predicate shows to the measurements that go up to at least size.
func withSizeFrom(size unit.Size, shows func(*Measurement) bool) func(*Measurement) bool {
	return func(m *Measurement) bool { return shows(m) && m.largest().Bytes >= size }
}

// oneHopInRange returns a predicate for the latency tests between hosts that have a size in the range from..to.
func oneHopInRange(from, to unit.Size) func(*Measurement) bool {
	return func(m *Measurement) bool {
		inRange := func(p measured.Point) bool { return p.Bytes >= from && p.Bytes <= to }
		return m.timesOneHop() && slices.ContainsFunc(m.Points, inRange)
	}
}

// pingPongInRange returns a predicate for the ping-pongs between hosts that have sizes in both the lower and the upper
// part of a range. With less, a cost of long messages cannot be told from a library that switches protocols at another
// size than the model does.
func pingPongInRange(from, to unit.Size) func(*Measurement) bool {
	return func(m *Measurement) bool {
		bothParts := oneHopInRange(from, to/2)(m) && oneHopInRange(2*from, to)(m)
		return m.isPingPongAcrossHosts() && bothParts && len(m.Points) > 2
	}
}

// These are the keys of the costs that the code treats individually.
const (
	sendOverhead, receiveOverhead = "costs.send_overhead", "costs.receive_overhead"
	hostRate, memoryRate          = "costs.host_rate", "costs.memory_rate"
	duplexRate, intraRate         = "costs.duplex_rate", "costs.intra_rate"
	inlineLimit, memoryCores      = "costs.inline_limit", "costs.memory_cores"
)

// parameters lists the costs in the order of a fabric file. No benchmark tells the send overhead from the receive
// overhead, so the send overhead stands for both.
var parameters = []parameter{{
	key: sendOverhead, meaning: "occupies the sender's core for each message between hosts",
	negligible: 10 * nanosecond,
	time:       func(c *config.Costs) *unit.Time { return &c.SendOverhead },
	affects:    (*Measurement).crossesFabric, identifiedBy: (*Measurement).streamsAcrossHosts,
}, {
	key: "costs.latency", meaning: "delays every message between hosts",
	negligible: 50 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.Latency },
	affects: (*Measurement).crossesFabric, identifiedBy: (*Measurement).timesOneHop,
}, {
	key: "costs.fetch_delay", meaning: "delays a message above the inline limit",
	negligible: 50 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.FetchDelay },
	affects: (*Measurement).crossesFabric, identifiedBy: oneHopInRange(256, 2<<10),
}, {
	key: "costs.first_segment_delay", meaning: "delays the first 8 KiB of a message between hosts",
	negligible: 100 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.FirstSegmentDelay },
	affects: (*Measurement).crossesFabric, identifiedBy: oneHopInRange(2<<10, 16<<10),
}, {
	key: "costs.next_segment_delay", meaning: "delays each further 8 KiB of an eager message",
	negligible: 20 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.NextSegmentDelay },
	affects: (*Measurement).crossesFabric, identifiedBy: pingPongInRange(16<<10, 128<<10),
}, {
	key: "costs.rendezvous_delay", meaning: "delays the first 256 KiB of a rendezvous",
	negligible: 200 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.RendezvousDelay },
	affects: (*Measurement).crossesFabric, identifiedBy: pingPongInRange(longMessage, 4*longMessage),
}, {
	key: "costs.service", meaning: "occupies the adapter for each message", negligible: 2 * nanosecond,
	time:         func(c *config.Costs) *unit.Time { return &c.Service },
	affects:      (*Measurement).crossesFabric,
	identifiedBy: func(m *Measurement) bool { return m.streamsAcrossHosts() && m.RanksPerNode >= manyRanks },
}, {
	key: hostRate, meaning: "caps what a host sends, and what it receives", negligible: 1, directions: 1,
	rate:         func(c *config.Costs) *unit.Rate { return &c.HostRate },
	affects:      (*Measurement).crossesFabric,
	identifiedBy: withSizeFrom(longMessage, func(m *Measurement) bool { return m.crossesFabric() && m.isPaired() }),
}, {
	key: duplexRate, meaning: "caps what a host sends and receives together", negligible: 1, directions: 2,
	rate:    func(c *config.Costs) *unit.Rate { return &c.DuplexRate },
	affects: (*Measurement).crossesFabric,
	identifiedBy: withSizeFrom(longMessage, func(m *Measurement) bool {
		return m.crossesFabric() && m.Test == measured.TwoWayWindow
	}),
}, {
	key: "costs.intra_overhead", meaning: "occupies each end of a message within a host", negligible: 10 * nanosecond,
	time:    func(c *config.Costs) *unit.Time { return &c.IntraOverhead },
	affects: (*Measurement).hasIntraNodeTraffic, identifiedBy: (*Measurement).hasIntraNodeTraffic,
}, {
	key: "costs.intra_segment", meaning: "extra time for the first 8 KiB of a message within a host",
	negligible: 100 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.IntraSegment },
	affects: (*Measurement).hasIntraNodeTraffic,
	identifiedBy: withSizeFrom(32<<10, func(m *Measurement) bool {
		return m.Test == measured.PingPong && !m.crossesFabric()
	}),
}, {
	key: intraRate, meaning: "the rate of one message within a host", negligible: 5,
	rate:    func(c *config.Costs) *unit.Rate { return &c.IntraRate },
	affects: (*Measurement).hasIntraNodeTraffic, identifiedBy: withSizeFrom(8<<10, (*Measurement).hasIntraNodeTraffic),
}, {
	key: "costs.copy_overhead", meaning: "occupies a core for each block that it copies", negligible: 2 * nanosecond,
	time:    func(c *config.Costs) *unit.Time { return &c.CopyOverhead },
	affects: (*Measurement).isAlltoall, identifiedBy: (*Measurement).isAlltoall,
}, {
	key: "costs.copy_rate", meaning: "the rate at which a core copies", negligible: 5,
	rate:    func(c *config.Costs) *unit.Rate { return &c.CopyRate },
	affects: always, identifiedBy: withSizeFrom(2<<10, (*Measurement).streamsAcrossHosts),
}, {
	key: "costs.reduce_rate", meaning: "the rate at which a core reduces", negligible: 5,
	rate:    func(c *config.Costs) *unit.Rate { return &c.ReduceRate },
	affects: (*Measurement).reduces, identifiedBy: withSizeFrom(8<<10, (*Measurement).reduces),
}, {
	key: memoryRate, meaning: "the rate of all messages within a host together", negligible: 1,
	rate:    func(c *config.Costs) *unit.Rate { return &c.MemoryRate },
	affects: (*Measurement).hasIntraNodeTraffic,
	identifiedBy: withSizeFrom(8<<10, func(m *Measurement) bool {
		return m.hasIntraNodeTraffic() && m.RanksPerNode >= manyRanks
	}),
}}

// bitPicoseconds converts between bits per second and picoseconds per byte: dividing it by either gives the other.
const bitPicoseconds = 8 * float64(unit.Second)

// get returns the cost's value in the parameter's unit. An unlimited rate is 0.
func (p *parameter) get(c *config.Costs) float64 {
	switch {
	case p.time != nil:
		return float64(*p.time(c))
	case *p.rate(c) == unit.Unlimited:
		return 0
	}
	return bitPicoseconds / float64(*p.rate(c))
}

// set stores a value that is in the parameter's unit, clamped to the range that the key accepts.
func (p *parameter) set(c *config.Costs, value float64) {
	switch {
	case p.time != nil:
		*p.time(c) = unit.Time(math.Round(min(value, float64(unit.Second))))
	case value < p.negligible/100:
		*p.rate(c) = unit.Unlimited
	default:
		*p.rate(c) = unit.Rate(math.Round(max(bitPicoseconds/value, 1e6)))
	}
}

// round keeps four significant digits of the cost, which is more than any fit can tell, and sets a value that is far
// below negligible to 0.
func (p *parameter) round(c *config.Costs) {
	fourDigits := func(value int64) int64 { return int64(words.RoundToDigits(float64(value), 4)) }
	switch {
	case p.get(c) < p.negligible/20:
		p.set(c, 0)
	case p.time != nil:
		*p.time(c) = unit.Time(fourDigits(int64(*p.time(c))))
	default:
		*p.rate(c) = unit.Rate(fourDigits(int64(*p.rate(c))))
	}
}

func (p *parameter) text(c *config.Costs) string {
	if p.time != nil {
		return p.time(c).String()
	}
	return p.rate(c).String()
}
