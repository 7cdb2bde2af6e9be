package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// none is an id, rank or time that does not exist.
const none = -1

// A task is a rank or an agent: what messages are sent to. Only its host's
// thread touches it.
type task struct {
	job       *job
	index     int
	owner     *task // itself, unless it is an agent
	net       *netmodel.Host
	thread    *threadState
	timeScale float64 // the factor on its records' times

	// main runs a rank's program. In an agent it only holds the timer and the finish.
	main    stepper
	program *vef.Program // a rank's, while it runs
	agent   *agent       // nil in a rank
	wait    Wait         // the one that a rank is in, if that has a Kind

	arrived     map[int64]int            // messages that have come, and the waits left for each
	pastRecords map[recordKey]pastRecord // the earlier records that later ones count from

	// The rendezvous, by message: its own sends that have not completed, the receives that it has posted
	// before their announcements, and the announcements that have come before their receives.
	openSends     map[int64]*transfer
	posted        map[int64]struct{}
	unexpectedRTS map[int64]*transfer

	// unexpected holds what has come for the receives in collectives that the task has not posted yet.
	unexpected map[tagKey]unexpectedMessages
	// collectiveSends counts the messages sent in all collectives so far, to number the next.
	collectiveSends int64
}

// receive notes the arrival of a message.
func (t *task) receive(id int64, bytes unit.Size, e envelope) {
	switch s := &t.main; {
	case e.tag != none:
		t.receiveInCollective(id, bytes, tagKey{e.collective, e.tag})
	case t.agent != nil:
		t.wakeChains(id, e.waits, id)
	case !s.awaits(id):
		t.keepArrival(id, e.waits)
	case s.isProbing():
		t.keepArrival(id, e.waits)
		s.resume(id)
	default:
		t.keepArrival(id, e.waits-1)
		s.resume(id)
	}
}

// receiveHandOff is receive for a marker, or an empty message among a task and
// its agents. It runs inside the sender's step, so it only sets timers.
// releasedBy is the sender's, since a hand-off is no message.
func (t *task) receiveHandOff(id int64, waits int, releasedBy int64) {
	switch s := &t.main; {
	case t.agent != nil:
		t.wakeChains(id, waits, releasedBy)
	case s.awaits(id):
		t.keepArrival(id, waits-1)
		s.releaseByTimer(releasedBy)
	default:
		t.keepArrival(id, waits)
	}
}

// keepArrival notes a message for the later steps that wait for it.
func (t *task) keepArrival(id int64, waits int) {
	if waits > 0 {
		if t.arrived == nil {
			t.arrived = map[int64]int{}
		}
		t.arrived[id] = waits
	}
}

// takeArrival reports whether a message has come, and counts one wait for it as over.
func (t *task) takeArrival(id int64) bool {
	waits := t.arrived[id]
	if waits > 1 {
		t.arrived[id]--
	} else {
		delete(t.arrived, id)
	}
	return waits > 0
}

// finish returns when the task's last record was over, or none.
func (t *task) finish() unit.Time {
	if t.main.state != finished || t.agent != nil && t.agent.unfinished > 0 {
		return none
	}
	return t.main.since
}

func (t *task) core() int32 { return t.job.coreOf[t.index] }
