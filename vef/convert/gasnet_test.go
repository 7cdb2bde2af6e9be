package convert_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/convert"
)

// gasnet makes one stream of the nodes' lines, which are separated by bars and
// written "MICROSECONDS TEXT", or "(THREAD) MICROSECONDS TEXT", or "> NOTE".
func gasnet(nodes ...string) files {
	var text strings.Builder
	for node, lines := range nodes {
		fmt.Fprintf(&text, "%d> Program a.out\n%[1]d> gasnet_nodes(): %d\n", node, len(nodes))
		fmt.Fprintf(&text, "%d> GASNET_CONFIG_STRING: trace,stats\n%[1]d> GASNET_TRACEMASK: GPBA\n%[1]d 0.000000s> (I) start\nthe program's own line\n", node)
		for line := range strings.SplitSeq(lines, "|") {
			thread := ""
			if strings.HasPrefix(line, "(") {
				thread, line, _ = strings.Cut(line, " ")
			}
			if time, rest, _ := strings.Cut(line, " "); time == ">" {
				fmt.Fprintf(&text, "%d> %s\n", node, rest)
			} else if line != "" {
				fmt.Fprintf(&text, "%d%s 0.%06ss> %s\n", node, thread, time, rest)
			}
		}
		fmt.Fprintf(&text, "%d> GASNet Statistical Summary:\n%[1]d> Total puts: 0\n", node)
	}
	return files{"f": text.String()}
}

// upc starts a thread's lines with its magic one.
func upc(thread, threads int, lines string) string {
	return fmt.Sprintf("0 [_STARTUP:0] (U) GASNET_TRACE_MAGIC: I am thread %d of %d, on node|%s", thread, threads, lines)
}

func upcBarrier(from, to int) string {
	return fmt.Sprintf("%d [a.upc:9] (B) BARRIER_NOTIFY(id=0,flags=1)|%d [a.upc:9] (B) BARRIER_WAIT: waittime = %d.000us", from, to, to-from)
}

const (
	lockLine   = " [a.upc:3] (H) LOCK upc_lock(<address=0x1 (addrfield=0x80), thread=2, phase=0>)"
	unlockLine = " [a.upc:4] (H) LOCK upc_unlock(<address=0x1 (addrfield=0x80), thread=2, phase=0>)"
)

var keepLatency = convert.Options{KeepLatency: true}

