package collective

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/vef"
)

func randomLayout(random *rand.Rand, ranks int) *Layout {
	hosts, hostOf := 1+random.IntN(ranks), make([]int, ranks)
	for rank := range hostOf {
		hostOf[rank] = 100 - random.IntN(hosts)
	}
	return NewLayout(hostOf)
}

// randomTrial has a random root and layout. Its blocks may be unequal, and then some are empty if mayBeEmpty.
func randomTrial(random *rand.Rand, library string, op vef.Op, name string, n int, mayBeEmpty bool) trial {
	size := func() int64 { return (1 + random.Int64N(1<<random.IntN(17))) << random.IntN(4) }
	block := func() int64 {
		if mayBeEmpty && random.IntN(3) == 0 {
			return 0
		}
		return size() * int64(n)
	}
	tr := newTrial(library, op, name, n, size())
	tr.layout = randomLayout(random, n)
	if op.HasRoot() {
		tr.call.Root = random.IntN(n)
	}
	switch op {
	case vef.Broadcast, vef.Reduce, vef.Allreduce:
		if name == segmentedRing {
			tr.call.Bytes *= 256
		}
	case vef.Barrier:
		tr.call.Bytes = 0
	case vef.Alltoallv:
		matrix := make([]int64, n*n)
		for i := range matrix {
			matrix[i] = block()
		}
		tr.block = func(from, to int) int64 { return matrix[from*n+to] }
	default:
		tr.call.Bytes *= int64(n)
		if random.IntN(2) == 0 {
			tr.setShares(func(int) int64 { return block() })
		}
	}
	return tr
}

// checkDataFlow demands a chain of messages to each rank from all ranks whose data it needs, and enough bytes.
func checkDataFlow(t *testing.T, tr trial, g *game) {
	t.Helper()
	all, root := uint64(1)<<len(g.players)-1, tr.call.Root
	for rank := range g.players {
		p, needs, least := &g.players[rank], all, tr.call.Bytes
		switch {
		case tr.op == vef.Broadcast && rank != root:
			needs = 1 << root
		case tr.op == vef.Scatter:
			needs = 1 << root
		case tr.op == vef.Broadcast, tr.op.HasRoot() && rank != root:
			continue
		}
		if p.heard&needs != needs {
			t.Fatalf("%+v: rank %d hears from %b", tr.call, rank, p.heard)
		}
		if tr.op <= vef.Allreduce && all > 1 && p.received < least {
			t.Fatalf("%+v: rank %d receives only %d bytes", tr.call, rank, p.received)
		}
	}
}

// The harness fails if a rank is left waiting, or if posts and messages do not match.
func TestEveryAlgorithmEndsInAnyOrderAndReachesAllWhoNeedIt(t *testing.T) {
	eachVariant(t, func(t *testing.T, library string, op vef.Op, name string) {
		random := rand.New(rand.NewPCG(1, uint64(op)))
		for _, n := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 21, 27, 34} {
			for _, eagerShare := range []float64{0, 0.5, 1} {
				tr := randomTrial(random, library, op, name, n, false)
				checkDataFlow(t, tr, tr.shuffled(t, random, eagerShare))
				tr = randomTrial(random, library, op, name, n, true)
				tr.shuffled(t, random, eagerShare)
			}
		}
	})
}

func TestEveryLibrarysOwnChoiceEndsAndReachesAllWhoNeedIt(t *testing.T) {
	for library := range libraries {
		random := rand.New(rand.NewPCG(2, 0))
		for op := range operations {
			t.Run(library+"/"+op.String(), func(t *testing.T) {
				for i := range 40 {
					tr := randomTrial(random, library, op, "", 1+i, false)
					checkDataFlow(t, tr, tr.shuffled(t, random, float64(i%3)/2))
				}
				tr := randomTrial(random, library, op, "", 70+random.IntN(100), true)
				tr.lockstep(t)
			})
		}
	}
}

