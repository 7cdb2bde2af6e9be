package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A sleepState is a port's history of sleep. It takes no events: a packet that finds its link
// idle for long enough works out the nap afterwards.
type sleepState struct {
	// The last nap: when it began, when the waking did, and when that ended. All are 0 before the first.
	idleEnd, wakeStart, wakeEnd unit.Time
	// earlier holds the naps before that, less all that came before the measured window.
	earlier model.Sleep
}

// wake returns when a port that is free now can start a packet, and keeps it from starting another before.
func (s *shard) wake(o *port, now unit.Time) unit.Time {
	c, state := &s.net.config.Energy, &o.extra.sleep
	if now-o.freeAt <= c.Idle {
		return now
	}
	state.earlier = s.net.addSleepPeriod(state.earlier, state.idleEnd, state.wakeStart, sim.Never)
	state.earlier.Wakeups++
	state.idleEnd = o.freeAt + c.Idle
	state.wakeStart = max(now, state.idleEnd+c.SleepTime)
	state.wakeEnd = state.wakeStart + c.WakeTime
	o.endStall(now)
	o.freeAt = state.wakeEnd
	return state.wakeEnd
}

// addSleepPeriod adds the part of a nap that lies before end.
func (n *Network) addSleepPeriod(sum model.Sleep, idleEnd, wakeStart, end unit.Time) model.Sleep {
	if wakeStart == 0 {
		return sum
	}
	c := &n.config.Energy
	asleep := max(min(wakeStart, end)-idleEnd-c.SleepTime, 0)
	sum.Asleep += asleep
	sum.Transition += max(min(wakeStart+c.WakeTime, end)-idleEnd, 0) - asleep
	return sum
}

// sleepUntil returns a port's counts up to a time at which nothing later has happened yet.
func (n *Network) sleepUntil(o *port, end unit.Time) model.Sleep {
	state := &o.extra.sleep
	return n.addSleepPeriod(n.addSleepPeriod(state.earlier, state.idleEnd, state.wakeStart, end), o.freeAt+n.config.Energy.Idle, end, end)
}

// forgetSleep starts the measured window.
func (n *Network) forgetSleep(now unit.Time) {
	for i := 0; n.linksSleep && i < len(n.ports); i++ {
		sum, state := n.sleepUntil(&n.ports[i], now), &n.ports[i].extra.sleep
		state.earlier = model.Sleep{Asleep: state.earlier.Asleep - sum.Asleep, Transition: state.earlier.Transition - sum.Transition}
	}
}
