package dumpi

import "github.com/vefkit/vefkit/vef/convert/internal/lower"

// A source of -1 is MPI_ANY_SOURCE, but also MPI_PROC_NULL in the MPICH family,
// since DUMPI stores that constant raw. Any other negative peer means no message.
const anySource, anyTag = -1, -1

// A transfer is the arguments of a send or a receive.
type transfer struct {
	name      string
	receive   bool
	comm      *membership // nil if its members are unknown
	peer, tag int         // the peer is a rank in comm
	bytes     int64
}

// An operation is a transfer that has started. Operations are numbered in order,
// the same in every pass.
type operation struct {
	number            int64
	receive, wildcard bool
	cancelling        bool
}

// An outcome is what a later call revealed about an operation.
type outcome struct {
	void        bool // cancelled, or a receive from MPI_PROC_NULL
	source, tag int32
}

func (r *reader) outgoing() transfer {
	t := transfer{name: r.name, comm: r.comms[r.number("comm")], peer: r.number("dest"), tag: r.number("tag", "sendtag")}
	if t.peer >= 0 {
		t.bytes = r.bytes(r.number("count", "sendcount"), r.number("datatype", "sendtype"))
	}
	return t
}

func (r *reader) incoming() transfer {
	return transfer{name: r.name, receive: true, comm: r.comms[r.number("comm")], peer: r.number("source"), tag: r.number("tag", "recvtag")}
}

func (r *reader) send() { r.start(r.outgoing(), true) }

func (r *reader) receive() { r.complete(r.start(r.incoming(), true), r.status(0)) }

func (r *reader) sendReceive() {
	r.send()
	r.receive()
}

// start sends a message or posts a receive.
func (r *reader) start(t transfer, blocking bool) operation {
	r.requests.started++
	op := operation{number: r.requests.started, receive: t.receive, wildcard: t.receive && (t.peer == anySource || t.peer >= 0 && t.tag == anyTag)}
	if r.surveying {
		return op
	}
	learned, known := r.survey.outcomes[op.number]
	if known && t.receive {
		if t.peer == anySource {
			t.peer = int(learned.source)
		}
		if t.tag == anyTag {
			t.tag = int(learned.tag)
		}
	}
	call := lower.Call{Kind: lower.Send, Peer: lower.Any, Tag: t.tag, Bytes: t.bytes, Cancelled: learned.void}
	if t.receive {
		call = lower.Call{Kind: lower.Post, Peer: lower.Any, Tag: max(t.tag, lower.Any), Request: op.number, Blocking: blocking, MaybeNull: t.peer == anySource}
	}
	switch {
	case t.receive && learned.void, t.peer < 0 && !call.MaybeNull:
		return op
	case t.comm == nil:
		r.skip(t.name + unknownComm)
		return op
	case t.peer >= len(t.comm.peers):
		r.failf("rank %d is not among the %d of its communicator: ranks are missing, or the file is damaged", t.peer, len(t.comm.peers))
		return op
	case t.peer >= 0:
		call.Peer = t.comm.peers[t.peer]
	}
	call.Comm = t.comm.comm
	r.emit(call)
	return op
}

// complete ends an operation, whose status is nil if the program ignored it.
func (r *reader) complete(op operation, s *status) {
	switch {
	case !r.surveying:
		if op.receive {
			r.emit(lower.Call{Kind: lower.Wait, Request: op.number})
		}
	case s == nil:
	case op.cancelling && s.cancelled, op.wildcard && s.source < 0:
		r.survey.outcomes[op.number] = outcome{void: true}
	case op.wildcard:
		r.survey.outcomes[op.number] = outcome{source: s.source, tag: s.tag}
	case op.cancelling:
		delete(r.survey.outcomes, op.number) // it came too late
	}
}
