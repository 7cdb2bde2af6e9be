// Package vef reads, writes and checks VEF traces: lists of messages and
// collectives, each with the event that it waits for, so that a replay speeds
// up or slows down with the network.
//
// A [Reader] streams the records of a file and a [Writer] produces one. [Load]
// checks a whole trace and splits it into one [Program] per task. None of them
// holds a long trace in memory. docs/format.md describes the text, and the
// annotations that add labels, agents and MPI's calls to it.
package vef

import "fmt"

// Limits on a trace. They are far above real use, and keep sums within 64 bits.
const (
	maxTasks = 1 << 22
	maxID    = 1<<32 - 1
	maxBytes = 1 << 50
	maxTime  = 1 << 61 // picoseconds: 26 days
	maxChain = 1<<62 - 1
	maxLine  = 64 << 20 // bytes, which hold a communicator of the most tasks
)

// A Record is one line of a task's program: a message, or the task's part in a
// collective.
type Record struct {
	Collective bool
	// ID numbers a message, or is the n of collective G<n>. The two kinds of
	// record are numbered separately.
	ID   int64
	Task int // the sender, or the participant
	// Bytes is a message's size, or the "send bytes" of a collective line.
	Bytes int64

	Dst int // messages only
	// Mode is how a rank of an MPI trace sends the message. It is an annotation, which a [Reader] leaves zero.
	Mode SendMode
	// Probe means that the AfterReceive dependency is MPI_Probe's: the message need only have been
	// announced, and its receive is not posted yet. It is an annotation too.
	Probe bool

	Comm      int   // collectives only: the n of C<n>
	Op        Op    // collectives only
	RecvBytes int64 // collectives only

	Dep    Dep
	DepID  int64 // the record that Dep names; unused with AtTime
	TimePS int64 // picoseconds, whatever the file's clock
}

// IsMarker reports whether r is an empty message from a task to itself. Such a
// record only carries a dependency and computation time; nothing is sent.
func (r *Record) IsMarker() bool {
	return !r.Collective && r.Task == r.Dst && r.Bytes == 0
}

// A Dep says what a record's time is counted from.
type Dep uint8

// The dependencies, numbered as in the file. The file adds 4 on messages that
// some record waits for; that is derived on writing and ignored on reading.
const (
	AtTime          Dep = iota // the start of the trace
	AfterSend                  // the task issued message DepID
	AfterReceive               // the task received message DepID
	AfterCollective            // the task finished its part of collective DepID
)

const awaitedFlag = 4

// nanosecondPS is the usual clock.
const nanosecondPS = 1000

// An Op is a collective operation.
type Op uint8

// The collective operations, numbered as in the file.
const (
	Broadcast Op = iota
	Reduce
	Allreduce
	Gather
	Scatter
	Allgather
	Barrier
	Alltoall

	// The file has these two as an Alltoall with an annotation, so only a [Step] has them.
	ReduceScatter
	Alltoallv
)

var opNames = [...]string{
	"broadcast", "reduce", "allreduce", "gather", "scatter", "allgather", "barrier", "alltoall", "reduce_scatter", "alltoallv",
}

// String returns the operation's name in lower case.
func (o Op) String() string {
	if int(o) < len(opNames) {
		return opNames[o]
	}
	return fmt.Sprintf("op %d", uint8(o))
}

// HasRoot reports whether one task is the source or the destination of all the data.
func (o Op) HasRoot() bool { return o == Broadcast || o == Reduce || o == Gather || o == Scatter }

// A Header is what precedes a trace's records.
type Header struct {
	Tasks           int   // agents included
	Messages        int64 // message lines, markers included
	Collectives     int64 // distinct collectives
	CollectiveLines int64
	// Communicators maps the n of C<n> to its tasks, in rank order.
	Communicators map[int][]int
}

// An Error is a fault in a trace's text.
type Error struct {
	Name string // the file
	Line int64  // from 1
	Msg  string
}

// Error returns the message after the file and the line.
func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Name, e.Line, e.Msg) }
