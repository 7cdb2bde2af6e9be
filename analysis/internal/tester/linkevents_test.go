package tester

import (
	"fmt"
	"strings"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// drawLinkEvents returns a choice with events on a few links of a graph. A link flaps, fails for good, slows, or is
// lossy for a while. The times are those of the generators' traffic.
func (t *trial) drawLinkEvents(g *topology.Graph) (choice string) {
	events := 0
	add := func(link string, nanoseconds int, change string) {
		choice += fmt.Sprintf(" link.event.%d.link=%s link.event.%[1]d.at=%[3]dns link.event.%[1]d.%[4]s",
			events, link, nanoseconds, change)
		events++
	}
	for range 1 + t.random.IntN(4) {
		node := pick(t.random, t.random.IntN(g.Hosts()), g.Hosts()+t.random.IntN(g.Switches()), g.Hosts()+t.random.IntN(g.Switches()))
		link := fmt.Sprintf("%s:%d", g.Name(node), g.PortNumber(node, t.random.IntN(g.Ports(node))))
		from := pick(t.random, 0, 1000*t.random.IntN(10), t.random.IntN(20_000))
		until := from + pick(t.random, 1, 500, 1+t.random.IntN(30_000), 400_000)
		switch t.random.IntN(6) {
		case 0:
			add(link, from, "state=down")
		case 1:
			add(link, from, "rate=1Gbps|9Gbps")
			add(link, until, "rate=full|2Gbps")
		case 2:
			add(link, from, "error_rate=0.1|1")
			add(link, until, "error_rate=0")
		default:
			add(link, from, "state=down")
			add(link, until, "state=up")
		}
	}
	return choice + " link.detect_delay=auto|0|700ns|5us link.reroute_delay=auto|5us|60us"
}

// mayLoseMessages reports whether link events can leave a message undelivered: there is no recovery, or a link that
// stays down is the only way between two hosts or to the port that a flow keeps to.
func (t *trial) mayLoseMessages(resolved config.Config) bool {
	events, cut := resolved.Link.Events, t.config
	if len(events) > 0 && resolved.Transport.Recovery == "none" {
		return true
	}
	cut.Link.Events, cut.Topology = nil, resolved.Topology
	var down []string
	for i, e := range events {
		if e.State == "down" && (i+1 == len(events) || events[i+1].State != "up") {
			down = append(down, e.Link)
		}
	}
	if down == nil {
		return false
	}
	must(0, cut.Set("topology.failed_links", strings.Join(down, ",")))
	f, err := netmodel.NewFabric(cut, 2)
	if err != nil || cut.Topology.RandomFailures > 0 { // which would fail other links than before
		return true
	}
	_, _, isCut := f.Routing().Unreachable()
	return isCut || f.Topology().HasMultihomedHosts()
}
