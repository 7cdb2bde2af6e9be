package dump

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// describe lists the hosts in their order, and then the cables in alphabetical order with their rates and delays.
func describe(f *Fabric) []string {
	var cables []string
	for _, c := range f.Cables {
		ends := []string{f.Nodes[c.Ends[0].Node].Name, f.Nodes[c.Ends[1].Node].Name}
		slices.Sort(ends)
		cables = append(cables, strings.Join(append([]string{strings.Join(ends, "~")}, c.quantities()...), " "))
	}
	slices.Sort(cables)
	return append([]string{strings.Join(names(f.Nodes[:f.Hosts]), ",")}, cables...)
}

// A formatCase has a file, and what describe should give for it, joined by " | ". If want starts with "!", the rest
// is part of the error. warning is part of the warnings, and is empty if there are none.
type formatCase struct{ text, want, warning string }

func checkCases(t *testing.T, format string, cases []formatCase) {
	for _, c := range cases {
		f, err := parse(c.text)
		if want, isError := strings.CutPrefix(c.want, "!"); isError || err != nil {
			if !isError || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%.500s\ngives the error %v\nwant %s", c.text, err, c.want)
			}
			continue
		}
		got, warnings := strings.Join(describe(f), " | "), strings.Join(f.Warnings, "\n")
		if got != c.want || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") ||
			!strings.HasSuffix(f.Format, format) {
			t.Errorf("%s\ngives %s: %s; %s\nwant  %s: %s; %s", c.text, f.Format, got, warnings, format, c.want, c.warning)
		}
		checkRoundTrips(t, f)
	}
}

const (
	ns3Links = "0 2 25Gbps 1us 0\n1 2 25Gbps 1us 0\n"
	ns3Star  = "host0,host1 | host0~switch2 25Gbps 1us | host1~switch2 25Gbps 1us"
)

var ns3Cases = []formatCase{
	{"3 1 1 2\n2\n" + ns3Links, ns3Star, ""},
	{"3 1 1 2 25000000000 100000000000.0\n2\n" + ns3Links, ns3Star, ""},
	{"3 2 1 0 2 H100\n2\n" + ns3Links, ns3Star, ""},
	{"3 1 0 1 2 4090\n2\n" + ns3Links, ns3Star, ""},
	{"3 1 2 2\n" + ns3Links, ns3Star, ""}, // the switch's id in the first line
	{"3\n1\n2\n2\n" + ns3Links, ns3Star, ""},
	{strings.ReplaceAll("3 1 2 2 "+ns3Links, "\n", " "), ns3Star, ""},
	{"3 1 2\n2\n0 2 25000000000.0 0.000001 0\n1 2 2.5e10 +1000.0ns 0.000", ns3Star, ""},
	{"3 1 2\n2\n0 2 3125MB/s 1us 0\n1 2 25000000Kb/s 0.001ms 0", ns3Star, ""},
	{"2 0 2\n0 1 1Gib/s 1us 0\n0 1 1KiB/s 1us 0", "host0,host1 | host0~host1 1.073741824Gbps 1us | host0~host1 8.192kbps 1us", ""},
	{"12 1 2\n5\n10 5 1Gbps 1us 0\n2 5 1Gbps 1us 0", "host2,host10 | host10~switch5 1Gbps 1us | host2~switch5 1Gbps 1us", "9 in all"},
	{"3 1 2\n2\n0 2 100 1us 0\n1 2 100 1us 0", `!f:3: "100" is not a link's rate`, ""},
	{"3 1 2\n2\n0 2 1Gbps 1000 0\n1 2 1Gbps 1000 0", `!f:3: "1000" is not a link's delay`, ""},
	{"3 1 2", "!f:1: this ns-3 topology ends before", ""},
	{"7 3 6\n4 5 6\n0 4", "!f:3: this ns-3 topology ends before", ""},
	{"7 2 2 1 6000 H100\n4 5", "!f:2: this ns-3 topology ends before", ""},
	{"2000000000 1 1", "!f:1: the limits are", ""},
	{"3 1 2000000000\n2", "!f:1: the limits are", ""},
	{"1\n1\n1\n1", "!starts with its counts", ""},
	{"3 2 1 0 3 H100\n2\n" + ns3Links, "!ends before its 1 switches and 3 links", ""},
}

