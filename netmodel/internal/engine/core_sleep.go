package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file puts idle links into low-power mode, and delays the packet that wakes one. observe_energy.go turns the
// sleep into energy.

// A sleepState is a port's history of sleep. Sleep takes no events and is computed lazily: the next packet derives it
// from the idle gap.
type sleepState struct {
	// The last period of sleep: when the link began to fall asleep, when it began to wake, and when it was awake again.
	// All are 0 before the first.
	idleEnd, wakeStart, wakeEnd unit.Time
	// earlier adds up the periods before that one, less all sleep before the measured window.
	earlier model.Sleep
}

// wake returns when a port can start a packet that is ready now, which is later if the link has gone to sleep. It keeps
// the port busy until then. A link that is falling asleep must finish doing so before it wakes.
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
