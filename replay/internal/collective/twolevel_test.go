package collective

import (
	"slices"
	"testing"

	"github.com/vefkit/vefkit/vef"
)

// Whatever the ranks' order, only the leaders of the h hosts may use the network, and then no more than
// h ranks would.
func TestTwoLevelsCrossTheNetworkOnlyBetweenLeaders(t *testing.T) {
	const h, n, x = 4, 16, 1024
	for placement, hostOf := range map[string]func(rank int) int{
		"packed": func(rank int) int { return rank / (n / h) }, "spread": func(rank int) int { return rank % h },
	} {
		var hosts []int
		isLeader := map[int]bool{}
		for rank := range n {
			isLeader[rank] = !slices.Contains(hosts, hostOf(rank))
			hosts = append(hosts, hostOf(rank))
		}
		for op, want := range map[vef.Op]struct{ between, within int64 }{
			vef.Broadcast: {(h - 1) * x, (n - h) * x},
			vef.Reduce:    {(h - 1) * x, (n - h) * x},
			vef.Allreduce: {h * 2 * x, 2 * (n - h) * x},         // two rounds of doubling
			vef.Allgather: {(h - 1) * n * x, h*4*x + (n-h)*n*x}, // a binomial gather of four moves four blocks
			vef.Barrier:   {},
		} {
			tr := newTrial("none", op, twoLevel, n, min(want.between, x))
			tr.layout = NewLayout(hosts)
			if op.HasRoot() {
				tr.call.Root = 6
			}
			g := tr.lockstep(t)
			between := g.bytes(func(from, to int) bool {
				if hosts[from] != hosts[to] && (!isLeader[from] || !isLeader[to]) {
					t.Errorf("%s %v: rank %d sends to %d", placement, op, from, to)
				}
				return hosts[from] != hosts[to]
			})
			if within := g.bytes(anyPair) - between; between != want.between || within != want.within {
				t.Errorf("%s %v: %d bytes between hosts and %d within, want %+v", placement, op, between, within, want)
			}
		}
	}
}

func TestTwoLevelsNeedSeveralHostsAndOneThatIsShared(t *testing.T) {
	for _, c := range []struct {
		hosts []int
		want  string
	}{{[]int{7, 7, 3}, twoLevel}, {[]int{7, 7, 7}, doubling}, {[]int{7, 3, 5}, doubling}} {
		for library, forced := range map[string]string{"none": twoLevel, "mpich": ""} {
			tr := newTrial(library, vef.Allreduce, forced, 3, 8)
			tr.layout = NewLayout(c.hosts)
			if got := tr.choice().Name(); got != c.want {
				t.Errorf("%s on hosts %v: got %s, want %s", library, c.hosts, got, c.want)
			}
		}
	}
}

func TestTwoLevelAllgatherGivesUnequalHostsAllBlocks(t *testing.T) {
	hosts := []int{0, 1, 0, 2, 0, 1}
	tr := newTrial("openmpi", vef.Allgather, twoLevel, len(hosts), 0)
	tr.layout = NewLayout(hosts)
	tr.setShares(func(rank int) int64 { return 10_000 << rank })
	g := tr.lockstep(t)
	for host, own := range []int64{1 + 4 + 16, 2 + 32, 8} {
		got := g.bytes(func(from, to int) bool { return hosts[to] == host && hosts[from] != host })
		if want := (63 - own) * 10_000; got != want {
			t.Errorf("host %d receives %d bytes, want %d", host, got, want)
		}
	}
}

// Rank 3 is the root, and rank 2 the leader of its host.
func TestMPICHGoesThroughALeaderToReachARoot(t *testing.T) {
	for _, c := range []struct {
		op       vef.Op
		bytes    int64
		from, to int
		want     int64
	}{
		{vef.Broadcast, 800, 3, 2, 800},
		{vef.Broadcast, 800, 2, 3, 800}, // the leader's broadcast includes the root
		{vef.Reduce, 2 * kib, 2, 3, 2 * kib},
		{vef.Reduce, 2 * kib, 0, 3, 0},
		{vef.Reduce, 4 * kib, 0, 3, 4 * kib},
	} {
		tr := newTrial("mpich", c.op, "", 4, c.bytes)
		tr.layout, tr.call.Root = NewLayout([]int{0, 0, 1, 1}), 3
		if got := tr.lockstep(t).bytes(func(from, to int) bool { return from == c.from && to == c.to }); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
