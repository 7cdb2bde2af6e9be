package unit

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func checkParse[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); got != want || err != nil {
			t.Errorf("%q is %v (%v), want %v", text, got, err, want)
		}
	}
	for _, text := range bad {
		if got, err := parse(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestParse(t *testing.T) {
	checkParse(t, ParseTime, map[string]Time{"1.5us": 1_500_000, "1.5 µs": 1_500_000, "0": 0, "2MS": 2e9, "1e3ns": 1e6, "010ps": 10},
		"", "5", "-1us", "0.5ps", "1e30s", "NaNs", "1 fortnight")
	checkParse(t, ParseSize, map[string]Size{"128KiB": 131072, "2MB": 2e6, "4096": 4096, "1.5kb": 1500, "13GB": 13e9},
		"1.5B", "1K", "9999999TiB", "1,5MB")
	checkParse(t, ParseRate, map[string]Rate{"100Gbps": 1e11, "100 gb/s": 1e11, "12.5GB/s": 1e11, "100GBPS": 1e11, "1GBps": 8e9, "Unlimited": Unlimited},
		"100", "100G", "100GB")
}

func TestStringParsesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(0, math.MaxInt64).Draw(t, "n")
		time, _ := ParseTime(Time(n).String())
		size, _ := ParseSize(Size(n).String())
		rate, _ := ParseRate(Rate(n).String())
		if int64(time) != n || int64(size) != n || int64(rate) != n {
			t.Fatalf("%v, %v, %v came back as %d, %d, %d", Time(n), Size(n), Rate(n), time, size, rate)
		}
	})
}

func TestTimeForRoundsUpAndDoesNotOverflow(t *testing.T) {
	for _, c := range []struct {
		rate Rate
		size Size
		want Time
	}{{100e9, 4064, 325_120}, {56e9, 1, 143}, {100e9, 13e9, 1040 * Millisecond}, {1e6, 1 << 50, MaxTime}, {Unlimited, 1 << 50, 0}} {
		if got := c.rate.TimeFor(c.size); got != c.want {
			t.Errorf("%v at %v takes %d ps, want %d", c.size, c.rate, got, c.want)
		}
	}
}
