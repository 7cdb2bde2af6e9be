package engine

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// bridged is a line of three switches with five hosts each. The middle one is the gateway, and its hosts and those of
// the last are on Ethernet.
const bridged = " topology.kind=mesh topology.dimensions=3 topology.hosts_per_switch=5 region.0.switches=1-2 "

// bytesAt returns the time of so many bytes on a link, whose rate in Gb/s must divide 8,000.
func bytesAt(bytes, gbps int64) unit.Time { return unit.Time(bytes * 8000 / gbps) }

func TestLoneMessageAcrossAGatewayTakesItsClosedForm(t *testing.T) {
	const (
		delay, computeSwitch, ethernetSwitch = 100 * unit.Nanosecond, 100 * unit.Nanosecond, 300 * unit.Nanosecond
		gateway                              = 700 * unit.Nanosecond
	)
	for flow, header := range map[string]int64{"pfc": 82, "none": 78} {
		for _, gbps := range []int64{25, 100, 400} {
			for _, size := range []struct{ packets, payload int64 }{{1, 0}, {1, 8}, {1, 4096}, {300, 4096}} {
				settings := bridged + fmt.Sprintf("region.0.flow.control=%s region.0.link.rate=%dGbps gateway.latency=700ns", flow, gbps)
				onCompute, onEthernet := bytesAt(size.payload+26, 100), bytesAt(size.payload+header, gbps)
				// The first packet is stored by the gateway and by the Ethernet switch, and cuts through the compute
				// switch. The others follow at the pace of the slower side.
				rest := max(onCompute, onEthernet) * unit.Time(size.packets-1)
				out := 4*delay + 2*computeSwitch + ethernetSwitch + gateway + onCompute + 2*onEthernet + rest
				back := 4*delay + computeSwitch + 2*ethernetSwitch + gateway + onCompute + 2*onEthernet + rest
				for _, c := range []struct {
					src, dst int
					want     unit.Time
				}{{0, 10, out}, {10, 0, back}} {
					d := simulate(t, settings, send{src: c.src, dst: c.dst, bytes: unit.Size(size.packets * size.payload)}).Messages[0]
					if d.Finish != c.want || d.Ideal != c.want {
						t.Errorf("%s, %+v from %d: took %v with an ideal of %v, want %v", settings, size, c.src, d.Finish, d.Ideal, c.want)
					}
				}
			}
		}
	}
}

func TestTrafficWithinARegionPaysNothingForItsGateway(t *testing.T) {
	const settings = "topology.kind=single-switch topology.hosts=4 region.0.hosts=2,3 region.0.flow.control=pfc"
	r := simulate(t, settings, send{src: 0, dst: 1, bytes: 1000}, send{src: 2, dst: 3, bytes: 1000})
	for id, want := range []unit.Time{
		300*unit.Nanosecond + bytesAt(1026, 100),   // cut through in 100 ns
		500*unit.Nanosecond + 2*bytesAt(1082, 100), // stored, and forwarded in 300 ns
	} {
		if d := r.Messages[int64(id)]; d.Finish != want || d.Ideal != want {
			t.Errorf("message %d took %v with an ideal of %v, want %v", id, d.Finish, d.Ideal, want)
		}
	}
}

func TestGatewayPassesTheLowerOfItsPayloadRates(t *testing.T) {
	for _, compute := range []string{"infiniband", "bxi", "omni-path packet.mtu=4KiB"} {
		for _, gbps := range []float64{25, 100, 400} {
			for _, pair := range [][2]int{{0, 10}, {10, 0}} {
				settings := compute + bridged + fmt.Sprintf("region.0.flow.control=pfc region.0.link.rate=%gGbps replay.warmup=1ms replay.until=5ms", gbps)
				r := simulate(t, settings, flows(pair)...)
				header := float64(r.net.config.Packet.Header)
				want := min(100*4096/(4096+header), gbps*4096/(4096+82))
				near(t, fmt.Sprint(settings, pair, ": Gb/s"), float64(r.Bytes)*8/4e6, want, 4096*8/4e6)
			}
		}
	}
}

