package otf2

import (
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/waitinfer"
)

// A caveat is a kind of guess or gap that the user is told of.
type caveat int

const (
	unmappedRanks caveat = iota
	pauses
	lostExits
	inferredReceives
	guessedSends
	nullReceives
	matchedReceives
	unfinishedReceives
	mixedModes
	fittedBlocks
	evenBlocks
	unevenNeighbors
	guessedInPlace
	threadedRanks
	caveatKinds
)

var caveatTexts = [caveatKinds]string{
	unmappedRanks: "ranks without the .def file beside their events, in which Score-P maps their communicators " +
		"and clock, so peers may be wrong",
	pauses: "times that measurement was switched off, during which any MPI calls are missing",
	lostExits: "regions that were left while measurement was off, so that they seem to enclose all that follows " +
		"(switch it off and on within one region)",
	inferredReceives: "non-blocking receives that EZTrace left incomplete, which are inferred from the sends",
	guessedSends:     waitinfer.GuessedSendsWarning,
	nullReceives: "non-blocking receives taken to be cancelled or from MPI_PROC_NULL, " +
		"since their rank is sent fewer messages",
	matchedReceives: "calls of MPI_Mrecv or MPI_Imrecv, which log no message " +
		"and are given one that no other receive needs",
	unfinishedReceives: "non-blocking receives left out, since they never complete",
	mixedModes: "persistent sends taken to be in standard mode, since their rank defines some of several modes " +
		"and OTF2 does not say which is started",
	fittedBlocks: "calls of MPI_Alltoallv or MPI_Alltoallw whose blocks are fitted to each rank's " +
		"sent and received totals, since OTF2 holds only those",
	evenBlocks: "calls of MPI_Reduce_scatter, or of MPI_Allgatherv in place, whose blocks are taken to be equal, " +
		"since EZTrace logs only their sum",
	unevenNeighbors: "calls of MPI_Neighbor_alltoallv or _alltoallw whose blocks are taken to be equal, " +
		"since OTF2 holds only their sum",
	guessedInPlace: "collective calls whose size is guessed, since Score-P's total fits both with and without " +
		"MPI_IN_PLACE (on N ranks the two differ by a factor of N/(N-1))",
	threadedRanks: "ranks on which several threads called MPI, " +
		"whose calls become one sequence in the order of their times",
}

// findings are what reading some ranks has shown, besides their calls.
type findings struct {
	caveats     [caveatKinds]int64
	evidence    map[evidenceKey]*inPlaceEvidence
	collectives int64
	called      bool // some MPI call was made
	marked      bool // some region of the program's own was entered or left
	lostSends   bool // some call that may send was skipped
}

func (f *findings) merge(other *findings) {
	for kind, count := range other.caveats {
		f.caveats[kind] += count
	}
	for key, h := range other.evidence {
		if f.evidence[key] == nil {
			f.evidence[key] = h
		} else {
			f.evidence[key].merge(h)
		}
	}
	f.collectives += other.collectives
	f.called, f.lostSends = f.called || other.called, f.lostSends || other.lostSends
	f.marked = f.marked || other.marked
}

func (a *archive) warn(f *findings) {
	for key, h := range f.evidence {
		if _, _, certain := h.verdict(key.operation); !certain {
			f.caveats[guessedInPlace] += h.ambiguous
		}
	}
	for kind, text := range caveatTexts {
		a.in.WarnCount(f.caveats[kind], text)
	}
	switch {
	case a.ezTrace:
		a.warnOfUnloggedCalls()
	case f.collectives > 0 && !a.scoreP:
		a.in.Warnf("the archive was written by %s, whose sizes of collectives are taken to mean what Score-P's do",
			input.Quote(a.creator))
	}
}