func TestNS3Dialects(t *testing.T) { checkCases(t, "ns-3", ns3Cases) }

const (
	edr            = "[  ] ==( 4X      25.78125 Gbps Active/  LinkUp)==>  "
	linkInfoSample = "CA: n:\n  0x11  2  1" + edr + "1  1[  ] \"s\" ( )\nCA: n:\n  0x13  3  1" + edr + "1  2[  ] \"s\" ( )\n" +
		"Switch: 0x20 s:\n  1  1" + edr + "2  1[  ] \"n\" ( )\n  1  2" + edr + "3  1[  ] \"n\" (Could be 53.125 Gbps)\n" +
		"  1  3[  ] ==(                Down/ Polling)==>             [  ] \"\" ( )\n"
	twoOfOneName = "n 0x0000000000000011,n 0x0000000000000013 | n 0x0000000000000011~s 100Gbps | n 0x0000000000000013~s 100Gbps"
)

var linkInfoCases = []formatCase{
	{linkInfoSample, twoOfOneName, ""},
	{strings.ReplaceAll(linkInfoSample, "LinkUp)", "LinkUp) (HOQ:16 VL_Stall:7)"), twoOfOneName, ""},
	// Without a subnet manager there are no LIDs.
	{strings.NewReplacer("  2  1[", "  0  1[", "  3  1[", "  0  1[", "  1  ", "  0  ", "Active", "Initialize").Replace(linkInfoSample), twoOfOneName, ""},
	{
		`0x11 "    n" 2 1` + edr + "0x20 1 1[  ] \"s\" ( )\n" + `0x13 "    n" 3 1` + edr + "0x20 1 2[  ] \"s\" ( )\n" +
			`0x20 "    s" 1 1` + edr + "0x11 2 1[  ] \"n\" ( )\n" + `0x20 "    s" 1 2` + edr + "0x13 3 1[  ] \"n\" ( )\n",
		twoOfOneName, "",
	},
	{
		"Switch 0x20 s:\n 1 1[ 7]  ==( 4X 5.0 Gbps Active /   LinkUp)==> 2 1[  ] \"a\" (  )\n" +
			" 1 2[  ] ==( 4X 10.0 Gbps (FDR10) Active/  LinkUp)==> 3 1[  ] \"b\" ( )\n" +
			" 1 3[  ] ==( 1X 10.0 Gbps Active/  LinkUp)==> 4 1[  ] \"c\" ( )\n" +
			" 1 4[  ] ==( 4X 14.0625 Gbps Active/  LinkUp)==> 5 1[  ] \"d\" ( )\n" +
			" 1 5[  ] ==( 2X 53.125 Gbps Active/  LinkUp)==> 6 1[  ] \"e\" ( )\n" +
			" 1 6[  ] ==( 4X 106.25 Gbps Active/  LinkUp)==> 7 1[  ] \"f\" ( )\n" +
			" 1 7[  ] ==( 4X 212.5 Gbps Active/  LinkUp)==> 8 1[  ] \"g\" ( )\n" +
			" 1 8[  ] ==( 4X 2.5 Gbps   Down/ Polling)==>     [  ] \"\" ( )\n",
		"a,b,c,d,e,f,g | a~s 16Gbps | b~s 40Gbps | c~s 8Gbps | d~s 54.56Gbps | e~s 100Gbps | f~s 400Gbps | g~s 800Gbps",
		"only switches are listed",
	},
	{strings.Replace(linkInfoSample, "4X", "1X", 1), strings.Replace(twoOfOneName, "100", "25", 1), "lower rate"},
	{linkInfoSample + "1 4" + edr + `"Port not available"`, twoOfOneName, "did not answer"},
	{"CA: a:\n0x11 1 1" + edr + "2 1[  ] \"b\" ( )\nCA: b:\n0x13 2 1" + edr + "1 1[  ] \"a\" ( )", "a,b | a~b 100Gbps", ""},
	{linkInfoSample + "1 4" + edr + "9 1[", "!f:9: the line is cut off or is not from iblinkinfo", ""},
}

func TestLinkInfo(t *testing.T) { checkCases(t, "iblinkinfo", linkInfoCases) }

