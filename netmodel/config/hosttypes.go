package config

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A HostType says how some hosts differ from the rest.
type HostType struct {
	Hosts []int
	Speed float64   // divides the times in the records of their tasks; auto, which is 1
	Rate  unit.Rate // of their links; auto, which leaves the links as they are
	Slots int       // auto, which is host.slots
}

const (
	maxHostTypes   = 1 << 12
	hostTypePrefix = "host.type."
)

func (t *HostType) settings(index int) []setting {
	prefix := fmt.Sprintf("%s%d.", hostTypePrefix, index)
	return []setting{
		numberList(prefix+"hosts", &t.Hosts).emptyAs("none"),
		factor(prefix+"speed", &t.Speed, 1e-6, 1e6).orAuto(),
		rate(prefix+"rate", &t.Rate).orAuto(),
		integer(prefix+"slots", &t.Slots, 1, maxSlots).orAuto(),
	}
}

// HostsFor returns the fewest hosts, counting from host 0, that have slots for the given tasks and include every host
// that has a type.
func (h *Host) HostsFor(tasks int) int {
	hosts, slots := 0, max(h.Slots, 1)
	for _, t := range h.Types {
		if len(t.Hosts) > 0 {
			hosts = max(hosts, slices.Max(t.Hosts)+1)
			tasks -= len(t.Hosts) * (cmp.Or(t.Slots, slots) - slots)
		}
	}
	return max(hosts, (tasks+slots-1)/slots)
}

// Each returns the slots and the speed of each host of a fabric. The number of hosts must include every host that has a
// type.
func (h *Host) Each(hosts int) (slots []int, speeds []float64) {
	slots, speeds = slices.Repeat([]int{h.Slots}, hosts), slices.Repeat([]float64{1}, hosts)
	for _, t := range h.Types {
		for _, host := range t.Hosts {
			slots[host], speeds[host] = cmp.Or(t.Slots, h.Slots), cmp.Or(t.Speed, 1)
		}
	}
	return slots, speeds
}
