package convert_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/convert"
)

var htsimScenarios = []scenario{{
	name:     "starts are picoseconds, in any order",
	files:    one("# a comment|Nodes 4|Connections 2|0->1 start 5e6 size 10 id 1||0->2 size 20 msg start 2000.7"),
	messages: "0>2:20@2 0>1:10@5000", ends: "5000 0 0 0",
}, {
	name: "or what the user says", opts: convert.Options{TimeUnit: "us", SizeScale: 0.01},
	files:    one("Nodes 2|Connections 2|0->1 start 1.5 size 1000|1->0 start 16 size 1"),
	messages: "0>1:10@1500 1>0:1@16000",
}, {
	name: "a trigger at the sender waits for the acknowledgement, and one at the receiver for nothing more",
	files: one("Nodes 3|Connections 3|Triggers 1|0->1 id 1 start 7000 size 100 send_done_trigger 1|" +
		"0->2 id 2 trigger 1 size 5|1->2 id 3 trigger 1 size 6|trigger id 1 oneshot"),
	messages: "0>1:100@7 1>2:6@307 1>0:0@307 0>2:5@514", counts: "trigger:1", // which leaves behind the 6 bytes
}, {
	name: "a barrier waits for its count, and a multishot starts a flow each time",
	files: one("Nodes 3|Connections 5|Triggers 2|0->2 start 0 size 10 recv_done_trigger 1 send_done_trigger 2|" +
		"1->2 start 1000000 size 10 recv_done_trigger 1 send_done_trigger 2|2->0 trigger 1 size 1|2->1 trigger 2 size 2|2->1 trigger 2 size 3|" +
		"trigger id 1 barrier count 2|trigger id 2 multishot"),
	messages: "0>2:10@0 2>1:2@210 1>2:10@1000 2>0:1@1210 2>1:3@1210",
}, {
	name:    "few flows among very many nodes",
	files:   one("Nodes 999|Connections 2|Triggers 1|Failures 1|998->0 start 0 size 1 recv_done_trigger 4|0->998 trigger 4 size 1|trigger id 4 oneshot|failure switch_type TOR"),
	warning: "failed links", messages: "998>0:1@0 0>998:1@201",
}}

var ns3Scenarios = []scenario{{
	name:     "HPCC's count rules, and its first two seconds are taken off",
	files:    one("2  |0 1 3 100 10 2.000000001|1 0 3 100 20 3|1 0 3 100 20 3|some prose"),
	messages: "0>1:10@1 1>0:20@1000000000", warning: "ignored as they are by ns-3: 2",
}, {
	name: "ConWeave has no port", files: one("1|5 2 3 77 2.000001"), messages: "5>2:77@1000",
}, {
	name: "ns3-rdma counts packets, and a time has a decimal point", files: one("2|2 1 3 5 2.0 9.5|3 1 3 7 2.5 9.5"),
	messages: "2>1:5000@0 3>1:7000@500000000", warning: "a packet is taken to carry 1000 bytes",
}, {
	name: "or only a later one has", files: one("2|2 1 3 5 2 9|3 1 3 7 2.5 9"), opts: convert.Options{SizeScale: 4},
	messages: "2>1:20000@0 3>1:28000@500000000", warning: "replay.until=7s",
}, {
	name: "or its legend follows", files: one("1|2 1 3 5 2 4||First line: flow #|src dst priority packet# start_time end_time"),
	messages: "2>1:5000@0", warning: "the most hurried needs 20 kb/s", // 40,000 bits in 2 s
}, {
	name: "or no port is that high", files: one("1|2 1 3 70000 2 9"), opts: convert.Options{SizeScale: 0.001},
	messages: "2>1:70000@0", warning: "packets",
}, {
	name: "one size above its time shows HPCC's layout", files: one("2|0 1 3 10001 1 2|0 1 3 10002 500 3"),
	messages: "0>1:1@0 0>1:500@1000000000",
}, {
	name: "and so do times in a finer unit", files: one("1|0 1 3 100 500 7000"), opts: convert.Options{TimeUnit: "ns"},
	messages: "0>1:500@7000",
}, {
	name: "HPCC's layout with a stop time", files: one("1|0 1 3 100 500 2.000001 3"), messages: "0>1:500@1000", warning: "stop times are left out",
}, {
	name: "--columns settles a doubt", files: one("1|2 1 3 5 2 9"), opts: convert.Options{Columns: "src,dst,priority,packets,start,stop"},
	messages: "2>1:5000@0", warning: "stop times",
}, {
	name: "either way", files: one("1|2 1 3 5 2 9"), opts: convert.Options{Columns: "src,dst,priority,port,bytes,start"}, messages: "2>1:2@0",
}, {
	name: "and reads any other layout", files: one("1|2 1 5 9 2000|prose"), opts: convert.Options{Columns: "src=1,dst=2,size_kB=3,time_ns=5"},
	messages: "2>1:5000@2000", warning: "ignored as they are by ns-3: 1",
}}

