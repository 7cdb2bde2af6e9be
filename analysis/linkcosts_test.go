package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// twoSpines has the hosts 0 and 1 on switch0, 2 and 3 on switch1, and the spines switch2 and switch3. Under dmodk, the
// traffic for an even host takes switch2.
const twoSpines = simple + "topology.kind=leaf-spine topology.leaves=2 topology.spines=2 topology.hosts_per_leaf=2 " +
	"link.detect_delay=0 link.reroute_delay=0 "

func explained(t *testing.T, trace, settings string) *Explanation {
	t.Helper()
	return must(recorded(t, trace, settings).Explain(t.Context(), 0, 0))
}

// onlyLink returns the cost of the one link that the explanation must name, in its first findings too.
func onlyLink(t *testing.T, e *Explanation, link, condition string) *LinkCost {
	t.Helper()
	sentence := fmt.Sprintf("The link %s was %s.", link, condition)
	if len(e.Links) != 1 || e.Links[0].Link != link || !strings.Contains(strings.Join(e.Findings[:2], ""), sentence) {
		t.Fatalf("%q is not the cause in\n%s", sentence, e)
	}
	if text := strings.Join(e.Findings, " "); strings.Contains(text, "was a root of congestion for") ||
		strings.Contains(text, "dropped") || strings.Contains(text, "put down to no port") {
		t.Errorf("something else is blamed too:\n%s", e)
	}
	return e.Links[0]
}

func checkWithin(t *testing.T, what string, got float64, want, tolerance unit.Time) {
	t.Helper()
	if math.Abs(got-float64(want)) > float64(tolerance) {
		t.Errorf("%s is %v, want %v within %v", what, unit.Time(got), want, tolerance)
	}
}

// A megabyte takes 1 ms. At a quarter of the rate from 400 us on, its last 600 kB take 3 x 600 us longer.
func TestASlowedLinkIsNoCongestion(t *testing.T) {
	for _, link := range []string{"host0-switch0", "switch0-switch2", "host2-switch1"} {
		e := explained(t, testrun.Trace(4, "0 0 2 1000000 0 0 -1"), twoSpines+testrun.Events(link+" 400us rate=2Gbps"))
		cost := onlyLink(t, e, link, "slowed to 2Gbps from 400 us on")
		checkWithin(t, link+": the delay", cost.Delay, 1800*us, 5*us) // about one slow packet
		checkWithin(t, link+": the path's part", float64(e.CriticalPath.LinkEvents), 1800*us, 5*us)
		if !strings.Contains(e.Findings[1], "A slow link holds it up: "+link) {
			t.Errorf("the verdict is %q", e.Findings[1])
		}
	}
}

// All three packets of a connection are lost, so no reply tells of that, and they are sent again after the timeout.
func TestATimeoutIsTheLinks(t *testing.T) {
	trace := testrun.Trace(4, "0 0 2 1000 0 0 -1", "1 0 2 1000 0 100000 -1", "2 0 2 1000 0 200000 -1")
	const recovery = "transport.recovery=selective transport.timer=fixed transport.timeout=1ms transport.flow=pair "
	events := testrun.Events("host2-switch1 0s state=down", "host2-switch1 300us state=up")
	r := recorded(t, trace, twoSpines+recovery+events)
	var late unit.Time
	for m, err := range r.Messages() {
		late += must(m, err).Finish - m.Issue - m.Ideal
	}
	cost := onlyLink(t, must(r.Explain(t.Context(), 0, 0)), "host2-switch1", "down from 0 ps to 300 us")
	// Nothing else delays them, so all their lateness is the link's: at least the timeout, less their later starts.
	checkWithin(t, "the delay", cost.Delay, late, 5*us)
	if cost.Messages != 3 || *cost.Lost != 3 || late < 3000*us-300*us {
		t.Errorf("they are %v late, and the link has %+v", late, cost)
	}
}

// The host sends its message when its link returns, at 1 ms.
func TestAHostThatWaitsForItsLink(t *testing.T) {
	trace := testrun.Trace(4, "0 0 2 100000 0 0 -1")
	e := explained(t, trace, twoSpines+testrun.Events("host0-switch0 0s state=down", "host0-switch0 1ms state=up"))
	checkWithin(t, "the delay", onlyLink(t, e, "host0-switch0", "down from 0 ps to 1 ms").Delay, 1000*us, 0)
}

