package fabric

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
)

// railOnly returns four servers of four GPUs, whose rail r is switch r.
func railOnly(t *testing.T, settings string) *Fabric {
	t.Helper()
	c, err := config.Preset(config.DefaultPreset)
	for setting := range strings.FieldsSeq("topology.kind=rail-only server.gpus=4 " + settings) {
		if key, value, _ := strings.Cut(setting, "="); err == nil {
			err = c.Set(key, value)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	f, err := New(c, 16)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestRelay(t *testing.T) {
	const cut = "topology.failed_links=host6-switch2 "
	for _, c := range []struct {
		settings       string
		src, dst, want int
		isConnected    bool
	}{
		{"", 5, 13, 5, true},
		{"", 5, 14, 6, true},
		{"", 5, 7, 7, true},
		{"topology.kind=rail-optimised", 5, 14, 5, true},
		{"scale_up.gpus=8", 5, 14, 6, true},
		{cut, 5, 14, -1, false},
		{cut, 5, 6, 6, false},
		{cut + "scale_up.gpus=8", 5, 14, 2, false}, // nothing outside the domain reaches host 6
		{cut + "scale_up.gpus=16", 5, 14, 10, true},
		{"topology.hosts_per_leaf=3 scale_up.gpus=8", 11, 0, 8, true},
	} {
		f := railOnly(t, c.settings)
		if got := f.Relay(c.src, c.dst); got != c.want || f.IsConnected() != c.isConnected {
			t.Errorf("%s: from %d to %d by %d, connected %v; want %+v", c.settings, c.src, c.dst, got, f.IsConnected(), c)
		}
		if err := f.CheckPair(c.src, c.dst); (err == nil) != (c.want >= 0) {
			t.Errorf("%s: from %d to %d: %v", c.settings, c.src, c.dst, err)
		}
	}
}

// Each of the 16 hosts has 3 others in its server, 3 on its rail, and 9 that need a relay.
func TestCheckCountsTheScaleUpNetwork(t *testing.T) {
	found, err := railOnly(t, "").Check(t.Context(), true)
	if err != nil || found.WithinDomain != 16*3 || found.Relayed != 16*9 || found.PathLengths[1] != 16*12 ||
		found.Unreachable.Routes != 0 {
		t.Errorf("%+v, %v", found, err)
	}
	// Host 6's server and the 3 other hosts of its rail lose each other: 4 × 3 routes out, and 12 to host 6.
	found, err = railOnly(t, "topology.failed_links=host6-switch2").Check(t.Context(), true)
	if err != nil || found.Unreachable.Routes != 24 || !strings.Contains(found.Unreachable.Cause, "failed link") {
		t.Errorf("%+v, %v", found, err)
	}
}
