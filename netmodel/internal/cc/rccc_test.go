package cc

import (
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// sendAll sends full packets of an endless message for as long as the flow may, and returns how many and what they ask
// for, in bytes.
func (f *testFlow) sendAll(flows int64) (packets int, asked float64) {
	for ; f.Grants > 0; packets++ {
		sent := Sent{Wire: uetPacket, Waiting: 1e6, Flows: flows}
		f.OnSend(&f.Limits, &sent)
		asked += float64(sent.Request) * creditUnit
	}
	return packets, asked
}

func startRCCC(t *testing.T) *testFlow {
	f := startAt100G(t, "rccc", uetConfig(t), 0)
	f.OnBacklog(&f.Limits, &Backlog{Unsent: 1e6, IsNewFlow: true})
	return f
}

// 1.5 BDPs are 63.4 packets, and a flow may send while it has any credit.
func TestRCCCSpeculatesAndAsksForItsShare(t *testing.T) {
	for _, flows := range []int64{1, 4} {
		packets, asked := startRCCC(t).sendAll(flows)
		near(t, "the packets that it sends unasked", float64(packets), 64, 0)
		near(t, "the credit that it asks for", asked, 64*uetPacket/float64(flows), creditUnit)
	}
}

func TestRCCCForfeitsItsFirstCredit(t *testing.T) {
	f := startRCCC(t)
	f.OnSend(&f.Limits, &Sent{Wire: uetPacket, Waiting: 1e6, Flows: 1})
	f.OnAck(&f.Limits, &Ack{Now: uetRTT, RTT: uetRTT})
	if f.Grants > 0 {
		t.Errorf("it keeps %d B", f.Grants)
	}
	f.OnGrant(&f.Limits, 16384/creditUnit)
	packets, _ := f.sendAll(1)
	near(t, "the packets for one grant", float64(packets), 4, 0)
}

// A flow that has no credit asks again only if its request may be lost, or it has waited in vain.
func TestRCCCWaitsForCreditAfterALoss(t *testing.T) {
	for name, c := range map[string]struct {
		isHeard bool
		loss    Loss
		want    int
	}{
		"a NACK":                       {true, Loss{Cause: Nacked}, 0},
		"a loss after an ACK":          {true, Loss{Cause: Inferred}, 0},
		"a loss with others in flight": {false, Loss{Cause: Inferred, InFlight: uetMSS}, 0},
		"the loss of every request":    {false, Loss{Cause: Inferred}, 1},
		"a grant that does not come":   {true, Loss{Cause: GrantTimedOut}, 1},
	} {
		f := startRCCC(t)
		f.sendAll(1)
		if c.isHeard {
			f.OnAck(&f.Limits, &Ack{Now: uetRTT, RTT: uetRTT})
		}
		f.OnLoss(&f.Limits, &c.loss)
		packets, _ := f.sendAll(1)
		near(t, "the packets after "+name, float64(packets), float64(c.want), 0)
	}
}

// The packet with the last request is lost first, and then an earlier one is acknowledged.
func TestRCCCAsksAgainWhenAnEarlierPacketOutlastsItsRequest(t *testing.T) {
	f := startRCCC(t)
	f.OnSend(&f.Limits, &Sent{Start: 0, Wire: uetPacket, Waiting: 1e6, Flows: 1})
	f.OnSend(&f.Limits, &Sent{Start: us, Wire: uetPacket, Waiting: 1e6, Flows: 1})
	f.OnLoss(&f.Limits, &Loss{Cause: Inferred, InFlight: uetMSS})
	f.OnAck(&f.Limits, &Ack{Now: uetRTT, RTT: uetRTT})
	packets, _ := f.sendAll(1)
	near(t, "the packets that it sends", float64(packets), 1, 0)
}

func TestRCCCServesFlowsInTurnAndThenInAdvance(t *testing.T) {
	control, _ := Find("rccc")
	receiver := control.New(uetConfig(t)).NewReceiver(100e9)
	flows := []*FlowState{{}, {}}
	now := receiver.OnData(flows[0], &Data{Request: 40_000 / creditUnit, Missing: 1e6}).Timer
	receiver.OnData(flows[1], &Data{Request: 20_000 / creditUnit, Missing: 1e6})
	var (
		turns [][2]int
		total float64
		end   unit.Time
	)
	for start := now; now != 0; {
		flow, reply := receiver.OnTimer(now)
		if flow != nil {
			turns = append(turns, [2]int{slices.Index(flows, flow), int(reply.Grants) * creditUnit})
			total, end = total+float64(reply.Grants)*creditUnit, reply.Timer-start
		}
		now = reply.Timer
	}
	if want := [][2]int{{0, 16384}, {1, 16384}, {0, 16384}, {1, 3616}, {0, 7232}, {1, 16384}, {0, 16384}}; !slices.Equal(turns[:7], want) {
		t.Errorf("the turns are %v, want %v", turns[:7], want)
	}
	near(t, "all the credit", total, 60_000+2*uetMaxWindow, 2*creditUnit)
	near(t, "its share of the link", total/bytesIn(100e9, end), 0.99, 1e-5)
	if flows[0].IsHeld() || flows[1].IsHeld() {
		t.Error("the receiver still holds a flow")
	}
}
