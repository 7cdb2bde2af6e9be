//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/cmd/internal/clitest"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// sets turns KEY=VALUE into flags, and leaves other words alone.
func sets(settings string) (flags string) {
	for word := range strings.FieldsSeq(settings) {
		if strings.Contains(word, "=") {
			flags += " --set"
		}
		flags += " " + word
	}
	return flags + " "
}

// tableRows returns the rows of a run's table as text, with all columns or those that are named.
func tableRows(s clitest.Shell, run, table string, columns ...string) (rows []string) {
	file := clitest.Must(os.Open(filepath.Join(s.Dir, run, table+".parquet")))
	defer file.Close()
	reader := parquet.NewReader(file)
	for batch := make([]parquet.Row, 1); ; {
		n, err := reader.ReadRows(batch)
		if n == 0 && errors.Is(err, io.EOF) {
			return rows
		} else if n == 0 {
			s.Fatal(err)
		}
		row := batch[0]
		if columns != nil {
			row = nil
			for _, name := range columns {
				leaf, found := reader.Schema().Lookup(name)
				if !found {
					s.Fatalf("%s has no column %s", table, name)
				}
				row = append(row, batch[0][leaf.ColumnIndex])
			}
		}
		rows = append(rows, fmt.Sprint(row))
	}
}

func sameRows(s clitest.Shell, a, b, table string, columns ...string) {
	s.Helper()
	want, got := tableRows(s, a, table, columns...), tableRows(s, b, table, columns...)
	if len(want) == 0 || len(want) != len(got) {
		s.Fatalf("%s has %d rows in %s, and %d in %s", table, len(want), a, len(got), b)
	}
	for i := range want {
		if want[i] != got[i] {
			s.Fatalf("row %d of %s is\n%s in %s, and\n%s in %s", i, table, want[i], a, got[i], b)
		}
	}
}

func messagesOf(s clitest.Shell, run string) (messages []replay.Message) {
	for m, err := range clitest.Must(analysis.Open(filepath.Join(s.Dir, run))).Messages() {
		messages = append(messages, clitest.Must(m, err))
	}
	return messages
}

// checkDelays holds each message of a run to the identity of its times, and to its ideal time.
func checkDelays(s clitest.Shell, run string) {
	s.Helper()
	for _, m := range messagesOf(s, run) {
		if m.Finish-m.Issue != m.Ideal+m.SourceWait+m.NetworkWait+m.Recovery ||
			min(m.SourceWait, m.NetworkWait, m.Recovery) < 0 {
			s.Fatalf("the times of a message do not add up, or one is negative: %+v", m)
		}
	}
}

// writeFlows makes a trace of lines src,dst,bytes,start_ns.
func writeFlows(s clitest.Shell, name string, lines ...string) {
	s.Write(name+".csv", "src,dst,bytes,start_ns\n"+strings.Join(lines, "\n")+"\n")
	s.OK("vef-convert ./$1.csv -o ./$1.vef", name)
}

const (
	smallTree = "topology.radix=4 topology.levels=3 "
	busyLoad  = "vef-gen pattern hot-spot --hosts 16 --load 0.7 --sizes uniform:1,30000 --duration 40us -o ./load.vef"
)

func TestFixedDelayModelGivesTheBuiltInTimestamps(t *testing.T) {
	for _, c := range []struct{ settings, model, switches string }{
		{"topology.kind=single-switch", "", "all"},
		{smallTree + "switch.buffer=13kB", "slow=yes", "all"},
		{smallTree + "switch.buffer=13kB", "", "switch[0-2,9,17]"},
		{smallTree + "switch.latency=0", "latency=0", "switch[8-15]"},
		{smallTree + "switch.forwarding=store-and-forward", "forwarding=store-and-forward", "switch[0-9]"},
		{smallTree + "link.rates=40Gbps,100Gbps,25Gbps link.delays=30ns,70ns,1us", "", "switch[1-17]"},
		{smallTree + "queues.scheme=dbbm queues.count=3 routing.algorithm=ecmp", "", "switch[3-12]"},
		{smallTree + "routing.algorithm=spray transport.recovery=selective", "", "all"},
		{smallTree + "--fabric bxi switch.architecture=input-queued", "latency=130000", "switch[4-18]"},
		{smallTree + "replay.warmup=10us replay.until=30050ns", "", "all"},
		{smallTree + "region.0.switches=6-7,14-15 region.0.flow.control=pfc region.0.link.rate=25Gbps", "", "switch[0-5,16-19]"},
		{"topology.kind=torus topology.dimensions=4x4 switch.buffer=30kB", "", "switch[0-10]"},
	} {
		t.Run(c.settings+" "+c.switches, func(t *testing.T) {
			s := clitest.New(t)
			replay := "vef-replay ./load.vef" + sets(c.settings+" output.tables=all,packets")
			s.OK(busyLoad + ";" + replay + "-o ./built-in")
			s.OK(replay + modelFlags(c.model) + "--threads 1 -o ./external --external-switches " + c.switches)
			sameRows(s, "built-in", "external", "packets")
			sameRows(s, "built-in", "external", "messages", "id", "finish_ps", "ideal_ps", "source_wait_ps", "network_wait_ps")
			sameRows(s, "built-in", "external", "ports", "bytes", "packets", "busy_ps", "peak_queue_bytes")
		})
	}
}