var gasnetScenarios = []scenario{{
	name:  "a get from a thread that computes takes one round trip",
	files: gasnet(upc(0, 2, "5 [a.upc:1] (G) GET: sz =    800,  peer = TM0:1"), upc(1, 2, "900000 [_FINAL_BARRIER:0] (H) STRICT:|")),
	ends:  "6201 900000000", messages: "0>1:0@5000 1>0:800@5201",
}, {
	name:     "a blocking put waits for its acknowledgement, and the recorded latency is taken off",
	files:    gasnet("0 (P) PUT_BULK: sz = 100,  node = 1|13 (P) MEMSET: sz = 999,  node = 1", ""),
	opts:     convert.Options{RecordedLatencyPS: 10e6},
	messages: "0>1:100@0 1>0:0@300 0>1:0@3501 1>0:0@3702", counts: "memset:1",
}, {
	// Each put and its acknowledgement take 402 ns, and 50 - 20 and 20 - 20 us of computation are left.
	name:  "by default the shortest time after a blocking transfer is taken for that latency",
	files: gasnet("0 (P) PUT: sz = 1, node = 1|50 (P) PUT: sz = 1, node = 1|70 (P) PUT: sz = 1, node = 1", ""),
	ends:  "31206 0", warning: "latency is taken to be 20µs",
}, {
	name: "a program that computes after every transfer gets the latency of the runtime's own",
	files: gasnet(upc(0, 2, "0 [a:1] (P) PUT: sz = 1, node = 1|100 [_FINAL_BARRIER:0] (P) PUT: sz = 4, node = 1|"+
		"103 [_FINAL_BARRIER:0] (B) BARRIER_NOTIFY(id=0)"), upc(1, 2, "")),
	ends: "97402 0", warning: "latency is taken to be 3µs",
}, {
	name:  "a time that no network takes is computation",
	files: gasnet("0 (P) PUT: sz = 1, node = 1|5000 (P) PUT: sz = 1, node = 1", ""),
	ends:  "5000804 0", warning: "5ms, is too long",
}, {
	name: "a lock of the thread's own node has no latency to take off", opts: convert.Options{RecordedLatencyPS: 8e6},
	files: gasnet(upc(0, 3, "0 [a:1] (P) PUT: sz = 1, node = 1"), upc(1, 3, ""), upc(2, 3, "0"+lockLine+"|10"+unlockLine)),
	ends:  "402 0 10000",
}, {
	name: "lines that may move data or wait and are not known are counted, and free text is not",
	files: gasnet("0 (P) PUT_NB: sz = 1, node = 1|0 (P) STORE: sz = 8|0 (G) FETCH: sz = 8|0 (R) RSWAP: x|"+
		"0 (S) WAIT_LC: waittime = 0us|"+
		"0 (B) QUIESCE()|0 (W) COLL_PERMUTE: sz = 8|0 (W) SHIFT: sz = 8|0 (A) AMMULTICAST: handler=200|"+
		"0 (H) MEMCPY3: sz = 8|0 (Z) NEW: 1|"+
		"0 (A) AMREPLY_SHORT_HANDLER: src=1 handler=200|0 (H) rows = 8|0 (W) tree chosen|0 (X) AMPOLL|"+
		"0 (B) BARRIER_TRY: success = 0", ""),
	counts: "map[lines (A) AMMULTICAST:1 lines (B) QUIESCE:1 lines (G) FETCH:1 lines (H) MEMCPY3:1 lines (P) " +
		"STORE:1 lines (R) RSWAP:1 " +
		"lines (S) WAIT_LC:1 lines (W) COLL_PERMUTE:1 lines (W) SHIFT:1 lines (Z) NEW:1 replies to active messages " +
		"that match no request:1]",
	warning: "skipped",
}, {
	name: "the oldest generation names the peer in a line of details, and a reply marks the end",
	files: gasnet("0 (G) GET: sz = 8|0 (D) GET: 0x0000 14a9 <- (1,0x0000 1554) (8 bytes)|1 (A) AMREQUEST_SHORT: dest=1 handler=67 args:|"+
		"90 (A) AMREPLY_MEDIUM_HANDLER: src=1 handler=68 nbytes=8|92 (P) PUT: sz = 4|92 (D) PUT: (1,0x0000 1) <- 0x0000 2 (4 bytes): 00", ""),
	messages: "0>1:0@0 1>0:8@201 0>1:4@2409 1>0:0@2613",
}, {
	name: "non-blocking transfers end at the wait of their kind",
	files: gasnet("0 (G) GET_NBI: sz = 900, peer = TM0:1|0 (P) PUT_NB: sz = 0, peer = JOB:1|0 (S) TEST_SYNCNB: success = 0|"+
		"50 (S) WAIT_SYNCNBI_PUTS: waittime = 50.0us|50 (S) WAIT_SYNCNBI_GETS: waittime = 0.0us|51 (P) PUT_NBI: sz = 1, peer = TM0:1", ""),
	ends: "2301 0",
}, {
	name: "the library's own puts for a strided one are not counted again",
	files: gasnet("0 [a:1] (P) PUTS_NBI_BULK: sz = 256|0 [a:1] (D) PUTS_NBI_BULK: (256 data bytes) peer=TM0:1|0 [a:1] (D) PUTS_OPT: peer=JOB:-1|"+
		"0 [a:1] (P) PUT_NBI: sz = 256, peer = TM0:1|9 [a:1] (P) PUT_NBI: sz = 7, peer = TM0:1|"+
		"19 [a:2] (G) GETV_NBI_BULK: sz = 30|19 [a:2] (G) GET_NBI: sz = 10, node = 1|19 [a:2] (G) GET_NBI: sz = 20, node = 1|19 [a:3] (S) WAIT_SYNCNBI: waittime = 0us", ""),
	messages: "0>1:256@0 1>0:0@456 0>1:7@9000 1>0:0@9207 0>1:0@19000 1>0:30@19201",
}, {
	name:  "a split barrier overlaps with work",
	files: gasnet(upc(0, 2, "0 [a.upc:7] (B) BARRIER_NOTIFY(id=0,flags=1)|80 [a.upc:9] (B) BARRIER_WAIT: waittime = 75.0us"), upc(1, 2, upcBarrier(1, 80))),
	ends:  "5000 1000", messages: "0>1:0@0 1>0:0@1000", counts: "barrier:2",
}, {
	name: "a node's barrier holds all its threads",
	files: gasnet("(a) "+upc(0, 3, "(b) "+upc(1, 3, "(a) 4 [a.upc:9] (B) BARRIER_NOTIFY(id=0,flags=1)|(b) 9 [a.upc:9] (B) BARRIER_WAIT: waittime = 5us|"+
		"(b) 10 [a.upc:10] (P) PUT_NB: sz = 1, node = 1")), "(c) "+upc(2, 3, "(c) 7 [a.upc:9] (B) BARRIER_NOTIFY(id=0)|(c) 9 [a.upc:9] (B) BARRIER_TRY: success = 1")),
	ends: "7201 8202 7402", counts: "barrier:3", warning: "host.slots=2",
}, {
	name:     "a lock is granted after its release, and the wait for it is no computation",
	files:    gasnet(upc(0, 3, "0"+lockLine+"|0 [a.upc:3] (A) AMREQUEST_SHORT: dest=2 handler=214 args:|10"+unlockLine), upc(1, 3, "1"+lockLine+"|12"+unlockLine), upc(2, 3, "")),
	messages: "0>2:0@0 2>0:0@201 1>2:0@1000 0>2:0@10402 2>1:0@10603 1>2:0@12804", counts: "map[lock:2 unlock:2]",
	opts: keepLatency,
}, {
	name:    "a lock that is held across a barrier which its other user comes to later",
	files:   gasnet(upc(0, 3, "0"+lockLine+"|"+upcBarrier(0, 9)+"|9"+unlockLine), upc(1, 3, "1"+lockLine+"|1"+unlockLine+"|"+upcBarrier(1, 9)), upc(2, 3, upcBarrier(0, 9))),
	warning: "locks granted while held",
}, {
	name: "atomics, and the program's own active messages",
	files: gasnet("0 (R) RATOMIC_NB_U32: GEX_OP_FADD 0x0 1 <- (TM0:1,0x0 2) AD#0 AM flags=0x0|0 (R) RATOMIC_NB_DBL: GEX_OP_ADD (TM0:0,0x0 2) AD#0 CPU flags=0x0|"+
		"0 (S) WAIT_SYNCNB: waittime = 0us|0 (A) AMREQUEST_MEDIUM: dest=TM0:1 handler=253 source_addr=0x0 nbytes=64 args:|"+
		"3 (A) AMREPLY_MEDIUM_HANDLER: client='a' src=1 handler=252 addr=0x0 nbytes=32 args:|4 (A) PREP_REQUEST_MEDIUM: dest=TM0:1|4 (A) COMMIT_REQUEST_MEDIUM: handler=200 nbytes=5",
		"9 (A) AMREQUEST_MEDIUM_HANDLER: src=0 handler=253 nbytes=64|9 (A) AMREPLY_MEDIUM: dest=JOB:0 handler=252 nbytes=32"),
	messages: "0>1:4@0 1>0:4@204 0>1:64@408 1>0:32@672 0>1:5@4408", counts: "active_message:2 atomic:1", opts: keepLatency,
}, {
	name: "only UPC's source tags show that polls and replies are inside a call",
	files: gasnet(upc(0, 2, "0 [a:1] (P) PUT: sz = 1, node = 1|70 [a:1] (I) AMPOLL|99 [a:2] (I) AMPOLL|100 [a:3] (A) AMREQUEST_SHORT: dest=1 handler=203|"+
		"190 [a:3] (A) AMREPLY_SHORT_HANDLER: src=1 handler=200"), upc(1, 2, "9 [a:1] (A) AMREQUEST_SHORT_HANDLER: src=0 handler=203|9 [a:1] (A) AMREPLY_SHORT: dest=0 handler=200")),
	ends: "30804 0",
}, {
	name:  "without them, polls are part of the computation",
	files: gasnet("0 (P) PUT: sz = 1, node = 1|70 (I) AMPOLL|100 (P) PUT: sz = 1, node = 1", ""), ends: "100804 0",
	opts: keepLatency,
}, {
	name: "puts that only look like a strided one's",
	files: gasnet("0 (P) PUTS_NBI_BULK: sz = 256|0 (D) PUTS_NBI_BULK: peer=TM0:1|5 (P) PUT_NBI: sz = 7, peer = TM0:2|"+
		"10 (P) PUTS_NBI_BULK: sz = 256|10 (D) PUTS_NBI_BULK: peer=TM0:1|10 (A) AMREQUEST_MEDIUM: dest=1 handler=100|15 (P) PUT_NBI: sz = 8, peer = TM0:1|20 (S) WAIT_SYNCNBI: waittime = 0us", "", ""),
	messages: "0>1:256@0 1>0:0@456 0>2:7@5000 2>0:0@5207 0>1:256@10000 1>0:0@10456 0>1:8@15000 1>0:0@15208",
}, {
	name: "a thread's local accesses show how long it computed",
	files: gasnet("(a) "+upc(0, 3, "(b) "+upc(1, 3, "(a) 0 [a:1] (H) STRICT:|(b) 50 [a:1] (H) GET_LOCAL: sz = 8|(b) 80 [a:1] (H) GET_LOCAL: sz = 8|(a) 89 [a:2] (S) WAIT_SYNCNB: waittime = 89us|(a) "+
		strings.Replace(upcBarrier(90, 90), "|", "|(a) ", 1))), "(c) "+upc(2, 3, upcBarrier(1, 90))),
	ends: "80202 80402 80201", warning: "host.slots",
}, {
	name:  "collectives that the mask hides",
	files: gasnet("> GASNET_STATSMASK: W|> GASNet Statistical Summary:|> Total collectives: 4  avg/min/max/total sz = 8/8/8/32", ""), warning: "since W was not in GASNET_TRACEMASK at the time: 4",
}, {
	name: "a collective takes its root from the details, and its wait is no computation",
	files: gasnet(upc(0, 2, "0 [a:1] (W) COLL_BROADCAST: sz = 16|0 [a:1] (D) COLL_BROADCAST: 0x0 1 <- (1,????) (nbytes=16)|53 [a:2] (H) GET_LOCAL: sz = 8"),
		upc(1, 2, "50 [a:1] (W) COLL_BROADCAST: sz = 16|50 [a:1] (D) COLL_BROADCAST: 0x0 1 <- (1,0x0 1) (nbytes=16)")),
	ends: "53216 50000", messages: "1>0:16@50000", opts: keepLatency,
}, {
	name: "teams",
	files: gasnet("0 (W) Team TM1:1 scratch: size=0|0 (B) COLL_BARRIER: TM=TM1 flags=0|0 (W) COLL_EXCHANGE: sz = 4", "0 (W) Team TM2:0 scratch: size=0",
		"0 (O) gex_TM_Split: parent=TM0:2 result=TM1:0|0 (B) COLL_BARRIER: TM=TM1 flags=0|0 (P) PUT: sz = 3, peer = TM1:1|0 (W) COLL_EXCHANGE: sz = 4"),
	messages: "0>2:0@0 2>0:0@0 2>0:3@201 0>2:0@404", warning: "collectives on teams, which the trace does not name: 2",
}, {
	name:     "the runtime's own work is left out",
	files:    gasnet("0 (P) PUT: sz = 1, node = 1|"+upc(0, 2, "70 [_STARTUP:0] (G) GET: sz = 2, node = 1|72 [a.upc:10] (P) PUT: sz = 3, node = 1"), upc(1, 2, "")),
	messages: "0>1:3@2000 1>0:0@2203",
}, {
	name: "unless it is asked for", opts: convert.Options{KeepRuntime: true},
	files:    gasnet("0 (P) PUT: sz = 1, node = 1|"+upc(0, 2, "0 [_STARTUP:0] (G) GET: sz = 2, node = 1"), upc(1, 2, "")),
	messages: "0>1:1@0 1>0:0@201 0>1:0@402 1>0:2@603",
}, {
	name:    "a mask that was changed explains missing lines",
	files:   gasnet("0 (G) GET: sz = 8, node = 1|0 (I) Setting GASNET_TRACEMASK to: |> GASNET_STATSMASK: GP|> GASNet Statistical Summary:|> Total gets: 3  avg/min/max/total sz = 8/8/8/24", ""),
	warning: "gets that the trace lacks, since G was not in GASNET_TRACEMASK at the time: 2",
}}

