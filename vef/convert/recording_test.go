package convert_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert"
)

// dumpiText writes one rank as dumpi2ascii does. Each call is "NAME ENTRY EXIT", in microseconds after some second.
func dumpiText(header string, second int, calls ...string) string {
	text := strings.ReplaceAll(header, "|", "\n") + "\n"
	for _, call := range calls {
		var name string
		var entry, exit int
		must(fmt.Sscan(call, &name, &entry, &exit))
		const arguments = "string argv[0]=[]\nMPI_Comm comm=2\n" // each call takes those that it has
		const line = "MPI_%s %s at walltime %d.%06d000, cputime 0.%06[4]d000 seconds in thread 0.\n"
		text += fmt.Sprintf(line, name, "entering", second, entry) + arguments + fmt.Sprintf(line, name, "returning", second, exit)
	}
	return text
}

// dumpiPair has ranks whose clocks are 4,000 s apart, and which make calls before MPI_Init and after MPI_Finalize.
func dumpiPair(header0, header1 string) files {
	return files{
		"r-0.txt": dumpiText(header0, 1000, "Initialized 1 2", "Init 10 100", "Barrier 110 170", "Finalize 175 900", "Finalized 950 951"),
		"r-1.txt": dumpiText(header1, 5000, "Init 1 20", "Barrier 60 62", "Wtime 63 64", "Finalize 66 70"),
	}
}

func (f files) replace(pattern, replacement string) files {
	for name, text := range f {
		f[name] = regexp.MustCompile(pattern).ReplaceAllString(text, replacement)
	}
	return f
}

// onHosts names the host in the first line of each node of a GASNet trace.
func (f files) onHosts(hosts ...string) files {
	for node, host := range hosts {
		f.replace(fmt.Sprint(node, "> Program a.out"), fmt.Sprintf("%d> Program a.out (pid=7) starting on %s at: Fri Dec 25 11:59:45 2026", node, host))
	}
	return f
}

// otf2Machine has a root, two nodes below it, and a socket in the second. Only its class marks the first node, and only its
// domain the second. It puts each rank in one of these entries.
func otf2Machine(entries ...int) otf2 {
	o := otf2{creator: "Score-P 8", definitions: "10 900 'node|10 901 'other|12 0 0 901 -1|27 0 b0|12 1 0 900 0|12 2 0 901 0|27 2 b1|12 3 0 901 2|27 3 b3"}
	for rank, entry := range entries {
		o.definitions += fmt.Sprintf("|13 %d 0 b1 %d", rank, entry)
	}
	return o
}

