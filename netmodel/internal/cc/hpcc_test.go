package cc

import (
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// An hpccPath feeds a flow the ACKs of two hops of 100 Gb/s. The first is always half idle.
type hpccPath struct {
	*testFlow
	hops [2]Hop
}

const hpccRTT, hpccBDP = 10 * us, 125_000

func startHPCC(t *testing.T, maxStage int) *hpccPath {
	c := uetConfig(t)
	c.Rate.BaseRTT, c.HPCC.RateAI, c.HPCC.MinRate, c.HPCC.MaxStage = hpccRTT, 40e6, 100e6, maxStage
	return &hpccPath{startAt100G(t, "hpcc", c, 0), [2]Hop{{Rate: 100e9, Port: 1}, {Rate: 100e9, Port: 2}}}
}

// ack comes one base RTT after the last, for a packet that has taken rtt. In between, the second hop has sent a share
// of its rate, and it now has a queue of some BDPs. It returns the flow's rate in Gb/s, as its pacing shows it.
func (p *hpccPath) ack(sending, queue float64, rtt unit.Time) float64 {
	now := p.hops[0].Time + hpccRTT
	p.hops[0].Time, p.hops[0].Sent = now, p.hops[0].Sent+hpccBDP/2
	p.hops[1].Time, p.hops[1].Sent, p.hops[1].Queue = now, p.hops[1].Sent+unit.Size(sending*hpccBDP), unit.Size(queue*hpccBDP)
	p.OnAck(&p.Limits, &Ack{Now: now, RTT: rtt, Hops: p.hops[:]})
	p.OnSend(&p.Limits, &Sent{Start: now, Duration: unit.Second})
	return 100 * float64(unit.Second) / float64(p.NextSend-now)
}

func TestHPCCCutsOnceInARoundTrip(t *testing.T) {
	p := startHPCC(t, 0)
	near(t, "the rate after the first ACK", p.ack(1, 0.9, hpccRTT), 100, 0)
	near(t, "the rate at U = 1.9", p.ack(1, 5, hpccRTT+1), 50.04, 1e-6) // the lesser of the two queues counts
	near(t, "the window", float64(p.Window), hpccBDP*0.5004*uetMSS/uetPacket+uetMSS, 2)
	near(t, "the rate after more of that round trip", p.ack(1, 0.9, 3*hpccRTT), 50.04, 1e-6)
	near(t, "the rate after the ACK that ends it", p.ack(1, 0.9, hpccRTT), 50.04, 1e-6)
	near(t, "the rate in the next", p.ack(1, 0.9, hpccRTT), 25.06, 1e-6)
}

func TestHPCCIncreasesAdditivelyUpToItsStageLimit(t *testing.T) {
	p := startHPCC(t, 2)
	p.ack(1, 0.9, hpccRTT)
	p.ack(1, 0.9, hpccRTT)
	for _, want := range []float64{50.08, 50.12, 50.12*0.95/0.8 + 0.04} {
		near(t, "the rate at U = 0.8", p.ack(0.8, 0, hpccRTT), want, 1e-6)
	}
}

func TestHPCCStartsItsComparisonAnewOnAnotherPath(t *testing.T) {
	p := startHPCC(t, 0)
	p.ack(1, 0, hpccRTT)
	p.hops[1].Port, p.hops[1].Sent = 3, 1e12
	near(t, "the rate", p.ack(1, 0, hpccRTT), 100, 0)
}
