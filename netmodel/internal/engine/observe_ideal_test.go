package engine

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

func TestLoneMessageOfTheReferenceJob(t *testing.T) {
	r := simulate(t, referenceJob, send{src: 0, dst: 1023, bytes: 2_000_000})
	// 500 packets of 325.12 ns, 6 links of 1 us, and 5 switches that each store a packet.
	const want = 170_185_600 * unit.Picosecond
	if m := r.Messages[0]; m.Finish != want || m.Ideal != want || m.WorstPort != -1 || r.End != want || r.PacketHops != 3000 {
		t.Errorf("got %+v and %+v", m, r.Totals)
	}
}

func TestLoneMessageTakesItsIdealTime(t *testing.T) {
	// At 8 Gb/s a byte takes a nanosecond.
	const mtu, header, linkNS, switchNS, hostNS = 1000, 30, 70, 200, 500
	for _, forwarding := range []string{"cut-through", "store-and-forward"} {
		for dst, links := range map[int]unit.Time{1: 2, 2: 4, 15: 6} {
			for _, bytes := range []unit.Size{0, 1, 10, mtu - 1, mtu, mtu + 1, 7*mtu + 3} {
				settings := fmt.Sprintf("topology.radix=4 topology.levels=3 link.rate=8Gbps link.delay=%dns switch.latency=%dns "+
					"host.latency=%dns packet.mtu=%d packet.header=%d switch.forwarding=%s", linkNS, switchNS, hostNS, mtu, header, forwarding)
				r := simulate(t, settings, send{at: 5, dst: dst, bytes: bytes})
				packets := max((bytes+mtu-1)/mtu, 1)
				want := hostNS + unit.Time(bytes+packets*header) + links*linkNS + (links-1)*switchNS
				if forwarding == "store-and-forward" {
					want += (links - 1) * unit.Time(min(bytes, mtu)+header)
				}
				want *= unit.Nanosecond
				if m := r.Messages[0]; m.Finish-5 != want || m.Ideal != want || m.Start != 5+hostNS*unit.Nanosecond || r.Packets != int64(packets) {
					t.Errorf("%s, %d links, %d bytes: got %+v in %d packets, want %v", forwarding, links, bytes, m, r.Packets, want)
				}
			}
		}
	}
}

// Beside its headers, a frame takes 8 B of preamble and a gap of 12 B. The shortest frame has 64 B.
func TestEthernetFramesHaveAPreambleAndAGap(t *testing.T) {
	headersOf := map[string]unit.Time{"roce": 18 + 20 + 8 + 12 + 4, "ethernet": 18 + 20 + 20, "ndp": 64}
	for preset, headers := range headersOf {
		r := simulate(t, preset+" link.rate=8Gbps", send{dst: 1, bytes: 1000}) // a byte takes a nanosecond
		data, ack := r.Ports[0].Busy/unit.Nanosecond, r.Ports[1].Busy/unit.Nanosecond
		if data != 1000+headers+20 || ack != 64+20 {
			t.Errorf("%s: the packet takes %d B of its link, and its ACK %d B", preset, int64(data), int64(ack))
		}
	}
}

func TestHugeMessagesKeepTheirBytes(t *testing.T) {
	for _, bytes := range []unit.Size{1 << 31, 1<<32 + 1, 13e9} {
		r := simulate(t, "packet.mtu=1MiB packet.header=0 switch.buffer=4MiB", send{dst: 1, bytes: bytes})
		// 80 ps a byte, two links and a switch of 100 ns each.
		if want := unit.Time(80*bytes) + 300*unit.Nanosecond; r.Bytes != bytes || r.End != want || r.Messages[0].Ideal != want {
			t.Errorf("%d bytes: delivered %d at %v, want %v", bytes, r.Bytes, r.End, want)
		}
	}
}

// Hosts have 8 Gb/s, where a byte takes a nanosecond, and the two links between the leaves 2 or 16.
func TestLoneMessageOverUnequalLinks(t *testing.T) {
	const settings = "topology.kind=leaf-spine topology.leaves=2 topology.spines=1 topology.hosts_per_leaf=1 packet.mtu=1000 packet.header=0 " +
		"link.delays=10ns,300ns switch.latency=50ns "
	const way = 2*10 + 2*300 + 3*50
	for _, c := range []struct {
		settings string
		bytes    unit.Size
		ns       unit.Time
	}{
		{"link.rates=8Gbps,2Gbps", 3000, 3 * 4000}, // the last link ends with the slow ones
		{"link.rates=8Gbps,16Gbps", 1000, 1000 + 500},
		{"link.rates=8Gbps,16Gbps", 3000, 3000 + 500},
		{"link.rates=8Gbps,2Gbps switch.forwarding=store-and-forward", 3000, 1000 + 4*4000 + 1000},
		{"link.rates=8Gbps,16Gbps switch.forwarding=store-and-forward", 2100, 1000 + 2*500 + 2100},
	} {
		for _, routing := range []string{" routing.algorithm=dmodk", " routing.algorithm=adaptive"} { // there is only one path
			m := simulate(t, settings+c.settings+routing, send{dst: 1, bytes: c.bytes}).Messages[0]
			if want := (way + c.ns) * unit.Nanosecond; m.Finish != want || m.Ideal != want {
				t.Errorf("%s%s, %d bytes: %v, ideally %v, want %v", c.settings, routing, c.bytes, m.Finish, m.Ideal, want)
			}
		}
	}
	// Two spines carry ten packets each, the second spine's a microsecond later.
	m := simulate(t, settings+"link.rates=8Gbps,2Gbps topology.spines=2 routing.algorithm=adaptive switch.architecture=voq", send{dst: 1, bytes: 20_000}).Messages[0]
	if want := (way + 10*4000) * unit.Nanosecond; m.Ideal != want || m.Finish != want+unit.Microsecond {
		t.Errorf("over two spines: %v, ideally %v, want %v", m.Finish, m.Ideal, want)
	}
}

