package engine

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Two messages meet at the port to host 2, which is port 5. A byte takes 1 ns.
func TestHopsByHand(t *testing.T) {
	const ns = unit.Nanosecond
	const settings = "topology.kind=single-switch topology.hosts=3 link.rate=8Gbps packet.mtu=1000 packet.header=0 "
	all := []model.Hop{
		{ID: 0, Port: 0, Bytes: 1000, Ready: -1, End: 1000 * ns},
		{ID: 1, Port: 1, Bytes: 10, Ready: -1, Start: 50 * ns, End: 60 * ns},
		{ID: 0, Port: 5, Bytes: 1000, Ready: 200 * ns, Start: 200 * ns, End: 1200 * ns},
		{ID: 0, Packet: 1, Port: 0, Bytes: 500, Ready: -1, Start: 1000 * ns, End: 1500 * ns},
		{ID: 1, Port: 5, Bytes: 10, Ready: 250 * ns, Start: 1200 * ns, End: 1210 * ns},
		{ID: 0, Packet: 1, Port: 5, Bytes: 500, Ready: 1200 * ns, Start: 1210 * ns, End: 1710 * ns},
	}
	for filter, rows := range map[string][]int{
		"": {0, 1, 2, 3, 4, 5}, "packets.messages=1": {1, 4}, "packets.hosts=1": {1, 4}, "packets.jobs=1": nil,
		"packets.ports=5 packets.from=201ns": {4, 5}, "packets.until=200ns": {0, 1},
	} {
		var want []model.Hop
		for _, i := range rows {
			want = append(want, all[i])
			want[len(want)-1].Kind = "data"
		}
		r := newTrial(t, settings+filter, []send{{dst: 2, bytes: 1500}, {at: 50 * ns, src: 1, dst: 2, bytes: 10}})
		r.net.logHops()
		if diff := cmp.Diff(want, r.run(t, 1, 0, wholeMessages).Hops); diff != "" {
			t.Errorf("%q: %s", filter, diff)
		}
	}
}

// checkHops checks a complete log against the counts. A packet that a link loses has one row.
func checkHops(t *testing.T, r *trial) {
	var sent, lost int64
	for i, h := range r.Hops {
		if h.Lost == "" || h.Lost == "error" || h.Lost == "down" {
			sent++
		}
		if h.Lost != "" {
			lost++
		}
		if h.Ready > h.Start || i > 0 && h.Start < r.Hops[i-1].Start || (h.Ready < 0) != (r.Ports[h.Port].FromNode < r.net.Topology().Hosts()) {
			t.Fatalf("hop %d is %+v", i, h)
		}
	}
	if sent != r.PacketHops || lost != r.AllDrops() {
		t.Errorf("the log has %d hops and %d losses: %+v", sent, lost, r.Totals)
	}
}
