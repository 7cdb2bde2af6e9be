//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
	"github.com/vefkit/vefkit/cmd/internal/vefreplay"
)

// One packet of 1,000 bytes crosses two links of 8 Gb/s and 100 ns in 1.2 us. With twice the bytes it takes 2.2 us.
const (
	savedTrace, savedMakespan   = "VEF3 2 1 0 0 0 0 1000\n0 0 1 1000 0 0 -1\n", 1_200_000
	editedTrace, editedMakespan = "VEF3 2 1 0 0 0 0 1000\n0 0 1 2000 0 0 -1\n", 2_200_000

	plainFabric = " --set link.rate=8Gbps --set switch.latency=0 --set packet.header=0 --set host.costs=none "
)

// A project is a folder with inputs of every kind, and a run of them in old/out/run.
type project struct{ clitest.Shell }

func newProject(t *testing.T) project {
	p := project{clitest.New(t)}
	p.OK("mkdir ./old; mkdir ./old/in; mkdir ./old/in/tables")
	p.Write("old/in/a.vef", savedTrace)
	p.OK(`vef-fabric export ibsim --set topology.kind=single-switch --set topology.hosts=2` + plainFabric + `-o ./old/in/a.net
		vef-fabric export lfts --set topology.path=./old/in/a.net -o ./old/in/tables/lfts.dump
		vef-fabric export sl2vl --set topology.path=./old/in/a.net -o ./old/in/sl2vl.dump
		vef-replay ./old/in/a.vef --set topology.path=./old/in/a.net --set topology.routes=./old/in/tables ` +
		`--set topology.sl2vl=./old/in/sl2vl.dump --set link.rates=8Gbps` + plainFabric + `-o ./old/out/run`)
	return p
}

func (p project) path(name string) string { return filepath.Join(p.Dir, name) }
func (p project) move(from, to string)    { clitest.Must(0, os.Rename(p.path(from), p.path(to))) }
func (p project) link(to, name string)    { clitest.Must(0, os.Symlink(p.path(to), p.path(name))) }
func (p project) remove(name string)      { clitest.Must(0, os.RemoveAll(p.path(name))) }

// touch changes a file's content, but not its meaning.
func (p project) touch(name string) { p.Write(name, p.OK("cat ./"+name)+"\n") }

// forgetRelativePaths makes a run.json as the first release wrote it.
func (p project) forgetRelativePaths(run string) {
	manifest := string(clitest.Must(os.ReadFile(p.path(run + "/run.json"))))
	p.Write(run+"/run.json", regexp.MustCompile(`"relative_path": .*`).ReplaceAllString(manifest, ""))
}

var changeWarning = regexp.MustCompile(`warning: (.*? has (changed|been \w+)) since`)

// changes runs a script that must succeed, and returns its output and what it says has changed.
func (p project) changes(script string) (stdout, changes string) {
	p.Helper()
	stdout, stderr, status := p.Run(script)
	if status != 0 {
		p.Fatalf("%s: status %d\n%s", script, status, stderr)
	}
	var all []string
	for _, m := range changeWarning.FindAllStringSubmatch(stderr, -1) {
		all = append(all, m[1])
	}
	return stdout, strings.Join(all, "; ")
}

func (p project) checkRerun(arguments string, makespan int64, want string) {
	p.Helper()
	stdout, got := p.changes("vef-replay --json " + arguments)
	p.Write("result.json", stdout)
	if result := p.JSON("cat ./result.json"); result.Makespan != makespan || got != want {
		p.Errorf("%s: took %d ps and warned %q, want %d and %q", arguments, result.Makespan, got, makespan, want)
	}
}

