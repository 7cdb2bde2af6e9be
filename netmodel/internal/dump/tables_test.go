package dump

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// These are of the fabric in fullSample.
const (
	lftSample = `Unicast lids [0-3] of switch Lid 1 guid 0x0000000000000020 ('s'):
0x0001 000 # Switch portguid 0x0000000000000020: 's'
0x0002 001 # Channel Adapter portguid 0x0000000000000011: 'h'
0x0003 002 # Channel Adapter portguid 0x0000000000000013: 'h'
3 lids dumped
`
	fdbsSample = "dump_ucast_routes: Switch 0x0000000000000020\n0x0002 : 001 : 01 : yes\n0x0003 : UNREACHABLE\n"
	laneSample = "Switch 0x20, base LID 1, \"s\"\n1 2 : 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 15\n"
	confSample = "qos TRUE\nqos_ca_sl2vl 3,2\nqos_swe_sl2vl (null)\n"
)

func routesOf(f *Fabric, text string) ([][]uint8, []string, error) {
	set := newLFTSet("f")
	if err := set.read(&scan.File{Path: "f", Text: text}); err != nil {
		return nil, nil, err
	}
	return f.routes(set)
}

func lanesOf(f *Fabric, text string) ([]LaneTable, []string, error) {
	set := newLaneSet("f")
	if err := set.read(&scan.File{Path: "f", Text: text}); err != nil {
		return nil, nil, err
	}
	return f.lanes(set)
}

func quiet[T any](v T, _ []string, err error) T { return must(v, err) }

// walk returns the switches from one host to another.
func walk(f *Fabric, links [][]link, ports [][]uint8, src, dst int) (path []Node) {
	for at := links[src][0].far.Node; at != dst && len(path) < 20; {
		path = append(path, f.Nodes[at])
		for _, l := range links[at] {
			if l.port == int(ports[at-f.Hosts][dst]) {
				at = l.far.Node
				break
			}
		}
	}
	return path
}

// The histograms of switches crossed are from expected-other.tsv.
func TestRealRoutes(t *testing.T) {
	for name, want := range map[string]string{
		"avakas/%s-subnet0":   "map[1:4660 3:74020]",
		"plafrim/%s-subnet0":  "map[1:2410 2:1518 3:4978 4:3150 5:2040 6:1404]",
		"plafrim2/%s-subnet1": "map[1:506]",
	} {
		name = "public/infiniband/real-" + name
		f := must(Read(shared(t, fmt.Sprintf(name, "ibnetdiscover-p")+".txt"), 0))
		ports, warnings, err := f.ReadRoutes(shared(t, fmt.Sprintf(name, "ibroute")))
		crossed, links := map[int]int{}, f.links()
		for pair := range f.Hosts * f.Hosts {
			if src, dst := pair/f.Hosts, pair%f.Hosts; src != dst && err == nil {
				crossed[len(walk(f, links, ports, src, dst))]++
			}
		}
		if got := fmt.Sprint(crossed, err); !strings.Contains(got, want) || warnings != nil {
			t.Errorf("%s: got %s %v, want %s", name, got, warnings, want)
		}
	}
}

func TestRecordedFormatsAgree(t *testing.T) {
	for _, name := range []string{"k4-ftree", "k4-minhop", "leafspine16-ftree", "leafspine16-minhop"} {
		dir := shared(t, "recorded/infiniband/sim-"+name) + "/"
		f := must(Read(dir+"ibnetdiscover.txt", 0))
		if diff := cmp.Diff(f.Nodes, must(Read(dir+"ibnetdiscover-p.txt", 0)).Nodes); diff != "" {
			t.Error(name, diff)
		}
		want := quiet(f.ReadRoutes(dir)) // with the files of ibroute, which must agree
		for _, file := range []string{"opensm-lfts.dump", "opensm.fdbs", "dump_fts.txt", "dump_fts-n.txt"} {
			if got, warnings, err := f.ReadRoutes(dir + file); !cmp.Equal(want, got) || warnings != nil {
				t.Error(name, file, warnings, err, cmp.Diff(want, got))
			}
		}
		text := written(func(w io.Writer) error {
			return f.WriteRoutes(w, func(node, dst int) int { return int(want[node-f.Hosts][dst]) })
		})
		if diff := cmp.Diff(want, quiet(routesOf(f, text))); diff != "" {
			t.Error(name, diff)
		}
		traces := strings.Split(string(must(os.ReadFile(dir+"ibtracert.txt"))), "From")[1:]
		for _, trace := range traces {
			hops := regexp.MustCompile(`\w+\d"`).FindAllString(trace, -1) // the last is given twice
			var src, dst int
			must(fmt.Sscanf(hops[0]+hops[len(hops)-1], `node%d"node%d"`, &src, &dst))
			if got := strings.Join(names(walk(f, f.links(), want, src, dst)), `"`) + `"`; got != strings.Join(hops[1:len(hops)-2], "") {
				t.Errorf("%s: got %s, want%s", name, got, trace)
			}
		}
	}
}

