package engine

import (
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func TestDelayIsChargedWhereItArises(t *testing.T) {
	const settings = "topology.kind=single-switch topology.hosts=3 link.rate=8Gbps packet.mtu=1000 packet.header=0"
	// Two packets meet at the port to host 2, and the second waits for the first.
	r := simulate(t, settings, send{src: 0, dst: 2, bytes: 1000}, send{at: 1, src: 1, dst: 2, bytes: 1000})
	if m := r.Messages[1]; m.SourceWait != 0 || m.NetworkWait != unit.Microsecond-1 || m.WorstPort != r.portTo(2) {
		t.Errorf("at a switch: %+v", m)
	}
	// A packet for an idle port waits behind one for a busy port.
	r = simulate(t, settings, send{src: 0, dst: 2, bytes: 1000}, send{at: 1, src: 1, dst: 2, bytes: 10}, send{at: 1, src: 1, dst: 0, bytes: 10})
	if m := r.Messages[2]; m.NetworkWait != unit.Microsecond-1 || m.WorstPort != r.portTo(2) {
		t.Errorf("at the head of the line: %+v", m)
	}
	// Two messages of three packets leave host 0 in turns.
	r = simulate(t, settings, send{dst: 1, bytes: 3000}, send{dst: 2, bytes: 3000})
	for id, want := range []unit.Time{2 * unit.Microsecond, 3 * unit.Microsecond} {
		if m := r.Messages[int64(id)]; m.SourceWait != want || m.NetworkWait != 0 || m.WorstPort != 0 {
			t.Errorf("at the source: %+v, want a wait of %v", m, want)
		}
	}
}

// On an idle link, all delay is due to loss, also where later messages share the flow.
func TestRecoveryInAPairIsNotTakenForSourceWait(t *testing.T) {
	var sends []send
	for i := range 500 {
		sends = append(sends, send{at: unit.Time(i) * 90 * us, src: 1, bytes: 1000})
	}
	var recovery, waits unit.Time
	for _, m := range simulate(t, "ethernet transport.flow=pair link.error_rate=0.02"+oneSwitch(2), sends...).Messages {
		recovery, waits = recovery+m.Recovery, waits+m.SourceWait+m.NetworkWait
	}
	if recovery < 500*us || waits != 0 {
		t.Errorf("%v of recovery and %v of waiting", recovery, waits)
	}
}
