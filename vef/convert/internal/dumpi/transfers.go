package dumpi

import (
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A source of -1 is MPI_ANY_SOURCE, but also MPI_PROC_NULL in the MPICH family,
// since DUMPI stores that constant raw. Any other negative peer means no message.
const anySource, anyTag, nullPeer = -1, -1, -2

// A transfer is the arguments of a send or a receive.
type transfer struct {
	name      string
	receive   bool
	mode      vef.SendMode // without Nonblocking
	comm      *membership  // nil if its members are unknown
	peer, tag int          // the peer is a rank in comm
	bytes     int64
}

// An operation is a transfer that has started. Operations are numbered in order,
// the same in every pass.
type operation struct {
	number     int64
	receive    bool
	envelope   int // its place in the survey's envelopes, or -1
	cancelling bool
}

// An envelope is what a status says of a message.
type envelope struct {
	known       bool
	source, tag int32
}

func (s *status) envelope() envelope {
	if s == nil {
		return envelope{}
	}
	return envelope{true, s.source, s.tag}
}

func (t *transfer) isWild() bool {
	return t.receive && (t.peer == anySource || t.peer >= 0 && t.tag == anyTag)
}

// narrow replaces a receive's wildcards by what its status says.
func (t transfer) narrow(e envelope) transfer {
	if e.known && t.peer == anySource {
		t.peer = int(e.source)
		if t.peer < 0 {
			t.peer = nullPeer
		}
	}
	if e.known && t.tag == anyTag {
		t.tag = int(e.tag)
	}
	return t
}

// comm returns the call's communicator, or nil if its members are unknown.
func (r *reader) comm() *membership {
	if handle := r.numberAt(r.at.comm); handle != commWorld {
		return r.comms[handle]
	}
	return r.survey.world
}

func (r *reader) outgoing() transfer {
	t := transfer{
		name: r.name, mode: r.mode, comm: r.comm(), peer: r.numberAt(r.at.dest), tag: r.numberAt(r.at.sendTag),
	}
	if t.peer >= 0 {
		t.bytes = r.bytes(r.numberAt(r.at.count), r.numberAt(r.at.datatype))
	}
	return t
}

func (r *reader) incoming() transfer {
	return transfer{
		name: r.name, receive: true, comm: r.comm(), peer: r.numberAt(r.at.source), tag: r.numberAt(r.at.receiveTag),
	}
}

func (r *reader) send() { r.start(r.outgoing(), true) }

func (r *reader) receive() {
	r.complete(r.start(r.incoming().narrow(r.status(0).envelope()), true), nil)
}

// sendReceive posts the receive before it sends, as the libraries do.
func (r *reader) sendReceive() {
	op := r.start(r.incoming().narrow(r.status(0).envelope()), true)
	r.send()
	r.complete(op, nil)
}

func (r *reader) probe() {
	if !r.failedTest() && !r.surveying {
		r.emitTransfer(r.incoming().narrow(r.status(0).envelope()), lower.Call{Kind: lower.Probe})
	}
	r.survey.races = r.survey.races || r.numberAt(r.at.source) == anySource
}

// start sends a message or posts a receive.
func (r *reader) start(t transfer, blocking bool) operation {
	r.requests.started++
	op := operation{number: r.requests.started, receive: t.receive, envelope: -1}
	if t.receive && t.peer == anySource {
		r.survey.races = true
	}
	if t.isWild() && !blocking {
		op.envelope = r.requests.wildcards
		r.requests.wildcards++
		if r.surveying {
			r.survey.envelopes = append(r.survey.envelopes, envelope{})
		}
		t = t.narrow(r.survey.envelopes[op.envelope])
	}
	switch cancelled := r.survey.cancelled[op.number]; {
	case r.surveying:
	case !t.receive && blocking:
		r.emitTransfer(t, lower.Call{Kind: lower.Send, Mode: t.mode, Bytes: t.bytes})
	case !t.receive:
		r.emitTransfer(t, lower.Call{
			Kind: lower.Send, Mode: t.mode | vef.Nonblocking, Request: op.number, Bytes: t.bytes, Cancelled: cancelled,
		})
	case !cancelled:
		r.emitTransfer(t, lower.Call{Kind: lower.Post, Request: op.number, Blocking: blocking})
	}
	return op
}

// emitTransfer adds the communicator, peer and tag to a call, unless it has no peer.
func (r *reader) emitTransfer(t transfer, c lower.Call) {
	c.Peer, c.Tag, c.MaybeNull = lower.Any, t.tag, t.receive && t.peer == anySource
	switch {
	case t.peer < 0 && !c.MaybeNull:
		return
	case t.comm == nil:
		c.Skipped = t.name + unknownComm
	case t.peer >= len(t.comm.peers):
		r.failf("rank %d is not among the %d of its communicator: ranks are missing, or the file is damaged",
			t.peer, len(t.comm.peers))
	default:
		c.Comm = t.comm.comm
		if t.peer >= 0 {
			c.Peer = t.comm.peers[t.peer]
		}
	}
	r.emit(c)
}

// complete ends an operation, whose status is nil if the program ignored it.
func (r *reader) complete(op operation, s *status) {
	switch {
	case !r.surveying && op.receive:
		r.emit(lower.Call{Kind: lower.Wait, Request: op.number})
	case !r.surveying:
		r.requests.completedSends = append(r.requests.completedSends, op.number)
	case s != nil:
		if op.cancelling {
			r.survey.cancelled[op.number] = s.cancelled
		}
		if op.envelope >= 0 {
			r.survey.envelopes[op.envelope] = s.envelope()
		}
	}
}
