package cc

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the end nodes' part in InfiniBand's congestion control (annex A10 of its specification). The receiver
// answers each FECN mark with a BECN, and the sender delays its packets by an entry of the congestion control
// table (CCT), which grows with the index or with its square.

// ibccTimerUnit is what ibcc.timer counts.
const ibccTimerUnit = 1024 * unit.Nanosecond

// ibccTables holds the shapes of the CCT: the entry at an index, in units of ibcc.step. The two cross near index 16, so
// that a step is about as strong in both. With the default step, the quadratic gap is 0.008 × index² packet times.
var ibccTables = schema.Table[func(index float64) float64]{Key: "ibcc.table", Rows: map[string]func(float64) float64{
	"linear":    func(index float64) float64 { return index },
	"quadratic": func(index float64) float64 { return 0.064 * index * index },
}}

// IBCCTimerPeriod returns the time in which a flow's index falls by one.
func IBCCTimerPeriod(c *config.IBCC) unit.Time { return unit.Time(c.Timer) * ibccTimerUnit }

func init() {
	controls.Add("ib-cc", Control{
		Derive: deriveIBCC,
		Check: func(c *config.Config, f *Fabric, refuse, warn schema.Report) {
			refuse(c.IBCC.MinIndex > c.IBCC.Limit,
				"ibcc.min_index is %d, but must be at most ibcc.limit=%d", c.IBCC.MinIndex, c.IBCC.Limit)
			warn(f.FullPacket < c.IBCC.PacketSize,
				"every packet is under ibcc.packet_size=%v, so none is ever marked: lower it", c.IBCC.PacketSize)
		},
		New: func(c *config.Config) Behaviour {
			table := ibccTables.Rows[c.IBCC.Table]
			return Behaviour{
				NewSender:   func() Sender { return &ibcc{settings: &c.IBCC, table: table} },
				NewReceiver: newNotificationPoint,
				Marking:     FECNMarking, StartsAtFirstCNP: c.IBCC.MinIndex == 0, MayRest: true,
			}
		},
	})
}

// deriveIBCC fills in the marking rate and the timer. The figures come from the sweep that
// docs/congestion.md describes.
func deriveIBCC(c *config.Config, f *Fabric) {
	ib := &c.IBCC
	// Marks go on until the senders' answer has come back and the backlog has drained. The more packets those take,
	// the rarer the marks must be, or the senders overshoot, and swing between an idle link and full buffers.
	if ib.MarkingRate == config.AutoIBCC {
		const marksPerRTT, marksPerBuffer, mostForBuffer = 6, 32, 32
		forRTT := float64(f.BDP) / float64(c.Packet.MTU) / marksPerRTT
		forBuffer := min(float64(f.LaneBuffer)/float64(f.FullPacket)/marksPerBuffer, mostForBuffer)
		ib.MarkingRate = int(min(math.Round(max(2, forRTT, forBuffer))-1, 1<<16))
	}

	// Each flow needs a mark for each tick to keep its index. So the marks that a full link makes in one tick are the
	// most senders that it can hold. A slower timer holds more, but leaves the link idle for longer after an overshoot.
	marksPerTick := 77.5
	if f.ThrottlesIsolatedTrees { // victims are then safe from most floods, so fewer senders need to be held
		marksPerTick /= 2
	}
	tick := marksPerTick * float64(ib.MarkingRate+1) * float64(f.HostRate.TimeFor(f.FullPacket))
	schema.Derive(&ib.Timer, int(min(max(math.Round(tick/float64(ibccTimerUnit)), 1), 1<<16)))
}

// ibcc is the state of one flow at its source. Its timer takes no events: each call works out the ticks
// that have passed.
type ibcc struct {
	Passive
	settings *config.IBCC
	table    func(index float64) float64
	index    int       // into the CCT (the specification's CCTI)
	lastTick unit.Time // when the timer last lowered the index, or started
}

func (c *ibcc) Start(*Limits, *Flow) { c.index, c.lastTick = c.settings.MinIndex, 0 }

// OnCNP raises the index for a BECN.
func (c *ibcc) OnCNP(_ *Limits, now unit.Time) {
	c.runTimer(now)
	c.index = min(c.index+c.settings.Increase, c.settings.Limit)
}

// OnSend adds the table's inter-packet delay after a packet.
func (c *ibcc) OnSend(limits *Limits, sent *Sent) {
	c.runTimer(sent.Now)
	gap := c.table(float64(c.index)) * c.settings.Step
	delay := min(float64(sent.Duration)*gap, float64(unit.MaxTime/4))
	limits.NextSend = sent.Start + sent.Duration + unit.Time(delay)
}

// IsAtRest holds while the timer stands still.
func (c *ibcc) IsAtRest() bool { return c.index == c.settings.MinIndex }

// runTimer lowers the index by one for each tick up to now. The timer stands still at ibcc.min_index.
func (c *ibcc) runTimer(now unit.Time) {
	period := IBCCTimerPeriod(c.settings)
	ticks := (now - c.lastTick) / period
	if ticks >= unit.Time(c.index-c.settings.MinIndex) {
		c.index, c.lastTick = c.settings.MinIndex, now
		return
	}
	c.index, c.lastTick = c.index-int(ticks), c.lastTick+ticks*period
}
