package vef

import "fmt"

// Limits on a trace. They are far above real use, and keep sums within 64 bits.
const (
	maxTasks = 1 << 22
	maxID    = 1<<32 - 1
	maxBytes = 1 << 50
	maxTime  = 1 << 61 // picoseconds: 26 days
	maxChain = 1<<62 - 1
	maxLine  = 64 << 20 // bytes; enough for a communicator of maxTasks tasks
)

// A Record is one line of a task's program: a message, or the task's part in a
// collective.
type Record struct {
	Collective bool // the record is a line of a collective, not a message
	// ID numbers a message, or is the n of collective G<n>. The two kinds of
	// record are numbered separately.
	ID   int64
	Task int // the sender, or the participant
	// Bytes is a message's size, or the "send bytes" of a collective line.
	Bytes int64

	Dst int // the receiving task; messages only
	// Mode is how a rank of an MPI trace sends the message. It comes from an annotation, so a [Reader] leaves it
	// zero.
	Mode SendMode
	// Probe means that the AfterReceive dependency is an MPI_Probe: only the message's envelope must have arrived,
	// and its receive is not posted yet. It comes from an annotation, so a [Reader] leaves it false.
	Probe bool

	Comm      int   // collectives only: the n of C<n>
	Op        Op    // collectives only
	RecvBytes int64 // collectives only: the line's "recv bytes"; docs/format.md gives the sizes for each Op

	Dep    Dep   // the event from which TimePS is counted
	DepID  int64 // the record that Dep names; unused with AtTime
	TimePS int64 // the computation between that event and the record, in picoseconds whatever the file's clock
}

// IsMarker reports whether r is an empty message from a task to itself. Such a
// record only carries a dependency and computation time; nothing is sent.
func (r *Record) IsMarker() bool {
	return !r.Collective && r.Task == r.Dst && r.Bytes == 0
}

// A Dep says what a record's time is counted from.
type Dep uint8

// The dependencies, numbered as in the file. Each names the moment from which a record's time is counted.
const (
	AtTime          Dep = iota // the start of the trace
	AfterSend                  // the task issued message DepID
	AfterReceive               // the task received message DepID
	AfterCollective            // the task finished its part of collective DepID
)

// awaitedFlag is added in the file to the dependency type of a message that some record waits for. The Writer derives
// it and the Reader ignores it.
const awaitedFlag = 4

// nanosecondPS is a nanosecond in picoseconds, and the usual unit of a file's times.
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

	// ReduceScatter and Alltoallv are an Alltoall with an annotation in the file. Only a [Step] and
	// [Writer.AddBlocks] use them: a Reader never returns them, and [Writer.Write] refuses them.
	ReduceScatter
	Alltoallv
)

var opNames = [...]string{
	"broadcast", "reduce", "allreduce", "gather", "scatter", "allgather", "barrier", "alltoall",
	"reduce_scatter", "alltoallv",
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
	CollectiveLines int64 // one for each member of each collective
	// Communicators maps the n of C<n> to its tasks, in rank order.
	Communicators map[int][]int
}

// An Error is a fault in a trace's text.
type Error struct {
	Name string // the name given to NewReader or Load, usually a path
	Line int64  // from 1
	Msg  string // what is wrong, and how to correct it
}

// Error returns the fault in the form "name:line: message".
func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Name, e.Line, e.Msg) }
