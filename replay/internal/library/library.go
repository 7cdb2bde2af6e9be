// Package library models the point-to-point protocols of a communication library, the layer between a task's program
// and its NIC. docs/protocols.md gives the rules.
//
//	library.go     a Library has the eager limits, and says which messages need a rendezvous
//	rendezvous.go  a Rendezvous carries out the handshake (RTS, CTS, data, acknowledgement) and accounts for it
//	plan.go        a Plan says which of a trace's sends go by rendezvous, and which are buffered to avoid deadlock
//	dryrun.go      the pass through the trace, without a clock, that makes the Plan
//	buffering.go   finding a cycle of waits in the dry run, and choosing what to buffer to break it
package library

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/choice"
)

// The eager limits that real libraries have, in bytes.
const (
	// copySegment is what UCX copies into one bounce buffer on InfiniBand. UCX sends no smaller message by rendezvous.
	copySegment unit.Size = 8 << 10
	// inPlaceLimit is just under UCX's rendezvous threshold of 256 KiB for sends that complete in place, as Open MPI's
	// blocking sends do. A message of exactly 256 KiB goes by rendezvous.
	inPlaceLimit unit.Size = 256<<10 - 1
	// psm2Limit is PSM2's rendezvous threshold between hosts, for every kind of send.
	psm2Limit unit.Size = 64_000
)

// NCCL is the name of the library of GPUs.
const NCCL = "nccl"

// eagerLimits holds the largest messages that are sent eagerly.
type eagerLimits struct {
	blocking unit.Size // for a blocking send in standard or ready mode
	other    unit.Size // for a non-blocking or buffered send
}

// An implementation is what the replay knows of one library's point-to-point protocols.
type implementation struct {
	// bare is true for flows that no library carries.
	bare bool
	// isMPI is true for an MPI library. Only those have eager limits of their own, and host.mpi may name only those.
	isMPI bool
	// overUCX holds an MPI library's eager limits under host.messaging=ucx.
	overUCX eagerLimits
}

// implementations has an entry for each value of job.N.library other than auto. Package collective has a table with
// the same names for the libraries' collectives.
var implementations = map[string]implementation{
	"none":        {bare: true},
	"gasnet":      {}, // puts and gets name their target's memory, so they need no handshake at any size
	NCCL:          {}, // its connections have buffers, which package nccl models
	"openmpi":     {isMPI: true, overUCX: eagerLimits{inPlaceLimit, copySegment}},
	"openmpi-4.0": {isMPI: true, overUCX: eagerLimits{inPlaceLimit, copySegment}},
	"mpich":       {isMPI: true, overUCX: eagerLimits{copySegment, copySegment}},
}

// messagingLayers implements the values of host.messaging. Each function returns the eager limits that an MPI library
// has over that layer.
var messagingLayers = map[string]func(mpi implementation) eagerLimits{
	"ucx":  func(mpi implementation) eagerLimits { return mpi.overUCX },
	"psm2": func(implementation) eagerLimits { return eagerLimits{psm2Limit, psm2Limit} },
}

// mpiImplementations returns the entries of implementations that are values of host.mpi.
func mpiImplementations() map[string]implementation {
	mpi := maps.Clone(implementations)
	maps.DeleteFunc(mpi, func(_ string, i implementation) bool { return !i.isMPI })
	return mpi
}

// A Library holds the rules by which one job sends its messages. Jobs with equal rules have equal Libraries.
type Library struct {
	// Name is a value of job.N.library other than auto.
	Name string
	// UserLimit is replay.eager_limit if the user has set that key and it applies to the job. Otherwise it is
	// [config.NoEagerLimit].
	UserLimit unit.Size

	bare   bool
	limits eagerLimits // those in force: the user's, or else the library's own
}

// New returns the library of the job with the given index, which replays trace. It returns an error if job.N.library,
// host.mpi or host.messaging has a value that is not implemented, even if this job would not use the value.
func New(c *config.Config, index int, trace *vef.Trace) (Library, error) {
	if _, err := choice.Lookup(mpiImplementations(), "host.mpi", c.Host.MPI); err != nil {
		return Library{}, err
	}
	limitsOf, err := choice.Lookup(messagingLayers, "host.messaging", c.Host.Messaging)
	if err != nil {
		return Library{}, err
	}
	job := &c.Jobs[index]
	name := cmp.Or(job.Library, autoName(trace, c.Host.MPI))
	chosen, err := choice.Lookup(implementations, fmt.Sprintf("job.%d.library", index), name)
	if err != nil {
		return Library{}, err
	}
	l := Library{Name: name, UserLimit: config.NoEagerLimit, bare: chosen.bare}
	switch limit := c.Replay.EagerLimit; {
	case limit != config.AutoEagerLimit && job.Role != config.Background:
		l.UserLimit, l.limits = limit, eagerLimits{limit, limit}
	case chosen.isMPI:
		l.limits = limitsOf(chosen)
	default:
		l.limits = eagerLimits{config.NoEagerLimit, config.NoEagerLimit}
	}
	return l, nil
}

// autoName returns the library that job.N.library=auto stands for, where mpi is the value of host.mpi. A plain VEF3
// trace is taken to come from an MPI program, unless no task in it ever waits, which makes it a list of flows.
func autoName(trace *vef.Trace, mpi string) string {
	switch kind := trace.Library(); {
	case kind == vef.GASNet:
		return "gasnet"
	case kind == vef.NCCL:
		return NCCL
	case kind == vef.MPI, !trace.Annotated() && trace.HasWaits():
		return mpi
	}
	return "none"
}

// IsBare reports whether the job's messages are bare flows, without connections or a protocol.
func (l *Library) IsBare() bool { return l.bare }

// NeedsRendezvous reports whether a message of the given size and send mode waits for its receive to be posted.
func (l *Library) NeedsRendezvous(bytes unit.Size, mode vef.SendMode) bool {
	switch {
	case l.IsBare():
		return false
	case mode.Base() == vef.Synchronous:
		return true
	case AwaitsCompletion(mode) && mode.Blocks():
		return bytes > l.limits.blocking
	}
	return bytes > l.limits.other
}

// AwaitsCompletion reports whether a program waits for a send in the given mode to complete. It is false only for
// MPI's buffered mode, which hands the library a copy and is complete at once.
func AwaitsCompletion(mode vef.SendMode) bool { return mode.Base() != vef.Buffered }