// The 128 hosts' small packets fill the windows enough for the shards to run in parallel.
func TestExternalRunIsTheSameWithAnyThreads(t *testing.T) {
	s := clitest.New(t)
	replay := "vef-replay ./load.vef" + sets("topology.radix=8 topology.levels=3 packet.mtu=200 switch.buffer=5kB")
	s.OK("vef-gen pattern uniform --hosts 128 --load 0.8 --size 1kB --duration 3us -o ./load.vef;" + replay + "-o ./built-in")
	for _, threads := range []string{"1", "2", "5"} {
		s.OK(replay+modelFlags("")+"--external-switches switch[5-9,40-43,70] --threads $1 -o ./$1 --external-log ./$1.log", threads)
		sameRows(s, "built-in", threads, "messages", "id", "finish_ps")
		for _, table := range []string{"messages", "ports", "series"} {
			sameRows(s, "1", threads, table)
		}
		if s.OK("cat ./$1.log", threads) != s.OK("cat ./1.log") {
			t.Errorf("the dialogue differs with %s threads", threads)
		}
	}
}

// Hosts 0 and 1 share the way from one leaf to the other. 0 and two hosts there saturate host 4, and 1 is their victim.
func TestBlameAndStallsPassThroughExternalSwitches(t *testing.T) {
	s := clitest.New(t)
	writeFlows(s, "victim", "0,4,1000000,0", "1,5,1000000,0", "6,4,1000000,0", "7,4,1000000,0")
	replay := "vef-replay ./victim.vef" + sets("topology.kind=leaf-spine topology.leaves=2 topology.spines=1 topology.hosts_per_leaf=4")
	s.OK(replay + "-o ./built-in;" + replay + modelFlags("") + "-o ./external")
	for _, table := range []string{"messages", "ports", "series"} {
		sameRows(s, "built-in", "external", table)
	}
	if text := s.OK("vef-analyze explain ./external"); !strings.Contains(text, "(switch1 to host4)") || !strings.Contains(text, "victim") {
		t.Errorf("the explanation lacks the root or its victim:\n%s", text)
	}
}

// A message of 3 packets of 4,122 B at 100 Gb/s, from host 0 to 15, crosses 6 links of 100 ns and 5 switches.
func TestIdealTimeFollowsWhatTheProgramDeclares(t *testing.T) {
	const packet, bare = 329_760, 3*329_760 + 6*100_000
	for _, c := range []struct {
		model, switches string
		want            int
	}{
		{"latency=7000", "all", bare + 5*7000},
		{"latency=7000", "switch0", bare + 7000 + 4*100_000},
		{"latency=2000000", "switch[16-19]", bare + 2_000_000 + 4*100_000},
		{"latency=7000 forwarding=store-and-forward", "switch[0-7]", bare + 2*(7000+packet) + 3*100_000},
	} {
		s := clitest.New(t)
		writeFlows(s, "lone", "0,15,12288,0")
		s.OK("vef-replay ./lone.vef -o ./run" + sets(smallTree) + modelFlags(c.model) + "--external-switches " + c.switches)
		if m := messagesOf(s, "run")[0]; int(m.Finish-m.Issue) != c.want || int(m.Ideal) != c.want {
			t.Errorf("%v: the message took %d ps, and its ideal is %d", c, m.Finish-m.Issue, m.Ideal)
		}
	}
}