func TestLinkInfoAgreesWithIBNetDiscover(t *testing.T) {
	for _, name := range []string{"k4-ftree", "k4-minhop", "leafspine16-ftree", "leafspine16-minhop"} {
		dir := shared(t, "recorded/infiniband/sim-"+name) + "/"
		got, want := must(Read(dir+"iblinkinfo.txt", 0)), must(Read(dir+"ibnetdiscover.txt", 0))
		gotRoutes, warnings, err := got.ReadRoutes(dir + "opensm-lfts.dump")
		wantRoutes, _, _ := want.ReadRoutes(dir + "opensm-lfts.dump")
		if fmt.Sprint(got.Nodes, describe(got), gotRoutes) != fmt.Sprint(want.Nodes, describe(want), wantRoutes) ||
			err != nil || warnings != nil || got.Warnings != nil {
			t.Errorf("%s: got %v, %v, %v\nwant %v", name, got, warnings, err, want)
		}
	}
}

// Each plane is a subnet with LIDs of its own, and an adapter with two ports is in the dumps of both.
func TestDumpsOfTwoPlanesInOneFile(t *testing.T) {
	plane := func(port int, hosts ...string) (text string) {
		sw := fmt.Sprintf(`"S-%016x"`, 0x20+port)
		text = fmt.Sprintf("Switch 8 %s # \"s%d\" base port 0 lid 9 lmc 0\n", sw, port)
		var adapters string
		for i, name := range hosts {
			id, guid := fmt.Sprintf(`"H-%016x"`, int(name[0])<<8), int(name[0])<<8+port
			text += fmt.Sprintf("[%d] %s[%d](%x) # %q lid %d 4xEDR\n", i+1, id, port, guid, name, i+1)
			adapters += fmt.Sprintf("Ca 2 %s # %q\n[%d](%x) %s[%d] # lid %[6]d lmc 0 \"s\" lid 9 4xEDR\n", id, name, port, guid, sw, i+1)
		}
		return text + adapters
	}
	f := must(parse(plane(1, "a", "c") + plane(2, "b", "c", "d")))
	want := "[b c 0x0000000000006302 d a c 0x0000000000006301 s2 s1] []"
	if got := fmt.Sprint(names(f.Nodes), f.Warnings); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	checkRoundTrips(t, f)

	dir := shared(t, "public/infiniband/real-plafrim2") + "/ibnetdiscover-p-subnet"
	large, small := must(scan.Open(dir+"0.txt")).Text, must(scan.Open(dir+"1.txt")).Text
	both, alone := must(parse(small+large)), must(parse(large))
	if both.Hosts != 96+23 || !slices.EqualFunc(both.Nodes[:96], alone.Nodes[:96], func(a, b Node) bool { return a.GUID == b.GUID }) {
		t.Errorf("got the hosts %q", names(both.Nodes[:both.Hosts]))
	}
}

const slurmTree = "c09,c10,g1 | c09~s0 | c10~s0 | g1~s1 | s0~top | s1~top"

var slurmCases = []formatCase{
	{"SwitchName=s0 Nodes=c[09-10]\nSwitchName=s1 Nodes=g1\nSwitchName=top Switches=s[0-1]", slurmTree, "oversubscribed"},
	{
		"# a tree\nswitchname=top SWITCHES=s0,\\\n  s1 # both\nSwitchName = s0 \\\n\tnodes=\"c09,c10\" LinkSpeed=900\nNodes=g1 SwitchName=s1",
		slurmTree, "LinkSpeed is ignored",
	},
	{
		"SwitchName=s0 Level=0 LinkSpeed=1 Nodes=c[09-10]\nSwitchName=s1 Level=0 LinkSpeed=1 Nodes=g1\n" +
			"SwitchName=top Level=1 LinkSpeed=1 Nodes=c[09-10],g1 Switches=s[0-1]",
		slurmTree, "oversubscribed",
	},
	{"SwitchName=top Switches=s[0-1] Nodes=c[09-10],g1\nSwitchName=s0 Nodes=c[09-10]\nSwitchName=s1 Nodes=g1", slurmTree, "oversubscribed"},
	{"SwitchName=a Nodes=r[1-2]n[1]\nSwitchName=b Nodes=r2n1", "r1n1,r2n1 | a~r1n1 | a~r2n1 | b~r2n1", ""},
	{"SwitchName=s Nodes=n\nSwitchName=a Switches=s\nSwitchName=b Switches=s", "n | a~s | b~s | n~s", "oversubscribed"},
	// ibtopotool lists a cable from both ends.
	{"SwitchName=a Switches=b Nodes=m\nSwitchName=b Switches=a Nodes=n", "m,n | a~b | a~m | b~n", "oversubscribed"},
	{"SwitchName=s Nodes=n\nSwitchName=t Switches=u", `!f:2: the switch "u" has no line`, ""},
	{"SwitchName=s Nodes=n\nSwitchName=s Nodes=m", "!f:2: the switch \"s\" is also at line 1", ""},
	{"SwitchName=s Nodes==", "= | =~s", ""}, // whose export must not start like a file of settings
	{"SwitchName=s Nodes=s", "!both a node and a switch", ""},
	{"SwitchName=s Node=n", `!f:1: "Node" is not a key`, ""},
	{"SwitchName=s", "!lacks", ""},
	{"SwitchName=s Nodes=n[1-4", "!f:1: \"n[1-4\" has a bracket", ""},
	{"SwitchName=s Nodes=n[1-99999999999]", "!too many names", ""},
	{"Include more.conf\nSwitchName=s Nodes=n", "!f:1: Include is not followed", ""},
}

