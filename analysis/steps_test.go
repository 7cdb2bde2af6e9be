package analysis

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/analysis/record"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// In each of threeSteps, rank 0 computes for 10 us and sends, and rank 1 waits for that and answers. The first message
// is hidden behind 20 us of rank 1's computation. After its last step, rank 0 computes for 5 us.
const threeSteps = `VEF3 2 10 0 0 0 0 1000
0 0 1 8 0 10000 -1
1 1 1 0 0 20000 -1
2 1 0 8 2 0 0
3 0 1 8 2 10000 2
4 1 0 8 2 0 3
5 0 1 8 2 10000 4
6 1 0 8 2 0 5
7 0 0 0 2 5000 6
8 1 1 0 1 0 6
9 0 0 0 1 0 7
#@ annotations 2
#@ library nccl
#@ region 0 "step"
#@ marks 0 +0 . - +0 . - +0 . - .*2
#@ marks 1 +0 .*2 - +0 . - +0 . - .
#@ end
`

// oneMicrosecond is a fabric on which every message takes 1 us.
const oneMicrosecond = "host.slots=2 host.intra_latency=1us host.intra_rate=unlimited host.costs=none "

func stepsOf(job summary.Job) (text string) {
	for _, s := range job.Steps {
		text += fmt.Sprint(s.Step, ": ", s.Duration, " ", s.Exposed, "; ")
	}
	return text
}

func TestStepsAndTheirExposedCommunication(t *testing.T) {
	// Rank 1 leaves its first two steps as it gets the next one's message, at 32 and 44 us. The job ends at 50 us. On
	// an ideal network those are 30, 40 and 45 us.
	const whole = "1: 32us 2us; 2: 12us 2us; 3: 6us 1us; "
	withoutMarks := threeSteps[:strings.Index(threeSteps, "#@ region")] + "#@ end\n"
	for _, c := range []struct{ trace, settings, want string }{
		{threeSteps, "", whole},
		{threeSteps, "output.tables=ports job.0.start=1ms", whole},
		{threeSteps, "replay.until=40us", "1: 32us <nil>; "},
		{threeSteps, "job.0.library=none", ""},
		{threeSteps, "job.0.role=background", ""},
		{withoutMarks, "", "1: 50us 5us; "},
	} {
		dir, settings := t.TempDir(), strings.Fields(oneMicrosecond+c.settings)
		fresh := must(record.Run(t.Context(), testrun.Replay(t, c.trace, settings...), record.Options{Dir: dir}))
		reread := must(must(Open(dir)).Statistics(t.Context(), 0))
		if got := stepsOf(fresh.Jobs[0]); got != c.want || stepsOf(reread.Jobs[0]) != got {
			t.Errorf("%s: got %s and then %s, want %s", c.settings, got, stepsOf(reread.Jobs[0]), c.want)
		}
		if has := strings.Contains(string(must(json.Marshal(reread))), `"steps"`); has != (c.want != "") {
			t.Errorf("%s: whether the JSON has steps is %v", c.settings, has)
		}
		const line = "steps         3 of 16.67 us on average, with 1.667 us (10.0%) of exposed communication\n"
		if strings.Contains(reread.String(), line) != (c.want == whole) {
			t.Errorf("%s: got\n%s", c.settings, reread)
		}
	}
}

// In runningAhead, both ranks launch a step's work in 1 us and never wait. Their agents compute for 10 us in each step,
// and then allreduce.
const runningAhead = `VEF3 4 2 1 2 4 0 1000
C0 2 3
0 0 0 0 0 2000 -1
1 1 1 0 0 2000 -1
G0 C0 2 2 8 8 0 10000 -1
G0 C0 2 3 8 8 0 10000 -1
G1 C0 2 2 8 8 3 10000 G0
G1 C0 2 3 8 8 3 10000 G0
#@ annotations 2
#@ library nccl
#@ label G0-G1 group=0 per=1
#@ agent 2 0
#@ agent 3 1
#@ region 0 "step"
#@ marks 0 +0 -@1000 +0 .
#@ marks 1 +0 -@1000 +0 .
#@ end
`

func TestANoteSaysThatNCCLHasNoServers(t *testing.T) {
	for settings, want := range map[string]bool{"seed=1": true, "server.gpus=2": false, "job.0.library=none": false} {
		report := must(record.Run(t.Context(), testrun.Replay(t, threeSteps, settings), record.Options{}))
		if got := strings.Contains(report.String(), "no GPU servers"); got != want {
			t.Errorf("%s gives %s", settings, report)
		}
	}
}

// An allreduce between two ranks takes two messages, one after the other.
func TestAStepLastsUntilItsCollectivesHaveEnded(t *testing.T) {
	for settings, want := range map[string]string{
		"":                  "1: 12us 2us; 2: 12us 2us; ",
		"replay.until=23us": "1: 12us <nil>; ",
	} {
		r := testrun.Replay(t, runningAhead, strings.Fields(oneMicrosecond+"nccl.algorithm=ring "+settings)...)
		if got := stepsOf(must(record.Run(t.Context(), r, record.Options{})).Jobs[0]); got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestTheTextShowsTheFirstLastAndLongestOfManySteps(t *testing.T) {
	job := summary.Job{Collectives: []summary.Collectives{{
		CollectiveKind: summary.CollectiveKind{Op: "allreduce", Ranks: 4, Stride: 8, UsesFabric: true},
		Count:          2, Bytes: 8e6, Time: 3e8, BusBandwidth: new(40e9),
	}}}
	for step := range int64(1000) {
		job.Steps = append(job.Steps, summary.Step{Step: step + 1, Duration: unit.Millisecond})
	}
	job.Steps[1].Exposed = new(-unit.Microsecond)
	job.Steps[499].Duration, job.Steps[499].Collectives = 2*unit.Millisecond, job.Collectives
	const want = `steps         1,000 of 1.001 ms on average
bus bandwidth 40 GB/s for allreduce, 4 ranks, stride 8: 2 calls of 4 MB, in 150 us each
by step                             allreduce, 4 ranks,
              step   time  exposed             stride 8
              1      1 ms        -                    -
              2      1 ms    -1 us                    -
              ...
              500    2 ms        -              40 GB/s
              ...
              999    1 ms        -                    -
              1,000  1 ms        -                    -
traffic`
	if got := (&summary.Report{Jobs: []summary.Job{job}}).String(); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
}
