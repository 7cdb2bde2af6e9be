//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

func gzipped(text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return out.String()
}

func zstded(text string) string {
	return string(must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))).EncodeAll([]byte(text), nil))
}

// A textInput is a file, a command that reads it from "$1", and something that its output must hold.
type textInput struct{ name, text, script, want string }

func textInputs() []textInput {
	const (
		convert = `vef-convert "$1" -o -`
		edges   = `vef-fabric export edges --set topology.path="$1"`
		onPair  = ` --set topology.path=pair`
		routes  = `vef-fabric export lfts --set topology.routes="$1"` + onPair
		lanes   = `vef-fabric export sl2vl --set topology.sl2vl="$1"` + onPair
		row     = "3 2 1 0 0 0 0 0 0 0 0 0 0 0 0 0"
		laned   = ": 3  2  1  0"
	)
	dumpiCall := func(name, arguments string) string {
		const times = " at walltime 1.000000000, cputime 0.000000000 seconds in thread 0.\n"
		return name + " entering" + times + arguments + name + " returning" + times
	}
	gasnetNode := func(node, lines string) string {
		return strings.ReplaceAll("N> Program a.out\nN> gasnet_nodes(): 2\nN> GASNET_CONFIG_STRING: trace,stats\nN> GASNET_TRACEMASK: GPBA\n"+
			"N> x\n"+node+" 0.000000s> (I) start\n"+lines+"N> GASNet Statistical Summary:\nN> Total puts: 0\n", "N>", node+">")
	}
	return []textInput{
		{"VEF", "VEF3 2 1 1 1 2 0 1000\nC0 0 1\n0 0 1 777 0 5 -1 # é\nG0 C0 6 0 0 0 1 0 0\nG0 C0 6 1 0 0 2 0 0\n#@ annotations 1\n#@ label 0 class=1\n#@ end\n",
			`vef-replay "$1" --json >result && grep -v '"trace":' result`, `"bytes": 777`},
		{"CSV", "time (us), source, destination, bytes\n0.5, 0, 1, 777\n", convert, "0 0 1 777 0 500 -1"},
		{"htsim matrix", "Nodes 2\nConnections 1\n0->1 start 5000 size 777\n", convert, "0 0 1 777 0 5 -1"},
		{"ns-3 flows", "1\n0 1 3 100 777 2.000001\n", convert, "0 0 1 777 0 1000 -1"},
		{"coflows", "2 1\n1 3 1 0 1 1:2.0\n", convert, "0 0 1 2097152 0 3000000 -1"},
		{"GOAL", "num_ranks 2\nrank 0 {\nl1: calc 5\nl2: send 777b to 1 tag 0\nl2 requires l1\n}\nrank 1 {\nrecv 777b from 0 tag 0\n}\n", convert, " 777 "},
		{"SimGrid", "0 init\n0 send 1 0 777 2\n0 finalize\n1 init\n1 recv 0 0 777 2\n1 finalize\n", convert, "0 0 1 777 "},
		{"DUMPI", dumpiCall("MPI_Send", "int count=777\nMPI_Datatype datatype=2 (MPI_CHAR)\nint dest=0\nint tag=0\nMPI_Comm comm=2 (MPI_COMM_WORLD)\n"),
			convert, "0 0 0 777 "},
		{"GASNet", gasnetNode("0", "0 0.000005s> (P) PUT_BULK: sz = 777,  node = 1\n") + gasnetNode("1", ""), convert, " 777 "},
		{"fabric", "preset = \"roce\" # é\n[link]\nrate = \"25Gbps\"\n[topology]\nkind = \"torus\"\ndimensions = [2, 3]\n", `vef-fabric show --fabric "$1"`, "25Gbps"},
		{"configuration", "[job.0]\nplacement = \"spread\"\nhosts = \"0-3, 8\"\n", `vef-fabric show --config "$1"`, "0-3,8"},
		{"mix", "hosts = 2\n[[component]]\nkind = \"pattern\"\npattern = \"shift\"\nsize = \"2 KiB\"\n", `vef-gen mix "$1" -o -`, "0 0 1 2048 0 0 -1"},
		{"study", "[[workload]]\nkind = \"pattern\"\nhosts = 2\n[vary]\n\"link.delay\" = [\"77ns\"]\n",
			`rm -rf out; vef-sweep run "$1" -o out >&2; grep -h delay out/runs/*/config.toml`, "77ns"},
		{"CDF", "Size Probability\n777 0\n777 1e0\n", `vef-gen pattern --hosts 2 --size "$1" -o -`, "0 0 1 777 0 0 -1"},
		{"edge list", "hosts 1 2\n1 3 25Gbps 1us\n2 3\n", edges, "1 3 25Gbps 1us"},
		{"ibnetdiscover", pairDump, edges, "8Gbps"},
		{"ibnetdiscover -p", "CA 2 1 0x1a 4x EDR - SW 1 1 0x20 ( '1' - '3' )\nSW 1 1 0x20 4x EDR - CA 2 1 0x1a ( '3' - '1' )\n", edges, "1 3 100Gbps"},
		{"ibsim", "Switch 8 \"3\"\n[1] \"1\"[1]\nHca 1 \"1\"\n[1] \"3\"[1]\n", edges, "1 3 "},
		{"ns-3 topology", "3 1 2\n2\n0 2 25Gbps 0.001ms 0\n1 2 25Gbps 5ns 0\n", edges, "25Gbps 1us"},
		{"htsim topology", "Nodes 2\nTiers 2\nPodsize 2\nTier 0\nRadix_Down 1\nRadix_Up 1\nDownlink_speed_Gbps 25\nDownlink_Latency_ns 1000\n" +
			"Tier 1\nRadix_Down 2\nDownlink_speed_Gbps 25\nDownlink_Latency_ns 3\n", edges, "25Gbps 1us"},
		{"opensm-lfts.dump", "Unicast lids [0-3] of switch Lid 1 guid 0x0000000000000020 ('3'):\n0x0002 001\n0x0003 002\n3 lids dumped\n", routes, "0x0003 002"},
		{"opensm.fdbs", "dump_ucast_routes: Switch 0x0000000000000020\nLID : Port : Hops : Optimal\n0x0002 : 001 : 01 : yes\n0x0003 : 002 : 01 : yes\n", routes, "0x0003 002"},
		{"opensm-sl2vl.dump", "Switch 0x0000000000000020, base LID 1, \"3\"\n1 2 : " + row + "\n", lanes, laned},
		{"smpquery", "# SL2VL table: Lid 1\nports: in 1, out 2: | " + strings.ReplaceAll(row, " ", "| ") + "|\n", lanes, laned},
		{"opensm.conf", "qos TRUE\nqos_sl2vl " + strings.ReplaceAll(row, " ", ",") + "\n", lanes, laned},
	}
}

