package fabric

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// withEvents builds two leaves of two hosts under some spines. An event is its link, its time, a key and a value.
func withEvents(t *testing.T, spines int, events ...string) *Fabric {
	t.Helper()
	settings := strings.Fields(fmt.Sprint("topology.kind=leaf-spine topology.leaves=2 topology.hosts_per_leaf=2 ",
		"link.detect_delay=1ms link.reroute_delay=10ms topology.spines=", spines))
	for i, event := range events {
		f := strings.Fields(event)
		for _, s := range []string{"link=" + f[0], "at=" + f[1], f[2]} {
			settings = append(settings, fmt.Sprintf("link.event.%d.%s", i, s))
		}
	}
	c, err := config.Preset(config.DefaultPreset)
	for _, s := range settings {
		if key, value, _ := strings.Cut(s, "="); err == nil {
			err = c.Set(key, value)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	f, err := New(c, 1)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestLinkHistoriesHaveTheFabricsReactions(t *testing.T) {
	f := withEvents(t, 2,
		"switch2-switch0 2ms state=down", "switch0-switch2 5ms state=up", "switch0-switch2 6ms state=down",
		"switch0-switch2 6500us state=up", // before it is detected
		"host1-switch0 1ms rate=25Gbps", "host1-switch0 2ms error_rate=0.5", "host1-switch0 3ms rate=full",
		"host1-switch0 4ms error_rate=0", "host1-switch0 7ms state=down",
		"host3-switch1 1ms state=up") // which changes nothing
	var got []string
	for _, h := range f.LinkHistories() {
		line := fmt.Sprint(h.Link, h.Ports, h.Hosts)
		for _, e := range h.Events {
			line += fmt.Sprint(" ", strings.TrimPrefix(string(e.Kind), "link_"), "@", e.Time)
		}
		got = append(got, line)
	}
	// The hosts have the ports 0 to 3, the leaves 4 to 7 and 8 to 11 with their hosts first, and the spines two each.
	want := []string{
		"host1-switch0[1 5] [1] slow@1ms lossy@2ms full_rate@3ms clean@4ms down@7ms detected@8ms",
		"switch0-switch2[6 12] [] down@2ms detected@3ms up@5ms down@6ms up@6.5ms " +
			"rerouted@12ms rerouted@15ms",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q\nwant %q", got, want)
	}

	const ms = unit.Millisecond
	host, uplink := f.LinkHistories()[0], f.LinkHistories()[1]
	const phrase = "slowed to 25Gbps from 1 ms to 3 ms and losing 50% of its packets from 2 ms to 4 ms"
	if got := host.Phrase(2 * ms); got != phrase {
		t.Errorf("by 2 ms the host's link was %s", got)
	}
	all := uplink.Impairments(unit.MaxTime)
	if len(all) != 2 || all[0].Settled != 15*ms || all[1].Settled != 6*ms+ms/2 {
		t.Errorf("the uplink's outages are %#v", all)
	}
	if host.DownForGood() != 7*ms || uplink.DownForGood() != unit.MaxTime {
		t.Errorf("they are down for good at %v and %v", host.DownForGood(), uplink.DownForGood())
	}
}

func TestTheRoutesAfterAnEventAreChecked(t *testing.T) {
	// Without its only uplink, each of a leaf's 2 hosts loses the routes to and from the other leaf's 2.
	for spines, unreachable := range map[int]float64{1: 8, 2: 0} {
		f := withEvents(t, spines, "switch0-switch2 2ms state=down", "switch0-switch2 5ms state=up")
		found, leftOut, err := f.CheckReroutes(t.Context(), false)
		if err != nil || leftOut != 0 || len(found) != 1 {
			t.Fatalf("%d spines: %+v, %d, %v", spines, found, leftOut, err)
		}
		if r := found[0]; r.From != 12*unit.Millisecond || r.LinksDown != 1 || r.Unreachable != unreachable {
			t.Errorf("%d spines: %+v", spines, r)
		}
	}
}
