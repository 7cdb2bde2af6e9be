package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// twoServers has four GPUs in each. A byte takes 10 ps within a server, and 100 ps on a link of the fabric. A lone
// message takes 1 us more within a server, and 200 ns more to another server's GPU on its rail.
const twoServers = "hosts=8 topology.kind=rail-only server.gpus=4 scale_up.rate=800Gbps scale_up.latency=1us " +
	"link.rate=80Gbps link.delay=100ns switch.latency=0 packet.header=0 "

const mebibyte unit.Size = 1 << 20

func inServer(bytes unit.Size) unit.Time { return unit.Time(10 * bytes) }
func onRail(bytes unit.Size) unit.Time   { return unit.Time(100*bytes) + 200*unit.Nanosecond }

func TestLoneMessageWithinADomainTouchesNoLink(t *testing.T) {
	for _, bytes := range []unit.Size{0, 1, mebibyte, 5*mebibyte + 3, 1 << 45} {
		r := simulate(t, twoServers, send{src: 1, dst: 3, bytes: bytes})
		if m, want := r.Messages[0], us+inServer(bytes); m.Finish != want || m.Ideal != want || r.PacketHops != 0 {
			t.Errorf("%d bytes take %v, ideally %v, and %d hops; want %v and none", bytes, m.Finish, m.Ideal, r.PacketHops, want)
		}
	}
}

func TestScaleUpPortsAreShared(t *testing.T) {
	const long = 100 * mebibyte
	for name, c := range map[string]struct {
		sends []send
		want  []unit.Time // by message, without the latency
	}{
		"both ways at once": {
			[]send{{src: 0, dst: 1, bytes: long}, {src: 1, dst: 0, bytes: long}}, []unit.Time{inServer(long), inServer(long)},
		},
		"to two, piece by piece": {
			[]send{{dst: 1, bytes: long}, {dst: 2, bytes: long}}, []unit.Time{inServer(2*long - mebibyte), inServer(2 * long)},
		},
		"from two": {
			[]send{{src: 1, bytes: long}, {src: 2, bytes: long}}, []unit.Time{inServer(2*long - mebibyte), inServer(2 * long)},
		},
		"to one, in order": {
			[]send{{dst: 1, bytes: long}, {dst: 1, bytes: 8}}, []unit.Time{inServer(long), inServer(long + 8)},
		},
		"a short one waits for one piece": {
			[]send{{dst: 1, bytes: long}, {at: 1, dst: 2, bytes: 8}}, []unit.Time{inServer(long + 8), inServer(mebibyte + 8)},
		},
	} {
		r := simulate(t, twoServers, c.sends...)
		for id, want := range c.want {
			if got := r.Messages[int64(id)].Finish - us; got != want {
				t.Errorf("%s: message %d takes %v, want %v", name, id, got, want)
			}
		}
	}
}

// Host 6 is on rail 2, so host 0 reaches it through host 2. That NIC starts when the first piece is there, unless the
// scale-up network is the slower of the two.
func TestRelayCarriesAMessageToAnotherRail(t *testing.T) {
	const bytes = 8 * mebibyte
	for settings, want := range map[string]unit.Time{
		"":                    us + inServer(mebibyte) + onRail(bytes),
		"scale_up.rate=8Gbps": us + 100*inServer(bytes) + onRail(bytes),
	} {
		r := simulate(t, twoServers+settings, send{dst: 6, bytes: bytes})
		m := r.Messages[0]
		if m.Finish != want || m.Ideal != want || m.SrcHost != 0 || r.Ports[2].Bytes != bytes || r.Ports[0].Bytes != 0 {
			t.Errorf("%q: want %v from host 2's port, which sent %d bytes: %+v", settings, want, r.Ports[2].Bytes, m)
		}
	}
}

func TestViaPicksTheRelayIfThatHasARoute(t *testing.T) {
	for kind, wantPort := range map[string]int{"rail-optimised": 3, "rail-only": 2} {
		r := simulate(t, twoServers+"topology.kind="+kind, send{dst: 6, bytes: 1000, via: 4})
		if r.Ports[wantPort].Bytes != 1000 {
			t.Errorf("%s: host %d's port sent %d bytes, want 1000", kind, wantPort, r.Ports[wantPort].Bytes)
		}
	}
}

