package dump

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

const (
	fullSample = `Chassis 1 (guid 0x20)
switchguid=0x20(20)
Switch 4 "S-0000000000000020" # "sw #1" base port 0 lid 1 lmc 0
[1][ext 7] "H-0000000000000010"[1](11) # "n" lid 2 4xEDR
[2] "H-0000000000000012"[1](13) # "n" lid 3 1xQDR
Ca 1 "H-0000000000000010" # "n"
[1](11) "S-0000000000000020"[1][ext 7] # lid 2 lmc 0 "sw #1" lid 1 4xEDR
Ca 1 "H-0000000000000012" # "n"
[1](13) "S-0000000000000020"[2] # lid 3 lmc 0 "sw #1" lid 1 1xQDR
`
	listSample    = "CA 2 1 0x11 4x EDR - SW 1 1 0x20 ( 'a' - 's' )\nSW 1 1 0x20 4x EDR - CA 2 1 0x11 ( 's' - 'a' )\n"
	reducedSample = "Switch 8 \"s\"\n[1] \"h\"[2]\n[2] \"h\"[1]\n\nHca 2 \"h\"\n[1] \"s\"[2]\n[2] \"s\"[1]\n"
	ns3Sample     = "3 1 2\n0\n0 1 1Gbps 0.001ms 0\n2 0 2Gbps 5ns 0.5\n"
	htsimSample   = "nodes 2\ntiers 2\npodsize 2\ntier 0\nradix_down 1\nradix_up 2\ndownlink_speed_gbps 2\ndownlink_latency_ns 1\n" +
		"tier 1\nradix_down 4\nbundle 2\ndownlink_speed_gbps 1\ndownlink_latency_ns 3\n"
	edgeSample = "hosts z \"a \"\"b\"\"\"\ns,t,1us,10 Gbps # up\n\"a \"\"b\"\"\";s\nz\tt\n"
)

func shared(t *testing.T, name string) string {
	path := filepath.Join("../../../../shared/data", name)
	if _, err := os.Stat(path); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("the shared data are not beside this checkout:", err)
	}
	return path
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(text string) (*Fabric, error) { return read(scan.New("f", text), 0) }

func written(write func(io.Writer) error) string {
	var out strings.Builder
	return must(&out, write(&out)).String()
}

func names(nodes []Node) (all []string) {
	for _, n := range nodes {
		all = append(all, n.Name)
	}
	return all
}

