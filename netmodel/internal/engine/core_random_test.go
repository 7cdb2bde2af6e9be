package engine

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// randomSettings favours round numbers, which make ties, and tight buffers.
func randomSettings(r *rand.Rand) string {
	lanes, mtu, header := pick(r, 1, 1, 2, 3, 9), pick(r, 256, 1000, 4096), pick(r, 0, 26, 250)
	return pick(r,
		"topology.kind=single-switch topology.hosts=9",
		"topology.kind=leaf-spine topology.leaves=4 topology.spines=2 topology.hosts_per_leaf=3",
		"topology.radix=4 topology.levels=3",
		"topology.radix=8 topology.levels=2 topology.oversubscription=2",
	) + fmt.Sprintf(" seed=%d queues.count=%d packet.mtu=%d packet.header=%d switch.buffer=%d", r.IntN(9), lanes, mtu, header,
		lanes*((mtu+header)*pick(r, 1, 2, 5, 40)+pick(r, 0, 100))) +
		pick(r, " queues.scheme=dbbm", " queues.scheme=dbbm", "") +
		pick(r, " link.rate=100Gbps", " link.rate=8Gbps", " link.rate=56Gbps", " link.rate=unlimited") +
		pick(r, " link.delay=1ns", " link.delay=80ns", " link.delay=1us") +
		pick(r, " switch.latency=0", " switch.latency=100ns") +
		pick(r, " switch.architecture=voq", "") +
		pick(r, " switch.forwarding=store-and-forward", "") +
		pick(r, " switch.speedup=1", " switch.speedup=2", "", "") +
		pick(r, " routing.algorithm=ecmp", "") +
		pick(r, " transport.flow=pair", "") +
		pick(r, " host.latency=300ns", "") +
		pick(r, " host.intra_latency=0", "") +
		pick(r, " series.max_rows=150", " series.interval=3us", "") +
		pick(r, " replay.until=7us", " replay.warmup=2.5us", "", "", "") +
		pick(r, " host.type.0.hosts=0,3 host.type.0.rate=25Gbps host.type.1.hosts=1 host.type.1.rate=200Gbps", "", "")
}

// randomMechanisms adds some that go together to a fabric's settings.
func randomMechanisms(r *rand.Rand, fabric string) string {
	const (
		outputs = " switch.architecture=output-queued switch.speedup=none"
		inputs  = " switch.architecture=input-queued switch.speedup=none queues.count=1 switch.buffer=20kB"
		dvl     = outputs + " isolation.scheme=dvl switch.buffer=90kB isolation.threshold="
	)
	pfc := pick(r, " flow.control=pfc switch.buffer=auto", " flow.control=pfc switch.buffer=auto pfc.xoff=3kB pfc.response=100ns",
		" flow.control=pfc switch.buffer=auto pfc.xoff=3kB pfc.allow_drops=true pfc.headroom=1kB")
	lossy := outputs + pick(r, " flow.control=none", " flow.control=none switch.alpha=none", " flow.control=none switch.alpha=0.05")
	dropping := pick(r, "", " drop.policy=red red.weight=0.3", " drop.policy=trim", " drop.policy=trim drop.header_queue=200")
	isolating := dvl + pick(r, "1kB", "1 isolation.priority=round-robin")
	fabric = strings.Replace(fabric, "link.rate=unlimited", "link.rate=400Gbps", 1) + pick(r,
		"", outputs, pfc, outputs+pfc, " flow.control=none", lossy+dropping, lossy+dropping, isolating, isolating+pfc, isolating+lossy+dropping,
		isolating+lossy+" drop.policy=congesting-first", inputs+" isolation.scheme=fbicm isolation.threshold=1 isolation.queues=2",
		inputs+" isolation.scheme=ccfit isolation.threshold=1kB")
	for {
		settings := fabric + pick(r, "", " isolation.table_size=1", " isolation.hold=10ns") +
			pick(r, "", " transport.recovery=go-back-n", " transport.recovery=selective", " transport.recovery=selective transport.window=3kB") +
			pick(r, "", " transport.ack_every=3") +
			pick(r, "", "", " transport.timeout=4us") +
			pick(r, "", " rate.control=ib-cc ibcc.marking_rate=0", " rate.control=ib-cc ibcc.mode=monitored ibcc.period=1us ibcc.control_delay=1.5us",
				" rate.control=dcqcn ecn.min=1kB dcqcn.cnp_interval=1us", " rate.control=dctcp ecn.min=1kB", " rate.control=ndp") +
			pick(r, "", "", " link.error_rate=0.02") +
			pick(r, "", "", " routing.algorithm=spray")
		if _, err := tryNetwork(settings); err == nil {
			return settings
		}
	}
}

