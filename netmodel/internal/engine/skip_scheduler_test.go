package engine

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

var skipCases = flag.Int("cases", 600, "how many random cases of long messages to hold to the reference scheduler")

// skippableSettings returns a fabric whose steady state can be skipped, with small packets so that periods are many.
func skippableSettings(r *rand.Rand) string {
	const outputs = " switch.architecture=output-queued"
	for {
		settings := pick(r, oneSwitch(6), "topology.kind=leaf-spine topology.leaves=3 topology.spines=1 topology.hosts_per_leaf=3",
			"topology.radix=4 topology.levels=3", "topology.radix=4 topology.levels=2", pick(r, smallFabrics...)) +
			fmt.Sprintf(" seed=%d packet.mtu=1000 packet.header=%d", r.IntN(9), pick(r, 26, 250)) +
			pick(r, " link.delay=3ns", " link.delay=80ns", " link.delay=80ns", " link.delay=500ns") +
			pick(r, "", " switch.latency=0") + pick(r, "", " switch.forwarding=store-and-forward") +
			pick(r, "", "", " routing.algorithm=ecmp") + pick(r, "", "", " transport.flow=pair") +
			pick(r, "", "", "", " queues.scheme=dbbm queues.count=2") +
			pick(r, "", "", "", " host.type.0.hosts=0,3 host.type.0.rate=25Gbps", " link.rates=100Gbps,50Gbps", " link.rates=50Gbps,100Gbps") +
			pick(r, "", "", "", " costs.host_rate=50Gbps", " costs.host_rate=80Gbps costs.duplex_rate=100Gbps") +
			pick(r, " series.interval=1ms", " series.interval=9us", " series.max_rows=60") +
			pick(r, "", "", "", " replay.until=47us", " replay.warmup=21us")
		if r.IntN(2) == 0 {
			settings += pick(r, " switch.buffer=2500", " switch.buffer=5kB", " switch.buffer=21kB") + pick(r, "", "", "", " switch.architecture=voq", outputs)
		} else {
			settings += pick(r, outputs, outputs, "") +
				pick(r, " flow.control=pfc", " flow.control=pfc pfc.xoff=3kB", " flow.control=pfc pfc.xoff=9kB", " flow.control=none", " switch.buffer=9kB") +
				pick(r, " transport.recovery=go-back-n", " transport.recovery=selective", " transport.recovery=selective transport.window=6kB", "") +
				pick(r, "", " transport.ack_every=1", " transport.ack_every=3") + pick(r, "", " transport.ack_size=125") +
				pick(r, "", "", " transport.timeout=12us", " transport.timeout=12us transport.timer=fixed transport.retries=1",
					" transport.timeout=2us transport.timer=fixed transport.retries=2") +
				pick(r, "", "", " rate.control=dcqcn ecn.min=3kB dcqcn.rate_timer=1us dcqcn.rate_ai=20Gbps dcqcn.decrease_timer=1us",
					" rate.control=dcqcn dcqcn.variant=paper ecn.min=3kB dcqcn.rate_timer=1us dcqcn.rate_ai=20Gbps", " rate.control=ib-cc ibcc.timer=1")
		}
		if n, err := tryNetwork(settings); err == nil && n.canSkip() {
			return settings
		}
	}
}

// longSends returns a few long messages that start and end amid each other, and short ones that cross their paths.
func longSends(r *rand.Rand, hosts int) []send {
	among, sends := r.Perm(hosts)[:min(hosts, 2+r.IntN(7))], make([]send, 1+r.IntN(12))
	for i := range sends {
		sends[i] = send{
			at:  pick(r, 0, 0, unit.Time(r.IntN(8))*10*us, unit.Time(r.IntN(90e6))),
			src: pick(r, among...), dst: pick(r, among...), library: r.IntN(2) == 0, replies: pick[int64](r, 0, 0, 1),
			bytes: pick(r, 8, unit.Size(r.IntN(9000)), 200_000, unit.Size(r.IntN(600_000)), unit.Size(r.IntN(600_000))),
		}
	}
	return sends
}

