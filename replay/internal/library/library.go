// Package library is the layer between a task's program and its adapter. A [Library] says which
// messages go by rendezvous, a [Plan] which of those must be buffered lest the program deadlock, and a
// [Rendezvous] carries out the handshake. docs/protocols.md gives the rules.
package library

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// none is the name of no library: the job's messages are bare flows.
const none = "none"

// The libraries' own eager limits.
const (
	// copySegment is what UCX copies into one bounce buffer on InfiniBand. It never starts a rendezvous below that.
	copySegment unit.Size = 8 << 10
	// inPlaceLimit is just under UCX's threshold of 256 KiB for sends that complete in place, as Open MPI's
	// blocking ones do. A message of exactly that size goes by rendezvous.
	inPlaceLimit unit.Size = 256<<10 - 1
	// psm2Limit is PSM2's threshold between hosts, for every kind of send.
	psm2Limit unit.Size = 64_000
)

// A Library holds the rules by which one job sends.
type Library struct {
	// Name is a value of job.N.library other than auto.
	Name string
	// UserLimit is replay.eager_limit if the user has set that and it applies to the job, and else [config.NoEagerLimit].
	UserLimit unit.Size

	blockingLimit, otherLimit unit.Size
}

// New returns the library of a job that replays a trace.
func New(c *config.Config, job *config.Job, trace *vef.Trace) Library {
	l := Library{Name: job.Library, UserLimit: config.NoEagerLimit}
	if l.Name == "" {
		l.Name = nameOf(trace, c.Host.MPI)
	}
	switch limit := c.Replay.EagerLimit; {
	case limit != config.AutoEagerLimit && job.Role != config.Background:
		l.UserLimit, l.blockingLimit, l.otherLimit = limit, limit, limit
	case l.Name == "gasnet": // its puts and gets name their target's memory, so they need no handshake
		l.blockingLimit, l.otherLimit = config.NoEagerLimit, config.NoEagerLimit
	case c.Host.Messaging == "psm2":
		l.blockingLimit, l.otherLimit = psm2Limit, psm2Limit
	case l.Name == "mpich":
		l.blockingLimit, l.otherLimit = copySegment, copySegment
	default:
		l.blockingLimit, l.otherLimit = inPlaceLimit, copySegment
	}
	return l
}

// nameOf returns the library that job.N.library=auto stands for. Plain VEF3 comes from MPI programs,
// unless nothing in it waits, which makes it a list of flows.
func nameOf(trace *vef.Trace, mpi string) string {
	switch kind := trace.Library(); {
	case kind == vef.GASNet:
		return "gasnet"
	case kind == vef.MPI, !trace.Annotated() && trace.HasWaits():
		return mpi
	}
	return none
}

// IsBare reports whether the job's messages are bare flows, without connections or a protocol.
func (l *Library) IsBare() bool { return l.Name == none }

// NeedsRendezvous reports whether a message that is sent in some mode waits for its receive to be posted.
func (l *Library) NeedsRendezvous(bytes unit.Size, mode vef.SendMode) bool {
	switch {
	case l.IsBare():
		return false
	case mode.Base() == vef.Synchronous:
		return true
	case AwaitsCompletion(mode) && mode.Blocks():
		return bytes > l.blockingLimit
	}
	return bytes > l.otherLimit
}

// AwaitsCompletion is false for a buffered send, which hands the library a copy and is complete at once.
func AwaitsCompletion(mode vef.SendMode) bool { return mode.Base() != vef.Buffered }
