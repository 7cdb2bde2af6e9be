package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file adds up the links' sleep and the energy that they drew; docs/energy.md gives the rules.

// An energySum adds up the energy of the ports, for a run that ended at end.
type energySum struct {
	end              unit.Time
	joules, relative float64
	links            int
}

// addEnergy fills in the sleep and energy of a port, and adds them to the sum. A failed link draws nothing.
func (n *Network) addEnergy(sum *energySum, p *model.Port) {
	c, window := &n.config.Energy, sum.end-n.config.Replay.Warmup
	p.Relative = 1
	if window <= 0 || n.Topology().Link(p.FromNode, p.FromPort).Failed {
		return
	}
	if n.linksSleep {
		p.Sleep = n.sleepUntil(&n.ports[p.ID], sum.end)
		p.Relative += (float64(p.Asleep)*(c.Asleep-1) + float64(p.Transition)*(c.Transition-1)) / float64(window)
	}
	p.Joules = p.Relative * float64(c.Power) / float64(unit.Watt) * float64(window) / float64(unit.Second)
	sum.joules, sum.relative, sum.links = sum.joules+p.Joules, sum.relative+p.Relative, sum.links+1
}

func (sum *energySum) total() model.Energy {
	if sum.links == 0 {
		return model.Energy{Relative: 1}
	}
	return model.Energy{Joules: sum.joules, Relative: sum.relative / float64(sum.links)}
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
