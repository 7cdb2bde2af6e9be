package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/vef"
)

// A hostProgram passes a host's events to the tasks in its slots.
type hostProgram struct {
	replay *Replay
	tasks  []*task
}

func (p *hostProgram) Start(h *netmodel.Host) {
	for _, t := range p.tasks {
		t.net, t.thread = h, &p.replay.threads[h.Thread()]
		h.WakeAt(t.job.Start, t.slot)
	}
}

func (p *hostProgram) Wake(_ *netmodel.Host, slot int) { p.tasks[slot].wake() }

func (p *hostProgram) Receive(_ *netmodel.Host, d *netmodel.Delivery) {
	t := &p.replay.jobs[d.Job].tasks[d.DstTask]
	if p.replay.opts.Messages != nil {
		t.thread.messages = append(t.thread.messages, messageRow(d))
	}
	if e := unpack(d.Data); e.round == none {
		t.receive(d.ID, e.waits)
	} else {
		t.receiveInCollective(d.ID, roundKey{e.collective, e.round})
	}
}

// An envelope is what the replay sends along with a message.
type envelope struct {
	releasedBy int64
	round      int // none for a trace's own message

	waits int // of a trace's own message

	collective int64
	op         vef.Op
}

func (e envelope) pack() [4]int64 {
	if e.round == none {
		return [4]int64{e.releasedBy, none, int64(e.waits)}
	}
	return [4]int64{e.releasedBy, int64(e.round), e.collective, int64(e.op)}
}

func unpack(data [4]int64) envelope {
	if data[1] == none {
		return envelope{releasedBy: data[0], round: none, waits: int(data[2])}
	}
	return envelope{releasedBy: data[0], round: int(data[1]), collective: data[2], op: vef.Op(data[3])}
}
