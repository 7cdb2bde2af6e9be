package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file tests iSLIP with what the slotted algorithm does not know: sizes, rates, phases, lanes and credits.

// allToAll has each of the first n hosts send without end to each of the next n, from a time of its own. It returns the
// mean use of the receivers' links.
func allToAll(t *testing.T, settings string, n int) (use float64, r *trial) {
	random := rand.New(rand.NewPCG(1, 2))
	var sends []send
	for src := range n {
		at := unit.Time(random.IntN(int(5 * us)))
		for dst := range n {
			sends = append(sends, send{at: at, src: src, dst: n + dst, bytes: endlessMessage})
		}
	}
	r = simulate(t, oneSwitch(2*n)+cellSwitch+"replay.warmup=500us replay.until=1500us "+settings, sends...)
	return 2 * r.throughput(), r
}

func TestISLIPFillsAllLinksWithEqualPackets(t *testing.T) {
	for _, settings := range []string{
		"islip.iterations=1", "", "switch.speedup=2", "switch.buffer=200kB", "flow.control=pfc switch.buffer=auto",
		"queues.scheme=dbbm queues.count=4", "energy.idle=100ns",
		"qos.mtus=64 replay.warmup=50us replay.until=150us", // the packets are far smaller than packet.mtu
	} {
		use, r := allToAll(t, settings, 8)
		near(t, settings+": the links' use", use, 1, r.onePacket())
	}
}

// Each lane's waits for a busy input take at most 1/16 of an output's time, and as much may be lost at the inputs.
func TestISLIPKeepsLinksBusyWithUnequalPackets(t *testing.T) {
	const hosts = 8
	for name, size := range map[string]func(*rand.Rand) int{
		"any size":  func(r *rand.Rand) int { return 1 + r.IntN(1000) },
		"two sizes": func(r *rand.Rand) int { return pick(r, 64, 1000) },
	} {
		sends, r := bernoulli(hosts, 3000, 1), rand.New(rand.NewPCG(3, 4))
		for i := range sends {
			sends[i].at, sends[i].bytes = 0, unit.Size(size(r))
		}
		got := simulate(t, oneSwitch(hosts)+cellSwitch+"switch.buffer=200kB replay.warmup=400us replay.until=1200us",
			sends...)
		atLeast(t, name+": the links' use", got.throughput(), 1-2.0/islipPatience)
	}
}

// Input 0 and output 3 are each kept busy by another flow. The flows' packets differ by a byte, or by their links'
// rates, or only in their phase. Hosts 4 and 5 give both a backlog, so that they have no gaps. A message then needs
// both ports.
func TestISLIPStarvesNoQueue(t *testing.T) {
	for settings, most := range map[string]unit.Time{
		"":                  3 * us, // a slot to get in step, and one for each of the two pointers
		"qos.mtus=1000,999": (islipPatience + 3) * us,
		"qos.mtus=1000,999 queues.scheme=virtual-networks queues.count=3": (islipPatience + 3) * us,
		"host.type.0.hosts=1,3 host.type.0.rate=8.001Gbps":                (islipPatience + 3) * us,
		"host.type.0.hosts=1,3 host.type.0.rate=80.01Gbps":                (islipPatience + 3) * us,
	} {
		for phase := unit.Time(0); phase < us; phase += 130 * unit.Nanosecond {
			r := simulate(t, oneSwitch(6)+cellSwitch+"qos.classes=0,1 qos.sc2vl=0,0 replay.until=100us "+settings,
				send{src: 0, dst: 2, bytes: 1e9}, send{at: phase, src: 1, dst: 3, bytes: 1e9, class: 1},
				send{at: 20 * us, src: 0, dst: 3, bytes: 1000},
				send{src: 4, dst: 2, bytes: 3000}, send{src: 5, dst: 3, bytes: 3000})
			if m := r.Messages[2]; m.Finish < 0 || m.NetworkWait > most {
				t.Errorf("%q, phase %v: the message ends at %v after a wait of %v, want at most %v",
					settings, phase, m.Finish, m.NetworkWait, most)
			}
		}
	}
}

