package hostselect

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/study/internal/studytest"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/workloads"
)

// Section 4's first test: 48 units of work, split equally, take 12 on all and 4 on the best three.
func TestTheSlowHostIsExcluded(t *testing.T) {
	b := newBench(t)
	const study = `
		[[workload]]
		kind = "pattern"
		pattern = "halo-2d"
		grid = "12x12"
		steps = 1
		work = "48s"
		[[set.host.type]]
		hosts = "0,2-3"
		speed = 4
		[[set.host.type]]
		hosts = "1"
		speed = 1`
	s := must(b.choose(study, b.Out, Options{}))
	near := func(got unit.Time, want float64) bool { return math.Abs(float64(got)/float64(unit.Second)-want) < 1e-5 }
	if s.Hosts != "0,2-3" || s.Tasks != 3 || !near(s.Time, 4) || !near(*s.AllTime, 12) || math.Abs(*s.Speedup-3) > 1e-5 {
		t.Errorf("got\n%v", s)
	}
	if got := fmt.Sprint(b.Column("hosts", "speed"), b.Column("hosts", "chosen")); got != "[4 1 4 4] [true false true true]" {
		t.Errorf("the probe gives %s", got)
	}
	for name, want := range map[string]unit.Time{"chosen": s.Time, "all": *s.AllTime} {
		if got := must(analysis.Open(filepath.Join(b.Out, name))).Summary().Makespan; got != want {
			t.Errorf("the run %s takes %v, want %v", name, got, want)
		}
	}

	if _, err := b.choose(study, b.Out, Options{}); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Errorf("a second selection gives %v", err)
	}
	notes := b.Write("out/notes.txt", "mine")
	var second error
	must(b.choose(study, b.Out, Options{Force: true, Progress: func(string, float64) {
		if second == nil {
			_, second = b.choose(study, b.Out, Options{Force: true})
		}
	}}))
	must(os.Stat(notes))
	if !strings.Contains(fmt.Sprint(second), "another selection is writing") {
		t.Errorf("a selection during another gives %v", second)
	}
	if _, err := b.choose(study, b.Dir, Options{Force: true}); err == nil || !strings.Contains(err.Error(), "never replaced") {
		t.Errorf("another folder gives %v", err)
	}
}

// The second: a ring's allreduce takes 2(n-1) latencies, so with c = 2 latencies the time is
// work/(n v) + c n - c, and the best n is the root of work/(v c).
func TestTheBestNumberOfEqualHosts(t *testing.T) {
	for _, c := range []struct{ workMS, speed, want int }{{100, 1, 5}, {392, 2, 7}, {2304, 4, 12}, {3600, 1, 30}} {
		s := must(newBench(t).choose(fmt.Sprintf(`
			[[workload]]
			kind = "training"
			steps = 1
			forward = "%dms"
			backward = 0
			optimizer = 0
			gradients = "1kB"
			allreduce = "after"
			[set]
			topology = { kind = "single-switch", hosts = 48 }
			link.delay = "1ms"
			job.0.library = "none"
			collectives.allreduce = "ring"
			host.type = [{ hosts = "0-47", speed = %d }]
			[select]
			divide = ["forward"]
			tolerance = 0`, c.workMS, c.speed), "", Options{}))
		want := float64(c.workMS)/float64(c.want*c.speed) + 4*float64(c.want-1)
		if s.HostCount != c.want || math.Abs(float64(s.Time)/float64(unit.Millisecond)/want-1) > 5e-5 {
			t.Errorf("want %d hosts and %v ms, got\n%v", c.want, want, s)
		}
	}
}

// Two tasks pass an empty message to and fro 100 times. The wire takes 201 ns, and the costs are those stated.
func TestTheEstimateHasTheHostsCosts(t *testing.T) {
	text := "VEF3 2 100 0 0 0 0 1000\n0 0 1 0 0 0 -1\n"
	for id := 1; id < 100; id++ {
		text += fmt.Sprintln(id, id%2, 1-id%2, 0, 2, 0, id-1)
	}
	const study = `traces = ["t.vef"]
		[set]
		topology = { kind = "single-switch", hosts = 3 }
		link = { rate = "8Gbps", delay = "100ns" }
		switch.latency = 0
		packet.header = 0
		host.type = [{ hosts = "2", slots = 2 }]
		costs = { send_overhead = "100ns", receive_overhead = "200ns", latency = "400ns", service = "10ns", intra_overhead = "%s" }
		%s`
	for _, c := range []struct {
		intraOverhead, setting, hosts string
		eachNS                        unit.Time
	}{
		{"1us", "", "0-1", 201 + 100 + 200 + 400 + 10},
		{"1us", `host.latency = "50ns"`, "0-1", 201 + 100 + 200 + 50 + 10},
		{"300ns", "", "2", 2 * 300},
	} {
		b := newBench(t)
		b.Write("t.vef", text)
		s := must(b.choose(fmt.Sprintf(study, c.intraOverhead, c.setting), "", Options{}))
		want := 100 * c.eachNS * unit.Nanosecond
		if first := s.Steps[0]; s.Hosts != c.hosts || first.Hosts != c.hosts || first.Estimate != want || s.Time != want {
			t.Errorf("%+v: got\n%v", c, s)
		}
	}
}

