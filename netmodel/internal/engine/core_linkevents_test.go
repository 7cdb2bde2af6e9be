package engine

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// linkEvent returns the settings of event i, whose change is such as state=down.
func linkEvent(i int, link string, at unit.Time, change string) string {
	return fmt.Sprintf(" link.event.%d.link=%s link.event.%[1]d.at=%[3]dps link.event.%[1]d.%[4]s ", i, link, int64(at), change)
}

func flap(link string, from, until unit.Time) string {
	return linkEvent(0, link, from, "state=down") + linkEvent(1, link, until, "state=up")
}

// eightPaths has hosts 0 to 7 on switch0, hosts 8 to 15 on switch1, and the spines switch2 to switch9.
const eightPaths = " topology.kind=leaf-spine topology.leaves=2 topology.spines=8 topology.hosts_per_leaf=8 server.gpus=1 "

// uplinkTo returns the ID of the port from switch0 to the switch of the given name.
func (r *trial) uplinkTo(to string) int {
	g := r.net.Topology()
	ports := r.net.nodes[g.Find("switch0")].ports
	return int(ports[slices.IndexFunc(ports, func(o port) bool { return int(o.peerID) == g.Find(to) })].id)
}

func finishes(r *trial) map[int64]unit.Time {
	times := map[int64]unit.Time{}
	for id, m := range r.Messages {
		times[id] = m.Finish
	}
	return times
}

func TestAFailureAtTheStartWithoutDelayIsAFailedLink(t *testing.T) {
	for _, c := range []struct{ fabric, link string }{
		{"infiniband topology.radix=4 topology.levels=3", "switch0-switch8"},
		{"roce topology.radix=4 topology.levels=3 transport.timeout=1ms", "switch8-switch16"},
		{"uet" + eightPaths, "switch0-switch2"},
		{"infiniband topology.kind=torus topology.dimensions=4x4", "switch0-switch1"},
		{"infiniband topology.kind=dragonfly topology.switches_per_group=2 topology.global_links=2 routing.algorithm=ugal", "switch0-switch1"},
		{"infiniband topology.radix=8 topology.planes=2", "host0:1"},
	} {
		sends := slices.Concat(permutation(16, 300_000), incast(7, 50_000))
		failed := simulate(t, c.fabric+" hosts=16 topology.failed_links="+c.link, sends...)
		event := simulate(t, c.fabric+" hosts=16 link.reroute_delay=0"+linkEvent(0, c.link, 0, "state=down"), sends...)
		healthy := simulate(t, c.fabric+" hosts=16", sends...)
		if !reflect.DeepEqual(finishes(event), finishes(failed)) || event.Drops[model.DropDown] > 0 {
			t.Errorf("%s: the event ends at %v with %+v, and the failed link at %v", c.fabric, event.Done, event.Incidents, failed.Done)
		}
		if reflect.DeepEqual(finishes(healthy), finishes(failed)) {
			t.Errorf("%s: no message needs %s", c.fabric, c.link)
		}
	}
}

func TestAFailureAfterTheLastMessageChangesNothing(t *testing.T) {
	fabrics := append(config.Presets(), "uet rate.control=rccc", "roce rate.control=hpcc", "roce routing.algorithm=spray",
		"infiniband routing.algorithm=adaptive")
	for _, fabric := range fabrics {
		settings, sends := fabric+eightPaths, slices.Concat(permutation(16, 300_000), incast(15, 100_000))
		want := simulate(t, settings, sends...)
		got := simulate(t, settings+flap("switch0-switch2", want.End+1, want.End+us), sends...)
		if !reflect.DeepEqual(got.Messages, want.Messages) || !reflect.DeepEqual(got.Outcome, want.Outcome) {
			t.Errorf("%s ends at %v with %+v, and without the event at %v with %+v", fabric, got.End, got.Totals, want.End, want.Totals)
		}
	}
}

// The flow ends at least an outage later. It ends at most the timeout then running and a resent window later than that.
// A timeout that doubles has by then grown to the outage's length plus its first value, and jitter adds up to a half.
func TestALoneFlowOutlastsTheOutageOfItsOnlyLink(t *testing.T) {
	const from, outage = 50 * us, 3000 * us
	for _, fabric := range []string{
		"uet", "uet rate.control=rccc", "uet rate.control=hpcc", "roce", "ethernet", "ndp", "bxi transport.window=64KiB",
	} {
		for _, link := range []string{"host0:0", "host1:0"} {
			settings, message := fabric+oneSwitch(2), send{dst: 1, bytes: 5e6}
			alone, r := simulate(t, settings, message), simulate(t, settings+flap(link, from, from+outage), message)
			timeout := r.net.config.Transport.Timeout
			if r.net.recovery != uetRecovery {
				timeout += outage
			}
			// A control that starts again from one packet needs some round trips to get back to its window.
			window := measureYardstick(t, settings).roundTrip * 20
			m := r.Messages[0]
			if late := m.Finish - alone.Messages[0].Finish; late < outage || late > outage+timeout*3/2+window {
				t.Errorf("%s, %s: the flow is %v late, with a timeout of %v", fabric, link, late, timeout)
			}
			if p := r.Ports[m.BlamedPort]; r.net.ports[p.ID].extra.history == nil || m.Blamed < outage*9/10 {
				t.Errorf("%s, %s: the flow blames port %d for %v", fabric, link, m.BlamedPort, m.Blamed)
			}
		}
	}
}