// Endless flows of several packet sizes cross ports of several rates. Then each host sends a packet to each other.
func TestISLIPStarvesNoQueueAmongRandomFlows(t *testing.T) {
	const hosts = 6
	for seed := range 60 {
		r := rand.New(rand.NewPCG(uint64(seed), 5))
		var sends []send
		for src := range hosts {
			for dst := range hosts {
				if dst != src {
					sends = append(sends, send{at: 50 * us, src: src, dst: dst, bytes: 1000, class: r.IntN(3)})
				}
			}
		}
		probes := len(sends)
		for range 3 + r.IntN(8) {
			flow := sends[r.IntN(probes)]
			flow.at, flow.bytes = unit.Time(r.IntN(int(2*us))), endlessMessage
			sends = append(sends, flow)
		}
		settings := oneSwitch(hosts) + cellSwitch + "switch.buffer=60kB replay.until=1ms qos.classes=0-2 " +
			pick(r, "qos.mtus=1000,999,998", "qos.mtus=1000,500,250") + pick(r, "", " qos.sc2vl=0,0,0") +
			pick(r, "", " queues.scheme=virtual-networks queues.count=2") + pick(r, "", " islip.iterations=1") +
			pick(r, "", " host.type.0.hosts=0,3 host.type.0.rate="+pick(r, "4Gbps", "8.001Gbps", "32Gbps"))
		for id, m := range simulate(t, settings, sends...).Messages {
			if id < int64(probes) && m.Finish < 0 {
				t.Errorf("seed %d, %s: the message from %d to %d has not arrived", seed, settings, m.SrcHost, m.DstHost)
			}
		}
	}
}

// Three hosts send to one, with packets of three sizes. A round robin gives each the same number of packets.
func TestISLIPServesInputsInTurn(t *testing.T) {
	r := simulate(t, oneSwitch(4)+cellSwitch+"qos.mtus=1000,300,70 qos.sc2vl=0,0,0 qos.classes=0-2 replay.until=1370us",
		send{src: 1, bytes: 1e9}, send{src: 2, bytes: 1e9, class: 1}, send{src: 3, bytes: 1e9, class: 2})
	for i, size := range []unit.Size{1000, 300, 70} {
		near(t, fmt.Sprint("the packets of ", size), float64(r.Messages[int64(i)].Delivered/size), 1000, 1)
	}
}

// A slow pair's packet outlasts sixteen of the fast ports, whose slots must not wait for it.
func TestISLIPDoesNotHoldFastPortsToSlowOnes(t *testing.T) {
	r := simulate(t, oneSwitch(6)+cellSwitch+"host.type.0.hosts=4,5 host.type.0.rate=500Mbps switch.buffer=8kB "+
		"replay.warmup=100us replay.until=1100us",
		flows([2]int{4, 5}, [2]int{0, 2}, [2]int{0, 3}, [2]int{1, 2}, [2]int{1, 3})...)
	for _, host := range []int{2, 3, 5} {
		near(t, fmt.Sprint("the use of the link to host ", host), r.utilization(r.portTo(host)), 1, r.onePacket())
	}
}

func TestISLIPLetsAFastInputFeedSeveralSlowOutputs(t *testing.T) {
	for _, receivers := range []int{3, 4, 8} {
		var sends []send
		for dst := range receivers {
			sends = append(sends, send{dst: 1 + dst, bytes: endlessMessage})
		}
		r := simulate(t, oneSwitch(9)+cellSwitch+"host.type.0.hosts=0 host.type.0.rate=32Gbps switch.buffer=64kB "+
			"replay.warmup=500us replay.until=1500us", sends...)
		near(t, fmt.Sprint("the use of a link that feeds ", receivers),
			r.utilization(0), min(float64(receivers)/4, 1), r.onePacket())
	}
}

func TestISLIPSpeedupLimitsWhatAnInputFeeds(t *testing.T) {
	// Host 0's three packets wait behind others until their outputs are free at the same time.
	sends := []send{{at: 1, dst: 4, bytes: 100}, {at: 1, dst: 5, bytes: 100}, {at: 1, dst: 6, bytes: 100}}
	for src := 1; src <= 3; src++ {
		sends = append(sends, send{src: src, dst: 3 + src, bytes: 1000})
	}
	for speedup, slots := range map[string]unit.Time{"none": 3, "1": 3, "2": 2, "3": 1} {
		r := simulate(t, oneSwitch(7)+cellSwitch+"islip.iterations=1 switch.speedup="+speedup, sends...)
		if want := acrossSwitch + us + slots*100*unit.Nanosecond; r.End != want {
			t.Errorf("speedup %s: the last ends at %v, want %v", speedup, r.End, want)
		}
	}
}

