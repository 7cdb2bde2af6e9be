package cc

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is NSCC, Ultra Ethernet's control at the sender, after the simulator uet-htsim. It sets a window from two
// signals: the ECN mark of each ACK's packet, and that packet's queuing delay. docs/transports.md gives the rules.

func init() {
	controls.Add("nscc", Control{
		NeedsACKs: true, NeedsSACKs: true, Derive: deriveNSCC,
		New: func(c *config.Config) Behaviour {
			rules := newNSCCRules(c)
			return Behaviour{NewSender: func() Sender { return &nscc{nsccRules: rules} }, Marking: ECNMarking}
		},
	})
}

// deriveNSCC has switches mark from 20% to 80% of a BDP, or of their buffer if that is less.
func deriveNSCC(c *config.Config, f *Fabric) {
	schema.Derive(&c.Rate.BaseRTT, f.RTT)
	schema.Derive(&c.Transport.Window, config.Off)
	rtt := DesignRTT(c.Rate.BaseRTT, f.HostRate, f.FullPacket)
	if c.Drop.Policy == "trim" {
		schema.Derive(&c.NSCC.Target, rtt*3/4)
	}
	schema.Derive(&c.NSCC.Target, rtt)
	bdpPackets := math.Ceil(bytesIn(f.HostRate, rtt) / float64(f.FullPacket))
	packets := min(bdpPackets, float64(max(c.Switch.Buffer/f.FullPacket, 1)))
	deriveECN(c, unit.Size(math.Ceil(packets/5))*f.FullPacket, unit.Size(math.Ceil(packets*4/5))*f.FullPacket, 1)
}

// uet-htsim gives its gains for a fabric with this BDP and this target, and scales them with both.
const (
	referenceBDP     = 150_000 // bytes
	referencePackets = 36      // that BDP in its packets
	referenceTarget  = 12 * unit.Microsecond
)

// DesignRTT returns the round trip for which Ultra Ethernet's queues, marking, target and gains are sized. A fabric
// that is smaller than uet-htsim's reference counts as a part of one that large, as a single rack does in that
// simulator. Scaled down to a BDP of a few packets, the rules would take the chance meetings of sprayed packets for
// congestion.
func DesignRTT(baseRTT unit.Time, hostRate unit.Rate, fullPacket unit.Size) unit.Time {
	return min(max(baseRTT, referenceTarget, hostRate.TimeFor(referencePackets*fullPacket)), schema.MaxDelay)
}

// nsccRules holds the settings that all flows share. Sizes are in bytes.
type nsccRules struct {
	config.NSCC
	networkRTT  unit.Time // rate.base_rtt
	header      float64
	ackEvery    float64 // transport.ack_every
	hasReceiver bool    // RCCC runs too, and deals with the last hop
}

func newNSCCRules(c *config.Config) *nsccRules {
	return &nsccRules{
		NSCC: c.NSCC, networkRTT: c.Rate.BaseRTT,
		header: float64(c.DataHeader()), ackEvery: float64(c.Transport.AckEvery),
	}
}

// nscc is the congestion window of one flow. Its sizes are in bytes on the wire, headers included.
type nscc struct {
	Passive
	*nsccRules
	lineRate    unit.Rate
	mss, packet float64 // a full packet, without and with its header
	designRTT   unit.Time
	scale       float64 // the BDP of that over referenceBDP
	// slack is for the packets that wait for a coalesced ACK, and for one packet time on each link in each direction,
	// since a packet or its ACK may find another that has just started.
	slack        float64
	window       float64
	maxWindow    float64
	windowCap    unit.Size // transport.window
	baseRTT      unit.Time // the least of networkRTT and the samples
	averageDelay float64   // in picoseconds
	lastCutAt    unit.Time

	// Increases gather in pending, as bytes times window, until enough has been acknowledged to apply them.
	pending, ackedSinceApplied float64
	lastEtaAt                  unit.Time
	ackedByNACKs               float64 // since the last ACK, which gets the increase for them

	// Fast increase starts once more than a window has been acknowledged without delay.
	undelayed float64
	isFast    bool

	// Quick adapt counts the bytes that are acknowledged in each period.
	periodEnd     unit.Time // 0 before the first reply
	achieved      float64
	nackedSince   bool    // there has been a NACK since the last adaptation
	bytesToIgnore float64 // of those in flight at the last adaptation, how many have yet to be answered
}