// The counts are from expected-other.tsv, with directed links halved. Those of
// htsim's switches, and of ns-3's links by rate, are worked out by hand. For the ns-3 files under reported and
// simai, awk took line 2 as the switches and counted the five-word lines by rate, and their other ends as hosts; it
// never read the header. SimAI's NVSwitches, one for 8 GPUs, and their links are taken off that.
// Slurm's nodes are from "scontrol show hostnames". Abilene has 11 node and 14 edge elements by
// grep, and gets 11 hosts. The cables of 1.topo and of the DOT file were counted in their text.
func TestRealFiles(t *testing.T) {
	for name, want := range map[string]string{
		"public/infiniband/real-avakas/ibnetdiscover-p-subnet0.txt":                  "281 25 map[16Gbps:1 32Gbps:568]",
		"public/infiniband/real-edr-excerpt/ibnetdiscover-p.txt":                     "3 3 map[100Gbps:4]",
		"public/infiniband/real-ndr/ibnetdiscover.txt":                               "542 40 map[400Gbps:1074]",
		"public/infiniband/real-plafrim/ibnetdiscover-p-subnet0.txt":                 "125 9 map[8Gbps:6 16Gbps:32 32Gbps:163]",
		"public/infiniband/real-plafrim2/ibnetdiscover-p-subnet0.txt":                "96 7 map[32Gbps:155]",
		"public/infiniband/real-plafrim2/ibnetdiscover-p-subnet1.txt":                "23 1 map[8Gbps:1 32Gbps:22]",
		"recorded/infiniband/sim-k4-ftree/ibnetdiscover.txt":                         "16 20 map[8Gbps:48]",
		"recorded/infiniband/sim-k4-minhop/ibnetdiscover.txt":                        "16 20 map[8Gbps:48]",
		"recorded/infiniband/sim-leafspine16-ftree/ibnetdiscover.txt":                "16 8 map[8Gbps:32]",
		"recorded/infiniband/sim-leafspine16-minhop/ibnetdiscover.txt":               "16 8 map[8Gbps:32]",
		"public/ns3-topology/conweave-fat_k4_100G_OS2.txt":                           "32 20 map[100Gbps:64]",
		"public/ns3-topology/conweave-fat_k8_100G_OS2.txt":                           "256 80 map[100Gbps:512]",
		"public/ns3-topology/conweave-leaf_spine_128_100G_OS2.txt":                   "128 16 map[100Gbps:192]",
		"public/ns3-topology/hpcc-ali_32host_10rack.txt":                             "320 28 map[25Gbps:640 100Gbps:160]",
		"public/ns3-topology/hpcc-fat.txt":                                           "320 56 map[100Gbps:320 400Gbps:160]",
		"public/ns3-topology/hpcc-topology.txt":                                      "65 1 map[100Gbps:65]",
		"public/reported/inet-tub-ns3-datacenter/leaf-spine.txt":                     "256 20 map[25Gbps:320]",
		"public/reported/inet-tub-ns3-datacenter/topology-256.txt":                   "256 20 map[25Gbps:256 100Gbps:32]",
		"public/reported/inet-tub-ns3-datacenter/topology.txt":                       "128 10 map[25Gbps:128 100Gbps:16]",
		"public/reported/liecn-SimAI/Spectrum-X_128g_8gps_400Gbps_A100":              "128 72 map[100Gbps:128 400Gbps:512]",
		"public/reported/TyKuro9-SimAI/Meta_Topo_256g_8gps_400Gbps_A100":             "256 40 map[400Gbps:512]",
		"public/reported/TyKuro9-SimAI/RailOnly_256g_8gps_p64a0.5_400Gbps_H100":      "256 8 map[400Gbps:256]",
		"public/reported/TyKuro9-SimAI/Zcube_n16_k2_256g_8gps_200Gbps_H100":          "256 32 map[200Gbps:768]",
		"public/reported/astra-sim-astra-network-ns3/8nodes_ring_topology.txt":       "8 0 map[25Gbps:8]",
		"public/reported/bobzhuyb-ns3-rdma/topology.txt":                             "3 1 map[40Gbps:3]",
		"public/simai/topologies/AlibabaHPN_64g_8gps_DualToR_DualPlane_200Gbps_H100": "64 24 map[200Gbps:128 400Gbps:64]",
		"public/simai/topologies/DCN+SingleToR_128g_8gps_100Gbps_A100":               "128 10 map[100Gbps:128 400Gbps:16]",
		"public/simai/topologies/Spectrum-X_512g_8gps_400Gbps_H100":                  "512 72 map[400Gbps:1024]",
		"public/reported/jabl-ibtopotool/1.topo":                                     "5 2 map[2Gbps:2 8Gbps:5]",
		"public/reported/sOmEoNe2lOvEgIt-slurm_conf/topology.conf":                   "4 1 map[0bps:4]",
		"public/reported/tonystarkiss-slurm-superpod/topology.conf":                  "79 5 map[0bps:80]",
		"public/reported/CumulusNetworks-topology_converter/2switch_1server.dot":     "1 2 map[0bps:4]",
		"public/reported/DennyKuo0809-toplogy-zoo-parser/Abilene.graphml":            "11 11 map[0bps:25]",
		"public/htsim-topo/fat_tree_1024.topo":                                       "1024 320 map[100Gbps:3072]",
		"public/htsim-topo/leaf_spine_tiny.topo":                                     "32 6 map[100Gbps:40]",
		"public/htsim-topo/uet-fat_tree_128_4os.topo":                                "128 68 map[100Gbps:288]",
	} {
		f := must(Read(shared(t, name), 0))
		rates := map[any]int{}
		for _, c := range f.Cables {
			rates[c.Rate]++
		}
		if got := fmt.Sprint(f.Hosts, len(f.Nodes)-f.Hosts, rates); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
		checkRoundTrips(t, f)
	}
}

func TestRealFilesSayWhatIsLeftOut(t *testing.T) {
	for name, want := range map[string]string{
		"infiniband/real-edr-excerpt/ibnetdiscover-p.txt":   "listed from one end only",
		"infiniband/real-ndr/ibnetdiscover.txt":             "and 39 more", // aggregation nodes
		"ns3-topology/conweave-leaf_spine_128_100G_OS2.txt": "192 declared links is ignored",
		"ns3-topology/hpcc-topology.txt":                    "65 declared links is ignored",
	} {
		if got := must(Read(shared(t, "public/"+name), 0)).Warnings; !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s: got %q, want %s", name, got, want)
		}
	}
}

func TestRealDamagedTableIsNamed(t *testing.T) {
	dir := shared(t, "public/infiniband/real-plafrim2")
	_, _, err := must(Read(dir+"/ibnetdiscover-p-subnet0.txt", 0)).ReadRoutes(dir + "/ibroute-subnet0")
	if !regexp.MustCompile(`lid-60.txt:\d+: LID 0x003f `).MatchString(fmt.Sprint(err)) {
		t.Error("got", err)
	}
}

