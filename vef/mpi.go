package vef

// A Library is the kind of communication library that a trace's program used.
type Library string

// The kinds of library, as the annotation spells them. A trace without that annotation has "".
const (
	BareFlows Library = "none" // flows that no library carries
	MPI       Library = "mpi"  // the trace says how each send is made and where each receive is posted
	GASNet    Library = "gasnet"
)

// A SendMode is one of MPI's four modes, to which Nonblocking may be added.
type SendMode uint8

// The modes. The zero value is MPI_Send.
const (
	Standard    SendMode = iota
	Synchronous          // completes only once its receive is posted
	Buffered             // completes at once
	Ready

	// Nonblocking lets the task go on until a [Complete] event names the send, if any does.
	Nonblocking SendMode = 4
)

// Blocks reports whether the task waits for the send's completion in the call itself.
func (m SendMode) Blocks() bool { return m&Nonblocking == 0 }

// Base returns the mode without Nonblocking.
func (m SendMode) Base() SendMode { return m &^ Nonblocking }

// An Event is an MPI call for which VEF3 has no record. It lies within the computation before one
// of its task's records, and so after that record's dependency is met.
type Event struct {
	Kind EventKind
	ID   int64 // of the message
	// OffsetPS is how much of the record's time has passed at the call.
	OffsetPS int64
}

// An EventKind says what a task does at an [Event].
type EventKind uint8

// The kinds of event.
const (
	// Post posts the receive for a message. One without this event is posted when its task starts to wait for it.
	Post EventKind = iota
	// Complete waits for an earlier Nonblocking send of the task.
	Complete
	// ReceiveProbed waits for the data of a message whose dependency was a [Record.Probe].
	ReceiveProbed
)
