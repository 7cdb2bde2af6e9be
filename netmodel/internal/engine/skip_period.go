package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file runs a frozen set by itself, looks for a period in which its state repeats, and jumps over whole periods.

// bringUp handles or skips all events of a frozen set before a time. The set stays frozen.
func (k *skipper) bringUp(set *flowSet, to unit.Time) {
	if to <= set.now {
		return
	}
	forecast := k.lastEvents
	k.lastEvents = len(set.events)
	k.swapCalendars(true)
	k.queueEvents(set)
	k.runAlone(set, min(set.filledAt, to))
	for k.findPeriod(set, to) {
		k.jump(set, to)
	}
	k.runAlone(set, to)
	k.takeEvents(set)
	k.swapCalendars(false)
	k.lastEvents = forecast
}

// swapCalendars exchanges the shards' calendars with the side calendars.
func (k *skipper) swapCalendars(runsAlone bool) {
	for i, s := range k.shards {
		s.calendar, k.sideCalendars[i], s.runsAlone = k.sideCalendars[i], s.calendar, runsAlone
	}
}

// queueEvents moves a set's events into the calendars, which must be empty.
func (k *skipper) queueEvents(set *flowSet) {
	for _, s := range k.shards {
		s.calendar.StartAt(set.now)
	}
	for _, e := range set.events {
		k.shards[k.net.shardOf[e.Node]].calendar.Add(e)
	}
}

// takeEvents is the reverse of queueEvents.
func (k *skipper) takeEvents(set *flowSet) {
	set.events = set.events[:0]
	for _, s := range k.shards {
		set.events = s.calendar.Drain(set.events)
	}
}

// runAlone handles the events of the set that is in the calendars, up to a time.
func (k *skipper) runAlone(set *flowSet, to unit.Time) {
	if set.now < to {
		k.countEvents(k.runAll(set.now, to))
		set.now = to
	}
}

// findPeriod runs a set until the pictures first and last show a period that fits at least once more before a time. It
// reports false if there is no time left for that, or the search would probably be in vain.
//
// It tries the set's last period first. After a search has failed, the next one waits until the set has twice as much
// time for it, or has run for several times as long.
func (k *skipper) findPeriod(set *flowSet, to unit.Time) bool {
	const failedSpansToWait = 8
	span := to - set.now
	if span < 2*set.failedSpan && to < set.searchAgainAt || span/3 < set.period {
		return false
	}
	if k.mayPicture(set, span) {
		k.takeFirst(set)
		k.runAlone(set, set.now+set.period)
		if k.repeats(set, to) || k.searchPeriod(set, to) {
			set.period, set.failedSpan = k.last.now-k.first.now, 0
			return true
		}
		k.stopWatching()
		set.failedSpan, set.searchAgainAt = span, to.Plus(span.Times(failedSpansToWait))
	}
	return false
}

// searchPeriod is findPeriod for a period of any length. It takes pictures at instants that follow the packets of one
// host, and compares each with an earlier one that it renews at ever longer distances, as in Brent's detection of
// cycles.
func (k *skipper) searchPeriod(set *flowSet, to unit.Time) bool {
	leastTime := 3 * set.members[0].out.link.FullTime
	for distance := 4; to-set.now > leastTime && k.mayPicture(set, to-set.now) && k.followHost(set, to); distance *= 4 {
		k.takeFirst(set)
		for range distance {
			if !k.followHost(set, k.first.now+(to-k.first.now)/2) {
				return false
			}
			if k.repeats(set, to) {
				return true
			}
		}
	}
	return false
}

// mayPicture reports whether two more pictures of a set are worth their cost, with so much time left to skip. The most
// that skipping can save is the hops that the set's ports can make in that time.
func (k *skipper) mayPicture(set *flowSet, span unit.Time) bool {
	atStake, size := float64(span/set.members[0].out.link.FullTime)*float64(len(set.outputs)), float64(set.size)
	switch {
	case atStake < 2*size: // even a period would not repay them
		return false
	case set.now < set.steadyUntil, atStake >= 8*size:
		return true
	}
	return k.canAfford(2 * set.size)
}

// followHost runs a set until a fixed time after a packet has left the host of its first member, so that a period of
// the set is also one of these instants. It reports false if that is after a limit.
func (k *skipper) followHost(set *flowSet, limit unit.Time) bool {
	o, lag := set.members[0].out, k.net.ReactionTime()
	for o.freeAt+lag <= set.now {
		start := max(k.nextStart(), set.now)
		if start >= limit {
			return false
		}
		k.runAlone(set, min(k.endOfWindow(start), limit))
	}
	if o.freeAt+lag > limit {
		return false
	}
	k.runAlone(set, o.freeAt+lag)
	k.spend(1)
	return true
}

// takeFirst takes the picture that starts a period, and has the shards note what the pictures cannot show.
func (k *skipper) takeFirst(set *flowSet) {
	for _, s := range k.shards {
		s.isWatched, s.votes = true, s.votes[:0]
	}
	k.first.take(k, set, nil)
}

func (k *skipper) stopWatching() {
	for _, s := range k.shards {
		s.isWatched = false
	}
}

// repeats takes the picture that ends a period, and reports whether that period is sure to repeat before a time.
func (k *skipper) repeats(set *flowSet, to unit.Time) bool {
	return k.last.take(k, set, &k.first) && k.periodsBefore(to) > 0
}

// periodsBefore returns how often the period between the pictures fits before a time, and before the set's next RTO
// timer.
func (k *skipper) periodsBefore(to unit.Time) int64 {
	return int64((min(to, k.last.firstFixedEvent) - k.last.now) / (k.last.now - k.first.now))
}

// jump moves a set on by as many of the period that was just found as fit before a time.
func (k *skipper) jump(set *flowSet, to unit.Time) {
	periods := k.periodsBefore(to)
	k.stopWatching()
	k.takeEvents(set)
	set.steadyUntil = k.last.steadyUntil(&k.first)
	by := k.last.repeat(&k.first, periods)
	for i := range set.events {
		if e := &set.events[i]; !isFixedEvent(e) {
			e.At += by
		}
	}
	set.now += by
	k.queueEvents(set)
	for _, s := range k.shards {
		repeatVotes(s.votes, periods)
	}
	k.earn(periods, k.last.handled-k.first.handled)
	kind := linksSkipped
	if k.census.byNode {
		kind = nodesSkipped
	}
	k.shards[0].shortcuts[kind]++
	if len(set.members) > 1 {
		k.shards[0].shortcuts[severalFlowsSkipped]++
	}
}

// isFixedEvent reports whether an event is an RTO timer. That stays where it is while the deadline moves on.
func isFixedEvent(e *sim.Event) bool {
	return e.Kind() == hostTimerEvent && hostTimerOwner(e.Port()) == transportOwner && e.Lane() == rtoTimer
}
