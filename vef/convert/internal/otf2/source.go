package otf2

import (
	"cmp"

	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A source completes the spool's calls, as they are read, with what is known only once all ranks are in it.
type source struct {
	*callspool.Spool
	tracer
	*findings
	run lower.Run
}

func (s *source) Run() lower.Run { return s.run }

func (s *source) HasRegions() bool { return s.marked }

func (s *source) Read(rank int) lower.Reader { return &sourceReader{s.Spool.Read(rank), s} }

type sourceReader struct {
	lower.Reader
	source *source
}

func (r *sourceReader) Next() (*lower.Call, error) {
	c, err := r.Reader.Next()
	switch {
	case err != nil:
	case c.Kind == lower.Collective && c.Aside == "" && c.Skipped == "":
		r.source.size(c)
	case c.Kind == lower.Post && r.source.lostSends: // so a receive without a message is no sign of damage
		c.Blocking = false
	}
	return c, err
}

// size replaces the totals from a collective's event with the sizes that [lower.Op] defines.
func (s *source) size(c *lower.Call) {
	o := operationNamed[c.Name]
	t := totalsOf(o, c)
	c.RecvBytes = 0
	if s.ezTrace {
		c.Bytes = s.ezTraceBlock(t, c)
	} else {
		c.Bytes = s.scorePBlock(t, c)
	}
	switch {
	case c.Op == lower.AlltoallvTotals && s.ezTrace:
		c.RecvBytes = t.received
	case c.Op == lower.AlltoallvTotals:
		c.RecvBytes = t.received + c.Bytes - t.sent
	case o == scatterv:
		c.RecvBytes = t.sent
	case o == scatter:
		c.RecvBytes = min(c.Bytes, maxBytes/t.ranks) * t.ranks
	}
}

// maxBytes is above what the lowering accepts, and keeps products from overflowing.
const maxBytes = 1 << 61

// scorePBlock returns the lowering's Bytes. Score-P counts a block once for every rank that it goes to or
// comes from, the caller included unless the call is in place.
func (s *source) scorePBlock(t totals, c *lower.Call) int64 {
	others := max(t.ranks-1, 1)
	switch t.operation {
	case barrier:
		return 0
	case bcast, scatterv:
		return t.received
	case gatherv:
		return t.sent
	case scatter:
		return cmp.Or(t.received, t.sent/others)
	case gather, reduce:
		return cmp.Or(t.sent, t.received/others)
	case exscan:
		return (t.sent + t.received) / others
	}
	h := s.evidence[evidenceKey{c.Comm, t.operation}]
	separate, inPlace := s.candidateBlocks(t)
	isInPlace := separate < 0 || inPlace >= 0 && h.prefersInPlace(t.operation, separate, inPlace)
	switch {
	case c.Op != lower.AlltoallvTotals && isInPlace:
		return inPlace
	case c.Op != lower.AlltoallvTotals:
		return separate
	case isInPlace && !h.asymmetric && !h.uneven: // an alltoall in all but name
		return min(t.sent+inPlace, maxBytes)
	}
	return t.sent
}

// ezTraceBlock returns the lowering's Bytes. EZTrace logs the call's arguments, of which MPI_IN_PLACE and the ranks
// other than the root leave some unused.
func (s *source) ezTraceBlock(t totals, c *lower.Call) int64 {
	isRoot := c.Rank == c.Root
	switch o := t.operation; {
	case o == barrier:
		return 0
	case o == scatter && isRoot:
		return t.sent
	case o == gather && isRoot, o == scatter, o == scatterv, o == allgather, o == alltoall:
		return t.received
	case o == allgatherv:
		return cmp.Or(t.sent, t.received/t.ranks)
	case o == reduceScatter:
		return t.sent / t.ranks
	case c.Op == lower.AlltoallvTotals && s.evidence[evidenceKey{c.Comm, o}].balance != 0:
		// More arrives than is sent, so the call is in place.
		return cmp.Or(t.sent, t.received)
	}
	return t.sent
}
