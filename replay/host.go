package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

// A hostProgram passes a host's events to its tasks.
type hostProgram struct {
	replay  *Replay
	slots   int
	speed   float64
	strands []*strand // by slot: the main one of each rank, and then of each agent
	spare   []*strand // to lend to chains
}

// add makes the host the home of one of a job's tasks.
func (p *hostProgram) add(j *job, index int) {
	t := &j.tasks[index]
	*t = task{job: j, index: index, owner: &j.tasks[j.trace.Owner(index)], timeScale: 1}
	if j.Role != config.Background {
		t.timeScale = j.replay.config.Replay.ComputeScale / p.speed
	}
	t.main = strand{task: t, slot: len(p.strands), releasedBy: none}
	if t.owner != t {
		t.agent = &agent{host: p}
	}
	p.strands = append(p.strands, &t.main)
}

func (p *hostProgram) Start(h *netmodel.Host) {
	for _, s := range p.strands {
		s.net, s.thread = h, &p.replay.threads[h.Thread()]
		if s.job.Role == config.Idle {
			s.state = finished
		} else {
			h.WakeAt(s.job.Start, s.slot)
		}
	}
}

func (p *hostProgram) Wake(_ *netmodel.Host, slot int) { p.strands[slot].wake() }

func (p *hostProgram) Receive(_ *netmodel.Host, d *netmodel.Delivery) {
	j, e := p.replay.jobs[d.Job], unpack(d.Data)
	t := &j.tasks[e.dst]
	if p.replay.opts.Messages != nil {
		t.thread.messages = append(t.thread.messages, j.messageRow(d))
	}
	if e.round == none {
		t.receive(d.ID, e.waits)
	} else {
		t.receiveInCollective(d.ID, roundKey{e.collective, e.round})
	}
}

// An envelope is what the replay sends along with a message.
type envelope struct {
	dst        int // the task, which may be an agent
	releasedBy int64
	round      int // none for a trace's own message

	waits int // of a trace's own message

	collective int64
	op         vef.Op
}

const opBits = 8

func (e envelope) pack() [4]int64 {
	data := [4]int64{e.releasedBy, int64(e.round), e.collective, int64(e.dst)<<opBits | int64(e.op)}
	if e.round == none {
		data[2] = int64(e.waits)
	}
	return data
}

func unpack(data [4]int64) envelope {
	e := envelope{releasedBy: data[0], round: int(data[1]), dst: int(data[3] >> opBits), op: vef.Op(data[3])}
	if e.round == none {
		e.waits = int(data[2])
	} else {
		e.collective = data[2]
	}
	return e
}