// One of the 8 paths between two leaves fails, and no switch reacts within the run.
func TestLossUntilTheSwitchesReact(t *testing.T) {
	const paths = 8
	settings := "uet" + eightPaths + "link.detect_delay=1s entropy.values=1024" + linkEvent(0, "switch0-switch2", 20*us, "state=down")
	var sends []send
	for i := range 512 {
		sends = append(sends, send{src: i % 8, dst: 8 + i%8, bytes: endlessMessage})
	}
	lostShare := func(r *trial) float64 {
		var sent int64
		for spine := range paths {
			sent += r.Ports[r.uplinkTo(fmt.Sprint("switch", 2+spine))].Packets
		}
		return float64(r.Ports[r.uplinkTo("switch2")].Drops[model.DropDown]) / float64(sent)
	}
	window := " replay.warmup=1ms replay.until=6ms"

	oblivious := simulate(t, settings+window+" routing.algorithm=spray-oblivious", sends[:8]...)
	near(t, "the share that oblivious spraying loses", lostShare(oblivious), 1.0/paths, 0.015)
	for _, m := range oblivious.Messages {
		if m.Drops == 0 {
			t.Errorf("flow %d has lost nothing under oblivious spraying", m.ID)
		}
	}
	near(t, "the share that frozen REPS loses", lostShare(simulate(t, settings+window+" routing.algorithm=spray-reps", sends[:8]...)), 0, 0.001)

	ecmp, hit := simulate(t, settings+" replay.until=1ms routing.algorithm=ecmp", sends...), 0
	later := simulate(t, settings+" replay.until=2ms routing.algorithm=ecmp", sends...)
	for id, m := range ecmp.Messages {
		if ecmp.net.route(ecmp.net.ports[m.SrcHost].peer, int32(m.DstHost), flowHashOf(ecmp, &m)) == 8 {
			hit++
			if later.Messages[id].Delivered != m.Delivered {
				t.Errorf("flow %d gets through the dead link", id)
			}
		}
	}
	// The count is binomial, with a standard deviation of 7.5.
	near(t, "the flows that ECMP puts on the dead link", float64(hit), 512/paths, 15)
}

// flowHashOf returns the hash that a message's packets have had.
func flowHashOf(r *trial, d *model.Delivery) uint32 {
	m := message{Delivery: *d}
	r.net.allHosts[d.SrcHost].route(&m)
	return m.flowHash
}

// A flow from host 0 to host 8 goes up to switch2 under D-mod-K. If that link fails, its own leaf finds another. If
// the link down from switch2 fails, switch2 has none, and the flow must wait for new routes.
func TestTheNeighboursReactFirstAndTheOthersLater(t *testing.T) {
	const from, detect, reroute = 10 * us, 20 * us, 100 * us
	settings := "infiniband" + eightPaths + fmt.Sprintf("link.detect_delay=%v link.reroute_delay=%v replay.until=200us", detect, reroute)
	for link, blind := range map[string]unit.Time{"switch0-switch2": detect, "switch2-switch1": reroute} {
		r := simulate(t, settings+linkEvent(0, link, from, "state=down"), flows([2]int{0, 8})...)
		packetTime := r.net.ports[0].link.FullTime
		// Some more are on the link when it fails, or have left the host before the routes change.
		near(t, "the packets lost at "+link, float64(r.Drops[model.DropDown]), float64(blind)/float64(packetTime)+1.5, 1.5)
		near(t, "the packets that arrive past "+link, float64(r.Bytes/r.net.config.Packet.MTU), float64(200*us-blind)/float64(packetTime)-4, 3)
	}
}

func TestALinkIsUsedAgainWhenItReturns(t *testing.T) {
	settings := "infiniband" + eightPaths + "link.detect_delay=0 link.reroute_delay=30us" + flap("switch0-switch2", 10*us, 100*us)
	for window, want := range map[string]float64{"replay.warmup=11us replay.until=129us": 0, "replay.warmup=131us replay.until=200us": 1} {
		r := simulate(t, settings+window, flows([2]int{0, 8})...)
		near(t, "the link's use with "+window, r.utilization(r.uplinkTo("switch2")), want, 1e-9)
	}
}

func TestAnOutageThatIsNotDetectedChangesNoRoute(t *testing.T) {
	settings := "infiniband" + eightPaths + "link.detect_delay=30us replay.warmup=21us replay.until=200us link.reroute_delay=50us"
	r := simulate(t, settings+flap("switch0-switch2", 10*us, 20*us), flows([2]int{0, 8})...)
	near(t, "the link's use", r.utilization(r.uplinkTo("switch2")), 1, 1e-9)
}

