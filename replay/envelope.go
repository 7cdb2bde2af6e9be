package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// An envelope is what the receiving task needs to know of a message. It travels packed in [netmodel.Message.Data], so
// that sending allocates nothing.
type envelope struct {
	dst        int   // the receiving task, which may be an agent
	releasedBy int64 // the sender's releasedBy at the issue
	tag        int   // the message's tag within its collective, or none for a point-to-point message

	// waits is the number of steps that depend on a point-to-point message.
	waits int

	// The lineage is the sender's at the issue, except that a point-to-point message has no collective. op is the
	// operation of the collective that any other message is part of.
	lineage
	op vef.Op
}

// The operation, the receiver and the caller share a word of the packed envelope. The first two have these widths.
const (
	opBits   = 8
	taskBits = 24
)

// pack puts the envelope into a message. The fields waits and collective share a word, since no message has both.
func (e *envelope) pack(m *netmodel.Message) {
	data := &m.Data
	data[0], data[1], data[2], data[3] = e.releasedBy, int64(e.tag), e.collective, int64(e.called)
	data[4] = (int64(e.caller)<<taskBits|int64(e.dst))<<opBits | int64(e.op)
	if e.tag == none {
		data[2] = int64(e.waits)
	}
	if e.place != nil {
		m.Attachment = e.place
	}
}

// unpack sets the zero e to the envelope of a message that was sent eagerly.
func (e *envelope) unpack(m *netmodel.Message) {
	data := &m.Data
	e.releasedBy, e.tag, e.collective, e.called = data[0], int(data[1]), data[2], unit.Time(data[3])
	e.op, e.dst, e.caller = vef.Op(data[4]), int(data[4]>>opBits&(1<<taskBits-1)), int(data[4]>>(opBits+taskBits))
	if e.tag == none {
		e.waits, e.collective = int(data[2]), none
	}
	e.place, _ = m.Attachment.(*place)
}