// A cluster is a random one, with a job.
type cluster struct {
	slots    []int
	settings []string          // of the configuration, as TOML
	keys     map[string]string // of a workload, without its hosts
	divided  string            // the key that is for all tasks together, in microseconds
	trace    string            // in place of a workload
	tasks    int               // 0 if it scales
}

func randomCluster(b bench, r *rand.Rand) *cluster {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	c, slots := &cluster{slots: make([]int, 5+r.IntN(4))}, 0
	c.settings = []string{"job.0.placement = " + pick(`"packed"`, `"spread"`), pick(`topology = { kind = "single-switch", hosts = 8 }`,
		`topology = { kind = "leaf-spine", leaves = 2, spines = 1, hosts_per_leaf = 4 }`), "link.delay = " + pick(`"100ns"`, `"2us"`)}
	most := 1 + r.IntN(3)
	for host := range c.slots {
		c.slots[host] = 1 + r.IntN(most)
		slots += c.slots[host]
		c.settings = append(c.settings, fmt.Sprintf(`host.type.%d = { hosts = "%[1]d", speed = %.2f, rate = "%sGbps", slots = %d }`,
			host, math.Exp(2*r.Float64()-1), pick("10", "25", "100", "100", "200"), c.slots[host]))
	}
	switch kind := r.IntN(5); kind {
	case 0:
		c.keys = map[string]string{"kind": "pattern", "pattern": "halo-2d", "grid": pick("512x512", "4096x4096"), "work": pick("20us", "200us"), "steps": "2"}
	case 1:
		c.keys, c.divided = map[string]string{"kind": "training", "forward": pick("30", "300"), "gradients": pick("20kB", "200kB"), "steps": "1", "optimizer": "0"}, "forward"
		c.settings = append(c.settings, `job.0.library = "none"`)
	case 2:
		c.keys, c.tasks = map[string]string{"kind": "pattern", "pattern": "all-to-all", "size": "20kB"}, 2+r.IntN(slots-2)
	case 3:
		c.tasks = 2 + r.IntN(slots-2)
		if slots > 8 {
			c.tasks, c.trace = 8, must(filepath.Abs("../../../samples/lulesh-8.vef"))
			c.settings = append(c.settings, "replay.compute_scale = "+pick("0.001", "0.01"))
			break
		}
		fallthrough
	default: // uneven tasks in a ring, each of which computes, sends, and waits for the one before
		c.tasks = 2 + r.IntN(slots-2)
		text := fmt.Sprintf("VEF3 %d %d 0 0 0 0 1000\n", c.tasks, 2*c.tasks)
		for task := range c.tasks {
			text += fmt.Sprintln(task, task, (task+1)%c.tasks, r.IntN(100_000), 0, r.IntN(20_000), -1)
		}
		for task := range c.tasks {
			text += fmt.Sprintln(c.tasks+task, task, r.IntN(c.tasks), r.IntN(100_000), 2, r.IntN(20_000), (task+c.tasks-1)%c.tasks)
		}
		c.trace = b.Write("ring.vef", text)
	}
	return c
}

func (c *cluster) study() string {
	text := fmt.Sprintf("traces = [%q]\n", c.trace)
	if c.trace == "" {
		text = "[[workload]]\n"
		for key, value := range c.keys {
			if key == c.divided {
				value += "us"
			}
			text += fmt.Sprintf("%s = %q\n", key, value)
		}
		if c.tasks > 0 {
			text += fmt.Sprintln("hosts =", c.tasks)
		}
	}
	text += "[set]\n" + strings.Join(c.settings, "\n") + fmt.Sprintf("\n[select]\nhosts = \"0-%d\"\n", len(c.slots)-1)
	if c.divided != "" {
		text += fmt.Sprintf("divide = [%q]\n", c.divided)
	}
	return text
}

