package engine

import (
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/cc"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// These tests run controls that package cc's comments allow, but that are unlike any which it has.

// sendUnder sends 5 packets under a congestion control, over one switch. A packet takes 1 us to send and 2 us more to
// arrive, and its reply is back 2.001 us after that.
func sendUnder(t *testing.T, b cc.Behaviour, settings string) *trial {
	r := newTrial(t, "rate.control=dcqcn link.rate=8Gbps link.delay=1us switch.latency=0 packet.mtu=1000 "+
		"packet.header=0 transport.ack_size=1 transport.recovery=none "+settings, []send{{dst: 1, bytes: 5000}})
	r.net.behaviour, r.net.transport.behaviour = b, b
	for i := range r.net.Topology().Hosts() {
		h := r.net.nodes[i].host
		h.transport = r.net.newTransport(h)
	}
	return r.run(t, 1, 0, wholeMessages)
}

const (
	unhindered  = 7 * us
	stopAndWait = 4*5001*unit.Nanosecond + 3*us
)

// notifyAll answers every packet with a CNP.
type notifyAll struct{}

func newNotifyAll(unit.Rate) cc.Receiver                      { return notifyAll{} }
func (notifyAll) OnData(*cc.FlowState, *cc.Data) cc.Reply     { return cc.Reply{CNP: true} }
func (notifyAll) OnTimer(unit.Time) (*cc.FlowState, cc.Reply) { return nil, cc.Reply{} }

// onePerReply sends one packet for each ACK or CNP.
type onePerReply struct{ cc.Passive }

func newOnePerReply() cc.Sender                          { return onePerReply{} }
func (onePerReply) Start(*cc.Limits, *cc.Flow)           {}
func (onePerReply) OnSend(limits *cc.Limits, _ *cc.Sent) { limits.Grants = 0 }
func (onePerReply) OnAck(limits *cc.Limits, _ *cc.Ack)   { limits.Grants = 1 }
func (onePerReply) OnCNP(limits *cc.Limits, _ unit.Time) { limits.Grants = 1 }

// afterTwoRTOs starts without a grant, and gives itself one at its second RTO.
type afterTwoRTOs struct {
	cc.Passive
	timeouts int
}

func (c *afterTwoRTOs) Start(limits *cc.Limits, _ *cc.Flow) {
	limits.Grants, limits.AwaitsGrant = 0, true
}

func (c *afterTwoRTOs) OnLoss(limits *cc.Limits, _ *cc.Loss) {
	c.timeouts++
	if c.timeouts == 2 {
		limits.Grants, limits.AwaitsGrant = 1, false
	}
}

func TestControlWithoutASenderIgnoresCNPs(t *testing.T) {
	if m := sendUnder(t, cc.Behaviour{NewReceiver: newNotifyAll}, "").Messages[0]; m.Finish != unhindered {
		t.Errorf("it ends at %v, want %v", m.Finish, unhindered)
	}
}

func TestCNPThatOpensTheLimitsWakesItsFlow(t *testing.T) {
	for _, scope := range []string{"message", "pair"} {
		r := sendUnder(t, cc.Behaviour{NewSender: newOnePerReply, NewReceiver: newNotifyAll}, "transport.flow="+scope)
		if m := r.Messages[0]; m.Finish != stopAndWait {
			t.Errorf("%s: it ends at %v, want %v", scope, m.Finish, stopAndWait)
		}
	}
}

func TestLastGrantAsksForAnACK(t *testing.T) {
	r := sendUnder(t, cc.Behaviour{NewSender: newOnePerReply}, "transport.recovery=selective transport.ack_every=4")
	if m := r.Messages[0]; m.Finish != stopAndWait {
		t.Errorf("it ends at %v, want %v", m.Finish, stopAndWait)
	}
}

func TestAwaitedGrantRunsTheRTOWithNothingSent(t *testing.T) {
	r := sendUnder(t, cc.Behaviour{NewSender: func() cc.Sender { return new(afterTwoRTOs) }},
		"transport.recovery=selective transport.timeout=100us")
	// The RTOs take 100 and 200 us, each up to half as long again.
	if m := r.Messages[0]; r.Timeouts != 2 || m.Start < 300*us || m.Start > 450*us || m.Finish != m.Start+unhindered {
		t.Errorf("after %d timeouts it starts at %v and ends at %v", r.Timeouts, m.Start, m.Finish)
	}
}
