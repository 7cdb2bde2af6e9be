package measured

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const (
	ns = unit.Nanosecond
	us = unit.Microsecond

	latencyTitle = "# OSU MPI Latency Test v5.8\n# Size          Latency (us)\n"
	latency      = latencyTitle + "0     1.50\n1     1.75\n2     12.25\n"
	rateTitle    = "# OSU MPI Multiple Bandwidth / Message Rate Test v3.6\n"
	rateHeader   = "# Size  MB/s  Messages/s\n"
	fullHeader   = "# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n"
	imbTimes     = "  #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]\n"
	imbRates     = "  #bytes #repetitions  Mbytes/sec  Msg/sec\n"
	imbPingPong  = "  #bytes #repetitions  t[usec]  Mbytes/sec\n"
	hpcc         = "Begin of Summary section.\nCommWorldProcs=8\nAvgPingPongLatency_usec=1.25\n" +
		"AvgPingPongBandwidth_GBytes=12.5\nEnd of Summary section.\n"
)

func banner(version string) string {
	return "#    Intel(R) MPI Benchmarks " + version + ", MPI-1 part\n"
}

func imbTitleOf(name string, ranks int) string {
	return fmt.Sprintf("# Benchmarking %s \n# #processes = %d \n", name, ranks)
}

func latencyTable(line int, points ...Point) []Table {
	return []Table{{Line: line, Name: "osu_latency", Test: PingPong, Ranks: 2, Points: points}}
}

var latencyPoints = []Point{{0, 1500 * ns}, {1, 1750 * ns}, {2, 12250 * ns}}

// A scenario's warnings are each a line number, a colon, and a phrase of the message.
type scenario struct {
	name, text string
	want       []Table
	warnings   []string
}

