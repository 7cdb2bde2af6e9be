// Package netmodel simulates a network packet by packet. It knows hosts and
// messages, not traces: a [Program] attached to a host sends messages and is
// told of those that arrive.
//
// Every host and switch is a node with its own event queue, and nodes talk only
// over links. So each can run one link delay ahead of the others, which the
// engine uses to keep a node's state in cache and to split nodes among threads.
// Results never depend on the number of threads. docs/model.md describes what is
// modelled and docs/architecture.md how.
package netmodel

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/engine"
)

// The types of the engine.
type (
	Channel     = engine.Channel
	Class       = engine.Class
	Counters    = engine.Counters
	Delivery    = engine.Delivery
	Description = engine.Description
	DropCause   = engine.DropCause
	Ending      = engine.Ending
	Energy      = engine.Energy
	Fabric      = engine.Fabric
	Fault       = engine.Fault
	Findings    = engine.Findings
	Hop         = engine.Hop
	Host        = engine.Host
	Incidents   = engine.Incidents
	Isolation   = engine.Isolation
	LevelLoad   = engine.LevelLoad
	Message     = engine.Message
	Network     = engine.Network
	Options     = engine.Options
	Outcome     = engine.Outcome
	Path        = engine.Path
	Port        = engine.Port
	Program     = engine.Program
	QoS         = engine.QoS
	Sample      = engine.Sample
	Sleep       = engine.Sleep
	Step        = engine.Step
	Totals      = engine.Totals
)

// The ways in which a run ends, and the causes of a drop.
const (
	Drained     = engine.Drained
	Limited     = engine.Limited
	Interrupted = engine.Interrupted
	Deadlocked  = engine.Deadlocked
	DropFull    = engine.DropFull
	DropEarly   = engine.DropEarly
	DropEvicted = engine.DropEvicted
	DropTrimmed = engine.DropTrimmed
	DropError   = engine.DropError
)

// New builds the fabric that c describes, ready to run.
func New(c config.Config, hosts int) (*Network, error) { return engine.New(c, hosts) }

// NewFabric builds what c describes.
func NewFabric(c config.Config, hosts int) (*Fabric, error) { return engine.NewFabric(c, hosts) }

// Unresolve sets to auto each value that auto would give.
func Unresolve(c config.Config) config.Config { return engine.Unresolve(c) }