// A rank may not pass on more of a broadcast than it has been given.
func TestSegmentsLeaveOnlyAfterTheyHaveCome(t *testing.T) {
	eachVariant(t, func(t *testing.T, library string, op vef.Op, name string) {
		if op != vef.Broadcast {
			return
		}
		tr := newTrial(library, op, name, 13, 400_008)
		g := tr.shuffled(t, rand.New(rand.NewPCG(3, 0)), 1)
		for rank := 1; rank < len(g.players); rank++ {
			given := map[int]int64{}
			for _, m := range g.players[rank].messages {
				given[m.To] += m.Bytes
				if given[m.To] > m.inHand {
					t.Fatalf("rank %d has sent %d bytes to %d, but received %d", rank, given[m.To], m.To, m.inHand)
				}
			}
		}
	})
}

// The costs are the textbook's, with n ranks of which p, the largest power of two, form the core.
// A message takes one round, and so a rank that sends in turn takes one for each.
func TestBytesAndRoundsMatchTheFormulas(t *testing.T) {
	eachVariant(t, func(t *testing.T, library string, op vef.Op, name string) {
		if library != "none" || name == twoLevel {
			return
		}
		for n := int64(2); n <= 17; n++ {
			x := 16 * n * (n - 1)
			switch {
			case op == vef.Barrier:
				x = 0
			case name == segmentedRing:
				x = 3 * n * mib
			case name == splitBinaryTree:
				x = 16 * kib
			case name == nonOverlapping || name == gatherBroadcast:
				x = 16 // so that its steps are binomial
			}
			wantBytes, wantRounds := formula(t, op.String()+" "+name, n, x)
			for root := range int(n) {
				tr := newTrial(library, op, name, int(n), x)
				if op.HasRoot() {
					tr.call.Root = root
				}
				g := tr.lockstep(t)
				if name == inOrderTree && root != int(n-1) {
					continue // the result then takes one more message
				}
				if g.bytes(anyPair) != wantBytes || wantRounds != noFormula && int64(g.rounds) != wantRounds {
					t.Fatalf("%d ranks, root %d: %d bytes in %d rounds, want %d in %d",
						n, root, g.bytes(anyPair), g.rounds, wantBytes, wantRounds)
				}
			}
		}
	})
}

const noFormula = -1

