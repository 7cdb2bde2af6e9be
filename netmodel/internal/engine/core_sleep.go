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
	c, z := &s.net.config.Energy, &o.extra.sleep
	if now-o.freeAt <= c.Idle {
		return now
	}
	z.earlier = s.net.addSleepPeriod(z.earlier, z.idleEnd, z.wakeStart, sim.Never)
	z.earlier.Wakeups++
	z.idleEnd = o.freeAt + c.Idle
	z.wakeStart = max(now, z.idleEnd+c.SleepTime)
	z.wakeEnd = z.wakeStart + c.WakeTime
	o.endStall(now)
	o.freeAt = z.wakeEnd
	return z.wakeEnd
}

// addSleepPeriod adds the part of a nap that lies before end.
func (n *Network) addSleepPeriod(sum model.Sleep, began, roused, end unit.Time) model.Sleep {
	if roused == 0 {
		return sum
	}
	c := &n.config.Energy
	asleep := max(min(roused, end)-began-c.SleepTime, 0)
	sum.Asleep += asleep
	sum.Transition += max(min(roused+c.WakeTime, end)-began, 0) - asleep
	return sum
}

// sleepUntil returns a port's counts up to a time at which nothing later has happened yet.
func (n *Network) sleepUntil(o *port, end unit.Time) model.Sleep {
	z := &o.extra.sleep
	return n.addSleepPeriod(n.addSleepPeriod(z.earlier, z.idleEnd, z.wakeStart, end), o.freeAt+n.config.Energy.Idle, end, end)
}

// forgetSleep starts the measured window.
func (n *Network) forgetSleep(now unit.Time) {
	for i := 0; n.linksSleep && i < len(n.ports); i++ {
		sum, z := n.sleepUntil(&n.ports[i], now), &n.ports[i].extra.sleep
		z.earlier = model.Sleep{Asleep: z.earlier.Asleep - sum.Asleep, Transition: z.earlier.Transition - sum.Transition}
	}
}
