package engine

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file notes, while a period is being looked for, what two pictures cannot show of the time between them.

// A vote is a packet's part in the blameTally of its message, noted so that it can be repeated.
type vote struct {
	tally  *blameTally
	blame  blame
	wait   float32
	before blameTally // scratch for repeatVotes
}

// countBlame adds the vote of a packet that blames some port to its message.
func (s *shard) countBlame(p *packet) {
	p.message.blameTally.add(p.blame, p.worstWait)
	if s.isWatched {
		s.votes = append(s.votes, vote{tally: &p.message.blameTally, blame: p.blame, wait: p.worstWait})
	}
}

// repeatVotes adds the votes of a period so many times more. It goes vote by vote, since the sums of floats depend on
// their order, but stops once those have grown too large for a period to change them.
func repeatVotes(votes []vote, periods int64) {
	for hasChanged := true; hasChanged && periods > 0; periods-- {
		for i := range votes {
			votes[i].before = *votes[i].tally
		}
		for i := range votes {
			votes[i].tally.add(votes[i].blame, votes[i].wait)
		}
		hasChanged = slices.ContainsFunc(votes, func(v vote) bool { return *v.tally != v.before })
	}
}

// countIdleDraws is called after an output-queued switch has admitted its tiedArrivals in a random order. It counts the
// draws for that order if every order gives the same: the packets take different outputs, and none of them comes near
// a limit that depends on the shared buffer.
func (s *shard) countIdleDraws(u *node, freeBefore unit.Size) {
	for i := range s.tiedArrivals {
		e := &s.tiedArrivals[i]
		out := s.nextOutput(e.Cargo)
		for k := range i {
			if s.nextOutput(s.tiedArrivals[k].Cargo) == out {
				return
			}
		}
		if u.buffer.free == freeBefore {
			continue
		}
		rules := u.buffer.rules
		if s.flowControl == pfc {
			in := &u.buffer.inputs[e.Port()*s.lanes+e.Lane()]
			if in.paused || in.held > rules.pauseThreshold(&u.buffer) {
				return
			}
		} else if u.ports[out].queued > rules.dynamicLimit(u.buffer.free) && rules.alpha != config.Off {
			return
		}
	}
	s.idleDraws += uint64(len(s.tiedArrivals) - 1)
}
