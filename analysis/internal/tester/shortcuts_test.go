package tester

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/vefkit/vefkit/replay"
)

const longSizes = " size=100kB|400kB|2MB|uniform:1,500000|lognormal:100000,1.2"

// longMessages has few and long messages, on the fabrics whose steady state can be skipped.
var longMessages = &menu{
	presets:    []string{"infiniband", "infiniband", "infiniband", "roce", "roce", "bxi"},
	topologies: slices.Concat(topologies, topologies[:7], topologies[:7]), // the trees have the most shortcuts
	mechanisms: []string{
		"switch.architecture=input-queued|voq|output-queued",
		"flow.control=credit|pfc|none switch.buffer=auto",
		"routing.algorithm=dmodk|dimension-order|minimal|updown|ecmp",
		"queues.scheme=dbbm|obqa|voqsw|vftree|flow2sl",
		"drop.policy=tail|trim",
		"rate.control=none|none|ib-cc|dcqcn",
		"transport.flow=pair|message",
		"transport.recovery=none|go-back-n|selective",
		"host.slots=2|4",
		"topology.planes=2 host.stripe.threshold=auto|9kB",
		"job.0.library=openmpi|mpich",
	},
	details: append(slices.DeleteFunc(slices.Clone(details),
		regexp.MustCompile(`^(link.error_rate|switch.speedup|energy|qos.s|ibcc.mode|packet.mtu|replay.until|replay.warmup)`).MatchString),
		"packet.mtu=1000|9000", "replay.until=31us|170us", "replay.warmup=2.5us|40us"),
	generators: []string{
		"flows load=0.1|0.4 duration=150us" + longSizes,
		"pattern pattern=uniform|permutation|shift|hot-spot" + longSizes,
		"pattern pattern=uniform|permutation load=0.3 duration=100us arrivals=poisson|periodic" + longSizes,
		"incast queries=1|2 fan_in=2|3 service_time=0|9us" + longSizes,
		"rpc requests=2 outstanding=1|2 service_time=0|7us" + longSizes,
		"storage requests=2 service_time=0|3us write_share=0.3|1 replication=primary|chain" + longSizes,
		"training steps=1 gradients=1MB|2MB bucket=1MB forward=30us layers=2 activations=300kB pipeline=1|2 tensor=1|2 allreduce=overlapped|after",
	},
	mostHosts: 8, mostDetails: 12, classes: "0",
	// A short run would otherwise be sampled every microsecond, which leaves no time to skip.
	always: []string{"series.max_rows=100|400", "series.interval=7us|50us|1ms"},
}

// Every shortcut, and skipping above all, must give the rows of a run that simulates each packet by the general
// handlers. Under -v the test shows how often each was taken.
func TestShortcutsChangeNoRow(t *testing.T) {
	var (
		lock           sync.Mutex
		times, inCases = map[string]int64{}, map[string]int{}
	)
	count := func(counts map[string]int64) {
		lock.Lock()
		defer lock.Unlock()
		for name, taken := range counts {
			times[name], inCases[name] = times[name]+taken, inCases[name]+int(min(taken, 1))
		}
	}
	t.Run("cases", func(t *testing.T) {
		for seed := *first; seed < *first+*cases; seed++ {
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				t.Parallel()
				trial := newTrial(t, longMessages, seed)
				threads := pick(trial.random, 1, 1, 2, 3)
				want := trial.run(trial.config, replay.Options{Threads: 1, NoShortcuts: true})
				trial.compare(want, trial.run(trial.config, replay.Options{Threads: threads, Shortcuts: count}), threads)
			})
		}
	})
	for _, name := range slices.Sorted(maps.Keys(times)) {
		t.Logf("%s: %d times, in %d cases", name, times[name], inCases[name])
		if *cases >= 100 && inCases[name] < *cases/50 {
			t.Errorf("only %d cases have the shortcut %q: add a choice that leads to it", inCases[name], name)
		}
	}
}

// A host returns no credits, so the shortcuts must not spend any on a cable that joins two hosts.
func TestShortcutsBetweenHostsChangeNoRow(t *testing.T) {
	direct := *longMessages
	direct.presets = []string{"infiniband", "bxi"}
	direct.topologies = []string{"topology.path=testdata/mesh.edges", "topology.path=testdata/servers.edges"}
	for seed := *first; seed < *first+*cases/3; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			trial := newTrial(t, &direct, seed)
			want := trial.run(trial.config, replay.Options{Threads: 1, NoShortcuts: true})
			trial.compare(want, trial.run(trial.config, replay.Options{Threads: 1}), 1)
		})
	}
}
