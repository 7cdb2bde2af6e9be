//go:build unix

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

const (
	sampleDir   = clitest.Root + "/samples/rtl-switch"
	sampleFlags = " --external " + sampleDir + "/switch --external-timeout 10m "
	fourPorts   = "topology.kind=single-switch topology.hosts=4 "
)

// TestSampleSwitch has all tests that need Verilator, so that they share the builds of the design.
func TestSampleSwitch(t *testing.T) {
	if _, err := exec.LookPath("verilator"); err != nil && os.Getenv("CI") != "" {
		t.Fatalf("needs Verilator: %v", err)
	} else if err != nil {
		t.Skipf("needs Verilator: %v", err)
	}
	for _, file := range clitest.Must(filepath.Glob(sampleDir + "/*")) {
		clitest.Must(os.ReadFile(file)) // so that go test discards a cached pass when the file changes
	}
	t.Setenv("GOCACHE", strings.TrimSpace(string(clitest.Must(exec.Command("go", "env", "GOCACHE").Output()))))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Run("lint", testSampleLint)
	t.Run("lone message", testSampleLoneMessage)
	t.Run("manual", testSampleDialogueOfTheManual)
	t.Run("saturation", testSampleSaturation)
	t.Run("LULESH", testSampleLULESH)
	t.Run("other fabrics", testSampleInOtherFabrics)
}

func testSampleLint(t *testing.T) {
	for _, sizes := range []string{"", "-GPORTS=1", "-GPORTS=5 -GLANES=3", "-GPORTS=16 -GLANES=2"} {
		args := append(strings.Fields("--lint-only -Wall --top-module fifo_switch "+sizes), clitest.Must(filepath.Glob(sampleDir+"/*.sv"))...)
		if out, err := exec.Command("verilator", args...).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", sizes, err, out)
		}
	}
}

// A packet is taken in at the next edge of a 1 ns clock, and leaves 3 cycles later. A full one takes 329.76 ns.
func testSampleLoneMessage(t *testing.T) {
	const packet = 329_760
	for _, c := range []struct {
		flow, settings string
		want, ideal    int
	}{
		{"0,1,4096,0", fourPorts, 100_000 + 3000 + packet + 100_000, 203_000 + packet},
		{"0,1,0,0", fourPorts, 100_000 + 3000 + 2080 + 100_000, 203_000 + 2080},
		{"0,1,4096,0", fourPorts + "link.delay=100400ps", 101_000 + 3000 + packet + 100_400, 203_800 + packet},
		// The third packet arrives at 759.52 ns.
		{"0,1,12288,0", fourPorts, 760_000 + 3000 + packet + 100_000, 203_000 + 3*packet},
		{"0,15,4096,0", smallTree, 5*103_000 + packet + 100_000, 615_000 + packet},
	} {
		s := clitest.New(t)
		writeFlows(s, "lone", c.flow)
		s.OK("vef-replay ./lone.vef -o ./run" + sets(c.settings) + sampleFlags)
		if m := messagesOf(s, "run")[0]; int(m.Finish-m.Issue) != c.want || int(m.Ideal) != c.ideal {
			t.Errorf("%v: the message took %d ps, and its ideal is %d", c, m.Finish-m.Issue, m.Ideal)
		}
	}
}

func testSampleDialogueOfTheManual(t *testing.T) {
	s := clitest.New(t)
	writeFlows(s, "lone", "0,1,4096,0")
	log := s.OK("vef-replay ./lone.vef --external-log ./log >./out" + sets(fourPorts) + sampleFlags + "; cat ./log")
	if page := s.OK("cat $ROOT/docs/external-switch.md"); !strings.Contains(page, "```text\n"+log+"```") {
		t.Errorf("the manual does not show this dialogue:\n%s", log)
	}
}

// The limits of an N×N switch with FIFOs are from Karol, Hluchyj and Morgan (1987). No host sends to itself, so N
// hosts send and N others receive. The tolerance is two to three standard deviations of so few slots.
func testSampleSaturation(t *testing.T) {
	for _, c := range []struct {
		n, slots int
		want     float64
	}{{2, 10_000, 0.75}, {4, 6000, 0.6553}} {
		const slot, warmup = 329_760, 100
		s, random := clitest.New(t), rand.New(rand.NewPCG(1, 2))
		var flows []string
		for i := range c.n * (warmup + c.slots) {
			flows = append(flows, fmt.Sprintf("%d,%d,4096,0", i%c.n, c.n+random.IntN(c.n)))
		}
		writeFlows(s, "uniform", flows...)
		got := s.JSON("vef-replay ./uniform.vef --json" + sampleFlags + sets(fmt.Sprintf(
			"topology.kind=single-switch topology.hosts=%d replay.warmup=%dps replay.until=%dps", 2*c.n, warmup*slot, (warmup+c.slots)*slot)))
		throughput := float64(got.Messages) / float64(c.n*c.slots)
		t.Logf("%d×%[1]d reaches %.4f", c.n, throughput)
		if math.Abs(throughput-c.want) > 0.007 {
			t.Errorf("%d×%[1]d reaches %.4f, want %v", c.n, throughput, c.want)
		}
	}
}

// This goes through the sample's one command.
func testSampleLULESH(t *testing.T) {
	s, bare := clitest.New(t), sets("replay.compute_scale=0 host.costs=none switch.latency=3ns")
	command := exec.Command(sampleDir+"/replay", append(strings.Fields(bare), clitest.Root+"/samples/lulesh-8.vef", "-o", s.Dir+"/run")...)
	if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), "fifo_switch") {
		t.Fatalf("%v\n%s", err, out)
	}
	got := clitest.Must(analysis.Open(s.Dir + "/run")).Summary().Makespan
	want := s.JSON("vef-replay $LULESH --json" + bare).Makespan
	t.Logf("LULESH takes %d ps, and %d with the built-in switch", got, want)
	if math.Abs(float64(got)/float64(want)-1) > 0.02 {
		t.Errorf("LULESH takes %d ps, which is not within 2%% of %d", got, want)
	}
	checkDelays(s, "run")
}

// All these fabrics have four ports, and one lane or two.
func testSampleInOtherFabrics(t *testing.T) {
	s := clitest.New(t)
	s.OK(busyLoad)
	for _, settings := range []string{
		"", "link.rates=400Gbps,25Gbps,100Gbps", "link.error_rate=0.02", "routing.algorithm=spray transport.recovery=selective",
	} {
		want := s.JSON("vef-replay ./load.vef --json" + sets(smallTree+settings))
		got := s.JSON("vef-replay ./load.vef --json -o ./run --force" + sets(smallTree+settings) + sampleFlags)
		if got.Status != "complete" || got.Bytes != want.Bytes || got.Messages != want.Messages {
			t.Errorf("%s: got %+v, and with built-in switches %+v", settings, got, want)
		}
		checkDelays(s, "run")
	}
	writeRingFlows(s, 2)
	stdout, stderr, status := s.Run("vef-replay ./ring.vef" + sets(ringOfSeven+"1 topology.hosts_per_switch=2") + sampleFlags)
	if status != 1 || !strings.Contains(stdout, "deadlock") {
		t.Errorf("a ring with one lane gives status %d\n%s%s", status, stdout, stderr)
	}
}
