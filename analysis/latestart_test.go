package analysis

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// From 5 ms on, rank 0 computes for 3 µs and sends a message of 1 µs. Rank 1 computes for 1 µs after it has arrived.
const startsAt5ms = "VEF3 2 2 0 0 0 0 1000\n0 0 1 800 0 5003000 -1\n1 1 1 0 2 1000 0\n" +
	"#@ annotations 2\n#@ library none\n#@ starts 5000000000 5000000000\n#@ label 0 component=steps\n#@ end\n"

func TestALateStartIsNoComputation(t *testing.T) {
	for settings, want := range map[string]struct{ start, compute unit.Time }{
		"":                         {5 * ms, 4000 * ns},
		"job.0.start=2ms":          {7 * ms, 4000 * ns},
		"replay.compute_scale=0.5": {5 * ms, 2000 * ns},
		"replay.compute_scale=3":   {5 * ms, 12000 * ns},
	} {
		e := must(recorded(t, startsAt5ms, simple+settings).Explain(t.Context(), 0, 10))
		tasks := e.TaskTime[0]
		wantFigure(t, settings+": the makespan", e.Makespan, want.start+want.compute+1000*ns)
		wantFigure(t, settings+": the ideal time", *tasks.Ideal, want.compute)
		wantFigure(t, settings+": the mean computation", tasks.Compute, want.compute/2)
		wantFigure(t, settings+": the transfer efficiency", tasks.Efficiency.Transfer,
			float64(want.compute)/float64(want.compute+1000*ns))
	}
}

func TestComponentsThatStartApartArePaced(t *testing.T) {
	apart := strings.Replace(startsAt5ms, "starts 5000000000", "starts 0", 1)
	wantFirstFinding(t, must(recorded(t, apart, simple).Explain(t.Context(), 0, 10)), "at fixed times")
}