func TestPortsCountTheHeaderOfTheirRegion(t *testing.T) {
	r := simulate(t, bridged+"region.0.flow.control=pfc packet.header=0", send{src: 0, dst: 10, bytes: 10_000}, send{src: 0, dst: 10})
	// Three packets carry the 10,000 bytes. The empty one takes a byte where there is no header.
	if got := [2]unit.Size{r.Ports[0].Bytes, r.Ports[r.portTo(10)].Bytes}; got != [2]unit.Size{10_001, 10_000 + 4*82} {
		t.Errorf("the first and the last link carried %d", got)
	}
}

// The smallest buffers that are accepted leave no slack, so a headroom or a count of credits that is short would show.
func TestLosslessPairDropsNothingUnderIncast(t *testing.T) {
	for _, compute := range []string{"infiniband", "bxi", "omni-path"} {
		for _, region := range []string{
			"", "region.0.link.rate=10Gbps", "region.0.link.rate=400Gbps region.0.link.delay=10us", "gateway.latency=20us",
			"region.0.switch.forwarding=cut-through region.0.link.rate=200Gbps pfc.response=1us",
		} {
			for _, target := range []int{0, 5, 10} {
				settings := compute + bridged + "region.0.flow.control=pfc pfc.xoff=11kB " + region + " gateway.buffer=" + leastGatewayBuffer(t, compute+bridged+"region.0.flow.control=pfc "+region)
				var sends []send
				for i := range 150 {
					if src := i % 15; src != target {
						sends = append(sends, send{src: src, dst: target, bytes: []unit.Size{100, 32_768, 300_000}[i/15%3]})
					}
				}
				r := simulate(t, settings, sends...)
				if r.AllDrops() != 0 || r.Totals.Messages != int64(len(sends)) || r.Pauses == 0 {
					t.Errorf("%s, to host %d: %+v", settings, target, r.Totals)
				}
			}
		}
	}
}

// leastGatewayBuffer follows the refusals of a buffer of one byte to the least that is accepted.
func leastGatewayBuffer(t *testing.T, settings string) string {
	t.Helper()
	for size := "1B"; ; {
		_, err := tryNetwork(settings + " gateway.buffer=" + size)
		if err == nil {
			return size
		}
		_, remedy, _ := strings.Cut(err.Error(), "raise it to at least ")
		if !strings.HasPrefix(err.Error(), "gateway.buffer is") || remedy == "" {
			t.Fatal(err)
		}
		size, _, _ = strings.Cut(remedy, ",")
	}
}

func TestLossySideDropsAtTheGatewayAndRecovers(t *testing.T) {
	var sends []send
	for src := 5; src < 15; src++ {
		sends = append(sends, send{src: src, bytes: 2e6})
	}
	r := simulate(t, bridged+"region.0.flow.control=none rate.control=none gateway.buffer=40kB", sends...)
	gateway := r.net.Topology().Hosts() + 1
	var atGateway int64
	for _, p := range r.Ports {
		if p.FromNode == gateway {
			atGateway += p.AllDrops()
		}
	}
	if r.Totals.Messages != 10 || atGateway == 0 || atGateway != r.AllDrops() || r.Retransmits < atGateway || r.Pauses != 0 {
		t.Errorf("%d drops at the gateway, and %+v", atGateway, r.Totals)
	}
}