// A built-in switch must hold a packet back before a faster link, or store it at a gateway, however its external
// neighbour forwards. The packet crosses two links of 25 Gb/s and one of 100, between two switches of 100 ns.
func TestBuiltInSwitchKeepsItsForwardingBesideAnExternalOne(t *testing.T) {
	const slow, fast, delays = 4 * 329_760, 329_760, 5 * 100_000
	for settings, want := range map[string]int{
		"host.type.0.hosts=1 host.type.0.rate=100Gbps": 2*slow + delays,
		"region.0.hosts=1 region.0.link.rate=100Gbps":  2*slow + fast + delays + 1_000_000,
	} {
		s := clitest.New(t)
		writeFlows(s, "lone", "0,1,4096,0")
		s.OK("vef-replay ./lone.vef -o ./run --external-switches switch0" + modelFlags("forwarding=store-and-forward") +
			sets("topology.kind=mesh topology.dimensions=2 topology.hosts_per_switch=1 link.rate=25Gbps "+settings))
		if m := messagesOf(s, "run")[0]; int(m.Finish-m.Issue) != want || int(m.Ideal) != want {
			t.Errorf("%s: the message took %d ps, and its ideal is %d, want %d", settings, m.Finish-m.Issue, m.Ideal, want)
		}
	}
}

// With room for one packet, each waits for the credits of the one before: 329.76 ns on the link, 100 ns there and
// back, and 100 ns in the switch.
func TestDeclaredBufferSetsTheCreditsUpstream(t *testing.T) {
	s := clitest.New(t)
	writeFlows(s, "lone", "0,1,40960,0")
	_, stderr, _ := s.Run("vef-replay ./lone.vef -o ./run" + modelFlags("buffer=4122"))
	if m := messagesOf(s, "run")[0]; m.Finish-m.Issue != 10*(329_760+300_000) || !strings.Contains(stderr, "round trip") {
		t.Errorf("the message took %d ps, with the warning %q", m.Finish-m.Issue, stderr)
	}
}

// The built-in switch of the same latency is the peer. With a window or an RTO for switch.latency, the message would
// wait for its PULLs, or be sent twice.
func TestDerivedWindowAndRTOAllowForTheDesignsLatency(t *testing.T) {
	for settings, latency := range map[string]string{
		"rate.control=ndp":                       "5000000",
		"rate.control=ndp transport.window=20kB": "5000000",
		"link.error_rate=1e-12":                  "400000000",
	} {
		s := clitest.New(t)
		writeFlows(s, "lone", "0,1,2000000,0")
		replay := "vef-replay ./lone.vef" + sets("topology.kind=single-switch switch.buffer=200kB "+settings)
		s.OK(replay + "--set switch.latency=" + latency + "ps -o ./built-in")
		s.OK(replay + modelFlags("latency="+latency) + "-o ./external")
		sameRows(s, "built-in", "external", "messages", "finish_ps", "recovery_ps")
		saved := func(run string) config.Transport {
			return clitest.Must(config.Fabric(filepath.Join(s.Dir, run, "config.toml"))).Transport
		}
		if got, want := saved("external"), saved("built-in"); got != want {
			t.Errorf("%s: the run saved %+v, want %+v", settings, got, want)
		}
	}
}

func TestSettingsThatTheDesignUndercutsAreWarnedOf(t *testing.T) {
	s := clitest.New(t)
	writeFlows(s, "lone", "0,1,100,0")
	for settings, want := range map[string]string{
		"--fabric bxi":                      "",
		"link.error_rate=0.01":              "",
		"qos.classes=0-1 qos.scheduler=sbt": "qos.scheduler=sbt holds only",
	} {
		_, stderr, status := s.Run("vef-replay ./lone.vef" + sets(settings) + modelFlags("latency=2000000"))
		if status != 0 || !strings.Contains(stderr, want) || want == "" && stderr != "" {
			t.Errorf("%s: status %d, %q", settings, status, stderr)
		}
	}
}

// mixedFabrics are those whose built-in switches are unlike the external ones, so that only invariants can be checked.
var mixedFabrics = []string{
	smallTree + "--fabric bxi",
	smallTree + "switch.architecture=output-queued",
	smallTree + "switch.architecture=voq switch.speedup=1",
	smallTree + "link.error_rate=0.02 switch.buffer=13kB",
	smallTree + "routing.algorithm=spray transport.recovery=selective",
	smallTree + "qos.classes=0-2 job.0.class=1",
	smallTree + "host.throttle.messages=2",
	smallTree + "link.rates=400Gbps,25Gbps,100Gbps",
	"topology.kind=dragonfly routing.algorithm=valiant",
}