// randomFabric replaces the tree in some settings by any topology, with a routing and a scheme that suit it.
func randomFabric(r *rand.Rand, settings string) string {
	settings = regexp.MustCompile(`topology\.\S+`).ReplaceAllString(settings, "")
	for try := 0; ; try++ {
		tried := settings + " " + pick(r, smallFabrics...) + " routing.algorithm=" + pick(r, algorithms...) + pick(r, "", " queues.scheme="+pick(r, schemes...)) +
			pick(r, "", " queues.escape_count=1") + pick(r, "", "", " switch.buffer=60kB") +
			pick(r, "", " link.rates=50Gbps,100Gbps,25Gbps", " link.rates=100Gbps,40Gbps") + pick(r, "", " link.delays=20ns,3ns,700ns") +
			pick(r, "", "", " topology.random_failures=1") + pick(r, "", "", " routing.bias=0", " routing.detour=no-turnaround",
			" adaptive.isolate=true", " adaptive.threshold=2kB adaptive.release=1kB")
		if try > 500 { // no layers go with isolation
			tried += " routing.algorithm=updown"
		}
		if _, err := tryNetwork(tried); err == nil {
			return tried
		}
	}
}

// randomService adds classes, hierarchical switches, throttling or sleep, as far as some settings allow.
func randomService(r *rand.Rand, settings string) string {
	for {
		tried := settings + pick(r, "", " qos.classes=0-2"+pick(r, "", " qos.mtus=100,256")+pick(r, "", " qos.sl2sc=1,0", " qos.sc2vl=0,2,3")+pick(r, "",
			" qos.scheduler=strict", " qos.scheduler=sbt qos.shares=0.1,0.2,0.7", " qos.scheduler=dtable qos.shares=0.3,0.2,0.5",
			" qos.scheduler=vlarb vlarb.high=0:2")) +
			pick(r, "", " switch.architecture=hierarchical switch.speedup=none"+
				pick(r, "", " hierarchical.group_ports=2", " hierarchical.group_ports=3 hierarchical.group_speedup=1 hierarchical.central_speedup=1.5")+
				pick(r, "", " hierarchical.central_latency=0", " hierarchical.output_latency=0")+
				pick(r, "", " hierarchical.lane_minimum=4346", " hierarchical.lane_cap=5kB")) +
			pick(r, "", "", " switch.buffer=60kB", " switch.buffer=auto") +
			pick(r, "", pick(r, "", " host.throttle.messages=1", " host.throttle.messages=3")+pick(r, "", " host.throttle.cores=1", " host.throttle.cores=2")+
				pick(r, "", "", " host.throttle.proxies=2", " host.throttle.proxies=1 host.throttle.handoff=0")+
				pick(r, "", " host.adapter.service=20ns host.adapter.miss_penalty=50ns", " host.adapter.core_penalty=10ns")) +
			pick(r, "", "", " energy.idle=0 energy.sleep_time=100ns energy.wake_time=300ns", " energy.idle=1us")
		if _, err := tryNetwork(tried); err == nil {
			return tried
		}
	}
}

