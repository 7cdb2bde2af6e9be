package wording

import (
	"strings"
	"testing"
)

func TestPhrases(t *testing.T) {
	for _, c := range [][2]string{
		{Count(0, "query", "queries"), "0 queries"},
		{Count(1, "query", "queries"), "1 query"},
		{Count(int64(1024), "query", "queries"), "1,024 queries"},
		{List(nil), ""},
		{List([]string{"a"}), "a"},
		{List([]string{"a", "b"}), "a and b"},
		{List([]string{"a", "b", "c"}), "a, b and c"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestNearest(t *testing.T) {
	options := []string{"seed", "link.rate", "link.delay", "packet.mtu", "fan-in", "rate"}
	for name, want := range map[string]string{
		"link.dealy": "link.delay",
		"mtu":        "packet.mtu",
		"F_A_N_I_N":  "fan-in",
		"rates":      "rate", // a whole option beats the last part of another

		strings.Repeat("x", 1<<20): "seed", // a tie
	} {
		if got := Nearest(name, options); got != want {
			t.Errorf("%.20s: got %s, want %s", name, got, want)
		}
	}
	if got := Nearest("a", nil); got != "" {
		t.Errorf("without options: got %q", got)
	}
}
