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
	// small is a value under which it hardly matters.
	small float64
	// isFree means that the start's value hardly holds it back, so it absorbs what the other costs leave unexplained.
	isFree bool
	// directions is 1 or 2 for a cap on the host's rate one way or both ways, and 0 for any other cost.
	directions float64
	// acts reports whether a measurement's time can depend on the cost at all, and shows
	// whether the measurement also tells this cost apart from the others.
	acts, shows func(*Measurement) bool
}

const (
	nanosecond = float64(unit.Nanosecond)
	// longMessage is a size at which the time of a message is nearly all its bytes'.
	longMessage = 256 << 10
	// crowd is how many ranks of a node it takes to fill its memory's channels, or its adapter.
	crowd = 8
)

func always(*Measurement) bool { return true }

// timesOneHop reports whether the time is that of messages that cross the fabric one after another, with nothing to reduce.
func (m *Measurement) timesOneHop() bool {
	return m.crossesFabric() && (m.Test == measured.PingPong || m.RanksPerNode == 1 && !m.Test.Windowed() && !m.reduces())
}

func (m *Measurement) streams() bool { return m.crossesFabric() && m.Test.Windowed() }

func (m *Measurement) isPingPongAcrossHosts() bool {
	return m.Test == measured.PingPong && m.crossesFabric()
}

func (m *Measurement) isAlltoall() bool { return m.Test == measured.Alltoall }

func reaching(size unit.Size, shows func(*Measurement) bool) func(*Measurement) bool {
	return func(m *Measurement) bool { return shows(m) && m.largest().Bytes >= size }
}

// spanning is true of the measurements that show a cost and have sizes in a range.
func spanning(from, to unit.Size) func(*Measurement) bool {
	return func(m *Measurement) bool {
		return m.timesOneHop() && slices.ContainsFunc(m.Points, func(p measured.Point) bool { return p.Bytes >= from && p.Bytes <= to })
	}
}

// pingPongOver is true of a ping-pong between hosts that has several sizes in a range. Nothing less
// tells a cost of long messages from a library that changes its protocol elsewhere than ours does.
func pingPongOver(from, to unit.Size) func(*Measurement) bool {
	return func(m *Measurement) bool {
		return m.isPingPongAcrossHosts() && spanning(from, to/2)(m) && spanning(2*from, to)(m) && len(m.Points) > 2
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
	key: sendOverhead, meaning: "occupies the sender's core for each message between hosts", small: 10 * nanosecond,
	time: func(c *config.Costs) *unit.Time { return &c.SendOverhead },
	acts: (*Measurement).crossesFabric, shows: (*Measurement).streams,
}, {
	key: "costs.latency", meaning: "delays every message between hosts", small: 50 * nanosecond, isFree: true,
	time: func(c *config.Costs) *unit.Time { return &c.Latency },
	acts: (*Measurement).crossesFabric, shows: (*Measurement).timesOneHop,
}, {
	key: "costs.fetch_delay", meaning: "delays a message above the inline limit", small: 50 * nanosecond, isFree: true,
	time: func(c *config.Costs) *unit.Time { return &c.FetchDelay },
	acts: (*Measurement).crossesFabric, shows: spanning(256, 2<<10),
}, {
	key: "costs.first_segment_delay", meaning: "delays the first 8 KiB of a message between hosts", small: 100 * nanosecond, isFree: true,
	time: func(c *config.Costs) *unit.Time { return &c.FirstSegmentDelay },
	acts: (*Measurement).crossesFabric, shows: spanning(2<<10, 16<<10),
}, {
	key: "costs.next_segment_delay", meaning: "delays each further 8 KiB of an eager message", small: 20 * nanosecond, isFree: true,
	time: func(c *config.Costs) *unit.Time { return &c.NextSegmentDelay },
	acts: (*Measurement).crossesFabric, shows: pingPongOver(16<<10, 128<<10),
}, {
	key: "costs.rendezvous_delay", meaning: "delays the first 256 KiB of a rendezvous", small: 200 * nanosecond, isFree: true,
	time: func(c *config.Costs) *unit.Time { return &c.RendezvousDelay },
	acts: (*Measurement).crossesFabric, shows: pingPongOver(longMessage, 4*longMessage),
}, {
	key: "costs.service", meaning: "occupies the adapter for each message", small: 2 * nanosecond,
	time:  func(c *config.Costs) *unit.Time { return &c.Service },
	acts:  (*Measurement).crossesFabric,
	shows: func(m *Measurement) bool { return m.streams() && m.RanksPerNode >= crowd },
}, {
	key: hostRate, meaning: "caps what a host sends, and what it receives", small: 1, directions: 1,
	rate:  func(c *config.Costs) *unit.Rate { return &c.HostRate },
	acts:  (*Measurement).crossesFabric,
	shows: reaching(longMessage, func(m *Measurement) bool { return m.crossesFabric() && m.isPaired() }),
}, {
	key: duplexRate, meaning: "caps what a host sends and receives together", small: 1, directions: 2,
	rate:  func(c *config.Costs) *unit.Rate { return &c.DuplexRate },
	acts:  (*Measurement).crossesFabric,
	shows: reaching(longMessage, func(m *Measurement) bool { return m.crossesFabric() && m.Test == measured.TwoWayWindow }),
}, {
	key: "costs.intra_overhead", meaning: "occupies each end of a message within a host", small: 10 * nanosecond,
	time: func(c *config.Costs) *unit.Time { return &c.IntraOverhead },
	acts: (*Measurement).staysInHosts, shows: (*Measurement).staysInHosts,
}, {
	key: "costs.intra_segment", meaning: "extra time for the first 8 KiB of a message within a host", small: 100 * nanosecond, isFree: true,
	time:  func(c *config.Costs) *unit.Time { return &c.IntraSegment },
	acts:  (*Measurement).staysInHosts,
	shows: reaching(32<<10, func(m *Measurement) bool { return m.Test == measured.PingPong && !m.crossesFabric() }),
}, {
	key: intraRate, meaning: "the rate of one message within a host", small: 5,
	rate: func(c *config.Costs) *unit.Rate { return &c.IntraRate },
	acts: (*Measurement).staysInHosts, shows: reaching(8<<10, (*Measurement).staysInHosts),
}, {
	key: "costs.copy_overhead", meaning: "occupies a core for each block that it copies", small: 2 * nanosecond,
	time: func(c *config.Costs) *unit.Time { return &c.CopyOverhead },
	acts: (*Measurement).isAlltoall, shows: (*Measurement).isAlltoall,
}, {
	key: "costs.copy_rate", meaning: "the rate at which a core copies", small: 5,
	rate: func(c *config.Costs) *unit.Rate { return &c.CopyRate },
	acts: always, shows: reaching(2<<10, (*Measurement).streams),
}, {
	key: "costs.reduce_rate", meaning: "the rate at which a core reduces", small: 5,
	rate: func(c *config.Costs) *unit.Rate { return &c.ReduceRate },
	acts: (*Measurement).reduces, shows: reaching(8<<10, (*Measurement).reduces),
}, {
	key: memoryRate, meaning: "the rate of all messages within a host together", small: 1,
	rate:  func(c *config.Costs) *unit.Rate { return &c.MemoryRate },
	acts:  (*Measurement).staysInHosts,
	shows: reaching(8<<10, func(m *Measurement) bool { return m.staysInHosts() && m.RanksPerNode >= crowd }),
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
	case value < p.small/100:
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
	case p.get(c) < p.small/20:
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