func TestARerunNamesEachChangedInput(t *testing.T) {
	const config = "--config ./old/out/run/config.toml "
	for want, edit := range map[string]func(project){
		"":                                    func(p project) { p.Write("old/in/a.vef", savedTrace) },
		"old/in/a.net has changed":            func(p project) { p.touch("old/in/a.net") },
		"old/in/sl2vl.dump has changed":       func(p project) { p.touch("old/in/sl2vl.dump") },
		"old/in/tables/lfts.dump has changed": func(p project) { p.touch("old/in/tables/lfts.dump") },
		"old/in/tables/lfts.dump has been removed; old/in/tables/b has been added": func(p project) {
			p.move("old/in/tables/lfts.dump", "old/in/tables/b")
		},
	} {
		p := newProject(t)
		edit(p)
		p.checkRerun(config, savedMakespan, want)
		p.checkRerun("--fabric ./old/out/run/config.toml", savedMakespan, want)
		for _, script := range []string{"vef-fabric show " + config, "vef-sweep run --dry-run ./study.toml"} {
			p.Write("study.toml", "fabric = 'old/out/run/config.toml'")
			if _, got := p.changes(script); got != want {
				t.Errorf("%s warns %q, want %q", script, got, want)
			}
		}
	}

	p := newProject(t)
	p.Write("old/in/a.vef", editedTrace)
	p.checkRerun(config, editedMakespan, "old/in/a.vef has changed")
	p.touch("old/in/a.net")
	// What the command line names is the user's choice.
	p.checkRerun(config+"./old/in/a.vef", editedMakespan, "old/in/a.net has changed")
	p.checkRerun(config+"--set job.0.trace=./old/in/a.vef --set topology.path=./old/in/a.net", editedMakespan, "")
	p.checkRerun(config+"-o ./old/out/run --force", editedMakespan, "old/in/a.net has changed; old/in/a.vef has changed")
	p.checkRerun(config, editedMakespan, "")
}

func TestARerunChecksStandardInput(t *testing.T) {
	p := project{clitest.New(t)}
	p.Write("a.vef", savedTrace)
	p.Write("b.vef", editedTrace)
	p.OK("cat ./a.vef | vef-replay - -o ./run")
	for trace, want := range map[string]string{"a": "", "b": "the trace on standard input has changed"} {
		if _, got := p.changes("cat ./" + trace + ".vef | vef-replay --config ./run/config.toml"); got != want {
			t.Errorf("%s: got %q, want %q", trace, got, want)
		}
	}
}

func TestARerunFindsANameThatIsNotUTF8(t *testing.T) {
	p := project{clitest.New(t)}
	if os.WriteFile(p.path("caf\xe9.vef"), []byte(savedTrace), 0o666) != nil {
		t.Skip("the file system takes only UTF-8")
	}
	p.OK("vef-replay $1 -o ./run"+plainFabric, p.path("caf\xe9.vef"))
	p.checkRerun("--config ./run/config.toml", savedMakespan, "")
}

func TestAMovedRunFindsItsInputs(t *testing.T) {
	moved, copied := func(p project) { p.move("old", "new") }, func(p project) { p.OK("cp ./old ./new") }
	for name, c := range map[string]struct {
		first, then   func(project)
		run           string
		makespan      int64
		want          string
		firstReleases string // the warning for a folder without relative paths, if that differs
	}{
		"moved": {moved, func(project) {}, "new/out/run", savedMakespan, "", ""},
		"moved and edited": {
			moved, func(p project) { p.Write("new/in/a.vef", editedTrace) },
			"new/out/run", editedMakespan, "new/in/a.vef has changed", "",
		},
		"moved and reached through a link": {
			moved, func(p project) { p.link("new/out/run", "latest") }, "latest", savedMakespan, "", "",
		},
		"moved into another layout": {
			moved, func(p project) { p.move("new/out/run", "new/run") }, "new/run", savedMakespan, "", "",
		},
		"moved alone": {
			func(p project) { p.move("old/out/run", "run") }, func(project) {}, "run", savedMakespan, "", "",
		},
		"moved alone and edited": {
			func(p project) { p.move("old/out/run", "run") }, func(p project) { p.Write("old/in/a.vef", editedTrace) },
			"run", editedMakespan, "old/in/a.vef has changed", "",
		},
		"copied, and the original edited": {
			copied, func(p project) { p.Write("old/in/a.vef", editedTrace) },
			"new/out/run", savedMakespan, "", "old/in/a.vef has changed",
		},
		// This is also a run that was moved alone, to beside another file of the same name.
		"copied, and the copy edited": {
			copied, func(p project) { p.Write("new/in/a.vef", editedTrace) },
			"new/out/run", savedMakespan, "new/in/a.vef has changed", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, isFirstRelease := range []bool{false, true} {
				p, want := newProject(t), c.want
				if isFirstRelease {
					p.forgetRelativePaths("old/out/run")
					if c.firstReleases != "" {
						want = c.firstReleases
					}
				}
				c.first(p)
				c.then(p)
				config := "--config ./" + c.run + "/config.toml"
				p.checkRerun(config+" --force -o ./"+c.run, c.makespan, want)
				p.checkRerun(config, c.makespan, "")
			}
		})
	}
}

