package traffic

import (
	"cmp"
	"fmt"

	"github.com/vefkit/vefkit/workloads/internal/script"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
)

// flows has every host start flows to others, in open loop.
type flows struct {
	env   *Env
	sizes *sizes.Distribution
	open  openLoop
	skew  float64

	rackSize, podSize   int
	rackShare, podShare float64
}

func (g *flows) Declare(e *Env) {
	g.env = e
	e.declareSizes(&g.sizes, "web-search", "the flows' sizes", "sizes", "size")
	g.open.declare(e, "0.3", "the share of its link that each host offers")
	e.Count(&g.rackSize, "rack-size", "", 1, MaxHosts, "the consecutive hosts in a rack")
	e.Share(&g.rackShare, "rack-share", "", "the flows that stay in their rack")
	e.Count(&g.podSize, "pod-size", "", 1, MaxHosts, "the consecutive hosts in a pod")
	e.Share(&g.podShare, "pod-share", "", "the flows that stay in their pod but leave their rack")
	declareSkew(e, &g.skew, "destinations")
	e.declareTables()
}

func (g *flows) Prepare() (plan Plan, err error) {
	e := g.env
	if err := cmp.Or(e.needTwoHosts(), g.open.check(e), g.checkLocality()); err != nil {
		return plan, err
	}
	plan, err = g.open.plan(e, e.Hosts, g.sizes, 1)
	plan.About = fmt.Sprintf("open loop, %s arrivals", g.open.arrivals.process)
	return plan, err
}

func (g *flows) checkLocality() error {
	e := g.env
	for _, level := range []string{"rack", "pod"} {
		if e.Given(level+"-size") != e.Given(level+"-share") {
			return e.Errorf("{" + level + "-size} and {" + level + "-share} go together: give both")
		}
	}
	// A level that is not given holds nothing but the one below.
	g.rackSize = max(g.rackSize, 1)
	g.podSize = cmp.Or(g.podSize, g.rackSize)
	rest := 1 - g.rackShare - g.podShare
	const rounding = 1e-9
	switch {
	case e.Hosts%g.podSize != 0 || g.podSize%g.rackSize != 0:
		return e.Errorf("%d hosts do not fill whole racks and pods: "+
			"{rack-size} must divide {pod-size}, and both must divide {hosts}", e.Hosts)
	case !inBlocks(e.HostList, g.rackSize) || !inBlocks(e.HostList, g.podSize):
		return e.Errorf("{hosts} does not list whole racks and pods, which start at multiples of their size: " +
			"list each one's hosts together")
	case rest < -rounding:
		return e.Errorf("{rack-share} and {pod-share} add up to %.4g: make that at most 1", 1-rest)
	case g.rackShare > 0 && g.rackSize == 1:
		return e.Errorf("no flow can stay in a rack of one host: raise {rack-size}")
	case g.podShare > 0 && g.podSize == g.rackSize:
		return e.Errorf("no flow can stay in its pod and leave its rack: raise {pod-size}")
	case rest > rounding && g.podSize == e.Hosts:
		return e.Errorf("a share of %.4g must leave its rack or pod, which holds all the hosts: "+
			"make the shares add up to 1, or raise {hosts}", rest)
	case rest <= rounding && g.podShare > 0:
		g.podShare = 1
	case rest <= rounding:
		g.rackShare = 1
	}
	return nil
}

// inBlocks reports whether each run of size hosts is one aligned block of the fabric's.
func inBlocks(hosts []int, size int) bool {
	for i, host := range hosts {
		if host/size != hosts[i-i%size]/size {
			return false
		}
	}
	return true
}

func (g *flows) Run(s *script.Script) {
	hosts := g.env.Hosts
	destinations, sizes, locality := newPopularity(s, hosts, g.skew), s.Random("sizes"), s.Random("locality")
	around := func(host, size int) intRange { return intRange{host - host%size, host - host%size + size} }
	for src := range g.open.events(s, hosts) {
		var dst int
		switch rack, pod, u := around(src, g.rackSize), around(src, g.podSize), locality.Float64(); {
		case u < g.rackShare:
			dst = destinations.draw(rack, oneHost(src))
		case u < g.rackShare+g.podShare:
			dst = destinations.draw(pod, rack)
		default:
			dst = destinations.draw(intRange{0, hosts}, pod)
		}
		s.Inject(src, dst, g.sizes.Sample(sizes))
	}
}
