package study

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/provenance"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

const everyInput = `traces = ["t.vef"]
[[workload]]
mix = "mix.toml"
[set]
"topology.path" = "a.edges"
"output.tables" = "none"
`

// newProject returns a bench with the files of the study everyInput.
func newProject(t *testing.T) bench {
	b := newBench(t)
	b.Write("t.vef", "VEF3 2 1 0 0 0 0 1000\n0 0 1 1000 0 0 -1\n")
	b.Write("a.edges", "h0 s\nh1 s\nh2 s\nh3 s\n")
	b.Write("sizes.cdf", "1000 0\n2000 1\n")
	b.Write("mix.toml", "hosts = 2\nduration = '10us'\n[[component]]\nkind = 'flows'\nsizes = 'sizes.cdf'\n")
	return b
}

func (b bench) copyTo(dir string) bench {
	must(0, os.CopyFS(dir, os.DirFS(b.Dir)))
	b.Dir, b.Out = dir, filepath.Join(dir, "out")
	return b
}

func (b bench) touch(name string) {
	b.Write(name, string(must(os.ReadFile(filepath.Join(b.Dir, name))))+"\n")
}

// checkRerun demands that a run's config.toml leads to unchanged files within the bench's folder.
func (b bench) checkRerun(run string) {
	b.Helper()
	path := filepath.Join(run, files.Config)
	c, saved := must(config.Fabric(path)), new(provenance.Inputs)
	must(0, saved.Add(path))
	paths := strings.Fields(c.Topology.Path)
	for _, job := range c.Jobs {
		paths = append(append(paths, job.Trace), strings.Fields(job.Map)...)
	}
	for _, path := range paths {
		if found := saved.Find(path); !strings.HasPrefix(found, b.Dir) || len(saved.Check(found)) > 0 {
			b.Errorf("%s is found at %s: %v", path, found, saved.Check(found))
		}
	}
}

func TestResumingNamesAChangedInputAndKeepsNoResultOfIt(t *testing.T) {
	original := newProject(t)
	original.run(everyInput)
	for _, name := range []string{"t.vef", "a.edges", "mix.toml", "sizes.cdf"} {
		b := original.copyTo(t.TempDir())
		b.touch(name)
		sweep := must(b.plan(everyInput))
		warnings := fmt.Sprint(sweep.Warnings)
		isNamed := strings.Contains(warnings, name+" has changed") && strings.Count(warnings, "has changed") == 1
		if len(sweep.Pending) != 1 || sweep.Retired != 1 || !isNamed {
			t.Errorf("%s: got %+v", name, sweep)
		}
	}
}

func TestAWorkerNoticesAFileAddedToTheTables(t *testing.T) {
	b := newProject(t)
	must(0, os.Mkdir(filepath.Join(b.Dir, "tables"), 0o777))
	g, _, err := topology.Read(filepath.Join(b.Dir, "a.edges"))
	var tables strings.Builder
	must(0, must(must(g, err).NewLaneTables()).Write(&tables))
	b.Write("tables/opensm-sl2vl.dump", tables.String())
	must(b.plan(everyInput + `"topology.sl2vl" = "tables"`))
	b.Write("tables/more", "")
	if _, err := Work(t.Context(), b.Out, 0, 1, nil); !strings.Contains(fmt.Sprint(err), "more has changed") {
		t.Errorf("got %v", err)
	}
}

func TestAMovedStudyResumesAndItsRunsFindTheirInputs(t *testing.T) {
	const twoSeeds = everyInput + "[vary]\nseed = [1, 2]\n"
	original := newProject(t)
	first := must(original.plan(twoSeeds)).Pending[0]
	must(Work(t.Context(), original.Out, 0, 1, nil))
	b := original.copyTo(t.TempDir())
	for _, name := range []string{"t.vef", "a.edges", "sizes.cdf"} {
		original.touch(name)
	}
	b.checkRerun(filepath.Join(b.Out, first))
	sweep, results := b.run(twoSeeds)
	if len(sweep.Pending) != 1 || strings.Contains(fmt.Sprint(sweep.Warnings), "changed") || results.Statuses["complete"] != 2 {
		t.Errorf("got %+v and %+v", sweep, results)
	}
	b.checkRerun(filepath.Join(b.Out, first))
}

func TestARunOfTheFirstReleaseFindsItsMovedTrace(t *testing.T) {
	b := newBench(t)
	must(0, os.CopyFS(b.Dir, os.DirFS(firstRelease)))
	b.checkRerun(filepath.Join(b.Dir, "sweep", "runs", "run=rate-8gbps"))
}

// vef-replay --force may put a run with other settings in a study's folder, whose files have the same sizes.
func TestAReplacedRunIsDoneAgain(t *testing.T) {
	b := newProject(t)
	sweep, _ := b.run(everyInput)
	name := filepath.Join("out", sweep.Pending[0], files.Config)
	b.Write(name, strings.Replace(string(must(os.ReadFile(filepath.Join(b.Dir, name)))), "seed = 1", "seed = 2", 1))
	if again := must(b.plan(everyInput)); len(again.Pending) != 1 {
		t.Errorf("got %+v", again)
	}
}
