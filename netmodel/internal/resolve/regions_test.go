package resolve

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/tabletest"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// threeSwitches is a line, with two hosts at each switch.
const threeSwitches = "topology.kind=mesh topology.dimensions=3 topology.hosts_per_switch=2 "

func TestEachFlowControlHasAUsualPreset(t *testing.T) { tabletest.MatchesKey(t, usualPresets) }

func TestLinksFallIntoRegions(t *testing.T) {
	for settings, want := range map[string]string{
		// The regions of the six hosts' links and of the two between switches, and then the gateways.
		"region.0.switches=1-2":                      "001111 01 [switch1]",
		"region.0.switches=switch[1-2]":              "001111 01 [switch1]",
		"region.0.switches=2":                        "000011 00 [switch2]",
		"region.0.hosts=1,host4":                     "010010 00 [switch0 switch2]",
		"region.0.switches=0-2":                      "111111 11 []",
		"region.0.switches=0-1 region.1.switches=2":  "111122 11 [switch2]",
		"region.0.switches=1-2 region.1.hosts=HOST5": "001112 01 [switch1 switch2]",
	} {
		c := mustResolve(t, threeSwitches+settings, 1)
		g, got := c.Routes.Graph(), ""
		for host := range g.Hosts() {
			got += fmt.Sprint(g.Link(host, 0).Region)
		}
		var gateways []string
		for _, node := range c.Gateways() {
			gateways = append(gateways, g.Name(node))
		}
		got += fmt.Sprintf(" %d%d %v", g.Link(6, 2).Region, g.Link(8, 2).Region, gateways)
		if got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestRegionTakesNamesWithBlanksFromAFile(t *testing.T) {
	path := saved(t, "net.txt", "Switch 3 \"s\"\n[1] \"oss1 HCA-1\"[1]\n[2] \"oss2 HCA-1\"[1]\n[3] \"n\"[1]\n"+
		"Hca 1 \"oss1 HCA-1\"\n[1] \"s\"[1]\nHca 1 \"oss2 HCA-1\"\n[1] \"s\"[2]\nHca 1 \"n\"\n[1] \"s\"[3]\n")
	for _, list := range []string{"oss1 HCA-1, oss2 HCA-1", "oss1 oss2", "oss[1-2]", `["oss1 HCA-1", "oss2"]`} {
		c, _ := config.Preset(config.DefaultPreset)
		if err := c.Set("topology.path", path); err != nil || c.Set("region.0.hosts", list) != nil {
			t.Fatal(list, err)
		}
		r, err := New(c, 1)
		if err != nil {
			t.Fatal(list, err)
		}
		g := r.Routes.Graph()
		for host := range g.Hosts() {
			if isListed := g.Name(host) != "n"; isListed != (g.Link(host, 0).Region == 1) {
				t.Errorf("%s: %s is in region %d", list, g.Name(host), g.Link(host, 0).Region)
			}
		}
	}
}

func TestRegionSizesItsBuffersByItsOwnLinks(t *testing.T) {
	c := mustResolve(t, threeSwitches+"region.0.switches=1-2 region.0.flow.control=pfc region.0.link.rate=400Gbps region.0.link.delay=10us", 1)
	const (
		wire       = 4096 + 82
		bytesPerNS = 50
		headroom   = bytesPerNS*(2*10_000+300) + 3*wire + 84 // with a third packet, since the fabric has two rates
		atGateway  = headroom + bytesPerNS*1000
	)
	if r := c.Regions[0]; r.Headroom != headroom || r.Buffer != 512<<10+headroom+wire || c.Gateway.Buffer != 512<<10+atGateway+wire {
		t.Errorf("got %+v and %+v", r, c.Gateway)
	}
	if c.Switch.Buffer != 128*unit.Size(1024) {
		t.Errorf("the compute fabric's buffer has grown to %v", c.Switch.Buffer)
	}
}

func TestRegionsSurviveSaving(t *testing.T) {
	for _, settings := range []string{
		"region.0.switches=switch[1-2] region.0.flow.control=pfc pfc.xoff=20kB gateway.latency=0",
		"region.0.hosts=0 region.0.switch.latency=0 region.1.switches=2 region.1.flow.control=none region.1.link.rate=25Gbps drop.policy=red",
		"flow.control=pfc region.0.switches=2 region.0.link.delay=5us gateway.buffer=2MB packet.header=0",
	} {
		checkStable(t, mustResolve(t, threeSwitches+settings, 1))
	}
}

// A saved run holds what was derived for PFC, and must give it up when its second region is made lossy.
func TestSavedRegionFollowsANewFlowControl(t *testing.T) {
	const regions = threeSwitches + "region.0.hosts=0 region.1.switches=2 region.1.flow.control="
	c := Undo(mustResolve(t, regions+"pfc", 1).Config)
	if err := c.Set("region.1.flow.control", "none"); err != nil {
		t.Fatal(err)
	}
	got, err := New(c, 1)
	if err != nil {
		t.Fatal(err)
	}
	if want := mustResolve(t, regions+"none", 1); fmt.Sprint(got.Regions, got.Gateway) != fmt.Sprint(want.Regions, want.Gateway) {
		t.Errorf("got %+v, want %+v", got.Regions, want.Regions)
	}
}

func TestRegionsHostsEnlargeAnOpenTopology(t *testing.T) {
	if hosts := mustResolve(t, "region.0.hosts=64-71", 8).Routes.Graph().Hosts(); hosts < 72 {
		t.Errorf("the fabric has %d hosts", hosts)
	}
}

func TestWrongRegionsAreRefused(t *testing.T) {
	const pfc = "region.0.switches=1-2 region.0.flow.control=pfc "
	for settings, want := range map[string]string{
		"region.0.flow.control=pfc":                                           "region.0 has no links: list its hosts",
		"region.1.hosts=0":                                                    "region.0 has no links",
		"region.0.switches=3":                                                 "region.0.switches has 3, but the fabric has no such switch: give numbers under 3",
		"region.0.switches=host1":                                             `region.0.switches has "host1", but the fabric has no such switch`,
		"region.0.hosts=oss1":                                                 `region.0.hosts has "oss1", but the fabric has no such host`,
		"region.0.hosts=1 region.1.hosts=0-1":                                 "host1 is in both region.0 and region.1",
		"region.64.hosts=1":                                                   "its number must be under 64",
		"region.0.flow_control=pfc":                                           "did you mean region.0.flow.control?",
		"region.0.packet.mtu=9000":                                            "a region has no packet.mtu of its own",
		"transport.scope=regions":                                             "but the fabric has none",
		pfc + "transport.scope=regions rate.control=ib-cc":                    "works with the controls that go by ECN",
		pfc + "region.0.link.rate=unlimited":                                  "region.0.link.rate=unlimited works only",
		pfc + "isolation.scheme=fbicm":                                        "isolation.scheme=fbicm needs its queues and signals in every switch",
		pfc + "drop.policy=red":                                               "drop.policy=red drops packets",
		pfc + "queues.scheme=voqnet queues.count=2":                           "does not work through a gateway",
		pfc + "link.rate=unlimited":                                           "link.rate=unlimited works only with flow.control=credit",
		pfc + "gateway.buffer=10kB":                                           "gateway.buffer is 10kB, but must hold",
		pfc + "region.0.switch.buffer=10kB":                                   "region.0.switch.buffer is 10kB, but must hold region.0.pfc.headroom=",
		pfc + "region.0.pfc.headroom=1kB":                                     "region.0.pfc.headroom is 1kB, but",
		"region.0.switches=1-2 region.0.switch.alpha=1":                       "region.0.switch.alpha shares a buffer among ports, which needs region.0.switch.architecture=",
		"region.0.hosts=0 region.0.flow.control=none drop.policy=trim":        "a gateway does not",
		"region.0.hosts=0 region.0.flow.control=none transport.recovery=none": "this fabric can lose packets",
	} {
		if _, err := resolved(threeSwitches+settings, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestGatewayKeysWithoutAGatewayGetAWarning(t *testing.T) {
	isAboutGateways := func(w string) bool { return strings.Contains(w, "no switch joins two regions") }
	for settings, want := range map[string]bool{"": false, "gateway.latency=2us": true, "gateway.latency=2us region.0.hosts=0": false} {
		if got := slices.ContainsFunc(mustResolve(t, settings, 4).Warnings, isAboutGateways); got != want {
			t.Errorf("%q: warned is %v", settings, got)
		}
	}
}

func TestLossyRegionGetsATransportForItsOwnPath(t *testing.T) {
	c := mustResolve(t, threeSwitches+"region.0.switches=1-2 region.0.flow.control=none region.0.link.rate=25Gbps", 1)
	const (
		psPerByte = 320
		// A packet and its ACK are stored on 4 links, and pass 8 links, 6 switches and the gateway twice.
		rtt    unit.Time = 4*(4174+84)*psPerByte + (8*100+6*300+2*1000)*unit.Nanosecond
		window           = 2 * 4096 * unit.Size(rtt/(4122*80)+1)
		// One queue can take half the pool of a switch with 4 ports. The compute fabric's backlog is less, and drains faster.
		timeout = 2*rtt + 4*512<<10/2*psPerByte
	)
	if got := c.Transport; got.Window != window || got.Timeout != timeout || got.Scope != "regions" || c.Rate.Control != "dctcp" {
		t.Errorf("got %+v under %s, want a window of %v and a timeout of %v", got, c.Rate.Control, window, timeout)
	}
}

func TestEachScopeIsImplemented(t *testing.T) { tabletest.MatchesKey(t, controlsOnlyRegions) }

func TestScopeFollowsTheFabricAndItsControl(t *testing.T) {
	for settings, want := range map[string]string{
		"": "all", "region.0.hosts=0": "all",
		"region.0.hosts=0 region.0.flow.control=pfc rate.control=dcqcn":   "regions",
		"region.0.hosts=0 region.0.flow.control=pfc rate.control=ib-cc":   "all",
		"region.0.hosts=0 region.0.flow.control=none flow.control=pfc":    "all",
		"region.0.hosts=0 region.0.flow.control=none transport.scope=all": "all",
	} {
		if got := mustResolve(t, settings, 4).Transport.Scope; got != want {
			t.Errorf("%q: the scope is %s, want %s", settings, got, want)
		}
	}
}

func TestGatewayTakesTheRegionsPFCKeys(t *testing.T) {
	const (
		region   = "region.0.hosts=0 region.0.flow.control=pfc gateway.buffer=1MB "
		headroom = 12.5*(2*100+300+1000) + 3*4178 + 84 // with a packet that waits to be whole
	)
	for settings, want := range map[string]config.PFC{
		"":                                 {XOff: 1e6 - headroom - 4178, Hysteresis: 2 * 4178, Headroom: headroom},
		"region.0.switch.architecture=voq": {XOff: 1e6 - headroom - 4178, Hysteresis: 2 * 4178, Headroom: headroom},
		"pfc.xoff=20kB pfc.headroom=20kB":  {XOff: 20e3, Hysteresis: 2 * 4178, Headroom: headroom},
		"region.0.pfc.hysteresis=1kB region.0.pfc.headroom=50kB": {XOff: 950e3 - 4178, Hysteresis: 1e3, Headroom: 50e3},
	} {
		c := mustResolve(t, region+settings, 4)
		if zone, _ := c.ZoneAt(c.Gateways()[0], 0); zone.PFC != want {
			t.Errorf("%q: got %+v, want %+v", settings, zone.PFC, want)
		}
	}
}

// A list of flows is saved with a placement that is still auto.
func TestSavedRunIsUndoneWhateverItsJobs(t *testing.T) {
	c := mustResolve(t, "job.0.start=0", 4).Config
	c.Jobs[0].Placement = ""
	if got := Undo(c); got.Transport.Recovery != "" || got.Switch.Buffer != 0 {
		t.Errorf("got %+v and %+v", got.Transport, got.Switch)
	}
}
