package engine

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// referenceJob is the setting of the benchmark in docs/performance.md.
const referenceJob = "topology.radix=16 topology.levels=3 link.rate=100Gbps link.delay=1us switch.latency=0 " +
	"packet.mtu=4000 packet.header=64 switch.forwarding=store-and-forward "

// dataCenter is the timing of the Ethernet fabrics in docs/validation.md's checks against theory.
const dataCenter = " link.delay=1us switch.latency=300ns "

type fataler interface {
	Helper()
	Fatal(...any)
}

// A send is made at a time, and answered by so many replies back and forth.
type send struct {
	at               unit.Time
	src, dst         int
	bytes            unit.Size
	replies          int64
	class, slot      int
	library          bool // it pays the hosts' costs
	signal           bool
	via              int
	adapter          int // as in model.Message
	direct, blocking bool
	latency          unit.Time
}

// A script is a host's program. The slot of a timer is the index of its send.
type script struct {
	host     int
	sends    []send
	mine     []int
	received []model.Delivery
}

func (s *script) Start(h *Host) {
	for _, i := range s.mine {
		h.WakeAt(s.sends[i].at, i)
	}
}

func (s *script) Wake(h *Host, i int) {
	if i >= len(s.sends) { // a blocking send, whose slot must be past the sends, has let go
		return
	}
	m := s.sends[i]
	h.Send(&model.Message{
		ID: int64(i), SrcTask: m.src, DstTask: m.dst, DstHost: m.dst, Bytes: m.bytes, Data: [5]int64{m.replies},
		Class: int16(m.class), Slot: int32(m.slot),
		Library: m.library, Signal: m.signal, Handshake: m.signal, Via: int16(m.via), LatencyPS: int32(m.latency),
		Adapter: uint8(m.adapter), Direct: m.direct, Blocking: m.blocking,
	})
}

func (s *script) Receive(h *Host, d *model.Delivery) {
	s.received = append(s.received, *d)
	if left := d.Data[0]; left > 0 {
		h.Send(&model.Message{
			ID: d.ID + int64(len(s.sends)), SrcTask: s.host, DstTask: d.SrcHost, DstHost: d.SrcHost, Bytes: d.Bytes, Data: [5]int64{left - 1},
			Class: d.Class, Slot: d.Slot,
		})
	}
}

// A trial is a network with scripts, and all that its run reports.
type trial struct {
	net       *Network
	scripts   []*script
	shortcuts map[string]int64 // how often the run took each
	model.Outcome
	Messages map[int64]model.Delivery // finished or not, by id
	Samples  []model.Sample
	Events   []model.Isolation
	Hops     []model.Hop
}

// tryNetwork starts from the preset that the first word names, if it is not a setting. hosts=N stands for a trace that
// needs so many hosts, and so sizes a topology that is left open.
func tryNetwork(settings string) (*Network, error) {
	words := strings.Fields(settings)
	if len(words) == 0 || strings.Contains(words[0], "=") {
		words = append([]string{config.DefaultPreset}, words...)
	}
	c, err := config.Preset(words[0])
	hosts := 2
	for _, s := range words[1:] {
		switch key, value, _ := strings.Cut(s, "="); {
		case err != nil:
		case key == "hosts":
			hosts, err = strconv.Atoi(value)
		default:
			err = c.Set(key, value)
		}
	}
	if err != nil {
		return nil, err
	}
	return New(c, hosts)
}

func newNetwork(t fataler, settings string) *Network {
	t.Helper()
	n, err := tryNetwork(settings)
	if err != nil {
		t.Fatal(settings, ": ", err)
	}
	return n
}

func newTrial(t fataler, settings string, sends []send) *trial {
	t.Helper()
	r := &trial{net: newNetwork(t, settings), Messages: map[int64]model.Delivery{}}
	for host := range r.net.Topology().Hosts() {
		r.scripts = append(r.scripts, &script{host: host, sends: sends})
		r.net.Attach(host, r.scripts[host])
	}
	for i, s := range sends {
		r.scripts[s.src].mine = append(r.scripts[s.src].mine, i)
	}
	return r
}

// runWith runs a network that has been started.
func (r *trial) runWith(t fataler, events scheduler) *trial {
	t.Helper()
	var err error
	r.Outcome, err = r.net.run(context.Background(), Options{Series: func(batch []model.Sample) error {
		r.Samples = append(r.Samples, batch...)
		return nil
	}, Isolations: func(batch []model.Isolation) error {
		r.Events = append(r.Events, batch...)
		return nil
	}, Hops: func(batch []model.Hop) error {
		r.Hops = append(r.Hops, batch...)
		return nil
	}}, events)
	if err != nil {
		t.Fatal(err)
	}
	var deliveries []model.Delivery
	for _, d := range r.Unfinished {
		deliveries = append(deliveries, *d)
	}
	for _, s := range r.scripts {
		deliveries = append(deliveries, s.received...)
	}
	for _, d := range deliveries {
		if _, twice := r.Messages[d.ID]; twice {
			t.Fatal("message reported twice: ", d)
		}
		r.Messages[d.ID] = d
	}
	r.Unfinished = nil
	return r
}

