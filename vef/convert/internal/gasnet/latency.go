package gasnet

import (
	"cmp"
	"time"

	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// No line marks the end of a blocking call, so the gap up to the next line is the recording network's time
// and the program's computation together. The shortest such gap has the least computation in it, and is
// taken for the latency.

// maxLatencyNS is above the round trip of a small message within any cluster, even over UDP. A shortest gap
// that is longer is mostly computation.
const maxLatencyNS = 250_000

// A latencyEstimate collects the gaps after blocking calls.
type latencyEstimate struct {
	calls, gapsNS int64 // of the program's blocking calls
	// These are the shortest gaps, or 0 if there is none. The UPC runtime's own transfers count too,
	// which bounds the estimate for a program that computes after every one of its own.
	transferNS, otherNS int64
}

// updateShortest lowers *shortest to gapNS if that is shorter. A gap of 0 is below the clock's resolution, and counts
// as 1 ns.
func updateShortest(shortest *int64, gapNS int64) {
	if *shortest == 0 || gapNS < *shortest {
		*shortest = max(gapNS, 1)
	}
}

func (e *latencyEstimate) add(after blocking, gapNS int64) {
	e.calls++
	e.gapsNS += gapNS
	if after == inTransfer {
		updateShortest(&e.transferNS, gapNS)
	} else {
		updateShortest(&e.otherNS, gapNS)
	}
}

// chooseLatency returns the latency to subtract from each gap. It warns if that is an estimate, or if no estimate is
// plausible and the gaps matter.
func (t *trace) chooseLatency() (ps int64) {
	e := &t.latency
	if t.LatencyPS > 0 || t.KeepLatency || e.gapsNS == 0 {
		return t.LatencyPS
	}
	const clockTickNS = 1000
	ns := cmp.Or(e.transferNS, e.otherNS)
	share := 100 * float64(e.gapsNS) / float64(t.computeNS)
	if clockTickNS <= ns && ns <= maxLatencyNS {
		t.in.Warnf("the recording network's latency is taken to be %v, the shortest time after a blocking call, "+
			"and is taken off the computation after each call whose end is not marked (%d in all, followed by "+
			"%.0f%% of it): --recorded-latency sets another, and 0 leaves it in", time.Duration(ns), e.calls, share)
		return ns * 1000
	}
	if ns > maxLatencyNS && share > 10 {
		t.in.Warnf("%.0f%% of the computation follows blocking calls whose end is not marked, "+
			"and includes the recording network's latency; the shortest time after one, %v, "+
			"is too long to be that, so give it as --recorded-latency", share, time.Duration(ns))
	}
	return 0
}

// A shortenedSpool takes the latency off as the calls are read, since it is known only once all are in the spool.
// The times that include it are those of Elapsed calls marked Blocking.
type shortenedSpool struct {
	*callspool.Spool
	latencyPS int64
}

func (s shortenedSpool) Read(rank int) lower.Reader {
	return &shortenedReader{s.Spool.Read(rank), s.latencyPS}
}

type shortenedReader struct {
	lower.Reader
	latencyPS int64
}

func (r *shortenedReader) Next() (*lower.Call, error) {
	c, err := r.Reader.Next()
	if err == nil && c.Kind == lower.Elapsed && c.Blocking {
		c.TimePS = max(c.TimePS-r.latencyPS, 0)
	}
	return c, err
}
