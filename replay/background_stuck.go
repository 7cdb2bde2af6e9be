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
		s.isSilent = s.starvation != nil || s.isCutOff(now)
		return s.isSilent
	}
	// With nothing in flight, a job that has finished or is blocked stays so.
	for len(s.mayGoOn) > 0 && (s.mayGoOn[0].finish() != none || s.mayGoOn[0].blockedTasks() != nil) {
		s.mayGoOn = s.mayGoOn[1:]
	}
	return len(s.mayGoOn) == 0 && s.applications.running > 0
}

// leastSilence is the shortest time without an arrival after which the applications count as stuck.
const leastSilence = 100 * unit.Millisecond

// silentSince returns when a message of the applications was last issued or arrived, or if that is later, when the
// latest outage that has begun is over. The result may lie in the future. A link that stays down or lossy is waited
// for only until the routes have changed.
func (s *supervisor) silentSince(now unit.Time) unit.Time {
	since := max(s.applications.lastIssue, s.applications.lastArrival)
	for _, i := range s.impairments {
		switch {
		case i.Time > now || i.Kind == netmodel.LinkSlow:
		case i.Until == unit.MaxTime:
			since = max(since, i.Time.Plus(s.replay.config.Link.RerouteDelay))
		default:
			since = max(since, i.Settled)
		}
	}
	return since
}

// isCutOff reports whether a message of the applications is from or to a host that has lost all its links for good. It
// first lets the messages arrive that had passed the link, or that go over the scale-up network instead.
func (s *supervisor) isCutOff(now unit.Time) bool {
	a := s.applications
	patience := max(leastSilence, s.slowestRate.TimeFor(max(a.issued-a.delivered, 0)).Times(2))
	for at, messages := range a.atRisk {
		if messages > 0 && now-max(at, a.lastIssue, a.lastArrival) >= patience {
			return true
		}
	}
	return false
}

// findStarvation returns the report for applications whose messages do not get through, as under the strict priority of
// a background that fills a link, or nil. That takes a silence of a whole pass of each background job, which is also
// far longer than any share of a link or any run of timeouts would explain. Under replay.until the run has its end.
func (s *supervisor) findStarvation(now unit.Time) error {
	const leastShare, timeouts = 1000, 4096
	c, a := &s.replay.config, s.applications
	since := s.silentSince(now)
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
