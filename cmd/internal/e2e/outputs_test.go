//go:build unix

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// endless is a trace whose second message takes hours to replay.
const endless = "VEF3 2 2 0 0 0 0 1000\n0 0 1 8 0 0 -1\n1 0 1 100000000000000 1 0 0\n"

// newOutputShell has an earlier result of every command, and its temporary files in its own folder.
func newOutputShell(t *testing.T) shell {
	s := newShell(t)
	t.Setenv("TMPDIR", s.dir)
	s.write("endless.vef", endless)
	s.write("study.toml", "traces = [\"a.vef\"]\n[vary]\nseed = [1]\n")
	s.ok(`cp "$LULESH" a.vef; vef-replay a.vef -o run; vef-sweep run study.toml -o sweep; vef-sweep select study.toml --set topology.kind=single-switch --set topology.hosts=9 -o hosts
		for name in old.vef.zst old.png old.html old.json old.csv old.net; do echo earlier > $name; done`)
	return s
}

// contents returns all that is in the shell's folder.
func (s shell) contents() map[string]string {
	all := map[string]string{}
	must(0, fs.WalkDir(os.DirFS(s.dir), ".", func(path string, e fs.DirEntry, err error) error {
		all[path] = ""
		if err == nil && !e.IsDir() {
			all[path] = string(must(os.ReadFile(filepath.Join(s.dir, path))))
		}
		return err
	}))
	return all
}

// startUntil starts a script, and returns once a file matches the pattern.
func (s shell) startUntil(script, pattern string) (*exec.Cmd, *strings.Builder) {
	cmd, stderr := s.command(script), new(strings.Builder)
	cmd.Stderr = stderr
	must(0, cmd.Start())
	for range 6000 {
		if len(must(filepath.Glob(filepath.Join(s.dir, pattern)))) > 0 {
			return cmd, stderr
		}
		time.Sleep(10 * time.Millisecond)
	}
	s.Fatalf("%s makes no %s", script, pattern)
	return nil, nil
}

// stop sends signals, after which the command must say that it was interrupted.
func (s shell) stop(cmd *exec.Cmd, signals ...syscall.Signal) {
	s.Helper()
	for _, signal := range signals {
		must(0, cmd.Process.Signal(signal))
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		s.Errorf("%v after %v: %v", cmd.Args, signals, err)
	}
}

func TestSignalLeavesReadableTables(t *testing.T) {
	s := newShell(t)
	s.write("endless.vef", endless)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} { // the second run replaces the first
		cmd, _ := s.startUntil("exec vef-replay endless.vef -o run --force", "run/*/series.parquet")
		s.stop(cmd, signal)
		if got := s.json("vef-analyze summary run --json"); got.Status != "interrupted" || got.Messages != 1 || got.Unfinished != 1 {
			t.Errorf("%v: %+v", signal, got)
		}
	}
}

func TestSignalsHarmNoEarlierResult(t *testing.T) {
	s := newOutputShell(t)
	before := s.contents()
	for _, c := range []struct{ script, partial, want string }{
		{"vef-replay endless.vef -o run --force", "run/.vefkit-partial-*/series.parquet", "the earlier run in run stays"},
		{"vef-gen pattern uniform --hosts 64 --size 8 --load 0.001 --duration 30ms -o old.vef.zst", ".vefkit-partial-*", "interrupted"},
	} {
		for _, signals := range [][]syscall.Signal{{syscall.SIGINT}, {syscall.SIGHUP}, {syscall.SIGQUIT}, {syscall.SIGINT, syscall.SIGTERM}} {
			cmd, stderr := s.startUntil("exec "+c.script, c.partial)
			s.stop(cmd, signals...)
			if !strings.Contains(stderr.String(), c.want) {
				t.Errorf("%s after %v: %s", c.script, signals, stderr)
			}
			if diff := cmp.Diff(before, s.contents()); diff != "" {
				t.Fatalf("%s after %v:\n%s", c.script, signals, diff)
			}
		}
	}
}

