// Package lower turns the calls of a message-passing program into VEF. Every
// input format has a reader that yields the same few calls for each rank; this
// package alone matches sends with receives and writes records.
package lower

// A Source is a recorded program.
type Source interface {
	Ranks() int
	// Read starts a pass over one rank's calls. There may be several passes.
	Read(rank int) Reader
}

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
const (
	Compute    Kind = iota // TimePS
	Begin                  // the program proper starts: the computation so far does not count
	Send                   // Comm, Peer, Tag, Bytes, Cancelled
	Post                   // a receive: Comm, Peer, Tag, Request, Blocking, MaybeNull
	Wait                   // for the receive Request, if it was posted
	Probe                  // has found a message: Comm, Peer, Tag
	Collective             // Name, Op, Comm, Rank, Root and the sizes that Op names
	OneSided               // Bytes; always Skipped
	Other                  // always Skipped
)

// Any is a receive's Peer or Tag where the trace does not say which it took.
const Any = -1

// A Call is one step of a rank.
type Call struct {
	Kind Kind
	Name string
	// Skipped, if set, names a call that is only counted. It needs no Comm or Peer.
	Skipped string
	TimePS  int64
	Comm    *Comm
	Peer    int // a rank of the world
	Tag     int
	Bytes   int64

	Cancelled bool  // the send is made, but no receive may take it
	Request   int64 // names a receive, uniquely within its rank
	Blocking  bool  // the receive cannot have ended without a message...
	MaybeNull bool  // ...unless its Any may stand for no peer at all

	Op         Op
	Rank, Root int // in Comm
	Total      int64
	Receives   []int64 // bytes, by rank in Comm; the lowering keeps the slice
}

// A Comm is a communicator. Its identity keeps its traffic apart from that of
// another with the same ranks.
type Comm struct {
	Ranks []int // of the world
}

// An Op is a collective operation.
type Op uint8

// The operations that VEF has, in its order, and then those that become messages.
const (
	Broadcast Op = iota // Bytes
	Reduce              // Bytes
	Allreduce           // Bytes
	Gather              // Bytes is the rank's own block; Total, at the root, all blocks
	Scatter             // the same
	Allgather           // the same, with Total everywhere
	Barrier
	Alltoall // Bytes for each peer

	// Exchange has a size for each pair of ranks. They are taken from the
	// receivers, whose sizes MPI_IN_PLACE leaves valid.
	Exchange // Receives
	Scan     // Bytes
)

// A Report counts what the source held, summed over its ranks.
type Report struct {
	Sends, SendBytes        int64
	OneSided, OneSidedBytes int64
	Collectives, Skipped    map[string]int64 // by name
	// Guesses counts the receives from any source whose sender had to be chosen.
	Guesses  int64
	Warnings []string
}
