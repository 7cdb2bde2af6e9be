package replay

import (
	"github.com/vefkit/vefkit/netmodel"
)

// A hostProgram passes a host's events to its tasks.
type hostProgram struct {
	replay       *Replay
	slots, ranks int
	speed        float64
	steppers     []*stepper // by slot: the main one of each rank, and then of each agent
	spare        []*stepper // to lend to chains
}

// add makes the host the home of one of a job's tasks.
func (p *hostProgram) add(j *job, index int) {
	t := &j.tasks[index]
	*t = task{job: j, index: index, owner: &j.tasks[j.trace.Owner(index)], timeScale: 1}
	if j.role != background {
		t.timeScale = j.replay.config.Replay.ComputeScale / p.speed
	}
	t.main = stepper{task: t, slot: len(p.steppers), releasedBy: none}
	j.coreOf[index] = int32(t.main.slot)
	if t.owner != t {
		t.agent = &agent{host: p}
	} else {
		p.ranks++
	}
	p.steppers = append(p.steppers, &t.main)
}

func (p *hostProgram) Start(h *netmodel.Host) {
	h.SetCores(max(p.slots, p.ranks)) // a recorded layout may put more ranks on it than it has slots
	for _, s := range p.steppers {
		s.net, s.thread = h, &p.replay.threads[h.Thread()]
		if s.job.role == idle {
			s.state = finished
		} else {
			h.WakeAt(s.job.start, s.slot)
		}
	}
}

// Wake resumes the strand of a slot. A slot past the last strand means that an agent's core has done
// the work of a collective; see agent.workSlot.
func (p *hostProgram) Wake(_ *netmodel.Host, slot int) {
	if slot < len(p.steppers) {
		p.steppers[slot].wake()
	} else {
		p.steppers[slot-len(p.steppers)].agent.popAwaitingCore().wakeInCollective()
	}
}

func (p *hostProgram) Receive(h *netmodel.Host, d *netmodel.Delivery) {
	if x, ok := d.Attachment.(*transfer); ok {
		x.arrive(h, d)
		return
	}
	j, e := p.replay.jobs[d.Job], unpack(d.Data)
	t := &j.tasks[e.dst]
	if p.replay.opts.Messages != nil {
		t.thread.messages = append(t.thread.messages, j.messageRow(d))
	}
	t.receive(d.ID, d.Bytes, e)
}
