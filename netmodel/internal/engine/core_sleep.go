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
