package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/chakra"
	"github.com/vefkit/vefkit/vef/convert/internal/dumpi"
	"github.com/vefkit/vefkit/vef/convert/internal/flows"
	"github.com/vefkit/vefkit/vef/convert/internal/gasnet"
	"github.com/vefkit/vefkit/vef/convert/internal/goal"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/otf2"
	"github.com/vefkit/vefkit/vef/convert/internal/pytorch"
	"github.com/vefkit/vefkit/vef/convert/internal/simgrid"
)

// A format is a row of the table of input formats.
type format struct {
	name    string
	aliases string // other names for --format, separated by spaces
	// claims reports, from the start of a file, whether the file is in this format.
	claims func(*input.Input, *input.Head) bool
	// single means that one claimed file is the whole trace, so a folder with several is ambiguous.
	single  bool
	library vef.Library // what the traced programs communicate with
	options string      // the flags of vef-convert that apply, separated by spaces
	read    func(*conversion) error
}

// takes reports whether a flag applies to the format.
func (f *format) takes(flag string) bool { return slices.Contains(strings.Fields(f.options), flag) }

// isList reports whether the format is a kind of flow list.
func (f *format) isList() bool { return f.takes("until") }

// listOptions are the flags that apply to every flow list.
const listOptions = "size-scale from until "

// formats are tried in order, so those that are harder to mistake come first.
var formats = []format{{
	name: "dumpi", claims: by(dumpi.IsBinary), library: vef.MPI, read: readDUMPI((*dumpi.Trace).ReadBinary),
}, {
	name: "otf2", aliases: "score-p scorep eztrace", claims: by(otf2.IsAnchor), single: true, library: vef.MPI,
	read: readOTF2,
}, {
	name: "pytorch", aliases: "pytorch-profiler torch kineto", claims: by(pytorch.IsTrace), library: vef.NCCL,
	options: "ranks", read: readPyTorch,
}, {
	name: "chakra", aliases: "et astra-sim", claims: by(chakra.IsTrace), library: vef.NCCL,
	options: "ranks flop-rate memory-bandwidth size-scale", read: readChakra,
}, {
	name: "dumpi-ascii", aliases: "dumpi2ascii", claims: by(dumpi.IsText), library: vef.MPI,
	read: readDUMPI((*dumpi.Trace).ReadText),
}, {
	name: "gasnet", aliases: "upc gasnet-trace", claims: by(gasnet.IsTrace), library: vef.GASNet,
	options: "keep-runtime recorded-latency",
	read:    readGASNet,
}, {
	name: "simgrid-ti", aliases: "simgrid", claims: simgrid.IsTraceOrIndex, library: vef.MPI, options: "flop-rate",
	read: spooled(func(c *conversion, calls *callspool.Spool) error {
		return simgrid.Read(c.in, c.files, cmp.Or(c.FlopRate, 1e9), calls)
	}),
}, {
	name: "goal", claims: by(goal.IsSchedule), single: true, library: vef.BareFlows, read: readGOAL,
}, {
	name: "htsim", aliases: "htsim-cm cm", claims: by(flows.IsHtsim), single: true, library: vef.BareFlows,
	options: listOptions + "time-unit", read: readList(flows.Htsim, ""),
}, {
	name: "ns3", aliases: "ns-3 ns3-flows hpcc", claims: by(flows.IsNS3), single: true, library: vef.BareFlows,
	options: listOptions + "time-unit columns", read: readList(flows.NS3, vef.NS3Nodes),
}, {
	name: "coflow", claims: by(flows.IsCoflow), single: true, library: vef.BareFlows,
	options: listOptions, read: readList(flows.Coflow, ""),
}, {
	name: "csv", aliases: "tsv", claims: by(flows.IsCSV), single: true, library: vef.BareFlows,
	options: listOptions + "time-unit columns date-order", read: readList(flows.CSV, vef.SomeNumbers),
}}

// Formats lists the names of the formats that can be read.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// by adapts a test that needs only the start of a file to format.claims.
func by(claims func(*input.Head) bool) func(*input.Input, *input.Head) bool {
	return func(_ *input.Input, head *input.Head) bool { return claims(head) }
}

// readDUMPI returns the read function for binary or text DUMPI, given the method that parses the files.
func readDUMPI(read func(*dumpi.Trace, *input.Input, []string) error) func(*conversion) error {
	return func(c *conversion) error {
		var trace dumpi.Trace
		defer trace.Close()
		if err := read(&trace, c.in, c.files); err != nil {
			return err
		}
		return c.lowerInstrumented(&trace)
	}
}

// spooled returns the read function for a reader that puts its calls in a spool and describes no real run.
func spooled(read func(*conversion, *callspool.Spool) error) func(*conversion) error {
	return func(c *conversion) error {
		var calls callspool.Spool
		defer calls.Close()
		if err := read(c, &calls); err != nil {
			return err
		}
		return c.lower(&calls)
	}
}

func readOTF2(c *conversion) error {
	var calls callspool.Spool
	defer calls.Close()
	source, err := otf2.Read(c.in, c.files[0], &calls)
	if err != nil {
		return err
	}
	return c.lowerInstrumented(source)
}

func readGASNet(c *conversion) error {
	var calls callspool.Spool
	defer calls.Close()
	opts := gasnet.Options{KeepRuntime: c.KeepRuntime, LatencyPS: c.RecordedLatencyPS, KeepLatency: c.KeepLatency}
	source, err := gasnet.Read(c.in, c.files, opts, &calls)
	if err != nil {
		return err
	}
	return c.lowerRecorded(source)
}

func readGOAL(c *conversion) error {
	graph, err := goal.Read(c.in, c.files[0])
	if err != nil {
		return err
	}
	return c.lowerGraph(graph)
}

// readList returns the read function for a kind of flow list. numbering is what the numbers of its hosts stand for, or
// "" if they are only places in the hosts' order.
func readList(parse flows.Parser, numbering vef.Numbering) func(*conversion) error {
	return func(c *conversion) error {
		columns, err := flows.ParseColumns(c.Columns)
		if err != nil {
			return err
		}
		list, err := flows.Open(c.in, c.files[0], parse, flows.Options{
			SizeScale: cmp.Or(c.SizeScale, 1), FromPS: c.FromPS, UntilPS: c.UntilPS,
			TimeUnit: strings.ToLower(c.TimeUnit), DateOrder: strings.ToLower(c.DateOrder), Columns: columns,
		})
		if err != nil {
			return err
		}
		c.names = list.Names
		if list.Graph != nil {
			if err := c.lowerGraph(list.Graph); err != nil {
				return err
			}
			return list.Label(c.out)
		}
		endpoints := vef.Endpoints{Names: list.Names}
		if list.Names == nil {
			endpoints.Numbering = numbering
		}
		err = c.begin(list.Tasks)
		if err == nil {
			err = c.out.SetEndpoints(endpoints)
		}
		if err == nil {
			c.counts, err = list.Write(c.out)
		}
		return err
	}
}
