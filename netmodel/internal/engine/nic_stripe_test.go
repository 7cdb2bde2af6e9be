package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// twoPlanes has 8 hosts, of which 0 and 7 are four links apart.
const twoPlanes = " server.gpus=1 topology.kind=fat-tree topology.radix=4 topology.levels=2 topology.planes=2 "

// portsUsed returns the ports of host 0 that have sent for longer than a few ACKs take.
func (r *trial) portsUsed() (used []int) {
	for i, o := range r.net.nodes[0].ports {
		if r.Ports[o.id].Busy >= o.link.FullTime {
			used = append(used, i)
		}
	}
	return used
}

// Over n planes, a message takes as long as an nth of it does over one.
func TestStripesDivideAMessagesTime(t *testing.T) {
	for _, preset := range config.Presets() {
		for _, planes := range []int{2, 3} {
			settings := preset + twoPlanes + "routing.algorithm=ecmp host.stripe.threshold=1MB"
			bytes := 600 * newNetwork(t, settings).config.Packet.MTU
			part := simulate(t, settings+" topology.planes=1", send{dst: 7, bytes: bytes / unit.Size(planes), blocking: true, slot: 1}).Messages[0]
			r := simulate(t, fmt.Sprint(settings, " topology.planes=", planes), send{dst: 7, bytes: bytes, blocking: true, slot: 1})
			if m := r.Messages[0]; m.Finish != part.Finish || m.Ideal != m.Finish || m.Held != part.Held || m.Start != 0 ||
				m.Delivered != bytes || len(r.Messages) != 1 || r.Totals.Messages != 1 {
				t.Errorf("%s in %d planes: %+v\nwant the times of %+v", preset, planes, m, part)
			}
		}
	}
}