// H and V share the first link of a line of four switches, and V sends to Y at the second. The third is the gateway.
// H and three hosts of the fourth, on Ethernet, saturate X there, whose switch serves its inputs in turn.
func TestCongestionOfStorageSpreadsIntoTheComputeFabric(t *testing.T) {
	const (
		h, v, y, x = 0, 1, 5, 15
		line       = "topology.kind=mesh topology.dimensions=4 topology.hosts_per_switch=5 region.0.switches=2-3 " +
			"region.0.flow.control=pfc region.0.switch.architecture=voq replay.warmup=1ms replay.until=5ms "
		quarter = 0.25 * (4096 + 26) / (4096 + 82) // of X's link, in the compute fabric's smaller packets
	)
	for _, c := range []struct {
		settings string
		class    int
		h, v     float64
	}{
		{"", 0, quarter, quarter},
		{"region.0.link.rate=50Gbps", 0, quarter / 2, quarter / 2},
		{"qos.classes=0,1", 1, quarter, 1 - quarter},
		{"queues.scheme=dbbm queues.count=4", 0, quarter, 1 - quarter},
	} {
		sends := flows([2]int{v, y}, [2]int{h, x}, [2]int{16, x}, [2]int{17, x}, [2]int{18, x})
		sends[0].class = c.class
		r := simulate(t, line+c.settings, sends...)
		const burst = 8 // packets, which a pause and its resume let through together
		near(t, c.settings+": H's share", r.utilization(h), c.h, burst*r.onePacket())
		near(t, c.settings+": V's share", r.utilization(v), c.v, burst*r.onePacket())
		if c.h != c.v {
			continue
		}
		port := v
		for r.Ports[port].StalledBy >= 0 {
			port = r.Ports[port].StalledBy
		}
		if port != r.portTo(x) {
			t.Errorf("%s: V's stalls lead to %+v, not to X's port", c.settings, r.Ports[port])
		}
	}
}

func TestDeadlockIsFoundAcrossGateways(t *testing.T) {
	for _, c := range []struct {
		settings  string
		deadlocks bool
	}{
		{"infiniband region.0.flow.control=pfc", true},
		{"omni-path region.0.flow.control=pfc", true},
		{"roce rate.control=none routing.algorithm=auto region.0.flow.control=credit", true},
		{"infiniband region.0.flow.control=none", false}, // a link that drops breaks the cycle
	} {
		settings := c.settings + " " + ringOfSeven + "region.0.switches=2-5 routing.layers=1"
		r := simulate(t, settings, roundTheRing(2e7)...)
		if c.deadlocks && (r.Ending != model.Deadlocked || len(r.Cycle) != 7) || !c.deadlocks && r.Totals.Messages != 7 {
			t.Errorf("%s: ending %d with the cycle %v", c.settings, r.Ending, r.Cycle)
		}
		if found, err := r.net.Check(t.Context(), true); err != nil || c.deadlocks != (len(found.Cycle) > 0) {
			t.Errorf("%s: the check finds %+v, %v", c.settings, found, err)
		}
	}
}

func TestBoundOnManyPathsCountsTheGatewaysLatency(t *testing.T) {
	d := simulate(t, "topology.radix=4 topology.levels=2 routing.algorithm=spray region.0.hosts=7 region.0.flow.control=pfc "+
		"region.0.switch.latency=100ns", send{src: 0, dst: 7, bytes: 1000}).Messages[0]
	bound := (4*100+3*100+1000)*unit.Nanosecond + bytesAt(1082, 100)
	if stored := bytesAt(1026, 100); d.Ideal != bound || d.Finish != bound+stored {
		t.Errorf("it took %v with an ideal of %v, want %v and %v", d.Finish, d.Ideal, bound+stored, bound)
	}
}

// Four hosts of a leaf send each other uniform traffic, which its FIFOs hold well under the links' rate.
func TestIdleStoragePortLeavesItsLeafAsItWas(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var sends []send
	for i := range 4000 {
		sends = append(sends, send{src: i % 4, dst: (i + 1 + r.IntN(3)) % 4, bytes: 4096})
	}
	alone := simulate(t, oneSwitch(5), sends...)
	if got := simulate(t, oneSwitch(5)+"region.0.hosts=4 region.0.flow.control=pfc", sends...); got.End != alone.End {
		t.Errorf("it ends at %v, and without the region at %v", got.End, alone.End)
	}
}

