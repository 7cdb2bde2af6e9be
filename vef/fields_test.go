package vef

import "testing"

func TestNumberTakesOneWholeField(t *testing.T) {
	const refused = -1
	for _, c := range []struct {
		text string
		want int64
		rest string
	}{
		{"0", 0, ""}, {" 12 3", 12, " 3"}, {"  12\t3", 12, "\t3"}, {"12\r", 12, "\r"},
		{"999999999999999999", 999999999999999999, ""}, {"1000000000000000000 #", 1e18, " #"},
		{"00000000000000000000007", 7, ""},
		{"1000000000000000001", refused, ""}, {"18446744073709551617", refused, ""},
		{"12x 3", refused, " 3"}, {"1:", refused, ""}, {"1/", refused, ""}, {"-1", refused, ""}, {" ", refused, ""},
	} {
		f := fields{rest: []byte(c.text)}
		got := f.number("size", 1e18)
		if f.fault != "" {
			got = refused
		}
		if got != c.want || string(f.rest) != c.rest {
			t.Errorf("%q gives %d and leaves %q, want %d and %q", c.text, got, f.rest, c.want, c.rest)
		}
	}
}
