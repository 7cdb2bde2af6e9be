package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file is the scheduler that skips steady state, without changing a result.
//
// Long messages that share no link with anything else form a flowSet, which skip_census.go finds. Nothing outside can
// tell when such a set is simulated, so it is frozen: its events leave the calendar. It is brought up to date only when
// that matters: for a serial step, before one of its messages ends, or when other traffic is about to reach it, as
// skip_disturbance.go detects. By then it is known how far the set must go. If its state repeats on the way, whole
// periods are added to its times and counts in one step; see skip_period.go and skip_picture.go.

const (
	// The search for steady state is paid for from funds, which are counted in events. It gets one part in
	// simulatedShare of the events that are simulated, and one in skippedShare of those that it saves.
	simulatedShare, skippedShare = 128, 2
	// These bound the funds, and so what past gains can pay for once the traffic has changed.
	baseFunds, fundsPerPort = 1 << 20, 64
	// manySets is how many frozen sets have enough events between them to keep several threads busy.
	manySets = 32
	// smallCost is the most that may be spent on pictures at once without having been saved up.
	smallCost = 256
)

// A skipper is the scheduler of a fabric that canSkip.
type skipper struct {
	*windows
	reached          unit.Time // everything before this has happened, outside the frozen sets
	funds, mostFunds int       // in parts of simulatedShare of an event

	census census
	// sets holds the frozen sets, and free entries. owners has, for each resource, the index of the set that has frozen
	// it, or 0. A resource is a node if Network.skipsByNode, and otherwise the link that leaves a port.
	sets     []*flowSet
	freeSets []int32
	owners   []int32
	frozen   int // how many sets are frozen
	// horizons has an event at each frozen set's horizon, whose Node is the set's index and Cargo its generation. It
	// also has those of sets that have thawed since.
	horizons sim.Heap

	sideCalendars []*sim.Calendar // by shard: these take the place of the calendars while one set runs alone
	first, last   picture         // at the start and the end of what may be a period
	handled       int             // the events of the current advance
}

// canSkip reports whether a picture covers all the state of this fabric, and every flow has one path.
func (n *Network) canSkip() bool {
	b := &n.behaviour
	return !n.reorders && !n.dynamicVLs && !n.scheduled && !n.startsSpecially && !n.logsHops && !n.drop.hasState &&
		n.isolation.newSwitch == nil && n.config.InputSpeedup() == 0 && !n.config.LinksLose() && !n.hasRegions &&
		n.measured.monitor == nil && n.recovery != uetRecovery &&
		(b.MayRest || b.NewSender == nil && b.NewReceiver == nil)
}

// skipsByNode reports whether flows affect each other as soon as they share a node, and not only a link. They do
// through a switch's shared buffer and its random numbers, and through a host's ACKs and its bus.
func (n *Network) skipsByNode() bool { return !n.creditOnly || n.nodes[0].host.bus != nil }

// newSkipper returns a skipper over the windows of a network that has been started.
func newSkipper(w *windows) *skipper {
	n := w.net
	k := &skipper{windows: w, sets: []*flowSet{nil}, owners: make([]int32, len(n.ports))}
	k.mostFunds = (baseFunds + fundsPerPort*len(n.ports)) * simulatedShare
	k.census = census{skipper: k, byNode: n.skipsByNode(), leastTime: n.ports[0].link.FullTime.Times(leastPackets)}
	for _, s := range n.shards {
		s.skipper, s.longMessage = k, 2*n.config.Packet.MTU
		k.sideCalendars = append(k.sideCalendars, sim.NewCalendar(n.ReactionTime()))
	}
	return k
}

func (k *skipper) next(bound unit.Time) unit.Time {
	next := k.windows.next(bound)
	for i := 1; i < len(k.sets) && k.frozen > 0 && next >= bound; i++ {
		if set := k.sets[i]; set.isFrozen {
			next = min(next, set.nextEvent())
		}
	}
	return next
}

func (k *skipper) onlyCreditsLeft() bool { return k.frozen == 0 && k.windows.onlyCreditsLeft() }

func (k *skipper) advance(limit unit.Time) (reached unit.Time, events int) {
	// A window that some shard has put off must be finished first, since the others are at its end already.
	k.handled = 0
	for isPutOff := false; isPutOff || k.handled < k.advanceEvents; {
		start := min(max(k.nextStart(), k.reached), limit)
		end := min(k.endOfWindow(start), limit)
		if set := k.firstToThaw(); set != nil && set.horizon < end {
			k.reached = max(k.reached, min(start, set.horizon))
			k.reachHorizon(set, k.reached)
			continue
		}
		if start == limit {
			k.stopAt(limit)
			break
		}
		k.runWindow(start, end)
		k.countEvents(k.lastEvents)
		isPutOff = k.frozen > 0 && k.thawDisturbed(start)
		if isPutOff {
			continue
		}
		k.reached = end
		if k.net.supervisor != nil {
			limit = min(limit, k.net.nextSupervision())
		}
		if k.census.isDue(end) {
			k.deliverMail(end)
			k.census.take(end, limit)
		}
	}
	k.deliverMail(k.reached)
	return k.reached, k.handled
}

