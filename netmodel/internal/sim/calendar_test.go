package sim

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func byNodeAndOrder(a, b Event) int { return cmp.Or(cmp.Compare(a.Node, b.Node), a.Compare(b)) }

func TestDaysEndAtMultiplesOfTheirLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, length := range []unit.Time{2, 1000, 1 << 16, 37_001, 999_999, 10 * unit.Microsecond} {
		c := NewCalendar(length)
		for range 10_000 {
			day := unit.Time(r.Int64N(int64(unit.MaxTime/length)) >> r.IntN(60))
			for _, at := range []unit.Time{day * length, (day+1)*length - 1} {
				if got := c.EndOfDay(at); got != (day+1)*length {
					t.Fatalf("with days of %d ps, the day of %d ends at %d", length, at, got)
				}
			}
		}
	}
}

// Events come a few days ahead, far beyond the wheel, or by the hundred at one instant, and windows are cut short at
// random. Each batch must be what sorting a plain list gives.
func TestBatchesAreThoseOfASortedList(t *testing.T) {
	const dayLength, nodes = 1000, 300
	for seed := range uint64(30) {
		r, c, sorter := rand.New(rand.NewPCG(seed, 2)), NewCalendar(dayLength), NewSorter(nodes)
		var (
			pending []Event
			now     unit.Time
		)
		for range 200 {
			busyNodes, spread := []int{1, 7, nodes}[r.IntN(3)], []int64{1, 4 * dayLength, 3000 * dayLength}[r.IntN(3)]
			for range []int{0, 1, 5, 20, 400}[r.IntN(5)] {
				e := Event{At: now + unit.Time(r.Int64N(spread)), Key: r.Uint64(), Node: uint32(r.IntN(busyNodes)), Cargo: r.Uint32()}
				pending = append(pending, e)
				if !c.TryAdd(e.At, e.Key, e.Node, e.Cargo) {
					c.Add(e)
				}
			}
			if r.IntN(10) == 0 {
				const kinds = KindSet(0b0110)
				c.Remove(kinds, func(e *Event) bool { return e.Cargo%3 != 0 })
				pending = slices.DeleteFunc(pending, func(e Event) bool { return kinds>>e.Kind()&1 != 0 && e.Cargo%3 != 0 })
			}
			if len(pending) == 0 {
				continue
			}
			earliest := slices.MinFunc(pending, Event.Compare).At
			start := max(c.EarliestDay(), now)
			if c.Earliest(0) != earliest || start > earliest || c.EndOfDay(start) <= earliest {
				t.Fatalf("seed %d: the earliest event is at %d, not %d or on the day of %d", seed, earliest, c.Earliest(0), start)
			}
			now = min(c.EndOfDay(start), earliest+1+unit.Time(r.IntN(3*dayLength)))
			due := c.Take(now)
			if r.IntN(5) == 0 {
				c.PutBack(due)
				due = c.Take(now)
			}
			got := eventsOf(t, sorter.Sort(due, start, now))
			c.Recycle(due)
			want := slices.DeleteFunc(slices.Clone(pending), func(e Event) bool { return e.At >= now })
			pending = slices.DeleteFunc(pending, func(e Event) bool { return e.At < now })
			if slices.SortFunc(want, byNodeAndOrder); !slices.Equal(got, want) {
				t.Fatalf("seed %d: the window before %d has %v, want %v", seed, now, got, want)
			}
		}
		left := c.Drain(nil)
		slices.SortFunc(left, byNodeAndOrder)
		if slices.SortFunc(pending, byNodeAndOrder); !slices.Equal(left, pending) || c.Earliest(0) != Never {
			t.Fatalf("seed %d: %d events are left, want %d", seed, len(left), len(pending))
		}
	}
}

// eventsOf returns a batch without its end marks, and with the nodes in ascending order. Each node must have one mark.
func eventsOf(t *testing.T, batch []Event) []Event {
	var byNode [][]Event
	for len(batch) > 0 {
		count := slices.IndexFunc(batch, func(e Event) bool { return e.At == Never })
		node := batch[0].Node
		if count < 1 || batch[count-1].Node != node || slices.ContainsFunc(byNode, func(seen []Event) bool { return seen[0].Node == node }) {
			t.Fatalf("the events of node %d do not lie together before an end mark: %v", node, batch)
		}
		byNode, batch = append(byNode, batch[:count]), batch[count+1:]
	}
	slices.SortFunc(byNode, func(a, b []Event) int { return cmp.Compare(a[0].Node, b[0].Node) })
	return slices.Concat(byNode...)
}

func TestAgendaPopsInOrder(t *testing.T) {
	r, agenda := rand.New(rand.NewPCG(3, 4)), NewAgenda()
	var pending []Event
	for range 3000 {
		for range []int{0, 1, 1, 2, 60}[r.IntN(5)] {
			e := Event{At: unit.Time(r.IntN(50)), Key: r.Uint64()}
			agenda.Add(e)
			pending = append(pending, e)
		}
		slices.SortFunc(pending, Event.Compare)
		for range min(r.IntN(40), len(pending)) {
			next := agenda.Next
			if got := *agenda.Pop(); next != got.At || got != pending[0] {
				t.Fatalf("%v comes at %d, want %v", got, next, pending[0])
			}
			pending = pending[1:]
		}
		if len(pending) == 0 {
			if agenda.Reset(); agenda.Next != Never {
				t.Fatalf("an empty agenda has an event at %d", agenda.Next)
			}
		}
	}
}
