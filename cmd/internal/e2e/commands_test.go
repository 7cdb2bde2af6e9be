//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestEveryCommandHasHelpWithExamplesAndAVersion(t *testing.T) {
	s := newShell(t)
	if got := s.ok(`ls "$1"`, bin); got != "vef-analyze\nvef-convert\nvef-fabric\nvef-gen\nvef-replay\nvef-sweep\n" {
		t.Errorf("installed:\n%s", got)
	}
	for _, name := range []string{"vef-analyze", "vef-convert", "vef-fabric", "vef-fabric route", "vef-gen", "vef-replay", "vef-replay a.vef", "vef-analyze check", "vef-sweep", "vef-sweep run"} {
		if help := s.ok(name + " --help"); !strings.Contains(help, "Examples:") {
			t.Errorf("%s --help:\n%s", name, help)
		}
		if !strings.Contains(name, " ") && !strings.HasPrefix(s.ok(name+" --version"), name+" version ") {
			t.Errorf("%s --version does not name the command", name)
		}
	}
}

// LogGOPSim's schedgen, which also doubles recursively, makes 1,383 messages of
// 868,944 bytes from the same program, with a byte in each of the barrier's 24.
func TestSampleConvertsAndReplaysByEveryRoute(t *testing.T) {
	s := newShell(t)
	s.ok(`vef-convert "$ROOT/samples/dumpi-lulesh-8" -o a.vef; cmp a.vef "$LULESH"`)
	want := s.json(`vef-replay --json a.vef`)
	if want.Messages != 1383 || want.Bytes != 868_944-24 || want.Status != "complete" {
		t.Errorf("got %+v", want)
	}
	if got := s.ok("ls -A"); got != "a.vef\n" {
		t.Errorf("without -o the folder holds\n%s", got)
	}
	for _, script := range []string{
		`vef-convert -o b.vef.zst "$ROOT"/samples/dumpi-lulesh-8/*.meta --plain >/dev/null; cat b.vef.zst | vef-replay - --json`,
		`vef-convert "$ROOT"/samples/dumpi-lulesh-8/*-0003.bin --format DUMPI -o "c é.gz" >/dev/null; vef-replay "c é.gz" --json --threads 2`,
		`vef-convert "$ROOT/samples/dumpi-lulesh-8" -o - | vef-replay --set seed=010 --json -- -`,
		`vef-replay a.vef -o run >/dev/null; vef-analyze summary run --json`,
	} {
		if got := s.json(script); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s\ngot %+v, want %+v", script, got, want)
		}
	}
}

func TestSavedConfigurationRerunsTheSameRows(t *testing.T) {
	s := newShell(t)
	s.ok(`cp "$LULESH" a.vef
		vef-replay a.vef a.vef --fabric "$ROOT/samples/fabrics/leaf-spine.toml" -o one --threads 1 --set job.0.hosts=0-3,20,40-63 \
			--set job.0.placement=random --set job.1.start=1ms --set routing.algorithm=ecmp --set seed=7
		mkdir elsewhere; cd elsewhere
		vef-replay --config ../one/config.toml -o ../two --threads 2
		diff -r ../one ../two`)
	if _, stderr, _ := s.run(`vef-replay --config one/config.toml --fabric infiniband`); !strings.Contains(stderr, "--fabric infiniband has no effect") {
		t.Errorf("an overridden --fabric passes in silence: %q", stderr)
	}
}

