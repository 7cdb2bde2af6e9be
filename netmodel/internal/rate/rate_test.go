package rate

import (
	"math"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

const us = unit.Microsecond

// share returns a pacer's rate as a share of the link's.
func share(p Pacer, now unit.Time) float64 { return float64(us) / float64(p.Send(now, 1000, us)) }

func wantShare(t *testing.T, p Pacer, now unit.Time, want float64) {
	t.Helper()
	if got := share(p, now); math.Abs(got-want) > 1e-6 {
		t.Errorf("at %v the rate is %.7f of the link's, want %.7f", now, got, want)
	}
}

func TestIBCC(t *testing.T) {
	c := NewIBCC(&config.IBCC{Increase: 5, Timer: 10, Limit: 127, Step: 0.5})
	wantShare(t, c, 0, 1)
	c.Notify(7 * us)
	wantShare(t, c, 7*us, 1/(1+5*0.5))
	for range 30 {
		c.Notify(7 * us)
	}
	wantShare(t, c, 7*us, 1/(1+127*0.5))
	const recovery = 1_300_480 * unit.Nanosecond
	wantShare(t, c, 7*us+recovery-1, 1/1.5)
	wantShare(t, c, 7*us+recovery, 1)
}

func dcqcn() *DCQCN {
	return NewDCQCN(&config.DCQCN{
		G: 1.0 / 256, AlphaTimer: 55 * us, RateTimer: 55 * us, ByteCounter: 10e6, FastRecovery: 5, RateAI: 40e6, RateHAI: 200e6, MinRate: 40e6,
	}, 40e9)
}

func TestDCQCNRecoversByHalves(t *testing.T) {
	c := dcqcn()
	wantShare(t, c, 0, 1)
	c.Notify(us)
	for stage, want := range []float64{1.0 / 2, 3.0 / 4, 7.0 / 8, 15.0 / 16} {
		wantShare(t, c, us+unit.Time(stage)*55*us, want)
	}
	// After 1,000 quiet periods alpha has decayed, and a cut is small.
	c.Notify(us + 55_000*us)
	alpha := math.Pow(255.0/256, 1001) + 1.0/256
	wantShare(t, c, us+55_000*us, 1-alpha/2)
}

func TestDCQCNIncreasesItsTarget(t *testing.T) {
	c := dcqcn()
	c.Notify(0)
	c.Notify(0)
	// From 10 Gb/s, four stages halve the way to 20, and the fifth that to 20.04.
	fifth := (20e9 - 10e9/16 + 20.04e9) / 2
	wantShare(t, c, 5*55*us, fifth/40e9)
	// Four stages of bytes add 40 Mb/s each, and the fifth, with both counts at 5, adds 200.
	c.Send(5*55*us, 50e6, us)
	want, target := fifth, 20.04e9
	for _, more := range []float64{40e6, 40e6, 40e6, 40e6, 200e6} {
		target += more
		want = (want + target) / 2
	}
	wantShare(t, c, 5*55*us, want/40e9)
}

func TestDCTCP(t *testing.T) {
	var settings config.Config
	settings.Packet.MTU, settings.Transport.Window, settings.DCTCP = 1000, config.Off, config.DCTCP{G: 1.0 / 16, InitialWindow: 16_000}
	c := NewDCTCP(&settings)
	want := func(bytes unit.Size) {
		t.Helper()
		if c.Window() != bytes {
			t.Errorf("the window is %d, want %d", c.Window(), bytes)
		}
	}
	c.Acknowledge(15, 16, 16, 0, 16_000) // slow start, and alpha falls to 15/16
	want(32_000)
	c.Acknowledge(47, 48, 32, 16, 32_000) // half are marked: alpha is 233/256
	want(32_000 * (512 - 233) / 512)
	c.Acknowledge(47, 48, 0, 1, 0) // one cut in a window
	c.Lose(40, 48)
	want(17_437)
	c.Acknowledge(64, 65, 17, 0, 17_437) // a packet more in a round trip
	want(18_437)
	c.Lose(64, 70)
	want(9218)
	c.TimeOut(70)
	want(1000)
}
