package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// addEnergy fills in that of each port, for a run that ended then, and returns the total. A failed link draws nothing.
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
