package replay

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file finds applications that will never end, beside which the background jobs would repeat for ever.

// areApplicationsStuck reports whether one of their messages can never arrive, the background starves them, or all that
// are left are deadlocked.
func (s *supervisor) areApplicationsStuck(now unit.Time) bool {
	isApplications := func(d *netmodel.Delivery) bool { return s.replay.jobs[d.Job].role == application }
	if slices.ContainsFunc(s.replay.network.Undeliverable(), isApplications) {
		return true
	}
	if s.applications.messages > 0 {
		s.starvation = s.findStarvation(now)
		return s.starvation != nil
	}
	// With nothing in flight, a job that has finished or is blocked stays so.
	for len(s.mayGoOn) > 0 && (s.mayGoOn[0].finish() != none || s.mayGoOn[0].blockedTasks() != nil) {
		s.mayGoOn = s.mayGoOn[1:]
	}
	return len(s.mayGoOn) == 0 && s.applications.running > 0
}

// findStarvation returns the report for applications whose messages do not get through, as under the strict priority of
// a background that fills a link, or nil. That takes a silence of a whole pass of each background job, which is also
// far longer than any share of a link or any run of timeouts would explain. Under replay.until the run has its end.
func (s *supervisor) findStarvation(now unit.Time) error {
	const leastSilence, leastShare, timeouts = 100 * unit.Millisecond, 1000, 4096
	c, a := &s.replay.config, s.applications
	since := max(a.lastIssue, a.lastArrival)
	if c.Replay.Until != 0 || now-since < leastSilence {
		return nil
	}
	transfer := s.slowestRate.TimeFor(max(a.issued-a.delivered, 0))
	patience := transfer.Times(leastShare).Plus(max(c.Transport.Timeout, 0).Times(timeouts))
	hasNoSilentPass := func(j *job) bool { return j.repetition.passBefore < since }
	if now-since < patience || slices.ContainsFunc(s.waiting, hasNoSilentPass) {
		return nil
	}
	return fmt.Errorf("undelivered: no message of the applications has arrived for %s, while the background went on\n"+
		"it starves them: lower its load or its priority, or set replay.until to go on regardless",
		(now - since).Rounded())
}