func checkRoundTrips(t *testing.T, f *Fabric) {
	g := must(parse(written(f.WriteEdges)))
	if !slices.Equal(describe(f), describe(g)) {
		t.Errorf("the edge list reads back as %v, want %v", g, f)
	}
	g = must(parse(written(f.WriteDOT)))
	if !slices.Equal(describe(f), describe(g)) {
		t.Errorf("DOT reads back as %v, want %v", g, f)
	}
	if f.Address() != nil {
		return
	}
	g = must(parse(written(f.WriteIBSim)))
	if !slices.EqualFunc(f.Nodes, g.Nodes, func(a, b Node) bool { return a.GUID == b.GUID && a.LID == b.LID && a.Level == b.Level }) || len(f.Cables) != len(g.Cables) {
		t.Errorf("ibsim's file reads back as %v, want %v", g, f)
	}
}

func TestSamples(t *testing.T) {
	for _, c := range []struct{ text, want, warning string }{
		{fullSample, "ibnetdiscover 2 [n 0x0000000000000011 n 0x0000000000000013 sw #1] [{[{2 1} {0 1}] 100Gbps -1ps 0} {[{2 2} {1 1}] 8Gbps -1ps 0}]", ""},
		{strings.ToLower(listSample), "ibnetdiscover -p 1 [a s] [{[{0 1} {1 1}] 100Gbps -1ps 0}]", ""},
		{reducedSample, "ibsim 2 [h port 2 h port 1 s] [{[{2 1} {0 2}] 0bps -1ps 0} {[{2 2} {1 1}] 0bps -1ps 0}]", ""},
		{ns3Sample, "ns-3 2 [host1 host2 switch0] [{[{2 0} {0 0}] 1Gbps 1us 0} {[{1 0} {2 1}] 2Gbps 5ns 0.5}]", ""},
		{"2 0 1\n\n0 1 1Gbps 1us 0", "ns-3 2 [host0 host1] [{[{0 0} {1 0}] 1Gbps 1us 0}]", ""},
		{"hosts a b c\na b\nb s\nc s", "edge list 3 [a b c s] [{[{0 0} {1 0}] 0bps -1ps 0} {[{1 1} {3 0}]", ""},
		{htsimSample, "{[{2 1} {4 0}] 1Gbps 3ns 0} {[{2 2} {4 1}] 1Gbps 3ns 0} {[{3 1} {4 2}]", ""},
		{edgeSample, `edge list 2 [z a "b" s t] [{[{2 1} {3 1}] 10Gbps 1us 0} {[{1 0} {2 0}] 0bps -1ps 0} {[{0 0} {3 0}]`, ""},
		{"\"1s\" 0 1s\n1a 0", "[1s 1a 0]", ""},
		{"from,to\ntop s\ntop t\na t\nb s\nc t\nx y\nx y", "3 [b a c s t top x y]", "no host can reach"},
		{"CA 2 1 0x11 4x EDR - SW 1 1 0x20 ( 'n10' - 's' )\nCA 3 1 0x12 4x EDR - SW 4 1 0x21 ( 'n2' - 't' )", "[n2 n10 t s]", "looks cut off"},
		{strings.ReplaceAll(listSample, "EDR", "ZDR"), "0bps", "unknown speed"},
		{listSample + "RT 5 1 0x30 4x EDR - SW 1 2 0x20 ( 'r' - 's' )", "[a s]", "routers"},
		{"CA 2 1 0x30 4x EDR - CA 1 1 0x31 ( '1' - '2' )\nCA 1 1 0x31 4x EDR - CA 2 1 0x30 ( '2' - '1' )\n" + listSample, "3 [a 1 2 s]", ""},
		{strings.Replace(fullSample, "1xQ", "4xQ", 1), "{[{2 2} {1 1}] 8Gbps", "lower rate is taken (4xQDR at line"},
		{strings.Replace(listSample, "4x EDR", "4x FDR", 1), "54.56Gbps", "lower rate"},
		{strings.Replace(listSample, "EDR - CA", "QDR - CA", 1), "32Gbps", "lower rate"},
		{strings.Replace(ns3Sample, "3", "2000000", 1), "ns-3 2 [host1 host2 switch0]", "1999997 in all, the first with id 3"},
		{htsimSample + "Queue_Down 9", "htsim", "switch.buffer"},
	} {
		for _, text := range []string{c.text, strings.NewReplacer(" ", "\t", "\n", " \n\n").Replace(c.text)} {
			f := must(parse(text))
			checkRoundTrips(t, must(parse(text)))
			got, warnings := fmt.Sprint(f.Format, " ", f.Hosts, names(f.Nodes), f.Cables), strings.Join(f.Warnings, "\n")
			if !strings.Contains(got, c.want) || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
				t.Errorf("%s\ngives %s %s\nwant  %s %s", text, got, warnings, c.want, c.warning)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	change := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for text, want := range map[string]string{
		"# nothing":                       "the formats are",
		"Dear reader, hello":              "seems to be prose",
		lftSample:                         "topology.routes",
		fullSample[:len(fullSample)-3]:    "f:9: the line is cut off",
		fullSample[:len(fullSample)-50]:   "f:9: the line is cut off",
		listSample[:len(listSample)-4]:    "f:2: the line is cut off",
		fullSample + fullSample:           "f:12: \"S-0000000000000020\" already has a record",
		change(fullSample, "[2] ", "[1]"): "f:5: port 1 of \"sw #1\" has another cable at line 4",
		change(fullSample, "d 3", "d 9"):  "f:9: \"n\" has LID 3",
		listSample + "CA 2 1 0x12 4x EDR - SW 1 2 0x20 ( 'b' - 's' )": "f:3: \"b\" has LID 2, as has",
		reducedSample[:24]:                    "f:2: \"h\" has no record",
		change(ns3Sample, "2\n", "9999999\n"): "ends before",
		change(ns3Sample, "0.5", "NaN"):       "f:4: \"NaN\" is not an error rate",
		change(htsimSample, "n 4", "n 6"):     "f:10: Radix_Down is 6",
		htsimSample + "colour 1":              "f:14: \"colour\" is not a key",
		"a s\nb s\ns s":                       "f:3: \"s\" is cabled to itself",
		"a s\nb s\nc d":                       "f:3: \"c\" and \"d\" have no other cable",
		"a s\nb s\nc s 100":                   "f:3: \"100\" is not",
		"a,s,1us\nb,s,1us\n,s,1us":            "f:3: \"1us\" stands where a name should",
		"hosts a b\na s":                      "\"b\" has no cable",
		"a b\nb a":                            "f:1: the format is not known",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %s", text, err, want)
		}
	}
}

func TestAddressRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"hosts a\na s\na s":                    "has 2 cables",
		"a s\n" + strings.Repeat("s t\n", 254): "over 254 ports",
	} {
		if err := must(parse(text)).Address(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDOTKeepsNamesText(t *testing.T) {
	f := &Fabric{Nodes: []Node{{Name: `"]\N&lt;\`}}}
	want := "graph fabric {\n\trankdir=BT;\n\t" + `n0 [label="\"]\\N&amp;lt;\\", shape=box];` + "\n}\n"
	if diff := cmp.Diff(want, written(f.WriteDOT)); diff != "" {
		t.Error(diff)
	}
}

func FuzzRead(f *testing.F)     { fuzz(f, nil, fullSample, listSample, reducedSample, htsimSample) }
func FuzzNS3(f *testing.F)      { fuzz(f, ns3Cases, ns3Sample) }
func FuzzLinkInfo(f *testing.F) { fuzz(f, linkInfoCases) }
func FuzzSlurm(f *testing.F)    { fuzz(f, slurmCases) }
func FuzzEdgeList(f *testing.F) {
	fuzz(f, edgeCases, edgeSample, "0 1 1\n1 0 0\n1 0 0", "10 0.5\n20 1")
}
func FuzzDOT(f *testing.F)     { fuzz(f, dotCases) }
func FuzzGraphML(f *testing.F) { fuzz(f, graphMLCases) }

// fuzz starts from the files of one format. Whatever is read must come back from each export.
func fuzz(f *testing.F, cases []formatCase, seeds ...string) {
	for _, c := range cases {
		seeds = append(seeds, c.text)
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if fabric, err := parse(strings.ToValidUTF8(text, "?")); err == nil && len(fabric.Cables) < 1000 {
			checkRoundTrips(t, fabric)
		}
	})
}

func TestEdgeListWarnsOfNamesThatDifferOnlyInCase(t *testing.T) {
	if got := must(parse("a leaf\nb leaf\nLeaf spine\nleaf spine\n")).Warnings; !strings.Contains(fmt.Sprint(got), `different nodes ("Leaf")`) {
		t.Error("got", got)
	}
}

func TestColourCodesAreNoPartOfALine(t *testing.T) {
	got, err := parse("\x1b[32m# cables\x1b[0m\nh1 \x1b[01;31m\x1b[Ks\x1b[m\x1b[K\nh2 s\n")
	if err != nil {
		t.Fatal(err)
	}
	if want := must(parse("h1 s\nh2 s\n")); !slices.Equal(names(got.Nodes), names(want.Nodes)) {
		t.Errorf("the nodes are %q, want %q", names(got.Nodes), names(want.Nodes))
	}
}