// formula returns the bytes of all ranks and the rounds, where x is Call.Bytes.
func formula(t *testing.T, algorithm string, n, x int64) (bytes, rounds int64) {
	log, ceilLog := int64(bits.Len64(uint64(n))-1), int64(bits.Len64(uint64(n-1)))
	p := int64(1) << log
	outer, fold := n-p, min(n-p, 1)
	// ones sums the ranks' depths in a binomial tree, and digits is the depth of the tree of radix 4.
	var ones, digits, moved int64
	for rank := range uint64(n) {
		ones += int64(bits.OnesCount64(rank))
		digits = max(digits, int64(bits.OnesCount64((rank|rank>>1)&0x5555)))
	}
	// moved counts the blocks that the last step of a butterfly sends: all but those that stay at their corner.
	for corner := range int(p) {
		if mirrored := int(bits.Reverse8(uint8(corner)) >> (8 - log)); mirrored != corner {
			moved++
		}
	}
	onlyIf := func(holds bool, rounds int64) int64 {
		if holds {
			return rounds
		}
		return noFormula
	}
	isFullTree := n&(n+1) == 0
	neighbourRounds := n / 2
	if n%2 == 1 {
		neighbourRounds = n - 1
	}
	cost, known := map[string][2]int64{
		"broadcast linear":            {(n - 1) * x, 1},
		"broadcast binomial":          {(n - 1) * x, ceilLog},
		"broadcast k-nomial":          {(n - 1) * x, digits},
		"broadcast binary-tree":       {(n - 1) * x, log},
		"broadcast split-binary-tree": {(n - 1) * x, onlyIf(isFullTree, 2*log+1)},
		"broadcast chain":             {(n - 1) * x, (n + 2) / 4},
		"broadcast pipeline":          {(n - 1) * x, n - 1},
		"broadcast ring":              {ones*x/n + (n-1)*x, ceilLog + n - 1},
		"broadcast scatter-allgather": {ones*x/n + (n-1)*x, onlyIf(n == p, 2*log)},

		"reduce linear":               {(n - 1) * x, 1},
		"reduce binomial":             {(n - 1) * x, ceilLog},
		"reduce binary-tree":          {(n - 1) * x, log},
		"reduce in-order-binary-tree": {(n - 1) * x, log},
		"reduce chain":                {(n - 1) * x, onlyIf(n <= 3, 1)},
		"reduce pipeline":             {(n - 1) * x, n - 1},
		"reduce rabenseifner":         {outer*x + (p-1)*x + log*x/2, fold + 2*log},

		"allreduce linear":             {2 * (n - 1) * x, 2},
		"allreduce binomial":           {2 * (n - 1) * x, 2 * ceilLog},
		"allreduce non-overlapping":    {2 * (n - 1) * x, 2 * ceilLog},
		"allreduce recursive-doubling": {2*outer*x + p*log*x, 2*fold + log},
		"allreduce in-network":         {n * x, 5},
		"allreduce ring":               {2 * (n - 1) * x, 2 * (n - 1)},
		"allreduce segmented-ring":     {2 * (n - 1) * x, (3 + 1) * (n - 1)},
		"allreduce rabenseifner":       {2 * (n - 1) * x, 2*fold + 2*log},

		"gather linear":              {(n - 1) * x, 1},
		"gather synchronous-linear":  {(n - 1) * x, 2*(n-1) + 1},
		"gather binomial":            {ones * x, ceilLog},
		"scatter linear":             {(n - 1) * x, 1},
		"scatter nonblocking-linear": {(n - 1) * x, 1},
		"scatter binomial":           {ones * x, ceilLog},

		"allgather linear":             {n * (n - 1) * x, 1},
		"allgather recursive-doubling": {n * (n - 1) * x, 2*fold + log},
		"allgather ring":               {n * (n - 1) * x, n - 1},
		"allgather bruck":              {n * (n - 1) * x, ceilLog},
		"allgather neighbour-exchange": {n * (n - 1) * x, neighbourRounds},
		"allgather gather-broadcast":   {ones*x + n*(n-1)*x, 2 * ceilLog},

		"barrier linear":             {0, 2},
		"barrier binomial":           {0, 2 * ceilLog},
		"barrier recursive-doubling": {0, 2*fold + log},
		"barrier in-network":         {0, 5},
		"barrier dissemination":      {0, ceilLog},

		"alltoall linear":           {n * x, 1},
		"alltoall windowed-linear":  {n * x, 1},
		"alltoall pairwise":         {n * x, n - 1},
		"alltoall bruck":            {n * ones * x / (n - 1), ceilLog},
		"alltoallv linear":          {n * x, 1},
		"alltoallv windowed-linear": {n * x, 1},
		"alltoallv pairwise":        {n * x, n - 1},

		"reduce_scatter linear":            {n * (n - 1) * x, 1},
		"reduce_scatter pairwise":          {n * (n - 1) * x, n - 1},
		"reduce_scatter ring":              {n * (n - 1) * x, n - 1},
		"reduce_scatter recursive-halving": {n*(n-1)*x + outer*x, 2*fold + log},
		"reduce_scatter butterfly":         {n*(n-1)*x + (outer+moved)*x, onlyIf(n == p, log+min(moved, 1))},
		"reduce_scatter non-overlapping":   {n*(n-1)*x + (n-1)*x, ceilLog + 1},
	}[algorithm]
	if !known {
		t.Fatal("there is no formula")
	}
	return cost[0], cost[1]
}

// In a pipeline of n ranks, the first segment takes n-1 rounds and each other segment one more.
func TestPipelinesOverlapTheirSegments(t *testing.T) {
	for _, op := range []vef.Op{vef.Broadcast, vef.Reduce} {
		tr := newTrial("openmpi", op, pipeline, 6, 10*64*kib)
		if got, want := tr.lockstep(t).rounds, 5+9; got != want {
			t.Errorf("%v takes %d rounds, want %d", op, got, want)
		}
	}
}

