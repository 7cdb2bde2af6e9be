package replay

import "github.com/vefkit/vefkit/netmodel/unit"

// An activity follows the tasks and messages of one repeating job, or of all applications, for the supervisor. Each
// thread notes what changes in a part of its own, and collect adds the parts up between windows. Jobs have none unless
// something repeats.
type activity struct {
	tally
	background *job // nil for the applications
	byThread   []threadTally
	// cutOffAt is the result of cutOffTimes, and nil for a background job. atRisk counts the messages in the network
	// that are from or to one of those hosts, by the time at which it is cut off.
	cutOffAt map[int]unit.Time
	atRisk   map[unit.Time]int
}

// A tally counts what is going on, or how that has changed.
type tally struct {
	running  int   // tasks that have not finished
	messages int64 // in the network, handshakes included
	leftOut  int64 // messages that a pass did not send
	// These say when a task last finished or issued a message, when anything last arrived, and when any data did.
	lastFinish, lastIssue, lastArrival, lastData unit.Time
	issued, delivered                            unit.Size // the payload
}

// A threadTally is one thread's part of an activity.
type threadTally struct {
	tally
	// sent and arrived hold the ids in the trace of the messages that nothing waits for, in a repeating job.
	sent, arrived []int64
	atRisk        map[unit.Time]int // the changes to activity.atRisk
	isListed      bool              // the activity is in the thread's list of those that have changed
	_             [64]byte          // padding against false sharing between threads
}

func newActivity(background *job, threads int) *activity {
	return &activity{background: background, byThread: make([]threadTally, threads), atRisk: map[unit.Time]int{}}
}

// collect takes in the threads' changes.
func (a *activity) collect() {
	for i := range a.byThread {
		t := &a.byThread[i]
		a.running, a.messages, a.leftOut = a.running+t.running, a.messages+t.messages, a.leftOut+t.leftOut
		a.lastFinish, a.lastArrival = max(a.lastFinish, t.lastFinish), max(a.lastArrival, t.lastArrival)
		a.lastData, a.delivered = max(a.lastData, t.lastData), a.delivered+t.delivered
		a.lastIssue, a.issued = max(a.lastIssue, t.lastIssue), a.issued+t.issued
		for _, id := range t.sent {
			a.background.repetition.countCopies(id, 1)
		}
		for _, id := range t.arrived {
			a.background.repetition.countCopies(id, -1)
		}
		for at, change := range t.atRisk {
			a.atRisk[at] += change
		}
		clear(t.atRisk)
		*t = threadTally{sent: t.sent[:0], arrived: t.arrived[:0], atRisk: t.atRisk}
	}
}

func (r *repetition) countCopies(id int64, change int) {
	r.copiesInFlight[id] += change
	if r.copiesInFlight[id] == 0 {
		delete(r.copiesInFlight, id)
	}
}

// changes returns the part of the job's activity that the task's thread may write, or nil if the job has none.
func (t *task) changes() *threadTally {
	a := t.job.activity
	if a == nil {
		return nil
	}
	part := &a.byThread[t.net.Thread()]
	if !part.isListed {
		part.isListed, t.thread.changed = true, append(t.thread.changed, a)
	}
	return part
}

// noteFinish counts the task as finished.
func (t *task) noteFinish() {
	if c := t.changes(); c != nil {
		c.running, c.lastFinish = c.running-1, max(c.lastFinish, t.net.Now())
	}
}

// noteSend counts a message or a handshake that the task's host is given for dstHost. bytes is the payload of a
// message that is issued now, and 0 for a CTS.
func (t *task) noteSend(bytes unit.Size, dstHost int) {
	if c := t.changes(); c != nil {
		c.messages, c.issued, c.lastIssue = c.messages+1, c.issued+bytes, max(c.lastIssue, t.net.Now())
		t.noteRisk(c, dstHost, 1)
	}
}

// noteArrival counts a message or a handshake that has been delivered to the task's host from srcHost.
func (t *task) noteArrival(srcHost int) {
	if c := t.changes(); c != nil {
		c.messages, c.lastArrival = c.messages-1, max(c.lastArrival, t.net.Now())
		t.noteRisk(c, srcHost, -1)
	}
}

// noteRisk counts a message between the task's host and another in or out, if a link event cuts off either for good.
func (t *task) noteRisk(c *threadTally, otherHost, change int) {
	cutOffAt := t.job.activity.cutOffAt
	if len(cutOffAt) == 0 || otherHost == t.job.hostOf[t.index] {
		return
	}
	for _, host := range [...]int{t.job.hostOf[t.index], otherHost} {
		if at, isCutOff := cutOffAt[host]; isCutOff {
			if c.atRisk == nil {
				c.atRisk = map[unit.Time]int{}
			}
			c.atRisk[at] += change
		}
	}
}

// noteData counts the data of a message that has arrived for the task.
func (t *task) noteData(id int64, bytes unit.Size, e *envelope) {
	c := t.changes()
	if c == nil {
		return
	}
	c.lastData, c.delivered = max(c.lastData, t.net.Now()), c.delivered+bytes
	if t.job.repetition != nil && e.tag == none && e.waits == 0 {
		id, _ = t.job.inTrace(false, id)
		c.arrived = append(c.arrived, id)
	}
}

// leavesOut reports whether the current pass does not send the step's message, and counts the message either way.
func (s *stepper) leavesOut() bool {
	r := s.job.repetition
	if r == nil || s.step.Waits > 0 {
		return false
	}
	id, c := s.step.ID-s.job.firstMessageID, s.changes()
	if r.leftOut[id] {
		c.leftOut++
		return true
	}
	c.sent = append(c.sent, id)
	return false
}
