package engine

import (
	"fmt"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func TestSeriesFollowsAPortThroughTime(t *testing.T) {
	const settings = "link.rate=8Gbps packet.mtu=1000 packet.header=0 series.ports=0 "
	const us = unit.Microsecond
	sends := []send{{at: 1500 * unit.Nanosecond, dst: 1, bytes: 2000}, {at: 100 * us, dst: 1, bytes: 500}}
	for extra, want := range map[string][][2]unit.Time{
		"":                    {{1 * us, us / 2}, {2 * us, us}, {3 * us, us / 2}, {100 * us, us / 2}},
		"series.max_rows=3":   {{0, us / 2}, {2 * us, 3 * us / 2}, {100 * us, us / 2}},
		"series.max_rows=1":   {{0, 5 * us / 2}},
		"series.interval=3us": {{0, 3 * us / 2}, {3 * us, us / 2}, {99 * us, us / 2}},
	} {
		var got [][2]unit.Time
		for _, s := range simulate(t, settings+extra, sends...).Samples {
			got = append(got, [2]unit.Time{s.Start, s.Busy})
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%q: starts and busy times %v, want %v", extra, got, want)
		}
	}
}