func TestRecordedLanes(t *testing.T) {
	dir := shared(t, "recorded/infiniband/sim-k4-ftree") + "/"
	f := must(Read(dir+"ibnetdiscover.txt", 0))
	want := quiet(f.ReadLanes(dir + "opensm.conf"))
	if len(want) != 16+20*4*4 || want[0].Lanes != [16]uint8{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 15} {
		t.Fatal(len(want), want[0])
	}
	text := written(func(w io.Writer) error { return f.WriteLanes(w, want) })
	for _, got := range [][]LaneTable{quiet(f.ReadLanes(dir + "opensm-sl2vl.dump")), quiet(f.ReadLanes(dir)), quiet(lanesOf(f, text))} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	if got := quiet(f.ReadLanes(dir + "smpquery-sl2vl.txt")); len(got) != 4 || f.Nodes[got[0].Node].Name != "edge7" {
		t.Error(got)
	}
}

func TestTableSamples(t *testing.T) {
	change := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	for _, c := range []struct{ fabric, table, want string }{
		{fullSample, strings.ToUpper(lftSample), "[[1 2]] [] <nil>"},
		{fullSample, fdbsSample, "[[1 255]] [] <nil>"},
		{reducedSample, lftSample, "[[2 1]] [] <nil>"},
		{fullSample, change(lftSample, "0x0002", "0x0003", "0x0003", "0x0009"), "[[1 2]] [f: some hosts have other LIDs"},
		{fullSample, lftSample + "0x0004 002 # Channel Adapter portguid 0x0000000000000011: 'h'", "[[1 2]] [] <nil>"},
		{fullSample, change(lftSample, "3 lids dumped", ""), "no closing line"},
		{fullSample, change(fdbsSample, "001", "002", "UNREACHABLE", "001 : 01 : yes"), "2 of 2 hosts"},
		{fullSample, fdbsSample + "0x0007 : 000 : 00 : yes", "has LID 7 here and 1"},
		{fullSample, lftSample + fdbsSample, "f:6: the table of switch 0x0000000000000020 differs"},
		{fullSample, fdbsSample + "0x0002 : 002 : 01 : yes", "f:4: LID 0x0002 is repeated"},
		{fullSample, lftSample[:strings.Index(lftSample, "2 #")], "f:4: the entry is cut off"},
		{fullSample, lftSample[:len(lftSample)-24], "f:4: the entry is cut off"},
		{fullSample, change(fdbsSample, "20", "21"), "another fabric"},
		{fullSample, "hello", "another fabric"},
		{edgeSample, lftSample, "the topology numbers none"},
	} {
		if got := fmt.Sprintln(routesOf(must(parse(c.fabric)), c.table)); !strings.Contains(got, c.want) {
			t.Errorf("%s\ngives %swant  %s", c.table, got, c.want)
		}
	}
	for table, want := range map[string]string{
		laneSample:                                  "[{2 1 2 [1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 15]}] [f: some nodes have no table",
		confSample:                                  "{1 0 0 [3 2 0 0 0 0 0 0 0 0 0 0 0 0 0 0]} {2 1 1 [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 7]}",
		change(confSample, "TRUE", "FALSE"):         "f:1: qos is FALSE",
		change(confSample, "3,2", "16"):             "f:2: qos_ca_sl2vl is",
		change(laneSample, " 15", ""):               "f:2: the row does not have 16",
		change(laneSample, "0x20", "0x21"):          "another fabric",
		laneSample + change(laneSample, "15", "14"): "f:4: \"sw #1\" already has other lanes",
	} {
		if got := fmt.Sprintln(lanesOf(must(parse(fullSample)), table)); !strings.Contains(got, want) {
			t.Errorf("%s\ngives %swant  %s", table, got, want)
		}
	}
}

func fuzzTables[T any](f *testing.F, read func(*Fabric, string) (T, []string, error), seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	fabrics := []*Fabric{must(parse(fullSample)), must(parse(reducedSample))}
	f.Fuzz(func(t *testing.T, text string) {
		for _, fabric := range fabrics {
			if _, _, err := read(fabric, text); err != nil && !strings.HasPrefix(err.Error(), "f:") {
				t.Error("the error names no file:", err)
			}
		}
	})
}

func FuzzReadRoutes(f *testing.F) { fuzzTables(f, routesOf, lftSample, fdbsSample) }
func FuzzReadLanes(f *testing.F)  { fuzzTables(f, lanesOf, laneSample, confSample) }