// These are the limits that each library's source puts on what a rank has open at once.
func TestLibrariesDifferInWhatTheyOverlap(t *testing.T) {
	for _, c := range []struct {
		library      string
		op           vef.Op
		name         string
		ranks, want  int
		sendsDoBlock bool
	}{
		{"openmpi", vef.Broadcast, binomial, 9, 3, false}, // ranks 1, 3 and 7: the root feeds four at once
		{"mpich", vef.Broadcast, binomial, 9, 4, true},
		{"openmpi", vef.Reduce, linear, 9, 8, true},
		{"openmpi", vef.Gather, linear, 9, 8, true},
		{"mpich", vef.Gather, linear, 9, 1, true},
		{"openmpi", vef.Scatter, linear, 9, 8, true},
		{"openmpi", vef.Scatter, nonblocking, 9, 1, false},
		{"openmpi", vef.Alltoall, linear, 200, 1, false},
		{"mpich", vef.Alltoall, windowed, 64, 2, false},
		{"mpich", vef.Alltoall, windowed, 65, 3, false},
		{"openmpi", vef.Allgather, ring, 5, 4, true},
		{"mpich", vef.Allgather, ring, 5, 4, false},
	} {
		tr := newTrial(c.library, c.op, c.name, c.ranks, 8000)
		g := tr.lockstep(t)
		sender := slices.IndexFunc(g.players, func(p player) bool { return len(p.messages) > 0 })
		if g.rounds != c.want || g.players[sender].messages[0].Blocking != c.sendsDoBlock {
			t.Errorf("%+v: %d rounds, and first %+v", c, g.rounds, g.players[sender].messages[0].Send)
		}
	}
}

func TestRabenseifnerSendsItsLargestPiecesToTheNearestRank(t *testing.T) {
	for library := range libraries {
		for op, want := range map[vef.Op]string{
			vef.Allreduce: " 1:4096 2:2048 4:1024 4:1024 2:2048 1:4096", vef.Reduce: " 1:4096 2:2048 4:1024",
		} {
			tr := newTrial(library, op, rabenseifner, 8, 8192)
			if got := tr.sendsOf(0); got != want {
				t.Errorf("%s, %v: rank 0 sends%s, want%s", library, op, got, want)
			}
		}
	}
}

func TestMPICHsOwnPartnersAndSizes(t *testing.T) {
	// For a power of two, rank 1 meets ranks 1 XOR 1, 1 XOR 2 and 1 XOR 3.
	tr := newTrial("mpich", vef.Alltoall, pairwise, 4, 30)
	if got, want := tr.sendsOf(1), " 3:10 2:10 1:10"; got != want {
		t.Errorf("pairwise: got%s, want%s", got, want)
	}
	// Of a folded pair, the even rank leaves an allreduce and the odd one a reduce.
	tr = newTrial("mpich", vef.Allreduce, rabenseifner, 5, 800)
	if got, want := tr.sendsOf(0), " 1:800"; got != want {
		t.Errorf("allreduce: got%s, want%s", got, want)
	}
	tr = newTrial("mpich", vef.Reduce, rabenseifner, 5, 800)
	if got, want := tr.sendsOf(1), " 4:800"; got != want {
		t.Errorf("reduce: got%s, want%s", got, want)
	}
	// Rank 0 passes on its own block, that of rank 3, which is empty, and that of rank 2.
	tr = newTrial("mpich", vef.Allgather, ring, 4, 0)
	tr.setShares(func(rank int) int64 { return []int64{70_000, 5, 32 * kib, 0}[rank] })
	if got, want := tr.sendsOf(0), " 1:32768 1:32768 1:4464 1:32768"; got != want {
		t.Errorf("allgatherv: got%s, want%s", got, want)
	}
}

