//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestEveryInstalledProgramIsItsCommand(t *testing.T) {
	s := newShell(t)
	installed := s.ok(`ls "$1"`, bin)
	if installed != "vef-analyze\nvef-convert\nvef-fabric\nvef-gen\nvef-replay\nvef-sweep\n" {
		t.Errorf("installed:\n%s", installed)
	}
	for name := range strings.FieldsSeq(installed) {
		if !strings.HasPrefix(s.ok(name+" --version"), name+" version ") {
			t.Errorf("%s --version does not name the command", name)
		}
		_, stderr, status := s.run(name + " --nonsense")
		if status != 2 || !strings.HasPrefix(stderr, name+": ") {
			t.Errorf("%s --nonsense: status %d, %s", name, status, stderr)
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

func TestAFileThatGrowsTooLargeIsAFailure(t *testing.T) {
	s := newShell(t)
	for script, want := range map[string]string{
		`vef-convert "$ROOT/samples/dumpi-lulesh-8" -o b.vef`: "write b.vef: file too large",
		`vef-replay "$LULESH" -o b`:                           "file too large",
	} {
		stdout, stderr, status := s.run("trap '' XFSZ; ulimit -f 8; " + script)
		if status != 1 || !strings.Contains(stderr, want) || stdout != "" {
			t.Errorf("%s: status %d, stdout %q, stderr %q\nwant 1 and %s", script, status, stdout, stderr, want)
		}
	}
	left := s.ok("ls -A")
	if left != "" {
		t.Errorf("the failures left\n%s", left)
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
