package convert

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/flows"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

const (
	tsharkExport = "export its packets with tshark -r CAPTURE -T fields -E header=y -e frame.time_relative " +
		"-e ip.src -e ip.dst -e ipv6.src -e ipv6.dst -e frame.len > flows.tsv"
	nfdumpExport = "export its flows with nfdump -r FILE -o csv > flows.csv"
	csvExport    = "save its flows as CSV, with a header such as \"time (us),source,destination,bytes\""
	useTrace     = "give a trace or a list of flows"
	useTopology  = "which holds no traffic: give it to vef-replay, as in --set topology.path=FILE"
)

// magicKinds are binary files that are no trace, by the bytes with which they may start.
var magicKinds = []struct {
	magics []string
	what   string
}{
	{
		[]string{"\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d", "\n\r\r\n"},
		"is a packet capture: " + tsharkExport,
	},
	{[]string{"\x0c\xa5\x01\x00", "\x0c\xa5\x02\x00"}, "is a file of nfcapd: " + nfdumpExport},
	{[]string{"\xd0\xcf\x11\xe0"}, "is a spreadsheet or another file of Microsoft Office: save it as CSV"},
	{[]string{"PAR1"}, "is a Parquet table: " + csvExport},
	{[]string{"SQLite format 3"}, "is an SQLite database: " + csvExport},
}

// textKinds are text files that are no trace, by a pattern in the lines of their head, which are trimmed and in lower
// case. The first that matches counts.
var textKinds = []struct {
	pattern *regexp.Regexp
	what    string
}{
	{lines(`<graphml`), "seems to be a topology in GraphML, " + useTopology},
	{lines(`\A<[?!a-z]`), "seems to be XML or HTML: " + csvExport},
	{lines(`"traceevents"`), "seems to be a profiler's trace in JSON, but not one of torch.profiler: " + csvExport},
	{lines(`\A(\{\s*["}]|\[\s*[{\["\]])`), "seems to be JSON: " + csvExport},
	{lines(`^(strict )?(di)?graph\b.*\s*\{`), "seems to be a topology in DOT, " + useTopology},
	{lines(`^switchname=`), "seems to be a topology of Slurm, " + useTopology},
	{
		lines(`^(switch|ca|hca)\s+\d+\s+"|^(switch|ca)guid=|^(sw|ca)\s+\d+\s+\d+\s+0x|==\(.*\)==>`),
		"seems to be the topology of an InfiniBand fabric, " + useTopology,
	},
	{
		lines(`^\d+\s+\d+\s+[\d.]+(\s?[kmg]?b(ps|/s))?\s+[\d.]+[mun]?s\s`),
		"seems to be a topology of ns-3, " + useTopology,
	},
	{lines(`^unicast lids \[`), "seems to be a switch's forwarding table, which holds no traffic: " + useTrace},
	{
		lines(`^# osu mpi|mpi benchmarks? |^# nthread \d+ ngpus`),
		"seems to be a benchmark's output, which holds no traffic: give it to vef-fabric calibrate",
	},
	{lines(`^podsize\s+\d`), "seems to be a topology of htsim, " + useTopology},
	{
		lines(`^router\s+\d+\s+(router|node)\s|^\|v\|\s*=|^p\d+\s+-\S*>\s|^num_undirected_edges\s*=`),
		"seems to be another simulator's topology, which holds no traffic: " + useTrace,
	},
	{
		lines(`\A(hybrid_\w+|micro|data|model)\b.*\n\d+\n\S+\s+-1\s`),
		"seems to be a workload of SimAI or ASTRA-sim, which cannot be read: vef-gen training makes such traffic",
	},
	{
		lines(`^(date (first seen|flow start)|event time)\s.*addr:port`),
		"seems to be nfdump's listing, which rounds sizes and shortens addresses: " + nfdumpExport,
	},
	{
		lines(`\A\d+\s+[\d.]+\s+\S+ (→|->) |\A[\d:.]+ (ip6?|arp,) |^\w+ conversations\nfilter:`),
		"seems to be a listing of a packet capture: " + tsharkExport,
	},
}

func lines(pattern string) *regexp.Regexp { return regexp.MustCompile("(?m)" + pattern) }

// otherKind says what a file is or seems to be, other than a trace or a table, and what to do with it. It returns ""
// if it cannot tell. The text follows the file's name.
func otherKind(head *input.Head) string {
	for _, kind := range magicKinds {
		if slices.ContainsFunc(kind.magics, func(magic string) bool { return strings.HasPrefix(head.Bytes, magic) }) {
			return kind.what
		}
	}
	if isVEF(head) {
		return "is VEF already: give it to vef-replay as it is, or cut it with --region or --between"
	}
	text := strings.Join(head.Lines, "\n") + "\n"
	for _, kind := range textKinds {
		if kind.pattern.MatchString(text) {
			return kind.what
		}
	}
	if isCDF(head) {
		return "seems to be a CDF of flow sizes: draw flows from it with vef-gen flows --sizes FILE"
	}
	return ""
}

// isCDF reports whether a file's rows of two or three numbers end in a probability that rises to 1 or 100.
func isCDF(head *input.Head) bool {
	const headerRows = 3
	rows := head.Lines
	if !head.Whole {
		rows = rows[:max(len(rows)-1, 0)]
	}
	var column []float64
	for i, line := range rows {
		cells := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t,;", c) })
		if len(cells) == 2 || len(cells) == 3 {
			if probability, err := strconv.ParseFloat(cells[len(cells)-1], 64); err == nil {
				column = append(column, probability)
				continue
			}
		}
		if i >= headerRows && line[0] != '#' {
			return false
		}
	}
	if len(column) < 2 {
		return false
	}
	// Points that were read off a plot may fall a little, and miss the end.
	const slack = 0.02
	first, last := column[0], column[len(column)-1]
	for i := range column[1:] {
		if column[i+1] < column[i]-slack*last {
			return false
		}
	}
	return first < last && (last <= 1+slack || math.Abs(last/100-1) <= slack)
}

// unknownError says what a file that no format claims seems to be. It returns nil if it cannot tell.
func unknownError(in *input.Input, path string) error {
	head, err := in.Head(path)
	if err != nil {
		return err
	}
	if kind := otherKind(head); kind != "" {
		return fmt.Errorf("%s %s", path, kind)
	}
	switch start := flows.TableStart(head); {
	case len(start) == 3:
		return fmt.Errorf("%s looks like a table of three columns, such as a topology's edge list, but a flow needs "+
			"a time, a source, a destination and a size: add what it lacks", path)
	case start != nil:
		return fmt.Errorf("%s looks like a table whose columns are not known, and starts with %s: %s",
			path, input.Quote(strings.Join(start, ",")), flows.ColumnsHint)
	case isEdgeList(head):
		return fmt.Errorf("%s seems to be a topology's edge list, %s", path, useTopology)
	}
	return nil
}

var edge = regexp.MustCompile(`^(#|[\w.-]*\d[\w.-]*[ \t,;]+(\d+|\pL[\w.-]*)( \{.*\})?$)`)

// isEdgeList reports whether most of a file's lines are two names.
func isEdgeList(head *input.Head) bool {
	others := slices.DeleteFunc(slices.Clone(head.Lines), edge.MatchString)
	return head.First("#") != "" && len(head.Lines) > 1 && 4*len(others) <= len(head.Lines)
}
