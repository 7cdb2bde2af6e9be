package record

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

const us = unit.Microsecond

// eightRanks only gives these tests their communicators, labels and region. They make up the rows, so that no time
// depends on a model. Tasks 8 and 9 are agents of ranks 0 and 4.
const eightRanks = `VEF3 10 0 5 0 0 0 1000
C0 0 1 2 3
C1 4 5 6 7
C2 0 2 4 6
C3 0 1 3 7
C4 8 9
#@ annotations 2
#@ library %s
#@ agent 8 0
#@ agent 9 4
#@ label G100-G199 component=model group=0 per=10
#@ region 0 "step"
#@ end
`

// A rowFeed passes made-up rows to the digests of one job on two servers of 4 GPUs.
type rowFeed struct {
	t           *testing.T
	digests     stepDigests
	collectives func([]replay.Collective) error
	visits      func([]replay.Visit) error
}

func newRowFeed(t *testing.T, library string) *rowFeed {
	f := &rowFeed{t: t}
	c, err := config.Preset(config.DefaultPreset)
	f.check(err)
	c.Server.GPUs = 4
	trace, err := vef.Load(t.Context(), strings.NewReader(fmt.Sprintf(eightRanks, library)), "t.vef")
	f.check(err)
	t.Cleanup(func() { trace.Close() })
	r, err := replay.New(c, trace)
	f.check(err)
	f.digests = newStepDigests(r)
	f.collectives, f.visits = f.digests.tee(nil, nil)
	return f
}

func (f *rowFeed) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// call feeds a collective that takes the given time from its last entry to its last exit. Its first member enters 50
// us before the others, and leaves 1 us before them. Each member has one of the sizes.
func (f *rowFeed) call(id int64, op string, communicator int, time unit.Time, sizes ...unit.Size) {
	for i, size := range sizes {
		row := replay.Collective{
			ID: id, Op: op, Communicator: communicator, Ranks: len(sizes), Bytes: size, Entry: 50 * us, Exit: 50*us + time,
			Region: vef.StepRegion, Occurrence: 2,
		}
		if i == 0 {
			row.Entry, row.Exit = 0, row.Exit-us
		}
		f.check(f.collectives([]replay.Collective{row}))
	}
}

// leave feeds a step that all ranks leave at 1 us, except for one at the given time.
func (f *rowFeed) leave(step int64, last unit.Time) {
	visits := []replay.Visit{{Region: vef.StepRegion, Occurrence: step, End: last}, {Region: "step/x", Occurrence: 9, End: us}}
	for range 7 {
		visits = append(visits, replay.Visit{Region: vef.StepRegion, Occurrence: step, End: us})
	}
	f.check(f.visits(visits))
}

func (f *rowFeed) report(finish *unit.Time) *summary.Job {
	job := &summary.Job{Tasks: 8, Finish: finish}
	f.digests[0].report(job, 0)
	return job
}

func describe(all []summary.Collectives) (text string) {
	for _, c := range all {
		text += fmt.Sprintf("%v %d, %.0f B, %.4g GB/s; ", c.CollectiveKind, c.Count, c.Bytes, *c.BusBandwidth/1e9)
	}
	return text
}

// An array of 400 kB in 4 us is 100 GB/s, which nccl-tests multiplies by 2(n-1)/n, (n-1)/n or 1.
func TestBusBandwidthHasTheFactorsOfNCCLTests(t *testing.T) {
	for _, c := range []struct {
		op    string
		sizes []unit.Size
		want  float64
	}{
		{"allreduce", []unit.Size{400e3, 400e3, 400e3, 400e3}, 150e9},
		{"allgather", []unit.Size{100e3, 100e3, 100e3, 100e3}, 75e9},
		{"reduce_scatter", []unit.Size{150e3, 150e3, 100e3, 0}, 75e9},
		{"alltoall", []unit.Size{300e3, 300e3, 300e3, 300e3}, 75e9},
		{"alltoallv", []unit.Size{600e3, 0, 300e3, 300e3}, 75e9},
		{"broadcast", []unit.Size{400e3, 400e3, 400e3, 400e3}, 100e9},
		{"reduce", []unit.Size{400e3, 400e3, 400e3, 400e3}, 100e9},
	} {
		f := newRowFeed(t, "nccl")
		f.call(0, c.op, 0, 4*us, c.sizes...)
		job := f.report(new(60 * us))
		if got := job.Collectives; len(got) != 1 || got[0].Bytes != 400e3 || *job.BusBandwidth() != c.want {
			t.Errorf("%s: got %s, want 400 kB at %g B/s", c.op, describe(got), c.want)
		}
	}
}

func TestCollectivesAreCountedByKindAndStep(t *testing.T) {
	const size = 400e3
	f := newRowFeed(t, "nccl")
	f.call(100, "allreduce", 0, 2*us, size, size, size, size) // Its label puts it in step 1, though its ranks are in 2.
	f.call(101, "allreduce", 1, 4*us, size, size, size, size)
	f.call(102, "allreduce", 2, 20*us, size, size, size, size)
	f.call(110, "allreduce", 2, 60*us, size, size, size, size)
	f.call(111, "allreduce", 3, 10*us, size, size, size, size)
	f.call(0, "allreduce", 4, 10*us, size, size) // Without a label, its region counts.
	f.call(1, "barrier", 0, 10*us, 0, 0, 0, 0)
	f.call(2, "allreduce", 0, 10*us, size)
	f.check(f.collectives([]replay.Collective{{ID: 3, Ranks: 2, Bytes: size, Exit: us}, {ID: 3, Ranks: 2, Exit: -1}}))
	f.leave(1, 70*us)
	f.leave(2, 110*us)
	job := f.report(new(120 * us))
	const (
		withinServers = "{allreduce model 4 1 false} 2, 800000 B, 200 GB/s; "
		ofAgents      = "{allreduce  2 4 true} 1, 400000 B, 40 GB/s; "
		scattered     = "{allreduce model 4 0 true} 1, 400000 B, 60 GB/s; "
		across        = "{allreduce model 4 2 true} "
	)
	for i, c := range [][2]string{
		{describe(job.Collectives), ofAgents + scattered + withinServers + across + "2, 800000 B, 15 GB/s; "},
		{describe(job.Steps[0].Collectives), withinServers + across + "1, 400000 B, 30 GB/s; "},
		{describe(job.Steps[1].Collectives), ofAgents + scattered + across + "1, 400000 B, 10 GB/s; "},
		{fmt.Sprint(*job.BusBandwidth()), "2.2e+10"}, // 400 + 600 + 1,200 kB over the fabric, in 100 us
		{fmt.Sprint(job.Steps[0].Duration, job.Steps[1].Duration), "70us 50us"},
		{fmt.Sprint(len(f.digests[0].bandwidth.open)), "1"}, // Only the unfinished one takes memory.
	} {
		if c[0] != c[1] {
			t.Errorf("%d:\n got %s\nwant %s", i, c[0], c[1])
		}
	}
}

func TestAnUnfinishedJobHasTheStepsThatAllRanksLeft(t *testing.T) {
	f := newRowFeed(t, "nccl")
	f.leave(10, 70*us) // as in a trace that was cut
	f.leave(11, -1)
	if got := f.report(nil).Steps; len(got) != 1 || got[0].Step != 10 || got[0].Duration != 70*us || got[0].Exposed != nil {
		t.Errorf("got %+v", got)
	}
}

func TestOtherLibrariesAskForNoRows(t *testing.T) {
	if f := newRowFeed(t, "none"); f.collectives != nil || f.visits != nil {
		t.Error("the replay is asked for rows")
	}
}