// The first message is slowed for all of its 100 us x 4. The second has the full rate, but is 300 us later.
func TestAMessageBehindASlowedOne(t *testing.T) {
	trace := testrun.Trace(4, "0 0 2 100000 0 0 -1", "1 0 2 100000 0 0 -1")
	events := testrun.Events("switch0-switch2 0s rate=2Gbps", "switch0-switch2 400us rate=full")
	e := explained(t, trace, twoSpines+"transport.flow=pair transport.recovery=selective transport.window=4000 "+events)
	cost := onlyLink(t, e, "switch0-switch2", "slowed to 2Gbps from 0 ps to 400 us")
	checkWithin(t, "the delay", cost.Delay, 600*us, 10*us)
}

// The first packet is lost, and a window of one packet keeps the next message at its host until the timeout of 1 ms,
// to which jitter adds up to an eighth. That message loses nothing, and meets no impaired link.
func TestAMessageBehindALoss(t *testing.T) {
	trace := testrun.Trace(4, "0 0 2 1000 0 0 -1", "1 0 2 1000 0 100000 -1")
	const recovery = "transport.recovery=selective transport.timer=fixed transport.timeout=1ms transport.flow=pair " +
		"transport.window=1000 "
	events := testrun.Events("host2-switch1 0s state=down", "host2-switch1 50us state=up")
	e := explained(t, trace, twoSpines+recovery+events)
	checkWithin(t, "the wait", onlyLink(t, e, "host2-switch1", "down from 0 ps to 50 us").BehindDelay, 963*us, 65*us)
}

// Two megabytes that had an uplink each now share one, so each takes 2 ms instead of 1.
func TestCongestionOnTheRemainingLinkIsTheFailedOnes(t *testing.T) {
	trace := testrun.Trace(4, "0 0 2 1000000 0 1000 -1", "1 1 3 1000000 0 1000 -1")
	e := explained(t, trace, twoSpines+testrun.Events("switch0-switch2 0s state=down"))
	cost := onlyLink(t, e, "switch0-switch2", "down from 0 ps on")
	checkWithin(t, "the delay", cost.DetourDelay, 2000*us, 5*us)
	const otherUplink = 7 // after those of the 4 hosts, switch0 has 2 ports down and 2 up
	if *cost.Lost != 0 || !slices.Equal(cost.DetourPorts, []int{otherUplink}) || e.Roots[0].FailedLink != cost.Link {
		t.Errorf("got %+v\n%s", cost, e)
	}
}

func TestLostMessagesAreTheLinks(t *testing.T) {
	trace := testrun.Trace(4, "0 0 2 10000 0 0 -1", "1 1 3 10000 0 0 -1")
	for event, condition := range map[string]string{
		"state=down": "down from 0 ps on", "error_rate=1": "losing 100% of its packets from 0 ps on",
	} {
		settings := twoSpines + "link.reroute_delay=1ms link.detect_delay=1ms" +
			testrun.Events("switch0-switch2 0s "+event)
		r := recorded(t, trace, settings)
		cost := onlyLink(t, must(r.Explain(t.Context(), 0, 0)), "switch0-switch2", condition)
		if cost.Unfinished != 1 || *cost.Lost != 10 {
			t.Errorf("%s: %+v", event, cost)
		}
		text := must(r.Statistics(t.Context(), 0)).String()
		if !strings.Contains(text, "switch0-switch2 was "+condition+", and lost 10 packets") ||
			strings.Contains(text, "\ncongestion") {
			t.Errorf("%s: the summary is\n%s", event, text)
		}
	}
}

