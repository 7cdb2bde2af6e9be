package engine

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// uetHtsim is the fabric of uet-htsim's defaults, whose longest paths have six links.
const uetHtsim = "uet link.delay=1us switch.latency=0 packet.mtu=4086 packet.header=64 packet.control_frame=64 " +
	"topology.radix=8 topology.levels=3 "

// The figures are those that uet-htsim prints for its fabric.
func TestUETDerivesThePeersDefaults(t *testing.T) {
	c := newNetwork(t, uetHtsim).config
	got := []any{c.Rate.BaseRTT, c.Switch.Buffer, c.Drop.HeaderQueue, c.ECN.Min, c.ECN.Max, c.NSCC.Target, c.Transport.Timeout}
	want := []any{
		unit.Time(14_022_720), unit.Size(178_450), unit.Size(2 * 178_450), unit.Size(37_350), unit.Size(145_250),
		unit.Time(10_517_040), unit.Time(100_656_000),
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if c = newNetwork(t, uetHtsim+"drop.policy=tail").config; c.Switch.Buffer != 5*178_450 || c.NSCC.Target != c.Rate.BaseRTT {
		t.Errorf("without trimming the buffer is %v and the target %v", c.Switch.Buffer, c.NSCC.Target)
	}
}

// 490 packets take 162.509 µs on a link, a full one 0.332 in each of five switches, and the six links 6.
func TestUETLoneMessage(t *testing.T) {
	r := simulate(t, uetHtsim+"routing.algorithm=ecmp", send{dst: 127, bytes: 2e6})
	near(t, "the last byte's time in µs", float64(r.Done)/1e6, 162.509+5*0.332+6, 0.001)
	near(t, "the last ACK's", float64(r.End)/1e6, 176.2, 0.001)
	// The first packet has an ACK of its own, then every fourth, and the last.
	if data, acks := r.Ports[0].Packets, r.Ports[127].Packets; data != 490 || acks != 1+488/4+1 {
		t.Errorf("%d packets have %d ACKs", data, acks)
	}
}

// 32 senders of 2 MB need 32 × 162.509 µs of the receiver's link, which RCCC fills to 99%.
func TestUETIncast(t *testing.T) {
	const bytesTime = 32 * 162.509
	for control, want := range map[string]float64{"nscc": bytesTime, "rccc": bytesTime / 0.99, "nscc+rccc": bytesTime / 0.99} {
		sends := incast(32, 2e6)
		for i := range sends {
			sends[i].src = 127 - 3*i
		}
		r := simulate(t, uetHtsim+"rate.control="+control, sends...)
		atLeast(t, control+": the last flow's end in µs", float64(r.Done)/1e6, bytesTime)
		near(t, control+": the last flow's end in µs", float64(r.Done)/1e6, want, 0.015*want)
		if marks := r.Ports[r.portTo(0)].Marks; (marks > 0) != (control == "nscc") {
			t.Errorf("%s: the last hop has set %d marks", control, marks)
		}
	}
}

// Paths of very different delay put hundreds of packets out of order, far more than one ACK's bits cover. None is lost,
// so none may be sent again.
func TestUETTakesNoGapForLoss(t *testing.T) {
	settings := "uet" + eightPaths + "routing.algorithm=spray-oblivious rate.control=none transport.window=4MB switch.buffer=4MB " +
		linkEvent(0, "switch0-switch2", 0, "rate=5Gbps")
	r := simulate(t, settings, send{dst: 8, bytes: 8e6})
	if r.Messages[0].Finish < 0 || r.Retransmits+r.AllDrops() > 0 {
		t.Errorf("the flow ends at %v with %+v", r.Messages[0].Finish, r.Totals)
	}
	if acks, data := r.Ports[8].Packets, r.Ports[0].Packets; acks > data/2 {
		t.Errorf("%d packets have %d ACKs", data, acks)
	}
}

// A host's 600 flows each send a packet only every 200 µs, and wait for their ACKs far longer than the RTO.
func TestUETDoesNotTimeOutAPacketWhoseACKIsNotDue(t *testing.T) {
	r := simulate(t, "uet"+oneSwitch(2), slices.Repeat([]send{{dst: 1, bytes: 50_000}}, 600)...)
	if 600*r.net.ports[0].link.FullTime < 2*r.net.config.Transport.Timeout || r.Retransmits > 0 {
		t.Errorf("with an RTO of %v there are %+v", r.net.config.Transport.Timeout, r.Totals)
	}
}

// A link that is down for a nanosecond destroys one packet or two. Those alone are sent again, an RTO after an ACK was
// due for them.
func TestUETResendsOnlyWhatHasTimedOut(t *testing.T) {
	const at = 10 * us
	r := newTrial(t, "uet"+oneSwitch(2)+flap("host1:0", at, at+unit.Nanosecond), []send{{dst: 1, bytes: 1e6}})
	r.net.logHops()
	r.run(t, 1, 0, wholeMessages)
	rto, packetTime := r.net.config.Transport.Timeout, r.net.ports[0].link.FullTime
	resent := r.Hops[slices.IndexFunc(r.Hops, func(h model.Hop) bool { return h.Resent })]
	if m := r.Messages[0]; m.Drops == 0 || m.Retransmits != m.Drops || resent.Start < at+rto-4*packetTime || resent.Start > at+rto+rto/16+5*packetTime {
		t.Errorf("%d are lost and %d sent again, the first at %v under an RTO of %v", m.Drops, m.Retransmits, resent.Start, rto)
	}
}

// Swift overflows these short queues all the time, and its small windows often end with a request that is trimmed.
func TestUETTimesOutNothingWhileEveryLossHasANACK(t *testing.T) {
	r := simulate(t, "uet rate.control=swift"+oneSwitch(17), incast(16, 5e6)...)
	if r.Drops[model.DropTrimmed] < 500 || r.Timeouts > 0 {
		t.Errorf("there are %+v", r.Totals)
	}
}

// Each host sends to another, so every ACK waits behind data. A link carries an ACK for 4 packets, or HPCC's for each.
func TestTwoWayTrafficFillsAShortPath(t *testing.T) {
	for _, fabric := range []string{"uet", "uet link.rate=25Gbps", "roce rate.control=hpcc link.rate=25Gbps"} {
		r := simulate(t, fabric+oneSwitch(8)+"replay.warmup=500us replay.until=1500us", permutation(8, endlessMessage)...)
		want := 1.0
		if r.net.telemetryHops > 0 {
			want = 0.9504
		}
		near(t, fabric+": the links' use", r.throughput(), want, 0.01)
	}
}

// The ACK for a message's short last packet has a short RTT. Taken for the base, it would shrink the window for good.
func TestNSCCKeepsItsBaseRTTAfterAShortPacket(t *testing.T) {
	r := simulate(t, "uet transport.flow=pair link.rate=10Gbps packet.mtu=9000 link.delay=20us"+oneSwitch(2),
		send{dst: 1, bytes: 10*9000 + 64}, send{at: 1000 * us, dst: 1, bytes: 1e6})
	sender := r.net.allHosts[0].transport.connections[pairKey{dst: 1}].control
	fresh := simulate(t, "uet transport.flow=pair link.rate=10Gbps packet.mtu=9000 link.delay=20us"+oneSwitch(2), send{dst: 1, bytes: 9000})
	if want := fresh.net.allHosts[0].transport.connections[pairKey{dst: 1}].control; sender.limits.Window != want.limits.Window {
		t.Errorf("the window is %v, and that of a new connection %v", sender.limits.Window, want.limits.Window)
	}
}

// pathsOf returns the spines' ports that each packet of a lone flow over eightPaths takes, in the order sent.
func pathsOf(t *testing.T, settings string, sends ...send) (ports []int) {
	r := newTrial(t, settings+eightPaths, sends)
	r.net.logHops()
	r.run(t, 1, 0, wholeMessages)
	first := r.uplinkTo("switch2")
	for _, h := range r.Hops {
		if h.Kind == "data" && h.Port >= first && h.Port < first+8 {
			ports = append(ports, h.Port)
		}
	}
	return ports
}

// A value names a path, and a pass uses each value once. So each pass loads the paths alike, in another order.
func TestObliviousSprayingRepeatsItsPaths(t *testing.T) {
	ports := pathsOf(t, "uet routing.algorithm=spray-oblivious", send{dst: 8, bytes: 128 * 4096})
	first, second := ports[:64], ports[64:]
	if slices.Equal(first, second) || !slices.Equal(slices.Sorted(slices.Values(first)), slices.Sorted(slices.Values(second))) {
		t.Errorf("the passes take\n%v\n%v", first, second)
	}
	if used := len(slices.Compact(slices.Sorted(slices.Values(first)))); used != 8 {
		t.Errorf("64 values use %d of 8 paths", used)
	}
}

// One of 8 paths has a quarter of the rate. Oblivious spraying gives it an eighth of the packets, and the schemes that
// listen must come nearer to the 1/29 that it can carry. How many values hash to that path varies with the seed, so the
// times are summed over several.
func TestSendersLearnToAvoidASlowPath(t *testing.T) {
	var sends []send
	for host := range 8 {
		sends = append(sends, send{src: host, dst: 8 + host, bytes: 8e6})
	}
	times := map[string]unit.Time{}
	for _, scheme := range []string{"oblivious", "bitmap", "reps", "mixed"} {
		settings := "uet routing.algorithm=spray-" + scheme + eightPaths + linkEvent(0, "switch0-switch2", 0, "rate=25Gbps")
		for seed := 1; seed <= 4; seed++ {
			times[scheme] += simulate(t, fmt.Sprint(settings, " seed=", seed), sends...).Done
		}
	}
	for scheme, time := range times {
		if scheme != "oblivious" && time >= times["oblivious"]*9/10 {
			t.Errorf("%s takes %v, and oblivious spraying %v", scheme, time, times["oblivious"])
		}
	}
}

func TestFlowlets(t *testing.T) {
	var bursts []send // of 8 packets each, on one connection and 20 µs apart
	for i := range 100 {
		bursts = append(bursts, send{at: unit.Time(i) * 20 * us, dst: 8, bytes: 8 * 4096})
	}
	changes := func(ports []int) (within, between int) {
		for i := 1; i < len(ports); i++ {
			if ports[i] != ports[i-1] && i%8 == 0 {
				between++
			} else if ports[i] != ports[i-1] {
				within++
			}
		}
		return within, between
	}
	for _, c := range []struct {
		settings string
		// These are the chances that the path changes within a burst, and between two. A draw repeats it once in 8.
		within, between float64
	}{
		{"flowlet flowlet.gap=1000s", 0, 0},
		{"flowlet flowlet.gap=0", 7.0 / 8, 7.0 / 8},
		{"flowlet flowlet.gap=10us", 0, 7.0 / 8},
		{"flowlet-adaptive", 0, 0}, // no port is better than an idle one
	} {
		ports := pathsOf(t, "roce transport.flow=pair routing.algorithm="+c.settings, bursts...)
		within, between := changes(ports)
		near(t, c.settings+": the changes within bursts", float64(within), 700*c.within, 20*c.within)
		near(t, c.settings+": the changes between bursts", float64(between), 99*c.between, 8*c.between)
	}
}

// Eight flows that start one after another each find an idle port, where ECMP's hashes collide.
func TestAdaptiveFlowletsGiveANewFlowTheBestPort(t *testing.T) {
	var sends []send
	for host := range 8 {
		sends = append(sends, send{at: unit.Time(host) * 1100 * unit.Nanosecond, src: host, dst: 8 + host, bytes: 1e6})
	}
	worst := func(routing string) (slowdown float64) {
		for _, m := range simulate(t, "roce routing.algorithm="+routing+eightPaths, sends...).Messages {
			slowdown = max(slowdown, float64(m.Finish-m.Issue)/float64(m.Ideal))
		}
		return slowdown
	}
	near(t, "the worst slowdown", worst("flowlet-adaptive"), 1, 0.01)
	atLeast(t, "that under ECMP", worst("ecmp"), 1.8)
}

// N long flows settle at a utilization of eta + N × AI / rate, without a standing queue.
func TestHPCCSettlesUnderTheLinksRate(t *testing.T) {
	for _, flows := range []int{1, 16, 100} {
		settings := "roce rate.control=hpcc packet.mtu=1000 link.delay=3us replay.warmup=4ms replay.until=8ms" + oneSwitch(flows+1)
		r := simulate(t, settings, incast(flows, endlessMessage)...)
		// Several flows' packets meet by chance, and HPCC counts that queue as load. It grows with the root of their number.
		queue := (math.Sqrt(float64(flows)) - 1) / 2 * float64(r.net.ports[0].link.FullTime) / float64(r.net.config.Rate.BaseRTT)
		near(t, fmt.Sprintf("the use of the link by %d flows", flows), r.utilization(r.portTo(0)),
			0.95+float64(flows)*40e6/100e9-queue/2, queue/2+1e-5)
		if peak := r.Ports[r.portTo(0)].PeakQueue; peak > unit.Size(flows)*r.net.links.fullWire {
			t.Errorf("%d flows have a queue of %v", flows, peak)
		}
	}
}

// The records take 42 B, for up to five switches, in every data packet and ACK.
func TestHPCCAddsItsTelemetryToEveryPacket(t *testing.T) {
	for settings, telemetry := range map[string]unit.Size{
		oneSwitch(2): 42, " topology.kind=mesh topology.dimensions=7": 2 + 7*8, oneSwitch(2) + "packet.telemetry=none": 0,
	} {
		r := simulate(t, "roce rate.control=hpcc"+settings, send{dst: 1, bytes: 10 * 4096})
		if data, acks := r.Ports[0].Bytes, r.Ports[1].Bytes; data != 10*(4096+82+telemetry) || acks != 10*(84+telemetry) {
			t.Errorf("%s: the data takes %v, and the ACKs %v", settings, data, acks)
		}
	}
}

// Without the term for small windows, long flows fill the link and hold the RTT near the target, so the queue is near
// the rate times the target less the idle RTT. It peaks one packet for each flow above that, as they all add one.
func TestSwiftHoldsItsTarget(t *testing.T) {
	const flows, target = 4, 30 * us
	settings := "ethernet rate.control=swift swift.base_target=25us swift.hop_target=5us swift.flow_range=0 transport.window=none" +
		" replay.warmup=2ms replay.until=4ms" + oneSwitch(flows+1)
	r := simulate(t, settings, incast(flows, endlessMessage)...)
	queue := float64(target-measureYardstick(t, "ethernet"+oneSwitch(2)).roundTrip) * 100e9 / 8e12
	near(t, "the link's use", r.utilization(r.portTo(0)), 1, 1e-9)
	near(t, "the peak queue", float64(r.Ports[r.portTo(0)].PeakQueue), queue+flows*4174, flows*4174)
}
