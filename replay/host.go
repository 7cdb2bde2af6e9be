package replay

import (
	"github.com/vefkit/vefkit/netmodel"
)

// A hostProgram is the [netmodel.Program] of one host. It passes the host's timers and deliveries to the tasks that
// are placed there, of any job.
type hostProgram struct {
	replay       *Replay
	slots, ranks int     // the slots that the host has, and the ranks placed on it
	speed        float64 // of its host type; the traces' times are divided by it
	// steppers holds the main stepper of each rank, and then of each agent. The index is the slot that identifies the
	// task's timers to the network.
	steppers []*stepper
	spare    []*stepper // unused steppers, for the agents' chains
}

// add initializes the job's task with the given index, and gives it the host's next slot and a core of its own.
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

// Start connects the host's tasks to the network, and sets a timer for the start of each task's job.
func (p *hostProgram) Start(h *netmodel.Host) {
	h.SetCores(max(p.slots, p.ranks)) // recorded placement may give a host more ranks than slots
	for _, s := range p.steppers {
		s.net, s.thread = h, &p.replay.threads[h.Thread()]
		if s.job.role == idle {
			s.state = finished
		} else {
			h.WakeAt(s.job.start, s.slot)
		}
	}
}

// Wake resumes the task that has the slot. A slot past the last task means that an agent's core has finished reducing
// or copying for a collective; see agent.workSlot.
func (p *hostProgram) Wake(_ *netmodel.Host, slot int) {
	if slot < len(p.steppers) {
		p.steppers[slot].wake()
	} else {
		p.steppers[slot-len(p.steppers)].agent.popAwaitingCore().wakeInCollective()
	}
}

// Receive passes a delivered message to its rendezvous or, if it is eager, to the task that it is for.
func (p *hostProgram) Receive(h *netmodel.Host, d *netmodel.Delivery) {
	if x, ok := d.Attachment.(*transfer); ok {
		x.arrive(h, d)
		return
	}
	var e envelope
	e.unpack(&d.Message)
	j := p.replay.jobs[d.Job]
	t := &j.tasks[e.dst]
	t.noteArrival(d.SrcHost)
	if d.Handshake { // A credit or a signal has no row, so what it releases follows from what released its sender.
		t.receiveInCollective(e.releasedBy, 0, &e)
		return
	}
	if p.replay.opts.Messages != nil {
		j.fillMessageRow(nextRow(&t.thread.messages), d)
	}
	t.receive(d.ID, d.Bytes, &e)
}
