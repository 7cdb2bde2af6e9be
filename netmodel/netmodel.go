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
	"github.com/vefkit/vefkit/netmodel/internal/fabric"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
)

// The types of the engine.
type (
	Channel     = model.Channel
	Class       = fabric.Class
	Counters    = model.Counters
	Delivery    = model.Delivery
	Description = fabric.Description
	DropCause   = model.DropCause
	Ending      = model.Ending
	Energy      = model.Energy
	Fabric      = fabric.Fabric
	Fault       = fabric.Fault
	Findings    = fabric.Findings
	Hop         = model.Hop
	Host        = engine.Host
	Incidents   = model.Incidents
	Isolation   = model.Isolation
	LevelLoad   = fabric.LevelLoad
	Message     = model.Message
	Network     = engine.Network
	Options     = engine.Options
	Outcome     = model.Outcome
	Path        = fabric.Path
	Port        = model.Port
	Program     = engine.Program
	QoS         = fabric.QoS
	Sample      = model.Sample
	Sleep       = model.Sleep
	Step        = fabric.Step
	Totals      = model.Totals
)

// The ways in which a run ends, and the causes of a drop.
const (
	Drained     = model.Drained
	Limited     = model.Limited
	Interrupted = model.Interrupted
	Deadlocked  = model.Deadlocked
	DropFull    = model.DropFull
	DropEarly   = model.DropEarly
	DropEvicted = model.DropEvicted
	DropTrimmed = model.DropTrimmed
	DropError   = model.DropError
)

// New builds the fabric that c describes, ready to run.
func New(c config.Config, hosts int) (*Network, error) { return engine.New(c, hosts) }

// NewFabric builds what c describes.
func NewFabric(c config.Config, hosts int) (*Fabric, error) { return fabric.New(c, hosts) }

// Unresolve sets to auto each value that auto would give.
func Unresolve(c config.Config) config.Config { return resolve.Undo(c) }