// Both flows are for host 3, and so congest the uplink to switch3 whatever happens to the other.
func TestAnEventThatCostsNothingIsNotMentioned(t *testing.T) {
	trace := testrun.Trace(4, "0 0 3 1000000 0 10000 -1", "1 1 3 1000000 0 10000 -1")
	healthy := explained(t, trace, twoSpines)
	for _, events := range [][]string{
		{"switch0-switch2 0s state=down"}, {"switch0-switch2 0s rate=1Gbps"}, {"host2-switch1 0s error_rate=1"},
		{"switch0-switch3 1s state=down"}, {"switch0-switch3 0s state=down", "switch0-switch3 5us state=up"},
		{"switch0-switch3 0s rate=1Gbps", "switch0-switch3 5us rate=full"}, {"switch0-switch3 0s error_rate=1e-12"},
	} {
		e := explained(t, trace, twoSpines+testrun.Events(events...))
		if diff := cmp.Diff(healthy.String(), e.String()); diff != "" || len(e.Links) > 0 {
			t.Errorf("%q: -healthy +got:\n%s", events, diff)
		}
	}
}

// Two megabytes share an uplink. At half its rate for 20 us, it costs each 10 us, and their congestion 1 ms.
func TestABriefEventLeavesARootItsCongestion(t *testing.T) {
	trace := testrun.Trace(4, "0 0 3 1000000 0 0 -1", "1 1 3 1000000 0 0 -1")
	events := testrun.Events("switch0-switch3 100us rate=4Gbps", "switch0-switch3 120us rate=full")
	e := explained(t, trace, twoSpines+events)
	if len(e.Links) != 1 || len(e.Roots) != 1 || strings.HasPrefix(e.Findings[0], "The link") {
		t.Fatalf("got\n%s", e)
	}
	checkWithin(t, "the link's delay", e.Links[0].Delay, 20*us, us)
	checkWithin(t, "the root's delay", e.Roots[0].Delay, 2000*us, 5*us)
}

// Four hosts spray a megabyte each over 2 uplinks, which takes 2 ms. They do so again once one uplink has failed, which
// takes 4 ms. So each message owes 2 ms to the link, and 1 ms to congestion that it would have met anyway.
func TestAnOversubscribedLeafLosesAnUplink(t *testing.T) {
	var flows []string
	for id := range 8 {
		flows = append(flows, fmt.Sprint(id, id%4, id%4+4, 1000000, 0, id/4*3000000, -1))
	}
	settings := twoSpines + "topology.hosts_per_leaf=4 switch.architecture=output-queued routing.algorithm=spray "
	e := explained(t, testrun.Trace(8, flows...), settings+testrun.Events("switch0-switch2 2500us state=down"))
	if len(e.Links) != 1 || e.Links[0].Messages != 4 {
		t.Fatalf("got\n%s", e)
	}
	checkWithin(t, "the delay", e.Links[0].DetourDelay, 4*2000*us, 4*shortestInterval)
}

func TestLinkEventsLieAmongTheIsolations(t *testing.T) {
	events := testrun.Events("host2-switch0 1us rate=1Gbps", "host2-switch0 1ms state=down",
		"host2-switch0 1s state=up")
	r := recorded(t, victimTest(200_000), twoLeaves+"isolation.scheme=fbicm link.detect_delay=500us"+events)
	var rows []folder.Event
	must(0, folder.Scan(t.Context(), r.folder(), &folder.Events, func(e *folder.Event) { rows = append(rows, *e) }))
	inOrder := slices.IsSortedFunc(rows, func(a, b folder.Event) int {
		if a.Time != b.Time {
			return int(a.Time - b.Time)
		}
		return a.Port - b.Port
	})
	var got []string
	var isolations [2]int // before and after the link goes down
	for _, e := range rows {
		if strings.HasPrefix(e.Kind, "link_") {
			got = append(got, fmt.Sprint(e.Kind, " ", e.Time, " ", e.Port, " ", e.Job))
		} else {
			isolations[min(e.Time/(1000*us), 1)]++
		}
	}
	// The 10 hosts have the ports up to 9, so switch0's port to host 2 is 12. The run ends before the link comes up.
	want := []string{
		"link_slow 1us 2 -1", "link_slow 1us 12 -1", "link_down 1ms 2 -1", "link_down 1ms 12 -1",
		"link_detected 1.5ms 2 -1", "link_detected 1.5ms 12 -1",
	}
	if !inOrder || !slices.Equal(got, want) || min(isolations[0], isolations[1]) == 0 {
		t.Errorf("in order: %v; %v isolations; %q", inOrder, isolations, got)
	}
}
