package cc

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the end nodes' part in InfiniBand's congestion control (annex A10 of its specification). The receiver
// answers each FECN mark with a BECN, and the sender delays its packets by an entry of the congestion control
// table (CCT), which is linear here.

// ibccTimerUnit is what ibcc.timer counts.
const ibccTimerUnit = 1024 * unit.Nanosecond

func init() {
	controls.Add("ib-cc", Control{
		Derive: func(c *config.Config, f *Fabric) {
			// Marks come by the packet, so the index must fall by the packet too.
			const packetsPerTick = 155
			timer := packetsPerTick * float64(f.HostRate.TimeFor(f.FullPacket)) / float64(ibccTimerUnit)
			schema.Derive(&c.IBCC.Timer, int(min(max(math.Round(timer), 1), 1<<16)))
		},
		Check: func(c *config.Config, f *Fabric, refuse, warn schema.Report) {
			refuse(c.IBCC.MinIndex > c.IBCC.Limit,
				"ibcc.min_index is %d, but must be at most ibcc.limit=%d", c.IBCC.MinIndex, c.IBCC.Limit)
			warn(f.FullPacket < c.IBCC.PacketSize,
				"every packet is under ibcc.packet_size=%v, so none is ever marked: lower it", c.IBCC.PacketSize)
		},
		New: func(c *config.Config) Behaviour {
			return Behaviour{
				NewSender:   func() Sender { return &ibcc{settings: &c.IBCC} },
				NewReceiver: newNotificationPoint,
				Marking:     FECNMarking, StartsAtFirstCNP: c.IBCC.MinIndex == 0,
			}
		},
	})
}

// ibcc is the state of one flow at its source. Its timer takes no events: each call works out the ticks
// that have passed.
type ibcc struct {
	Passive
	settings *config.IBCC
	index    int       // into the CCT (the specification's CCTI)
	lastTick unit.Time // when the timer last lowered the index, or started
}

func (c *ibcc) Start(*Limits, *Flow) { *c = ibcc{settings: c.settings, index: c.settings.MinIndex} }

// OnCNP raises the index for a BECN.
func (c *ibcc) OnCNP(_ *Limits, now unit.Time) {
	c.runTimer(now)
	c.index = min(c.index+c.settings.Increase, c.settings.Limit)
}

// OnSend adds the table's inter-packet delay after a packet.
func (c *ibcc) OnSend(limits *Limits, sent *Sent) {
	c.runTimer(sent.Now)
	delay := min(float64(sent.Duration)*float64(c.index)*c.settings.Step, float64(unit.MaxTime/4))
	limits.NextSend = sent.Start + sent.Duration + unit.Time(delay)
}

// runTimer lowers the index by one for each tick up to now. The timer stands still at ibcc.min_index.
func (c *ibcc) runTimer(now unit.Time) {
	period := unit.Time(c.settings.Timer) * ibccTimerUnit
	ticks := (now - c.lastTick) / period
	if ticks >= unit.Time(c.index-c.settings.MinIndex) {
		c.index, c.lastTick = c.settings.MinIndex, now
		return
	}
	c.index, c.lastTick = c.index-int(ticks), c.lastTick+ticks*period
}