// Hosts 1 to 4 send to a compute host, and then to a server on lossy Ethernet.
func TestOnlyFlowsOfTheLossyRegionAreControlled(t *testing.T) {
	const settings = bridged + "region.0.flow.control=none region.0.link.rate=25Gbps "
	sends := incast(4, 2e6)
	within, withoutRegions := simulate(t, settings, sends...), simulate(t, oneSwitch(5), sends...)
	if all := simulate(t, settings+"transport.scope=all", sends...); within.Marks != 0 || all.Marks == 0 || within.Done != withoutRegions.Done {
		t.Errorf("%d marks and an end at %v; %d marks in the scope all; %v without regions", within.Marks, within.Done, all.Marks, withoutRegions.Done)
	}
	for i := range sends {
		sends[i].dst = 10
	}
	across := simulate(t, settings, sends...)
	if across.Marks == 0 {
		t.Error("no packet to the server was marked")
	}
	near(t, "the incast's time over that of its bytes", float64(across.Done)/(float64(bytesAt(8e6, 25))*4174/4096), 1, 0.01)
}

func TestLoneFlowFromAFasterLossySideLosesNothing(t *testing.T) {
	for _, latency := range []string{"1us", "20us"} {
		settings := bridged + "region.0.flow.control=none region.0.link.rate=400Gbps rate.control=none gateway.latency=" + latency
		if r := simulate(t, settings, send{src: 10, bytes: 4096 * 5000}); r.AllDrops() != 0 || r.Done != r.Messages[0].Ideal {
			t.Errorf("%s: %d drops, and an end at %v against %v", latency, r.AllDrops(), r.Done, r.Messages[0].Ideal)
		}
	}
}

// The way by the Ethernet switch is the shortest between n0 and n1, whether they have ports on it or reach it by gateways.
func TestRoutesKeepOutOfARegionThatTheyDoNotNeed(t *testing.T) {
	const compute = "hosts n0 n1 oss\nn0 a\nn1 e\na b\nb c\nc d\nd e\noss eth\n"
	for _, storage := range []string{"n0 eth\nn1 eth\n", "a eth\ne eth\n", "a gw\ngw eth\neth gw2\ngw2 e\n"} {
		path := filepath.Join(t.TempDir(), "net.edges")
		if err := os.WriteFile(path, []byte(compute+storage), 0o666); err != nil {
			t.Fatal(err)
		}
		switches := "eth"
		if strings.Contains(storage, "gw") {
			switches = "eth,gw,gw2"
		}
		for _, routing := range []string{"minimal", "updown", "ecmp", "valiant"} {
			n := newNetwork(t, "topology.path="+path+" region.0.flow.control=pfc region.0.switches="+switches+" routing.algorithm="+routing)
			g := n.Topology()
			for _, step := range n.Route(g.Find("n0"), g.Find("n1")).Steps {
				if step.Region != nil {
					t.Errorf("%q, %s: the route takes %v", storage, routing, step.Channel)
				}
			}
			if fault := n.Route(g.Find("n0"), g.Find("oss")).Fault; fault != "" {
				t.Errorf("%q, %s: to the server, %s", storage, routing, fault)
			}
		}
	}
}

// The region lies on the way of the topology's own routes between some of the other hosts.
func TestBuiltInRoutesKeepOutOfARegionToo(t *testing.T) {
	for _, settings := range []string{
		"topology.kind=torus topology.dimensions=7 region.0.switches=1-2",
		"topology.kind=mesh topology.dimensions=4x3 region.0.switches=5-6",
		"topology.kind=mesh topology.dimensions=4x4 region.0.switches=5-6 topology.failed_links=switch2-switch3",
		"topology.kind=dragonfly topology.switches_per_group=3 topology.global_links=1 region.0.switches=0-2",
	} {
		n := newNetwork(t, settings+" topology.hosts_per_switch=2 region.0.flow.control=pfc")
		g := n.Topology()
		for src := range g.Hosts() {
			for dst := range g.Hosts() {
				route, needsRegion := n.Route(src, dst), g.Link(src, 0).Region > 0 || g.Link(dst, 0).Region > 0
				if route.Fault != "" {
					t.Fatalf("%s: from %d to %d, %s", settings, src, dst, route.Fault)
				}
				for _, step := range route.Steps {
					if step.Region != nil && !needsRegion {
						t.Errorf("%s: the route from %d to %d takes %v", settings, src, dst, step.Channel)
					}
				}
			}
		}
	}
}
