package vef

// A Library is the kind of communication library that a trace's program used.
type Library string

// The kinds of library, as the "#@ library" annotation spells them. A trace without that annotation has "".
const (
	BareFlows Library = "none"   // flows that no library carries
	MPI       Library = "mpi"    // the trace says how each send is made and where each receive is posted
	GASNet    Library = "gasnet" // the one-sided accesses and active messages of a UPC or GASNet program
	NCCL      Library = "nccl"   // the collectives, sends and receives of a program on GPUs
)

// A SendMode is one of MPI's four modes, to which Nonblocking may be added.
type SendMode uint8

// The send modes. The zero value is a blocking MPI_Send.
const (
	Standard    SendMode = iota // MPI_Send
	Synchronous                 // MPI_Ssend, which completes only once its receive is posted
	Buffered                    // MPI_Bsend, which completes at once
	Ready                       // MPI_Rsend

	// Nonblocking is a flag, as in MPI_Isend. The task goes on at once, and waits for the send only at a [Complete]
	// event that names it, if there is one.
	Nonblocking SendMode = 4
)

// Blocks reports whether the task waits for the send's completion in the call itself.
func (m SendMode) Blocks() bool { return m&Nonblocking == 0 }

// Base returns the mode without Nonblocking.
func (m SendMode) Base() SendMode { return m &^ Nonblocking }

// An Event is an MPI call for which VEF3 has no record, such as MPI_Irecv. It belongs to the task's next record, and
// happens during that record's computation time, after the record's dependency is met.
type Event struct {
	Kind EventKind
	ID   int64 // of the message
	// OffsetPS is how much of the record's TimePS has passed at the call.
	OffsetPS int64
}

// An EventKind says what a task does at an [Event].
type EventKind uint8

// The kinds of event.
const (
	// Post posts the receive for a message, as MPI_Irecv does. A message without a Post event has its receive posted
	// when the receiving task starts to wait for it.
	Post EventKind = iota
	// Complete waits for an earlier Nonblocking send of the task.
	Complete
	// ReceiveProbed waits for the data of a message that an earlier probe has found; see [Record.Probe].
	ReceiveProbed
)
