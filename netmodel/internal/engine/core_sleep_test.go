package engine

import (
	"math"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A packet of 1.2 us comes every 100 us, under Energy Efficient Ethernet's times.
func TestEnergyOfAPeriodicPacket(t *testing.T) {
	const ns, period, sleep, wake, length = unit.Nanosecond, 100.0, 2.88, 4.48, 1.2
	var sends []send
	for i := range unit.Time(20) {
		sends = append(sends, send{at: i * 100_000 * ns, dst: 1, bytes: 1500})
	}
	for _, adapter := range []string{"", "transport.flow=pair routing.algorithm=spray ", "switch.architecture=output-queued ", "switch.architecture=hierarchical "} {
		settings := adapter + "link.rate=10Gbps packet.header=0 energy.power=2W replay.warmup=502us replay.until=1502us energy.idle="
		for idle, awake := range map[string]float64{"0": wake + length + sleep, "20us": wake + length + 20 + sleep, "101us": period, "none": period} {
			r := simulate(t, settings+idle, sends...)
			relative, wakeups := (awake+0.1*(period-awake))/period, int64(10)
			if awake == period {
				wakeups = 0
			}
			for _, port := range []int{0, r.portTo(1)} {
				if p := r.Ports[port]; math.Abs(p.Joules/(2*1e-3*relative)-1) > 1e-9 || p.Wakeups != wakeups || p.Busy != 10*1200*ns {
					t.Errorf("%sidle %s: want %.4f of 2 mJ, got %+v", adapter, idle, relative, p)
				}
			}
			// Each of the two links wakes when the packet comes to it.
			if m, want := r.Messages[10], unit.Time(wakeups/10)*4480*ns; m.SourceWait != want || m.NetworkWait != want || m.Start != m.Issue+want {
				t.Errorf("%sidle %s: got %+v", adapter, idle, m)
			}
			unused := map[bool]float64{true: 1, false: 0.1}[idle == "none"]
			if want := (relative + unused) / 2; math.Abs(r.Energy.Relative-want) > 1e-9 || math.Abs(r.Energy.Joules-4*2e-3*want) > 1e-12 {
				t.Errorf("%sidle %s: the four ports draw %+v, want %.4f of 8 mJ", adapter, idle, r.Energy, want)
			}
		}
	}
}

func TestLinkFinishesFallingAsleepBeforeItWakes(t *testing.T) {
	const ns = unit.Nanosecond
	r := simulate(t, "link.rate=8Gbps packet.header=0 energy.idle=0 energy.transition=0.5 energy.asleep=0 replay.until=9.36us",
		send{dst: 1, bytes: 1000}, send{at: 2000 * ns, dst: 1, bytes: 1000})
	// It sends until 1 us, falls asleep until 3.88, wakes until 8.36, and sends again.
	p := r.Ports[0]
	if r.Messages[1].Start != 8360*ns || p.Sleep != (model.Sleep{Transition: 7360 * ns, Wakeups: 1}) || math.Abs(p.Joules-(2+7.36/2)*1e-6) > 1e-15 {
		t.Errorf("got %+v and %+v", r.Messages[1], p)
	}
}
