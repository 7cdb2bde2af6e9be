package cc

import (
	"math"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// These are uet-htsim's values for 100 Gb/s and six links of 1 µs. The expected figures below follow from its rules.
const (
	uetRTT, uetTarget = 14_022_720 * unit.Picosecond, 10_517_040 * unit.Picosecond
	uetMSS, uetPacket = 4086, 4150
	uetMaxWindow      = 262_926
	uetEta            = 716.2
)

func uetConfig(t *testing.T) *config.Config {
	c, err := config.Preset("uet")
	if err != nil {
		t.Fatal(err)
	}
	c.Packet.MTU, c.Packet.Header, c.Rate.BaseRTT, c.NSCC.Target = uetMSS, uetPacket-uetMSS, uetRTT, uetTarget
	return &c
}

// startAt100G starts a control's Sender without a window of transport.window.
func startAt100G(t *testing.T, name string, c *config.Config, switches int) *testFlow {
	control, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	f := &testFlow{T: t, Sender: control.New(c).NewSender(), Limits: Limits{Window: Unlimited, Grants: 1}}
	f.Start(&f.Limits, &Flow{LineRate: 100e9, MTU: c.Packet.MTU, Switches: switches})
	return f
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.7g, want %.7g ± %.2g", what, got, want, tolerance)
	}
}

// nsccWith returns a flow whose window is some number of packets.
func nsccWith(t *testing.T, packets float64) (*testFlow, *nscc) {
	f := startAt100G(t, "nscc", uetConfig(t), 0)
	c := f.Sender.(*nscc)
	near(t, "the first window", c.window, uetMaxWindow, 1)
	c.setWindow(&f.Limits, packets*uetPacket)
	return f, c
}

// ack acknowledges full packets that have had some queuing delay.
func (f *testFlow) ack(now, delay unit.Time, packets int64, marked bool) {
	f.OnAck(&f.Limits, &Ack{Now: now, RTT: uetRTT + delay, Packets: packets, Bytes: unit.Size(packets * uetMSS), Marked: marked})
}

func TestNSCCIncreasesForAWindowOfUnmarkedACKs(t *testing.T) {
	for delay, want := range map[unit.Time]float64{uetTarget: 23_874, 2 * uetTarget: 23_874, uetTarget / 2: 8369} {
		f, c := nsccWith(t, 32)
		f.ack(uetRTT, delay, 32, false)
		near(t, "the increase", c.window-32*uetPacket, want+uetEta, 1)
		near(t, "the payload that may be in flight", float64(f.Window), c.window*uetMSS/uetPacket, 1)
	}
}

func TestNSCCAppliesIncreasesAfterEightPackets(t *testing.T) {
	f, c := nsccWith(t, 32)
	f.ack(1, uetTarget, 8, false)
	near(t, "the window after 8 packets", c.window, 32*uetPacket, 0)
	f.ack(2, uetTarget, 1, false)
	near(t, "the increase after 9", c.window-32*uetPacket, 23_874*9.0/32, 1)
}

func TestNSCCCutsForAMarkByTheAverageDelay(t *testing.T) {
	for _, k := range []struct {
		average, delay unit.Time
		want           float64
	}{
		{2 * uetTarget, 2 * uetTarget, 0.6}, {3 * uetTarget, 3 * uetTarget, 0.5},
		{uetTarget / 2, 2 * uetTarget, 1}, {2 * uetTarget, uetTarget / 2, 1},
	} {
		f, c := nsccWith(t, 32)
		c.averageDelay = float64(k.average)
		f.ack(1, k.delay, 1, true)
		f.ack(uetRTT-1, k.delay, 1, true) // too soon for another cut
		near(t, "the window's factor", c.window/(32*uetPacket), k.want, 1e-9)
	}
}

func TestNSCCFastIncrease(t *testing.T) {
	f, c := nsccWith(t, 4)
	f.ack(1, 0, 4, false)
	near(t, "the window after one without delay", c.window, 4*uetPacket, 0)
	f.ack(2, 0, 2, false)
	near(t, "the increase for two more packets", c.window-4*uetPacket, 2*uetPacket*0.29214, 0.1)
	before := c.window
	f.ack(3, us, 1, false)
	f.ack(4, 0, 1, false)
	near(t, "the window after a slower ACK", c.window, before, 0)
}

func TestNSCCFollowsASmallerBaseRTT(t *testing.T) {
	f, c := nsccWith(t, 63)
	f.ack(1, -uetRTT/2, 1, false)
	near(t, "the window", c.window, uetMaxWindow/2, 1)
}

func TestNSCCTakesLossesOffTheWindowUntilItAdaptsQuickly(t *testing.T) {
	f, c := nsccWith(t, 32)
	nack := func(now unit.Time, othersInFlight int) {
		f.OnLoss(&f.Limits, &Loss{Now: now, Cause: Nacked, Bytes: uetMSS, InFlight: unit.Size(othersInFlight * uetMSS)})
	}
	nack(1, 31)
	f.OnLoss(&f.Limits, &Loss{Now: 2, Cause: Inferred, Bytes: uetMSS})
	f.OnLoss(&f.Limits, &Loss{Now: 2, Cause: TimedOut})
	near(t, "the packets after two losses", c.window/uetPacket, 30, 1e-9)

	const nextPeriod = 2 + uetRTT + uetTarget
	f.ack(3, 0, 5, true)
	nack(nextPeriod, 3)
	near(t, "the packets after a period that has achieved 5", c.window/uetPacket, 5, 1e-9)
	for range 3 {
		nack(nextPeriod+1, 0)
	}
	near(t, "the packets while those in flight are answered", c.window/uetPacket, 5, 1e-9)
	nack(nextPeriod+2, 0)
	near(t, "the packets after one more NACK", c.window/uetPacket, 4, 1e-9)
}

func TestNSCCLeavesTheLastHopToRCCC(t *testing.T) {
	for control, want := range map[string]unit.Size{"nscc": uetMSS, "nscc+rccc": 0} {
		f := startAt100G(t, control, uetConfig(t), 0)
		before := f.Window
		f.OnLoss(&f.Limits, &Loss{Now: 1, Cause: Nacked, Bytes: uetMSS, AtLastHop: true})
		near(t, control+": the cut", float64(before-f.Window), float64(want), 1)
	}
}
