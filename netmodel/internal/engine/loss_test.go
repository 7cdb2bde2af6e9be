package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

func oneSwitch(hosts int) string {
	return fmt.Sprintf(" topology.kind=single-switch topology.hosts=%d ", hosts)
}

// incast has hosts 1 to n send to host 0.
func incast(n int, bytes unit.Size) (sends []send) {
	for src := range n {
		sends = append(sends, send{src: src + 1, bytes: bytes})
	}
	return sends
}

func TestHeadroom(t *testing.T) {
	const link = "roce rate.control=none link.delay=500ns switch.latency=0 packet.mtu=1500 packet.header=0 "
	// 12,500 bytes in the round trip, two packets and the frame; then 394 quanta of 64 bytes.
	for settings, want := range map[string]unit.Size{"": 15_564, "pfc.response=2.01728us": 40_780} {
		if got := newNetwork(t, link+settings).config.PFC.Headroom; got != want {
			t.Errorf("%q: the headroom is %d, want %d", settings, got, want)
		}
	}
	// Traffic back to the senders holds up the pause frames.
	sends := incast(40, 300_000)
	for dst := range 40 {
		sends = append(sends, send{src: 41 + dst, dst: dst + 1, bytes: 3e6})
	}
	for _, variant := range []string{"", "pfc.response=2us", "switch.forwarding=cut-through", "switch.architecture=input-queued", "switch.latency=1us"} {
		if r := simulate(t, link+oneSwitch(81)+"pfc.xoff=20kB "+variant, sends...); r.AllDrops() != 0 || r.Pauses < 40 {
			t.Errorf("%q: %+v", variant, r.Totals)
		}
	}
	if _, err := tryNetwork(link + "pfc.headroom=7782"); err == nil || !strings.Contains(err.Error(), "15564B can arrive after a pause") {
		t.Errorf("half the headroom: %v", err)
	}
	r := simulate(t, link+oneSwitch(81)+"pfc.xoff=20kB pfc.headroom=7782 pfc.allow_drops=true", sends...)
	checkDrained(t, r, sends)
	if r.Drops[model.DropFull] == 0 {
		t.Error("half the headroom loses nothing")
	}
}

func TestLosslessUnderAThousandFlowsOnLongLinks(t *testing.T) {
	for _, rate := range []string{"10Gbps", "100Gbps", "400Gbps"} {
		sends := incast(1000, 8*4096)
		r := simulate(t, "roce rate.control=none topology.radix=16 topology.levels=3 link.delay=10us "+
			"switch.latency=300ns link.rate="+rate, sends...)
		checkDrained(t, r, sends)
		if r.Pauses == 0 {
			t.Errorf("%s: nothing pauses", rate)
		}
	}
}

// In a pool B, n saturated queues each settle at αB/(1 + nα).
func TestDynamicThresholds(t *testing.T) {
	for _, c := range []struct {
		queues      int
		alpha, want float64
	}{{1, 1, 1.0 / 2}, {2, 1, 1.0 / 3}, {3, 0.5, 0.5 / 2.5}} {
		var sends []send
		for i := range 2 * c.queues {
			sends = append(sends, send{src: 4 + i, dst: i / 2, bytes: 1e9})
		}
		r := simulate(t, fmt.Sprintf("ethernet rate.control=none transport.window=none switch.buffer=100kB switch.alpha=%v "+
			"replay.warmup=200us replay.until=300us %s", c.alpha, dataCenter+oneSwitch(10)), sends...)
		for dst := range c.queues {
			near(t, fmt.Sprintf("queue %d of %+v", dst, c), float64(r.Ports[r.portTo(dst)].PeakQueue), c.want*1e6, 8000)
		}
	}
}

func TestTiedSendersShareTheLoss(t *testing.T) {
	for _, policy := range []string{"tail", "trim", "red"} {
		r := simulate(t, "ethernet rate.control=none transport.window=none switch.buffer=32KiB replay.until=3ms "+
			"drop.policy="+policy+dataCenter+oneSwitch(3), incast(2, 1e9)...)
		a, b := r.Messages[0], r.Messages[1]
		near(t, policy+": the first's share of the drops", float64(a.Drops)/float64(a.Drops+b.Drops), 0.5, 0.03)
		near(t, policy+": its share of the link", float64(a.Delivered)/float64(a.Delivered+b.Delivered), 0.5, 0.03)
	}
}

