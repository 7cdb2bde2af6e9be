package convert_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert"
)

// referenceData returns the path of a file among other people's traces.
func referenceData(t testing.TB, path string) string {
	const data = "../../../shared/data/"
	if _, err := os.Stat(data); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("the reference data is missing: ", err)
	}
	return data + path
}

func (r *result) load(t testing.TB) *vef.Trace {
	trace := must(vef.Load(context.Background(), strings.NewReader(r.text), "output"))
	t.Cleanup(func() { must(0, trace.Close()) })
	return trace
}

// A timedRun is a replay in which messages take no time, and each collective a given time from its last member's entry.
type timedRun struct {
	*replay.Result
	collectives []replay.Collective // by id and task; their exits are before that time
	visits      []replay.Visit
}

// playTimed turns the collectives into barriers, and adds their times to the records that follow them.
func (r *result) playTimed(t testing.TB, timeOf func(collective int64) unit.Time) timedRun {
	t.Helper()
	var text strings.Builder
	clock := must(strconv.ParseInt(strings.Fields(r.text)[7], 10, 64))
	for line := range strings.Lines(r.text) {
		switch f := strings.Fields(line); {
		case f[0] == "#@" && f[1] == "library":
			line = "#@ library none\n"
		case f[0] == "#@" && (f[1] == "alltoallv" || f[1] == "reduce_scatter"):
			continue
		case line[0] == 'G':
			f[2], f[4], f[5] = "6", "0", "0"
			line = strings.Join(f, " ") + "\n"
		case len(f) == 7 && f[0] != "#@" && f[6][0] == 'G':
			ps := int64(timeOf(must(strconv.ParseInt(f[6][1:], 10, 64))))
			f[5] = fmt.Sprint(must(strconv.ParseInt(f[5], 10, 64)) + ps/clock)
			line = strings.Join(f, " ") + "\n"
		}
		text.WriteString(line)
	}
	trace := must(vef.Load(context.Background(), strings.NewReader(text.String()), "output"))
	defer trace.Close()
	var run timedRun
	run.Result = must(replay.Ideal(context.Background(), trace, replay.Options{
		Threads:     1,
		Collectives: func(rows []replay.Collective) error { run.collectives = append(run.collectives, rows...); return nil },
		Visits:      func(rows []replay.Visit) error { run.visits = append(run.visits, rows...); return nil },
	}))
	if run.Deadlock != nil {
		t.Fatal(run.Deadlock)
	}
	slices.SortFunc(run.collectives, func(a, b replay.Collective) int { return cmp.Or(cmp.Compare(a.ID, b.ID), a.Task-b.Task) })
	return run
}

func each(us int64) func(int64) unit.Time {
	return func(int64) unit.Time { return unit.Time(us) * unit.Microsecond }
}

// A gpuCall is a collective or a message of the output.
type gpuCall struct {
	op    string
	ranks []int   // the members, or the source and the destination
	bytes []int64 // each member's share as in [vef.Call]; in an alltoallv, what it receives from the others
	label vef.Label
}

// String gives the size only once if all members have the same.
func (c gpuCall) String() string {
	sizes := c.bytes
	if slices.Min(sizes) == slices.Max(sizes) {
		sizes = sizes[:1]
	}
	return fmt.Sprint(c.op, c.ranks, sizes)
}

// gpuCalls returns the output's collectives and messages, in the order of their first ranks' chains.
func (r *result) gpuCalls(t testing.TB) (calls []*gpuCall) {
	trace, collectives := r.load(t), map[int64]*gpuCall{}
	for agent := trace.Ranks(); agent < trace.Header().Tasks; agent++ {
		chains, starts := trace.Chains(agent)
		for _, at := range starts {
			for s := new(vef.Step); at != 0; {
				at = must(chains.Read(at, s))
				if !s.Collective && trace.Owner(s.Dst) != trace.Owner(agent) {
					calls = append(calls, &gpuCall{"send", []int{trace.Owner(agent), trace.Owner(s.Dst)}, []int64{s.Bytes}, trace.Label(false, s.ID)})
				}
				if !s.Collective {
					continue
				}
				c := collectives[s.ID]
				if c == nil {
					c = &gpuCall{op: s.Op.String(), bytes: make([]int64, len(s.Call.Tasks)), label: trace.Label(true, s.ID)}
					for _, task := range s.Call.Tasks {
						c.ranks = append(c.ranks, trace.Owner(task))
					}
					collectives[s.ID], calls = c, append(calls, c)
				}
				switch share := &c.bytes[s.Call.Rank]; {
				case s.Op == vef.Alltoallv:
					for _, block := range s.Call.Receives {
						*share += block.Bytes
					}
				case s.Call.Shares != nil:
					*share = s.Call.Shares[s.Call.Rank]
				default:
					*share = s.Call.Bytes
				}
			}
		}
	}
	return calls
}

// A gpuScenario is a trace of GPUs and what a hand calculation says of it. Empty expectations are not checked.
type gpuScenario struct {
	name  string
	files files
	opts  convert.Options

	calls string // as gpuCalls lists them
	// makespans holds the job's time in µs, by the time that each collective takes.
	makespans  map[int64]float64
	recorded   float64 // µs
	skipped    string
	assumption string // a piece of one
	warning    string // a piece of one; without it there must be none
}

func checkGPU(t *testing.T, scenarios []gpuScenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			r, err := s.files.convert(t, s.opts)
			if err != nil {
				t.Fatal(err)
			}
			if got := strings.Trim(fmt.Sprint(r.gpuCalls(t)), "[]") + "]"; s.calls != "" && got != s.calls {
				t.Errorf("calls\n got %s\nwant %s", got, s.calls)
			}
			for us, want := range s.makespans {
				if got := float64(r.playTimed(t, each(us)).Summary.Makespan) / 1e6; got != want {
					t.Errorf("with collectives of %d µs it takes %g µs, want %g", us, got, want)
				}
			}
			if s.recorded > 0 && (r.RecordedPS == nil || float64(*r.RecordedPS)/1e6 != s.recorded) {
				t.Errorf("recorded %d ps, want %g µs", *cmp.Or(r.RecordedPS, new(int64)), s.recorded)
			}
			if got := fmt.Sprint(r.Skipped); got != "map["+s.skipped+"]" {
				t.Errorf("skipped %s, want %s", got, s.skipped)
			}
			if !strings.Contains(strings.Join(r.Assumptions, "\n"), s.assumption) {
				t.Errorf("assumptions %q, want %q", r.Assumptions, s.assumption)
			}
			if !r.warns(s.warning) || s.warning+s.skipped == "" && len(r.Warnings) > 0 {
				t.Errorf("warnings %q, want %q", r.Warnings, s.warning)
			}
		})
	}
}
