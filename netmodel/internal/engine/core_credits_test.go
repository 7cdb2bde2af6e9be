package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// With room for k packets, a lane sends k of them per round trip of a credit.
func TestCreditsReturnOverTheLink(t *testing.T) {
	const settings = "link.rate=8Gbps link.delay=2us switch.latency=0 packet.mtu=1000 packet.header=0 switch.buffer=%dkB"
	const packets, roundTripUS = 60, 2 + 1 + 2
	for k := 1; k <= roundTripUS; k++ {
		r := simulate(t, fmt.Sprintf(settings, k), send{dst: 1, bytes: packets * 1000})
		lastStart := (packets/k-1)*roundTripUS + k - 1
		stalled := unit.Time(lastStart+1-packets) * unit.Microsecond
		m, port := r.Messages[0], r.Ports[0]
		if m.Finish != unit.Time(lastStart+5)*unit.Microsecond || port.Stalled != stalled || m.SourceWait != stalled {
			t.Errorf("room for %d packets: got %+v and %+v, want a stall of %v", k, m, port, stalled)
		}
		if warned := strings.Contains(fmt.Sprint(r.net.Warnings()), "raise switch.buffer to 5kB"); warned != (k < roundTripUS) {
			t.Errorf("room for %d packets: warnings %q", k, r.net.Warnings())
		}
	}
}