func TestExternalSwitchesAmongUnlikeOnes(t *testing.T) {
	for _, settings := range mixedFabrics {
		t.Run(settings, func(t *testing.T) {
			s := clitest.New(t)
			want := s.JSON(busyLoad + " >./out; vef-replay ./load.vef --json" + sets(settings))
			got := s.JSON("vef-replay ./load.vef --json -o ./run --external-switches switch[0-4,8]" + sets(settings) + modelFlags("latency=5000"))
			if got.Status != "complete" || got.Bytes != want.Bytes || got.Messages != want.Messages {
				t.Errorf("got %+v, and with built-in switches %+v", got, want)
			}
			checkDelays(s, "run")
		})
	}
}

const ringOfSeven = "topology.kind=torus topology.dimensions=7 routing.layers="

// writeRingFlows has the first host of each switch send three switches on.
func writeRingFlows(s clitest.Shell, hostsPerSwitch int) {
	var flows []string
	for src := range 7 {
		flows = append(flows, fmt.Sprintf("%d,%d,1000000,0", src*hostsPerSwitch, (src+3)%7*hostsPerSwitch))
	}
	writeFlows(s, "ring", flows...)
}

func TestDeadlockThroughExternalSwitchesIsNoFault(t *testing.T) {
	s := clitest.New(t)
	writeRingFlows(s, 1)
	for _, flags := range []string{modelFlags(""), modelFlags("buffer=20000 fault=restless") + "--external-switches switch[2-4]"} {
		stdout, stderr, status := s.Run("vef-replay ./ring.vef" + sets(ringOfSeven+"1") + flags)
		if status != 1 || !strings.Contains(stdout, "deadlock") || !strings.Contains(stderr, "switch3") {
			t.Errorf("%s: status %d\n%s%s", flags, status, stdout, stderr)
		}
		s.OK("vef-replay ./ring.vef" + sets(ringOfSeven+"2") + flags)
	}
}

// A packet for an idle host waits behind those of an incast, for several times the watchdog's patience.
func TestLongCongestionIsNoFault(t *testing.T) {
	s := clitest.New(t)
	flows := []string{"15,2,100,1000000"}
	for src := 1; src < 16; src++ {
		flows = append(flows, fmt.Sprintf("%d,0,2000000,0", src))
	}
	writeFlows(s, "incast", flows...)
	s.OK("vef-replay ./incast.vef -o ./run" + sets(smallTree+"link.delay=1us switch.buffer=1MB") + modelFlags(""))
	waitedLong := func(m replay.Message) bool { return m.Bytes == 100 && m.NetworkWait > 400*unit.Microsecond }
	if !slices.ContainsFunc(messagesOf(s, "run"), waitedLong) {
		t.Error("the victim did not wait long enough to try the watchdog")
	}
}

func TestIdleTimeTakesNoWindows(t *testing.T) {
	s := clitest.New(t)
	writeFlows(s, "apart", "0,1,100,0", "1,0,100,3600000000000")
	for _, options := range []string{"", "fault=restless"} {
		s.OK("vef-replay ./apart.vef --external-log ./log" + modelFlags(options))
		if log := s.OK("cat ./log"); strings.Count(log, "> run") > 6 || strings.Count(log, "< send") != 2 {
			t.Errorf("two packets, an hour apart, gave\n%.2000s", log)
		}
	}
}