// pairDump is two hosts on a switch. The names have no letters, whose case would count.
const pairDump = `Switch 2 "S-0000000000000020" # "3" base port 0 lid 1 lmc 0
[1] "H-0000000000000010"[1](11) # "1" lid 2 4xSDR
[2] "H-000000000000001a"[1](1b) # "2" lid 3 4xSDR
Ca 1 "H-0000000000000010" # "1"
[1](11) "S-0000000000000020"[1] # lid 2 lmc 0 "3" lid 1 4xSDR
Ca 1 "H-000000000000001a" # "2"
[1](1b) "S-0000000000000020"[2] # lid 3 lmc 0 "3" lid 1 4xSDR
`

func TestTextReadsTheSameHoweverItWasSaved(t *testing.T) {
	const path = "mes données, été.txt"
	replacing := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	crlf := replacing("\n", "\r\n")
	windows := func(order unicode.Endianness, text string) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text)))
	}
	forms := []struct {
		name  string
		save  func(string) string
		piped bool
	}{
		{name: "a BOM and CRLF", save: func(text string) string { return "\ufeff" + crlf(text) }},
		{name: "UTF-16BE", save: func(text string) string { return windows(unicode.BigEndian, text) }},
		{name: "UTF-16LE in gzip", save: func(text string) string { return gzipped(windows(unicode.LittleEndian, text)) }},
		{name: "UTF-16BE in zstd", save: func(text string) string { return zstded(windows(unicode.BigEndian, text)) }},
		{name: "UTF-16LE in a pipe", save: func(text string) string { return windows(unicode.LittleEndian, text) }, piped: true},
		{name: "tabs and blank lines", save: func(text string) string { return "\n" + replacing(" ", "\t", "\n", "\t\n\n")(text) }},
		{name: "upper case and CR", save: func(text string) string { return replacing("\n", "\r")(strings.ToUpper(text)) }},
		{name: "lower case and no last newline", save: func(text string) string { return strings.TrimSpace(strings.ToLower(text)) }},
	}
	for _, in := range textInputs() {
		t.Run(in.name, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			s.write("pair", pairDump)
			s.write("plain", in.text)
			plain := s.ok(in.script, "plain")
			if !strings.Contains(plain, in.want) {
				t.Fatalf("the output lacks %q:\n%s", in.want, plain)
			}
			for _, form := range forms {
				s.write(path, form.save(in.text))
				script := in.script
				if form.piped {
					script = `cat "$1" | { set /dev/stdin; ` + script + "; }"
				}
				if got, stderr, status := s.run(script, path); got != plain || status != 0 {
					t.Errorf("with %s: status %d, %s\n%s\nwant:\n%s", form.name, status, stderr, got, plain)
				}
			}
		})
	}
}
