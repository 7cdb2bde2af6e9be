package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A flit is a packet of 100 B, which takes one cycle of 1 ns on a link.
const (
	cycle     = unit.Nanosecond
	flitBytes = 100
)

// ownRouter has BookSim's timing: a cycle on a link and two in a switch, and so five for a credit's round trip.
const ownRouter = "packet.mtu=100B packet.header=0B link.rate=800Gbps link.delay=1ns switch.latency=2ns "

// The measured window follows one period of warm-up. Traffic goes on for one more, so that the last measured packets
// meet as many others as the first.
const (
	periodCycles    = 4000
	measuredPeriods = 3 // BookSim's least

	windowStart = periodCycles * cycle
	windowEnd   = (1 + measuredPeriods) * windowStart
	trafficEnd  = windowEnd + windowStart
)

// A measure is what a run reports. Its values are those of BookSim's sim_type.
type measure string

const (
	// throughput is the packets that are delivered in the window, for each sender and cycle.
	throughput measure = "throughput"
	// latency is the mean of the cycles from creation to delivery, over the packets that are created in the window.
	latency measure = "latency"
)

// A run is one network at one load with one seed.
type run struct {
	network
	measure measure
	load    float64 // the chance that a sender makes a packet in a cycle
	seed    int
	dir     string
}

// fabricFile returns the text of vefkit's fabric file. Of two settings of one key, the later counts.
func (r run) fabricFile() string {
	values := map[string]string{}
	for setting := range strings.FieldsSeq(fmt.Sprint(ownRouter, r.own, " seed=", r.seed)) {
		key, value, _ := strings.Cut(setting, "=")
		values[key] = value
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&text, "%s = %q\n", key, values[key])
	}
	return text.String()
}

// simulate runs vefkit, on a fabric file that it leaves in the run's folder.
func (r run) simulate(ctx context.Context) (float64, error) {
	path := filepath.Join(r.dir, "fabric.toml")
	if err := os.WriteFile(path, []byte(r.fabricFile()), 0o666); err != nil {
		return 0, err
	}
	c, err := config.Fabric(path)
	if err != nil {
		return 0, err
	}
	if r.measure == throughput {
		c.Replay.Until = windowEnd
	}
	net, err := netmodel.New(c, 1)
	if err != nil {
		return 0, err
	}
	var sums tally
	for host := range net.Topology().Hosts() {
		net.Attach(host, &source{r, host, rand.New(rand.NewPCG(uint64(r.seed), uint64(host))), &sums})
	}
	_, err = net.Run(ctx, netmodel.Options{Threads: 1})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return 0, err
	}
	if r.measure == throughput {
		return float64(sums.delivered) / float64(r.senders) / (measuredPeriods * periodCycles), nil
	}
	return float64(sums.latency) / float64(sums.created) / float64(cycle), nil
}

// A tally adds up the packets of the measured window. All hosts share it, so a run must have one thread.
type tally struct {
	delivered, created int64
	latency            unit.Time // of those created
}

// A source is a host's program: a Bernoulli process with a queue of any length, as in BookSim.
type source struct {
	run
	host   int
	random *rand.Rand
	sums   *tally
}

// Start implements [netmodel.Program].
func (s *source) Start(h *netmodel.Host) {
	if s.host < s.senders {
		h.WakeAt(0, 0)
	}
}

// Wake implements [netmodel.Program]. It is called in every cycle.
func (s *source) Wake(h *netmodel.Host, _ int) {
	if s.random.Float64() < s.load {
		dst := s.destination(s.random, s.host)
		h.Send(&netmodel.Message{SrcTask: s.host, DstTask: dst, DstHost: dst, Bytes: flitBytes})
	}
	if h.Now()+cycle < trafficEnd {
		h.WakeAt(h.Now()+cycle, 0)
	}
}

// Receive implements [netmodel.Program].
func (s *source) Receive(_ *netmodel.Host, d *netmodel.Delivery) {
	if windowStart <= d.Finish && d.Finish < windowEnd {
		s.sums.delivered++
	}
	if windowStart <= d.Issue && d.Issue < windowEnd {
		s.sums.created++
		s.sums.latency += d.Finish - d.Issue
	}
}
