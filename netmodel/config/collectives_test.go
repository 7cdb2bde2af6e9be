package config

import (
	"slices"
	"strings"
	"testing"
)

func TestThresholdsAsPeopleWriteThem(t *testing.T) {
	want := []Threshold{{"recursive-doubling", 8 << 10}, {"rabenseifner", 1 << 20}, {"", 0}}
	for _, value := range []string{
		`"recursive-doubling:8KiB,rabenseifner:1MiB,auto"`,
		`"Recursive_Doubling: 8192, rabenseifner : 1 MiB, AUTO"`,
		`["recursive-doubling:8KiB", "rabenseifner:1MiB", "auto"]`,
	} {
		c, _, err := load(t, "collectives.allreduce = "+value)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := c.Collectives.Thresholds("allreduce"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", value, got, err)
		}
		text, err := c.TOML()
		if err != nil {
			t.Fatal(err)
		}
		again, _, err := load(t, string(text))
		if err != nil || again.Collectives != (Collectives{Allreduce: "recursive-doubling:8KiB,rabenseifner:1MiB,auto"}) {
			t.Errorf("%s reads back as %+v, %v", value, again.Collectives, err)
		}
	}
}

func TestOneAlgorithmAndAuto(t *testing.T) {
	var c Config
	if err := c.Set("collectives.reduce_scatter", "Ring"); err != nil || c.Collectives.ReduceScatter != "ring" {
		t.Errorf("got %+v, %v", c.Collectives, err)
	}
	if err := c.Set("collectives.reduce_scatter", "auto"); err != nil || c.Collectives != (Collectives{}) {
		t.Errorf("got %+v, %v", c.Collectives, err)
	}
}

func TestFaultyThresholdsSayWhatToDo(t *testing.T) {
	for setting, want := range map[string]string{
		"alltoallv=bruck":                      "must be one of linear, windowed-linear, pairwise, or auto",
		"alltoallv=":                           "must be one of linear",
		"alltoallv=linear:1KiB,bruck":          "in item 2, the name must be one of linear",
		"allreduce=ring:1MiB":                  "nothing is named for 1MiB and more: end the list with a name alone",
		"allreduce=ring,linear":                "item 1 needs the size below which it holds, as in ring:8KiB",
		"allreduce=ring:1MiB,linear:1KiB,auto": "1KiB follows 1MiB: put the sizes in rising order",
		"allreduce=ring:1KiB,linear:1KiB,auto": "rising order",
		"allreduce=ring:big,auto":              "size such as 128KiB",
		"allreduce=ring:0,auto":                "give at least 1 B",
		"barrier=linear:1KiB,dissemination":    "give one name",
	} {
		key, value, _ := strings.Cut(setting, "=")
		var c Config
		err := c.Set("collectives."+key, value)
		if err == nil || !strings.Contains(err.Error(), want) || c.Collectives != (Collectives{}) {
			t.Errorf("%s: got %v, want %s", setting, err, want)
		}
	}
	c, _ := Preset(DefaultPreset)
	c.Collectives.Gather = "ring"
	if err := c.Check(); err == nil || !strings.Contains(err.Error(), "collectives.gather") {
		t.Errorf("got %v", err)
	}
}
