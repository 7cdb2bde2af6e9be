// Package lower turns the calls of a parallel program into VEF records. The reader of each input format yields the
// same few kinds of [Call] for each rank, in a sequence ([Source]) or with dependencies ([Graph]). This package alone
// matches sends with receives. To do so it simulates the program, but the output keeps only the dependencies and none
// of the simulated times.
//
// Work that must not wait for a rank's own program goes to the rank's agent: answering the one-sided calls of other
// ranks, and the rank's non-blocking collectives.
//
//	call.go        Source and Call: what a reader provides
//	lower.go       the main loop, which steps the ranks in the order of their clocks
//	match.go       MPI's matching of messages with receives; unexpected.go keeps those that come first
//	wildcard.go    choosing a message for a wildcard receive whose status was not recorded
//	index.go       finding what a wildcard covers without a search
//	wait.go        requests, and the waits for them; loose.go keeps those that no wait names
//	collective.go  collectives; blocks.go has alltoallv and reduce-scatter, and scan.go has scans
//	access.go      one-sided accesses, active messages and locks
//	stall.go       recovery when every rank is blocked, and the deadlock error
//	records.go     writing records; events.go writes the MPI events between them
//	regions.go     the marks of the program's regions
//	report.go      counts and warnings
//	graph.go       Graph; schedule.go orders its nodes, and milestone.go turns its edges into chains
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

// Races says how the lowering decides the calls whose outcome depends on which rank gets somewhere first, such as a
// wildcard receive or a lock.
type Races uint8

// The ways to settle races.
const (
	NoRaces Races = iota // the program has no such calls, so ranks can run in any order, which is quicker
	ByTime               // with the recorded computation, on a network without delay
	// ByStep advances a rank's clock by one for each message and not at all for computation. It suits wildcards that
	// stand for receives whose sender the program named but the tracer lost: skew between the ranks then cannot bring
	// a later step's message first.
	ByStep
)

// phaseSteps is how far a WaitAll advances the clock under [ByStep]. A WaitAll ends a phase of the program, and a
// rank that had nothing to receive in that phase must not send the next phase's messages ahead of the others.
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

// A Kind says what a Call does, and so which of its fields are used.
type Kind uint8

// The kinds of call. Each comment lists the fields that the kind uses.
//
// MPI_Recv is a Post and a Wait, and MPI_Sendrecv is a Post, a blocking Send and a Wait. A Send whose
// Mode is [vef.Nonblocking] completes at the Wait for its Request or, if it is Loose, at the next WaitAll
// or WaitSends. With neither it never holds up its rank. The lowering remembers a Request until a Wait or
// a Free names it.
const (
	Other      Kind = iota // does nothing; only its Aside or Skipped is counted
	Compute                // TimePS
	Elapsed                // TimePS since the previous call began; computation, less that call's wait for other ranks
	Begin                  // the program proper starts: the computation so far does not count
	Send                   // Comm, Peer, Tag, Bytes, Mode, Cancelled; if it is Nonblocking also Request, Loose
	Post                   // a receive: Comm (nil for any), Peer, Tag, Request, Blocking, MaybeNull, Loose
	Probe                  // has found a message: Comm, Peer, Tag
	Collective             // Name, Op, Comm, Rank, Root, the sizes that Op names; with Background also Request, Loose
	Wait                   // for the Send, Post or Collective Request, if there was one; Loose
	WaitAll                // waits for all Loose requests
	WaitSends              // waits for the Loose requests that are sends
	WaitAny                // waits for the first Loose receive or collective to complete
	Free                   // no Wait will name the Send Request

	Access   // sends Bytes to Peer's agent, which answers with RecvBytes; Blocking, or a shareable Request
	Complete // waits for the answers to the accesses of Request, or stops expecting an Invoke's Answer
	Invoke   // an active message of Bytes to Peer's agent; Request, if an Answer follows
	Answer   // Peer's agent answers the Invoke Request with RecvBytes, and the rank waits for the answer
	Lock     // takes the lock named Comm and Tag at Peer's agent; Shared
	Unlock   // releases the lock named Comm and Tag at Peer's agent

	Enter // TimePS of computation, and then an entry into the region Name, inside the one that the rank is in
	Leave // TimePS of computation, and then the exit from the innermost region, of which there must be one
)

// Any is a receive's Peer or Tag where the trace does not say which it matched. It does not match tags below -1, so
// readers may use those for messages of their own.
const Any = -1

// A Call is one step of a rank.
type Call struct {
	Kind Kind
	Op   Op
	Mode vef.SendMode

	Cancelled bool // the send is made, but no receive may take it
	// Blocking marks a Post that cannot have ended without a message, so that a missing send is an error. On an
	// Access it makes the rank wait for the answer at once.
	Blocking   bool
	MaybeNull  bool // the Post's Peer of Any may also stand for MPI_PROC_NULL
	Background bool // the collective is non-blocking
	Shared     bool // the lock excludes nobody
	// Loose marks what the trace leaves uncertain. No Wait names a loose request: a WaitAll, WaitSends or WaitAny
	// completes it. A loose Wait is a guess, so it is left out if it would cause a deadlock.
	Loose bool

	Name string // of a region, or of a collective as MPI spells it in lower case
	// Aside, if set, is the name under which the call is counted in [Report.Asides], instead of among the program's
	// sends, accesses and collectives. Locks and fences are examples.
	Aside string
	// Skipped, if set, marks a call that is not converted, and is the name under which it is counted. Such a call
	// needs no Comm or Peer.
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

// The operations, with the sizes that each takes. Those up to Alltoall have the numbers of [vef.Op].
const (
	Broadcast Op = iota // Bytes
	Reduce              // Bytes
	Allreduce           // Bytes
	Gather              // Bytes is the rank's own block
	Scatter             // Bytes is the rank's own block; RecvBytes, at the root, is the sum of all blocks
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
