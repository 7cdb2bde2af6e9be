package lower

import "math"

// collectiveTag marks the messages of an expanded collective. No MPI tag, nor
// any 32-bit number, equals it, and it never has a surplus for a wildcard to take.
const collectiveTag = math.MinInt64

// An expansion is what is left of a rank's part in a collective that VEF cannot hold.
type expansion struct {
	comm  *Comm
	steps []step
}

// A step sends to a rank of the communicator, or receives from it.
type step struct {
	peer  int
	bytes int64 // receiving if it is a receive
}

const receiving = -1

// takeStep carries out the next step of a rank's expansion.
func (l *lowering) takeStep(r *rank) error {
	e := &r.expansion
	next := e.steps[0]
	e.steps = e.steps[1:]
	const request = math.MinInt64 // waited for at once, so one will do
	c := Call{Comm: e.comm, Peer: e.comm.Ranks[next.peer], Tag: collectiveTag, Bytes: next.bytes, Request: request, Blocking: true}
	if next.bytes != receiving {
		return l.send(r, &c)
	}
	if err := l.post(r, &c); err != nil {
		return err
	}
	return l.wait(r, request)
}

// scanSteps is recursive doubling.
func scanSteps(rank, ranks int, bytes int64) (steps []step) {
	for distance := 1; distance < ranks; distance *= 2 {
		if rank+distance < ranks {
			steps = append(steps, step{rank + distance, bytes})
		}
		if rank >= distance {
			steps = append(steps, step{rank - distance, receiving})
		}
	}
	return steps
}

// directSteps sends every block that is not empty straight to its rank.
// receives holds the bytes by receiver and then sender.
func directSteps(rank int, receives [][]int64) (steps []step) {
	n := len(receives)
	for distance := 1; distance < n; distance++ {
		if to := (rank + distance) % n; receives[to][rank] > 0 {
			steps = append(steps, step{to, receives[to][rank]})
		}
	}
	for distance := 1; distance < n; distance++ {
		if from := (rank - distance + n) % n; receives[rank][from] > 0 {
			steps = append(steps, step{from, receiving})
		}
	}
	return steps
}
