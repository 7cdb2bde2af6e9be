package entropy

import (
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A testFlow is a Chooser with a clock and random numbers.
type testFlow struct {
	Chooser
	now    unit.Time
	random sim.Stream
}

func start(scheme Scheme, values int) *testFlow {
	c := &config.Config{Entropy: config.Entropy{Values: values, Freeze: 10 * unit.Millisecond}}
	return &testFlow{Chooser: scheme(c), random: sim.NewStream(1, 0)}
}

func (f *testFlow) take(count int) (values []Value) {
	for range count {
		values = append(values, f.Next(f.now, &f.random))
	}
	return values
}

func (f *testFlow) hear(outcome Outcome, values ...Value) {
	for _, value := range values {
		f.Hear(value, outcome, f.now)
	}
}

func distinct(values []Value) []Value { return slices.Compact(slices.Sorted(slices.Values(values))) }

func TestEachPassUsesEveryValueOnce(t *testing.T) {
	for name, scheme := range map[string]Scheme{"oblivious": NewOblivious, "bitmap": NewBitmap, "mixed": NewMixed} {
		for _, count := range []int{1, 64, 1 << 16} {
			f := start(scheme, count)
			first, second := f.take(count), f.take(count)
			if len(distinct(first)) != count || len(distinct(second)) != count || int(slices.Max(first)) != count-1 {
				t.Errorf("%s uses %d and %d of %d values", name, len(distinct(first)), len(distinct(second)), count)
			}
			if count > 1 && slices.Equal(first, second) {
				t.Errorf("%s repeats its order of %d values", name, count)
			}
		}
	}
}

// A value is skipped once for each point of its penalty.
func TestBitmapPenalties(t *testing.T) {
	for _, c := range []struct {
		heard  []Outcome
		passes int
	}{
		{[]Outcome{Clear}, 0}, {[]Outcome{Marked}, 1}, {[]Outcome{Lost}, 4}, {[]Outcome{Marked, Lost}, 5},
		{[]Outcome{TimedOut}, 15}, {[]Outcome{TimedOut, Lost}, 15},
	} {
		f := start(NewBitmap, 1024)
		for _, outcome := range c.heard {
			f.hear(outcome, 500)
		}
		if at := slices.Index(f.take(20*1024), 500); at/1023 != c.passes {
			t.Errorf("after %v the value comes as number %d, and not in pass %d", c.heard, at, c.passes)
		}
	}
}

func TestBitmapSendsWhenEveryValueHasAPenalty(t *testing.T) {
	f := start(NewBitmap, 4)
	f.hear(TimedOut, 0, 1, 2, 3)
	if got := f.take(100); len(distinct(got)) != 4 {
		t.Errorf("got %v", got)
	}
}

func TestMixedRecyclesBeforeItExplores(t *testing.T) {
	f := start(NewMixed, 4)
	f.hear(Clear, 3, 3, 1)
	f.hear(Lost, 2)
	if got := f.take(6); !slices.Equal(got[:3], []Value{3, 3, 1}) || !slices.Equal(distinct(got[3:]), []Value{0, 1, 3}) {
		t.Errorf("got %v", got)
	}
}

// The heard values lie beyond the 64 that are drawn, so that the two can be told apart.
func TestREPS(t *testing.T) {
	areDrawn := func(values []Value) bool { return slices.Max(values) < 64 }
	lastEight := []Value{102, 103, 104, 105, 106, 107, 108, 109}
	f := start(NewREPS, 64)
	f.hear(Clear, 100, 101)
	f.hear(Clear, lastEight...)
	f.hear(Marked, 200)
	f.hear(Lost, 201)
	if recycled, next := f.take(8), f.take(20); !slices.Equal(recycled, lastEight) || !areDrawn(next) {
		t.Errorf("it takes %v and then %v", recycled, next)
	}

	f.hear(TimedOut, 5)
	f.now = 10 * unit.Millisecond
	if frozen := f.take(80); !slices.Equal(distinct(frozen), lastEight) {
		t.Errorf("while frozen it takes %v", frozen)
	}
	for range 100 {
		f.hear(Clear, 102)
	}
	f.hear(TimedOut, 109)
	if frozen := f.take(70); !slices.Equal(distinct(frozen), lastEight[:7]) {
		t.Errorf("after more ACKs and a timeout it takes %v", frozen)
	}

	f.now++
	first := f.take(1)
	f.hear(Clear, 300)
	if explored, next := f.take(15), f.take(2); !areDrawn(first) || !areDrawn(explored) || next[0] != 300 || !areDrawn(next[1:]) {
		t.Errorf("on thawing it takes %v, %v and %v", first, explored, next)
	}
}

func TestResetForgetsAll(t *testing.T) {
	for name, scheme := range map[string]Scheme{
		"oblivious": NewOblivious, "bitmap": NewBitmap, "mixed": NewMixed, "reps": NewREPS, "letflow": NewLetFlow,
	} {
		used, fresh := start(scheme, 8), start(scheme, 8)
		used.take(3)
		used.now++
		used.take(2)
		used.hear(Clear, 1, 2)
		used.hear(TimedOut, 3)
		used.Reset()
		used.random = fresh.random
		if got, want := used.take(20), fresh.take(20); !slices.Equal(got, want) {
			t.Errorf("%s takes %v, and a new one %v", name, got, want)
		}
	}
}
