package replay

import (
	"errors"
	"io"
	"math"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// A strand takes steps one after another: those of a rank's program, or of one
// of an agent's chains.
type strand struct {
	*task
	slot int // of a task's main strand: its place on the host, which names its timer

	step     vef.Step     // the current one
	at, next vef.Bookmark // in a chain: of that step, and of the one after
	state    strandState
	since    unit.Time // when the state began
	compute  unit.Time // in the computations that have ended
	// releasedBy is the last message that the strand had to wait for.
	releasedBy int64

	previous recordKey
	part     *part // made at the first use
}

type strandState uint8

const (
	unstarted  strandState = iota
	receiving              // waiting for the message that its step depends on
	computing              // waiting until its step is due
	sending                // held by a blocking or throttled send
	exchanging             // waiting for the messages of a collective's round
	finished
)

type recordKey struct {
	collective bool
	id         int64
}

// A moment is when a record was over.
type moment struct {
	at         unit.Time
	releasedBy int64
	recalls    int // left
}

func (s *strand) enter(state strandState) {
	if s.state, s.since = state, s.net.Now(); s.agent == nil && s.job.replay.opts.Waits != nil {
		s.noteWait(state)
	}
}

func (s *strand) awaits(id int64) bool { return s.state == receiving && s.step.DepID == id }

// wake continues after a timer or a send that held it.
func (s *strand) wake() {
	over := true
	switch {
	case s.agent != nil:
		s.wakeAgent()
		return
	case s.state == unstarted:
		s.program = s.job.trace.Program(s.index)
		s.run()
		return
	case s.state == computing:
		s.compute += s.net.Now() - s.since
		over = s.issue()
	case s.step.Collective:
		over = s.exchange()
	}
	if over {
		s.proceed()
	}
}

// release sets the timer of a step whose wait for a message has just ended.
func (s *strand) release(by int64) {
	s.releasedBy = by
	s.computeUntil(s.after(s.net.Now()))
}

// proceed runs on from a step that is over.
func (s *strand) proceed() {
	s.remember()
	s.run()
}

// run takes steps until one has to wait.
func (s *strand) run() {
	for ; s.nextStep(); s.remember() {
		switch due, known := s.due(); {
		case !known && s.agent != nil:
			s.agent.park(s)
			return
		case !known:
			s.enter(receiving)
			return
		case !s.issueAt(due):
			return
		}
	}
}

// nextStep reads a step, and reports whether there is one.
func (s *strand) nextStep() bool {
	if s.agent != nil {
		return s.nextInChain()
	}
	err := s.program.Next(&s.step)
	if err != nil {
		if !errors.Is(err, io.EOF) {
			s.thread.err = err
		}
		s.program = nil
		s.enter(finished)
	}
	return err == nil
}

// remember notes that the current step is over, for those that count from it.
func (s *strand) remember() {
	s.thread.records++
	s.previous = recordKey{s.step.Collective, s.step.ID}
	if s.step.Recalls > 0 {
		if s.recalled == nil {
			s.recalled = map[recordKey]moment{}
		}
		s.recalled[s.previous] = moment{s.net.Now(), s.releasedBy, s.step.Recalls}
	}
}

// due applies the issue rule, at the moment the previous step is over. It may
// return a time that has passed. The time is unknown while the step's message
// has not arrived.
func (s *strand) due() (at unit.Time, known bool) {
	step, now := &s.step, s.net.Now()
	from := moment{at: s.job.Start, releasedBy: none}
	switch key := (recordKey{step.Dep == vef.AfterCollective, step.DepID}); {
	case step.Dep == vef.AtTime:
	case step.Dep == vef.AfterReceive:
		return s.after(now), s.takeArrival(step.DepID)
	case key == s.previous:
		return s.after(now), true
	default:
		from = s.recalled[key]
		if from.recalls--; from.recalls > 0 {
			s.recalled[key] = from
		} else {
			delete(s.recalled, key)
		}
	}
	if at = s.after(from.at); at > now {
		s.releasedBy = from.releasedBy
	}
	return at, true
}

// after adds the step's time, scaled, to a moment.
func (s *strand) after(moment unit.Time) unit.Time {
	time := unit.Time(s.step.TimePS)
	if scale := s.timeScale; scale != 1 {
		time = unit.Time(min(math.Round(float64(time)*scale), float64(unit.MaxTime)))
	}
	return moment + time
}

// issueAt issues the step now or sets a timer, and reports whether it is over.
func (s *strand) issueAt(due unit.Time) bool {
	if due > s.net.Now() {
		s.computeUntil(due)
		return false
	}
	return s.issue()
}

func (s *strand) computeUntil(due unit.Time) {
	if s.agent != nil {
		s.agent.parkUntil(s, due)
		return
	}
	s.enter(computing)
	s.net.WakeAt(due, s.slot)
}

// issue starts the step and reports whether it is over.
func (s *strand) issue() bool {
	step, j := &s.step, s.job
	switch {
	case step.Collective:
		s.enterCollective()
		return s.exchange()
	case step.Bytes == 0 && j.trace.Owner(step.Dst) == s.owner.index:
		if step.Waits > 0 {
			j.tasks[step.Dst].takeHandOff(step.ID, step.Waits, s.releasedBy)
		}
		return true
	}
	return s.send(step.ID, step.Bytes, envelope{dst: step.Dst, round: none, waits: step.Waits})
}

// send reports whether the strand may go on at once. To the network, an agent's
// messages are its owner's.
func (s *strand) send(id, bytes int64, e envelope) bool {
	j := s.job
	e.releasedBy = s.releasedBy
	m := netmodel.Message{
		Job: j.index, ID: id, SrcTask: s.owner.index, DstTask: j.trace.Owner(e.dst), Class: j.Class,
		DstHost: j.hostOf[e.dst], Bytes: unit.Size(bytes), Slot: s.owner.main.slot,
		Blocking: s.agent == nil && unit.Size(bytes) > j.eagerLimit, MayHold: s.agent == nil && j.Role != config.Background, Data: e.pack(),
	}
	if class := j.trace.Label(s.step.Collective, s.step.ID).Class; class != none {
		m.Class = class
	}
	held := s.net.Send(&m)
	if held {
		s.enter(sending)
		s.releasedBy = id
	}
	return !held
}
