package config

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func load(t *testing.T, text string) (Config, string, error) {
	path := filepath.Join(t.TempDir(), "f.toml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	c, _ := Preset(DefaultPreset)
	err := c.Load(path)
	return c, filepath.Dir(path), err
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	c, dir, err := load(t, "\ufeffpreset = 'InfiniBand'\r\n\r\n[Link]\r\n\tRate = '400 gbps'\r\n[[job]]\r\ntrace = 'a.vef'\r\n[[job]]\r\nhosts = [4, 2]")
	if err != nil || c.Link.Rate != 400e9 || c.Jobs[0].Trace != filepath.Join(dir, "a.vef") || !slices.Equal(c.Jobs[1].Hosts, []int{4, 2}) {
		t.Errorf("got %+v, %v", c, err)
	}
	for text, want := range map[string]string{
		"[link]\nrate = 100Gbps\n":  "f.toml:2: ",
		"[link]\nspeed = '1Gbps'\n": `f.toml:2: unknown key "link.speed"`,
		"seed = 1\nSEED = 2\n":      "seed is given twice",
		"# nothing\n":               "sets no key",
		"preset = 'myrinet'\n":      "the presets are bxi, ethernet, h100-rails, infiniband",
	} {
		if _, _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestDocsListExactlyTheKeys(t *testing.T) {
	text, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented, keys []string
	for _, table := range regexp.MustCompile(`(?m)^\| Key \|.*(\n\|.*)+`).FindAllString(string(text), -1) {
		for _, row := range regexp.MustCompile("(?m)^\\| `([a-z0-9_.N]+)` \\|").FindAllStringSubmatch(table, -1) {
			documented = append(documented, strings.Replace(row[1], ".N.", ".0.", 1))
		}
	}
	for _, key := range Keys() {
		keys = append(keys, key.Name)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(keys)), slices.Sorted(slices.Values(documented))); diff != "" {
		t.Errorf("-code +docs:\n%s", diff)
	}
}

func TestFabricsInTOML(t *testing.T) {
	c, dir, err := load(t, `[topology]
path = "net.txt"
routes = "tables"
sl2vl = "opensm.conf"
failed_links = ["Leaf 1 - Spine 2", "leaf 3:7"]
[link]
rates = ["100 Gbps", "400Gbps"]`)
	want := Topology{
		Path: filepath.Join(dir, "net.txt"), Routes: filepath.Join(dir, "tables"), SL2VL: filepath.Join(dir, "opensm.conf"),
		FailedLinks: []string{"Leaf 1 - Spine 2", "leaf 3:7"},
	}
	if diff := cmp.Diff(want, c.Topology); err != nil || diff != "" || !slices.Equal(c.Link.Rates, []unit.Rate{100e9, 400e9}) {
		t.Errorf("%v, rates %v\n%s", err, c.Link.Rates, diff)
	}
	for _, sizes := range []string{"[8, 4, 2]", `"8x4x2"`, `"8 × 4 × 2"`, `"8, 4, 2"`} {
		if c, _, err := load(t, "topology.kind = 'torus'\ntopology.dimensions = "+sizes); err != nil || !slices.Equal(c.Topology.Dimensions, []int{8, 4, 2}) {
			t.Errorf("%s: got %v, %v", sizes, c.Topology.Dimensions, err)
		}
	}
}

// A comparison of presets must not be one of cables. Light takes 5 ns for a metre of fibre.
func TestEveryPresetHasTwentyMetresOfFibre(t *testing.T) {
	for _, name := range Presets() {
		if c, err := Preset(name); err != nil || c.Link.Delay != 20*5*unit.Nanosecond {
			t.Errorf("%s: the link delay is %v, %v", name, c.Link.Delay, err)
		}
	}
}