func TestWhatIsKeptOfTheTracedRun(t *testing.T) {
	const dumpiTimes = "75000/60000 46000/3000"
	idle := call("Init", "") + "@7|" + call("Finalize", "")
	upcPair := func() files {
		return gasnet(
			upc(0, 2, "40 [_STARTUP:0] (H) STRICT:|50 [a:1] (P) PUT: sz = 1, node = 1|"+upcBarrier(80, 200)+"|205 [_FINAL_BARRIER:0] (H) STRICT:|900 [_FINAL_BARRIER:0] (H) STRICT:"),
			upc(1, 2, "10 [_a_ALLOC:0] (H) STRICT:|"+upcBarrier(160, 170)+"|171 [_a_ALLOC:0] (H) STRICT:|500 [_a_ALLOC:0] (H) STRICT:|"+
				"502 [a:2] (P) PUT_NBI: sz = 1, node = 0|506 [_FINAL_BARRIER:0] (H) STRICT:"))
	}
	for _, c := range []struct {
		name  string
		files files
		opts  convert.Options
		times string // each rank's duration and time inside the library, in nanoseconds
		nodes string
	}{
		{name: "DUMPI from Init to Finalize", files: dumpiPair("hostname=a", "hostname=a"), times: dumpiTimes, nodes: "0 0"},
		{name: "DUMPI on two hosts", files: dumpiPair("hostname=b", "hostname=a"), times: dumpiTimes, nodes: "0 1"},
		{name: "DUMPI behind one I/O node", files: dumpiPair("hostname=a|meshcrd=[0, 1]", "hostname=a|meshcrd=[1, 0]"), times: dumpiTimes, nodes: "0 1"},
		{name: "DUMPI with a header missing", files: dumpiPair("hostname=a", ""), times: dumpiTimes},
		{name: "DUMPI with CPU time alone", files: dumpiPair("hostname=a", "hostname=a").replace(`walltime [\d.]+`, "walltime 0.000000000"), nodes: "0 0"},
		{
			name: "Score-P without its flushes and pauses",
			files: scoreP.archive("@50|"+call("Init", "@900")+"@1000|"+call("Send", "send 1 0 0 5|@5000")+
				"@5010|flush w6010|@6020|measure b2|@9000|measure b1|@9003|"+call("Finalize", "@9500")+"@9900|future",
				"@10|"+call("Init", "@20")+"@25|"+call("Recv", "@95|recv 0 0 0 5|@100")+"@102|"+call("Finalize", "@800")),
			times: "4123/4000 82/75",
		},
		{name: "OTF2's nodes", files: otf2Machine(3, 1, 2, 1).archive(idle, idle, idle, idle), times: "7/0 7/0 7/0 7/0", nodes: "0 1 0 1"},
		{name: "OTF2 with a rank on no node", files: otf2Machine(1, 0).archive(idle, idle), times: "7/0 7/0"},
		{name: "OTF2 with a cycle in its tree", files: otf2{creator: "Score-P 8", definitions: "12 0 0 0 0|13 0 0 b1 0"}.archive(idle), times: "7/0"},
		{name: "a clock that stands still", files: scoreP.archive(call("Init", "") + call("Finalize", ""))},
		{
			name: "UPC without the runtime, and with the latency inside the library", files: upcPair().onHosts("x", "y"),
			opts: convert.Options{RecordedLatencyPS: 8e6}, times: "165000/128000 167000/10000", nodes: "0 1",
		},
		{name: "UPC with the latency left in", files: upcPair().onHosts("x", "x"), opts: keepLatency, times: "165000/120000 167000/10000", nodes: "0 0"},
		{
			name: "GASNet from a node's first call", opts: convert.Options{RecordedLatencyPS: 10e6},
			files: gasnet("500 (P) PUT: sz = 1, node = 1|513 (P) PUT: sz = 1, node = 1", ""), times: "13000/10000 0/0",
		},
		{name: "SimGrid", files: one("0 compute 2e9")},
		{name: "GOAL", files: one("num_ranks 1|rank 0 {|l1: calc 100|}")},
		{name: "a flow list", files: one("time,src,dst,bytes|1,0,1,100")},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, err := c.files.convert(t, c.opts)
			if err != nil {
				t.Fatal(err)
			}
			trace := must(vef.Load(t.Context(), strings.NewReader(r.text), "output"))
			defer trace.Close()
			var times []string
			for _, time := range trace.Recording().Times {
				times = append(times, fmt.Sprint(time.DurationPS/1000, "/", time.InsidePS/1000))
			}
			if got := strings.Join(times, " "); got != c.times || (r.RecordedPS == nil) != (c.times == "") || (r.RecordedMPIPS == nil) != (c.times == "") {
				t.Errorf("times %q, want %q; the report has %v and %v", got, c.times, r.RecordedPS, r.RecordedMPIPS)
			}
			if got := strings.Trim(fmt.Sprint(trace.Recording().Nodes), "[]"); got != c.nodes || (r.RecordedNodes == nil) != (c.nodes == "") {
				t.Errorf("nodes %q, want %q; the report has %v", got, c.nodes, r.RecordedNodes)
			}
		})
	}
}

func TestTheReportHasTheSlowestRankAndTheMeanInsideMPI(t *testing.T) {
	r := must(dumpiPair("hostname=a", "hostname=b").convert(t, convert.Options{}))
	if *r.RecordedPS != 75e6 || *r.RecordedMPIPS != 31.5e6 || *r.RecordedNodes != 2 {
		t.Errorf("got %d, %d and %d", *r.RecordedPS, *r.RecordedMPIPS, *r.RecordedNodes)
	}
}
