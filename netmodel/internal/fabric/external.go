package fabric

import (
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// ToExternal returns the timing of the same link into a switch that an outside program simulates. Its Arrival is that
// of the first byte, since the program spends the latency itself. The other times are the least that it may take.
func (l *LinkTiming) ToExternal(latency unit.Time, storeAndForward bool) *LinkTiming {
	to := *l
	to.latency, to.storeAndForward, to.flight, to.lastByteMask = latency, storeAndForward, l.Delay, 0
	to.CreditRoundTrip = resolve.CreditTrip(l.Rate, l.FullWire, 2*l.Delay+latency, storeAndForward)
	return &to
}

// OrExternal lowers a bound from [Parts.QuickestLink], so that it holds for the links into an external switch too.
func (l *LinkTiming) OrExternal(latency unit.Time, storeAndForward bool) LinkTiming {
	return *l.ToExternal(min(l.latency, latency), l.storeAndForward && storeAndForward)
}
