package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file computes, before the run, the routes that the fabric changes to after links have gone down or come up.

// Reroutes holds the routings that a run goes through.
type Reroutes struct {
	// Routings has one for each set of links that are down at some time. The first is for none, and is Config.Routes.
	Routings []*topology.Routing
	// Changes says when which of them takes over, in the order of time.
	Changes []Reroute
}

// A Reroute is the moment at which all switches change their routes.
type Reroute struct {
	At      unit.Time
	Routing int // an index into Reroutes.Routings
}

// At returns the index of the routing that holds at a time.
func (r *Reroutes) At(t unit.Time) int {
	if n := sort.Search(len(r.Changes), func(i int) bool { return r.Changes[i].At > t }); n > 0 {
		return r.Changes[n-1].Routing
	}
	return 0
}

// IsRoutedAround reports whether the routes change when a link is down. They cannot for a host's only link.
func (h *LinkHistory) IsRoutedAround(g *topology.Graph) bool {
	return h.Node >= g.Hosts() || g.Ports(h.Node) > 1
}

// findReroutes routes the graph without each set of links that are down together. The routes are those that
// topology.failed_links would give, and they take over link.reroute_delay after the event.
func (c *Config) findReroutes() error {
	g := c.Routes.Graph()
	var times []unit.Time
	histories := slices.DeleteFunc(slices.Clone(c.links.histories), func(h *LinkHistory) bool {
		return !h.IsRoutedAround(g)
	})
	for _, h := range histories {
		for i, s := range h.States[1:] {
			if s.IsNoticed() != h.States[i].IsNoticed() {
				times = append(times, s.From)
			}
		}
	}
	slices.Sort(times)
	c.Reroutes = Reroutes{Routings: []*topology.Routing{c.Routes}}
	indexOf := map[string]int{fmt.Sprint([][2]int(nil)): 0} // by the list of links that are down
	for _, at := range slices.Compact(times) {
		var down [][2]int
		for _, h := range histories {
			if h.At(at).IsNoticed() {
				down = append(down, [2]int{h.Node, h.Port})
			}
		}
		index, isKnown := indexOf[fmt.Sprint(down)]
		if !isKnown {
			routes, _, err := topology.NewRouting(g.Without(down), c.routingOptions())
			if err != nil {
				return fmt.Errorf("with the links that link.event has down at %v, %w", at, err)
			}
			index = len(c.Reroutes.Routings)
			indexOf[fmt.Sprint(down)], c.Reroutes.Routings = index, append(c.Reroutes.Routings, routes)
		}
		c.Reroutes.Changes = append(c.Reroutes.Changes, Reroute{min(at+c.Link.RerouteDelay, unit.MaxTime), index})
	}
	return nil
}

// NeededLayers returns how many layers keep each of the run's routings free of deadlock.
func (c *Config) NeededLayers() int {
	neededBy := func(r *topology.Routing) int {
		_, needed := r.Layers()
		return needed
	}
	return neededBy(slices.MaxFunc(c.Reroutes.Routings, func(a, b *topology.Routing) int {
		return cmp.Compare(neededBy(a), neededBy(b))
	}))
}