func (c *nscc) Start(limits *Limits, flow *Flow) {
	*c = nscc{
		nsccRules: c.nsccRules, lineRate: flow.LineRate, windowCap: limits.Window, baseRTT: c.networkRTT,
		mss: float64(flow.MTU), packet: float64(flow.MTU) + c.header,
		designRTT: DesignRTT(c.networkRTT, flow.LineRate, flow.MTU+unit.Size(c.header)), lastCutAt: -unit.MaxTime,
	}
	c.scale = bytesIn(flow.LineRate, c.designRTT) / referenceBDP
	c.slack = (c.ackEvery + 2*float64(flow.MostSwitches+1)) * c.packet
	c.setMaxWindow()
	c.setWindow(limits, c.maxWindow)
}

// setMaxWindow follows the base RTT. On a path of a few packets, the part beyond one BDP would not cover the slack, and
// a flow could not fill its link. It is then made to.
func (c *nscc) setMaxWindow() {
	bdp := bytesIn(c.lineRate, c.baseRTT)
	c.maxWindow = c.MaxBDPs * bdp
	if c.MaxBDPs >= 1 {
		c.maxWindow = max(c.maxWindow, bdp+c.slack)
	}
	c.maxWindow = max(min(c.maxWindow, c.onWire(c.windowCap)), c.packet)
}

// onWire returns what some payload takes in full packets.
func (c *nscc) onWire(payload unit.Size) float64 { return float64(payload) * c.packet / c.mss }

func (c *nscc) setWindow(limits *Limits, window float64) {
	c.window = min(max(window, c.packet), c.maxWindow)
	limits.Window = unit.Size(c.window * c.mss / c.packet)
}

func (c *nscc) OnAck(limits *Limits, ack *Ack) {
	acked := float64(ack.Bytes) + float64(ack.Packets)*c.header
	c.achieved, c.bytesToIgnore = c.achieved+acked, c.bytesToIgnore-acked
	if ack.IsNACK { // its RTT says nothing of the queues, which a header passes
		c.ackedByNACKs += acked
		return
	}
	acked, c.ackedByNACKs = acked+c.ackedByNACKs, 0
	c.ackedSinceApplied += acked
	// A short packet is quicker than the path is for data, so only an ACK of full packets can lower the base.
	if ack.RTT < c.baseRTT && ack.Packets > 0 && ack.Bytes == unit.Size(ack.Packets)*unit.Size(c.mss) {
		c.baseRTT = ack.RTT
		c.setMaxWindow()
	}
	delay := max(ack.RTT-c.baseRTT, 0)
	switch {
	case ack.Packets == 0: // another ACK has overtaken it, and given the sample for its packet
		delay = unit.Time(c.averageDelay)
	case !ack.Marked && delay > c.Target: // the queue has gone since, or was on one path only
		c.addToAverage(c.baseRTT / 4)
	default:
		c.addToAverage(delay)
	}
	if c.adaptsQuickly(limits, ack.Now, ack.Marked, delay > 4*c.Target, ack.InFlight) {
		return
	}
	switch {
	case !ack.Marked && delay < c.Target:
		c.increaseInProportion(acked, delay)
	case !ack.Marked: // the fair increase, which is the same for every flow
		c.pending += 5 * c.mss * c.scale * acked
	case delay >= c.Target:
		c.decrease(ack.Now)
	}
	c.applyPending(ack.Now)
	c.setWindow(limits, c.window)
}

