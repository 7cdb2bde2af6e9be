package resolve

import (
	"reflect"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
)

// onPreset resolves settings whose first word is a preset, on a tree of 16 hosts.
func onPreset(settings string) (*Config, error) {
	words := strings.Fields(settings)
	c, err := config.Preset(words[0])
	for _, s := range append([]string{"topology.radix=4", "topology.levels=3"}, words[1:]...) {
		if key, value, _ := strings.Cut(s, "="); err == nil {
			err = c.Set(key, value)
		}
	}
	if err != nil {
		return nil, err
	}
	return New(c, 16)
}

func TestATransportOrARoutingBringsWhatItNeeds(t *testing.T) {
	for settings, want := range map[string]string{
		"roce":                           "ecmp go-back-n",
		"roce rate.control=dctcp":        "ecmp go-back-n",
		"roce rate.control=hpcc":         "ecmp go-back-n",
		"roce routing.algorithm=spray":   "spray selective",
		"roce routing.algorithm=flowlet": "flowlet selective",
		"roce routing.algorithm=adaptive rate.control=none":   "adaptive selective",
		"roce routing.algorithm=spray transport.recovery=uet": "spray uet",
		"roce rate.control=nscc":                              "ecmp selective",
		"roce rate.control=ndp":                               "ecmp selective",
		"roce flow.control=none drop.policy=trim":             "ecmp selective",
		"infiniband routing.algorithm=spray-oblivious":        "spray-oblivious none",
		"infiniband routing.algorithm=spray-reps":             "spray-reps selective",
		"infiniband rate.control=swift":                       "dmodk selective",
		"uet":                                                 "spray-mixed uet",
		"uet rate.control=swift":                              "spray-mixed uet",
		"uet rate.control=hpcc":                               "ecmp uet",
		"ndp rate.control=hpcc":                               "ecmp selective",
		"infiniband link.event.0.at=0 link.event.0.link=host0:0 link.event.0.state=down": "dmodk none",
	} {
		r, err := onPreset(settings)
		if err != nil {
			t.Errorf("%s: %v", settings, err)
			continue
		}
		if got := r.Routing.Algorithm + " " + r.Transport.Recovery; got != want || len(r.Warnings) > 0 {
			t.Errorf("%s gives %s and %q, want %s", settings, got, r.Warnings, want)
		}
		if again, err := New(r.Config, 16); err != nil || !reflect.DeepEqual(again.Config, r.Config) {
			t.Errorf("%s changes when it is resolved again: %v", settings, err)
		}
	}
}

// A saved run has every value filled in. A new routing or control must still bring its own.
func TestASavedRunFollowsANewTransport(t *testing.T) {
	const flap = "roce link.event.0.at=1ms link.event.0.link=switch0-switch8 link.event.0.state=down"
	for _, c := range [][2]string{
		{"roce", "routing.algorithm=spray"}, {"uet", "rate.control=hpcc"}, {"roce rate.control=hpcc", "rate.control=dcqcn"},
		{"uet", "drop.policy=tail"}, {"uet", "packet.mtu=1500"}, {"uet routing.algorithm=flowlet", "routing.algorithm=ecmp"},
		{flap, "link.reroute_delay=100us"}, {flap, "link.detect_delay=20ms"}, {flap, "link.event=none"},
	} {
		saved, _ := onPreset(c[0])
		want, _ := onPreset(c[0] + " " + c[1])
		undone := Undo(saved.Config)
		key, value, _ := strings.Cut(c[1], "=")
		if err := undone.Set(key, value); err != nil {
			t.Fatal(err)
		}
		if got, err := New(undone, 16); err != nil || !reflect.DeepEqual(got.Config, want.Config) {
			t.Errorf("%s, saved and given %s, differs from a fresh run: %v", c[0], c[1], err)
		}
	}
}

func TestBadTransportsAndLinkEventsNameTheKeyAndTheRemedy(t *testing.T) {
	const event = "roce link.event.0.at=1ms link.event.0.link=switch0-switch8 "
	for _, c := range []struct{ settings, key, remedy string }{
		{"roce routing.algorithm=spray transport.recovery=go-back-n", "routing.algorithm=spray", "set transport.recovery=selective"},
		{"roce rate.control=rccc transport.recovery=go-back-n", "rate.control=rccc", "set transport.recovery=selective"},
		{"uet rate.control=hpcc routing.algorithm=spray-reps", "rate.control=hpcc", "set that to ecmp"},
		{"infiniband routing.algorithm=spray-reps transport.recovery=none", "spray-reps", "spray-oblivious"},
		{"roce rate.control=hpcc region.0.hosts=0", "rate.control=hpcc", "use another control"},
		{"uet entropy.values=48", "entropy.values", "a power of two"},
		{"uet queues.scheme=obqa", "queues.scheme=obqa", "minimal or adaptive"},

		{event, "link.event.0 changes nothing", "set its state"},
		{"roce link.event.0.link=host0:0 link.event.0.state=down", "link.event.0 has no time", "link.event.0.at"},
		{"roce link.event.1.at=0 link.event.1.link=host0:0 link.event.1.state=down", "link.event.0 has no link", "without a gap"},
		{event + "link.event.0.state=down link.event.0.link=switch0-switch1", "link.event.0.link", "as in switch0-switch8"},
		{event + "link.event.0.state=up link.event.0.link=switch0:2 topology.failed_links=switch0:2", "link.event.0.link", "take it out of"},
		{event + "link.event.0.rate=200Gbps", "link.event.0.rate", "lower it"},
		{event + "link.event.0.state=down link.event.1.at=1ms link.event.1.link=switch8-switch0 link.event.1.state=up", "link.event.0 and link.event.1", "another time"},
		{event + "link.event.0.state=down link.detect_delay=2ms link.reroute_delay=1ms", "link.detect_delay", "lower it"},
		{event + "link.event.0.state=down transport.timeout=none", "transport.timeout", "set it to auto"},
	} {
		if _, err := onPreset(c.settings); err == nil || !strings.Contains(err.Error(), c.key) || !strings.Contains(err.Error(), c.remedy) {
			t.Errorf("%s: got %v\nwant %s and %s", c.settings, err, c.key, c.remedy)
		}
	}
	for settings, want := range map[string]string{
		event + "link.event.0.state=up": "link.event.0 has no effect", "roce entropy.values=8": "entropy.values has no effect",
		"uet flowlet.gap=1us": "flowlet.gap has no effect",
	} {
		if r, err := onPreset(settings); err != nil || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], want) {
			t.Errorf("%s: got %v, want the warning %s", settings, err, want)
		}
	}
}