var coflowScenarios = []scenario{{
	name:     "a reducer's megabytes are split among the mappers, scaled, in a window",
	files:    one("4 3|1 0 1 0 1 1:1.0|2 5 2 0 1 2 2:8.0 3:1.0|3 9 1 0 1 1:1.0"),
	opts:     convert.Options{SizeScale: 1.0 / 1024, FromPS: 4e9, UntilPS: 9e9},
	messages: "0>2:4096@1000000 0>3:1024@1000000 1>2:4096@1000000 1>3:1024@1000000",
}}

var csvScenarios = func() (all []scenario) {
	for _, text := range []string{
		"time (us),source,destination,bytes|2.5,0,1,1500|1,1,0,2000000",
		"\ufeffFlows of May;;;;\r\n;;;;\r\nBYTES;Note;Dst;Start Time [µs];SRC\r\n1.500;\"a;\r\nb\";1;2,5;0\r\n2.000.000;;0;1;1\r\n;;;;\r\n",
		"# source, destination, size in \"bytes\"|id,\"startTime\n(ms)\",srcId,dstID,sizeKB|#1,\"0,0025\",0,1,\"1,500\"|#2,\"0,001\",1,0,2.000",
		"sep=;|Time (µs);From;To;Size (kB);R\xe9sum\xe9|2,5;0;1;1,5;\xe9|1;1;0;2000",
		"src_host\tsrc_port\tdst_host\tend_time\tstart_time_ns\tflow_size_bytes|0\t9\t1\t9\t2500\t1,500|1\t9\t0\t9\t1e3\t2E+06",
		`"startTime", "source", "dest", "size"|"2.5 us", 0, 1, "1,500"|# a comment|0.001ms, 1.0, 0, 2 MB`,
	} {
		all = append(all, scenario{name: text, files: one(text), messages: "1>0:2000000@1000 0>1:1500@2500"})
	}
	return append(all, scenario{
		name: "a doubtful mark", files: one("t/us;src;dst;bytes|1.500;1;0;8"), messages: "1>0:8@1500000", warning: "the one in 1.500 is taken to group digits",
	}, scenario{
		name: "no header", files: one("0.5,1,0,8"), messages: "1>0:8@500000000", warning: "taken as seconds",
	}, scenario{
		name: "dates keep their nanoseconds", files: one("timestamp_s,src,dst,len|1798198886.000000007,0,1,8"), messages: "0>1:8@7", warning: "look like dates",
	}, scenario{
		name: "names", files: one("t/ns,src,dst,bytes|1,node10,node9,8|2,node9,gpu,9"), messages: "2>1:8@1 1>0:9@2", warning: `from "gpu" to "node10"`,
	}, scenario{
		name: "addresses", files: one("t/ns;src;dst;bytes|1;192.168.100.200;192.168.100.100;8"), messages: "1>0:8@1", warning: "have names",
	})
}()

func TestFlowLists(t *testing.T) {
	for _, scenarios := range [][]scenario{htsimScenarios, ns3Scenarios, coflowScenarios, csvScenarios} {
		checkAll(t, scenarios)
	}
}

func TestFlowsKeepTheirPlaceCoflowAndPriority(t *testing.T) {
	for text, want := range map[string]string{
		"3 2|7 1 1 0 2 1:1 2:1|4 0 1 2 1 0:1":                                                                                        "2 coflow 4 0|0 coflow 7 0|1 coflow 7 0|",
		"Nodes 2|Connections 2|0->1 start 9000 size 1 prio 30|0->1 start 5000 size 1 prio 20":                                        "1  -1 0|0  -1 1|",
		"Nodes 2|Connections 2|Triggers 1|1->0 trigger 1 size 1|0->1 start 0 size 1 prio 2 recv_done_trigger 1|trigger id 1 oneshot": "1  -1 0|0  -1 1|",
	} {
		_, messages := must(one(text).convert(t, convert.Options{})).play(t)
		var got strings.Builder
		for _, m := range messages {
			fmt.Fprintf(&got, "%d %s %d %d|", m.ID, m.Component, m.Group, m.Class)
		}
		if got.String() != want {
			t.Errorf("%s\ngot %s, want %s", text, &got, want)
		}
	}
}

// Without its first byte, the "µs" of Windows-1252 would pass for seconds.
func TestCSVInACodePageIsRefusedWhereItMatters(t *testing.T) {
	checkRefused(t, "", map[string]files{
		"in:1: the cell \"time (\\xb5s)\" is not UTF-8: save": one("time (\xb5s),src,dst,bytes|1,0,1,1"),
		"in:2: the cell \"1 \\xb5s\" is not UTF-8":            one("time,src,dst,bytes|1 \xb5s,0,1,1"),
		"in:2: the cell \"n\\xe8\" is not UTF-8":              one("time,src,dst,bytes|1,n\xe8,n\xe9,1"),
	})
}

