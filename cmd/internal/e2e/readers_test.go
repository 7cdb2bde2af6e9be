//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// On this fabric a byte takes 1 ns, and a lone message 300 ns more. Task 0 sends
// one message, and one that is cut off by the time limit. Task 1 enters a
// barrier that task 0 never reaches.
const (
	tinyRun = `vef-replay tiny.vef -o run --set link.rate=8Gbps --set packet.header=0 --set packet.mtu=1000 ` +
		`--set replay.until=5000003us --set series.interval=5s --set series.ports=0 --set job.0.class=3 --set host.costs=none`
	tinyTrace = `VEF3 2 2 1 1 2 0 1000
C0 0 1
0 0 1 500 4 0 -1
1 0 1 9000 1 5000000000 0
G0 C0 6 0 0 0 1 9000000000 1
G0 C0 6 1 0 0 2 0 0
#@ annotations 1
#@ label G0 component=sync class=7 group=4
#@ end
`
)

func TestOtherReadersSeeTheRightValues(t *testing.T) {
	needPython(t, "duckdb, pandas, pyarrow")
	s := newShell(t)
	s.write("tiny.vef", tinyTrace)
	s.ok(tinyRun)
	const noDrops = " 0 0 0 0 0 0 0"
	// An eager message has these for receiver_wait_ps, posted_ps, receiver_released_by and ack_wait_ps,
	// and without costs these for cost_ps, host_wait_ps and ack_cost_ps. A region and an occurrence follow.
	const noRegion = " null null"
	const noRendezvous = " 0 null null 0" + " 0 0 0" + noRegion
	const nobodyLate = " 0 0 null null" + noRegion // late_sender_ps, late_receiver_ps, waited_for and collective
	want := map[string][]string{
		"messages": {
			"0 0 p2p null 0 1 0 1 500 500 3 null null 0 0 800000 800000 0 0 0 0 null null null null 0 False 0 0 False" + noRendezvous,
			"0 3 barrier 0 1 0 1 0 0 0 7 sync 4 800000 800000 1101000 301000 0 0 0 0 null 0 null null 0 False 0 0 False" + noRendezvous,
			"0 1 p2p null 0 1 0 1 9000 2000 3 null null 5000000000000 5000000000000 null 9300000 null 0 null 0 null null null null 0 False 0 0 False" + noRendezvous,
		},
		"tasks":       {"0 0 0 0 5000003000000 0 null", "0 1 1 0 0 5000003000000 null"},
		"collectives": {"0 0 1 barrier dissemination 0 2 null 0 800000 null" + noRegion},
		"regions":     {},
		"ports": {
			"0 host0 0 0 0 switch0 0 1 null 8000000000 null null 5.000003 0 0 0 3500 4 3500000 0 9000 0 0 0" + noDrops,
			"1 host1 0 0 1 switch0 1 1 null 8000000000 null null 5.000003 0 0 0 1 1 1000 0 0 0 0 0" + noDrops,
			"2 switch0 0 1 null host0 0 0 0 8000000000 null null 5.000003 0 0 0 1 1 1000 0 1 0 0 0" + noDrops,
			"3 switch0 1 1 null host1 0 0 1 8000000000 null null 5.000003 0 0 0 3500 4 3300000 0 1000 0 0 0" + noDrops,
		},
		"series": {"0 0 5000000000000 null 500 1 500000 0 500 0 0 0" + noDrops, "0 5000000000000 3000000 null 3000 3 3000000 0 9000 0 0 0" + noDrops},
		"events": {},
		"waits":  {"0 1 receive 0 0 800000" + nobodyLate, "0 1 barrier 0 800000 null null null null 0" + noRegion},
	}
	for reader, got := range readTables(s) {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", reader, diff)
		}
	}

	// Task 1 receives an empty message while it computes for 10 us, and makes up for that in a wait without an id.
	s.write("busy.vef", "VEF3 2 2 0 0 0 0 1000\n0 0 1 0 0 0 -1\n1 1 1 0 0 10000 -1\n")
	s.ok("vef-replay busy.vef -o run --force --set job.0.library=openmpi --set costs.send_overhead=100ns " +
		"--set costs.receive_overhead=200ns --set costs.latency=400ns --set costs.service=10ns")
	for reader, got := range readTables(s) {
		diff := cmp.Diff([]string{"0 0 send 0 0 100000" + nobodyLate, "0 1 progress null 10000000 10200000" + nobodyLate}, got["waits"])
		if diff != "" || !strings.HasSuffix(got["messages"][0], " 710000 0 0"+noRegion) {
			t.Errorf("%s: %v\n%s", reader, got["messages"], diff)
		}
	}

	// Several row groups, and an empty table.
	const messages = 140_000
	var trace strings.Builder
	fmt.Fprintf(&trace, "VEF3 2 %d 0 0 0 0 1000\n", messages)
	for id := range messages {
		fmt.Fprintln(&trace, id, 0, 1, id%1000+1, 0, id*1000, -1)
	}
	s.write("long.vef", trace.String())
	s.ok("vef-replay long.vef -o run --force --set output.tables=messages,collectives")
	for reader, got := range readTables(s) {
		if len(got["messages"]) != messages || len(got["collectives"]) != 0 {
			t.Fatalf("%s reads %d messages and %d collectives", reader, len(got["messages"]), len(got["collectives"]))
		}
		for id, row := range got["messages"] {
			if want := fmt.Sprintf("0 %d p2p null 0 1 0 1 %d %[2]d 0 null null %d ", id, id%1000+1, id*1_000_000); !strings.HasPrefix(row, want) {
				t.Fatalf("%s: row %d is %s, want %s...", reader, id, row, want)
			}
		}
	}
}

// readTables returns the rows of run's tables as text, by reader and table.
func readTables(s shell) (rows map[string]map[string][]string) {
	must(0, json.Unmarshal([]byte(s.ok(`python3 "$ROOT/cmd/internal/e2e/testdata/read_tables.py" run`)), &rows))
	if len(rows) != 3 {
		s.Fatalf("%d readers answered", len(rows))
	}
	return rows
}