var scenarios = []scenario{
	{name: "osu_latency", text: latency, want: latencyTable(1, latencyPoints...)},
	{
		name: "bandwidths", // 64 × 1000 B at 500 MB/s take 128 us, and both directions twice that.
		text: "# OSU MPI Bandwidth Test v3.1.1\n# Size  Bandwidth (MB/s)\n1000  500.00\n" +
			"# OSU MPI Bi-Directional Bandwidth Test v3.1.1\n# Size  Bi-Bandwidth (MB/s)\n1000  500.00\n",
		want: []Table{
			{Line: 1, Name: "osu_bw", Test: Window, Ranks: 2, Window: 64, Points: []Point{{1000, 128 * us}}},
			{Line: 4, Name: "osu_bibw", Test: TwoWayWindow, Ranks: 2, Window: 64, Points: []Point{{1000, 256 * us}}},
		},
	},
	{
		name: "the more precise of two rates", // 4 × 32 messages at 15,625/s, and 128 × 10^8 B at 1562.5 MB/s
		text: rateTitle + "# [ pairs: 4 ] [ window size: 32 ]\n" + rateHeader +
			"1  0.02  15625.00\n2  9.00  15625.00\n100000000  1562.50  15.62\n",
		want: []Table{{Line: 1, Name: "osu_mbw_mr", Test: Window, Ranks: 8, AllPairs: true, Window: 32,
			Points: []Point{{1, 8192 * us}, {1e8, 8192000 * us}}}},
		warnings: []string{"5:disagree"},
	},
	{
		name: "OSU 7 columns and datatypes",
		text: "# OSU MPI Allreduce Latency Test v7.5\n# Datatype: MPI_CHAR.\n" +
			"# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations  Validation  P50 Tail Lat(us)\n" +
			"1  2.00  1.00  3.00  100  Pass  2.50\n2  2.00  1.00  3.00  100  Fail  2.50\n" +
			"4  5.00  1.00  3.00  100  Pass  2.50\n" +
			"# Datatype: MPI_INT.\n# Size  Avg Latency(us)  P99 Tail Lat(us)\n4  6.00  9.00\n" +
			"# Datatype: MPI_FLOAT.\n4  7.00  9.00\n",
		want: []Table{
			{Line: 1, Name: "osu_allreduce", Test: Allreduce, Slowest: true, Points: []Point{{1, 3 * us}}},
			{Line: 1, Name: "osu_allreduce", Test: Allreduce, Points: []Point{{4, 6 * us}}},
			{Line: 1, Name: "osu_allreduce", Test: Allreduce, Points: []Point{{4, 7 * us}}},
		},
		warnings: []string{"5:failed validation", "6:greatest time"},
	},
	{
		name: "barriers",
		text: "# OSU MPI Barrier Latency Test v5.3\n# Avg Latency(us)\n16\n   4.25\n0.75\n" + imbTitleOf("Barrier", 4) +
			" #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]\n 1000  1.00  3.25  2.00\n",
		want: []Table{
			{Line: 1, Name: "osu_barrier", Test: Barrier, Points: []Point{{0, 4250 * ns}}},
			{Line: 6, Name: "IMB Barrier", Test: Barrier, Ranks: 4, Slowest: true, Points: []Point{{0, 3250 * ns}}},
		},
	},
	{
		name: "noise",
		text: "Loading openmpi/4.1\n# Benchmarking started\n# OSU job\n" + latencyTitle + "0  1.50\n" +
			"[1700000000.25] [n1:7:0] UCX WARN port 1\n1 more process has sent help message\n2024-05-06 07:08:09\n" +
			"1  1.75\n# a comment\n-----\n2  12.25\n4 total processes killed\n64\n2024 05 06 07\nreal 0m1.50s\n",
		want: latencyTable(4, latencyPoints...),
	},
	{
		name: "another rank's numbers",
		text: "0: # OSU MPI Latency Test v5.8\n0: # Size Latency (us)\n1: 8 9.00\n0: 8 2.00\n",
		want: latencyTable(1, Point{8, 2 * us}),
	},
	{
		name: "damaged rows",
		text: latencyTitle + "1 nan\n2 inf\n4 -1.00\n8 0.00\n16 99999999999.00\n32 1.5[n1] UCX WARN\n64 1.00 2.00\n" +
			"128 1,234\n256 3.00\n512 [n1] UCX WARN\n1024 4.00\nUCX WARN2048 5.00\n4096 6.00\n-8 1.00\n9999999999999 1.00\n",
		want: latencyTable(1, Point{256, 3 * us}, Point{1024, 4 * us}, Point{4096, 6 * us}),
		warnings: []string{`3:"nan"`, `4:"inf"`, `5:"-1.00"`, "6:not plausible", "7:not plausible", "8:4 fields",
			"9:3 fields", `10:"1,234"`, "12:mixed", "14:mixed", `16:"-8"`, "17:not plausible"},
	},
	{
		name:     "noise in the last row",
		text:     latencyTitle + "65536 9.00\n131072 [n1] UCX WARN\n",
		want:     latencyTable(1, Point{65536, 9 * us}),
		warnings: []string{"4:mixed"},
	},
	{
		name:     "a stray line of numbers",
		text:     latencyTitle + "0 1.50\n31415 0.50\n1 1.75\n2 12.25\n",
		want:     latencyTable(1, latencyPoints...),
		warnings: []string{"4:out of order"},
	},
	{
		name:     "rows of a run without a title",
		text:     latencyTitle + "4 1.00\n1 7.00\n2 7.00\n4 7.00\n8 7.00\n",
		want:     latencyTable(1, Point{4, us}),
		warnings: []string{"4:out of order", "5:title lines"},
	},
	{
		name:     "two runs at once",
		text:     latency + latencyTitle + "1 1.00\n1 7.00\n2 7.00\n2 1.00\n",
		want:     latencyTable(1, latencyPoints...),
		warnings: []string{"9:repeated", "6:two runs"},
	},
	{
		name: "tables that are left out",
		text: latency + "# Size  Bandwidth (MB/s)\n4 9.00\n" +
			"# OSU MPI_Put Latency Test v5.8\n# Size Latency (us)\n8 9.00\n" +
			"# OSU MPI Non-blocking Allreduce Latency Test v5.8\n" +
			"# OSU MPI-CUDA Latency Test v5.8\n# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)\n" +
			"# Size Latency (us)\n8 9.00\n" +
			rateTitle + rateHeader + "1 1.00 1000000.00\n" +
			rateTitle + "# [ pairs: 1 ] [ window size: varied ]\n" +
			imbTitleOf("Exchange", 4) + imbTitleOf("Multi-Allreduce", 4) + imbTitleOf("Bcast", 1) +
			latencyTitle + " #bytes #iterations t_min[usec]\n8 9.00\n" +
			"# Intel(R) MPI Benchmarks 2021.3, IMB-P2P part\n" + imbTitleOf("PingPong", 2) +
			"# Intel(R) MPI Benchmarks 2021.3, MPI-1 part (GPU)\n" + imbTitleOf("PingPong", 2) +
			"# OSU MPI Latency Test v7.1\n# Size Latency (us) Transmit Size\n8 9.00 4\n",
		want: latencyTable(1, latencyPoints...),
		warnings: []string{"6:title lines", "8:OSU MPI_Put Latency is left out", "11:not modelled", "12:GPU", "16:pairs",
			"19:-V", "21:IMB Exchange", "23:-multi", "25:single rank", "27:no rows", "29:perftest", "32:P2P", "35:GPU",
			"37:derived"},
	},
	{
		name: "a build for GPUs with buffers on the host",
		text: "# OSU MPI-CUDA Latency Test v5.8\n# Send Buffer on HOST (H) and Receive Buffer on HOST (H)\n" +
			"# Size Latency (us)\n8 9.00\n",
		want: latencyTable(1, Point{8, 9 * us}),
	},
	{
		name: "IMB collectives",
		text: imbTitleOf("Bcast", 2) + imbTimes + "0 1000 0.00 0.00 0.00\n16 1000 1.00 4.00 2.00\n8 1000 1.00 3.00 2.00\n" +
			imbTitleOf("Bcast", 4) + "# ( 4 additional processes waiting in MPI_Barrier)\n" + imbTimes +
			"8 1000 1.00 5.00 2.00\n16 0 1.00 5.00 2.00\n32 out-of-mem.; needed X= 2.001 GB\n64 time-out.; Time limit is over\n",
		want: []Table{
			{Line: 1, Name: "IMB Bcast", Test: Broadcast, Ranks: 2, Slowest: true, Points: []Point{{8, 3 * us}, {16, 4 * us}}},
			{Line: 7, Name: "IMB Bcast", Test: Broadcast, Ranks: 4, Slowest: true, Points: []Point{{8, 5 * us}}},
		},
		warnings: []string{`12:"0"`, "13:out-of-mem", "14:time-out"},
	},
	{
		name: "IMB's check of results",
		text: imbTitleOf("PingPong", 2) + "#bytes #repetitions t[usec] Mbytes/sec defects\n" +
			"0 9 1.00 0.00 0.00\n1 9 1.00 1.00 1.00\n",
		want:     []Table{{Line: 1, Name: "IMB PingPong", Test: PingPong, Ranks: 2, Points: []Point{{0, us}}}},
		warnings: []string{"5:failed validation"},
	},
	{
		name: "IMB's windows", // Each has 2 pairs at 10^6 messages/s, so a message adds 2 us, or 4 us both ways.
		text: banner("2021.1") + imbTitleOf("Uniband", 4) + imbRates + "0 1000 0.00 1000000\n" +
			banner("2021.10") + imbTitleOf("Biband", 4) + imbRates + "8 1000 8.00 1000000\n" +
			banner("2021.2") + "# IMB-MPI1 -window_size 10\n" + imbTitleOf("Uniband", 4) + imbRates + "8 1000 8.00 1000000\n" +
			"# All processes entering MPI_Finalize\n" + imbTitleOf("Uniband", 4) + imbRates + "8 1000 8.00 1000000\n",
		want: []Table{
			{"", 2, "IMB Uniband", Window, 4, true, 64, true, []Point{{0, 128 * us}}},
			{"", 7, "IMB Biband", TwoWayWindow, 4, true, 256, true, []Point{{8, 1024 * us}}},
			{"", 13, "IMB Uniband", Window, 4, true, 10, true, []Point{{8, 20 * us}}},
			{"", 18, "IMB Uniband", Window, 4, true, 64, true, []Point{{8, 128 * us}}},
		},
		warnings: []string{"18:no banner"},
	},
	{
		name: "old IMB's megabytes of 2^20 B", // The last row's 12 messages/s fit either megabyte.
		text: "# Intel (R) MPI Benchmarks 4.1, MPI-1 part\n" + imbTitleOf("Uniband", 2) + imbRates +
			"1048576 40 1000.00 1000\n104857600 1 1250.00 12\n",
		want: []Table{{"", 2, "IMB Uniband", Window, 2, true, 64, true,
			[]Point{{1 << 20, 64000 * us}, {100 << 20, 5120000 * us}}}},
	},
	{
		name: "IMB's groups",
		text: "# Benchmarking Multi-PingPong\n# ( 2 groups of 2 processes each running simultaneous )\n" +
			"# Group  0:  0  1\n# Group  1:  2  3\n  Group" + imbPingPong +
			"0 4 1000 2.00 2.00\n1 4 1000 1.00 4.00\n\n0 8 1000 2.00 4.00\n1 8 1000 4.00 2.00\n\n0 16 1000 2.00 8.00\n",
		want:     []Table{{"", 1, "IMB Multi-PingPong", PingPong, 4, true, 0, true, []Point{{4, 2 * us}, {8, 4 * us}}}},
		warnings: []string{"3:-map 2x2", "12:1 of 2 groups"},
	},
	{
		name: "HPCC", // 2,000,000 B at 12.5 GB/s take 160 us.
		text: hpcc + strings.NewReplacer("1.25", "-1", "12.5", "-1").Replace(hpcc) + strings.Replace(hpcc, "12.5", "inf", 1) +
			"AvgPingPongLatency_usec=2\n",
		want: []Table{
			{Line: 1, Name: "HPCC", Test: PingPong, Ranks: 2, Points: []Point{{8, 1250 * ns}, {2e6, 160 * us}}},
			{Line: 11, Name: "HPCC", Test: PingPong, Ranks: 2, Points: []Point{{8, 1250 * ns}}},
			{Line: 16, Name: "HPCC", Test: PingPong, Ranks: 2, Points: []Point{{8, 2 * us}}},
		},
		warnings: []string{"6:single rank", `14:"inf"`, "16:lacks AvgPingPongBandwidth"},
	},
}

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "job.out")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (s scenario) check(t *testing.T) {
	path := saved(t, s.text)
	tables, warnings, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	want := slices.Clone(s.want)
	for i := range want {
		want[i].File = path
	}
	if diff := cmp.Diff(want, tables); diff != "" {
		t.Errorf("tables (-want +got):\n%s", diff)
	}
	if !slices.EqualFunc(warnings, s.warnings, func(got, want string) bool {
		line, phrase, _ := strings.Cut(want, ":")
		message, ok := strings.CutPrefix(got, path+":"+line+": ")
		return ok && strings.Contains(message, phrase)
	}) {
		t.Errorf("want warnings %q, got:\n%s", s.warnings, strings.Join(warnings, "\n"))
	}
}

