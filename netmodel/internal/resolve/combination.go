package resolve

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file refuses settings that are valid one by one but cannot work together. Each refusal gives the remedy.

// checkCombination returns the first refusal of the resolved settings, and adds any warnings to c.
func (c *Config) checkCombination() error {
	var err error
	refuse := schema.FirstRefusal(&err)
	c.checkRegions(refuse)
	c.checkQoS(refuse)
	c.checkLanes(refuse)
	c.checkAllocator(refuse)
	c.checkMechanisms(refuse)
	c.checkTransport(refuse)
	c.checkScope(refuse)
	c.checkBuffers(refuse)
	c.checkThresholds(refuse)
	c.checkHierarchy(refuse)
	refuse(c.Replay.Until != 0 && c.Replay.Until <= c.Replay.Warmup,
		"replay.until is %v, which leaves nothing to measure after replay.warmup=%v: raise it",
		c.Replay.Until, c.Replay.Warmup)
	p := &c.Packets
	refuse(p.Until != 0 && p.Until <= p.From,
		"packets.until is %v, which leaves nothing after packets.from=%v: raise it", p.Until, p.From)
	filtersPackets := len(p.Jobs)+len(p.Messages)+len(p.Hosts)+len(p.Ports) > 0 || p.From+p.Until > 0
	c.warn(filtersPackets && !slices.Contains(c.Output.Tables, "packets"),
		"the packets keys have no effect without that table: set output.tables=all,packets")
	return err
}

// checkMechanisms holds the switch's architecture, flow control, isolation and drop policy against each other.
func (c *Config) checkMechanisms(refuse schema.Report) {
	outputQueued := c.Switch.Architecture == "output-queued"
	scheme, policy, flow := c.Isolation.Scheme, c.Drop.Policy, c.Flow.Control
	refuse(outputQueued && c.Switch.Speedup != 0,
		"switch.speedup limits reading from inputs, which an output-queued switch does not do: set it to none")
	needsRate := c.hasFlowControl("pfc", "none") || c.Rate.Control != "none" || c.Transport.Recovery != "none"
	rateKey := "link.rate"
	if i := slices.IndexFunc(c.Regions, func(r config.Region) bool { return r.Rate == unit.Unlimited }); i >= 0 {
		rateKey = fmt.Sprintf("region.%d.link.rate", i)
	}
	refuse(c.links.fastest == unit.Unlimited && needsRate, "%s=unlimited works only with flow.control=credit, "+
		"and with no rate control or recovery: give it a rate", rateKey)

	if check := c.chosen.isolation.check; check != nil {
		check(c, refuse)
	}

	refuse(policy != "tail" && !c.hasFlowControl("none"),
		"drop.policy=%s drops packets, which flow.control=%s is there to prevent: "+
			"set flow.control=none, or drop.policy=tail", policy, flow)
	dropsAtOutputs := func(z *Config) bool {
		return z.Flow.Control == "none" && z.Switch.Architecture == "output-queued"
	}
	refuse(policy != "tail" && !c.anyZone(dropsAtOutputs),
		"drop.policy=%s works on output queues: set switch.architecture=output-queued, or drop.policy=tail", policy)
	refuse(policy == "congesting-first" && scheme != "dvl",
		"drop.policy=congesting-first must know the congesting flows: set isolation.scheme=dvl")
}

// HasControlLane reports whether the fabric sends ACKs, completions or
// notifications of congestion, which have a lane of their own.
func (c *Config) HasControlLane() bool {
	return c.Transport.Recovery != "none" || c.Rate.Control != "none" || c.Throttles()
}

