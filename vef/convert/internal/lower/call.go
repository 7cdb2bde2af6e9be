// Package lower turns the calls of a parallel program into VEF. Every input
// format has a reader that yields the same few calls for each rank, in a sequence
// or as a [Graph]; this package alone matches sends with receives.
//
// What a rank's own program has no part in goes to its agent: answering the
// one-sided calls of others, and its non-blocking collectives.
package lower

import "github.com/vefkit/vefkit/vef"

// MaxRanks is the most ranks that leave a VEF trace room for an agent of each.
const MaxRanks = 1 << 21

// A Source is a recorded program.
type Source interface {
	Ranks() int
	// Read starts a pass over one rank's calls. There may be several passes.
	Read(rank int) Reader
	Races() Races
	// Remedy tells the user what to do if the ranks' calls do not fit together.
	Remedy() string
}

// A RecordedSource is a program that was traced on a real machine.
type RecordedSource interface {
	Source
	Run() Run
}

// A Run is what a tracer has noted of a run besides its calls. Each list is by rank, or nil if it is unknown.
type Run struct {
	// DurationsPS holds the wall-clock time that each rank's calls and computation stand for.
	DurationsPS []int64
	// Nodes holds a name that the ranks of one node share, or "" for a rank whose node is unknown.
	Nodes []string
}

// Races says how to settle the calls whose outcome depends on which rank gets
// somewhere first, as that of a wildcard or a lock does.
type Races uint8

// The ways to settle races.
const (
	NoRaces Races = iota // there are none, which makes the lowering quicker
	ByTime               // with the recorded computation, on a network without delay
	// ByStep counts a step for each message and none for computation. It suits receives
	// that did name their sender: the ranks' skew then cannot bring a later step's message first.
	ByStep
)

// phaseSteps is what a wait for all counts under [ByStep]. It ends a phase of the program, so a rank that had
// nothing to receive in that phase must not send the next one's messages ahead of the others.
const phaseSteps = 1000

// A Reader yields one rank's calls in program order.
type Reader interface {
	// Next returns a call that is valid until the next, or io.EOF after the last.
	Next() (*Call, error)
	// Place names the file and position of the last call, for errors.
	Place() string
	// Fraction estimates how much has been read, from 0 to 1.
	Fraction() float64
}

// A Kind says which fields of a Call count.
type Kind uint8

// The kinds of call.
//
// MPI_Recv is a Post and a Wait, and MPI_Sendrecv is a Post, a blocking Send and a Wait. A Send whose
// Mode is [vef.Nonblocking] completes at the Wait for its Request or, if it is Loose, at the next WaitAll
// or WaitSends. With neither it never holds up its rank. The lowering remembers a Request until a Wait or
// a Free names it.
const (
	Other      Kind = iota // is only counted
	Compute                // TimePS
	Elapsed                // TimePS since the previous call began: computation, less what that waited for other ranks
	Begin                  // the program proper starts: the computation so far does not count
	Send                   // Comm, Peer, Tag, Bytes, Mode, Cancelled; if it is Nonblocking also Request, Loose
	Post                   // a receive: Comm (nil for any), Peer, Tag, Request, Blocking, MaybeNull, Loose
	Probe                  // has found a message: Comm, Peer, Tag
	Collective             // Name, Op, Comm, Rank, Root, the sizes that Op names; with Background also Request, Loose
	Wait                   // for the Send, Post or Collective Request, if there was one; Loose
	WaitAll                // for all that are Loose
	WaitSends              // for the sends among those
	WaitAny                // for the first to end of the others
	Free                   // no Wait will name the Send Request

	Access   // Bytes to Peer's agent and RecvBytes in its answer; Blocking, or a Request that several may share
	Complete // waits for the answers to the accesses of Request, or gives up on that Invoke's
	Invoke   // Bytes to Peer's agent; a Request unless no Answer follows
	Answer   // the agent of Peer answers the Invoke Request with RecvBytes, and the rank waits for that
	Lock     // takes the lock named Comm and Tag at Peer's agent; Shared
	Unlock   // the same
)

// Any is a receive's Peer or Tag where the trace does not say which it took. It
// does not stand for the tags below it, which readers may use for their own ends.
const Any = -1

// A Call is one step of a rank.
type Call struct {
	Kind Kind
	Op   Op
	Mode vef.SendMode

	Cancelled  bool // the send is made, but no receive may take it
	Blocking   bool // the receive cannot have ended without a message...
	MaybeNull  bool // ...unless its Any may stand for no peer at all
	Background bool // the collective is non-blocking
	Shared     bool // the lock excludes nobody
	// Loose marks what the trace leaves open. No Wait names a loose request, and a
	// loose Wait is only likely, so it is left out rather than cause a deadlock.
	Loose bool

	Name string
	// Aside, if set, is the name under which the call is counted, apart from the
	// program's sends, accesses and collectives.
	Aside string
	// Skipped, if set, names a call that is only counted. It needs no Comm or Peer.
	Skipped string

	TimePS           int64
	Comm             *Comm
	Peer             int // a rank of the world
	Tag              int
	Bytes, RecvBytes int64
	Request          int64 // unique within its rank; a Send has 0 if nothing will wait for it

	Rank, Root int     // in Comm
	Blocks     []int64 // bytes, by rank in Comm; the lowering keeps the slice
}

// Names for Aside that several readers use.
const (
	AsideAtomic = "atomic"
	AsideLock   = "lock"
	AsideUnlock = "unlock"
)

// A Comm is a communicator. Its identity keeps its traffic apart from that of
// another with the same ranks.
type Comm struct {
	Ranks []int // of the world
	state commState
}

// World returns a communicator of all ranks.
func World(ranks int) *Comm {
	world := &Comm{Ranks: make([]int, ranks)}
	for i := range ranks {
		world.Ranks[i] = i
	}
	return world
}

// An Op is a collective operation.
type Op uint8

// The operations that VEF has, in its order, and then the others.
const (
	Broadcast Op = iota // Bytes
	Reduce              // Bytes
	Allreduce           // Bytes
	Gather              // Bytes is the rank's own block
	Scatter             // the same; RecvBytes, at the root, is all blocks
	Allgather           // Bytes is the rank's own block
	Barrier
	Alltoall // Bytes for each peer

	// AlltoallvTotals is an alltoallv of which only each rank's totals are known. Bytes is all that the rank sends
	// and RecvBytes all that it receives, both including its own block. RecvBytes is 0 on all ranks if it is unknown.
	AlltoallvTotals
	AlltoallvReceived // an alltoallv with the Blocks from each rank
	AlltoallvSent     // an alltoallv with the Blocks for each rank
	ReduceScatter     // Bytes is the rank's own block

	Scan // Bytes; it becomes messages
)
