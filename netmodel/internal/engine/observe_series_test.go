package engine

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/model"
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

// The samples come in random order, and are sometimes many and sometimes few. Whatever interval the series ends with,
// its rows must be the sums of the samples by that interval.
func TestSeriesAddsUpSamplesInAnyOrder(t *testing.T) {
	const ports, shards, steps = 3000, 3, 40
	for _, c := range []struct {
		fixed   bool
		maxRows int
	}{{true, 0}, {false, 1 << 20}, {false, 12_000}, {false, 1}} {
		var added, got []model.Sample
		s := &series{fixed: c.fixed, maxRows: c.maxRows, interval: firstInterval, parts: newSeriesRows(shards, ports)}
		s.forEachPart = func(_ int, do func(int)) {
			for part := range shards {
				do(part)
			}
		}
		s.observe = func(batch []model.Sample) error {
			got = append(got, batch...)
			return nil
		}
		random := rand.New(rand.NewPCG(1, 2))
		for now := unit.Time(0); now < steps*firstInterval; now += firstInterval {
			if now >= s.end() && s.moveTo(now) != nil {
				t.Fatal("moving on failed")
			}
			for range []int{0, 20, ports}[random.IntN(3)] {
				row := model.Sample{Port: random.IntN(ports), Start: now, StalledBy: -1}
				row.Bytes, row.PeakQueue, row.Marks = 1<<40, unit.Size(random.IntN(9)), random.Int64N(4)/3
				added = append(added, row)
				s.parts[row.Port*row.Port%shards].add(int32(row.Port), -1, &row.Counters, &row.Incidents)
			}
		}
		if err := s.finish(1000 * firstInterval); err != nil {
			t.Fatal(err)
		}
		sums := map[[2]int64]model.Sample{}
		for _, row := range added {
			row.Start, row.Duration = row.Start-row.Start%s.interval, s.interval
			key := [2]int64{int64(row.Start), int64(row.Port)}
			sum := sums[key]
			row.Bytes, row.PeakQueue, row.Marks = row.Bytes+sum.Bytes, max(row.PeakQueue, sum.PeakQueue), row.Marks+sum.Marks
			sums[key] = row
		}
		want := slices.SortedFunc(maps.Values(sums), func(a, b model.Sample) int {
			return cmp.Or(cmp.Compare(a.Start, b.Start), a.Port-b.Port)
		})
		if !slices.Equal(got, want) || !c.fixed && len(got) > max(c.maxRows, ports) {
			t.Errorf("%+v: the %d rows are too many, or are not the %d sums", c, len(got), len(want))
		}
	}
}