func randomSends(r *rand.Rand, hosts int) []send {
	sends, hot := make([]send, 1+r.IntN(80)), r.IntN(hosts)
	for i := range sends {
		sends[i] = send{
			at:  pick(r, 0, 0, unit.Time(r.IntN(5))*unit.Microsecond, unit.Time(r.IntN(9e6))),
			src: r.IntN(hosts), dst: pick(r, hot, r.IntN(hosts), r.IntN(hosts)),
			bytes: pick(r, 0, 1000, 8192, unit.Size(r.IntN(40_000))), replies: pick[int64](r, 0, 0, 3),
		}
	}
	return sends
}

func TestRandomNetworks(t *testing.T) {
	cases := 180
	if testing.Short() {
		cases = 20
	}
	// These found faults: a control packet lost while scheduled ahead, a grant asked for by a copy that is lost, and
	// a completion out of order.
	seeds := []int{2027, 11317, 2436}
	for seed := range cases {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			checkRandomNetwork(t, r, seed, randomNetwork(r, seed))
		})
	}
}

func TestRandomNetworksWithRegions(t *testing.T) {
	for seed := range *skipCases / 3 {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			for r := rand.New(rand.NewPCG(uint64(seed), 2)); ; {
				settings := randomNetwork(r, seed) + pick(r, "", "", "", withISLIP) + randomRegions(r)
				if _, err := tryNetwork(settings); err == nil {
					checkRandomNetwork(t, r, seed, settings)
					return
				}
			}
		})
	}
}

// randomRegions returns the settings of one or two regions.
func randomRegions(r *rand.Rand) string {
	settings := pick(r, "", " gateway.latency=0", " gateway.latency=80ns") + pick(r, "", " gateway.buffer=60kB") + pick(r, "", "", " transport.scope=all")
	for region := range 1 + r.IntN(2) {
		keys := pick(r, " switches=0", " switches=1-2", " switches=3-5", " hosts=0-2", " hosts=4,7", " hosts=1 switches=2,4") +
			pick(r, " flow.control=pfc", " flow.control=pfc pfc.xoff=3kB", " flow.control=none", " flow.control=credit", "") +
			pick(r, "", " link.rate=25Gbps", " link.rate=400Gbps") + pick(r, "", " link.delay=5ns", " link.delay=2us") +
			pick(r, "", " packet.header=1", " packet.header=500") + pick(r, "", "", " switch.buffer=30kB") +
			pick(r, "", " switch.architecture=voq", " switch.architecture=input-queued", " switch.architecture=output-queued") +
			pick(r, "", " switch.forwarding=cut-through", " switch.forwarding=store-and-forward") + pick(r, "", " switch.latency=0")
		settings += strings.ReplaceAll(keys, " ", fmt.Sprintf(" region.%d.", region))
	}
	return settings
}

func TestRandomNetworksWithISLIP(t *testing.T) {
	for seed := range *skipCases / 6 {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			for r := rand.New(rand.NewPCG(uint64(seed), 1)); ; {
				settings := randomNetwork(r, seed) + withISLIP + "islip.iterations=" + pick(r, "auto", "1", "2")
				if _, err := tryNetwork(settings); err == nil {
					checkRandomNetwork(t, r, seed, settings)
					return
				}
			}
		})
	}
}

// Flows of today's transports meet links that flap, slow down and lose packets. Every link returns, so all arrives, and
// all credits, pauses and isolations are back where they started.
func TestRandomNetworksWithLinkEvents(t *testing.T) {
	cases := *skipCases / 6
	if testing.Short() {
		cases = 10
	}
	seeds := []int{3458, 4421} // Under RCCC, these lose a request in a packet for which no ACK is due.
	for seed := range cases {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			for r := rand.New(rand.NewPCG(uint64(seed), 3)); ; {
				settings := randomNetwork(r, seed) + pick(r, " transport.recovery=selective", " transport.recovery=uet") +
					pick(r, "", " rate.control="+pick(r, "nscc", "rccc", "nscc+rccc", "hpcc", "swift")) +
					pick(r, "", " routing.algorithm="+pick(r, "spray-oblivious", "spray-bitmap", "spray-reps", "spray-mixed",
						"flowlet flowlet.gap=1us", "flowlet-adaptive flowlet.gap=1us"))
				if n, err := tryNetwork(settings); err == nil {
					settings += randomLinkEvents(r, n)
					if _, err := tryNetwork(settings); err == nil {
						checkRandomNetwork(t, r, seed, settings)
						return
					}
				}
			}
		})
	}
}

