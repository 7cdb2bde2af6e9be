package resolve

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// maxVLArbEntries bounds a table that the user gives.
const maxVLArbEntries = 128

// deriveClasses completes qos.classes with the classes that the jobs and the other qos keys name, and gives each class
// its virtual lane (VL).
func (c *Config) deriveClasses() {
	q := &c.QoS
	classes, listed := slices.Clone(q.Classes), max(len(q.Shares), len(q.Distances), len(q.MTUs))
	for _, j := range c.Jobs {
		classes = append(classes, j.Classes...)
		if len(j.Classes) == 0 {
			classes = append(classes, j.Class)
		}
	}
	mapped := len(q.SL2SC)+len(q.SC2VL) > 0 || c.LaneTables != nil
	for _, entry := range slices.Concat(c.VLArb.High, c.VLArb.Low) {
		if q.Scheduler == "vlarb" && !mapped && entry.Weight > 0 { // without a mapping, VL n is class n
			listed = max(listed, entry.VL+1)
		}
	}
	for class := range min(listed, schema.Classes) {
		classes = append(classes, class)
	}
	slices.Sort(classes)
	if len(classes) == 0 {
		classes = []int{0}
	}
	q.Classes = slices.Compact(classes)

	merged := c.isolationMergesClasses() && q.Scheduler == "round-robin" && listed == 0 && !mapped && len(q.Classes) > 1
	c.warn(merged, "isolation.scheme=%s cannot keep the %d traffic classes apart here, so they share its lanes: "+
		"set qos.sl2sc=0 to say so", c.Isolation.Scheme, len(q.Classes))
	lookUp := func(table []int, i int) int {
		if len(table) == 0 {
			return i
		}
		return table[min(i, len(table)-1)]
	}
	for class := range schema.Classes {
		i, found := slices.BinarySearch(q.Classes, class)
		if !found {
			i = max(i-1, 0)
		}
		switch {
		case mapped:
			c.vlOf[class] = lookUp(q.SC2VL, lookUp(q.SL2SC, q.Classes[i]))
		case !merged:
			c.vlOf[class] = i
		}
	}
	c.vls = slices.Max(c.vlOf[:]) + 1
}

// isolationMergesClasses reports whether the isolation scheme needs all traffic classes in one VL.
func (c *Config) isolationMergesClasses() bool {
	return c.chosen.isolation.atInputs || c.Isolation.Scheme == "dvl" && c.Isolation.Priority == "round-robin"
}

// VLs returns how many virtual lanes the classes take. Under topology.sl2vl they are service levels instead.
func (c *Config) VLs() int { return c.vls }

// VLOf returns the virtual lane of a class. A class that the fabric is not built for goes with the next lower class, or
// with the first if there is none.
func (c *Config) VLOf(class int) int { return c.vlOf[min(max(class, 0), schema.Classes-1)] }

// MTUOf returns a class's payload per packet.
func (c *Config) MTUOf(class int) unit.Size {
	if class >= 0 && class < len(c.QoS.MTUs) {
		return c.QoS.MTUs[class]
	}
	return c.Packet.MTU
}

// ScheduledVLs returns among how many virtual lanes a link's scheduler chooses. Each of them is a run of equally many
// ordinary lanes.
func (c *Config) ScheduledVLs() int {
	if c.LaneTables != nil && (c.vls > 1 || c.QoS.Scheduler != "round-robin") {
		return c.lanes
	}
	return c.vls
}

// KeepsShares reports whether the scheduler's table is built from qos.shares.
func (c *Config) KeepsShares() bool {
	scheduler := c.QoS.Scheduler
	return scheduler == "sbt" || scheduler == "dtable" || scheduler == "vlarb" && len(c.VLArb.Low) == 0
}