func (c *cluster) load(b bench, tasks int) *vef.Trace {
	path := c.trace
	if path == "" {
		spec := must(workloads.New(c.keys["kind"]))
		must(0, spec.Set("hosts", strconv.Itoa(tasks)))
		for key, value := range c.keys {
			if key == c.divided {
				value = fmt.Sprint((must(strconv.Atoi(value))*1_000_000+tasks-1)/tasks, "ps")
			}
			if key != "kind" {
				must(0, spec.Set(key, value))
			}
		}
		records, _, err := spec.Generate(b.Context(), nil)
		if err != nil {
			return nil // it needs more hosts
		}
		defer records.Close()
		path = filepath.Join(b.Dir, "generated.vef")
		must(0, records.Save(b.Context(), path))
	}
	return must(vef.Load(b.Context(), strings.NewReader(string(must(os.ReadFile(path)))), path))
}

// exhaust replays every set of hosts, without any of the search's code, and returns the times by set.
func (c *cluster) exhaust(b bench) map[string]unit.Time {
	fabric := must(config.Fabric(b.Write("fabric.toml", strings.Join(c.settings, "\n"))))
	times, traces := map[string]unit.Time{}, map[int]*vef.Trace{}
	for mask := 1; mask < 1<<len(c.slots); mask++ {
		var hosts []int
		tasks := 0
		for host, slots := range c.slots {
			if mask>>host&1 == 1 {
				hosts, tasks = append(hosts, host), tasks+slots
			}
		}
		if tasks < c.tasks {
			continue
		} else if c.tasks > 0 {
			tasks = c.tasks
		}
		if traces[tasks] == nil {
			traces[tasks] = c.load(b, tasks)
		}
		fabric.Jobs[0].Hosts = hosts
		if traces[tasks] != nil {
			times[unit.FormatList(hosts)] = must(must(replay.New(fabric, traces[tasks])).Run(b.Context(), replay.Options{Threads: 1})).Summary.Makespan
		}
	}
	return times
}

var (
	clusters     = flag.Int("clusters", 60, "how many random clusters to search")
	firstCluster = flag.Int("first-cluster", 0, "the seed of the first")
)

func TestSearchComesCloseToExhaustiveSearch(t *testing.T) {
	var replays, sets, best, most int
	worst := 1.0
	for seed := *firstCluster; seed < *firstCluster+*clusters; seed++ {
		b := newBench(t)
		c := randomCluster(b, rand.New(rand.NewPCG(uint64(seed), 0)))
		s, err := b.choose(c.study(), "", Options{})
		if err != nil {
			t.Fatalf("%v\n%s", err, c.study())
		}
		times, least := c.exhaust(b), ""
		for set, time := range times {
			if least == "" || time < times[least] {
				least = set
			}
		}
		ratio := float64(s.Time) / float64(times[least])
		if all := times[fmt.Sprint("0-", len(c.slots)-1)]; ratio > 1.05 || s.Time != times[s.Hosts] || *s.AllTime != all || s.Time > all {
			t.Errorf("cluster %d: %.3f times the best, which is %s with %v\n%s\n%v", seed, ratio, least, times[least].Rounded(), c.study(), s)
		}
		replays, sets, worst, most = replays+s.Replays, sets+len(times), max(worst, ratio), max(most, s.Replays)
		if ratio == 1 {
			best++
		}
	}
	t.Logf("%d of %d are the best, and the worst takes %.4f times that; %d replays for %d sets, and at most %d", best, *clusters, worst, replays, sets, most)
	if replays*4 > sets {
		t.Errorf("%d replays are not far fewer than %d", replays, sets)
	}
}

func TestSearchDoesNotDependOnTheCores(t *testing.T) {
	b := newBench(t)
	text := string(must(os.ReadFile("../../../samples/studies/host-selection.toml")))
	if one, many := must(b.choose(text, "", Options{Parallel: 1})), must(b.choose(text, "", Options{Parallel: 7})); one.String() != many.String() {
		t.Errorf("one gives\n%v\nand many\n%v", one, many)
	}
}