func TestFlowListRefusals(t *testing.T) {
	const matrix = "Nodes 2|Connections 1|Triggers 1|trigger id 1 oneshot|"
	checkRefused(t, "", map[string]files{
		`in:5: the destination is "2", but must be a whole number from 0 to 1`: one(matrix + "0->2 start 0 size 1"),
		"in:5: the flow has no size above 0, so it is unbounded":               one(matrix + "0->1 start 0 size 0"),
		"in:5: the flow has neither a start nor a trigger":                     one(matrix + "0->1 size 1"),
		"in:5: trigger 2 is not declared":                                      one(matrix + "0->1 trigger 2 size 1"),
		"in:5: the flow never starts, since it needs activation 1":             one(matrix + "0->1 trigger 1 size 1"),
		"no flow waits for a trigger that only it leads to":                    one(matrix + "0->1 trigger 1 size 1 send_done_trigger 1"),
		"in: the header counts 1 connections, but the file has 0":              one(matrix),
		"in says that it has 4000000000 flows, but has 1":                      one("4000000000|0 1 3 100 8 2"),
		"in says that it has 2 coflows, but has 1":                             one("2 2|1 0 1 0 1 1:1"),
		"in:3: the mapper's port is missing":                                   one("2 2|1 0 1 0 1 1:1|2 0 4000000000 1"),
		"in:1: the header has no column for the bytes":                         one("time,src,dst,packets|1,0,1,1"),
		`in:3: the source is "1O"`:                                             one("time,src,dst,bytes|1,0,1,1|1,1O,1,1"),
		"in:3: the row has no source":                                          one("time,src,dst,bytes|1,0,1,1|2,,1,1"),
		`in:2: the time is "-1"`:                                               one("time,src,dst,bytes|-1,0,1,1"),
		`in:2: the size is "1.5"`:                                              one("time,src,dst,bytes|1,0,1,1.5"),
		"in:2: the row has 5 cells, but the table 4":                           one("time,src,dst,bytes|1,0,1,1,500"),
		`in:2: the time is "#DIV/0!"`:                                          one("time,src,dst,bytes|#DIV/0!,0,1,1"),
		`in:3: "1.5" does not fit the decimal mark ','`:                        one("time;src;dst;bytes|0,5;0;1;1|1.5;0;1;1"),
		"in:2: the size is in Mb, which may be bits or bytes":                  one("time,src,dst,size (Mb)|1,0,1,1"),
		"which is too long in the unit s":                                      one("time,src,dst,size|9700000000000,0,1,1"),
		"in:3: the time is missing":                                            one("2|0 1 3 100 1000 2.0|0 1 3 100 1000"),
		"in:5: the header has the number of nodes already":                     one(matrix + "Nodes 1"),
		`in:2: extraneous or missing " in quoted-field`:                        one("time,src,dst,bytes,note|1,0,1,1,\"a|1,0,1,1,b"),
		"in:3: the time in picoseconds is":                                     one("time,src,dst,bytes|0,0,1,1|1e9,0,1,1"),
	})
}

func TestNS3LayoutsInDoubtAreRefused(t *testing.T) {
	const doubt = "the fifth column may be HPCC's size in bytes or ns3-rdma's start time: give --columns"
	for text, want := range map[string]string{
		"2|2 1 3 5000 2 9|3 1 3 7000 2 9":    "in:2: " + doubt,
		"1|2 1 3 5000 2 9.5":                 doubt,
		"1|2 1 3 1000000 2.0 0":              doubt, // bytes, start and a tag
		"1|2 1 3 100 2.5 0":                  `the size is "2.5", but must be a whole number`,
		"2|2 1 3 5 2.0 9|2 1 3 5 3.0 1":      "in:3: the flow stops before it starts",
		"1|2 1 5000 2.0 9.5":                 "its 5 columns fit the layout of neither",
		"1|2 1 3 50 2.01 9.5 8.00":           "its 7 columns fit the layout of neither", // ns3-rdma's with a rate
		"1|2 1 3 10000 100 4096 2.0":         "its 7 columns fit the layout of neither", // HPCC's with a source port
		"1|2 1 4096 2.0":                     "its 4 columns fit the layout of neither",
		"2|2 1 3 100 4096 2|2 1 3 100 8 2 9": `in:3: "9" is more than the line should have`,
	} {
		checkRefused(t, "", map[string]files{want: one(text)})
	}
}

func FuzzHtsim(f *testing.F)  { fuzzText(f, "htsim", htsimScenarios) }
func FuzzNS3(f *testing.F)    { fuzzText(f, "ns3", ns3Scenarios) }
func FuzzCoflow(f *testing.F) { fuzzText(f, "coflow", coflowScenarios) }
func FuzzCSV(f *testing.F)    { fuzzText(f, "csv", slices.Concat(csvScenarios, tableScenarios)) }
