package engine

import (
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file lets the owner of the programs act on all hosts at once, which a program itself cannot.

// A Supervisor takes steps between windows, while no Program runs, and so may read and change the state of them all.
//
// Where the windows end depends on the threads. So that the results do not, the time of a step must follow from
// simulated times alone, and lie at least [Network.ReactionTime] after whatever a program did to cause it.
type Supervisor interface {
	// NextStep returns the time of the next step, if one is planned. It is called after every window.
	NextStep() (at unit.Time, planned bool)
	// Step is called at that time, before any event of the same instant. It reports whether the run ends there.
	Step(now unit.Time) (stop bool)
}

// Supervise gives the run a Supervisor. Call it before [Network.Run].
func (n *Network) Supervise(s Supervisor) { n.supervisor = s }

// ReactionTime returns the length of a window, which is how far one host may be ahead of another.
func (n *Network) ReactionTime() unit.Time { return min(n.links.lookahead, longestWindow) }

// nextSupervision returns the time of the supervisor's next step, or sim.Never.
func (n *Network) nextSupervision() unit.Time {
	if n.supervisor != nil {
		if at, planned := n.supervisor.NextStep(); planned {
			return min(at, unit.MaxTime)
		}
	}
	return sim.Never
}

// Wake has [Program.Wake] called for a host's slot. It may be called only in a [Supervisor]'s step, with that step's
// time.
func (n *Network) Wake(host, slot int, now unit.Time) {
	u := &n.nodes[host]
	u.shard.pending++
	u.post(now, hostTimerEvent, int(programOwner), slotTimer, uint64(slot))
}

// Undeliverable returns the messages that cannot arrive because their flows have given up at transport.retries, or
// because they have lost a packet in a fabric without recovery. They are in no particular order, and a message with
// stripes may be there more than once. It may be called only in a [Supervisor]'s step, or after the run.
func (n *Network) Undeliverable() (messages []*model.Delivery) {
	for _, s := range n.shards {
		for _, m := range s.damaged {
			messages = append(messages, &m.Delivery)
		}
		for _, f := range s.failedFlows {
			for m := f.oldest; m != nil; m = m.nextInFlow {
				if m.Finish < 0 {
					messages = append(messages, &m.Delivery)
				}
			}
		}
	}
	return messages
}
