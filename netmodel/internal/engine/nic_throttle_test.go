package engine

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// Alone, a message of 1000 bytes takes 1 us and 2·4.75 us, and its completion 1 ns and 2·4.75 us.
const (
	twoHosts       = "link.rate=8Gbps link.delay=4.75us switch.latency=0 packet.header=0 transport.ack_size=1 "
	completionTime = 20.001 // us
)

// messageRate returns the messages per microsecond that so many tasks with a backlog get through.
func messageRate(t *testing.T, settings string, tasks int) float64 {
	var sends []send
	for i := range 5000 {
		sends = append(sends, send{dst: 1, bytes: 1000, slot: i % tasks})
	}
	r := simulate(t, twoHosts+"replay.warmup=500us replay.until=4500us "+settings, sends...)
	return float64(r.Totals.Messages) / 4000
}

func TestThroughputUnderThrottling(t *testing.T) {
	for _, c := range []struct {
		settings string
		tasks    int
		want     float64
	}{
		{"host.throttle.messages=1", 1, 1 / completionTime},
		{"host.throttle.messages=3", 4, 4 * 3 / completionTime},
		{"host.throttle.messages=1 host.throttle.cores=5", 8, 5 / completionTime},
		{"host.throttle.messages=1 host.throttle.cores=5 host.throttle.proxies=2", 8, 5 / completionTime},
		{"host.throttle.messages=3 transport.recovery=selective", 2, 2 * 3 / completionTime},
		{"host.throttle.messages=3 transport.recovery=go-back-n transport.flow=pair", 2, 2 * 3 / completionTime},
		{"host.throttle.messages=3 host.latency=5us", 2, 2 * 3 / (completionTime + 5)},
		// With others waiting, a turn is one window, whose last message leaves 1 us after the first.
		{"host.throttle.messages=2 host.throttle.cores=1", 8, 2 / (completionTime + 1)},
		{"host.throttle.messages=8", 8, 1},                                  // the link's rate
		{"host.throttle.messages=8 host.adapter.service=2.5us", 8, 1 / 2.5}, // the adapter's

		// With 4 times as many in flight as the cache holds, 3/4 miss: 2 + 8·3/4 us each.
		{"host.throttle.messages=16 host.adapter.service=2us host.adapter.miss_penalty=8us host.adapter.cache=16", 1, 1 / 2.0},
		{"host.throttle.messages=64 host.adapter.service=2us host.adapter.miss_penalty=8us host.adapter.cache=16", 1, 1 / 8.0},
		// Six cores are four too many, and three proxies one.
		{"host.throttle.messages=8 host.adapter.service=2us host.adapter.core_penalty=500ns host.adapter.free_cores=2", 6, 1 / 4.0},
		{"host.throttle.messages=8 host.adapter.service=2us host.adapter.core_penalty=500ns host.adapter.free_cores=2 host.throttle.proxies=3", 6, 1 / 2.5},
	} {
		what := fmt.Sprintf("%s, %d tasks: the messages in 4 ms", c.settings, c.tasks)
		near(t, what, 4000*messageRate(t, c.settings, c.tasks), 4000*c.want, 1)
	}
}

func TestSlotWaitAndHandOff(t *testing.T) {
	const ns = unit.Nanosecond
	for settings, handOff := range map[string]unit.Time{"": 0, "host.throttle.proxies=1 host.throttle.handoff=300ns": 300 * ns} {
		r := simulate(t, twoHosts+"host.throttle.messages=1 "+settings, send{dst: 1, bytes: 1000}, send{dst: 1, bytes: 1000})
		for id, wait := range []unit.Time{0, 20_001 * ns} {
			if m := r.Messages[int64(id)]; m.SlotWait != wait || m.Start != handOff+wait || m.SourceWait != m.Start || m.Finish != m.Start+10_500*ns {
				t.Errorf("%q: got %+v", settings, m)
			}
		}
	}
}

func TestStreamCannotKeepItsTurn(t *testing.T) {
	const us = unit.Microsecond
	sends := []send{{at: 3 * us, dst: 1, bytes: 1000, slot: 1}}
	for i := range unit.Time(100) {
		sends = append(sends, send{at: i * 2 * us, dst: 1, bytes: 1000})
	}
	// The turn ends with the completion of the message sent at 2 us.
	if m := simulate(t, twoHosts+"host.throttle.cores=1", sends...).Messages[0]; m.Start != 22_001*unit.Nanosecond {
		t.Errorf("got %+v", m)
	}
}

func TestFlowThatGivesUpFreesItsSlots(t *testing.T) {
	for _, flow := range []string{"message", "pair"} {
		r := simulate(t, "link.error_rate=1 transport.retries=1 host.throttle.messages=2 host.throttle.cores=1 transport.flow="+flow,
			slices.Repeat([]send{{dst: 1, bytes: 10}, {dst: 1, bytes: 10, slot: 1}}, 5)...)
		if left := leftovers(r.net, &r.net.nodes[0]); r.Ending != model.Drained || len(r.Messages) != 10 || r.net.nodes[0].host.throttle.inFlight != 0 {
			t.Errorf("%s: ending %d with %d messages and %s", flow, r.Ending, len(r.Messages), left)
		}
		for _, m := range r.Messages {
			if m.SlotWait < 0 {
				t.Errorf("%s: %+v never had a slot", flow, m)
			}
		}
	}
}

// checkCaps works out what was in flight from the messages alone. A completion crosses at least two links after its message has arrived.
func checkCaps(t *testing.T, r *trial) {
	type change struct {
		at               unit.Time
		by, host, inHost int
	}
	c, changes := &r.net.config.Host.Throttle, []change{}
	for _, m := range r.Messages {
		if !r.leavesByOwnNIC(&m) || m.SlotWait < 0 {
			continue
		}
		from := m.Issue + m.SlotWait + c.HandOff*unit.Time(min(c.Proxies, 1))
		changes = append(changes, change{from, 1, m.SrcHost, int(m.Slot)})
		if m.Finish >= 0 {
			changes = append(changes, change{m.Finish + 2*r.net.links.lookahead, -1, m.SrcHost, int(m.Slot)})
		}
		if m.Start >= 0 && m.Start < from || m.Finish >= 0 && m.SlotWait > m.SourceWait {
			t.Errorf("it left before it had a slot: %+v", m)
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), a.by-b.by) })
	inFlight, senders := map[string]int{}, map[int]int{}
	for _, e := range changes {
		task := fmt.Sprint(e.host, "/", e.inHost)
		senders[e.host] += min(inFlight[task]+e.by, 1) - min(inFlight[task], 1)
		inFlight[task] += e.by
		if c.Messages > 0 && inFlight[task] > c.Messages || c.Cores > 0 && senders[e.host] > c.Cores {
			t.Fatalf("at %v, task %s has %d in flight, and its host %d senders", e.at, task, inFlight[task], senders[e.host])
		}
	}
}
