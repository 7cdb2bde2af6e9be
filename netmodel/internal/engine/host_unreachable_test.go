package engine

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/model"
)

func savedFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// fromEdges returns the setting for an edge list whose lines are separated by |.
func fromEdges(t *testing.T, edges string) string {
	t.Helper()
	return " server.gpus=1 topology.path=" + savedFile(t, strings.ReplaceAll(edges, "|", "\n")) + " "
}

// lineWithTables returns the settings for a line of three switches with a host each, whose middle switch has the given
// port in its entry for host 2. Port 1 leads to its own host, and port 3 back to the first switch.
func lineWithTables(t *testing.T, port string) string {
	t.Helper()
	const line = " topology.kind=mesh topology.dimensions=3 "
	var text strings.Builder
	if err := newNetwork(t, line).Routing().WriteTables(&text); err != nil {
		t.Fatal(err)
	}
	tables := strings.SplitAfter(text.String(), "dumped\n")
	tables[1] = regexp.MustCompile(`(?m)^(0x\w+) 002( .*host2)`).ReplaceAllString(tables[1], "$1 "+port+"$2")
	return line + "topology.routes=" + savedFile(t, strings.Join(tables, "")) + " "
}

// In each fabric hosts 0 and 1 reach each other, and host 0 cannot send to host 2.
func TestOnlyThePairsInUseNeedARoute(t *testing.T) {
	for _, c := range []struct{ fabric, cause string }{
		{fromEdges(t, "hosts a b c d|a s|b t|s t|c u|d u"), "from a to c, since they are in separate parts"},
		{fromEdges(t, "hosts a b c d|a s|b t|s t|c u|d u") + "routing.algorithm=valiant", "separate parts"},
		{fromEdges(t, "hosts a b c d|a b|b c|c d|d a"), "another host, such as b, and hosts do not forward"},
		{fromEdges(t, "hosts a b c|a s|b s|b t|c t"), "another host, such as b, and hosts do not forward"},
		{oneSwitch(3) + "topology.failed_links=host2-switch0", "a failed link, such as switch0-host2"},
		{ringOfSeven + "topology.failed_links=switch1-switch2,switch3-switch4", "a failed link, such as switch1-switch2"},
		{ringOfSeven + "topology.failed_links=switch1-switch2,switch3-switch4 routing.algorithm=ugal", "a failed link"},
		{lineWithTables(t, "003"), "in a loop, from switch1 back to switch0"},
		{lineWithTables(t, "001"), "from switch1 to the host host1"},
		{lineWithTables(t, "255"), "give switch1 no working port for host2"},
	} {
		usable := []send{{src: 0, dst: 1, bytes: 1e5}, {src: 1, dst: 0, bytes: 1e5}}
		r := simulate(t, c.fabric, usable...)
		if r.Totals.Messages != 2 || r.net.IsConnected() || r.net.CanSend(0, 2) || r.net.CheckPair(1, 0) != nil {
			t.Errorf("%s: %+v", c.fabric, r.Totals)
		}
		if d := r.net.nodes[0].host.Describe(&model.Message{DstHost: 2}); d.Ideal != 0 {
			t.Errorf("%s: a message without a route has the ideal time %v", c.fabric, d.Ideal)
		}
		for _, threads := range []int{1, 3} {
			// The endless message shows that the run does not wait for the rest, and the later one must not be named.
			sends := append(flows([2]int{1, 0}), send{at: us + 1, src: 2, dst: 0}, send{at: us, src: 0, dst: 2})
			_, err := newTrial(t, c.fabric, sends).net.Run(t.Context(), Options{Threads: threads})
			if err == nil || !strings.Contains(err.Error(), c.cause) || err.Error() != r.net.CheckPair(0, 2).Error() {
				t.Errorf("%s, %d threads: got %v, want %q", c.fabric, threads, err, c.cause)
			}
		}
	}
}

func TestOnlyControlPacketsNeedTheWayBack(t *testing.T) {
	oneWay := lineWithTables(t, "255")
	if r := simulate(t, oneWay, send{src: 2, dst: 0, bytes: 1e5}); r.Totals.Messages != 1 {
		t.Errorf("without ACKs: %+v", r.Totals)
	}
	err := newNetwork(t, oneWay+"transport.recovery=selective").CheckPair(2, 0)
	if err == nil || !strings.Contains(err.Error(), "from host0 back to host2, which ACKs") {
		t.Errorf("with ACKs: %v", err)
	}
}