// congestionTrees returns a fabric with FIFOs, and traffic in which some trees of congestion last while others come and
// go in the same switches. Blame then ties the state of one link to that of another.
func congestionTrees(r *rand.Rand) (string, []send) {
	sends := make([]send, 6+r.IntN(20))
	for i := range sends {
		sends[i] = send{
			at: pick(r, 0, unit.Time(r.IntN(60e6))), src: r.IntN(12), dst: pick(r, 0, 5, r.IntN(12), r.IntN(12)),
			bytes: pick(r, unit.Size(r.IntN(20_000)), unit.Size(r.IntN(60_000)), unit.Size(r.IntN(300_000))),
		}
	}
	return pick(r, "topology.kind=leaf-spine topology.leaves=2 topology.spines=3 topology.hosts_per_leaf=6",
		"topology.kind=leaf-spine topology.leaves=3 topology.spines=2 topology.hosts_per_leaf=4") +
		" packet.mtu=1000 link.delay=20ns switch.latency=0 series.interval=1ms" + pick(r, " switch.buffer=4kB", " switch.buffer=12kB") +
		pick(r, "", " host.type.0.hosts=0,3,5,7 host.type.0.rate=25Gbps"), sends
}

// The reference scheduler takes no shortcut. Each must be taken in a fair number of cases, or this would prove nothing.
func TestRandomLongMessagesAgreeWithTheReference(t *testing.T) {
	inCases, cases := map[string]int{}, *skipCases
	if testing.Short() {
		cases = 40
	}
	for seed := range cases {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		settings := skippableSettings(r)
		sends := longSends(r, newNetwork(t, settings).Topology().Hosts())
		if seed%4 == 0 {
			settings, sends = congestionTrees(r)
		}
		if seed%5 == 0 && !strings.Contains(settings, "topology.path") {
			settings += " topology.planes=2 host.stripe.threshold=5kB"
			sends[0].adapter = 2
		}
		want := newTrial(t, settings, sends)
		want.runWith(t, newReference(want.net))
		got := newTrial(t, settings, sends).run(t, pick(r, 1, 1, 2, 3), pick(r, 0, parallelEvents), pick(r, 2, 2, wholeMessages))
		if !want.equals(got) {
			t.Fatalf("seed %d, %s\n%+v\n%.3000s", seed, settings, sends, cmp.Diff(want, got, cmpopts.IgnoreUnexported(trial{})))
		}
		for name, count := range got.shortcuts {
			inCases[name] += int(min(count, 1))
		}
	}
	for _, name := range shortcutNames {
		t.Logf("%s: in %d cases", name, inCases[name])
		if inCases[name] < max(cases/25, 1) {
			t.Errorf("only %d cases have the shortcut %q", inCases[name], name)
		}
	}
}

// countingSkipper adds up the events that are really handled.
type countingSkipper struct {
	*skipper
	events int
}

func (c *countingSkipper) advance(limit unit.Time) (unit.Time, int) {
	reached, events := c.skipper.advance(limit)
	c.events += events
	return reached, events
}

func runCounting(t *testing.T, settings string, sends ...send) (r *trial, events int) {
	r = newTrial(t, settings, sends)
	r.net.chooseShortcuts()
	r.net.start(1)
	counter := &countingSkipper{skipper: newSkipper(newWindows(r.net))}
	return r.runWith(t, counter), counter.events
}

// A gigabyte is a quarter of a million packets.
func TestLoneMessageIsSkipped(t *testing.T) {
	for _, preset := range []string{"infiniband", "roce", "bxi"} {
		r, events := runCounting(t, preset+" topology.radix=4 topology.levels=3 series.interval=1s", send{dst: 15, bytes: 1e9})
		if m := r.Messages[0]; m.Finish != m.Ideal || events > 20_000 {
			t.Errorf("%s: the message takes %v, ideally %v, and %d events", preset, m.Finish, m.Ideal, events)
		}
	}
}