// stopAt ends an advance that has no event left before its limit.
func (k *skipper) stopAt(limit unit.Time) {
	if k.frozen > 0 {
		k.reached = limit
		k.catchUp(limit)
	}
	// Frozen sets run one after another. If there are many, those that do not repeat are better off in the windows.
	for i := 1; i < len(k.sets) && k.workers != nil && k.frozen >= manySets; i++ {
		if set := k.sets[i]; set.isFrozen && set.steadyUntil < limit {
			k.thaw(set, limit)
		}
	}
}

func (k *skipper) catchUp(now unit.Time) {
	k.deliverMail(now)
	for i := 1; i < len(k.sets) && k.frozen > 0; i++ {
		if set := k.sets[i]; set.isFrozen {
			k.bringUp(set, now)
		}
	}
}

// firstToThaw returns the frozen set with the earliest horizon, or nil.
func (k *skipper) firstToThaw() *flowSet {
	for ; len(k.horizons) > 0; k.horizons.Pop() {
		if set := k.sets[k.horizons[0].Node]; set.isFrozen && set.generation == k.horizons[0].Cargo {
			return set
		}
	}
	return nil
}

// newSet returns an empty set that is not frozen.
func (k *skipper) newSet() *flowSet {
	if len(k.freeSets) == 0 {
		k.freeSets, k.sets = append(k.freeSets, int32(len(k.sets))), append(k.sets, &flowSet{index: int32(len(k.sets))})
	}
	set := k.sets[k.freeSets[len(k.freeSets)-1]]
	k.freeSets = k.freeSets[:len(k.freeSets)-1]
	set.reset()
	return set
}

// freeze marks the resources of a set whose events have left the calendars.
func (k *skipper) freeze(set *flowSet) {
	for _, resource := range set.resources {
		k.owners[resource] = set.index
	}
	set.isFrozen = true
	k.setHorizon(set, set.findHorizon())
	k.frozen++
}

// setHorizon gives a set a new horizon, and makes its former entry in horizons stale.
func (k *skipper) setHorizon(set *flowSet, horizon unit.Time) {
	set.horizon = horizon
	set.generation++
	k.horizons.Push(sim.Event{At: horizon, Node: uint32(set.index), Cargo: set.generation})
}

// reachHorizon brings a set up to a time close to its horizon. The set stays frozen if its members turn out to have
// long to go still, since they were slower than they might have been.
func (k *skipper) reachHorizon(set *flowSet, now unit.Time) {
	k.deliverMail(now)
	k.bringUp(set, now)
	horizon := set.findHorizon()
	if horizon-set.horizon >= k.census.leastTime && len(set.events) > 0 && (k.funds >= 0 || set.steadyUntil > now) {
		k.setHorizon(set, horizon)
	} else {
		k.thaw(set, now)
	}
}

// thaw brings a frozen set up to a time, and gives its events back to the calendars.
func (k *skipper) thaw(set *flowSet, now unit.Time) {
	k.deliverMail(now)
	k.bringUp(set, now)
	for _, e := range set.events {
		k.net.nodes[e.Node].shard.calendar.Add(e)
	}
	for _, resource := range set.resources {
		k.owners[resource] = 0
	}
	for _, member := range set.members {
		member.host.noteLongMessage(member.unsent())
	}
	set.isFrozen, k.freeSets = false, append(k.freeSets, set.index)
	k.frozen--
	k.handled++
}

// thawDisturbed thaws the sets for which some shard has put off the window that has just started, and reports whether
// there were any. That window must then be run again.
func (k *skipper) thawDisturbed(start unit.Time) (isPutOff bool) {
	for _, s := range k.shards {
		for _, index := range s.disturbedSets {
			if set := k.sets[index]; set.isFrozen {
				k.thaw(set, start)
				s.shortcuts[setDisturbed]++
			}
			isPutOff = true
		}
		s.disturbedSets = s.disturbedSets[:0]
	}
	return isPutOff
}

// countEvents counts events that have been handled.
func (k *skipper) countEvents(events int) {
	k.handled, k.funds = k.handled+events, min(k.funds+events, k.mostFunds)
}

// spend pays for work that takes as long as so many events. A debt stops the censuses until it is repaid, which is
// slow. So it is never more than one payment: sets that are frozen already have a back-off of their own.
func (k *skipper) spend(events int) {
	cost := events * simulatedShare
	k.funds = min(k.funds, max(k.funds, 0)-cost)
}

// canAfford reports whether the funds allow work that takes as long as so many events.
func (k *skipper) canAfford(events int) bool {
	return events <= smallCost || k.funds >= events*simulatedShare
}

// earn credits the funds with events that were skipped.
func (k *skipper) earn(periods int64, eventsInPeriod int) {
	saved := float64(periods) * float64(eventsInPeriod) / skippedShare * simulatedShare
	k.funds = int(min(float64(k.funds)+saved, float64(k.mostFunds)))
}