func TestFailuresHaveTheirStatusAndRemedy(t *testing.T) {
	s := newShell(t)
	s.write("deadlock.vef", "VEF3 2 2 0 0 0 0 1000\n0 0 1 8 2 0 1\n1 1 0 8 2 0 0\n")
	s.write("cut.vef", "VEF3 2 2 0 0 0 0 1000\n0 0 1 8 0 0 -1\n")
	s.ok(`cp "$LULESH" a.vef; cp -R "$ROOT/samples/dumpi-lulesh-8" d; mkdir full; touch full/thesis.tex`)
	for _, c := range []struct {
		script string
		status int
		want   string
	}{
		{"vef-replay deadlock.vef -o dead >/dev/null", 1, "deadlock.vef:2: task 0 waits for message 1"},
		{"vef-analyze check deadlock.vef", 1, "deadlock.vef:3: task 1 waits for message 0"},
		{"vef-analyze check cut.vef", 2, "cut.vef:2: the trace ends after 1 of 2 messages"},
		{"vef-replay", 2, "name a VEF trace"},
		{"vef-replay nothing.vef", 2, "nothing.vef: no such file"},
		{"vef-replay d", 2, "d is a folder"},
		{"vef-replay d/*-0000.bin", 2, "vef-convert turns other formats into VEF"},
		{"vef-replay a.vef --sett x", 2, "see vef-replay --help"},
		{"vef-replay a.vef --set", 2, "--set needs a value"},
		{"vef-replay a.vef --set link.rate", 2, "write KEY=VALUE"},
		{"vef-replay a.vef --set link.rat=1Gbps", 2, "did you mean link.rate?"},
		{"vef-replay a.vef --set switch.buffer=1KB", 2, "raise it to at least"},
		{"vef-replay a.vef --set series.ports=99", 2, "the fabric has ports 0 to 15"},
		{"vef-replay a.vef --threads 0", 2, "from 1 to 1024"},
		{"vef-replay a.vef --fabric myrinet", 2, "the presets are bxi, ethernet, infiniband"},
		{"vef-replay a.vef -o a.vef/run", 2, "cannot write the results to a.vef/run"},
		{"vef-replay a.vef -o full --force", 2, "never replaced"},
		{"vef-analyze", 2, "check, trace, summary"},
		{"vef-analyze digest run", 2, `"digest" is not a command`},
		{"vef-analyze summary full", 2, "full is not a run folder"},
		{"vef-convert d", 2, "name the output"},
		{"vef-convert d -o - --json", 2, "both need standard output"},
		{"vef-convert d -o --json", 2, "-o needs a value"},
		{"vef-convert d -o no/b.vef", 2, "there is no folder no"},
		{"vef-convert d -o d/*.meta", 2, "one of the input's files"},
		{"vef-convert a.vef -o b.vef", 2, "is VEF already"},
		{"vef-convert full -o b.vef", 2, "none of the formats"},
		{"vef-convert d --format tau -o b.vef", 2, "the formats are dumpi"},
		{"trap '' XFSZ; ulimit -f 8; vef-convert d -o b.vef", 1, "write b.vef: file too large"},
		{"trap '' XFSZ; ulimit -f 8; vef-replay a.vef -o b", 1, "file too large"},
	} {
		if stdout, stderr, status := s.run(c.script); status != c.status || !strings.Contains(stderr, c.want) || stdout != "" {
			t.Errorf("%s: status %d, stdout %q, stderr %q\nwant %d and %s", c.script, status, stdout, stderr, c.status, c.want)
		}
	}
	if got := s.ok("ls -A"); got != "a.vef\ncut.vef\nd\ndead\ndeadlock.vef\nfull\n" {
		t.Errorf("the failures left\n%s", got)
	}
	if got := s.json("vef-analyze summary dead --json"); got.Status != "deadlock" {
		t.Errorf("the deadlocked run's folder says %+v", got)
	}
}

func TestManyRanksConvertWithFewOpenFiles(t *testing.T) {
	s := newShell(t)
	// One call, MPI_Barrier on the world, then the end mark, a version and the index.
	const magic, word = "\xff\xaa\xddDUMPI", "\x00\x00\x00\x00\x00\x00\x00"
	const rank = magic + word + "\x00" + "\x00\x34\x00\x00\x02" + "\x01\x25" + "\x0d\x00\x00" +
		magic + word + "\x17" + word + "\x08" + word + "\x00" + word + "\x00"
	for i := range 4096 {
		s.write(fmt.Sprintf("run-%04d.bin", i), rank)
	}
	if got := s.json("ulimit -n 256; vef-convert . -o a.vef --json"); got.Tasks != 4096 {
		t.Errorf("got %+v", got)
	}
	if got := s.json("vef-replay a.vef --json"); got.Messages != 4096*12 {
		t.Errorf("a dissemination barrier has 12 rounds: got %+v", got)
	}
}
