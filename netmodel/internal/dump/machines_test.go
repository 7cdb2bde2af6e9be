package dump

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// twoAdapters is machine n in iblinkinfo's words, with two adapters on one switch.
const twoAdapters = "CA: n HCA-2:\n  0x11  2  1" + edr + "1  1[  ] \"s\" ( )\nCA: n HCA-1:\n  0x13  3  1" + edr + "1  2[  ] \"s\" ( )\n" +
	"Switch: 0x20 s:\n  1  1" + edr + "2  1[  ] \"n HCA-2\" ( )\n  1  2" + edr + "3  1[  ] \"n HCA-1\" ( )\n"

func TestWhichPortsAreOneMachines(t *testing.T) {
	for text, want := range map[string]string{
		twoAdapters:   "[n s]",
		reducedSample: "[h s]",                                             // two ports of one adapter
		fullSample:    "[n 0x0000000000000011 n 0x0000000000000013 sw #1]", // two adapters with one description
		reducedSample + "\nHca 2 \"h x\"\n[1] \"h x\"[2]\n[2] \"h x\"[1]\n": "[h s] [f: cables between the ports of one host",
	} {
		f := must(must(parse(text)).Group("f", Grouping{JoinAdapters: true}))
		if got := fmt.Sprint(names(f.Nodes), f.Warnings); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngives %s, want %s", text, got, want)
		}
	}
}

// Each port of a grouped host must be cabled as the host that it was.
func FuzzGroup(f *testing.F) {
	for _, seed := range []string{twoAdapters, reducedSample, fullSample, listSample} {
		f.Add(seed, true, uint8(1))
		f.Add(seed, false, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, join bool, gpus uint8) {
		subnet, err := parse(strings.ToValidUTF8(text, "?"))
		if err != nil {
			return
		}
		grouped, err := subnet.Group("f", Grouping{join, int(gpus)})
		if err != nil || grouped == subnet {
			return
		}
		before := subnet.links()
		for host, links := range grouped.links()[:grouped.Hosts] {
			slices.SortFunc(links, func(a, b link) int { return a.port - b.port })
			for i, l := range links {
				if was := before[grouped.Origins[host][i]][0].far; !slices.Contains(grouped.Origins[l.far.Node], was.Node) {
					t.Errorf("port %d of host %d leads to %v, and led to %v", i, host, l.far, was)
				}
			}
		}
	})
}
