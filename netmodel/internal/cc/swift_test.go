package cc

import (
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// swiftWith returns a flow over three switches, whose target is 26 µs and the term for its window.
func swiftWith(t *testing.T, packets float64) (*testFlow, *swift) {
	c := uetConfig(t)
	c.Swift.BaseTarget, c.Swift.HopTarget, c.Swift.FlowRange = 20*us, 2*us, 100*us
	f := startAt100G(t, "swift", c, 3)
	f.Sender.(*swift).setWindow(&f.Limits, packets)
	return f, f.Sender.(*swift)
}

func TestSwiftTarget(t *testing.T) {
	for packets, want := range map[float64]float64{0.1: 100, 1: 29.39, 4: 13.06, 100: 0, 400: 0} {
		_, c := swiftWith(t, packets)
		near(t, "the target in µs", c.target()/1e6, 26+want, 0.005)
	}
}

func TestSwiftCutsOnceInARoundTrip(t *testing.T) {
	for rtt, want := range map[unit.Time]float64{2 * 26 * us: 0.6, 10 * 26 * us: 0.5} {
		f, c := swiftWith(t, 400)
		f.OnAck(&f.Limits, &Ack{Now: rtt, RTT: rtt})
		f.OnAck(&f.Limits, &Ack{Now: 2*rtt - 1, RTT: rtt})
		near(t, "the window's factor", c.window/400, want, 1e-9)
	}
}

func TestSwiftIncreasesUnderItsTarget(t *testing.T) {
	for packets, want := range map[float64]float64{10: 10.1, 0.5: 1.5} {
		f, _ := swiftWith(t, packets)
		f.OnAck(&f.Limits, &Ack{Now: 20 * us, RTT: 20 * us, Packets: 1, Bytes: uetMSS})
		near(t, "the window", float64(f.Window), want*uetMSS, 1)
	}
}

// The target of a quarter of a packet is 26 + 62.04 µs.
func TestSwiftPacesAWindowUnderOnePacket(t *testing.T) {
	for rtt, want := range map[unit.Time]float64{40 * us: 40 / 0.25, 1000 * us: 1000 + 3*88.04} {
		f, c := swiftWith(t, 0.25)
		c.rtt = rtt
		f.OnSend(&f.Limits, &Sent{Start: 2000 * us})
		near(t, "the next packet's time in µs", float64(f.NextSend)/1e6, 2000+want, 0.02)
	}
}
