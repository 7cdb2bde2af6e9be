//go:build amd64 && !amd64.v3

// On other targets Go fuses floating-point operations, which changes the results under rate control.

package tester

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

var (
	update  = flag.Bool("update", false, "rewrite the golden hashes, after a change that is meant to change results")
	digests = flag.String("digests", "", "write the hashes of the random cases' tables to this `file`, to compare two commits")
)

const goldenFile = "testdata/golden.txt"

// TestGoldenHashes guards the results against change. It says nothing about whether they are right.
func TestGoldenHashes(t *testing.T) {
	cases := goldenCases()
	lines := make([]string, len(cases))
	t.Run("replay", func(t *testing.T) {
		for i, c := range cases {
			t.Run(c, func(t *testing.T) {
				t.Parallel()
				lines[i] = c + "\n\t" + digestGoldenCase(t, c) + "\n"
			})
		}
	})
	if *update && !t.Failed() && !slices.Contains(lines, "") {
		must(0, os.WriteFile(goldenFile, []byte(strings.Join(lines, "")), 0o666))
	}
	want := string(must(os.ReadFile(goldenFile)))
	for _, line := range lines {
		if !strings.Contains("\n"+want, "\n"+line) {
			t.Errorf("%s lacks this result; if the change is meant, rerun with -update:\n%s", goldenFile, line)
		}
	}
}

// TestGoldenCasesEngageTheirMechanisms fails if a setting has no effect on its workload, and so is not pinned.
func TestGoldenCasesEngageTheirMechanisms(t *testing.T) {
	lines, caseOf := strings.Split(string(must(os.ReadFile(goldenFile))), "\n"), map[string]string{}
	for i := 1; i < len(lines); i += 2 {
		if other, found := caseOf[lines[i]]; found {
			t.Errorf("these give the same tables:\n%s\n%s", other, lines[i-1])
		}
		caseOf[lines[i]] = lines[i-1]
	}
}

func TestEveryVariantHasAGoldenCase(t *testing.T) {
	named := " " + strings.Join(goldenCases(), " ") + " "
	for _, preset := range config.Presets() {
		if !strings.Contains(named, " "+preset+" ") {
			t.Errorf("no golden case has the preset %s", preset)
		}
	}
	for _, setting := range variants() {
		if !strings.Contains(named, " "+setting+" ") {
			t.Errorf("no golden case has %s", setting)
		}
	}
}

// TestRandomDigests is for a change that must leave all results alone: run it before and after, and compare the files.
func TestRandomDigests(t *testing.T) {
	if *digests == "" {
		t.Skip("runs only with -digests FILE")
	}
	lines := make([]string, *cases)
	t.Run("replay", func(t *testing.T) {
		for i := range lines {
			t.Run(fmt.Sprint("seed", *first+i), func(t *testing.T) {
				t.Parallel()
				trial := newTrial(t, everything, *first+i)
				lines[i] = fmt.Sprintln(*first+i, digestRun(t, trial.config, trial.traces))
			})
		}
	})
	must(0, os.WriteFile(*digests, []byte(strings.Join(lines, "")), 0o666))
}

// digestGoldenCase runs a case, whose words are a workload, a preset and settings.
func digestGoldenCase(t *testing.T, goldenCase string) string {
	words := strings.Fields(goldenCase)
	c := must(config.Preset(words[1]))
	for _, setting := range append([]string{"series.max_rows=2000"}, words[2:]...) {
		key, value, _ := strings.Cut(setting, "=")
		must(0, c.Set(key, value))
	}
	var traces []*vef.Trace
	for job, workload := range strings.Split(words[0], "+") {
		var trace *vef.Trace
		if workload == "hot-spot" {
			trace = must(vef.Load(t.Context(), strings.NewReader(hotSpotTrace(job)), workload))
		} else {
			trace = must(vef.LoadFile(t.Context(), "../../../samples/"+workload))
		}
		defer trace.Close()
		traces = append(traces, trace)
	}
	return digestRun(t, c, traces)
}

// hotSpotTrace has 16 tasks send for about 100 µs: a third of the messages to task 5, and the others anywhere.
// That overloads the link to task 5 several times, so that queues fill and every mechanism has work.
func hotSpotTrace(seed int) string {
	const tasks, messagesEach = 16, 24
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	var text strings.Builder
	fmt.Fprintf(&text, "VEF3 %d %d 0 0 0 0 1000\n", tasks, tasks*messagesEach)
	for src := range tasks {
		nanoseconds := 0
		for i := range messagesEach {
			dst, bytes := random.IntN(tasks), pick(random, 0, 64, 4096, 9000, 60_000)
			if i%3 == 0 {
				dst, bytes = 5, pick(random, 20_000, 150_000)
			}
			if dst == src {
				dst = (src + 1) % tasks
			}
			fmt.Fprintf(&text, "%d %d %d %d 0 %d -1\n", src*messagesEach+i, src, dst, bytes, nanoseconds)
			nanoseconds += random.IntN(8000)
		}
	}
	return text.String()
}