func (c *nscc) addToAverage(delay unit.Time) {
	c.averageDelay += (float64(delay) - c.averageDelay) / 80
}

// increaseInProportion adds the more, the further the delay is under the target. On a path that has been free of
// queues for a whole window, it grows the window at once.
func (c *nscc) increaseInProportion(acked float64, delay unit.Time) {
	if delay < unit.Microsecond {
		c.undelayed += acked
		c.isFast = c.isFast || c.undelayed > c.window
	} else {
		c.undelayed, c.isFast = 0, false
	}
	if c.isFast {
		c.window = min(c.window+acked*c.scale/4, c.maxWindow)
		return
	}
	c.pending += 4 * c.mss * c.scale / float64(referenceTarget) * acked * float64(c.Target-delay)
}

// decrease cuts the window by how far the average delay is over the target, at most once in a base RTT.
func (c *nscc) decrease(now unit.Time) {
	c.undelayed, c.isFast = 0, false
	if excess := c.averageDelay - float64(c.Target); excess > 0 && now-c.lastCutAt > c.baseRTT {
		c.window, c.lastCutAt = max(c.window*max(1-c.Gamma*excess/c.averageDelay, 0.5), c.packet), now
	}
}

// applyPending adds the pending increase after more than 8 packets, or after a round trip. Each round trip also adds
// eta, a small constant by which the flows' windows converge.
func (c *nscc) applyPending(now unit.Time) {
	isEtaDue := now-c.lastEtaAt >= c.designRTT
	if c.ackedSinceApplied <= 8*c.packet && !isEtaDue {
		return
	}
	c.window += c.pending / c.window
	c.pending, c.ackedSinceApplied = 0, 0
	if isEtaDue {
		c.window, c.lastEtaAt = c.window+0.15*c.mss*c.scale, now
	}
}

// adaptsQuickly is quick adapt: in heavy congestion, the window becomes what the flow has achieved in the last period.
// It reports whether the reply must then leave the window alone. So must the marks and NACKs of the packets that were
// in flight at that time. isCongested means a mark or a NACK, and isLate a delay of over four targets.
func (c *nscc) adaptsQuickly(limits *Limits, now unit.Time, isCongested, isLate bool, inFlight unit.Size) bool {
	isTaken := isCongested && c.bytesToIgnore > 0
	if !isTaken && now > c.periodEnd {
		isTaken = c.periodEnd != 0 && (c.nackedSince || isLate) && c.achieved < c.maxWindow/8
		if isTaken {
			c.setWindow(limits, c.achieved)
			c.bytesToIgnore, c.nackedSince = c.onWire(inFlight), false
		}
		c.achieved, c.periodEnd = 0, now+c.baseRTT+c.Target
	}
	if isTaken {
		c.pending, c.ackedSinceApplied = 0, 0
	}
	return isTaken
}

// OnLoss takes a lost packet's size off the window.
func (c *nscc) OnLoss(limits *Limits, loss *Loss) {
	lost := float64(loss.Bytes) + c.header
	switch loss.Cause {
	case TimedOut, GrantTimedOut:
		return
	case Nacked:
		c.bytesToIgnore, c.nackedSince = c.bytesToIgnore-lost, true
		c.addToAverage(c.designRTT)
		if c.adaptsQuickly(limits, loss.Now, true, false, loss.InFlight+loss.Bytes) ||
			c.hasReceiver && loss.AtLastHop {
			return
		}
	case Inferred:
		c.bytesToIgnore -= lost
	}
	c.setWindow(limits, c.window-lost)
}

// OnBacklog ends the period of quick adapt on a connection that has been idle, since its count would be of nothing.
func (c *nscc) OnBacklog(_ *Limits, backlog *Backlog) {
	if backlog.IsNewFlow {
		c.periodEnd, c.achieved, c.bytesToIgnore, c.nackedSince = 0, 0, 0, false
	}
}
