package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file adds up the links' sleep and the energy that they drew; docs/energy.md gives the rules.

// addEnergy fills in the sleep and energy of each port, for a run that ended at end, and returns the total. A failed
// link draws nothing.
func (n *Network) addEnergy(ports []model.Port, end unit.Time) model.Energy {
	c, window := &n.config.Energy, end-n.config.Replay.Warmup
	total, links := model.Energy{Relative: 1}, 0
	var relative float64
	for i := range ports {
		p := &ports[i]
		p.Relative = 1
		if window <= 0 || n.Topology().Link(p.FromNode, p.FromPort).Failed {
			continue
		}
		if n.linksSleep {
			p.Sleep = n.sleepUntil(&n.ports[i], end)
			p.Relative += (float64(p.Asleep)*(c.Asleep-1) + float64(p.Transition)*(c.Transition-1)) / float64(window)
		}
		p.Joules = p.Relative * float64(c.Power) / float64(unit.Watt) * float64(window) / float64(unit.Second)
		total.Joules, relative, links = total.Joules+p.Joules, relative+p.Relative, links+1
	}
	if links > 0 {
		total.Relative = relative / float64(links)
	}
	return total
}

// addSleepPeriod adds to sum the part before end of one period of sleep, in which a link began to fall asleep at
// idleEnd and to wake at wakeStart. A wakeStart of 0 means that there was no such period.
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

// sleepUntil returns a port's sleep up to end, including a period that no packet has ended yet. The run must not have
// gone past end.
func (n *Network) sleepUntil(o *port, end unit.Time) model.Sleep {
	state := &o.extra.sleep
	ended := n.addSleepPeriod(state.earlier, state.idleEnd, state.wakeStart, end)
	return n.addSleepPeriod(ended, o.freeAt+n.config.Energy.Idle, end, end)
}

// forgetSleep starts the measured window now, by subtracting from each port all its sleep so far.
func (n *Network) forgetSleep(now unit.Time) {
	for i := 0; n.linksSleep && i < len(n.ports); i++ {
		sum, state := n.sleepUntil(&n.ports[i], now), &n.ports[i].extra.sleep
		state.earlier = model.Sleep{
			Asleep: state.earlier.Asleep - sum.Asleep, Transition: state.earlier.Transition - sum.Transition,
		}
	}
}