// checkTransport holds recovery and congestion control against the fabric's loss and reordering.
func (c *Config) checkTransport(refuse schema.Report) {
	t := &c.Transport
	refuse(c.needsRecovery() && t.Recovery == "none",
		"this fabric can lose packets (flow.control=none, link.error_rate or pfc.allow_drops), and "+
			"transport.recovery=none would never deliver them: set it to selective or go-back-n")
	refuse(c.losesSilently() && t.Recovery != "none" && t.Timeout == config.Off,
		"transport.timeout=none would never recover a lost last packet on this lossy fabric: set it to auto")
	if c.Control.Check != nil {
		c.Control.Check(&c.Config, c.factsForControl(), refuse, c.warn)
	}
	refuse(c.Control.NeedsSACKs && (t.Recovery == "none" || t.Recovery == "go-back-n"),
		"rate.control=%s resends single packets: set transport.recovery=selective", c.Rate.Control)
	refuse(c.chosen.algorithm.hearsACKs && t.Recovery == "none", "routing.algorithm=%s learns of the paths from "+
		"ACKs: set transport.recovery=selective, or routing.algorithm=spray-oblivious", c.Routing.Algorithm)
	refuse(c.Control.Telemetry != nil && len(c.Regions) > 0, "rate.control=%s needs telemetry from every switch, "+
		"which does not pass a gateway: use another control, or a fabric without regions", c.Rate.Control)
	refuse(c.Control.NeedsACKs && t.Recovery == "none",
		"rate.control=%s learns of congestion from ACKs: set transport.recovery to selective or go-back-n",
		c.Rate.Control)
	refuse(c.Drop.Policy == "trim" && t.Recovery == "go-back-n",
		"drop.policy=trim reports each loss at once, and go-back-n would answer with a whole window until the "+
			"fabric collapses: set transport.recovery=selective")
	refuse(t.Recovery == "none" && t.Window > 0,
		"transport.window needs ACKs: set transport.recovery to selective or go-back-n, or the window to auto")
	refuse(t.Recovery == "go-back-n" && c.Reorders(), "routing.algorithm=%s reorders packets, "+
		"which go-back-n takes for loss: set transport.recovery=selective, or another routing", c.Routing.Algorithm)
}

// checkBuffer refuses the buffer of one zone if it is too small, or cannot be shared as asked.
func (c *Config) checkBuffer(refuse schema.Report) {
	refuse(c.Switch.Alpha != config.Off && (c.Switch.Architecture != "output-queued" || c.Flow.Control == "credit"),
		"switch.alpha shares a buffer among ports, which needs switch.architecture=output-queued without "+
			"credits: set it to auto")
	buffer, wire, lanes := c.Switch.Buffer, c.wire(), c.bufferedLanes()
	least := wire * lanes
	if c.chosen.isolation.atInputs {
		least = 2 * wire * unit.Size(c.Isolation.Queues)
	}
	refuse(buffer < least,
		"switch.buffer is %v, but must hold a packet of %v in each of its %d lanes (queues.count, and those of "+
			"classes, routing and isolation): raise it to at least %dB, or lower packet.mtu",
		buffer, wire, lanes, int64(least))
	if p := &c.PFC; c.Flow.Control == "pfc" {
		refuse(p.Headroom < c.headroom() && !p.AllowDrops,
			"pfc.headroom is %v, but %v can arrive after a pause, so the fabric would drop: "+
				"set it to auto, or set pfc.allow_drops=true", p.Headroom, c.headroom())
		least = c.PFCReserve() + lanes*max(p.XOff, wire)
		refuse(buffer < least,
			"switch.buffer is %v, but must hold pfc.headroom=%v above the pause threshold in each lane, or the "+
				"fabric would drop: raise it to at least %dB, or set it to auto", buffer, p.Headroom, int64(least))
		refuse(p.XOff == config.Dynamic && c.Switch.Alpha == config.Off,
			"pfc.xoff=dynamic needs a shared buffer, and switch.alpha is none: set either to auto")
	}
}

// checkThresholds refuses thresholds that are in the wrong order.
func (c *Config) checkThresholds(refuse schema.Report) {
	refuse(c.Drop.Policy == "red" && c.RED.Min >= c.RED.Max,
		"red.min is %v, but must be under red.max=%v", c.RED.Min, c.RED.Max)
	refuse(c.ECN.Max != 0 && c.ECN.Min > c.ECN.Max,
		"ecn.min is %v, but must be at most ecn.max=%v", c.ECN.Min, c.ECN.Max)
}
