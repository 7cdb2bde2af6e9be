package record

import (
	"maps"
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// A displacement finds the ports whose usual traffic had to go another way while their link was out of use. Only those
// can be the cause of congestion on the remaining links. That takes the healthy fabric's routes, which the analysis of
// a run folder does not have.
type displacement struct {
	fabric    *netmodel.Fabric
	undecided map[int][]netmodel.Impairment // by port: its outages, until a message is found to have been displaced
	found     map[int]bool
	routes    map[[2]int][]int // by pair of hosts: the ports of its usual route that have outages
}

// maxKeptRoutes bounds the memory of displacement.routes.
const maxKeptRoutes = 1 << 18

func newDisplacement(f *netmodel.Fabric, histories []netmodel.LinkHistory) *displacement {
	d := &displacement{f, map[int][]netmodel.Impairment{}, map[int]bool{}, map[[2]int][]int{}}
	for _, h := range histories {
		for _, i := range h.Impairments(unit.MaxTime) {
			for _, port := range h.Ports {
				switch {
				case i.Kind != netmodel.LinkDown:
				case f.HasSeveralPaths(): // any flow might have taken the port
					d.found[port] = true
				default:
					d.undecided[port] = append(d.undecided[port], i)
				}
			}
		}
	}
	return d
}

func (d *displacement) addMessage(m *replay.Message) {
	if len(d.undecided) == 0 || m.SrcHost == m.DstHost {
		return
	}
	isMet := func(i netmodel.Impairment) bool { return m.Issue < i.Settled && (m.Finish < 0 || m.Finish > i.Time) }
	for _, port := range d.portsWithOutages(m.SrcHost, m.DstHost) {
		if slices.ContainsFunc(d.undecided[port], isMet) {
			d.found[port] = true
			delete(d.undecided, port)
		}
	}
}

func (d *displacement) portsWithOutages(src, dst int) []int {
	ports, isKnown := d.routes[[2]int{src, dst}]
	if isKnown {
		return ports
	}
	for _, step := range d.fabric.Route(src, dst).Steps {
		if d.undecided[step.Port] != nil {
			ports = append(ports, step.Port)
		}
	}
	if len(d.routes) < maxKeptRoutes {
		d.routes[[2]int{src, dst}] = ports
	}
	return ports
}

// ports returns the IDs of the ports whose traffic was displaced, in order.
func (d *displacement) ports() []int { return slices.Sorted(maps.Keys(d.found)) }