func TestScenarios(t *testing.T) {
	for _, s := range scenarios {
		t.Run(s.name, s.check)
	}
}

func TestFormsOfAFileGiveTheSameResult(t *testing.T) {
	replace := func(pattern, with string) func(string) string {
		return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
	}
	const eachLine = `(?m)^(.*)\n`
	forms := map[string]func(string) string{
		"CRLF":                replace(`\n`, "\r\n"),
		"BOM":                 replace(`^`, "\uFEFF"),
		"tabs":                replace(` +`, "\t"),
		"non-breaking spaces": replace(` `, "\u00A0"),
		"indented":            replace(eachLine, "    $1\n"),
		"decimal commas":      replace(`(?m)(^\d* +\d+|\.\d\d +\d+|=\d+)\.(\d+)`, "$1,$2"),
		"colour":              replace(eachLine, "\x1b[1;32m$1\x1b[0m\n"),
		"srun --label":        replace(eachLine, " 0: $1\n"),
		"mpirun --tag-output": replace(eachLine, "[1,0]<stdout>:$1[1,0]<stdout>:\n"),
		"Open MPI 5's tags":   replace(eachLine, "[prterun-n1-77@1,0]<stdout>: $1\n"),
		"timestamps":          replace(eachLine, "2024-05-06T07:08:09.5Z $1\n"),
		"pdsh":                replace(eachLine, "node1: $1\n"),
		"UTF-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
	}
	for name, form := range forms {
		for _, s := range scenarios {
			if len(s.warnings) == 0 && !strings.HasPrefix(s.text, "0: ") || s.name == "HPCC" {
				s.text = form(s.text)
				t.Run(name+"/"+s.name, s.check)
			}
		}
	}
}