func TestARunIsAnalysedWithoutItsInputs(t *testing.T) {
	p := newProject(t)
	// The title has the folder's name, which therefore stays.
	const draw = "vef-analyze plot links ./old/out/run -o -"
	want := p.OK(draw)
	p.Write("old/in/a.net", "no topology")
	if got, changes := p.changes(draw); got != want || changes != "old/in/a.net has changed" {
		t.Errorf("with a changed file, it warns %q, and the picture is the same: %v", changes, got == want)
	}
	p.remove("old/in")
	if got, changes := p.changes(draw); got != want || changes != "" {
		t.Errorf("without the files, it warns %q, and the picture is the same: %v", changes, got == want)
	}
	for _, command := range []string{"summary", "explain", "compare ./old/out/run", "report -o -", "timeline -o -"} {
		p.OK("vef-analyze " + command + " ./old/out/run")
	}
}

// On a file system without symbolic links, a kill may leave the new run only in the folder from which it is copied.
func TestARunOpensAfterAKillWithoutLinks(t *testing.T) {
	p := newProject(t)
	p.move("old/out/run", "whole")
	p.Write("whole/.names", "messages.parquet\nports.parquet\nconfig.toml\nrun.json")
	p.OK("mkdir ./old/out/run; mkdir ./old/out/run/.vefkit-replacing")
	p.move("whole", "old/out/run/.vefkit-replacing/current")
	if got := p.JSON("vef-analyze summary ./old/out/run --json"); got.Makespan != savedMakespan {
		t.Errorf("got %+v", got)
	}
	p.Write("old/in/a.vef", editedTrace)
	p.checkRerun("--config ./old/out/run/config.toml", editedMakespan, "old/in/a.vef has changed")
}

func TestTheSecondWriterIsRefusedAtItsStart(t *testing.T) {
	p := project{clitest.New(t)}
	for _, force := range []string{"--force=false", "--force"} {
		trace, feed := io.Pipe()
		status := make(chan int)
		go func() {
			args := []string{"-", "-o", p.path("run"), force}
			status <- vefreplay.Run(t.Context(), args, trace, io.Discard, io.Discard)
		}()
		clitest.Must(io.WriteString(feed, savedTrace[:4])) // which returns once the first writer is reading
		_, stderr, refusal := p.Run("vef-replay ./missing.vef -o ./run " + force)
		if refusal != 2 || !strings.Contains(stderr, "another run is writing to run") {
			t.Errorf("%s: the second has status %d: %s", force, refusal, stderr)
		}
		clitest.Must(io.WriteString(feed, savedTrace[4:]))
		clitest.Must(0, feed.Close())
		if <-status != 0 || p.JSON("vef-analyze summary ./run --json").Bytes != 1000 {
			t.Errorf("%s: the first did not finish", force)
		}
	}
}
