package shape

import (
	"cmp"
	"math"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
)

func init() {
	Kinds.Add("rail-optimised", rails(true, topology.RailOptimised))
	Kinds.Add("rail-only", rails(false, topology.RailOnly))
}

// usualRails is what server.gpus=auto gives a fabric of rails: the GPUs of an HGX or DGX server.
const usualRails = 8

// rails returns the row of a tree whose leaves each have one host of a server. areJoined means that spines join the
// rails.
func rails(areJoined bool, build func(topology.RailSizes) (*topology.Graph, error)) Kind {
	fit := func(t *config.Topology, need Need, refuse schema.Report) { deriveRails(t, need, areJoined, refuse) }
	k := tree(fit, nil)
	k.ServerGPUs, k.HasSeparateRails = usualRails, !areJoined
	k.load = func(t *config.Topology, need Need) (*topology.Graph, []string, error) {
		g, err := build(topology.RailSizes{
			Rails: need.Server, Servers: t.HostsPerLeaf, Segments: t.Segments, Levels: t.Levels,
			Uplinks: uplinks(t, t.HostsPerLeaf), Radix: t.Radix,
		})
		return g, nil, explain(t, err)
	}
	return k
}

// deriveRails takes switches of usualRadix ports, unless three levels of those cannot hold the hosts. A job that fits
// in one segment gets leaves of just its size, and a larger one gets whole segments.
func deriveRails(t *config.Topology, need Need, areJoined bool, refuse schema.Report) {
	leavesPerSegment, leastLevels := 1, 1 // of one tree
	if areJoined {
		leavesPerSegment = need.Server
	}
	if areJoined || t.Oversubscription != 0 {
		leastLevels = 2
	}
	refuse(t.Radix%2 != 0, "topology.radix is %d, but must be even: half of a switch's ports lead up", t.Radix)
	refuse(t.Levels > usualLevels, "topology.levels is %d, but rails have at most %d: lower it, and raise "+
		"topology.radix if the hosts do not fit", t.Levels, usualLevels)
	if t.Radix == 0 {
		t.Radix = usualRadix
		for t.Radix < topology.MaxSwitchPorts && !railsFit(t, need, leavesPerSegment) {
			t.Radix *= 2
		}
	}
	servers := need.Hosts / need.Server
	if t.Levels == 0 && leastLevels == 1 && t.Segments <= 1 && servers <= cmp.Or(t.HostsPerLeaf, t.Radix) {
		t.Levels = 1
	}
	if t.Levels == 1 {
		schema.Derive(&t.HostsPerLeaf, min(servers, t.Radix))
		schema.Derive(&t.Segments, 1)
	}
	schema.Derive(&t.HostsPerLeaf, serversPerSegment(t, need))
	schema.Derive(&t.Oversubscription, 1)
	deriveSegments(t, need, leavesPerSegment)

	refuse(t.Levels == 1 && t.Segments*leavesPerSegment > 1,
		"topology.levels is 1, which leaves no spines to join the %d leaves: raise it, or set it to auto",
		t.Segments*leavesPerSegment)
	refuse(t.Levels == 1 && t.Oversubscription > 1,
		"topology.oversubscription needs up links, and rails of one level have none: raise topology.levels")
	refuse(!t.CanTaper(t.HostsPerLeaf), "topology.oversubscription is %v, but must divide a leaf's %d hosts into a "+
		"whole number of up links: change it or topology.hosts_per_leaf", t.Oversubscription, t.HostsPerLeaf)
	refuse(leafPorts(t) > t.Radix, "a leaf needs %d ports for its %d hosts and its up links, but topology.radix is "+
		"%d: raise that, or lower topology.hosts_per_leaf", leafPorts(t), t.HostsPerLeaf, t.Radix)
}

// railsFit reports whether switches of topology.radix ports can hold the hosts, and a leaf of the size that is given.
func railsFit(t *config.Topology, need Need, leavesPerSegment int) bool {
	half := float64(t.Radix / 2)
	mostHosts := float64(t.Radix) * math.Pow(half, float64(cmp.Or(t.Levels, usualLevels)-1))
	if t.Levels != 1 && t.HostsPerLeaf != 0 {
		mostHosts *= float64(t.HostsPerLeaf) / half
	}
	return leafPorts(t) <= t.Radix && mostHosts >= float64(need.Hosts/need.Server*leavesPerSegment)
}

func leafPorts(t *config.Topology) int {
	if t.Levels == 1 {
		return t.HostsPerLeaf
	}
	return t.HostsPerLeaf + uplinks(t, t.HostsPerLeaf)
}

// serversPerSegment returns at most half a switch's ports, unless the oversubscription divides only a larger leaf.
// A segment has whole scale-up domains if one fits.
func serversPerSegment(t *config.Topology, need Need) int {
	half, step := t.Radix/2, need.Domain/need.Server
	if step > half {
		step = 1
	}
	servers := min(need.Hosts/need.Server, half/step*step)
	// A ratio that is given is usually compared with others, so 1, 2 and 4 get the same leaves, as in a fat tree.
	if even := roundUp(servers, lcm(step, config.TaperedRadixStep/2)); t.Oversubscription != 0 && even <= half {
		servers = even
	}
	for larger := servers; larger < t.Radix; larger += step {
		if t.CanTaper(larger) {
			return larger
		}
	}
	return servers
}

// deriveSegments fills in topology.segments and topology.levels. Three levels get whole pods.
func deriveSegments(t *config.Topology, need Need, leavesPerSegment int) {
	segmentHosts := t.HostsPerLeaf * need.Server
	step := lcm(segmentHosts, need.Domain) / segmentHosts
	segments := cmp.Or(t.Segments, roundUp((need.Hosts+segmentHosts-1)/segmentHosts, step))
	if segments*leavesPerSegment <= t.Radix {
		schema.Derive(&t.Levels, 2)
	}
	schema.Derive(&t.Levels, 3)
	if perPod := max(t.Radix/2/leavesPerSegment, 1); t.Levels == 3 && segments > perPod {
		segments = roundUp(segments, lcm(step, perPod))
	}
	schema.Derive(&t.Segments, segments)
}
