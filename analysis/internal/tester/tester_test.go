// Package tester draws a topology, mechanisms, workloads and a thread count from a seed, replays them, and
// checks what must hold for any run, and that no shortcut changes a row. The usual tests run a slice of the cases. This runs more:
//
//	go test ./analysis/internal/tester -cases 10000 -timeout 0
package tester

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

var (
	cases = flag.Int("cases", 150, "how many random cases to run")
	first = flag.Int("first", 0, "the seed of the first")
)

func TestRandomRuns(t *testing.T) { runRandomCases(t, everything, *cases) }

func TestRandomRunsOfTodaysTransports(t *testing.T) { runRandomCases(t, todaysTransports, *cases/3+1) }

func runRandomCases(t *testing.T, from *menu, count int) {
	for seed := *first; seed < *first+count; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			trial := newTrial(t, from, seed)
			want := trial.run(trial.config, replay.Options{Threads: 1, NoShortcuts: true})
			trial.check(want)

			// The second run is from the saved configuration, and may log its packets.
			path := filepath.Join(t.TempDir(), "config.toml")
			must(0, want.config.MakePathsAbsolute())
			must(0, os.WriteFile(path, must(want.config.TOML()), 0o666))
			opts := replay.Options{Threads: 2 + trial.random.IntN(4)}
			if trial.random.IntN(8) == 0 {
				opts.Hops = func([]netmodel.Hop) error { return nil }
			}
			trial.compare(want, trial.run(must(config.Fabric(path)), opts), opts.Threads)
		})
	}
}

// compare fails unless a run with shortcuts has the rows of one without.
func (t *trial) compare(want, got *run, threads int) {
	if !reflect.DeepEqual(want.rows, got.rows) {
		t.Errorf("%d threads with shortcuts give other rows than one without:\n%.3000s", threads,
			cmp.Diff(want.rows, got.rows, cmp.Transformer("", func(e error) string { return fmt.Sprint(e) })))
	}
}

type run struct {
	config config.Config
	hosts  int
	replay *replay.Replay
	rows
}

type rows struct {
	*replay.Result
	Messages    []replay.Message
	Collectives []replay.Collective
	Waits       []replay.Wait
	Visits      []replay.Visit
	Series      []netmodel.Sample
	Isolations  []netmodel.Isolation
}

func appendTo[T any](all *[]T) func([]T) error {
	return func(batch []T) error {
		*all = append(*all, batch...)
		return nil
	}
}

// mostCheckpoints is the work after which a run counts as endless: about 30 million events, a hundred times that of a large case.
const mostCheckpoints = 1000

func (t *trial) run(c config.Config, opts replay.Options) *run {
	r, err := replay.New(c, t.traces...)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out, checkpoints := &run{config: r.Config(), hosts: r.Fabric().Topology().Hosts(), replay: r}, 0
	opts.Messages, opts.Collectives, opts.Waits = appendTo(&out.Messages), appendTo(&out.Collectives), appendTo(&out.Waits)
	opts.Visits, opts.Series, opts.Isolations = appendTo(&out.Visits), appendTo(&out.Series), appendTo(&out.Isolations)
	opts.Progress = func(unit.Time, float64) {
		checkpoints++
		if checkpoints == mostCheckpoints {
			cancel()
		}
	}
	out.Result, err = r.Run(ctx, opts)
	if err != nil {
		t.Fatal(err)
	}
	if out.Summary.Status == replay.Interrupted {
		t.Fatalf("the run does not end: %+v", out.Summary)
	}
	return out
}

func TestEveryKeyIsDrawn(t *testing.T) {
	drawn := " " + strings.Join(slices.Concat(topologies, mechanisms, details), " ")
	for setting := range strings.FieldsSeq(drawn) {
		key, values, _ := strings.Cut(setting, "=")
		for value := range strings.SplitSeq(values, "|") {
			if err := new(must(config.Preset(config.DefaultPreset))).Set(key, value); err != nil {
				t.Error(err)
			}
		}
	}
	var walk func(key string, value any)
	walk = func(key string, value any) {
		table, isTable := value.(map[string]any)
		for name, value := range table {
			walk(strings.TrimPrefix(key+"."+name, "."), value)
		}
		isLeftOut := slices.ContainsFunc(undrawn, func(start string) bool { return strings.HasPrefix(key, start) })
		if !isTable && !isLeftOut && key != "seed" && !regexp.MustCompile(" "+regexp.QuoteMeta(key)+"=").MatchString(drawn) {
			t.Errorf("no case sets %s: add it to a choice", key)
		}
	}
	var all map[string]any
	must(0, toml.Unmarshal(must(must(config.Preset(config.DefaultPreset)).TOML()), &all))
	walk("", all)
}

func TestEveryVariantIsDrawn(t *testing.T) {
	drawn := map[string]bool{}
	for setting := range strings.FieldsSeq(strings.Join(slices.Concat(topologies, mechanisms, details), " ")) {
		key, values, _ := strings.Cut(setting, "=")
		for value := range strings.SplitSeq(values, "|") {
			drawn[key+"="+value] = true
		}
	}
	drawn["topology.kind=file"] = true // by topology.path
	for _, setting := range variants() {
		key, value, _ := strings.Cut(setting, "=")
		isInPreset := slices.ContainsFunc(config.Presets(), func(name string) bool {
			changed := must(config.Preset(name))
			must(0, changed.Set(key, value))
			return reflect.DeepEqual(changed, must(config.Preset(name)))
		})
		if !drawn[setting] && !isInPreset {
			t.Errorf("no case has %s: add it to a choice", setting)
		}
	}
}
