package engine

import (
	"cmp"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
)

// This file turns the configuration's names into typed values, once, before the run. A name without a row in its
// table is an error, and no handler reads the configuration's strings.

// mechanisms holds what the configuration's names have chosen for the whole fabric. The architecture and the flow
// control may differ by region, and are in [zoneRules].
type mechanisms struct {
	buildAllocator allocatorBuilder
	routing        routingPolicy
	drop           dropPolicy

	isolation isolationScheme
	priority  isolationPriority

	behaviour     cc.Behaviour // of the congestion control
	ibccMonitored bool         // a monitor retunes InfiniBand's marking during the run
	recovery      recoveryMode
	measuresRTT   bool // the RTO follows the measured round-trip times
	flowScope     flowScope
}

// An architecture says how a switch is built.
type architecture struct {
	kind    nodeKind
	hasVOQs bool // each lane of an input has a virtual output queue for each output
}

// A flowControl says what keeps a port from overflowing the next switch's buffer.
type flowControl uint8

const (
	credits       flowControl = iota // see core_credits.go
	pfc                              // see switch_pfc.go
	noFlowControl                    // nothing does, and the switch drops
)

// A flowScope says which messages share a flow.
type flowScope uint8

const (
	senderDecides  flowScope = iota // by model.Message.Connected
	flowPerMessage                  // each message is a flow of its own
	flowPerPair                     // all messages from one task to another in one class share a flow
)

var (
	architectures = schema.Table[architecture]{Key: "switch.architecture", Rows: map[string]architecture{
		"input-queued":  {kind: inputQueuedNode},
		"voq":           {kind: inputQueuedNode, hasVOQs: true},
		"output-queued": {kind: outputQueuedNode},
		"hierarchical":  {kind: hierarchicalNode},
	}}
	allocators = schema.Table[allocatorBuilder]{Key: "switch.allocator", Rows: map[string]allocatorBuilder{
		"round-robin": newRoundRobinAllocator, "islip": newISLIP,
	}}
	flowControls = schema.Table[flowControl]{Key: "flow.control", Rows: map[string]flowControl{
		"credit": credits, "pfc": pfc, "none": noFlowControl,
	}}
	flowScopes = schema.Table[flowScope]{Key: "transport.flow", Rows: map[string]flowScope{
		"auto": senderDecides, "message": flowPerMessage, "pair": flowPerPair,
	}}
	isolationPriorities = schema.Table[isolationPriority]{Key: "isolation.priority", Rows: map[string]isolationPriority{
		"weighted": {yields: true, hasFloor: true}, "strict": {yields: true}, "round-robin": {},
	}}
	rtoModes  = schema.Table[bool]{Key: "transport.timer", Rows: map[string]bool{"measured": true, "fixed": false}}
	ibccModes = schema.Table[bool]{Key: "ibcc.mode", Rows: map[string]bool{"monitored": true, "fixed": false}}
)

// chooseMechanisms looks up every name, and returns an error for the first that has no row.
func chooseMechanisms(c *resolve.Config) (m mechanisms, err error) {
	err = cmp.Or(
		lookUp(&m.buildAllocator, &allocators, c.Switch.Allocator),
		lookUp(&m.routing, &routingPolicies, c.Routing.Algorithm),
		lookUp(&m.drop, &dropPolicies, c.Drop.Policy),
		lookUp(&m.isolation, &isolationSchemes, c.Isolation.Scheme),
		lookUp(&m.priority, &isolationPriorities, c.Isolation.Priority),
		lookUp(&m.ibccMonitored, &ibccModes, c.IBCC.Mode),
		lookUp(&m.recovery, &recoveryModes, c.Transport.Recovery),
		lookUp(&m.measuresRTT, &rtoModes, c.Transport.Timer),
		lookUp(&m.flowScope, &flowScopes, cmp.Or(c.Transport.Flow, "auto")),
	)
	if c.Control.New != nil {
		m.behaviour = c.Control.New(&c.Config)
	}
	return m, err
}

func lookUp[Row any](row *Row, table *schema.Table[Row], name string) (err error) {
	*row, err = table.Find(name)
	return err
}