// The link fails while the port before it is paused, or out of credits.
func TestCreditsAndPausesStartAfresh(t *testing.T) {
	for _, fabric := range []string{"bxi", "omni-path transport.recovery=selective", "roce rate.control=none pfc.xoff=20kB", "roce isolation.scheme=dvl pfc.xoff=20kB"} {
		settings, sends := fabric+oneSwitch(5)+" link.detect_delay=5us transport.timeout=200us transport.timer=measured", incast(4, 2e6)
		before := simulate(t, settings+" replay.until=100us", sends...)
		r := simulate(t, settings+flap("host1:0", 100*us, 150*us), sends...)
		checkMessages(t, r)
		checkDrained(t, r, sends)
		if before.Ports[1].Stalled == 0 {
			t.Errorf("%s: nothing holds the link back when it fails", fabric)
		}
	}
}

// A link of a quarter of the rate is the bottleneck of a lone flow, whether the switches cut through or not.
func TestASlowLink(t *testing.T) {
	const from, until = 100 * us, 500 * us
	for _, fabric := range []string{"infiniband", "omni-path", "roce rate.control=none"} {
		for _, link := range []string{"host0:0", "switch0-switch2", "host8:0"} {
			settings := fabric + eightPaths + " routing.algorithm=dmodk"
			slow := linkEvent(0, link, from, "rate=25Gbps") + linkEvent(1, link, until, "rate=full")
			r := simulate(t, settings+slow, send{dst: 8, bytes: 10e6})
			m, packetTime := r.Messages[0], r.net.ports[0].link.FullTime
			near(t, fabric+": the delay from "+link, float64(m.Finish-m.Ideal), float64(until-from)*3/4, 3*float64(packetTime))
			if r.net.ports[m.BlamedPort].extra.history == nil || r.AllDrops() > 0 {
				t.Errorf("%s, %s: the flow blames port %d, and has %+v", fabric, link, m.BlamedPort, r.Incidents)
			}
		}
	}
}

func TestALossyLink(t *testing.T) {
	settings := "infiniband" + oneSwitch(2) + linkEvent(0, "host1:0", 1000*us, "error_rate=0.2") + linkEvent(1, "host1:0", 3000*us, "error_rate=0")
	var lost, exposed float64
	for seed := range 4 {
		r := simulate(t, fmt.Sprint(settings, " replay.until=4ms seed=", seed), flows([2]int{0, 1})...)
		lost, exposed = lost+float64(r.Drops[model.DropError]), exposed+float64(2000*us)/float64(r.net.ports[0].link.FullTime)
	}
	near(t, "the packets lost", lost, 0.2*exposed, 2*math.Sqrt(exposed*0.2*0.8))
}

func TestAFabricWithoutRecoveryReportsWhatIsLost(t *testing.T) {
	for _, fabric := range []string{"infiniband", "omni-path", "infiniband routing.algorithm=spray", "infiniband host.throttle.messages=1"} {
		for name, events := range map[string]string{
			"a flap": flap("host8:0", 10*us, 20*us), "a dead sender": linkEvent(0, "host0:0", 10*us, "state=down") + "link.detect_delay=5us",
		} {
			r := simulate(t, fabric+eightPaths+events, send{dst: 8, bytes: 1e6}, send{src: 1, dst: 9, bytes: 1e6})
			lost, other := r.Messages[0], r.Messages[1]
			if r.Ending != model.Drained || lost.Finish >= 0 || lost.Drops == 0 || lost.Drops != r.Drops[model.DropDown] || other.Finish < 0 {
				t.Errorf("%s, %s: ends with %+v, %+v and %+v", fabric, name, r.Incidents, lost, other)
			}
			if name == "a flap" {
				near(t, "the payload that has arrived", float64(lost.Delivered), 1e6-float64(lost.Drops)*float64(r.net.config.Packet.MTU), 0)
			}
		}
	}
}

func TestAFlowGivesUpOnALinkThatNeverReturns(t *testing.T) {
	for _, fabric := range []string{"uet", "uet rate.control=rccc", "roce", "ndp"} {
		r := simulate(t, fabric+oneSwitch(2)+linkEvent(0, "host1:0", 10*us, "state=down"), send{dst: 1, bytes: 1e6})
		// Twenty retries with back-off take 1,023 + 10 × 1,024 timeouts, and jitter adds up to a half.
		timeouts := float64(r.End) / float64(r.net.config.Transport.Timeout)
		if r.Ending != model.Drained || len(r.net.Undeliverable()) != 1 || timeouts < 11_263 || timeouts > 12_287*1.5 {
			t.Errorf("%s: the run ends after %.0f timeouts with %+v", fabric, timeouts, r.Messages[0])
		}
	}
}
