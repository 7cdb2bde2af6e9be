package analysis

import (
	"math"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// servers is testrun.Simple with servers of 2 GPUs, between which a lone message takes 500 ns and 0.1 ns a byte.
const servers = testrun.Simple + "server.gpus=2 scale_up.rate=80Gbps scale_up.latency=500ns job.0.library=none "

func TestMessagesWithinADomainAreToldFromThoseOfTheFabric(t *testing.T) {
	// 15 kB go from host 0 to its neighbour in 2 us, and then 5.8 kB from there to the other server in 6 us.
	trace := testrun.Trace(3, "0 0 1 15000 0 1000 -1", "1 1 2 5800 2 0 0")
	r := must(Open(testrun.Record(t, trace, servers)))
	s, e := must(r.Statistics(t.Context(), 0)), must(r.Explain(t.Context(), 0, 0))
	if want := 8 * 5800 / 9e-6; *s.ScaleUpShare != 15000.0/20800 || math.Abs(*s.ReceiverThroughput/want-1) > 1e-12 || *s.Fairness != 1 {
		t.Errorf("the share is %v, a receiver's throughput %v and the fairness %v", *s.ScaleUpShare, *s.ReceiverThroughput, *s.Fairness)
	}
	const finding = "Messages within scale-up domains, which cross no port of the fabric, take 25.0% of it."
	if e.CriticalPath.ScaleUp != 2*unit.Microsecond || !strings.Contains(e.Findings[0], finding) {
		t.Errorf("got %v and %q", e.CriticalPath.ScaleUp, e.Findings)
	}
}

func TestAFabricCannotHelpAJobInOneDomain(t *testing.T) {
	trace := testrun.Trace(2, "0 0 1 15000 0 1000 -1", "1 1 1 0 2 1000 0")
	for hosts, want := range map[string]bool{"2,3": true, "1,2": false} {
		r := must(Open(testrun.Record(t, trace, servers+"job.0.hosts="+hosts)))
		for _, text := range []string{must(r.Statistics(t.Context(), 0)).String(), must(r.Explain(t.Context(), 0, 0)).Findings[0]} {
			if strings.Contains(text, "share one scale-up domain") != want {
				t.Errorf("on hosts %s:\n%s", hosts, text)
			}
		}
	}
}