// Host 0 floods host 2, and host 1 sends to host 0 with a window of one packet. Host 0's ACKs need its input, which is
// never free, and each waits for at most one packet on host 0's own link.
func TestISLIPDoesNotHoldUpACKs(t *testing.T) {
	const settings = "transport.recovery=selective transport.window=none replay.until=200us "
	sends := []send{{dst: 2, bytes: 1e9}, {at: 333, src: 3, dst: 2, bytes: 1e9}, {at: 777, src: 1, bytes: 1e9}}
	r := newTrial(t, oneSwitch(4)+cellSwitch+settings, sends)
	r.net.logHops()
	r.run(t, 1, 0, wholeMessages)
	acks := 0
	for _, hop := range r.Hops {
		if hop.Port == r.portTo(1) {
			acks++
			if hop.Start != hop.Ready {
				t.Fatalf("an ACK has waited for an idle output: %+v", hop)
			}
		}
	}
	atLeast(t, "the number of ACKs", float64(acks), 150)
}

func TestISLIPLetsALoneMessageTakeItsIdealTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	for done := 0; done < 200; {
		settings := pick(r, config.Presets()...) + withISLIP + pick(r, smallFabrics...) + " routing.algorithm=ecmp server.gpus=1" +
			pick(r, "", " islip.iterations=1", " switch.speedup=2") + pick(r, "", " qos.classes=0-2 qos.mtus=1400") +
			pick(r, " switch.forwarding=store-and-forward", " switch.forwarding=cut-through") +
			pick(r, "", " link.rates=100Gbps,400Gbps", " link.rates=100Gbps,56Gbps,25Gbps")
		n, err := tryNetwork(settings)
		if err != nil { // trimming needs output queues
			continue
		}
		done++
		hosts := r.Perm(n.Topology().Hosts())
		bytes := unit.Size(r.IntN(pick(r, 1000, 60_000)))
		run := simulate(t, settings, send{at: 7, src: hosts[0], dst: hosts[1], bytes: bytes})
		if m := run.Messages[0]; m.Finish-m.Issue != run.onItsRoute() {
			t.Errorf("%s: %+v", settings, m)
		}
	}
}

func TestISLIPKeepsTheSharesOfClasses(t *testing.T) {
	var sends []send
	for class, sources := range [][]int{{1}, {4}, {5}, {1, 2, 3, 6}, {4, 5, 6, 7}} {
		for _, src := range sources {
			sends = append(sends, send{src: src, bytes: 1e9, class: class})
		}
	}
	for scheduler, want := range map[string][]float64{
		fiveDTable:                           fivePercents,
		fiveClasses + "qos.scheduler=vlarb":  fivePercents,
		fiveClasses + "qos.scheduler=strict": {100, 0, 0, 0, 0},
	} {
		got, bytes := classPercents(t, oneSwitch(8)+withISLIP+scheduler, 200*us, 500*us, 0, sends)
		nearEach(t, scheduler, got, want, 0.3) // the window's edges cut a round of the table
		atLeast(t, "the payload's rate", bytes*8/300e-6, 99.95e9)
	}
}

// A deadlock is reported exactly if packets are left when nothing more can happen.
func TestISLIPDeadlocksAreFound(t *testing.T) {
	endings := map[model.Ending]int{}
	for seed := range 100 {
		r := rand.New(rand.NewPCG(uint64(seed), 4))
		settings := pick(r, "switch.buffer=2500", "switch.buffer=6kB", "flow.control=pfc pfc.xoff=3kB") + withISLIP +
			ringOfSeven + "routing.layers=1 link.rate=2Gbps packet.mtu=1000"
		sends := randomSends(r, 7)
		for _, s := range roundTheRing(unit.Size(r.IntN(9000))) {
			sends = append(sends, s, s)
		}
		got := simulate(t, settings, sends...)
		endings[got.Ending]++
		if stuck := staysStuck(t, settings, sends); stuck != (got.Ending == model.Deadlocked) {
			t.Errorf("seed %d, %s: ending %d, but stuck is %v", seed, settings, got.Ending, stuck)
		}
	}
	if endings[model.Deadlocked] < 10 || endings[model.Drained] < 10 {
		t.Errorf("too few cases of one ending: %v", endings)
	}
}

// staysStuck runs some traffic without the search for a deadlock, and reports whether any message never arrives.
func staysStuck(t *testing.T, settings string, sends []send) bool {
	n := newTrial(t, settings, sends).net
	n.start(1)
	for w := newWindows(n); w.next(0) != sim.Never; {
		w.advance(unit.MaxTime)
	}
	return n.pending() > 0
}