func TestSlurm(t *testing.T) { checkCases(t, "Slurm topology", slurmCases) }

const (
	star     = "a,b | a~s | b~s"
	fastStar = "a,b | a~s 25Gbps 1.5us | b~s 25Gbps 1.5us"
	numbered = "3,1 | 1~4 | 3~4"
	triangle = "0/h0,1/h0,2/h0 | 0~0/h0 | 0~1 | 0~2 | 1~1/h0 | 1~2 | 2~2/h0"
)

var edgeCases = []formatCase{
	{"Host,Switch\na,s\nb,s", star, ""},
	{"node1;node2\na;s\nb;s", star, ""},
	{"u v\na s\nb s", star, ""},
	{"0,1\na,s\nb,s", star, ""},
	{"Rechner\tVerteiler\na\ts\nb\ts", star, "names of the columns"},
	{",source,target\n0,a,s\n1,b,s", star, ""},
	{"\tu\tv\n0\ta\ts\n1\tb\ts", star, ""},
	{"Our cables,,\n\nfrom,to,weight\na,s,1\n,,\nb,s,2", star, "weights are ignored"},
	{"Host Name,Switch Name\nn 1,s\nn 2,s", "n 1,n 2 | n 1~s | n 2~s", ""},
	{"host,host port,switch,switch port,rack\na,1,s,1,r\nb,1,s,2,r", star, `column "rack" is ignored`},
	{"src_node,src_port,dst_node,dst_port\na,1,s,1\nb,1,s,2\ns,1,a,1", star, ""},
	{"u,v,Rate (Gb/s),delay [us]\na,s,25,1.5\nb,s,25.0,1500ns", fastStar, ""},
	{"u v bw_Mbps latency_ns\na s 25000 1500\nb s 25 Gbps 1.5 us", fastStar, ""},
	{"u v rate (GB/s) delay (microseconds)\na s 3.125 1.5\nb s 3.125 1.5", fastStar, ""},
	{"Gbps,target,source,delay_s\n25,s,a,1.5e-6\n25,s,b,0.0000015", fastStar, ""},
	{"source,target\na,s,25Gbps,1.5us\nb s 25G 1.5us", fastStar, ""},
	{"source,target,rate\na,s,25\nb,s,", star, `values of "rate" are ignored`},
	{"sep=;\nHost;Switch;Gbps;delay_us\na;s;25,0;1,5\nb;s;25;1,50 # up", fastStar, "lines above"},
	{"u,v,Gbps\na,Switch #1,1\nb,Switch #1,", "a,b | Switch #1~a 1Gbps | Switch #1~b", `without a value for "Gbps"`},
	{"u,v,Gbps\na,s,#REF!", `!f:2: "Gbps" is "#REF!"`, ""},
	{"U,V,RATE (GB/S)\na,s,25", "!could be in bits or in bytes", ""},
	{"source,target,rate\na,s,fast", `!f:2: "rate" is "fast"`, ""},
	{"source,target\na,s\nb,", "!f:3: the line \"b,\" lacks a name", ""},
	{"node1,node2\nnode1,s\nnode2,s\nnode3,s", "!f:1: \"node1\" and \"node2\" may be the names of the columns", ""},
	{"hosts \"]==()==>\"\n\"]==()==>\" s", "]==()==> | ]==()==>~s", "taken as switches"},
	{"host switch\nother switch", "host,other | host~switch | other~switch", ""},
	{"a s\nb s\nsrc dst\ndst s", "a,b,src | a~s | b~s | dst~s | dst~src", ""},
	{"host1,port1,switch1,port2\nhost2,port1,switch1,port3", "!the format is not known", ""},

	{"| from | to |\n|---|---|\n| a | s |\n| b | s |", star, ""},
	{"```csv\nfrom,to\na,s\nb,s\n```", star, "above the names"},
	{"```\na s\nb s\n```", star, ""},
	{"  u v\n0 a s\n1 b s", star, ""},
	{"\"from\" \"to\"\n\"1\" \"a\" \"s\"\n\"2\" \"b\" \"s\"", star, ""},
	{"% from a collection\na -> s\ns -> a\nb -- s", star, ""},
	{"# src dst bw_gbps delay_us\na s 25 1.5\nb s 25 1.5", fastStar, ""},
	{"from,to,rate,delay\n,,Mb/s,(us)\na,s,\"25,000\",1.5\nb,s,25000,1.5\nTotal,,50000,", fastStar, "row of totals"},
	{"Node 1\tNode 2\na\ts\nb\ts", star, ""},
	{"StartDevice,StartPort,EndDevice,EndPort\na,1,s,1\nb,1,s,2", star, ""},
	{"side_a_device,side_a_name,side_b_device,side_b_name\na,e1,s,e1\nb,e1,s,e2", star, `"side_a_name" is ignored`},
	{"from,to,cables\na,s,1\nb,t,1\ns,t,2", "a,b | a~s | b~t | s~t | s~t", ""},
	{"from,to,cables\na,s,two", `!f:2: "cables" is "two"`, ""},
	{"4 3\n0 3\n1 3\n2 3", "!f:1: 4 and 3 seem to count", ""},
	{"h1 s\nh1 t\nh2 s\nh2 t", "h1,h2 | h1~s | h1~t | h2~s | h2~t", "by their names"},
	{"h1 s\nh2 s\nh2 s", "h1 | h1~s | h2~s | h2~s", "names suggest otherwise"},

	{"a s\ns a\nb s\ns b", star, "taken once"},
	{"hosts a b\na s 1Gbps\nb s\ns b\ns a 2Gbps", "a,b | a~s 1Gbps | b~s", "lower rate"},
	{"a s\nb t\ns t\nt s", "a,b | a~s | b~t | s~t | s~t", "two parallel ones"},

	{"3 4 {}\n1 4 {}", numbered, ""},
	{"3 4\n1 4", numbered, ""},
	{"3 4 1\n1 4 0", numbered, "taken as weights"},
	{"3 4 2.5\n1 4 1e-3", numbered, "taken as weights"},
	{"3 4 0\n1 4 0", "3,1 | 1~4 0ps | 3~4 0ps", ""},
	{"3 4 0\n1 4 1Gbps 1us\n2 4", "3,1,2 | 1~4 1Gbps 1us | 2~4 | 3~4 0ps", ""},
	{"source,target,length\n3,4,2.5\n1,4,7", numbered, `column "length" is ignored`},
	{"3 4 1Gbps 1us\n1 4 1Gbps 1us", "3,1 | 1~4 1Gbps 1us | 3~4 1Gbps 1us", ""},
	{"a s {'rate': '25Gbps', 'color': '#f00', 'delay_us': np.float64(1.5)}\nb s {'delay': '1.5 us', 'bw_gbps': 25}", fastStar, ""},
	{"a s {'capacity': 25000000000.0}\nb s {'weight': 2}", "a,b | a~s 25Gbps | b~s", "taken as bits per second"},
	{"a,leaf 1,{}\nb,leaf 1,{'x': 1, 'y': 2}", "a,b | a~leaf 1 | b~leaf 1", ""},
	{"(0, 1) (0, 2) {}\n(1, 1) (0, 2) {}", "(0, 1),(1, 1) | (0, 1)~(0, 2) | (0, 2)~(1, 1)", ""},
	{"(0, 1),(0, 2)\n(1, 1),(0, 2)", "(0, 1),(1, 1) | (0, 1)~(0, 2) | (0, 2)~(1, 1)", ""},
	{"2 0 {}\n2 1 {}\n0 1 {}", triangle, "topology.hosts_per_switch"},
	{"a s {}\nb s {'rate", "!f:2: the dictionary", ""},
}

