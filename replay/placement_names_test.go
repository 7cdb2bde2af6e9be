package replay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// cluster is a fabric whose hosts have these numbers: n02 is 0, n01 is 1, the adapters of gpu are 2 and 3, n03 is 4,
// and the host named 1 is 5.
const cluster = `hosts "n02 HCA-1" "n01 HCA-1" "gpu HCA-2" "gpu HCA-1" n03.example.org 1
"n02 HCA-1" leaf
"n01 HCA-1" leaf
"gpu HCA-2" leaf
"gpu HCA-1" leaf
n03.example.org leaf
1 leaf
`

// A placementCase places jobs of three ranks each. Its settings are between semicolons, and "real" among them stands
// for the fabric cluster. The value of a map is the file's text.
type placementCase struct {
	settings string
	want     string // the layout, or a part of the error
	warning  string // a part of the warnings, or "" for none
}

func (c placementCase) check(t *testing.T) {
	t.Helper()
	cfg, err := config.Preset(config.DefaultPreset)
	jobs := []*vef.Trace{trace(t, 3, "0 0 1 8 0 0 -1")}
	if strings.Contains(c.settings, "job.1.") {
		jobs = append(jobs, jobs[0])
	}
	for setting := range strings.SplitSeq(c.settings, "; ") {
		key, value, _ := strings.Cut(setting, "=")
		if key == "real" {
			key, value = "topology.path", cluster
		}
		if key == "topology.path" || strings.HasSuffix(key, ".map") {
			path := filepath.Join(t.TempDir(), "f")
			if err := os.WriteFile(path, []byte(value), 0o666); err != nil {
				t.Fatal(err)
			}
			value = path
		}
		if err == nil {
			err = cfg.Set(key, value)
		}
	}
	var r *replay.Replay
	if err == nil {
		r, err = replay.New(cfg, jobs...)
	}
	if err != nil {
		if !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.settings, err, c.want)
		}
		return
	}
	if got := layout(t, r); got != c.want {
		t.Errorf("%q: got %s, want %s", c.settings, got, c.want)
	}
	if got := r.Warnings(); (len(got) == 0) != (c.warning == "") || !strings.Contains(fmt.Sprint(got), c.warning) {
		t.Errorf("%q: got the warnings %q, want %q", c.settings, got, c.warning)
	}
	again, err := replay.New(r.Config(), jobs...)
	if err != nil || layout(t, again) != c.want {
		t.Errorf("%q: its resolved configuration gives another layout, or %v", c.settings, err)
	}
}

func TestHostsByName(t *testing.T) {
	for _, c := range []placementCase{
		{"real; job.0.hosts=n[01-03]", "1 0 4 of 6", ""},
		{"real; job.0.hosts=N03.example, n01.cluster.net 2", "4 1 2 of 6", ""},
		{"real; job.0.hosts=n01.a.org n02.a.org,gpu.a.org HCA-2", "1 0 2 of 6", ""},
		{"real; job.0.hosts=gpu HCA-[1-2],0", "3 2 0 of 6", ""},
		{`real; job.0.hosts=["n02 HCA-1", "gpu hca-2"]; host.slots=2`, "0 0 2 of 6", ""},
		{"real; job.0.hosts=gpu,n0[2-3]", "3 0 4 of 6", `only one of each, such as "gpu HCA-1" of 2`},
		{"real; job.0.hosts=1-3", "1 2 3 of 6", `not on the host named "1", which is number 5`},
		{"real; job.0.role=application; job.1.hosts=n[01-03]", "2 3 5 | 1 0 4 of 6", ""},
		{"real; job.0.hosts=m[01-03]", `"m01", but the topology's file has no such host: the nearest are "n01"`, ""},
		{"real; job.0.hosts=n01 HCA-2", `the nearest are "n01 HCA-1"`, ""},
		{"real; job.0.hosts=host0", "no such host", ""},
		{"real; job.0.hosts=leaf", "that is a switch", ""},
		{"real; job.0.hosts=n[01-03],n02.example.org", `host 0 twice, as "n02" and as "n02.example.org"`, ""},
		{"real; server.gpus=2; job.0.hosts=gpu,n01", "2 3 1 of 6", ""},
		{"real; server.gpus=2; job.0.map=gpu\nn01\ngpu\n", "2 1 3 of 6", ""},
		{"job.0.hosts=host[8-9],host3; topology.kind=single-switch", "8 9 3 of 10", ""},
		{"job.0.hosts=host[8-9],3; job.0.hosts=0-2", "0 1 2 of 4", ""},
		{"job.0.hosts=host[1-3]; topology.kind=single-switch; topology.hosts=3", "the fabric has hosts 0 to 2", ""},
		{"job.0.hosts=n[01-03]", "set topology.path", ""},
		{"job.0.hosts=n[01-03", "bracket", ""},
		{"job.0.hosts=", "or names as in node[01-16]", ""},
		{"job.0.hosts=n01,3-1", `"3-1" is no name`, ""},
	} {
		c.check(t)
	}
}

