package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/tabletest"
)

func TestTablesHaveTheValuesOfTheirKeys(t *testing.T) {
	tabletest.MatchesKey(t, architectures)
	tabletest.MatchesKey(t, allocators)
	tabletest.MatchesKey(t, flowControls)
	tabletest.MatchesKey(t, routingPolicies)
	tabletest.MatchesKey(t, dropPolicies)
	tabletest.MatchesKey(t, isolationSchemes)
	tabletest.MatchesKey(t, isolationPriorities)
	tabletest.MatchesKey(t, ibccModes)
	tabletest.MatchesKey(t, recoveryModes)
	tabletest.MatchesKey(t, flowScopes)
}

// Every combination finishes with all its bytes and the same rows on 1 and 2 threads, or is refused.
func TestEveryCombinationOfMechanisms(t *testing.T) {
	worked := checkCombinations(t,
		"switch.architecture input-queued voq output-queued", "flow.control credit pfc none", "isolation.scheme none dvl fbicm ccfit",
		"drop.policy tail red congesting-first trim", "transport.recovery none go-back-n selective", "rate.control none ib-cc dcqcn dctcp ndp")
	// Lossless: 3 architectures and dvl, with 2 flow controls, and fbicm, each with 12 senders; and ccfit with 3.
	// Lossy: 2 architectures with tail drop, 3 policies without dvl and 4 with it, each with 9 senders,
	// but for trimming with the 4 that go back N.
	if want := (4*2+1)*12 + 3 + (2+3+4)*9 - 2*4; worked != want {
		t.Errorf("%d combinations work, want %d", worked, want)
	}
}

func TestTodaysTransportsCombineWithIsolationAndDropping(t *testing.T) {
	worked := checkCombinations(t,
		"switch.architecture input-queued output-queued", "flow.control credit pfc none", "isolation.scheme none dvl fbicm ccfit",
		"drop.policy tail red congesting-first trim", "rate.control nscc rccc nscc+rccc hpcc swift",
		"routing.algorithm ecmp spray-reps", "transport.preferred_recovery uet")
	// Lossless: 2 architectures and dvl, with 2 flow controls, and fbicm; ccfit has its own control. Lossy: input queues
	// with tail drop, 3 policies without dvl and 4 with it. Each has 5 controls on 2 routings, but hpcc is not sprayed.
	if want := (3*2 + 1 + 1 + 3 + 4) * (5*2 - 1); worked != want {
		t.Errorf("%d combinations work, want %d", worked, want)
	}
}

// checkCombinations tries all combinations of some keys, each of which is followed by its values, and counts those that
// are not refused.
func checkCombinations(t *testing.T, keys ...string) (worked int) {
	combinations := []string{"topology.kind=leaf-spine topology.leaves=3 topology.spines=2 topology.hosts_per_leaf=3 link.delay=300ns " +
		"packet.mtu=1000 switch.buffer=28kB ecn.min=8kB"}
	for _, key := range keys {
		var longer []string
		words := strings.Fields(key)
		for _, settings := range combinations {
			for _, value := range words[1:] {
				longer = append(longer, settings+" "+words[0]+"="+value)
			}
		}
		combinations = longer
	}
	sends := slices.Concat(incast(8, 120_000), incast(8, 60_000), []send{{at: 9 * us, src: 3, dst: 1, bytes: 8000}})
	for _, settings := range combinations {
		if _, err := tryNetwork(settings); err != nil {
			if !strings.Contains(err.Error(), ": set ") && !strings.Contains(err.Error(), ": raise ") {
				t.Errorf("%s is refused without a remedy: %v", settings, err)
			}
			continue
		}
		worked++
		t.Run(settings[strings.Index(settings, "switch.arch"):], func(t *testing.T) {
			one, two := simulate(t, settings, sends...), newTrial(t, settings, sends).run(t, 2, 0, wholeMessages)
			checkMessages(t, one)
			checkDrained(t, one, sends)
			checkCounters(t, one)
			if !one.equals(two) || one.Bytes != 8*180_000+8000 {
				t.Errorf("%+v\n%+v", one.Totals, two.Totals)
			}
		})
	}
	return worked
}
