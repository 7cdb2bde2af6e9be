package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// withJobs returns a configuration in which each job has a trace and hosts of its own.
func withJobs(t testing.TB, jobs int) Config {
	c, err := Preset(DefaultPreset)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for i := range jobs {
		c.Jobs = append(c.Jobs, Job{Trace: filepath.Join(dir, fmt.Sprint(i, ".vef")), Hosts: []int{2 * i, 2*i + 1}})
	}
	return c
}

func saveAndLoad(t testing.TB, c Config, path string) Config {
	t.Helper()
	text, err := c.TOML()
	if err == nil {
		err = os.WriteFile(path, text, 0o666)
	}
	if err == nil {
		c, err = Fabric(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheLargestConfigurationsAreReadBack(t *testing.T) {
	scattered := withJobs(t, 1) // whose one line has 5 MiB
	for host := 1 << 21; len(scattered.Jobs[0].Hosts) < 5<<17; host += 2 {
		scattered.Jobs[0].Hosts = append(scattered.Jobs[0].Hosts, host)
	}
	for name, c := range map[string]Config{"jobs": withJobs(t, maxJobs), "hosts": scattered} {
		if got := saveAndLoad(t, c, filepath.Join(t.TempDir(), "c.toml")); !reflect.DeepEqual(got.Jobs, c.Jobs) {
			t.Errorf("many %s come back changed", name)
		}
	}
}

func TestWhatCannotBeReadBackIsNotWritten(t *testing.T) {
	hosts := make([]int, maxListed/16+1)
	var listing Config
	for range 16 {
		listing.Jobs = append(listing.Jobs, Job{Hosts: hosts})
	}
	for want, c := range map[string]Config{"at most 65536": {Jobs: make([]Job, 65537)}, "over 16777216 hosts": listing} {
		if _, err := c.TOML(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOddNamesOfTracesAreReadBack(t *testing.T) {
	c, dir := withJobs(t, 0), t.TempDir()
	for _, name := range []string{"it's", `"quoted"`, "a,b", "two\nlines", "é #", "blank ", `back\slash`} {
		path := filepath.Join(dir, name)
		if os.WriteFile(path, nil, 0o666) == nil { // Windows refuses some
			c.Jobs = append(c.Jobs, Job{Trace: path})
		}
	}
	if got := saveAndLoad(t, c, filepath.Join(dir, "c.toml")); !reflect.DeepEqual(got.Jobs, c.Jobs) {
		t.Errorf("got %+v, want %+v", got.Jobs, c.Jobs)
	}
}

func TestCheckNamesTheWrongJob(t *testing.T) {
	c := withJobs(t, 3)
	c.Jobs[2].Class = -1
	if err := c.Check(); err == nil || !strings.HasPrefix(err.Error(), "job.2.class") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkGrowth(b *testing.B) {
	for _, jobs := range []int{1000, 10000} {
		b.Run(fmt.Sprint("saved-jobs/", jobs), func(b *testing.B) {
			c, path := withJobs(b, jobs), filepath.Join(b.TempDir(), "config.toml")
			for b.Loop() {
				saveAndLoad(b, c, path)
			}
		})
	}
}