// 100 packets of 4,122 bytes take 329.76 ns each. With cut-through, 4 links and 3 switches add 100 ns each.
func TestAStripedMessageAgainstTheFormula(t *testing.T) {
	r := simulate(t, twoPlanes+"host.stripe.threshold=1", send{dst: 7, bytes: 200 * 4096})
	if got, want := r.Messages[0].Finish, 100*329_760+700*unit.Nanosecond; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhichPortsAMessageTakes(t *testing.T) {
	const big = 1 << 20
	for _, c := range []struct {
		settings string
		send
		want string
	}{
		{"", send{bytes: big}, "[3]"}, // that of (0 + 7) mod 4
		{"", send{bytes: big, direct: true}, "[0 3]"},
		{"", send{bytes: 32<<10 - 1, direct: true}, "[3]"},
		{"host.messaging=psm2", send{bytes: big, direct: true}, "[3]"},
		{"host.stripe.threshold=none", send{bytes: big, direct: true}, "[3]"},
		{"host.stripe.ports=3", send{bytes: big, direct: true}, "[0 1 3]"},
		{"host.stripe.threshold=1MiB", send{bytes: big}, "[0 1 2 3]"},
		{"host.stripe.threshold=1MiB", send{bytes: big - 1}, "[3]"},
		{"host.stripe.threshold=1", send{bytes: 2 * 4096}, "[0 3]"},
		{"host.stripe.threshold=1 topology.failed_links=host7-switch13", send{bytes: big}, "[0 2 3]"},
		{"host.stripe.threshold=1", send{bytes: big, adapter: 2}, "[1]"},
		{"", send{bytes: big, adapter: 7}, "[2]"},
		{"topology.failed_links=host7-switch13", send{bytes: big, adapter: 2}, "[2]"}, // the 2nd of the 3 that lead there
	} {
		c.dst = 7
		r := simulate(t, twoPlanes+"topology.planes=4 "+c.settings, c.send)
		if got := fmt.Sprint(r.portsUsed()); got != c.want || r.Messages[0].Finish != r.Messages[0].Ideal {
			t.Errorf("%s %+v: the ports %s, want %s; %+v", c.settings, c.send, got, c.want, r.Messages[0])
		}
	}
}

// A pair has a connection on each port, so neither message waits for the other.
func TestMessagesOfOnePairOnTwoAdapters(t *testing.T) {
	for _, preset := range []string{"infiniband", "roce", "ndp"} {
		r := simulate(t, preset+twoPlanes+"transport.flow=pair routing.algorithm=ecmp",
			send{dst: 7, bytes: 1e6, adapter: 1}, send{dst: 7, bytes: 1e6, adapter: 2})
		for _, m := range r.Messages {
			if m.Finish != m.Ideal {
				t.Errorf("%s: %+v", preset, m)
			}
		}
	}
}

// Two ports of 100 Gb/s are of no use beyond the bus's 120, and the ideal time must know that.
func TestStripesShareTheBus(t *testing.T) {
	m := simulate(t, twoPlanes+"costs.host_rate=120Gbps", send{dst: 7, bytes: 30e6, library: true, direct: true}).Messages[0]
	near(t, "the time in ms", float64(m.Finish)/1e9, 30e6*8/120e9*1e3, 0.005)
	near(t, "the slowdown", float64(m.Finish)/float64(m.Ideal), 1, 0.0005)
}

// The rival takes half of plane 1's last link for as long as the stripe there lasts, and that stripe decides.
func TestAStripedMessageWaitsForItsSlowestStripe(t *testing.T) {
	r := simulate(t, oneSwitch(3)+"topology.planes=2 host.stripe.threshold=1",
		send{dst: 2, bytes: 20e6}, send{src: 1, dst: 2, bytes: 20e6, adapter: 2})
	m, last := r.Messages[0], r.net.nodes[2].ports[1]
	near(t, "the slowdown", float64(m.Finish)/float64(m.Ideal), 2, 0.005)
	if want := int(last.peer.ports[last.peerPort].id); m.BlamedPort != want {
		t.Errorf("it blames port %d, want %d", m.BlamedPort, want)
	}
}

func TestAStripedMessageThatIsCutOffIsReportedOnce(t *testing.T) {
	for _, preset := range []string{"infiniband", "roce"} {
		r := simulate(t, preset+twoPlanes+"host.stripe.threshold=1 replay.until=100us", send{dst: 7, bytes: 1e9})
		m := r.Messages[0]
		if m.Bytes != 1e9 || m.Start != 0 || m.Finish >= 0 {
			t.Errorf("%s: %+v", preset, m)
		}
		near(t, preset+": the MB delivered", float64(m.Delivered)/1e6, 2*100e9*100e-6/8/1e6, 0.12)
	}
}

func TestStripesNumberThePacketsOfTheWhole(t *testing.T) {
	r := newTrial(t, twoPlanes+"host.stripe.threshold=1", []send{{dst: 7, bytes: 4*4096 + 1}})
	r.net.logHops()
	var packets []int64
	for _, hop := range r.run(t, 1, 0, wholeMessages).Hops {
		if hop.Port < 2 {
			packets = append(packets, hop.Packet)
		}
	}
	slices.Sort(packets)
	if fmt.Sprint(packets) != "[0 1 2 3 4]" {
		t.Error("the host sent the packets", packets)
	}
}

func TestRandomNetworksWithStripesAndRails(t *testing.T) {
	rails := []string{
		"", "",
		" topology.kind=rail-optimised server.gpus=2 topology.radix=8 topology.hosts_per_leaf=4 topology.segments=2 topology.levels=2",
		" topology.kind=rail-optimised server.gpus=2 topology.radix=8 topology.hosts_per_leaf=2 topology.segments=3 topology.levels=3",
		" topology.kind=rail-only server.gpus=3 topology.radix=4 topology.hosts_per_leaf=2 topology.segments=2 topology.levels=2",
	}
	for seed := range *skipCases / 3 {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			for r := rand.New(rand.NewPCG(uint64(seed), 3)); ; {
				settings := randomNetwork(r, seed) + pick(r, " host.stripe.threshold=1", " host.stripe.threshold=9kB host.stripe.ports=2")
				if kind := pick(r, rails...); kind != "" {
					settings += " topology.kind=single-switch" + kind + pick(r, "", " topology.planes=2")
				} else if !strings.Contains(settings, "topology.path") {
					settings += pick(r, " topology.planes=2", " topology.planes=3")
				}
				if _, err := tryNetwork(settings); err == nil {
					checkRandomNetwork(t, r, seed, settings)
					return
				}
			}
		})
	}
}

// The spine has a shortest path to each of b's leaves, and leaf w has two links to c. Each stripe must take its own.
// VOQs let w feed both of those from one input.
func TestStripesReachDifferentPortsOfTheirReceiver(t *testing.T) {
	file := fromEdges(t, "hosts a b c d e|a s|a t|b u|b v|c w|c w|d x|e y|s top|t top|u top|v top|w top|x top|y top")
	for _, algorithm := range []string{"minimal", "updown", "ecmp", "spray", "adaptive"} {
		settings := file + "host.stripe.threshold=1 switch.architecture=voq link.rates=100Gbps,400Gbps routing.algorithm=" + algorithm
		for dst := 1; dst <= 2; dst++ {
			m := simulate(t, settings, send{dst: dst, bytes: 2000 * 4096}).Messages[0]
			near(t, algorithm+": the time in packets", float64(m.Finish)/329_760, 1000, 5)
		}
	}
}
