package collective

import (
	"fmt"
	"math/bits"
	"testing"

	"github.com/vefkit/vefkit/vef"
)

// An exchange is what all ranks did in one collective.
type exchange struct {
	sent, received []int64  // bytes, by rank
	heard          []uint64 // by rank: the ranks whose data can have reached it
	rounds         int      // the longest chain of messages
}

// play runs every rank's schedule, round by round.
func play(t *testing.T, op vef.Op, algorithm string, call vef.Call) exchange {
	t.Helper()
	n := len(call.Tasks)
	e := exchange{sent: make([]int64, n), received: make([]int64, n), heard: make([]uint64, n)}
	type round struct {
		sends    []Send
		receives int
	}
	rounds, last := make([]map[int]round, n), -1
	for rank := range n {
		var s Schedule
		call.Rank, rounds[rank], e.heard[rank] = rank, map[int]round{}, 1<<rank
		for s.Start(op, Algorithm{algorithm}, call, nil); s.Next() == Ready; s.pending = 0 {
			rounds[rank][s.tag-1], last = round{append([]Send(nil), s.Sends...), s.receives}, max(last, s.tag-1)
		}
	}
	for number := range last + 1 {
		before, arrivals := append([]uint64(nil), e.heard...), make([]int, n)
		for rank := range n {
			for _, send := range rounds[rank][number].sends {
				if send.To == rank || send.Bytes < 0 {
					t.Fatalf("rank %d sends %+v", rank, send)
				}
				e.sent[rank] += send.Bytes
				e.received[send.To] += send.Bytes
				e.heard[send.To] |= before[rank]
				arrivals[send.To]++
			}
		}
		active := 0
		for rank, got := range arrivals {
			if active = max(active, min(got, 1)); got != rounds[rank][number].receives {
				t.Fatalf("round %d: rank %d gets %d messages and waits for %d", number, rank, got, rounds[rank][number].receives)
			}
		}
		e.rounds += active
	}
	return e
}

func sum(values []int64) (total int64) {
	for _, v := range values {
		total += v
	}
	return total
}

func eachAlgorithm(t *testing.T, check func(t *testing.T, op vef.Op, name string, call vef.Call)) {
	for op, byName := range algorithms {
		for name := range byName {
			for n := 1; n <= 17; n++ {
				roots := 1
				if vef.Op(op).HasRoot() {
					roots = n
				}
				t.Run(fmt.Sprint(vef.Op(op), "/", name, "/", n), func(t *testing.T) {
					for root := range roots {
						check(t, vef.Op(op), name, vef.Call{Tasks: make([]int, n), Root: root})
					}
				})
			}
		}
	}
}

func TestDataReachesEveryRankThatNeedsIt(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, op vef.Op, name string, call vef.Call) {
		call.Bytes = 1001
		all := uint64(1)<<len(call.Tasks) - 1
		for rank, heard := range play(t, op, name, call).heard {
			want := all
			if op == vef.Broadcast || op == vef.Scatter {
				want = 1 << call.Root
			} else if op.HasRoot() && rank != call.Root {
				want = 0
			}
			if heard&want != want {
				t.Errorf("root %d: rank %d hears from %b", call.Root, rank, heard)
			}
		}
	})
}

// The costs are the textbook's, with n ranks of which p, the largest power of
// two, form the core.
func TestBytesAndRoundsMatchTheFormulas(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, op vef.Op, name string, call vef.Call) {
		n := int64(len(call.Tasks))
		log, ceilLog := int64(bits.Len64(uint64(n))-1), int64(bits.Len64(uint64(n-1)))
		p, x := int64(1)<<log, 16*n*max(n-1, 1)
		outer, fold := n-p, min(n-p, 1)
		var ones int64 // hops of all ranks in a binomial tree
		for rank := range n {
			ones += int64(bits.OnesCount64(uint64(rank)))
		}
		if op == vef.Barrier {
			x = 0
		}
		want := map[string][2]int64{
			"broadcast linear":             {(n - 1) * x, 1},
			"broadcast binomial":           {(n - 1) * x, ceilLog},
			"broadcast ring":               {ones*x/n + (n-1)*x, ceilLog + n - 1},
			"reduce linear":                {(n - 1) * x, 1},
			"reduce binomial":              {(n - 1) * x, ceilLog},
			"reduce rabenseifner":          {outer*x + (p-1)*x + log*x/2, fold + 2*log},
			"allreduce linear":             {2 * (n - 1) * x, 2},
			"allreduce binomial":           {2 * (n - 1) * x, 2 * ceilLog},
			"allreduce recursive-doubling": {2*outer*x + p*log*x, 2*fold + log},
			"allreduce ring":               {2 * (n - 1) * x, 2 * (n - 1)},
			"allreduce rabenseifner":       {2 * (n - 1) * x, 2*fold + 2*log},
			"gather linear":                {(n - 1) * x, 1},
			"gather binomial":              {ones * x, ceilLog},
			"scatter linear":               {(n - 1) * x, 1},
			"scatter binomial":             {ones * x, ceilLog},
			"allgather linear":             {n * (n - 1) * x, 1},
			"allgather recursive-doubling": {n * (n - 1) * x, 2*fold + log},
			"allgather ring":               {n * (n - 1) * x, n - 1},
			"allgather bruck":              {n * (n - 1) * x, ceilLog},
			"barrier linear":               {0, 2},
			"barrier binomial":             {0, 2 * ceilLog},
			"barrier recursive-doubling":   {0, 2*fold + log},
			"barrier dissemination":        {0, ceilLog},
			"alltoall linear":              {n * x, 1},
			"alltoall pairwise":            {n * x, n - 1},
			"alltoall bruck":               {n * ones * x / max(n-1, 1), ceilLog},
		}[op.String()+" "+name]
		if n == 1 {
			want = [2]int64{}
		}
		call.Bytes = x
		e := play(t, op, name, call)
		if got := [2]int64{sum(e.sent), int64(e.rounds)}; got != want {
			t.Errorf("root %d: bytes and rounds %v, want %v", call.Root, got, want)
		}
	})
}

func TestUnevenSharesArriveWhole(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, op vef.Op, name string, call vef.Call) {
		n := len(call.Tasks)
		for rank := range n {
			call.Shares = append(call.Shares, int64(rank*rank%7*(n-1)*100))
		}
		e, total := play(t, op, name, call), sum(call.Shares)
		for rank, share := range call.Shares {
			net, want := e.received[rank]-e.sent[rank], share
			if rank == call.Root {
				want = share - total
			}
			switch op {
			case vef.Gather:
				want = -want
			case vef.Scatter:
			case vef.Allgather:
				net, want = e.received[rank], total-share
			case vef.Alltoall:
				want = (total-share)/int64(max(n-1, 1)) - share
			default:
				return
			}
			if net != want {
				t.Errorf("root %d: rank %d gains %d bytes, want %d", call.Root, rank, net, want)
			}
		}
	})
}

func TestDefaultIsAnAlgorithmOfItsOperation(t *testing.T) {
	for op := range algorithms {
		for bytes := int64(1); bytes < 1<<40; bytes *= 2 {
			for _, n := range []int{1, 4, 64} {
				if name := bySize(vef.Op(op), &vef.Call{Tasks: make([]int, n), Bytes: bytes}); algorithms[op][name] == nil {
					t.Errorf("%v of %d bytes on %d ranks: %s", vef.Op(op), bytes, n, name)
				}
			}
		}
	}
}
