package replay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// linkEvents returns the settings of events that are given as in "host0-switch0 2us state=down".
func linkEvents(events ...string) (settings string) {
	for i, event := range events {
		f := strings.Fields(event)
		settings += fmt.Sprintf(" %[1]s.link=%s %[1]s.at=%[3]s %[1]s.%[4]s ",
			fmt.Sprint("link.event.", i), f[0], f[1], f[2])
	}
	return settings
}

// checkUndelivered fails unless the run ended with a report that has each of the phrases once, and no other cause.
func checkUndelivered(t *testing.T, r *rows, phrases ...string) {
	t.Helper()
	report := fmt.Sprint(r.Undelivered)
	if r.Summary.Status != replay.Undelivered || strings.Count(report, "undelivered: ") != 1 {
		t.Errorf("the status is %s, with the report\n%s", r.Summary.Status, report)
	}
	for _, phrase := range phrases {
		if strings.Count(report, phrase) != 1 {
			t.Errorf("%q is not once in\n%s", phrase, report)
		}
	}
}

func TestUndeliveredMessagesHaveTheirCause(t *testing.T) {
	const recovers = "transport.recovery=selective transport.timeout=10us transport.retries=2 "
	for name, c := range map[string]struct {
		settings string
		phrases  []string
	}{
		// Packet k is on the host's link from k us until 100 ns after k+1 us, so the outage takes packets 3 and 4.
		"lost": {
			linkEvents("host0-switch0 3500ns state=down", "host0-switch0 4500ns state=up"),
			[]string{"down from 3.5 us to 4.5 us", "8kB of 10kB arrived", "set transport.recovery=selective"},
		},
		"held for ever": {
			"link.detect_delay=0" + linkEvents("host0-switch0 0s state=down"),
			[]string{"never returns", "host0-switch0 was down from 0 ps on", "brings the link up"},
		},
		"held for ever, with recovery": {
			recovers + "link.detect_delay=0" + linkEvents("host0-switch0 0s state=down"), []string{"never returns"},
		},
		"given up in an outage": {
			recovers + linkEvents("host1-switch0 0s state=down", "host1-switch0 1s state=up"),
			[]string{"transport.retries=2", "host1-switch0 was down from 0 ps to 1 s", "outlast the event"},
		},
		"given up between two dead links": {
			recovers + "topology.kind=leaf-spine topology.leaves=2 topology.spines=1 topology.hosts_per_leaf=1" +
				linkEvents("switch0-switch2 0s state=down", "switch1-switch2 0s state=down"),
			[]string{"switch0-switch2 was down", "if no other route is left"},
		},
		"given up on a dead host": {
			recovers + linkEvents("host1-switch0 0s state=down"), []string{"transport.retries=2", "brings the link up"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, simple+c.settings, trace(t, 2, "0 0 1 10000 0 0 -1"))
			checkUndelivered(t, r, append(c.phrases, "message 0, from host 0 to host 1")...)
		})
	}
}

// localLoad is a background that repeats every 2 ms within its host, and so goes on whatever the links do.
const localLoad = "0 0 0 100 0 0 -1\n1 0 0 100 0 1000000 -1"

func TestAStripedMessageIsReportedOnce(t *testing.T) {
	edges := filepath.Join(t.TempDir(), "fabric.edges")
	if err := os.WriteFile(edges, []byte("hosts a b c\na s\na t\nb s\nb t\nc s\nc t\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	settings := beside + "topology.path=" + edges + " host.stripe.threshold=10kB" +
		linkEvents("a-s 10us state=down", "a-t 10us state=down")
	r := run(t, settings, trace(t, 2, "0 0 1 1000000 0 0 -1"), trace(t, 1, localLoad))
	checkUndelivered(t, r, "message 0,", "of 1MB arrived")
}

func TestBackgroundJobsBesideLinkEvents(t *testing.T) {
	const quick = beside + "link.detect_delay=0 "
	withEvents := func(settings string, events ...string) *rows {
		return run(t, quick+settings+linkEvents(events...), trace(t, 2, "0 0 1 1000 0 0 -1"), trace(t, 1, localLoad))
	}
	// The outage is ten times the silence that would mean starvation. The message then takes its 1,200 ns.
	r := withEvents("", "host0-switch0 0s state=down", "host0-switch0 1s state=up")
	if r.Summary.Status != replay.Complete || r.Summary.Makespan != unit.Second+1200*ns {
		t.Errorf("an outage that ends: %+v, %v", r.Summary, r.Undelivered)
	}
	// A timeout of a second would have the search for starvation wait for over an hour.
	const patient = "transport.recovery=selective transport.timeout=1s replay.until=10s "
	for _, link := range []string{"host0-switch0", "host1-switch0"} {
		r = withEvents(patient, link+" 0s state=down")
		checkUndelivered(t, r, "never returns", link)
		if r.Summary.Makespan > 110*unit.Millisecond {
			t.Errorf("without %s, the run went on until %v", link, r.Summary.Makespan)
		}
	}
	checkUndelivered(t, withEvents("", "host1-switch0 0s state=down"), "transport.recovery is none")
	// A host that is cut off once its message has arrived does not end the run while another waits out an outage.
	late := trace(t, 3, "0 2 1 1000 0 0 -1\n1 0 1 1000 0 0 -1")
	events := linkEvents("host2-switch0 1ms state=down", "host0-switch0 0s state=down", "host0-switch0 1s state=up")
	if r = run(t, quick+events, late, trace(t, 1, localLoad)); r.Summary.Status != replay.Complete {
		t.Errorf("a host that is no longer needed: %v", r.Undelivered)
	}
}
