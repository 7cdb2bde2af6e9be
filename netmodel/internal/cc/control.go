package cc

import (
	"cmp"
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// controls holds every congestion control by its name. Each file adds its own.
var controls = schema.Table[Control]{Key: "rate.control", Rows: map[string]Control{"none": {}}}

// Find returns the control with the given name.
func Find(name string) (Control, error) { return controls.Find(name) }

// CheckVariants returns an error if a key that chooses among a control's rules has a name without any, whichever
// control runs. Derive and New rely on it.
func CheckVariants(c *config.Config) error {
	_, noTable := ibccTables.Find(c.IBCC.Table)
	_, noVariant := dcqcnVariants.Find(cmp.Or(c.DCQCN.Variant, defaultDCQCNVariant))
	return cmp.Or(noTable, noVariant)
}

// A Control is what one congestion control needs, derives and refuses, and how it starts. Any field may be left out.
type Control struct {
	// NeedsACKs turns on selective recovery and a window where those are auto, and refuses transport.recovery=none.
	// A control must set it if it uses Limits.Window, OnAck, OnLoss or grants, none of which works without ACKs.
	NeedsACKs bool
	// NeedsSACKs adds that it resends single packets, which go-back-N cannot do.
	NeedsSACKs bool
	// NeedsOnePath turns a preferred routing that spreads a flow's packets into ECMP, and refuses a given one.
	NeedsOnePath bool
	// Telemetry, if set, has each switch add a [Hop] to every data packet. It returns the bytes that those take in the
	// packet and its ACK, in a fabric whose longest path has the given number of switches.
	Telemetry func(switches int) unit.Size
	// HasGrants means that receivers divide their links among flows, which undoes qos.scheduler there.
	HasGrants bool
	// Derive fills in the keys that are auto. The buffers are known by then, and the transport's keys come after it.
	Derive func(c *config.Config, f *Fabric)
	// Check reports the settings that cannot work, and those that probably do not do what was meant.
	Check func(c *config.Config, f *Fabric, refuse, warn schema.Report)
	// New returns the behaviour for one run. It may keep c, which is fully derived and does not change.
	New func(c *config.Config) Behaviour
}

// Fabric holds the facts about a fabric from which controls derive their settings.
type Fabric struct {
	// HostRate is the rate of the hosts' links, and SlowestRate that of the slowest link in use.
	HostRate, SlowestRate unit.Rate
	// RTT is the round trip of a full packet and its ACK on the longest path, when that is idle. TwoWayRTT also allows
	// for an ACK that waits, on each link, behind one full packet of traffic in the other direction.
	RTT, TwoWayRTT unit.Time
	// FullPacket is the size on the wire of a packet of packet.mtu bytes.
	FullPacket unit.Size
	// LaneBuffer is the buffer of one ordinary lane of a switch's port.
	LaneBuffer unit.Size
	// BDP is the bandwidth-delay product of the longest idle path, in bytes of payload, and TwoWayBDP that of
	// the TwoWayRTT.
	BDP, TwoWayBDP unit.Size
	// LineRateWindow is the least window that keeps a link busy: TwoWayBDP and the packets that await a coalesced ACK.
	LineRateWindow unit.Size
	// ThrottlesIsolatedTrees means that switches give congestion trees queues of their own, and mark by those, as
	// CCFIT does.
	ThrottlesIsolatedTrees bool
}

// A Behaviour is what a control asks of switches and NICs during a run. The zero value controls nothing.
type Behaviour struct {
	// NewSender returns a Sender, on which Start is called before anything else.
	NewSender func() Sender
	// NewReceiver, if set, returns the Receiver of a host's port, whose link has the given rate.
	NewReceiver func(unit.Rate) Receiver

	// Marking is how the switches mark packets for this control.
	Marking Marking
	// SparesLastHop keeps the ports that lead to hosts from setting ECN marks, since the receivers control those.
	SparesLastHop bool
	// GrantTurn is the most bytes that a Receiver grants one flow in its turn, if that can be more than a packet. The
	// RTO of a flow that awaits a grant allows for a turn of every host.
	GrantTurn unit.Size
	// CountsSwitches has the NIC fill in [Flow.Switches].
	CountsSwitches bool
	// CNPInterval is the least time between two CNPs for one flow or connection. The NIC drops those in between.
	CNPInterval unit.Time
	// AckEveryPacket overrides transport.ack_every.
	AckEveryPacket bool
	// StartsAtFirstCNP leaves a flow without a Sender until its first CNP, which spares uncongested flows all cost.
	StartsAtFirstCNP bool
	// RestartsWhenIdle gives a connection a new Sender once all that it sent has been acknowledged. Otherwise
	// a connection keeps its Sender for the whole run.
	RestartsWhenIdle bool
	// MayRest means that the Receiver keeps no state, and that the Senders are [Rester]s. The engine can then skip the
	// steady state of flows whose Senders are at rest, or have not started.
	MayRest bool
}

// bytesIn returns how many bytes a link of the given rate carries in a time.
func bytesIn(rate unit.Rate, t unit.Time) float64 { return float64(rate) * float64(t) / 8e12 }

// deriveECN fills in the ecn keys from a control's usual values. A threshold that the user has set moves the other.
func deriveECN(c *config.Config, usualMin, usualMax unit.Size, probability float64) {
	ecn := &c.ECN
	schema.Derive(&ecn.Min, min(usualMin, cmp.Or(ecn.Max, schema.MaxBuffer)))
	maxOverMin := float64(usualMax) / float64(usualMin)
	schema.Derive(&ecn.Max, unit.Size(min(math.Round(float64(ecn.Min)*maxOverMin), schema.MaxBuffer)))
	schema.Derive(&ecn.Probability, probability)
}

// A Marking is a rule by which switches set the congestion bit of data packets.
type Marking uint8

// The rules for marking.
const (
	NoMarking   Marking = iota
	ECNMarking          // by the depth of the queue, with the ecn keys, which the control must derive
	FECNMarking         // at the roots of congestion, as InfiniBand does, with the ibcc keys
)
