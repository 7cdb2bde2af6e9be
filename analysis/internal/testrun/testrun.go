// Package testrun makes small replays and run folders for the tests of analysis and its packages.
package testrun

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/record"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// Simple holds the settings of a fabric on which a lone message takes 200 ns and 1 ns a byte.
const Simple = "link.rate=8Gbps switch.latency=0 packet.header=0 packet.mtu=1000 host.costs=none "

// Queries is a trace in which two queries of two answers each meet at task 2, and then task 3 sends a long message.
const Queries = `VEF3 4 5 0 0 0 0 1000
0 0 2 1000 0 0 -1
1 1 2 1000 0 0 -1
2 0 2 1000 0 10000 -1
3 1 2 1000 0 13000 -1
4 3 0 19800 0 20000 -1
#@ annotations 1
#@ label 0-3 component=query group=0 per=2
#@ label 4 component=bulk class=1
#@ end
`

// Trace returns the text of a trace that has a message on each line, and a clock of 1 ns.
func Trace(tasks int, lines ...string) string {
	return fmt.Sprintf("VEF3 %d %d 0 0 0 0 1000\n%s\n", tasks, len(lines), strings.Join(lines, "\n"))
}

// Events returns the settings of link events, each of which is given as in "host0-switch0 2us state=down".
func Events(events ...string) (settings string) {
	for i, event := range events {
		fields := strings.Fields(event)
		for _, s := range append([]string{"link=" + fields[0], "at=" + fields[1]}, fields[2:]...) {
			settings += fmt.Sprintf(" link.event.%d.%s ", i, s)
		}
	}
	return settings
}

// Replay prepares the text of a trace, named t.vef, for the default preset with settings of the form KEY=VALUE.
func Replay(t *testing.T, trace string, settings ...string) *replay.Replay {
	t.Helper()
	c, err := config.Preset(config.DefaultPreset)
	check(t, err)
	for _, s := range settings {
		key, value, _ := strings.Cut(s, "=")
		check(t, c.Set(key, value))
	}
	loaded, err := vef.Load(t.Context(), strings.NewReader(trace), "t.vef")
	check(t, err)
	t.Cleanup(func() { loaded.Close() })
	r, err := replay.New(c, loaded)
	check(t, err)
	return r
}

// Record runs a [Replay], whose settings are parted by spaces, and returns its temporary run folder.
func Record(t *testing.T, trace, settings string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	_, err := record.Run(t.Context(), Replay(t, trace, strings.Fields(settings)...), record.Options{Dir: dir})
	check(t, err)
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