func TestWhatCannotWorkWithExternalSwitchesIsRefused(t *testing.T) {
	s := clitest.New(t)
	s.Write("taken", "a trace")
	for _, c := range []struct{ flags, model, want string }{
		{"--fabric roce", "", "flow.control=pfc cannot work"},
		{"--fabric ethernet", "", "flow.control=none cannot work"},
		{"--fabric omni-path", "", "hierarchical cannot work"},
		{"isolation.scheme=fbicm", "", "isolation.scheme=fbicm cannot work"},
		{"rate.control=ib-cc", "", "marks no packets"},
		{smallTree + "routing.algorithm=adaptive", "", "routing.algorithm=adaptive cannot work"},
		{smallTree + "queues.scheme=voqnet queues.count=4", "", "queues.scheme=voqnet cannot work"},
		{"energy.idle=1us", "", "energy.idle=1us cannot work"},
		{"link.rate=unlimited", "", "unlimited rate"},
		{"region.0.hosts=7", "", "cannot simulate switch0, which is a gateway or in a region"},
		{"", "ports=4", "has 4 ports, but the fabric needs 8"},
		{"--fabric bxi", "lanes=1", "needs 2 lanes"},
		{"", "rate=40000000000", "up to 40Gbps, but one has 100Gbps"},
		{"", "buffer=4121", "cannot hold a packet"},
		{"--external-switches switch1", "", `has "switch1", but the fabric has no such switch`},
		{"--external-switches host0", "", "no such switch"},
		{"--external-switches switch[0-", "", "--external-switches: "},
		{"--external-switches ,", "", "is empty"},
		{"--external-timeout 0s", "", "must be positive"},
		{"--external-log ./taken --force", "", "no such log"},
		{"--external ./absent", "", "cannot be started"},
		{"--external 'true; true'", "", "cannot be started"},
	} {
		_, stderr, status := s.Run("vef-replay $LULESH -o ./run" + modelFlags(c.model) + sets(c.flags))
		if _, err := os.Stat(s.Dir + "/run/run.json"); status != 2 || !strings.Contains(stderr, c.want) || err == nil {
			t.Errorf("%v: status %d, %s", c, status, stderr)
		}
	}
	if _, stderr, status := s.Run("vef-replay $LULESH --external-switches all"); status != 2 || !strings.Contains(stderr, "needs a program") {
		t.Errorf("without a program: status %d, %s", status, stderr)
	}
}

func TestSavedRunDescribesItsProgramButNeverStartsIt(t *testing.T) {
	s := clitest.New(t)
	s.OK("vef-replay $LULESH -o ./run" + modelFlags("name=<b>mine latency=5000 pids="+s.Dir+"/started"))
	if err := os.Remove(s.Dir + "/started"); err != nil {
		t.Fatal(err)
	}
	manifest, config := s.OK("cat ./run/run.json"), s.OK("cat ./run/config.toml")
	var saved struct{ External map[string]any }
	clitest.Must(0, json.Unmarshal([]byte(manifest), &saved))
	if diff := cmp.Diff(map[string]any{
		"switches": []any{"switch0"}, "name": "<b>mine", "latency_ps": 5000.0, "store_and_forward": false,
		"buffer_bytes": 131072.0, "ports": 8.0, "lanes": 1.0, "rate_bps": 1e11,
	}, saved.External); diff != "" || strings.Contains(manifest+config, beASwitch) {
		t.Errorf("run.json has the command, or differs: %s", diff)
	}

	s.Write("copy.toml", config)
	s.Write("study.toml", "fabric = 'run/config.toml'\n")
	for _, script := range []string{
		"vef-replay --config ./run/config.toml -o ./again", "vef-replay --config ./copy.toml",
		"vef-replay $LULESH --fabric ./run/config.toml", "vef-sweep run ./study.toml --dry-run -o ./study",
	} {
		stdout, stderr, status := s.Run(script)
		if status != 0 || !strings.Contains(stderr, "only built-in ones") || strings.Contains(stdout, "mine") {
			t.Errorf("%s: status %d\n%s%s", script, status, stdout, stderr)
		}
	}
	s.Write("keys.toml", fmt.Sprintf("external = '%s'\n", os.Args[0]))
	if _, _, status := s.Run("vef-replay $LULESH --config ./keys.toml"); status != 2 {
		t.Errorf("a key for the program gives status %d", status)
	}
	if _, err := os.Stat(s.Dir + "/started"); err == nil {
		t.Error("a file has started the program")
	}
	for options, want := range map[string]bool{"name=<b>mine latency=5000": false, "name=<b>mine": true} {
		if _, stderr, _ := s.Run("vef-replay --config ./run/config.toml" + modelFlags(options)); strings.Contains(stderr, "may differ") != want {
			t.Errorf("with %s: %q", options, stderr)
		}
	}
	if text := s.OK("vef-analyze compare ./run ./again"); !strings.Contains(text, "external.name") {
		t.Errorf("the comparison hides the program:\n%s", text)
	}
	if page := s.OK("vef-analyze report ./run -o ./page.html; cat ./page.html"); strings.Contains(page, "<b>mine") || !strings.Contains(page, "&lt;b&gt;mine") {
		t.Error("the report does not have the program's name as text")
	}
}
