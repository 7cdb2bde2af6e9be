package calibrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file compares the measured bandwidth with the rate of the fabric's links. That decides whether the link or the
// host is the bottleneck, and so whether the hosts need a rate cap.

// linkRates compares a host's link with the measurements, in bits per second of payload.
type linkRates struct {
	capacity unit.Rate // what a host's link carries in full packets
	reached  float64   // the highest rate among the sizes that are fitted
	// exceeded means that faster sizes were measured, and were left out because the link cannot carry them.
	exceeded bool
}

// isBottleneck reports whether the link explains the best measured rate, so that the host needs no cap.
func (l linkRates) isBottleneck() bool {
	return l.exceeded || l.reached >= nearlyLinkRate*float64(l.capacity)
}

// nearlyLinkRate is the fraction of a link's capacity from which a measured rate is taken to be limited by the link.
// Such a rate says nothing about the host's own cap, and a cap at that rate would spoil every study of faster links.
const nearlyLinkRate = 0.95

// usualRates lists the rates, in Gb/s, that clusters have on one link or on a host's ports together.
var usualRates = []unit.Rate{1, 10, 25, 32, 40, 50, 56, 100, 200, 400, 800, 1600, 3200}

// hostLink returns the wire rate of the fastest link of the benchmarks' first host, and that link's
// payload rate in full packets.
func hostLink(fabric config.Config) (wire, payload unit.Rate, _ error) {
	host := 0
	if len(fabric.Jobs) > 0 && len(fabric.Jobs[0].Hosts) > 0 {
		host = fabric.Jobs[0].Hosts[0]
	}
	built, err := netmodel.NewFabric(fabric, host+2)
	if err != nil {
		return 0, 0, err
	}
	g, packet := built.Topology(), fabric.Packet
	host = min(host, g.Hosts()-1) // the replay refuses a host that the fabric lacks
	for port := range g.Ports(host) {
		wire = max(wire, g.Link(host, port).Rate)
	}
	return wire, unit.Rate(min(float64(wire)*float64(packet.MTU)/float64(packet.MTU+packet.Header), 1e18)), nil
}

// rateOf returns a lower bound on the bits per second that a node sent to other nodes at one size, or 0
// if the test gives none.
func (m *Measurement) rateOf(p measured.Point) float64 {
	var messages float64 // the messages that leave a node in the measured time
	switch {
	case !m.crossesFabric():
	case m.Test.Windowed():
		messages = float64(m.Window * m.RanksPerNode)
	case m.Test == measured.Broadcast && m.Slowest:
		messages = 1
	case m.Test == measured.Allgather || m.Test == measured.Alltoall:
		messages = float64(m.ranks() - m.RanksPerNode)
	case m.Test == measured.PingPong, m.Test == measured.Sendrecv:
		messages = 1 // several pairs may take turns
	}
	return messages * float64(p.Bytes) * bitPicoseconds / float64(p.Time)
}

func (m *Measurement) bestRate() (best float64) {
	for _, p := range m.Points {
		best = max(best, m.rateOf(p))
	}
	return best
}

func fastestOf(measurements []*Measurement) *Measurement {
	return slices.MaxFunc(measurements, func(a, b *Measurement) int { return cmp.Compare(a.bestRate(), b.bestRate()) })
}

// checkLink raises link.rate to the next usual rate if a measurement is faster than the link. If the rate is held or
// cannot be raised, it instead leaves out the sizes that are too fast. It returns the measurements to fit, and how
// their rates compare with the link's.
func (r *Result) checkLink(measurements []*Measurement, held []string) ([]*Measurement, linkRates, error) {
	const noise = 1.02 // a measurement may exceed the link's rate by this factor
	wire, payload, err := hostLink(r.Fabric)
	fastest := fastestOf(measurements)
	best := fastest.bestRate()
	if err != nil || best <= noise*float64(wire) {
		return measurements, linkRates{capacity: payload, reached: best}, err
	}
	finding := fmt.Sprintf("%s: this %s reaches %s, which is faster than the link's %s", fastest.place(), fastest.Test,
		words.BitRate(best), words.BitRate(float64(wire)))
	remedy := fmt.Sprintf("If its ranks shared a node, give it as @1x%d. If a node has faster or several ports, "+
		"give their sum as --set link.rate", fastest.ranks())

	enough := slices.IndexFunc(usualRates, func(gbps unit.Rate) bool { return noise*float64(gbps*1e9) >= best })
	if enough >= 0 && !slices.Contains(held, "link.rate") {
		raised := r.Fabric
		raised.Link.Rate = usualRates[enough] * 1e9
		// Raising link.rate has no effect if a topology's file or another key gives the rate, so check again.
		if wire, payload, err := hostLink(raised); err != nil || best <= noise*float64(wire) {
			r.Fabric = raised
			r.warn("%s, so link.rate is taken to be %v. %s", finding, raised.Link.Rate, remedy)
			return measurements, linkRates{capacity: payload, reached: best}, err
		}
	}

	var possible []*Measurement
	for _, m := range measurements {
		slower := *m
		tooFast := func(p measured.Point) bool { return m.rateOf(p) > noise*float64(wire) }
		slower.Points = slices.DeleteFunc(slices.Clone(m.Points), tooFast)
		if len(slower.Points) > 0 {
			possible = append(possible, &slower)
		}
	}
	if len(possible) == 0 {
		return nil, linkRates{}, fmt.Errorf("%s. %s", finding, remedy)
	}
	r.warn("%s, so such sizes are left out of the fit, and predicted too slow. %s", finding, remedy)
	return possible, linkRates{capacity: payload, reached: fastestOf(possible).bestRate(), exceeded: true}, nil
}
