package engine

// This file names the shortcuts, which make a run quicker and change no result, and counts their use.

// A shortcut is a way round the general handlers.
type shortcut uint8

const (
	passedOutput shortcut = iota
	servedOutput
	passedFIFO
	servedFIFO
	streamSent
	streamReceived
	streamAcknowledged
	linksSkipped
	nodesSkipped
	severalFlowsSkipped
	setDisturbed

	shortcuts // how many there are
)

var shortcutNames = [shortcuts]string{
	passedOutput:        "packet passed an output queue",
	servedOutput:        "packet left a single output queue",
	passedFIFO:          "packet passed an input FIFO",
	servedFIFO:          "packet left a single input FIFO",
	streamSent:          "stream sent a packet",
	streamReceived:      "stream received a packet",
	streamAcknowledged:  "stream took an ACK",
	linksSkipped:        "set of links skipped periods",
	nodesSkipped:        "set of nodes skipped periods",
	severalFlowsSkipped: "set of several flows skipped periods",
	setDisturbed:        "frozen set was disturbed",
}

// shortcutRules say which shortcuts the packet path takes. All are false in a run without any.
type shortcutRules struct {
	// hasRoutes adds to treeFastPath that all packets of a flow take one path, which findRoute works out at its source.
	hasRoutes bool
	// singleLane means that there is one ordinary lane, and no mechanism that must see every packet. Arrivals then have
	// a packetSummary.
	singleLane bool
	// singleOutputLane adds to singleLane output queues, no credits and no underruns; see switch_singlelane_output.go.
	singleOutputLane bool
	// singleFIFOs adds to singleLane creditOnly, no VOQs, and switches whose requests fit one word; see
	// switch_singlelane_input.go.
	singleFIFOs bool
	// streams adds to singleLane a transport with ACKs; see nic_stream.go.
	streams bool
	// losesNothing adds to streams that no packet is ever lost, overtaken or timed out, so that none needs a record.
	losesNothing bool
}

// chooseShortcuts turns on those of the packet path that the fabric allows.
func (n *Network) chooseShortcuts() {
	c := n.config
	n.hasRoutes = n.treeFastPath && !n.reorders
	n.singleLane = n.plan.ordinary == 1 && n.isolation.newSwitch == nil && !n.scheduled && !n.startsSpecially &&
		!n.dynamicVLs && !n.logsHops && !c.LinksLose() && c.InputSpeedup() == 0 && !n.hasRegions &&
		n.links.fullWire > n.links.controlWire
	n.singleOutputLane = n.singleLane && n.zones[0].switches.kind == outputQueuedNode && n.flowControl != credits &&
		!n.links.underruns
	n.singleFIFOs = n.singleLane && n.creditOnly && !n.zones[0].switches.hasVOQs && n.config.MostSwitchPorts() <= 64
	n.streams = n.singleLane && n.transport != nil && n.recovery != noRecovery
	n.losesNothing = n.streams && !c.Lossy() && !n.reorders && n.transport.minRTO == 0 && n.recovery != uetRecovery
}

// countShortcuts returns how often each shortcut has been taken, by its name.
func (n *Network) countShortcuts() map[string]int64 {
	counts := map[string]int64{}
	for _, s := range n.shards {
		for i, count := range s.shortcuts {
			counts[shortcutNames[i]] += count
		}
	}
	return counts
}