// With loss p and W packets in a round trip, go-back-N delivers (1-p)/(1+(W-1)p) of
// what it sends, and selective repeat 1-p.
func TestRecoveryEfficiency(t *testing.T) {
	// A packet takes 1 us on each of two links, and an ACK next to nothing. The sender
	// hears of a loss by the packet after it, 99 us after that was started: W is 100.
	const settings = "ethernet rate.control=none link.rate=8Gbps packet.mtu=1000 packet.header=0 transport.ack_size=1 switch.latency=0 " +
		"link.delay=24.2us transport.window=200kB link.error_rate=0.0050126 " // 1% over two links
	for recovery, want := range map[string]float64{"go-back-n": 0.497, "selective": 0.99} {
		const packets = 400_000
		r := simulate(t, settings+oneSwitch(2)+"transport.recovery="+recovery, incast(1, packets*1000)...)
		near(t, recovery, packets/float64(packets+r.Retransmits), want, 0.025*(1-want)+0.0005)
		m := r.Messages[0]
		near(t, recovery+": the share of the delay put down to recovery", float64(m.Recovery)/float64(m.Finish-m.Ideal), 1, 0.05)
	}
}

// Among the seeds, the only packet, a last packet and an ACK are each lost.
func TestAnyLossIsRecovered(t *testing.T) {
	for _, settings := range []string{"ethernet", "ethernet transport.recovery=go-back-n", "roce", "ndp transport.window=8kB", "infiniband"} {
		var lostData, lostAck bool
		for seed := range 60 {
			sends := incast(1, unit.Size(seed%3*9000))
			r := simulate(t, fmt.Sprintf("%s link.error_rate=0.1 seed=%d", settings, seed)+oneSwitch(2), sends...)
			checkMessages(t, r)
			checkDrained(t, r, sends)
			m, timeout := r.Messages[0], r.net.config.Transport.Timeout
			if m.Bytes == 0 && m.Drops == 1 && m.Retransmits == 1 {
				lostData = true
				if m.Recovery < timeout || m.Recovery > timeout*3/2 || m.Finish != m.Ideal+m.Recovery {
					t.Errorf("%s: with a timeout of %v, %+v", settings, timeout, m)
				}
			}
			if m.Bytes == 0 && m.Drops == 0 && r.Timeouts > 0 {
				lostAck = true
				if r.Done != m.Ideal || m.Retransmits != 0 {
					t.Errorf("%s: a lost ACK gives %+v, done at %v", settings, m, r.Done)
				}
			}
		}
		if !lostData || !lostAck {
			t.Errorf("%s: the seeds lose data: %v, and an ACK: %v", settings, lostData, lostAck)
		}
	}
}

func TestLosingEverythingEndsAtTheRetryLimit(t *testing.T) {
	r := simulate(t, "ethernet link.error_rate=1 transport.retries=3 transport.timeout=1ms"+oneSwitch(2), incast(1, 100)...)
	// The last copy leaves after 1 + 2 + 4 ms, each up to half as long again.
	if m := r.Messages[0]; r.Ending != model.Drained || m.Finish != -1 || m.Drops != 4 || r.Timeouts != 4 || r.End < 7000*us || r.End > 10_502*us {
		t.Errorf("%+v\n%+v", r.Totals, m)
	}
}

func TestLoneMessageIsIdealOnEveryPreset(t *testing.T) {
	for _, preset := range config.Presets() {
		for _, bytes := range []unit.Size{0, 5000, 4 << 20} {
			r := simulate(t, preset+" routing.algorithm=ecmp topology.radix=4 topology.levels=3 replay.until=1ms", send{dst: 15, bytes: bytes})
			if m := r.Messages[0]; m.Finish != m.Ideal || r.Done != m.Finish || r.Ending != model.Drained {
				t.Errorf("%s: %+v, done at %v", preset, m, r.Done)
			}
		}
	}
}

// When two hosts send to each other, an ACK or a pull can wait behind a full packet on each link, and on short
// links that is much of the round trip. The derived window must still keep both hosts sending.
func TestDerivedWindowCoversTwoWayTraffic(t *testing.T) {
	const lossy = " link.error_rate=1e-12" // which gives a lossless preset a window
	for _, preset := range []string{"ndp", "ethernet", "roce" + lossy, "bxi" + lossy} {
		for _, rate := range []string{"10Gbps", "100Gbps", "400Gbps"} {
			for _, levels := range []int{1, 3} {
				settings := fmt.Sprintf("%s link.rate=%s topology.radix=4 topology.levels=%d "+
					"replay.warmup=200us replay.until=1ms", preset, rate, levels)
				far := 2<<levels - 1
				r := simulate(t, settings, send{dst: far, bytes: 1e9}, send{src: far, bytes: 1e9})
				atLeast(t, settings+": the use of the links", min(r.utilization(0), r.utilization(far)), 0.99)
			}
		}
	}
}