func TestOwnLatencyDelaysOnlyItsMessage(t *testing.T) {
	r := simulate(t, twoServers, send{dst: 4, bytes: 1000, latency: 14 * us}, send{dst: 1, bytes: 1000, latency: 3 * us})
	for id, want := range []unit.Time{14*us + onRail(1000), 4*us + inServer(1000)} {
		if m := r.Messages[int64(id)]; m.Finish != want || m.Ideal != want || m.Cost != unit.Time(m.LatencyPS) {
			t.Errorf("want %v, with the latency as its cost: %+v", want, m)
		}
	}
}

func TestTimeLimitFindsMessagesInTheScaleUpNetwork(t *testing.T) {
	const long = 100 * mebibyte
	r := simulate(t, twoServers+"replay.until=15us", send{dst: 1, bytes: long}, send{dst: 1, bytes: 8},
		send{src: 1, dst: 6, bytes: long}, send{src: 2, latency: 20 * us}, send{src: 3, dst: 0, bytes: mebibyte, at: 10 * us})
	for id := range int64(5) {
		if m, found := r.Messages[id]; !found || m.Finish >= 0 {
			t.Errorf("message %d is not among the unfinished: %+v", id, m)
		}
	}
}

// randomServers returns settings that make the hosts of a network GPUs, and perhaps put them on rails.
func randomServers(r *rand.Rand, settings string) string {
	for {
		tried := settings + pick(r, " server.gpus=2", " server.gpus=3", " server.gpus=2 scale_up.gpus=4", " scale_up.gpus=3") +
			pick(r, "", " scale_up.rate=8Gbps", " scale_up.rate=unlimited") + pick(r, "", " scale_up.latency=5ns") +
			" collectives.barrier=in-network"
		if _, err := tryNetwork(tried); err == nil {
			return tried
		}
	}
}

// addWays gives some sends a relay or a latency of their own, and makes some signals.
func addWays(r *rand.Rand, n *Network, sends []send) {
	hosts, domain := n.Topology().Hosts(), n.config.ScaleUp.GPUs
	for i := range sends {
		s := &sends[i]
		s.via = r.IntN(min(domain, hosts-n.domainStart(s.src)) + 1)
		s.latency, s.library = pick(r, 0, 0, us, 14*us), r.IntN(3) == 0
		if r.IntN(9) == 0 {
			s.signal, s.bytes = true, 0
		}
	}
}

func TestRandomServersAgreeWithTheReference(t *testing.T) {
	for seed := range *skipCases / 2 {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 3))
			settings, draw := randomNetwork(r, seed), randomSends
			if seed%2 == 1 {
				settings, draw = skippableSettings(r), longSends
			}
			settings = randomServers(r, settings)
			t.Log(settings)
			t.Parallel()
			n := newNetwork(t, settings)
			sends := draw(r, n.Topology().Hosts())
			addWays(r, n, sends)
			sends[0].bytes *= unit.Size(pick(r, 1, 1, 70)) // enough for several pieces

			want := newTrial(t, settings, sends)
			want.runWith(t, newReference(want.net))
			got := newTrial(t, settings, sends).run(t, pick(r, 1, 2, 3), pick(r, 0, 4), pick(r, 2, wholeMessages))
			if !want.equals(got) {
				t.Fatalf("%.3000s", cmp.Diff(want, got, cmpopts.IgnoreUnexported(trial{})))
			}
			for _, d := range got.Messages {
				waits := d.SourceWait + d.NetworkWait + d.Recovery
				if d.Finish >= 0 && (min(d.SourceWait, d.NetworkWait, d.Recovery) < 0 || d.Ideal+waits != d.Finish-d.Issue) {
					t.Errorf("inconsistent: %+v", d)
				}
			}
			if got.Ending == model.Drained && got.net.config.Replay.Until == 0 {
				checkDrained(t, got, sends)
			}
		})
	}
}