func TestMaps(t *testing.T) {
	const single = "topology.kind=single-switch; "
	for _, c := range []placementCase{
		{"real; job.0.map=n03\nn01\nn03", "4 1 4 of 6", ""},
		{"real; job.0.map=n03:2\ngpu HCA-2", "4 4 2 of 6", ""},
		{"real; job.0.map=n03 slots=2\nn02 slots=2", "4 4 0 of 6", "4 ranks, but job 0 (t.vef) has 3, so it takes"},
		{"real; job.0.map=n03\nn02", "as in node1 slots=2", ""},
		{"real; job.0.map=0: n03\n1: n02\n2: n02\n3: n02", "a run with as many", ""},
		{"real; job.0.map=n03\n\nn04:2", `f:3: the line has "n04", but the topology's file has no such host`, ""},

		// Slots limit a map only where the user has set them.
		{"real; job.0.map=n03:3; host.slots=2", "has 2 slots: raise host.slots to 3", ""},
		{"real; job.0.map=n03:3; host.type.0.hosts=4; host.type.0.slots=1", "raise the slots of its host type to 3", ""},
		{"job.0.map=a:3; host.slots=2", "raise that to 3", ""},

		// Mapped jobs go first, whatever their numbers.
		{"real; job.1.map=n02:3", "1 2 3 | 0 0 0 of 6", ""},
		{"real; job.0.hosts=0,2-4; job.1.map=n02:3", "2 3 4 | 0 0 0 of 6", ""},
		{"real; job.0.map=n02:3; job.1.map=n03:2\nn02", "3 ranks of other jobs: raise host.slots to 4", ""},
		{"real; job.0.map=n02:3; job.1.map=n03:2\nn02; host.slots=4", "0 0 0 | 4 4 0 of 6", ""},

		{"real; job.0.hosts=n03,n02; job.0.map=rank 1=+n0 slot=0\nrank 0=+n1\nrank 2=n03", "0 4 4 of 6", ""},
		{"real; job.0.hosts=n03; job.0.map=+n0:2\n+n1", "has only +n0 to +n0", ""},
		{"real; job.0.hosts=n03; job.0.map=n02:3", "job.0.hosts does not list it", ""},
		{"real; job.0.map=+e:3", "the only relative names", ""},
		{"real; job.0.map=+n6:3", "job.0.map lists host 6", ""},
		{"real; job.0.map=n02:3; job.0.placement=spread", "0 1 2 of 6", ""},
		{"real; job.0.map=n02:3; job.0.placement=auto", "0 0 0 of 6", ""},
		{"real; job.0.placement=spread; job.0.map=n02:3", "0 0 0 of 6", ""},

		// A built-in topology is sized by the map's hosts, and not by its ranks.
		{single + "job.0.map=host1:3", "1 1 1 of 2", ""},
		{single + "job.0.map=+n6\n0\nhost2", "6 0 2 of 7", ""},
		{single + "job.0.map=host1:3; job.1.class=0", "1 1 1 | 0 2 3 of 4", ""},
		{single + "job.0.map=b\na\nB", "0 1 0 of 2", "stand in, in order, for the 2 nodes"},
		{single + "job.0.map=b\na\nb; job.0.hosts=7,5", "7 5 7 of 8", "stand in"},
		{single + "job.0.map=host1\na:2", `f:2: the line has "a"`, ""},
		{single + "job.0.map=My hosts\na:2", `f:1: "My hosts" is not a host's name`, ""},
	} {
		c.check(t)
	}
}

func TestATaperThatNoJobCrossesIsWarnedOf(t *testing.T) {
	const tapered = "topology.oversubscription=2; "
	placementCase{tapered + "job.0.hosts=4-6", "4 5 6 of 32", "beyond one leaf of 4 hosts"}.check(t)
	placementCase{tapered + "job.0.hosts=3-5", "3 4 5 of 32", ""}.check(t)
}

// Any list is refused, or gives the ranks hosts of their own.
func FuzzHostList(f *testing.F) {
	for _, list := range []string{"n[01-03]", "gpu HCA-[1-2],0", `["n01 HCA-1", n02.a.org 2-3]`, "10.0.0.1", "n["} {
		f.Add(list)
	}
	path := filepath.Join(f.TempDir(), "f")
	if err := os.WriteFile(path, []byte(cluster), 0o666); err != nil {
		f.Fatal(err)
	}
	job := trace(f, 3, "0 0 1 8 0 0 -1")
	f.Fuzz(func(t *testing.T, list string) {
		c, _ := config.Preset(config.DefaultPreset)
		c.Topology.Path = path
		if c.Set("job.0.hosts", list) != nil {
			return
		}
		if r, err := replay.New(c, job); err == nil {
			if hosts := strings.Fields(layout(t, r))[:3]; len(slices.Compact(slices.Sorted(slices.Values(hosts)))) < 3 {
				t.Errorf("%q gives %v", list, hosts)
			}
		}
	})
}