// randomLinkEvents returns the settings of up to three links that change and change back.
func randomLinkEvents(r *rand.Rand, n *Network) string {
	g, settings := n.Topology(), pick(r, "", " link.detect_delay=0 link.reroute_delay=2us", " link.detect_delay=1us")
	for i := range r.IntN(4) {
		node, from := r.IntN(len(n.nodes)), r.IntN(9)
		link := fmt.Sprintf("%s:%d", g.Name(node), g.PortNumber(node, r.IntN(g.Ports(node))))
		change := pick(r, [2]string{"state=down", "state=up"}, [2]string{"state=down", "state=up"},
			[2]string{"rate=1Gbps", "rate=full"}, [2]string{"error_rate=0.3", "error_rate=0"})
		settings += linkEvent(2*i, link, unit.Time(from)*us, change[0]) +
			linkEvent(2*i+1, link, unit.Time(from+pick(r, 1, 4, 300))*us, change[1])
	}
	return settings
}

// randomNetwork draws the settings of a network. The seed says which parts it has.
func randomNetwork(r *rand.Rand, seed int) string {
	settings := randomSettings(r)
	if seed%4 != 0 {
		settings = randomMechanisms(r, settings)
	}
	if seed%5 < 3 {
		settings = randomFabric(r, settings)
	}
	if seed%3 == 0 {
		settings = randomService(r, settings)
	}
	return settings
}

// checkRandomNetwork runs random traffic under the reference scheduler and on several threads.
func checkRandomNetwork(t *testing.T, r *rand.Rand, seed int, settings string) {
	t.Log(settings)
	t.Parallel()
	sends := randomSends(r, newNetwork(t, settings).Topology().Hosts())
	for i := 0; seed%3 == 0 && i < len(sends); i++ {
		sends[i].class, sends[i].slot = r.IntN(3), r.IntN(4)
	}

	prepare := func() *trial {
		r := newTrial(t, settings, sends)
		if seed%7 == 0 {
			r.net.logHops()
		}
		return r
	}
	want := prepare()
	ref := newReference(want.net)
	want.runWith(t, ref)
	if excess := ref.worstOverflow(); excess > 0 {
		t.Errorf("a buffer held %v too much", excess)
	}
	checkMessages(t, want)
	checkCaps(t, want)

	for _, c := range []struct{ threads, parallelEvents, wholeMessages int }{{1, 0, 2}, {2, 0, wholeMessages}, {3, 4, 2}} {
		got := prepare().run(t, c.threads, c.parallelEvents, c.wholeMessages)
		if !want.equals(got) {
			t.Fatalf("%d threads differ from the reference scheduler:\n%s", c.threads, cmp.Diff(want, got, cmpopts.IgnoreUnexported(trial{})))
		}
		if got.Ending == model.Drained && got.net.config.Replay.Until == 0 {
			checkDrained(t, got, sends)
		}
	}
	if want.net.config.Replay.Warmup == 0 {
		checkCounters(t, want)
	}
}

func (r *trial) equals(other *trial) bool {
	return reflect.DeepEqual([]any{r.Outcome, r.Messages, r.Samples, r.Events, r.Hops}, []any{other.Outcome, other.Messages, other.Samples, other.Events, other.Hops})
}

// leavesByOwnNIC reports whether a message enters the fabric without crossing the scale-up network.
func (r *trial) leavesByOwnNIC(d *model.Delivery) bool {
	return d.Via == 0 && r.net.domainStart(d.SrcHost) != r.net.domainStart(d.DstHost)
}