// onItsRoute returns the first message's ideal time on the route that it was given. Where hosts have several ports,
// another path may be better.
func (r *trial) onItsRoute() unit.Time {
	d := r.Messages[0]
	if r.net.quickestTrees == nil {
		return d.Ideal
	}
	var m message
	u := &r.net.nodes[d.SrcHost]
	u.host.prepare(&m, &d.Message)
	return d.Ideal - u.shard.ideal(&m) + u.shard.idealOnRoute(&m)
}

func TestLoneMessageAttainsItsIdealTimeOnOnePath(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 250 {
		settings := randomFabric(r, "packet.mtu=1000"+pick(r, "", " switch.forwarding=store-and-forward")) + " switch.buffer=4MB"
		if i >= 150 {
			settings += " qos.mtus=300" + pick(r, "", " switch.architecture=hierarchical hierarchical.group_ports=2"+pick(r, "", " hierarchical.group_speedup=1"))
		}
		n := newNetwork(t, settings)
		hosts := r.Perm(n.Topology().Hosts())
		run := simulate(t, settings, send{src: hosts[0], dst: hosts[1], bytes: unit.Size(r.IntN(pick(r, 1000, 3000, 30_000)))})
		if m := run.Messages[0]; m.Finish < m.Ideal || m.Finish != run.onItsRoute() && (!n.reorders || !n.Route(hosts[0], hosts[1]).Varies) {
			t.Errorf("%s: %+v", settings, m)
		}
	}
}

func TestLoneMessageIsIdealOnEveryPreset(t *testing.T) {
	for _, preset := range config.Presets() {
		for _, bytes := range []unit.Size{0, 5000, 4 << 20} {
			r := simulate(t, preset+" routing.algorithm=ecmp topology.kind=fat-tree topology.radix=4 topology.levels=3 replay.until=1ms", send{dst: 15, bytes: bytes})
			if m := r.Messages[0]; m.Finish != m.Ideal || r.Done != m.Finish || r.Ending != model.Drained {
				t.Errorf("%s: %+v, done at %v", preset, m, r.Done)
			}
		}
	}
}

// Nothing here sets a buffer. Each message outlasts the round trip of its credits several times over.
func TestDerivedBuffersLetALoneMessageAttainItsIdealTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for done := 0; done < 200; {
		preset := pick(r, config.Presets()...)
		settings := preset + " server.gpus=1 " + pick(r, smallFabrics...) +
			" routing.algorithm=" + pick(r, "ecmp", "minimal", "dimension-order", "ugal") +
			pick(r, "", " queues.scheme="+pick(r, schemes...)) +
			" link.rate=" + pick(r, "25Gbps", "100Gbps", "400Gbps", "800Gbps") +
			" link.delays=" + pick(r, "100ns", "10ns,50ns,1us", "2us", "1us,30ns") +
			pick(r, "", "", " packet.mtu=1500", " packet.mtu=9000", " packet.mtu=256KiB") +
			pick(r, "", " switch.forwarding=store-and-forward", " switch.forwarding=cut-through") +
			pick(r, "", "", " switch.latency=1us") + pick(r, "", "", " qos.classes=0-2", " qos.mtus=1400")
		if c, _ := config.Preset(preset); c.Flow.Control == "credit" {
			settings += pick(r, "", "", " link.rates=100Gbps,400Gbps", " link.rates=400Gbps,100Gbps,200Gbps") +
				pick(r, "", "", " switch.architecture=voq", " flow.control=pfc link.rates=none",
					" switch.architecture=output-queued isolation.scheme=dvl", " isolation.scheme=fbicm",
					" switch.architecture=hierarchical hierarchical.group_ports=2"+
						pick(r, "", " hierarchical.central_latency=3us", " hierarchical.output_latency=1us"))
		}
		n, err := tryNetwork(settings)
		if err != nil { // not every routing, scheme and switch goes with every other
			if strings.Contains(err.Error(), "buffer is") {
				t.Errorf("%s: %v", settings, err)
			}
			continue
		}
		done++
		if warnings := fmt.Sprint(n.Warnings()); strings.Contains(warnings, "cover") {
			t.Errorf("%s: %s", settings, warnings)
		}
		src, dst := 0, n.Topology().Hosts()-1
		run := simulate(t, settings, send{src: src, dst: dst, bytes: 3e6})
		if m := run.Messages[0]; m.Finish != run.onItsRoute() && (!n.reorders || !n.Route(src, dst).Varies) {
			t.Errorf("%s: %v, ideally %v", settings, m.Finish, m.Ideal)
		}
	}
}

func TestLoneMessageOverLongLinksOfADragonfly(t *testing.T) {
	for preset, header := range map[string]unit.Time{"infiniband": 26, "bxi": 32} {
		r := simulate(t, preset+" "+dragonfly+"link.rate=400Gbps link.delays=10ns,50ns,1us", send{dst: 71, bytes: 10e6})
		// 2,442 packets at 20 ps a byte, and one global link. The other links and the switches add under 0.7 us.
		want := 20*(10e6+2442*header) + us
		if got := r.Messages[0].Finish; got < want || got > want+700*unit.Nanosecond {
			t.Errorf("%s: %v, want just over %v", preset, got, want)
		}
	}
}
