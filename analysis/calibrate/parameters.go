package calibrate

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A parameter is a cost that can be fitted. Its value is in picoseconds, or for a rate in picoseconds a byte,
// so that a replay's time is piecewise linear in it.
type parameter struct {
	key     string
	meaning string
	time    func(*config.Costs) *unit.Time
	rate    func(*config.Costs) *unit.Rate // in place of time
	// negligible is a value under which it hardly matters.
	negligible float64
	// weakPrior means that the start's value hardly holds it back, so it absorbs what the other costs leave unexplained.
	weakPrior bool
	// directions is 1 or 2 for a cap on the host's rate one way or both ways, and 0 for any other cost.
	directions float64
	// affects reports whether a measurement's time can depend on the cost at all, and shows
	// whether the measurement also tells this cost apart from the others.
	affects, identifiedBy func(*Measurement) bool
}

const (
	nanosecond = float64(unit.Nanosecond)
	// longMessage is a size at which the time of a message is nearly all its bytes'.
	longMessage = 256 << 10
	// manyRanks is how many ranks of a node it takes to fill its memory's channels, or its adapter.
	manyRanks = 8
)

func always(*Measurement) bool { return true }

// timesOneHop reports whether the time is that of messages that cross the fabric one after another, with nothing to reduce.
func (m *Measurement) timesOneHop() bool {
	return m.crossesFabric() && (m.Test == measured.PingPong || m.RanksPerNode == 1 && !m.Test.Windowed() && !m.reduces())
}

func (m *Measurement) streamsAcrossHosts() bool { return m.crossesFabric() && m.Test.Windowed() }

func (m *Measurement) isPingPongAcrossHosts() bool {
	return m.Test == measured.PingPong && m.crossesFabric()
}

func (m *Measurement) isAlltoall() bool { return m.Test == measured.Alltoall }

func withSizeFrom(size unit.Size, shows func(*Measurement) bool) func(*Measurement) bool {
	return func(m *Measurement) bool { return shows(m) && m.largest().Bytes >= size }
}

// oneHopInRange is true of the measurements that show a cost and have sizes in a range.
func oneHopInRange(from, to unit.Size) func(*Measurement) bool {
	return func(m *Measurement) bool {
		return m.timesOneHop() && slices.ContainsFunc(m.Points, func(p measured.Point) bool { return p.Bytes >= from && p.Bytes <= to })
	}
}

// pingPongInRange is true of a ping-pong between hosts that has several sizes in a range. Nothing less
// tells a cost of long messages from a library that changes its protocol elsewhere than ours does.
func pingPongInRange(from, to unit.Size) func(*Measurement) bool {
	return func(m *Measurement) bool {
		return m.isPingPongAcrossHosts() && oneHopInRange(from, to/2)(m) && oneHopInRange(2*from, to)(m) && len(m.Points) > 2
	}
}

// The keys that are treated specially.
const (
	sendOverhead, receiveOverhead = "costs.send_overhead", "costs.receive_overhead"
	hostRate, memoryRate          = "costs.host_rate", "costs.memory_rate"
	duplexRate, intraRate         = "costs.duplex_rate", "costs.intra_rate"
	inlineLimit, memoryCores      = "costs.inline_limit", "costs.memory_cores"
)

// parameters are in the order of a fabric file. No benchmark tells the two overheads apart, so the first stands for both.
var parameters = []parameter{{
	key: sendOverhead, meaning: "occupies the sender's core for each message between hosts", negligible: 10 * nanosecond,
	time:    func(c *config.Costs) *unit.Time { return &c.SendOverhead },
	affects: (*Measurement).crossesFabric, identifiedBy: (*Measurement).streamsAcrossHosts,
}, {
	key: "costs.latency", meaning: "delays every message between hosts", negligible: 50 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.Latency },
	affects: (*Measurement).crossesFabric, identifiedBy: (*Measurement).timesOneHop,
}, {
	key: "costs.fetch_delay", meaning: "delays a message above the inline limit", negligible: 50 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.FetchDelay },
	affects: (*Measurement).crossesFabric, identifiedBy: oneHopInRange(256, 2<<10),
}, {
	key: "costs.first_segment_delay", meaning: "delays the first 8 KiB of a message between hosts", negligible: 100 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.FirstSegmentDelay },
	affects: (*Measurement).crossesFabric, identifiedBy: oneHopInRange(2<<10, 16<<10),
}, {
	key: "costs.next_segment_delay", meaning: "delays each further 8 KiB of an eager message", negligible: 20 * nanosecond, weakPrior: true,
	time:    func(c *config.Costs) *unit.Time { return &c.NextSegmentDelay },
	affects: (*Measurement).crossesFabric, identifiedBy: pingPongInRange(16<<10, 128<<10),
}, {
	key: "costs.rendezvous_delay", meaning: "delays the first 256 KiB of a rendezvous", negligible: 200 * nanosecond, weakPrior: true,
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
	rate:         func(c *config.Costs) *unit.Rate { return &c.DuplexRate },
	affects:      (*Measurement).crossesFabric,
	identifiedBy: withSizeFrom(longMessage, func(m *Measurement) bool { return m.crossesFabric() && m.Test == measured.TwoWayWindow }),
}, {
	key: "costs.intra_overhead", meaning: "occupies each end of a message within a host", negligible: 10 * nanosecond,
	time:    func(c *config.Costs) *unit.Time { return &c.IntraOverhead },
	affects: (*Measurement).hasIntraNodeTraffic, identifiedBy: (*Measurement).hasIntraNodeTraffic,
}, {
	key: "costs.intra_segment", meaning: "extra time for the first 8 KiB of a message within a host", negligible: 100 * nanosecond, weakPrior: true,
	time:         func(c *config.Costs) *unit.Time { return &c.IntraSegment },
	affects:      (*Measurement).hasIntraNodeTraffic,
	identifiedBy: withSizeFrom(32<<10, func(m *Measurement) bool { return m.Test == measured.PingPong && !m.crossesFabric() }),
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
	rate:         func(c *config.Costs) *unit.Rate { return &c.MemoryRate },
	affects:      (*Measurement).hasIntraNodeTraffic,
	identifiedBy: withSizeFrom(8<<10, func(m *Measurement) bool { return m.hasIntraNodeTraffic() && m.RanksPerNode >= manyRanks }),
}}

// bitPicoseconds divided by a rate gives the picoseconds of a byte, and the other way round.
const bitPicoseconds = 8 * float64(unit.Second)

func (p *parameter) get(c *config.Costs) float64 {
	switch {
	case p.time != nil:
		return float64(*p.time(c))
	case *p.rate(c) == unit.Unlimited:
		return 0
	}
	return bitPicoseconds / float64(*p.rate(c))
}

// set keeps the value within what the key takes.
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

// round leaves four digits, which is more than any fit can tell, and makes nothing of next to nothing.
func (p *parameter) round(c *config.Costs) {
	fourDigits := func(value int64) int64 {
		rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.4g", float64(value)), 64)
		return int64(rounded)
	}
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