func checkMessages(t *testing.T, r *trial) {
	for _, d := range r.Messages {
		switch {
		case d.Finish < 0:
			if d.Delivered > d.Bytes || r.Ending == model.Drained {
				t.Errorf("unfinished: %+v", d)
			}
		case d.Delivered != d.Bytes, d.Start < d.Issue, d.SourceWait < 0, d.NetworkWait < 0, d.Recovery < 0,
			d.Ideal+d.SourceWait+d.NetworkWait+d.Recovery != d.Finish-d.Issue,
			r.leavesByOwnNIC(&d) && r.net.creditOnly && (d.WorstPort >= 0) != (d.Finish-d.Issue > d.Ideal):
			t.Errorf("inconsistent: %+v", d)
		}
	}
}

// checkDrained checks that all that was sent has arrived and all credits are back.
func checkDrained(t *testing.T, r *trial, sends []send) {
	n := r.net
	var messages int64
	for _, s := range sends {
		messages += 1 + s.replies
	}
	if int64(len(r.Messages)) != messages {
		t.Errorf("%d of %d messages arrived", len(r.Messages), messages)
	}
	for i := range n.nodes {
		u := &n.nodes[i]
		for k, l := range u.lanes {
			if full := n.zoneAhead(&u.ports[k/n.lanes]).startingCredits(&n.plan, k%n.lanes); min(l.credits, unlimitedCredits/2) != min(full, unlimitedCredits/2) || l.requests != 0 {
				t.Fatalf("node %d ends with a lane of %+v", i, l)
			}
		}
		if left := leftovers(n, u); left != "" {
			t.Fatalf("node %d ends with %s", i, left)
		}
	}
	if !n.config.Lossy() && r.AllDrops()+r.Retransmits > 0 && n.config.Transport.Timeout <= 0 {
		t.Errorf("a lossless fabric has %+v", r.Totals)
	}
	releases := 0
	for _, e := range r.Events {
		if e.Release {
			releases++
		}
	}
	if 2*releases != len(r.Events) {
		t.Errorf("%d of %d events are releases", releases, len(r.Events))
	}
	for _, s := range n.shards {
		if len(s.freePackets) != len(s.packets)-1 {
			t.Errorf("%d packets are left", len(s.packets)-1-len(s.freePackets))
		}
	}
}

// leftovers describes any state that a node should not have once all is delivered.
func leftovers(n *Network, u *node) string {
	for i := range u.ports {
		if o := &u.ports[i]; o.queued != 0 || o.waiting != 0 || o.isStalled || o.extra != nil && (o.extra.fencedLanes != 0 || o.extra.longCongestionQueues != 0) {
			return fmt.Sprintf("the port %+v, %+v", *o, o.extra)
		}
	}
	if u.host == nil && !n.creditOnly && (u.buffer.free != n.newBuffer(u).free ||
		slices.ContainsFunc(u.buffer.inputs, func(in ingress) bool { return in != ingress{} })) {
		return fmt.Sprintf("the buffer %+v", u.buffer)
	}
	if slices.ContainsFunc(u.vlBindings, func(l vlBinding) bool { return l.bytes != 0 }) {
		return fmt.Sprintf("the VL bindings %+v", u.vlBindings)
	}
	if u.host == nil && isStillIsolating(u.isolator) {
		return fmt.Sprintf("the isolator %+v", u.isolator)
	}
	if u.kind == hierarchicalNode && (!slices.Equal(room(u.hierarchy.central), room(n.sharedBuffers.central.empty(len(u.ports), n.lanes))) ||
		!slices.Equal(room(u.hierarchy.output), room(n.sharedBuffers.output.empty(len(u.ports), n.lanes)))) {
		return fmt.Sprintf("the hierarchy %+v", *u.hierarchy)
	}
	if u.host != nil && u.host.throttle != nil && u.host.throttle.inFlight+u.host.throttle.turnsTaken+u.host.throttle.activeCores != 0 {
		return fmt.Sprintf("the throttle %+v", *u.host.throttle)
	}
	if u.host != nil && u.host.transport != nil {
		a := u.host.transport
		busy := slices.ContainsFunc(a.flowsBySlot, func(f *flow) bool { return f != nil && (f.oldest != nil || f.bytesInFlight != 0) })
		if busy || isStillIsolating(a.isolator) {
			return fmt.Sprintf("the transport %+v", *a)
		}
	}
	return ""
}