func TestEdgeLists(t *testing.T) { checkCases(t, "edge list", edgeCases) }

var dotCases = []formatCase{
	{"// a lab\n/* of two */ graph\n{ a -- s -- b } # end", star, ""},
	{"strict graph G { a -- s; s -- a [rate=\"25Gbps\"]; b -- s }", "a,b | a~s 25Gbps | b~s", ""},
	{"digraph { a -> s; s -> a; s -> b }", star, ""},
	{`graph { {a, b} -- s [label="25 Gb/s\n1.5us"] }`, fastStar, ""},
	{`graph { edge [rate="1Gbps"]; subgraph x { edge [bandwidth="25G", delay_ns=1500]; a -- s; b -- s } }`, fastStar, ""},
	{`graph { subgraph x { edge [rate="1Gbps"]; a -- s } b -- s }`, "a,b | a~s 1Gbps | b~s", ""},
	{`graph { "a":"eth0" -- s:1; s:1 -- a:eth0; b:eth0 -- s:2:n }`, star, ""},
	{`graph { a -- s; b -- s; a -- b [style=invis]; legend }`, star, `without a cable are left out ("legend")`},
	{`graph { node [type=host] b; a; node [type=switch] {a b} -- {s t} }`, "b,a | a~s | a~t | b~s | b~t", ""},
	{`graph { s [function="oob-switch"]; a [function="oob-server"]; a -- s -- t }`, "a | a~s | s~t", "taken as switches"},
	{`graph { s [role=spine]; l [type=switch, layer=leaf]; l -- s }`, "l/h0 | l~l/h0 | l~s", "each leaf"},
	{`graph { 0 [label=a]; 1 [label=<<b>b</b>>]; 2 [label="s"]; 0 -- 2 -- 1 }`, star, ""},
	{`graph { a [label=x]; b [label=y]; s [label=z]; a -- s -- b [weight=5] }`, star, "weights are ignored"},
	{`graph { a -- b }`, "a,b | a~b", ""},
	{
		`strict digraph { "S-0000000000000020" [label=s, type=Switch]; "H-0000000000000010" [label=a, type=Host];
		"S-0000000000000020" -> "H-0000000000000010" [penwidth=2, weight="109.12"];
		"H-0000000000000010" -> "S-0000000000000020" [penwidth=2, weight="109.12"]; }`,
		"a | a~s 54.56Gbps | a~s 54.56Gbps", "",
	},
	{"graph {\na -- s\nb -- ]\n}", "!f:3: this DOT file cannot be parsed", ""},
	{`graph { s -- a, b [rate="25G", delay="1.5" + /* in */ "us"] };`, fastStar, ""},
	{"graph { a:p1,\nb -- s }", star, ""},
	{"graph { b, a [type=host,\ncolor=red] s -- a, b -- t }", "b,a | a~s | a~t | b~s | b~t", ""},
	{"graph { a, b [x=\ny]\n\"a\" +\n\"b\"\n-- ] }", "!f:5: this DOT file cannot be parsed", ""},
	{`graph { a -- s -- b [label="2x100G"] }`, star, "more than a rate"},
	{
		"graph { server1 -- {l leaf2}; leaf2 -- l; server2 -- l; l -- spine1 }",
		"server1,server2 | leaf2~server1 | l~leaf2 | l~server1 | l~server2 | l~spine1", "by their names",
	},
	{"graph { a -- s [speed=fast] }", `!at "a" to "s", "speed" is "fast"`, ""},
	{"graph { a -- s } graph { b -- s }", "!2 graphs", ""},
	{"graph { a }", "!has no cable", ""},
	{"graph " + strings.Repeat("{", 200), "!subgraphs 100 deep", ""},
}

