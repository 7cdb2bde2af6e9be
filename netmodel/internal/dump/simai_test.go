package dump

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// simAISample has two servers of two GPUs, on the NVSwitches 4 and 5 and the leaf 6.
const simAISample = `7 2 2 1 8 H100
4 5 6
0 4 800Gbps 20ns 0
1 4 800Gbps 20ns 0
2 5 800Gbps 20ns 0
3 5 800Gbps 20ns 0
0 6 100Gbps 1us 0
1 6 100Gbps 1us 0
2 6 100Gbps 1us 0
3 6 100Gbps 1us 0
`

func TestNVSwitchesBecomeTheScaleUpNetwork(t *testing.T) {
	change := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(simAISample) }
	const second = "0 5 800Gbps 20ns 0\n1 5 800Gbps 20ns 0\n2 4 800Gbps 20ns 0\n3 4 800Gbps 20ns 0\n"
	for text, want := range map[string]string{
		simAISample:                                "5 nodes, 4 cables, &{2 2 800Gbps 40ns} []",
		change(" 8 H", " 12 H") + second:           "5 nodes, 4 cables, &{2 4 1.6Tbps 40ns} []",
		change(" 8 H", " 9 H") + "4 5 1Tbps 1ns 0": "5 nodes, 4 cables, &{2 4 800Gbps 40ns} []",
		change("3 5 800", "3 5 400"):               "&{2 2 400Gbps 40ns} [f: the NVLinks of some GPUs differ",
		change("7 2 2 1", "7 2 0 3"):               "7 nodes, 8 cables, <nil> []",
		change("7 2 2", "7 4 2"):                   "f:1: NVSwitches join groups of 2 GPUs",
		change("7 2 2", "7 0 2"):                   "f:1: NVSwitches join groups of 2 GPUs",
		change("1 4 ", "1 5 "):                     "f:1: the NVSwitches of GPU 2 do not join a group of 1",
		change("2 5 ", "2 4 "):                     "f:1: the NVSwitches of GPU 3 do not join a group of 3",
		change("1 4 ", "1 6 "):                     "f:1: GPU 1 has no link to an NVSwitch",
		change("3 6 ", "2 6 "):                     "f:1: GPU 3 has only NVLinks",
		change("3 6 ", "5 6 "):                     "f:1: the link from 5 to 6 joins an NVSwitch to a switch",
	} {
		f, err := parse(text)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d nodes, %d cables, %v %v", len(f.Nodes), len(f.Cables), f.Servers, f.Warnings)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s\nwant  %s", text, got, want)
		}
	}
}

// The rates are those of the links that awk finds at the first switch of line 2. Their delay is 25 ns in every file.
func TestServersOfRealSimAIFiles(t *testing.T) {
	for name, gbps := range map[string]unit.Rate{
		"reported/liecn-SimAI/Spectrum-X_128g_8gps_400Gbps_A100":              2400,
		"reported/TyKuro9-SimAI/Meta_Topo_256g_8gps_400Gbps_A100":             3600,
		"reported/TyKuro9-SimAI/RailOnly_256g_8gps_p64a0.5_400Gbps_H100":      3600,
		"reported/TyKuro9-SimAI/Zcube_n16_k2_256g_8gps_200Gbps_H100":          3600,
		"simai/topologies/AlibabaHPN_64g_8gps_DualToR_DualPlane_200Gbps_H100": 2880,
		"simai/topologies/DCN+SingleToR_128g_8gps_100Gbps_A100":               2400,
		"simai/topologies/Spectrum-X_512g_8gps_400Gbps_H100":                  2880,
	} {
		f := must(Read(shared(t, "public/"+name), 0))
		if want := (Servers{8, 8, gbps * 1e9, 50 * unit.Nanosecond}); f.Servers == nil || *f.Servers != want || len(f.Warnings) > 0 {
			t.Errorf("%s: got %v %q, want %v", name, f.Servers, f.Warnings, want)
		}
	}
}

func FuzzSimAI(f *testing.F) {
	f.Add(simAISample)
	f.Fuzz(func(t *testing.T, text string) {
		fabric, err := parse(strings.ToValidUTF8(text, "?"))
		if err != nil || fabric.Servers == nil {
			return
		}
		if s := fabric.Servers; fabric.Hosts%s.DomainGPUs != 0 || s.DomainGPUs%s.GPUs != 0 || s.Rate <= 0 || s.Latency <= 0 {
			t.Errorf("%d hosts in %+v", fabric.Hosts, s)
		}
	})
}