func TestUnevenSharesArriveWhole(t *testing.T) {
	eachVariant(t, func(t *testing.T, library string, op vef.Op, name string) {
		if op <= vef.Allreduce || op == vef.Barrier || name == gatherBroadcast || name == twoLevel {
			return
		}
		for n := 2; n <= 17; n++ {
			tr := newTrial(library, op, name, n, 0)
			peers := int64(n - 1)
			share := func(rank int) int64 { return int64(rank*rank%7) * peers * 1000 }
			tr.setShares(share)
			tr.block = func(from, _ int) int64 { return share(from) / peers }
			if op.HasRoot() {
				tr.call.Root = n / 3
			}
			g, total := tr.lockstep(t), shape{shares: tr.call.Shares}.total()
			for rank, own := range tr.call.Shares {
				p := &g.players[rank]
				got, want := p.received-p.sent, own
				if rank == tr.call.Root {
					want = own - total
				}
				switch op {
				case vef.Gather:
					want = -want
				case vef.Allgather:
					got, want = p.received, total-own
				case vef.Alltoall, vef.Alltoallv:
					want = (total-own)/peers - own
				case vef.ReduceScatter:
					// A rank must part with its terms of all other blocks, and get some for its own.
					got, want = min(p.sent, total-own)+min(p.received, own), total
				}
				if got != want {
					t.Errorf("%d ranks: rank %d has %d bytes, want %d", n, rank, got, want)
				}
			}
		}
	})
}

func TestLinearNeedsOnlyTheRoot(t *testing.T) {
	for _, op := range []vef.Op{vef.Broadcast, vef.Reduce, vef.Gather, vef.Scatter} {
		tr := newTrial("openmpi", op, "", 9, mib)
		tr.call.Root, tr.algorithm = 4, Linear(op)
		g := tr.lockstep(t)
		withRoot := g.bytes(func(from, to int) bool { return from == 4 || to == 4 })
		if g.rounds != 1 || withRoot != 8*mib || g.bytes(anyPair) != withRoot || tr.algorithm.Name() != "linear" {
			t.Errorf("%v: %d rounds, and %d bytes to or from the root", op, g.rounds, withRoot)
		}
	}
}

func TestAUsedScheduleDoesNotAllocate(t *testing.T) {
	eachVariant(t, func(t *testing.T, library string, op vef.Op, name string) {
		tr := randomTrial(rand.New(rand.NewPCG(4, 0)), library, op, name, 12, false)
		tr.layout = NewLayout([]int{0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 3})
		var s Schedule
		allocations := testing.AllocsPerRun(2, func() {
			s.Start(op, tr.choice(), tr.call, tr.layout)
			runAlone(&s, func(Send) {})
		})
		if allocations > 0 {
			t.Errorf("%v allocations", allocations)
		}
	})
}

func TestMemoryDoesNotGrowWithSegmentsOrPeers(t *testing.T) {
	for _, tr := range []trial{
		newTrial("openmpi-4.0", vef.Broadcast, "", 4096, 1<<30),
		newTrial("openmpi-4.0", vef.Reduce, "", 4096, 1<<30),
		newTrial("none", vef.Alltoall, linear, 4096, 1<<30),
	} {
		var s Schedule
		tr.start(&s, 1)
		messages := 0
		runAlone(&s, func(Send) { messages++ })
		if room := cap(s.Posts) + cap(s.Sends) + cap(s.ahead); messages < 4000 || room > 100 {
			t.Errorf("%v: room for %d, after %d messages", tr.op, room, messages)
		}
	}
}

func BenchmarkOneRank(b *testing.B) {
	for _, op := range []vef.Op{vef.Allreduce, vef.Allgather, vef.Alltoall} {
		for _, library := range []string{"none", "openmpi"} {
			b.Run(fmt.Sprint(op, "/", library), func(b *testing.B) {
				tr := newTrial(library, op, "", 4096, 4095*4*kib)
				var s Schedule
				messages := 0
				for b.Loop() {
					tr.start(&s, 1)
					runAlone(&s, func(Send) { messages++ })
				}
				b.ReportMetric(float64(b.Elapsed())/float64(messages), "ns/message")
			})
		}
	}
}