func TestDOT(t *testing.T) { checkCases(t, "DOT", dotCases) }

func graphML(keys, direction, body string) string {
	return `<?xml version="1.0" encoding="ISO-8859-1"?>` + "\n<graphml xmlns:y=\"y\">" + keys + "\n" +
		`<graph edgedefault="` + cmp.Or(direction, "undirected") + `">` + "\n" + body + "</graph></graphml>"
}

const (
	starNodes = `<node id="a"/><node id="b"/><node id="s"/>`
	starEdges = `<edge source="a" target="s"/><edge source="b" target="s"/>`
)

func yEdNode(id, label string) string {
	return `<node id="` + id + `"><data key="g"><y:ShapeNode><y:Fill/><y:NodeLabel>` + label +
		`<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node>`
}

var graphMLCases = []formatCase{
	{graphML("", "", starEdges+starNodes), star, ""},
	{graphML("", "directed", starNodes+starEdges+`<edge source="s" target="a"/>`), star, ""},
	{
		graphML(`<key id="r" for="edge" attr.name="rate_gbps"><default>25</default></key><key id="delay" for="edge"/>`, "",
			starNodes+`<edge source="a" target="s"><data key="r">1</data><data key="delay"> 2us </data></edge><edge source="b" target="s"/>`),
		"a,b | a~s 1Gbps 2us | b~s 25Gbps", "",
	},
	{
		graphML(`<key id="t" for="node" attr.name="kind"><default>server</default></key>`, "",
			`<node id="b"/><node id="a"/><node id="s"><data key="t">ToR</data></node>`+starEdges+starEdges),
		"b,a | a~s | a~s | b~s | b~s", "",
	},
	{
		graphML(`<key id="g" for="node" yfiles.type="nodegraphics"/>`, "directed",
			`<node id="n0"><graph edgedefault="directed">`+yEdNode("n0::n0", "a")+yEdNode("n0::n1", "b")+`</graph></node>`+yEdNode("n1", "s")+
				`<edge source="n0::n0" target="n1"><data key="e"><y:PolyLineEdge><y:EdgeLabel>40G</y:EdgeLabel></y:PolyLineEdge></data></edge>`+
				`<edge source="n0::n1" target="n1"/>`),
		"a,b | a~s 40Gbps | b~s", "",
	},
	{graphML("", "", yEdNode("n0", "x")+yEdNode("n1", "x")+`<edge source="n0" target="n1"/>`), "n0,n1 | n0~n1", ""},
	{
		graphML(`<key id="r" for="edge" attr.name="LinkSpeedRaw"/><key id="LinkSpeed" for="edge"/>`, "",
			`<node id="1"/><node id="0"/><edge source="0" target="1"><data key="LinkSpeed">&lt;155</data><data key="r">155000000.0</data></edge>`),
		"0/h0,1/h0 | 0~0/h0 | 0~1 155Mbps | 1~1/h0", "no node is a host",
	},
	{graphML("", "", starNodes+`<edge source="a" target="t"/>`), `!f:4: the edge names "t"`, ""},
	{graphML("", "", starNodes+starNodes), `!f:4: a second node has the id "a"`, ""},
	{graphML("", "", starNodes+"<hyperedge/>"), "!f:4: a hyperedge", ""},
	{graphML("", "", starNodes+starEdges)[:150], "!f:4: this GraphML file is damaged or cut off", ""},
}

