// Package netmodel simulates a network packet by packet. It knows hosts and messages, not traces: a [Program] attached
// to a host sends messages and is told of those that arrive. Results never depend on the number of threads.
//
// This package is only the face of the model, for the replay and the commands. The work is done below it:
//
//   - config has every key, topology the graphs and their routes, and unit the times, sizes and rates.
//   - internal/resolve derives the values that are auto, and refuses what cannot work together.
//   - internal/fabric is the part of a network that never changes, and internal/model what goes in and comes out.
//   - internal/engine is the packet path: switches, NICs and hosts. It runs on the events of internal/sim.
//   - internal/cc has the congestion controls, internal/aqm the rules of ECN marking and RED, internal/queuing the
//     queuing schemes, internal/qos the schedulers, and internal/shape the kinds of topology.
//   - internal/external talks to an outside program that simulates some of the switches.
//
// docs/model.md says what is modelled, docs/architecture.md how, and docs/go.md which names later releases keep.
package netmodel

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/engine"
	"github.com/vefkit/vefkit/netmodel/internal/external"
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
)

// A Fabric is a topology with its routes and lanes. It can be described, checked and exported without a run: see the
// methods of [fabric.Fabric].
type Fabric = fabric.Fabric

// NewFabric builds what c describes. A topology whose size c leaves open gets at least the given number of hosts.
// The hosts need not all reach each other.
func NewFabric(c config.Config, hosts int) (*Fabric, error) { return fabric.New(c, hosts) }

// Unresolve undoes what building a fabric did to the settings of its mechanisms: each value that auto would give
// becomes auto again. Changing one key of a saved run then has the others follow. Unresolve leaves alone
// a configuration that did not come from a fabric's Config method.
func Unresolve(c config.Config) config.Config { return resolve.Undo(c) }

// A Network is a fabric with the state for one run.
type Network = engine.Network

// New builds the fabric that c describes, ready to run. It sizes the topology as [NewFabric] does. The hosts need
// not all reach each other: [fabric.Fabric.CheckPair] says whether two do, and a message that has no route ends the run
// with its error.
func New(c config.Config, hosts int) (*Network, error) { return engine.New(c, hosts) }

// These types drive a run.
type (
	// A Program is what runs on one host.
	Program = engine.Program
	// A Host is a Program's view of the network.
	Host = engine.Host
	// Options say how to run a network. None of them changes a result.
	Options = engine.Options
	// A Message is what a Program sends.
	Message = model.Message
	// A Delivery is a message and what became of it.
	Delivery = model.Delivery
)

// These types hand switches to an outside program; see [engine.Network.Cosimulate].
type (
	// An ExternalProgram says what to run, and for which switches.
	ExternalProgram = external.Program
	// A Cosimulation is a running program with its switches.
	Cosimulation = engine.Cosimulation
	// External says which switches a program simulates, and what it has declared.
	External = model.External
	// An ExternalFault is an error that is the program's doing.
	ExternalFault = external.Fault
)

// These types say what happened in a run.
type (
	// An Outcome is the state of a network after its run.
	Outcome = model.Outcome
	// A Port is the sending end of a link, with what it did in the measured window.
	Port = model.Port
	// A Sample is what one port did in one interval of the series.
	Sample = model.Sample
	// Counters count a port's traffic and stalls.
	Counters = model.Counters
	// Incidents count a port's pauses, marks and drops.
	Incidents = model.Incidents
	// Sleep counts the time that a port spent in low-power mode.
	Sleep = model.Sleep
	// An Isolation is the event of a switch setting traffic apart as congesting, or releasing it.
	Isolation = model.Isolation
	// A Hop is a packet's start on a link, or its loss.
	Hop = model.Hop
	// A DropCause says why a packet was lost.
	DropCause = model.DropCause
)

// The ways in which a run ends.
const (
	Drained     = model.Drained     // nothing was left to happen
	Limited     = model.Limited     // it reached replay.until
	Interrupted = model.Interrupted // its context was cancelled
	Deadlocked  = model.Deadlocked  // packets wait for each other's room
	Stopped     = model.Stopped     // its supervisor ended it
	Faulted     = model.Faulted     // the program that simulates its external switches failed
)

// The causes of a drop.
const (
	DropFull    = model.DropFull    // there was no room
	DropEarly   = model.DropEarly   // RED dropped it
	DropEvicted = model.DropEvicted // it made room for a packet that is not isolated
	DropTrimmed = model.DropTrimmed // only its header went on
	DropError   = model.DropError   // a link lost it
	DropDown    = model.DropDown    // its link was down
)

// These types are what a Fabric answers with.
type (
	// A Description is a fabric in brief.
	Description = fabric.Description
	// A Region is a part of a fabric with links of its own kind, in a Description.
	Region = fabric.Region
	// Servers describes a fabric's GPU servers, in a Description.
	Servers = fabric.Servers
	// QoS describes how a fabric divides each link among its traffic classes.
	QoS = fabric.QoS
	// A Class is one traffic class in a QoS.
	Class = fabric.Class
	// Findings are the result of checking all routes for dead ends, loops and deadlock.
	Findings = fabric.Findings
	// A Fault counts the routes that fail in one way, and names one of them.
	Fault = fabric.Fault
	// A LevelLoad says how many routes cross the links of one level.
	LevelLoad = fabric.LevelLoad
	// A Path is a packet's way through an idle fabric.
	Path = fabric.Path
	// A Step is one link of a Path.
	Step = fabric.Step
	// A ScaleUpStep is the part of a Path that is on the scale-up network.
	ScaleUpStep = fabric.ScaleUpStep
	// A Channel is a lane of an output port.
	Channel = model.Channel
	// RerouteFindings are the result of checking the routes that follow a link event.
	RerouteFindings = fabric.RerouteFindings
	// A LinkHistory is what the link events do to one link.
	LinkHistory = fabric.LinkHistory
	// A LinkEvent is a change in a LinkHistory, or the fabric's reaction to one.
	LinkEvent = fabric.LinkEvent
	// A LinkEventKind says what a LinkEvent is.
	LinkEventKind = fabric.LinkEventKind
	// An Impairment is a period in which a link is down, slow or lossy.
	Impairment = fabric.Impairment
)

// The kinds of link event.
const (
	LinkDown     = fabric.LinkDown     // it goes down
	LinkDetected = fabric.LinkDetected // the nodes at its ends avoid it
	LinkUp       = fabric.LinkUp       // it comes up
	LinkRerouted = fabric.LinkRerouted // all routes follow its going down or coming up
	LinkSlow     = fabric.LinkSlow     // its rate is lowered
	LinkFullRate = fabric.LinkFullRate // it gets its first rate back
	LinkLossy    = fabric.LinkLossy    // its error rate is raised
	LinkClean    = fabric.LinkClean    // its error rate is no longer raised
)