// isStillIsolating reports whether the isolator of a switch or a host holds anything.
func isStillIsolating(state any) bool {
	hasDestinations := func(d destinationLanes) bool { return len(d) > 0 }
	switch state := state.(type) {
	case nil:
		return false
	case *dvl:
		return slices.ContainsFunc(state.tables, func(t dvlTable) bool { return len(t.hashes)+len(t.fences) > 0 || t.stops.isStopped })
	case *dvlSource:
		return len(state.holds) > 0
	case *fbicm:
		return slices.ContainsFunc(state.downstream, hasDestinations) || slices.ContainsFunc(state.inputs, func(in fbicmInput) bool {
			return in.ordinary != 0 || slices.ContainsFunc(in.queues, func(q congestionQueue) bool { return len(q.rows) > 0 })
		})
	case *fbicmSource:
		return slices.ContainsFunc(slices.Collect(maps.Values(state.downstream)), hasDestinations)
	}
	panic(fmt.Sprintf("the test does not know a %T", state))
}

func room(lanes []lane) (credits []unit.Size) {
	for _, l := range lanes {
		credits = append(credits, l.credits)
	}
	return credits
}

// checkCounters checks the ports against the messages, and the series against the ports.
func checkCounters(t *testing.T, r *trial) {
	if r.net.logsHops {
		checkHops(t, r)
	}
	c := r.net.config
	var want model.Totals
	var wireBytes, counted unit.Size
	for _, d := range r.Messages {
		want.Bytes += d.Delivered
		if d.Finish >= 0 {
			want.Messages++
		}
		steps := r.net.Route(d.SrcHost, d.DstHost).Steps
		hops := len(steps)
		for left := d.Bytes; hops > 0 && (left > 0 || left == d.Bytes); left -= c.MTUOf(int(d.Class)) {
			want.Packets, want.PacketHops = want.Packets+1, want.PacketHops+int64(hops)
			for _, step := range steps {
				header := c.Packet.Header
				if step.Region != nil {
					header = c.Regions[*step.Region].Header
				}
				wireBytes += max(min(left, c.MTUOf(int(d.Class)))+header, 1)
			}
		}
	}
	sums, incidents := make([]model.Counters, len(r.Ports)), make([]model.Incidents, len(r.Ports))
	for _, s := range r.Samples {
		sums[s.Port].Add(s.Counters)
		incidents[s.Port].Add(&s.Incidents)
		want.Add(&s.Incidents)
		if s.Busy < 0 || s.Stalled < 0 || s.Busy+s.Stalled > s.Duration {
			t.Errorf("impossible sample %+v", s)
		}
	}
	for _, p := range r.Ports {
		if p.Asleep < 0 || p.Transition < 0 || p.Asleep+p.Transition+p.Busy > r.End {
			t.Errorf("impossible sleep in %v: %+v", r.End, p)
		}
		counted += p.Bytes
		if p.Counters != sums[p.ID] || p.Incidents != incidents[p.ID] {
			t.Errorf("port %d counts %+v, and its series %+v", p.ID, p.Counters, sums[p.ID])
		}
	}
	if c.Series.Interval == 0 && len(r.Samples) > max(c.Series.MaxRows, len(r.Ports)) {
		t.Errorf("the series has %d rows", len(r.Samples))
	}
	want.Retransmits, want.Timeouts, want.Isolations = r.Retransmits, r.Timeouts, r.Isolations
	if r.Ending != model.Drained || c.HasControlLane() || c.Routing.Algorithm == "valiant" || c.Routing.Algorithm == "ugal" || c.Routing.Algorithm == "par" {
		want.Packets, want.PacketHops, wireBytes = r.Packets, r.PacketHops, counted
	}
	if len(c.Regions) > 0 && c.IsMultipath() { // paths of one length may have different headers
		wireBytes = counted
	}
	if r.Totals != want || counted != wireBytes {
		t.Errorf("totals %+v and %d bytes on wires, want %+v and %d", r.Totals, counted, want, wireBytes)
	}
}