func TestCutFileGivesNoWrongNumber(t *testing.T) {
	for text, want := range map[string][]Point{
		latency: latencyPoints,
		hpcc:    {{8, 1250 * ns}, {2e6, 160 * us}},
		"# OSU MPI Barrier Latency Test v5.3\n# Avg Latency(us)\n 14.25\n":               {{0, 14250 * ns}},
		"# OSU MPI Gather Latency Test v7.0\n" + fullHeader + "16 1.25 1.00 12.25 100\n": {{16, 12250 * ns}},
		banner("2019") + imbTitleOf("Uniband", 2) + imbRates + "16 10 32.00 2000000\n":   {{16, 32 * us}},
	} {
		for end := range len(text) + 1 {
			for _, after := range []string{"", "\n", "slurmstepd: error: JOB 7 CANCELLED\n"} {
				tables, _, err := parse("job.out", text[:end]+after)
				if end == len(text) && (err != nil || !slices.Equal(tables[0].Points, want)) {
					t.Errorf("%q gives %v, %v", text, tables, err)
				}
				if err == nil && slices.ContainsFunc(tables[0].Points, func(p Point) bool { return !slices.Contains(want, p) }) {
					t.Errorf("%q gives %v", text[:end]+after, tables[0].Points)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for path, want := range map[string]string{
		t.TempDir():                     "is a folder",
		saved(t, " \n"):                 "is empty",
		saved(t, "\x7fELF\x00\x00"):     "is binary",
		saved(t, "size,us\n8,1.50\n"):   "CSV",
		saved(t, "8  1.50\n16  1.75\n"): "title lines are cut off",
		saved(t, "module: not found\n"): "has no benchmark's table: give",

		saved(t, imbPingPong+"8 1000 2.00 4.00\n"):                "title lines are cut off",
		saved(t, "#  size  count  type  time  algbw  busbw\n"):    "nccl-tests",
		saved(t, " #bytes\t#iterations  t_min[usec]\n2 10 1.0\n"): "perftest",
		saved(t, "This is the HPC Challenge Benchmark\n"):         "before its summary",
		saved(t, banner("2019")):                                  "before its first table",
		saved(t, latencyTitle+"8\xa0\xa01.50\n"):                  "not UTF-8",
		saved(t, latencyTitle+"8 0.00\n"):                         ":3: a row of osu_latency",
	} {
		if _, _, err := Read(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range scenarios {
		f.Add(s.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tables, _, err := parse("job.out", text)
		if (err == nil) != (len(tables) > 0) {
			t.Fatalf("%d tables with error %v", len(tables), err)
		}
		for _, table := range tables {
			windowed := table.Test == Window || table.Test == TwoWayWindow
			if table.Test == "" || len(table.Points) == 0 || table.Ranks < 0 || table.Ranks == 1 || windowed != (table.Window > 0) {
				t.Fatalf("%+v", table)
			}
			previous := unit.Size(-1)
			for _, p := range table.Points {
				if p.Bytes <= previous || p.Time <= 0 || p.Time > 3600*unit.Second || table.Test == Barrier && p.Bytes != 0 {
					t.Fatalf("%+v", table)
				}
				previous = p.Bytes
			}
		}
	})
}