// Three flows into one host keep its link busy throughout, and short messages between two other hosts of the same switch
// must not end their steady state.
func TestFlowsThatShareALinkAreSkippedAmidOtherTraffic(t *testing.T) {
	const bytes, roundTrips = 100_000 * 4096, 2000
	sends := incast(3, bytes)
	for i := range roundTrips {
		sends = append(sends, send{at: unit.Time(i) * 37 * us, src: 4, dst: 5, bytes: 8, replies: 1})
	}
	r, events := runCounting(t, oneSwitch(6)+"series.interval=1s", sends...)
	link := r.net.ports[0].link
	if want := link.Arrival(link.FullTime) + 300_000*link.FullTime + link.Delay; r.End != want {
		t.Errorf("the run ends at %v, want %v", r.End, want)
	}
	if events > 20*roundTrips {
		t.Errorf("it takes %d events", events)
	}
}

// The series starts with intervals that are too short to skip in. By the time that they have grown, the buffers are full,
// and the set is a large one.
func TestSkippingBeginsOnceTheSeriesAllows(t *testing.T) {
	for _, senders := range []int{2, 3, 7} {
		r, events := runCounting(t, oneSwitch(8)+"series.max_rows=20000", incast(senders, 1e12)...)
		if int64(events) > r.PacketHops/20 {
			t.Errorf("%d senders: %d hops take %d events", senders, r.PacketHops, events)
		}
	}
}

func TestInterruptedRunBringsFrozenSetsUpToItsEnd(t *testing.T) {
	sends := []send{{dst: 1, bytes: endlessMessage}, {src: 2, dst: 3, bytes: 8, replies: 1e6}}
	r := newTrial(t, oneSwitch(4), sends)
	ctx, cancel := context.WithCancel(t.Context())
	out, err := r.net.Run(ctx, Options{Checkpoint: func(unit.Time, unit.Size) error {
		cancel()
		return nil
	}})
	if err != nil || out.Ending != model.Interrupted || out.Ports[0].Busy != out.End {
		t.Errorf("%v, ending %d at %v, with the sender busy for %v", err, out.Ending, out.End, out.Ports[0].Busy)
	}
}

// A picture must have every field that changes while a long message is under way. Whoever adds a field must decide
// whether it is one of those, and then list it here.
func TestPicturesKnowEveryField(t *testing.T) {
	for _, c := range []struct {
		of any
		// The others are fixed, follow from those that are pictured, or belong to mechanisms that are not skipped.
		pictured, others string
	}{
		{port{}, "freeAt waiting queued fullPackets smallControlPackets readingQueue nextLane controlRun sentEventQueued active isStalled stalledAt counters extra",
			"link id peerID index peerPort toHost hasIncidents leavesShard peer"},
		{portExtra{}, "busySince", "red emptyAt fencedLanes overtaken longCongestionQueues arbiter sleep avoidedLanes marksAtFullRate bytesSent history linkTimerAt"},
		{lane{}, "credits requests nextRequester laneHistory", ""},
		{laneHistory{}, "starvedAt starvedBy blocker lead", ""},
		{packet{}, "message ready worstWait blame worstPort next wire in out inLane lane kind flags", "course route dst flowHash"},
		{transportHeader{}, "seq sentAt recoveryDelay cumAck sackBits marks moreFollows wantsAck", "readyAtPlusOne grants wantsGrant ordinaryLane following routing"},
		{sender{}, "isReady packetsSent nextSeq streamEnd recovery recoveryDelay lastNewSentAt lastNewWire resentSinceNew control paceTimerAt marksHeard",
			"slot failed serviceLevel lane route out oldest current newest endSeq streamDelay grantsHeard grantsAsked paths sharesPaths"},
		{recovery{}, "acked sent bytesInFlight unrequestedBytes unrequestedPackets lastRequestAt lost sendLog rto rtoStart rtoDeadline rtoTimerAt timeouts rewinds",
			"firstLost isInBackOffList"},
		{receiver{}, "received marksSeen replyPort lastTrimmed latest", "grantsSent replyRoute nextCNPAt ccState knownEndSeq coalescing latestHash grantsAskedFor"},
		{bus{}, "sentAt absorbedAt bothAt readyAt timer", "rate duplexRate absorbing lastCompleteAt"},
		{ingress{}, "held headroom paused", ""},
	} {
		known := " " + c.pictured + " " + c.others + " "
		for field := range reflect.TypeOf(c.of).Fields() {
			if !strings.Contains(known, " "+field.Name+" ") {
				t.Errorf("%T has the new field %s: see skip_state.go", c.of, field.Name)
			}
		}
	}
}
