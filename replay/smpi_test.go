package replay_test

import (
	"cmp"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert"
)

// likeSMPI is how testdata/smpi/record.sh sets SimGrid up. Its platform is the default preset's wire, and its hosts have no costs.
const likeSMPI = "host.costs=none replay.eager_limit=8KiB link.delay=100ns switch.latency=100ns "

// noLatency makes the handshakes free, as they are in SimGrid, but also the latency of the data, which there is not.
const noLatency = " link.delay=1ns switch.latency=0"

func converted(t *testing.T, path string) *vef.Trace {
	w, _, err := convert.Convert(t.Context(), path, convert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	var text strings.Builder
	if err := w.Encode(t.Context(), &text); err != nil {
		t.Fatal(err)
	}
	return load(t, text.String())
}

func excess(got unit.Time, wantUS float64) float64 { return float64(got)/float64(us)/wantUS - 1 }

// manyHandshakes has the tolerances of the programs whose critical path is mostly short rendezvous, one after another.
var manyHandshakes = map[string]float64{
	"wavefront-16-262144.txt": 0.017, "chain-8-262144.txt": 0.03, "wavefront-16-16384.txt": 0.07,
}

func TestProgramsTakeWhatSimGridSays(t *testing.T) {
	table, err := os.ReadFile("testdata/smpi/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		cells := strings.Split(row, "\t")
		want, err := strconv.ParseFloat(cells[3], 64)
		if err != nil {
			t.Fatal(err)
		}
		tr := converted(t, "testdata/smpi/"+cells[0])
		r, short := run(t, likeSMPI, tr), run(t, likeSMPI+noLatency, tr)
		got := r.Summary.Makespan
		t.Logf("%-28s %9.1f us, SimGrid %9.1f: %+.1f%% (%+.1f%% without latency)",
			cells[0], float64(got)/float64(us), want, 100*excess(got, want), 100*excess(short.Summary.Makespan, want))
		// SimGrid charges nothing for handshakes. If they are the whole difference, its time lies between ours
		// with and without latency. Their share is greatest for messages just above the eager limit.
		const rounding = 0.001
		isBetween := excess(short.Summary.Makespan, want) < rounding && excess(got, want) > -rounding
		tolerance := cmp.Or(manyHandshakes[cells[0]], 0.012)
		if !isBetween || excess(got, want) > tolerance || r.Protocols[0].BufferedSends > 0 {
			t.Errorf("%s takes %v with %+v, and %v us in SimGrid", cells[0], got, r.Protocols[0], want)
		}
	}
}

// The figures are SMPI's on the same wire, with --cfg=smpi/coll-selector:ompi, for 1 MiB on 128 ranks.
func TestRabenseifnersAllreduceTakesWhatSimGridSays(t *testing.T) {
	const leaves = "topology.kind=leaf-spine topology.leaves=8 topology.hosts_per_leaf=16 topology.spines="
	tr := trace(t, 128, collectiveLines(0, vef.Allreduce, 128, 0, 1<<20))
	for _, c := range []struct {
		fabric string
		wantUS float64
		// mostExcess bounds what the handshakes of the 14 steps add, which SimGrid does not charge for.
		mostExcess float64
	}{
		{leaves + "16", 174, 0.095}, {leaves + "8", 183, 0.085}, {leaves + "4", 201, 0.075},
		{"host.slots=32 job.0.placement=packed", 293, 0.025}, {"host.slots=32 job.0.placement=spread", 4096, 0.005},
	} {
		settings := likeSMPI + "replay.compute_scale=0 collectives.allreduce=rabenseifner " + c.fabric
		got, eager := run(t, settings, tr).Summary.Makespan, run(t, settings+" replay.eager_limit=none", tr).Summary.Makespan
		t.Logf("%s: %v, %+.1f%% (%v, %+.1f%% without handshakes)", c.fabric, got, 100*excess(got, c.wantUS), eager, 100*excess(eager, c.wantUS))
		if over := excess(got, c.wantUS); over < 0 || over > c.mostExcess || math.Abs(excess(eager, c.wantUS)) > 0.012 {
			t.Errorf("%s: it takes %v, %v without handshakes, and %v us in SimGrid", c.fabric, got, eager, c.wantUS)
		}
	}
}
