package engine

import (
	"runtime"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// allocationsOf runs some traffic on a tree of 16 hosts, and counts the objects that the run allocates.
func allocationsOf(t *testing.T, settings string, sends []send) (objects int64, out model.Outcome) {
	r := newTrial(t, settings+" topology.kind=fat-tree topology.radix=4 topology.levels=3", sends)
	for _, s := range r.scripts {
		s.received = make([]model.Delivery, 0, len(sends)+int(sends[0].replies))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	out, err := r.net.Run(t.Context(), Options{})
	runtime.ReadMemStats(&after)
	if err != nil || len(out.Unfinished) > 0 {
		t.Fatal(settings, err, len(out.Unfinished), "messages are unfinished")
	}
	return int64(after.Mallocs - before.Mallocs), out
}

// Pools and rings grow until they fit what is in flight. After that, ten times the packets must cost next to nothing.
func TestPacketPathDoesNotAllocate(t *testing.T) {
	fabrics := append(config.Presets(),
		"infiniband costs.host_rate=60Gbps costs.duplex_rate=90Gbps", "infiniband rate.control=ib-cc",
		"infiniband isolation.scheme=ccfit", "roce isolation.scheme=dvl", "ethernet drop.policy=red",
		"infiniband"+withISLIP, "roce"+withISLIP,
		"uet rate.control=nscc+rccc routing.algorithm=spray-reps", "roce rate.control=hpcc",
		"ethernet rate.control=swift routing.algorithm=flowlet-adaptive",
		"uet link.event.0.link=switch0-switch8 link.event.0.at=50us link.event.0.state=down link.reroute_delay=50us",
	)
	patterns := map[string]func(unit.Size) []send{
		"permutation": func(bytes unit.Size) []send { return permutation(16, bytes) },
		"incast":      func(bytes unit.Size) []send { return incast(15, bytes) },
	}
	for _, settings := range fabrics {
		for name, pattern := range patterns {
			for _, library := range []bool{false, true} {
				count := func(bytes unit.Size) (int64, model.Outcome) {
					sends := pattern(bytes)
					for i := range sends {
						sends[i].library = library
					}
					return allocationsOf(t, settings, sends)
				}
				few, short := count(2e6)
				many, long := count(20e6)
				if hops := long.PacketHops - short.PacketHops; many-few > hops/2000 {
					t.Errorf("%s, %s, library %v: %d more hops made %d more allocations", settings, name, library, hops, many-few)
				}
			}
		}
	}
}

// A message of one packet reuses the flow, and the state of the congestion control, of an earlier one.
func TestSmallMessagesDoNotAllocate(t *testing.T) {
	for _, preset := range config.Presets() {
		few, short := allocationsOf(t, preset, []send{{dst: 15, bytes: 8, replies: 100}})
		many, long := allocationsOf(t, preset, []send{{dst: 15, bytes: 8, replies: 10_100}})
		if messages := long.Messages - short.Messages; many-few > messages/100 {
			t.Errorf("%s: %d more messages made %d more allocations", preset, messages, many-few)
		}
	}
}