// checkQoS refuses classes and schedulers that cannot work, and warns of qos keys that have no effect.
func (c *Config) checkQoS(refuse schema.Report) {
	q, highest := &c.QoS, slices.Max(c.QoS.Classes)
	hasShares, scheduled := len(q.Shares) > 0, c.ScheduledVLs() > 1
	var sum float64
	for _, share := range q.Shares {
		sum += share
	}
	const slack = 0.0101 // thirds may be written 0.33
	refuse(hasShares && (sum < 1-slack || sum > 1+slack),
		"qos.shares adds up to %.4g, but must add up to 1: write fractions such as 0.75,0.25", sum)
	refuse(hasShares && highest >= len(q.Shares) && c.KeepsShares(), "qos.shares ends at class %d, "+
		"but class %d is in use (by job.N.class, a trace's labels or another qos key): give each class a share",
		len(q.Shares)-1, highest)
	refuse(max(len(q.Shares), len(q.Distances), len(q.MTUs)) > schema.Classes,
		"a qos key has more values than the %d classes: shorten it", schema.Classes)
	for class, mtu := range q.MTUs {
		refuse(mtu > c.Packet.MTU, "qos.mtus gives class %d packets of %v, but packet.mtu=%v is the largest: "+
			"raise that", class, mtu, c.Packet.MTU)
	}
	refuse(c.vls > schema.MaxVLs, "the traffic classes take %d virtual lanes, but a link has at most %d: "+
		"merge some with qos.sl2sc, or all with qos.sl2sc=0", c.vls, schema.MaxVLs)
	refuse(scheduled && c.isolationMergesClasses(), "isolation.scheme=%s cannot keep traffic classes apart here: "+
		"set qos.sl2sc=0, or use dvl with isolation.priority=weighted", c.Isolation.Scheme)
	refuse(scheduled && c.Isolation.Scheme != "none" && q.Scheduler != "round-robin" && q.Scheduler != "strict",
		"isolation.scheme=%s has one lane for the congesting traffic of all classes, which undoes qos.scheduler=%s: "+
			"use strict or round-robin", c.Isolation.Scheme, q.Scheduler)
	refuse(c.LaneTables != nil && c.KeepsShares(), "topology.sl2vl may give a class any lane, "+
		"so no table can be built from qos.shares: set qos.scheduler=vlarb, and give vlarb.low")
	refuse(c.DTable.K > c.DTable.W && q.Scheduler == "dtable",
		"dtable.k is %v, but must be at most dtable.w=%v", c.DTable.K, c.DTable.W)
	refuse(max(len(c.VLArb.High), len(c.VLArb.Low)) > maxVLArbEntries,
		"vlarb.high and vlarb.low hold up to %d entries each: shorten them", maxVLArbEntries)

	c.warn(hasShares && !c.KeepsShares(), "qos.scheduler=%s does not go by qos.shares here: "+
		"set it to dtable, sbt, or vlarb without vlarb.low", q.Scheduler)
	c.warn(hasShares && c.KeepsShares() && q.Scheduler == "vlarb" && len(c.VLArb.High) > 0,
		"the lanes of vlarb.high get what vlarb.high_limit lets them, "+
			"and qos.shares only divides the rest among the others: leave out one of the two")
	c.warn(len(q.Distances) > 0 && q.Scheduler != "dtable",
		"qos.distances has no effect with qos.scheduler=%s: set it to dtable", q.Scheduler)
	c.warn(len(c.VLArb.High)+len(c.VLArb.Low) > 0 && q.Scheduler != "vlarb",
		"vlarb.high and vlarb.low have no effect with qos.scheduler=%s: set it to vlarb", q.Scheduler)
	c.warn(!scheduled && q.Scheduler != "round-robin", "qos.scheduler=%s has no effect, "+
		"since all traffic is in one virtual lane: set job.N.class, or label the traffic", q.Scheduler)
	c.warn(scheduled && c.KeepsShares() && c.Switch.Architecture == "input-queued",
		"in an input-queued switch a class's packets hide behind its own for other outputs, so scattered traffic "+
			"keeps qos.shares only roughly: set switch.architecture to hierarchical or voq to keep them better")
	c.warn(scheduled && q.Scheduler != "round-robin" && c.Control.HasGrants,
		"under rate.control=%s a receiver pulls its flows in turn, whatever their class, "+
			"so qos.scheduler=%s does not divide its link", c.Rate.Control, q.Scheduler)
	c.warn(scheduled && q.Scheduler != "round-robin" && c.Control.Telemetry != nil,
		"under rate.control=%s every class yields to the load of the whole link, and keeps no queue there, "+
			"so qos.scheduler=%s does not divide it", c.Rate.Control, q.Scheduler)
}
