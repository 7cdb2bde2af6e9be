package words

import "testing"

func TestRoundingCarriesIntoTheNextPrefix(t *testing.T) {
	for _, c := range [][2]string{
		{BitRate(999.94e6), "999.9 Mb/s"}, {BitRate(999.96e6), "1 Gb/s"}, {BitRate(0), "0 b/s"},
		{Joules(0.00099996), "1 mJ"}, {Joules(0.99999e-6), "1 uJ"}, {Ratio(2.0 / 3), "0.667"}, {Ratio(216580.777), "216,581"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
