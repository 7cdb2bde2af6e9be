package cc

import (
	"cmp"
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is DCQCN, the rate-based control of RoCE. Switches mark with ECN, the receiver answers marks with CNPs, and
// the sender cuts its rate for them and raises it again in stages. Its two variants differ in the sender's rules and in
// every default. The thresholds of one do not suit the rules of the other, so each derives a whole set.

func init() {
	controls.Add("dcqcn", Control{
		Derive: func(c *config.Config, f *Fabric) {
			schema.Derive(&c.DCQCN.Variant, defaultDCQCNVariant)
			deriveDCQCN(c, f, dcqcnVariants.Rows[c.DCQCN.Variant].defaults(f.HostRate))
		},
		Check: func(c *config.Config, f *Fabric, refuse, _ schema.Report) {
			refuse(c.DCQCN.MinRate > f.SlowestRate,
				"dcqcn.min_rate is %v, but must be at most the links' rate of %v", c.DCQCN.MinRate, f.SlowestRate)
		},
		New: func(c *config.Config) Behaviour {
			newSender := dcqcnVariants.Rows[c.DCQCN.Variant].newSender
			return Behaviour{
				NewSender:   func() Sender { return newSender(&c.DCQCN) },
				NewReceiver: newNotificationPoint,
				Marking:     ECNMarking, CNPInterval: c.DCQCN.CNPInterval, StartsAtFirstCNP: true, MayRest: true,
			}
		},
	})
}

// A dcqcnVariant is a reaction point, with the settings that were published for it.
type dcqcnVariant struct {
	defaults  func(hostRate unit.Rate) dcqcnDefaults
	newSender func(*config.DCQCN) Sender
}

type dcqcnDefaults struct {
	config.ECN
	config.DCQCN
	hasWindow bool // a flow keeps at most a BDP in flight, unless the user has turned ACKs off
}

const defaultDCQCNVariant = "mellanox"

var dcqcnVariants = schema.Table[dcqcnVariant]{Key: "dcqcn.variant", Rows: map[string]dcqcnVariant{
	"mellanox": {mellanoxDefaults, func(c *config.DCQCN) Sender { return &mellanoxSender{settings: c} }},
	"paper":    {paperDefaults, func(c *config.DCQCN) Sender { return &paperSender{settings: c} }},
}}

// deriveDCQCN gives the keys that are auto their variant's defaults. A threshold that the user has set moves the other.
func deriveDCQCN(c *config.Config, f *Fabric, usual dcqcnDefaults) {
	const slowestRate, fastestRate = 1e3, 1e15 // that the dcqcn keys take
	ecn, q := &c.ECN, &c.DCQCN
	schema.Derive(&ecn.Min, min(usual.Min, c.Switch.Buffer, cmp.Or(ecn.Max, schema.MaxBuffer)))
	maxOverMin := math.Round(float64(usual.Max) / float64(usual.Min))
	schema.Derive(&ecn.Max, unit.Size(min(maxOverMin*float64(ecn.Min), schema.MaxBuffer)))
	schema.Derive(&ecn.Probability, usual.Probability)

	if t := &c.Transport; usual.hasWindow && t.Recovery != "none" {
		schema.Derive(&t.Recovery, "selective")
		schema.Derive(&t.Window, f.LineRateWindow)
	}
	if q.CNPInterval == config.AutoTime {
		q.CNPInterval = usual.CNPInterval
	}
	schema.Derive(&q.AlphaTimer, usual.AlphaTimer)
	schema.Derive(&q.DecreaseTimer, usual.DecreaseTimer)
	schema.Derive(&q.RateTimer, usual.RateTimer)
	schema.Derive(&q.ByteCounter, usual.ByteCounter)
	schema.Derive(&q.FastRecovery, usual.FastRecovery)
	schema.Derive(&q.RateAI, min(max(usual.RateAI, slowestRate), fastestRate))
	schema.Derive(&q.RateHAI, min(max(usual.RateHAI, slowestRate), fastestRate))
	schema.Derive(&q.MinRate, min(max(usual.MinRate, slowestRate), f.SlowestRate, fastestRate))
}

// dcqcnRates is the state that the reaction points of both variants have.
type dcqcnRates struct {
	Passive
	line, current, target float64   // in bits per second
	alpha                 float64   // the estimate of congestion, from 0 to 1
	bytes                 unit.Size // sent since the last cut, or the last stage of increase by bytes
}

func newDCQCNRates(flow *Flow) dcqcnRates {
	line := float64(flow.LineRate)
	return dcqcnRates{line: line, current: line, target: line, alpha: 1}
}

// cut lowers the rate by half of alpha.
func (r *dcqcnRates) cut(settings *config.DCQCN) {
	r.current, r.bytes = max(r.current*(1-r.alpha/2), float64(settings.MinRate)), 0
}

// raise adds a step to the target rate, which may be 0, and moves the rate half way there.
func (r *dcqcnRates) raise(step float64) {
	r.target = min(r.target+step, r.line)
	r.current = math.Ceil((r.current + r.target) / 2)
}

// pace spaces packets at the current rate, and counts the packet's bytes.
func (r *dcqcnRates) pace(limits *Limits, sent *Sent) {
	gap := min(float64(sent.Duration)*(r.line/r.current), float64(unit.MaxTime/4))
	limits.NextSend = sent.Start + unit.Time(gap)
	r.bytes += sent.Wire
}

// takeByteStage reports whether the byte counter has run out, and if so starts it again.
func (r *dcqcnRates) takeByteStage(settings *config.DCQCN) bool {
	if settings.ByteCounter == config.Off || r.bytes < settings.ByteCounter || r.current >= r.line {
		return false
	}
	r.bytes -= settings.ByteCounter
	return true
}
