package otf2

import (
	"math/bits"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// Score-P logs a collective's block times the number of ranks, or times one less if the call has MPI_IN_PLACE, and
// does not say which. Often only one of the two readings is possible. If both are, the program's other calls of the
// operation and the roundness of the sizes decide.

// totals is what one rank's event says of a collective.
type totals struct {
	operation      operation
	ranks, rank    int64
	sent, received int64
}

func totalsOf(o operation, c *lower.Call) totals {
	return totals{o, int64(len(c.Comm.Ranks)), int64(c.Rank), c.Bytes, c.RecvBytes}
}

// impossible is a reading that the totals rule out.
const impossible = -1

func divide(total, blocks int64) int64 {
	if blocks == 0 || total%blocks != 0 {
		return impossible
	}
	return total / blocks
}

// isWhole reports whether a block can hold elements of 4 or 8 bytes. Reductions of smaller ones are rare enough
// to be ruled out.
func isWhole(bytes int64) bool { return bytes%4 == 0 }

// candidateBlocks returns the rank's block size under each reading: separate buffers, and MPI_IN_PLACE. One of the
// two may be impossible.
func (w tracer) candidateBlocks(t totals) (separate, inPlace int64) {
	total, blocks, fewer := t.sent, t.ranks, t.ranks-1
	switch t.operation {
	case reduceScatter, reduceScatterBlock:
		total = t.received
	case scan:
		total, blocks = t.sent+t.received, t.ranks+1
	}
	separate, inPlace = divide(total, blocks), divide(total, fewer)
	if t.operation == scan { // which receives from the ranks before it
		if separate*(t.rank+1) != t.received {
			separate = impossible
		}
		if inPlace*t.rank != t.received {
			inPlace = impossible
		}
	}
	switch {
	case total == 0, inPlace < 0, w.allreduceKeepsRanks && t.operation == allreduce && separate >= 0:
		return total / blocks, impossible
	case separate < 0, !t.operation.reduces():
	case !isWhole(separate) && isWhole(inPlace):
		separate = impossible
	case isWhole(separate) && !isWhole(inPlace):
		inPlace = impossible
	}
	return separate, inPlace
}

type evidenceKey struct {
	comm      *lower.Comm
	operation operation
}

// A inPlaceEvidence is what all calls of one operation on one communicator show of MPI_IN_PLACE.
type inPlaceEvidence struct {
	separate, inPlace bool  // some call can only have separate buffers; some call can only be in place
	ambiguous         int64 // calls that can be read both ways

	// digest is a hash of a rank's totals, on the side that is the same for all ranks if buffers are separate.
	digest     uint64
	uneven     bool  // the ranks' digests differ
	asymmetric bool  // some call sends more or less than it receives
	balance    int64 // all that is sent, less all that is received
}

// observe adds a collective without a root to the evidence for its operation and communicator. It counts a caveat if
// the call's blocks have to be guessed.
func (r *reader) observe(o operation, c *lower.Call) {
	t := totalsOf(o, c)
	switch {
	case c.Op == lower.AlltoallvTotals:
		r.caveats[fittedBlocks]++
	case r.ezTrace && (o == reduceScatter || o == allgatherv && t.sent == 0 && t.received > 0):
		r.caveats[evenBlocks]++
		return
	case r.ezTrace, o == barrier, o == exscan:
		return
	}
	h := r.evidence[evidenceKey{c.Comm, o}]
	if h == nil {
		h = &inPlaceEvidence{}
		r.evidence[evidenceKey{c.Comm, o}] = h
	}
	common := uint64(t.received)
	if o == reduceScatter {
		common = uint64(t.sent)
	}
	const scramble = 0x9e3779b97f4a7c15 // the sum ignores the order, in which non-blocking calls may differ
	h.digest += bits.RotateLeft64(common*scramble, 32) * scramble
	h.asymmetric, h.balance = h.asymmetric || t.sent != t.received, h.balance+t.sent-t.received
	switch separate, inPlace := r.candidateBlocks(t); {
	case separate == 0:
	case inPlace < 0:
		h.separate = true
	case separate < 0:
		h.inPlace = true
	case c.Op != lower.AlltoallvTotals:
		h.ambiguous++
	}
}

// merge adds another rank's evidence.
func (h *inPlaceEvidence) merge(other *inPlaceEvidence) {
	h.separate, h.inPlace = h.separate || other.separate, h.inPlace || other.inPlace
	h.ambiguous += other.ambiguous
	h.uneven, h.asymmetric = h.uneven || other.uneven || h.digest != other.digest, h.asymmetric || other.asymmetric
	h.balance += other.balance
}

// verdict says whether the calls are in place. It is known if they all point one way, and certain if the evidence
// comes from the other ranks of the very calls that are in doubt.
func (h *inPlaceEvidence) verdict(o operation) (inPlace, known, certain bool) {
	separate, inPlace := h.separate, h.inPlace
	certain = o == scan
	if (o == allgatherv || o == reduceScatter) && h.asymmetric {
		// With separate buffers every rank logs the sum of all blocks. In place, each leaves out its own.
		differs := h.uneven || h.balance != 0
		separate, inPlace, certain = separate || !differs, inPlace || differs, true
	}
	known = separate != inPlace
	return inPlace, known, known && certain
}

// prefersInPlace chooses between two possible block sizes. A round size overrules the other calls only if it is
// large, since a small size is often round by chance.
func (h *inPlaceEvidence) prefersInPlace(o operation, separate, inPlace int64) bool {
	const large = 1024
	othersInPlace, known, certain := h.verdict(o)
	switch {
	case certain:
		return othersInPlace
	case known && (separate < large || isRound(separate) == isRound(inPlace)):
		return othersInPlace
	case isWhole(separate) != isWhole(inPlace):
		return isWhole(inPlace)
	}
	return isRound(inPlace) && !isRound(separate)
}

// isRound reports whether a block is a power of two, or a power of ten of elements of 1, 2, 4, 8 or 16 bytes.
func isRound(bytes int64) bool {
	if bytes&(bytes-1) == 0 {
		return true
	}
	for bytes%10 == 0 {
		bytes /= 10
	}
	return bytes <= 16 && bytes&(bytes-1) == 0
}
