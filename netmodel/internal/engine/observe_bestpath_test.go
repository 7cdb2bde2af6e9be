package engine

import (
	"reflect"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// wireTime is how long a message's packets take on a link under the default preset: 26 bytes are added to each 4096.
func wireTime(bytes unit.Size, gbps int64) unit.Time {
	return unit.Time(int64(bytes+26*((bytes+4095)/4096)) * 8000 / gbps)
}

const (
	ns = unit.Nanosecond
	// managed is a leaf-spine of 400 Gb/s, whose hosts have their first port on a management switch.
	managed = "a m 1Gbps|b m 1Gbps|c m 1Gbps|" + unmanaged
	// unmanaged has paths of 4 links and 3 switches.
	unmanaged = "hosts a b c|a l1 400Gbps|b l2 400Gbps|c l3 400Gbps|l1 s1 400Gbps|l2 s1 400Gbps|l3 s1 400Gbps"
)

// The times are those of "A lone message" in docs/model.md, where a link and a switch take 100 ns unless given.
func TestALoneMessageTakesTheFastestPath(t *testing.T) {
	const bytes = 1_000_000
	for _, c := range []struct {
		name, edges string
		want        unit.Time
	}{
		{"a cable", "hosts a b|a b 200Gbps 5us", wireTime(bytes, 200) + 5*us},
		{"the faster of two cables", "hosts a b|a b 25Gbps|a b 200Gbps|a b 25Gbps", wireTime(bytes, 200) + 100*ns},
		{"a cable beside a switch", "hosts a b|a s|b s|a b", wireTime(bytes, 100) + 100*ns},
		{"a switch beside a slow cable", "hosts a b|a b 10Gbps|a s|b s", wireTime(bytes, 100) + 300*ns},
		{"a slow first link", "hosts a b|a s|a t 2000Gbps|b s 2000Gbps|b t 2000Gbps", wireTime(bytes, 2000) + 300*ns},
		{"a slow last link", "hosts a b|a s 400Gbps|a t 400Gbps|b s 400Gbps|b t|b s", wireTime(bytes, 400) + 300*ns},
		{"a slow link between switches", "hosts a b|a s|a s|b t|s t 10Gbps|s t|s t 10Gbps", wireTime(bytes, 100) + 500*ns},
		{"a management switch", managed, wireTime(bytes, 400) + 700*ns},
	} {
		fabric := fromEdges(t, c.edges)
		for _, algorithm := range []string{"minimal", "updown", "ecmp", "spray", "adaptive", "port-groups", "ugal"} {
			r := simulate(t, fabric+"routing.algorithm="+algorithm, send{src: 0, dst: 1, bytes: bytes},
				send{at: unit.Millisecond, src: 1, dst: 0, bytes: bytes})
			for id := range int64(2) {
				if m := r.Messages[id]; m.Finish-m.Issue != c.want || m.Ideal != c.want {
					t.Errorf("%s, %s: message %d takes %v with the ideal time %v, want %v",
						c.name, algorithm, id, m.Finish-m.Issue, m.Ideal, c.want)
				}
			}
		}
	}
}

// TestTheSlowPortOfAMultihomedHost has a GPU's NVLink and its adapter. Each packet's time rounds up to a picosecond.
func TestTheSlowPortOfAMultihomedHost(t *testing.T) {
	fabric := fromEdges(t, "hosts g0 g1|g0 nv 2400Gbps 25ns|g1 nv 2400Gbps 25ns|g0 tor 100Gbps 500ns|g1 tor 100Gbps 500ns")
	m := simulate(t, fabric, send{src: 0, dst: 1, bytes: 1e7}).Messages[0]
	if want := wireTime(1e7, 2400) + 150*ns; m.Finish < want || m.Finish > want+1 || m.Ideal != m.Finish {
		t.Errorf("it takes %v with the ideal time %v, want %v", m.Finish, m.Ideal, want)
	}
}

func TestTheIdealTimeIsThatOfTheBestPath(t *testing.T) {
	for _, c := range []struct {
		name, edges  string
		bytes        unit.Size
		takes, ideal unit.Time
	}{
		{"a long cable", "hosts a b|a b 100Gbps 9us|a s|b s", 4096, wireTime(4096, 100) + 9*us, wireTime(4096, 100) + 300*ns},
		{
			"a long link between switches", "hosts a b|a s|a s|b t|s t 100Gbps 9us|s u|u t|s v 1Gbps 1ns|v t 1Gbps 1ns",
			4096, wireTime(4096, 100) + 9*us + 400*ns, wireTime(4096, 100) + 700*ns,
		},
		{"a byte beside a management switch", managed, 1, wireTime(1, 400) + 700*ns, wireTime(1, 1) + 300*ns},
	} {
		m := simulate(t, fromEdges(t, c.edges), send{src: 0, dst: 1, bytes: c.bytes}).Messages[0]
		if m.Finish != c.takes || m.Ideal != c.ideal || m.NetworkWait != c.takes-c.ideal {
			t.Errorf("%s: want %v with the ideal time %v, got %+v", c.name, c.takes, c.ideal, m)
		}
	}
}

// Windows, timeouts and the pace of grants must not follow a link that carries nothing.
func TestAManagementSwitchSlowsNoPreset(t *testing.T) {
	for _, preset := range config.Presets() {
		with := simulate(t, preset+fromEdges(t, managed), send{src: 1, bytes: 1e6})
		without := simulate(t, preset+fromEdges(t, unmanaged), send{src: 1, bytes: 1e6})
		a, b := with.net.Config().Transport, without.net.Config().Transport
		if with.End != without.End || a.Window != b.Window {
			t.Errorf("%s: the run takes %v with the window %v, and without that switch %v with %v",
				preset, with.End, a.Window, without.End, b.Window)
		}
	}
}

// In a full mesh of hosts each message has a link to itself, and only ACKs come the other way.
func TestHostsWithoutSwitchesUnderEveryPreset(t *testing.T) {
	mesh := fromEdges(t, "hosts a b c d|a b|a c|a d|b c|b d|c d")
	for _, preset := range config.Presets() {
		sends := []send{{src: 0, dst: 1, bytes: 1e6}, {src: 0, dst: 2, bytes: 1e6}, {src: 3, dst: 1, bytes: 1e6}}
		r, c := simulate(t, preset+mesh, sends...), newNetwork(t, preset+mesh).Config()
		full, rest := 1e6/c.Packet.MTU, 1e6%c.Packet.MTU
		want := c.Link.Rate.TimeFor(c.Packet.MTU+c.Packet.Header).Times(int64(full)) + c.Link.Delay
		if rest > 0 {
			want += c.Link.Rate.TimeFor(rest + c.Packet.Header)
		}
		for id := range int64(len(sends)) {
			if m := r.Messages[id]; m.Finish-m.Start != want || m.Finish != m.Ideal {
				t.Errorf("%s: want %v on the wire, got %+v", preset, want, m)
			}
		}
		if parallel := newTrial(t, preset+mesh, sends).run(t, 4, 0, wholeMessages); !reflect.DeepEqual(parallel.Messages, r.Messages) {
			t.Errorf("%s: the results depend on the threads", preset)
		}
	}
}