func TestGASNet(t *testing.T) { checkAll(t, gasnetScenarios) }

func TestGASNetRefusals(t *testing.T) {
	const counted = "|> GASNET_STATSMASK: GP|> GASNet Statistical Summary:|>  GET_LOCAL: 5  avg/min/max/total sz = 1/1/1/5|> Total gets: 7  avg/min/max/total sz = 3/1/8/21"
	whole := gasnet("0 (G) GET: sz = 8, node = 1", "")["f"]
	checkRefused(t, "", map[string]files{
		"node 0 has lines for 1 gets of 8 bytes, but its statistics count 2 of 16 bytes": gasnet("0 (G) GET: sz = 8, node = 1"+counted, ""),
		"the lines of node 1 end before its statistics":                                  {"f": whole[:strings.LastIndex(whole, "1> GASNet")]},
		"in has no lines of node 1 of the job's 2":                                       {"f": whole[:strings.Index(whole, "1> Program")]},
		"in has 2 headers of node 0":                                                     {"f": whole + whole},
		"so these are several runs":                                                      {"a": whole, "b": whole},
		"record again with upcrun -traceall":                                             gasnet("0 (G) GET: sz = 8", ""),
		"has only local traffic":                                                         gasnet("0 (G) GET_LOCAL: sz = 8, peer = TM0:1", ""),
		"GASNET_SUPERNODE_MAXSIZE=1":                                                     gasnet(upc(0, 1, "")),
		`in:7: "get: sz = 8, node = 2" names a node that the job does not have`:          gasnet("0 (G) GET: sz = 8, node = 2", ""),
		"do not name each of the 3 threads once":                                         gasnet(upc(0, 3, ""), upc(2, 3, "")),
	})
}

func FuzzGASNet(f *testing.F) { fuzzText(f, "gasnet", gasnetScenarios) }
