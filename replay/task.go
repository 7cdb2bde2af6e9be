package replay

import (
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// none stands for an id, rank or time that does not exist. The results tables show it as null.
const none = -1

// A task is a rank or an agent of a job: something that issues records and that messages are addressed to. Only its
// host's thread touches it. Its maps are made at first use, since most tasks need few of them.
type task struct {
	job       *job
	index     int   // its number in the trace
	owner     *task // the rank for which an agent works; a rank is its own owner
	net       *netmodel.Host
	thread    *threadState
	timeScale float64 // replay.compute_scale over the host's speed; 1 in a background job

	// main runs a rank's program. An agent uses it only for the slot of its timers and to note when it finished.
	main      stepper
	program   *vef.Program // reads a rank's steps; nil before its start and after its end
	agent     *agent       // nil in a rank
	wait      openWait     // kept only if the waits table is wanted
	visits    []openVisit  // the regions that a rank is in, the innermost last
	usedTimes usedTimes

	// arrived holds the messages that have arrived and that later steps depend on. It maps a message's id to the
	// number of those steps.
	arrived map[int64]int
	// pastRecords holds the finished records from which the times of later steps still count.
	pastRecords map[recordKey]pastRecord

	// These hold the state of the rendezvous protocol, by message id.
	openSends     map[int64]*transfer // the task's sends that are not yet acknowledged
	posted        map[int64]struct{}  // receives posted ahead whose RTS has not arrived
	unexpectedRTS map[int64]*transfer // RTSs that have arrived before their receives were posted

	// unexpected is the unexpected-message queue of the collectives: what has arrived for receives not yet posted.
	unexpected map[tagKey]unexpectedMessages
	// collectiveSends counts the messages that the task has sent in collectives, and so numbers the next.
	collectiveSends int64
}

// receive handles the arrival of a message's data, and resumes whatever was waiting for it.
func (t *task) receive(id int64, bytes unit.Size, e *envelope) {
	t.noteData(id, bytes, e)
	switch s := &t.main; {
	case e.tag != none:
		t.receiveInCollective(id, bytes, e)
	case t.agent != nil:
		t.wakeChains(id, e.waits, id, &e.lineage)
	case !s.awaits(id):
		t.keepArrival(id, e.waits)
	case s.isProbing():
		t.keepArrival(id, e.waits)
		t.wait.endedBy(&e.lineage)
		s.resume(id)
	default:
		t.keepArrival(id, e.waits-1)
		t.wait.endedBy(&e.lineage)
		s.resume(id)
	}
}

// receiveHandOff handles a marker or a hand-off: an empty record from a task to itself, or among a rank and its
// agents. No message is sent for those, so releasedBy and the lineage are passed on from the sender. The call comes
// from inside the sender's step, so the receiver is resumed by a timer and not at once.
func (t *task) receiveHandOff(id int64, waits int, releasedBy int64, from *lineage) {
	switch s := &t.main; {
	case t.agent != nil:
		t.wakeChains(id, waits, releasedBy, from)
	case s.awaits(id):
		t.keepArrival(id, waits-1)
		t.wait.endedBy(from)
		s.releaseByTimer(releasedBy)
	default:
		t.keepArrival(id, waits)
	}
}

// keepArrival remembers that a message has arrived, for the given number of later steps that depend on it.
func (t *task) keepArrival(id int64, waits int) {
	if waits > 0 {
		if t.arrived == nil {
			t.arrived = map[int64]int{}
		}
		t.arrived[id] = waits
	}
}

// takeArrival reports whether a message has arrived, and if so counts off one of the steps that depend on it.
func (t *task) takeArrival(id int64) bool {
	waits := t.arrived[id]
	if waits > 1 {
		t.arrived[id]--
	} else {
		delete(t.arrived, id)
	}
	return waits > 0
}

// finish returns when the task's last record was over, or none if the task has not finished.
func (t *task) finish() unit.Time {
	if t.main.state != finished || t.agent != nil && t.agent.unfinished > 0 {
		return none
	}
	return t.main.since
}

// core returns the index of the task's core on its host.
func (t *task) core() int32 { return t.job.coreOf[t.index] }