// Every combination finishes with all its bytes and the same rows on 1 and 2 threads, or is refused.
func TestEveryCombinationOfMechanisms(t *testing.T) {
	combinations := []string{"topology.kind=leaf-spine topology.leaves=3 topology.spines=2 topology.hosts_per_leaf=3 link.delay=300ns " +
		"packet.mtu=1000 switch.buffer=28kB ecn.min=8kB"}
	for _, key := range []string{
		"switch.architecture input-queued voq output-queued", "flow.control credit pfc none", "isolation.scheme none dvl fbicm ccfit",
		"drop.policy tail red congesting-first trim", "transport.recovery none go-back-n selective", "rate.control none ib-cc dcqcn dctcp ndp",
	} {
		var longer []string
		words := strings.Fields(key)
		for _, settings := range combinations {
			for _, value := range words[1:] {
				longer = append(longer, settings+" "+words[0]+"="+value)
			}
		}
		combinations = longer
	}
	sends, worked := slices.Concat(incast(8, 120_000), incast(8, 60_000), []send{{at: 9 * us, src: 3, dst: 1, bytes: 8000}}), 0
	for _, settings := range combinations {
		if _, err := tryNetwork(settings); err != nil {
			if !strings.Contains(err.Error(), ": set ") && !strings.Contains(err.Error(), ": raise ") {
				t.Errorf("%s is refused without a remedy: %v", settings, err)
			}
			continue
		}
		worked++
		t.Run(settings[strings.Index(settings, "switch.arch"):], func(t *testing.T) {
			one, two := simulate(t, settings, sends...), newTrial(t, settings, sends).run(t, 2, 0, minBatchEvents)
			checkMessages(t, one)
			checkDrained(t, one, sends)
			checkCounters(t, one)
			if !one.equals(two) || one.Bytes != 8*180_000+8000 {
				t.Errorf("%+v\n%+v", one.Totals, two.Totals)
			}
		})
	}
	// Lossless: 3 architectures and dvl, with 2 flow controls, and fbicm, each with 12 senders; and ccfit with 3.
	// Lossy: 2 architectures with tail drop, 3 policies without dvl and 4 with it, each with 9 senders,
	// but for trimming with the 4 that go back N.
	if want := (4*2+1)*12 + 3 + (2+3+4)*9 - 2*4; worked != want {
		t.Errorf("%d combinations work, want %d", worked, want)
	}
}

func TestTrimmingInASharedBufferLosesNoHeader(t *testing.T) {
	var sends []send
	for src := range 12 {
		sends = append(sends, send{src: 4 + src, dst: src % 4, bytes: 2e6})
	}
	// The links are long, so that the first windows of three senders overflow their queue.
	r := simulate(t, "ndp switch.alpha=1"+dataCenter+oneSwitch(16), sends...)
	if r.AllDrops() == 0 || r.AllDrops() != r.Drops[model.DropTrimmed] || r.Timeouts > 0 {
		t.Errorf("%+v", r.Totals)
	}
}

// On an idle link, all delay is due to loss, also where later messages share the flow.
func TestRecoveryInAPairIsNotTakenForSourceWait(t *testing.T) {
	var sends []send
	for i := range 500 {
		sends = append(sends, send{at: unit.Time(i) * 90 * us, src: 1, bytes: 1000})
	}
	var recovery, waits unit.Time
	for _, m := range simulate(t, "ethernet transport.flow=pair link.error_rate=0.02"+oneSwitch(2), sends...).Messages {
		recovery, waits = recovery+m.Recovery, waits+m.SourceWait+m.NetworkWait
	}
	if recovery < 500*us || waits > recovery/20 {
		t.Errorf("%v of recovery and %v of waiting", recovery, waits)
	}
}

func TestREDKeepsAQueueFarUnderItsBuffer(t *testing.T) {
	run := simulate(t, "ethernet drop.policy=red ecn.min=1GB replay.warmup=2ms replay.until=6ms red.min=40kB"+
		dataCenter+oneSwitch(5), incast(4, 1e9)...)
	if hot := run.Ports[run.portTo(0)]; hot.Drops[model.DropEarly] == 0 || hot.Drops[model.DropFull] > 0 || hot.PeakQueue > 240e3 {
		t.Errorf("%+v", hot)
	}
}
