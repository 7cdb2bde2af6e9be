package sizes

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func parseText(t *testing.T, text string, opts Options) (*Distribution, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.cdf"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Parse("a.cdf", dir, opts)
}

// Half of these flows lie up to 10, and half from there to 30.
func TestDialects(t *testing.T) {
	for _, c := range []struct {
		text         string
		opts         Options
		about        string
		mean, median float64
	}{
		{"0 0\n10 50\n30 100", Options{}, "HPCC", 12.5, 10},
		{"0 0\n10 50\n30 100", Options{Sampling: Step}, "HPCC", 20, 10},
		{"0   0\n10 0.5\n30 1\n", Options{Unit: 1000}, "TrafficGenerator", 12500, 10000},
		{"10 1 0\n10 1 0.5\n30 1 1\n\n", Options{}, "ns-2", 15 * 1460, 14600},
		{"20\n10 0.5\n30 1", Options{}, "Homa", 20, 10},
		{"20\n10 0.5\n30 1", Options{Sampling: Linear}, "Homa", 15, 10},
		{"\ufeffSize,CDF\r\n0,0\r\n\r\n1e1, 0.5 # half\r\n\"30\",\"1.0\"", Options{}, "TrafficGenerator", 12.5, 10},
		{"0;0\r10\t50\r30 ; 100\r", Options{}, "HPCC", 12.5, 10},
		{"\xff\xfe0\x00 \x000\x00\n\x002\x000\x00 \x001\x00", Options{}, "TrafficGenerator", 10, 10},
	} {
		d, err := parseText(t, c.text, c.opts)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if !strings.HasPrefix(d.About, c.about) || d.Mean != c.mean || d.Quantile(0.5) != c.median || d.Warning != "" {
			t.Errorf("%q: %+v with the median %v", c.text, d, d.Quantile(0.5))
		}
	}
	for text, want := range map[string]string{"99\n10 0.5\n30 1": "declares a mean of 99", "10 0.4 0.4\n30 0.6 1": "has three columns"} {
		if d, err := parseText(t, text, Options{}); err != nil || !strings.Contains(d.Warning, want) {
			t.Errorf("%q: %+v, %v", text, d, err)
		}
	}
	// Of these sizes 90% are raised from 0 to 1, and 0.05% more from under a half.
	if d, err := parseText(t, "0 0.9\n100 1", Options{}); err != nil || math.Abs(d.SampleMean()-5.9005) > 0.005 {
		t.Errorf("the samples' mean is %v", d.SampleMean())
	}
}

func TestBadFilesAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "holds no points",
		"185\n":                 "holds no points",
		"0 0\n10 60\n20 50\n":   "a.cdf:3: the probability falls from 60 to 50",
		"0 0\n10 0.5\n9 1\n":    "a.cdf:3: the size falls from 10 to 9",
		"0 0\n\n10 0.47\n":      "a.cdf:3: the CDF ends at probability 0.47",
		"0 0\n10 NaN\n20 1\n":   `a.cdf:2: "NaN" must be a number`,
		"NaN NaN\n20 1\n":       `a.cdf:1: "NaN" must be a number`,
		"0 0\nInf 1\n":          `a.cdf:2: "Inf" must be a number`,
		"-1 0\n20 1\n":          `a.cdf:1: "-1" must be a number`,
		"0;0.0\n10;0,5\n20;1\n": `a.cdf:2: "0,5" must be a number`,
		"0 0\n10 1 0.5\n20 1\n": "a.cdf:2: the line has 3 numbers instead of 2",
		"0 0\n1e300 1\n":        "a.cdf:2: the sizes must be at most 2^50 bytes",
		"0 1\n":                 "their mean at least 1",
	} {
		if _, err := parseText(t, text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// Any text is refused, or gives sizes that a trace can hold.
func FuzzParseFile(f *testing.F) {
	for _, seed := range []string{"0 0\n10 50\n30 100", "6 1 0\n6 1 0.15\n13 1 1", "20\n10 0.5\n30 1", "size,p\n1,1e-320\n1e15,1",
		",size (kB),cdf\n0,1,0\n1,\"1,500\",1.002", "# in bits\nccdf;size\n100%;8\n0,0;1 MB", "size count\n9 2\n5 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parseFile(text, "f", Options{})
		if err != nil {
			return
		}
		r := rand.New(rand.NewPCG(1, 2))
		for range 100 {
			if size := d.Sample(r); size < 1 || size > maxBytes || math.IsNaN(d.Mean) || d.Mean > d.Quantile(1)*1.001 {
				t.Fatalf("a size of %d from %+v", size, d)
			}
		}
	})
}
