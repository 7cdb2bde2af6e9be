package analysis

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/analysis/record"
)

// In recordedPair, rank 0 computes for 3 us and sends a message that takes 1 us. Rank 1 waits for that, and computes for 2 us.
// On the one node where they were traced, the message took 3 us.
const recordedPair = `VEF3 2 2 1 0 0 0 1000
C0 0 1
0 0 1 800 4 3000 -1
1 1 1 0 2 2000 0
#@ annotations 2
#@ library mpi
#@ recorded 0 4000000 1000000
#@ recorded 1 8000000 6000000
#@ nodes 0*2
#@ end
`

func TestTheSummarySetsPredictedBesideRecorded(t *testing.T) {
	const (
		fabric = "topology.kind=single-switch link.rate=8Gbps link.delay=100ns switch.latency=0 packet.header=0 packet.mtu=1000 " +
			"host.intra_rate=8Gbps host.intra_latency=200ns job.0.library=none "
		compared  = "predicted     6 us against 8 us recorded (-25.0%); inside the library 2 us against 3.5 us\n"
		predicted = `"predicted_ps":6000000,"predicted_mpi_ps":2000000`
		scaled    = "recorded      8 us, inside the library 3.5 us; not compared, since its computation is scaled\n"
		note      = "t.vef was recorded on 1 node, and is laid out differently here: job.0.placement=recorded keeps its layout."
	)
	for _, c := range []struct {
		settings, line, json string
		hasNote              bool
	}{
		{"", compared, `"recorded_ps":8000000,"recorded_mpi_ps":3500000,"recorded_nodes":1,"layout_differs":true,"compute_scaled":false,` + predicted, true},
		{"job.0.placement=recorded job.0.start=1ms", compared, `"layout_differs":false,"compute_scaled":false,` + predicted, false},
		{"job.0.library=openmpi", "; inside MPI ", `"recorded_ps":8000000`, true},
		{"replay.compute_scale=0", scaled, `"compute_scaled":true,"predicted_ps":null,"predicted_mpi_ps":null`, true},
		{"host.type.0.hosts=1 host.type.0.speed=2", scaled, `"predicted_ps":null`, true},
		{"replay.until=5us", "not compared, since the job did not finish\n", `"compute_scaled":false,"predicted_ps":null`, true},
		{"job.0.role=idle", "of the time\ntraffic", `"recorded_ps":null`, false},
	} {
		dir := t.TempDir()
		fresh := must(record.Run(t.Context(), testrun.Replay(t, recordedPair, strings.Fields(fabric+c.settings)...), record.Options{Dir: dir}))
		reread := must(must(Open(dir)).Statistics(t.Context(), 0))
		for _, text := range []string{fresh.String(), reread.String()} {
			if !strings.Contains(text, c.line) || strings.Contains(strings.Join(strings.Fields(text), " "), note) != c.hasNote {
				t.Errorf("%s: got\n%s", c.settings, text)
			}
		}
		if got := string(must(json.Marshal(reread.Jobs))); !strings.Contains(got, c.json) {
			t.Errorf("%s: got %s\nwant %s", c.settings, got, c.json)
		}
	}
}

func TestARunWithoutARecordingMentionsNone(t *testing.T) {
	plain, _, _ := strings.Cut(recordedPair, "#@")
	fresh := must(record.Run(t.Context(), testrun.Replay(t, plain), record.Options{}))
	old := must(must(Open("testdata/schema-1")).Statistics(t.Context(), 0))
	if text := fresh.String() + old.String(); strings.Contains(text, "recorded") || fresh.Jobs[0].RecordedTime != nil || old.Jobs[0].Predicted != nil {
		t.Errorf("got\n%s", text)
	}
}
