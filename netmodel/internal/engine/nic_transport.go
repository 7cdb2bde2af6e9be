package engine

import (
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/entropy"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/ring"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds the transport, its rules and its timers. The other nic_ files hold its parts.

// A transport is the NIC of a host that keeps state for each flow: to recover from loss, to control its rate, to
// isolate it, or to put its packets back in order. Either all hosts have one, or all have the basic NIC.
type transport struct {
	*Host
	shard *shard
	rules *transportRules

	flowsBySlot  []*flow // the flows that it is sending; nil in a free slot, and for a packed message
	freeSlots    []int32
	connections  map[pairKey]*connection     // those for which it is the sender
	pathsOfPairs map[pairKey]entropy.Chooser // see choosePaths
	ready        []readyFlows                // by port and lane

	// outOfOrder holds the messages that have arrived whole before an earlier one of their connection.
	outOfOrder map[messageKey]*message

	// backingOff lists, by destination and oldest first, the flows that have timed out. Some may have recovered since.
	backingOff map[int32]ring.Ring[*flow]

	isolator    sourceIsolator // nil without isolation
	ccReceivers []cc.Receiver  // by port; nil unless the congestion control sends CNPs or grants
}

// transportRules is the configuration as the transport's handlers need it.
type transportRules struct {
	behaviour cc.Behaviour // of the congestion control
	recovery  recoveryMode
	linksLose bool           // some link has an error rate, or goes down
	entropy   entropy.Scheme // nil unless the sender chooses each packet's path
	// controlsOnlyRegions means that a flow without an end in a region has neither a window nor congestion control.
	controlsOnlyRegions bool

	mtu    unit.Size // packet.mtu
	window unit.Size // that a flow starts with, or cc.Unlimited
	// minWindowBytes is the least that a packet counts for in the window, so that empty ones cannot flood the fabric.
	minWindowBytes unit.Size
	ackEvery       int       // the most packets that one ACK answers
	askEvery       int       // the sender asks for an ACK after this many packets; math.MaxInt if the receiver counts
	minRTO         unit.Time // transport.timeout, or 0 if there is no timer
	measuresRTT    bool      // the RTO follows the RTTs that a flow measures
	grantWait      unit.Time // what the RTO of a flow that only awaits a grant allows for the turns of other flows
	mostSwitches   int       // on any path
	retries        int       // RTOs in a row after which a flow gives up
	reorders       bool      // a flow's packets can overtake each other
}

// A recoveryMode says how a transport recovers from loss.
type recoveryMode uint8

const (
	noRecovery        recoveryMode = iota // there are no ACKs
	goBackN                               // the receiver discards whatever follows a gap
	selectiveRecovery                     // ACKs carry SACK bits, and only what is lost is sent again
	uetRecovery                           // likewise, but for packets that come in any order; see nic_uet.go
)

var recoveryModes = schema.Table[recoveryMode]{Key: "transport.recovery", Rows: map[string]recoveryMode{
	"none": noRecovery, "go-back-n": goBackN, "selective": selectiveRecovery, "uet": uetRecovery,
}}

// newTransportRules returns nil if hosts need no state for each flow, so that the basic NIC will do.
func newTransportRules(c *resolve.Config, chosen *mechanisms) *transportRules {
	reorders := c.Reorders() || c.LendsLanes()
	if !c.HasControlLane() && chosen.isolation.newSource == nil && !reorders {
		return nil
	}
	r := &transportRules{
		behaviour: chosen.behaviour, recovery: chosen.recovery, linksLose: c.LinksLose(),
		mtu: c.Packet.MTU, window: c.Transport.Window, minWindowBytes: max(min(c.Packet.Header, c.Packet.MTU), 1),
		ackEvery: c.Transport.AckEvery, retries: c.Transport.Retries, reorders: reorders,
		controlsOnlyRegions: c.ControlsOnlyRegions(), entropy: chosen.routing.entropy,
		mostSwitches: c.MostSwitchesOnPath(),
	}
	slowest, _ := c.Rates()
	r.grantWait = min(slowest.TimeFor(r.behaviour.GrantTurn).Times(2*int64(c.Routes.Graph().Hosts())), schema.MaxDelay)
	if r.window <= 0 {
		r.window = cc.Unlimited
	}
	if r.behaviour.AckEveryPacket {
		r.ackEvery = 1
	}
	r.askEvery = r.ackEvery
	if r.recovery == uetRecovery {
		r.askEvery = math.MaxInt
		if chosen.measuresRTT {
			r.retries = timeoutsWithin(r.retries)
		}
	}
	if r.recovery != noRecovery && c.Transport.Timeout != config.Off {
		r.minRTO, r.measuresRTT = c.Transport.Timeout, chosen.measuresRTT
	}
	return r
}

func (n *Network) newTransport(h *Host) *transport {
	t := &transport{Host: h, rules: n.transport, ready: make([]readyFlows, len(h.node.lanes))}
	if newReceiver := n.behaviour.NewReceiver; newReceiver != nil {
		for i := range h.node.ports {
			t.ccReceivers = append(t.ccReceivers, newReceiver(h.node.ports[i].link.Rate))
		}
	}
	if newSource := n.isolation.newSource; newSource != nil {
		t.isolator = newSource(n)
	}
	return t
}

// The timers of a transport, which an event names in its lane. Its argument is a flow's slot.
const (
	paceTimer = iota
	rtoTimer
	receiverTimer // of a cc.Receiver; its argument is the port
)

// admit gives a message to its flow. A message for a flow that has given up stays unfinished. The caller must not
// use the message afterwards.
func (t *transport) admit(m *message) {
	f := t.flowOf(m)
	f.append(m, t.now)
	if !f.failed {
		t.shard.addQueued(f.out, m.Bytes)
	} else if t.throttle != nil {
		t.throttle.complete(m)
	}
	t.reportBacklog(f)
	t.watchForGrant(f)
	if ready := t.enqueueFlow(f); ready != nil && ready.Len() > t.shard.wholeMessages && f.connection == nil {
		t.packNewFlow(ready, f)
	}
}

func (t *transport) setTimer(at unit.Time, timer int, slot int32) {
	t.setHostTimer(min(at, unit.MaxTime), transportOwner, timer, slot)
}

// timerDue handles a transport's timer. Timers cannot be withdrawn, so one may come for a flow that no longer wants it,
// or for a later flow in the same slot. Such a timer does nothing.
func (t *transport) timerDue(timer int, slot int32) {
	switch timer {
	case paceTimer:
		if f := t.flowsBySlot[slot]; f != nil {
			t.enqueueFlow(f)
		}
	case rtoTimer:
		if f := t.flowsBySlot[slot]; f != nil && f.rtoTimerAt == t.now {
			t.rtoTimerDue(f)
		}
	case receiverTimer:
		t.receiverTimerDue(slot)
	default:
		panic("unknown timer of a transport")
	}
}