func TestGraphML(t *testing.T) { checkCases(t, "GraphML", graphMLCases) }

func TestPromptsAreNoPartOfAFile(t *testing.T) {
	for _, prompt := range []string{
		"[root@head ~]# ", "me@head:~/lab$ ", "(base) me@mac lab % ", "$ ", "bash-5.1$ ", `PS C:\Users\me> `, "head:~ # ",
		"\x1b[32mme@head\x1b[0m:~$ ",
	} {
		for _, text := range []string{
			"a s\nb s", "graph { a -- s -- b }", "SwitchName=s Nodes=a,b", ns3Sample, linkInfoSample, fullSample,
			graphML("", "", starNodes+starEdges),
		} {
			f, err := parse(prompt + "sudo cat f\r\n[sudo] password for me: \n" + text + "\n" + prompt)
			if want := describe(must(parse(text))); err != nil || !slices.Equal(describe(f), want) {
				t.Errorf("below %q, %s\ngives %v, %v", prompt, text, f, err)
			}
		}
	}
}

func TestHostsPerSwitch(t *testing.T) {
	f := must(read(&scan.File{Path: "f", Text: "1 0"}, 2))
	if got, want := describe(f)[0], "0/h0,0/h1,1/h0,1/h1"; got != want || f.Warnings != nil {
		t.Errorf("got %s and %q, want %s", got, f.Warnings, want)
	}
	for _, text := range []string{"hosts a\na s", ns3Sample, "SwitchName=s Nodes=n"} {
		if _, err := read(&scan.File{Path: "f", Text: text}, 2); !strings.Contains(fmt.Sprint(err), "leave the key out") {
			t.Errorf("%s\ngives %v", text, err)
		}
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"nodes": [], "links": []}`:                             "JSON",
		"[\n[0, 1],\n[1, 2]\n]":                                  "JSON",
		"---\nlinks:\n- a b":                                     "YAML",
		"a: s\nb: s":                                             "YAML",
		"seed = 1\n[link]\nrate = \"1Gbps\"":                     "--fabric",
		"graph [\n node [\n id 0\n ]\n]":                         "GML",
		"Creator \"igraph\"\nVersion 1\ngraph\n[":                "GML",
		"<?xml version='1.0'?>\n<gexf>":                          "GEXF",
		"<platform version='4'>":                                 "XML other than GraphML",
		"*Vertices 2\n1 a\n2 b\n*Edges\n1 2":                     "Pajek",
		"0 1 1\n1 0 0\n1 0 0":                                    "adjacency matrix",
		",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0":                      "adjacency matrix",
		"0 1 2\n1\n2":                                            "adjacency list",
		"0 1 3\n1 0 2\n2 1 3\n3 2 0":                             "adjacency list",
		"2\n0 1 3 100 200000000 2\n2 1 3 100 200000000 2":        "list of flows",
		"1\n0 1 3 2000000 2.000000001":                           "list of flows",
		"src,dst,bytes\n0,2,100\n1,2,100":                        "table of flows",
		"Nodes 4\nConnections 1\n0->1 start 0 size 9":            "connection matrix",
		"100 0\n100 0.5\n2000 0.5\n2000 1":                       "a CDF",
		"100 0\n100 50\n2000 50\n2000 100":                       "a CDF",
		"size,cdf\n1,1\n2,1":                                     "a CDF",
		"VEF3 2 3 1 0 0 0 1000":                                  "VEF trace",
		"ClusterName=c\nNodeName=n[1-4] CPUs=8":                  "slurm.conf",
		"BlockName=b1 Nodes=n[1-4]\nBlockSizes=4":                "block or ring topology",
		"---\n- topology: t\n  tree:\n    switches:":             "topology.yaml",
		"n1 slots=4\nn2 slots=4":                                 "host file",
		"n1 16\nn2 16":                                           "hosts with their slots",
		"import os\nimport re":                                   "source code",
		"graph TD\na --> b":                                      "Mermaid",
		"p edge 2 1\ne 1 2":                                      "DIMACS",
		"version https://git-lfs.github.com/spec/v1\nsize 1":     "Git LFS",
		"the cat\nthe dog\nthe end":                              "prose",
		"good morning\nbest regards\nkind wishes":                "the format is not known",
		"\x7fELF\x02\x01\x01\x00\x00\x00 \x00\x00\x00\x03\x00>a": "binary",
	} {
		if _, err := parse(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngives %v, want %s", text, err, want)
		}
	}
}

func TestRealFilesOfOtherKindsAreNamed(t *testing.T) {
	for name, want := range map[string]string{
		"booksim-booksim2/anynet_file":                                    "BookSim",
		"ndal-eth-netbench/fat_tree_k4.topology":                          "NetBench",
		"snkas-basic-sim/topology_leaf_spine.properties":                  "basic-sim",
		"kalcher-infiniband_topology/pentagon.ibnl":                       ".ibnl",
		"openfabric-systems-simllm/merlin_a100_singleswitch_v1_100g.topo": "simllm",
		"snkas-basic-sim/tcp_flow_schedule.csv":                           "list of flows",
		"bobzhuyb-ns3-rdma/flow.txt":                                      "list of flows",
		"netiken-parsimon-eval/webserver-all-extract.csv":                 "a CDF",
	} {
		_, err := Read(shared(t, "public/reported/"+name), 0)
		if _, cause, _ := strings.Cut(fmt.Sprint(err), "seems to be"); !strings.Contains(cause, want) {
			t.Errorf("%s gives %v, want %s", name, err, want)
		}
	}
}