// run uses the threads for every window with at least so many events. Long queues keep so many messages whole.
// With only two of those it also freezes every set that it can, however little that gains.
func (r *trial) run(t fataler, threads, parallelEvents, wholeMessages int) *trial {
	t.Helper()
	r.net.chooseShortcuts()
	r.net.start(threads)
	for _, s := range r.net.shards {
		s.wholeMessages = wholeMessages
	}
	w := newWindows(r.net)
	defer w.close()
	w.parallelEvents = parallelEvents
	defer func() { r.shortcuts = r.net.countShortcuts() }()
	if !r.net.canSkip() {
		return r.runWith(t, w)
	}
	k := newSkipper(w)
	if wholeMessages == 2 {
		k.census.leastTime, k.funds, k.advanceEvents = 1, k.mostFunds, 10
		for _, s := range r.net.shards {
			s.longMessage = 2
		}
	}
	return r.runWith(t, checkedSkipper{k, t})
}

// A checkedSkipper fails if a program has run ahead of the time that an advance returns. Rows would then be handed over
// out of order.
type checkedSkipper struct {
	*skipper
	t fataler
}

func (c checkedSkipper) advance(limit unit.Time) (unit.Time, int) {
	reached, events := c.skipper.advance(limit)
	for i := range c.net.allHosts {
		if last := c.net.allHosts[i].lastProgramCall; last > reached {
			c.t.Fatal("the program of host ", i, " was called at ", last, ", but the run has only reached ", reached)
		}
	}
	return reached, events
}

func simulate(t fataler, settings string, sends ...send) *trial {
	t.Helper()
	return newTrial(t, settings, sends).run(t, 1, 0, wholeMessages)
}

// utilization is the fraction of the measured window in which a port was sending.
func (r *trial) utilization(port int) float64 {
	return float64(r.Ports[port].Busy) / float64(r.End-r.net.config.Replay.Warmup)
}

// onePacket is the fraction of the measured window that a full packet takes on a host's link. A deterministic
// schedule may be off its long-run share by that much, since the window's edges cut its rounds.
func (r *trial) onePacket() float64 {
	return float64(r.net.ports[0].link.FullTime) / float64(r.End-r.net.config.Replay.Warmup)
}

// portTo returns the port that leads to a host.
func (r *trial) portTo(host int) int {
	o := &r.net.ports[host]
	return int(o.peer.ports[o.peerPort].id)
}

func permutation(hosts int, bytes unit.Size) []send {
	order, sends := rand.New(rand.NewPCG(1, 2)).Perm(hosts), make([]send, hosts)
	for i := range sends {
		sends[i] = send{src: order[i], dst: order[(i+1)%hosts], bytes: bytes}
	}
	return sends
}

func oneSwitch(hosts int) string {
	return fmt.Sprintf(" topology.kind=single-switch topology.hosts=%d server.gpus=1 ", hosts)
}

// incast has hosts 1 to n send to host 0.
func incast(n int, bytes unit.Size) (sends []send) {
	for src := range n {
		sends = append(sends, send{src: src + 1, bytes: bytes})
	}
	return sends
}

const endlessMessage unit.Size = 1e12

func flows(pairs ...[2]int) (sends []send) {
	for _, pair := range pairs {
		sends = append(sends, send{src: pair[0], dst: pair[1], bytes: endlessMessage})
	}
	return sends
}

// throughput is the mean share of their links at which the hosts receive.
func (r *trial) throughput() (sum float64) {
	hosts := r.net.Topology().Hosts()
	for host := range hosts {
		sum += r.utilization(r.portTo(host))
	}
	return sum / float64(hosts)
}

const us = unit.Microsecond

// near fails unless got is within a tolerance of want. Under -v it shows the real distance.
func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	t.Logf("%s is %.5g, %+.2g from %.5g", what, got, got-want, want)
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.5g, want %.5g ± %.2g", what, got, want, tolerance)
	}
}

// atLeast fails if got is under a bound. Under -v it shows the real value.
func atLeast(t *testing.T, what string, got, least float64) {
	t.Helper()
	t.Logf("%s is %.5g, against at least %.5g", what, got, least)
	if !(got >= least) {
		t.Errorf("%s is %.5g, want at least %.5g", what, got, least)
	}
}