// Job 1 floods host 0, so job 0 does better on the slower hosts 2 and 3, which only a replay can tell.
func TestSearchAvoidsAnotherJobsTraffic(t *testing.T) {
	b := newBench(t)
	b.Write("app.vef", "VEF3 2 2 0 0 0 0 1000\n0 0 1 100000 0 1000 -1\n1 1 0 100000 0 1000 -1\n")
	b.Write("noise.vef", "VEF3 2 1 0 0 0 0 1000\n0 1 0 1000000 0 0 -1\n")
	s := must(b.choose(`traces = ["app.vef", "noise.vef"]`+simple+`
		host.slots = 2
		job = [{ placement = "spread" }, { hosts = "0,4", placement = "spread" }]
		host.type = [{ hosts = "0-1", speed = 2 }, { hosts = "2-3", slots = 1 }, { hosts = "4" }]
		[select]
		hosts = "0,2,3"`, "", Options{}))
	if s.Hosts == "0,2" || s.Time > 101_200*unit.Nanosecond || *s.AllTime < 190*unit.Microsecond {
		t.Errorf("got\n%v", s)
	}
}

func TestSelectionsThatAreRefused(t *testing.T) {
	b := newBench(t)
	b.Write("a.vef", "VEF3 3 1 0 0 0 0 1000\n0 0 1 1000 0 0 -1\n")
	b.Write("stuck.vef", "VEF3 2 2 0 0 0 0 1000\n0 0 1 8 2 0 1\n1 1 0 8 2 0 0\n")
	const trace, hosts = `traces = ["a.vef"]` + "\n", "[select]\nhosts = \"0-3\"\n"
	for text, want := range map[string]string{
		trace:                               "no hosts to choose among",
		trace + "[select]\nhosts = \"0-1\"": "has 3 tasks, but the 2 hosts to choose among have only 2 slots",
		trace + hosts + "[set]\ntopology.radix = 2\ntopology.levels = 1": "lists host 3, but the fabric has hosts 0 to 1",
		trace + hosts + "[vary]\nseed = [1, 2]":                          "varies seed",
		trace + hosts + `divide = ["work"]`:                              "study.toml:4: select.divide is for a job whose size is open",
		trace + hosts + "tolerence = 1":                                  `unknown key "tolerence"`,
		trace + hosts + "[set]\nreplay.until = \"1ns\"":                  "did not finish by replay.until",
		`traces = ["a.vef", "a.vef"]` + "\n" + hosts:                     "give it job.1.hosts",
		`traces = ["stuck.vef"]` + "\n" + hosts:                          "deadlock",
		"[[workload]]\nkind = \"flows\"\nload = 9\n" + hosts:             "load is \"9\"",
	} {
		if _, err := b.choose(text, b.Out, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
	if _, err := os.Stat(b.Out); err == nil {
		t.Error("they left a folder")
	}
}

func TestSelectChoosesAHostForEachRecordedNode(t *testing.T) {
	b := newBench(t)
	b.Write("t.vef", studytest.TwoNodes)
	const study = studytest.TwoNodesStudy + "job.0.placement = 'recorded'\nhost.type = [{ hosts = '0,2', speed = 1 }, { hosts = '1,3', speed = 4 }]\n"
	s := must(b.choose(study, b.Out, Options{}))
	if s.Hosts != "1,3" || s.Tasks != 4 || s.Time != 2100*unit.Nanosecond || *s.AllTime != 8100*unit.Nanosecond {
		t.Errorf("got\n%v", s)
	}
	if _, err := b.choose(study+"[select]\nhosts = '1'", "", Options{}); err == nil || !strings.Contains(err.Error(), "recorded on 2 nodes, but") {
		t.Errorf("one host gives %v", err)
	}
	b.Write("t.vef", strings.Replace(studytest.TwoNodes, "#@ nodes 0 1 0 1\n", "", 1))
	if _, err := b.choose(study, "", Options{}); err == nil || !strings.Contains(err.Error(), "does not say which ranks shared a node") {
		t.Errorf("a trace without nodes gives %v", err)
	}
}

// The probe's large messages leave at 1 ms, and would be lost. The job is over by then.
func TestLinkEventsDoNotHitTheProbe(t *testing.T) {
	b := newBench(t)
	b.Write("t.vef", "VEF3 2 1 0 0 0 0 1000\n0 0 1 8 0 0 -1\n")
	const study = `traces = ["t.vef"]
		[[set.link.event]]
		at = "1ms"
		link = "host0-switch0"
		state = "down"
		[select]
		hosts = "0-2"`
	if _, err := b.choose(study, b.Out, Options{}); err != nil {
		t.Error(err)
	}
}