func TestHangUpIsIgnoredUnderNohup(t *testing.T) {
	s := newShell(t)
	s.write("endless.vef", endless)
	cmd, _ := s.startUntil("trap '' HUP; exec vef-replay endless.vef --set replay.until=1s -o run", "run/*")
	must(0, cmd.Process.Signal(syscall.SIGHUP))
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestKilledReplayLeavesNothingThatLooksComplete(t *testing.T) {
	s := newOutputShell(t)
	want := s.ok("vef-analyze summary run")
	for _, dir := range []string{"run", "new"} {
		cmd, _ := s.startUntil("exec vef-replay endless.vef --force -o "+dir, dir+"/.vefkit-partial-*/series.parquet")
		must(0, cmd.Process.Kill())
		_ = cmd.Wait()
	}
	if got := s.ok("ls new; vef-analyze summary run"); got != want {
		t.Errorf("got\n%s", got)
	}
	s.ok("vef-replay a.vef -o new") // the lock has gone with its process, so this needs no --force
	// What a kill of the first release leaves between the moving of two files.
	s.ok("cp -R run half; mkdir half/.vefkit-partial-1; mv half/run.json half/tasks.parquet half/.vefkit-partial-1")
	if _, _, status := s.run("vef-analyze summary half"); status != 2 {
		t.Errorf("half a run opens with status %d", status)
	}
	if left := s.ok(`for dir in run new half; do vef-replay a.vef -o $dir --force >/dev/null; done; find . -name '.vefkit*'`); left != "" {
		t.Errorf("--force leaves\n%s", left)
	}
}

// A limit on the size of files stands for a full disk.
func TestFullDiskHarmsNoEarlierResult(t *testing.T) {
	s := newOutputShell(t)
	before := s.contents()
	for _, script := range []string{
		`vef-convert "$ROOT/samples/dumpi-lulesh-8" -o old.vef.zst`,
		"vef-gen flows --hosts 64 --sizes hadoop --load 0.5 --duration 1ms -o old.vef.zst",
		"vef-replay a.vef -o run --force",
		"vef-replay a.vef -o new",
		"vef-analyze plot cdf run -o old.png",
		"vef-analyze report run -o old.html",
		"vef-analyze timeline run -o old.json",
		"vef-analyze trace a.vef --matrix old.csv",
		"vef-fabric export ibsim --hosts 64 -o old.net",
		"vef-fabric draw --hosts 16 -o old.png",
		"vef-sweep collect sweep",
		"vef-sweep plot sweep --x seed --y makespan_ps -o old.png",
		"vef-sweep select study.toml --set topology.kind=single-switch --set topology.hosts=9 -o hosts --force",
	} {
		if _, stderr, status := s.run("ulimit -f 1; " + script); status != 1 || !strings.Contains(stderr, "file too large: make room") || strings.Contains(stderr, "partial") {
			t.Errorf("%s: status %d, %s", script, status, stderr)
		}
		if diff := cmp.Diff(before, s.contents()); diff != "" {
			t.Fatalf("%s:\n%s", script, diff)
		}
	}
}

func TestStandardOutputThatFails(t *testing.T) {
	s := newOutputShell(t)
	before := s.contents()
	for _, script := range []string{
		`vef-convert "$ROOT/samples/dumpi-lulesh-8" -o -`, "vef-gen incast --hosts 16 -o -", "vef-replay a.vef", "vef-replay a.vef --json",
		"vef-analyze check a.vef", "vef-analyze explain run", "vef-analyze report run -o -", "vef-analyze timeline run -o -", "vef-analyze plot cdf run -o -",
		"vef-fabric show", "vef-fabric export ibsim", "vef-sweep plot sweep --x seed --y makespan_ps",
	} {
		reader, writer, err := os.Pipe()
		must(0, errors.Join(err, reader.Close()))
		cmd, stderr := s.command(script), new(strings.Builder)
		cmd.Stdout, cmd.Stderr = writer, stderr
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 || strings.Contains(stderr.String(), "pipe") {
			t.Errorf("%s into a closed pipe: %v, %s", script, err, stderr)
		}
		must(0, writer.Close())
		if _, err := os.Stat("/dev/full"); err != nil { // only Linux has it
			continue
		}
		if _, stderr, status := s.run(script + " >/dev/full"); status != 1 || !strings.Contains(stderr, "no space left") {
			t.Errorf("%s onto a full disk: status %d, %s", script, status, stderr)
		}
	}
	if diff := cmp.Diff(before, s.contents()); diff != "" {
		t.Error(diff)
	}
}

func TestStandardOutputByNameLosesNothing(t *testing.T) {
	s := newShell(t)
	for _, command := range []string{"vef-gen pattern shift --hosts 2", "vef-fabric export edges"} {
		script := `(echo before; ` + command + ` -o "$1"; echo after) >log; cat log; ` + command + ` -o "$1" | cat; ls`
		if got, want := s.ok(script, "/dev/fd/1"), s.ok(script, "-"); got != want {
			t.Errorf("%s gives\n%s\nand with -o -\n%s", command, got, want)
		}
	}
}
