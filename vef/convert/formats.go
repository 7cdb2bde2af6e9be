package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/dumpi"
	"github.com/vefkit/vefkit/vef/convert/internal/flows"
	"github.com/vefkit/vefkit/vef/convert/internal/gasnet"
	"github.com/vefkit/vefkit/vef/convert/internal/goal"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/otf2"
	"github.com/vefkit/vefkit/vef/convert/internal/simgrid"
	"github.com/vefkit/vefkit/vef/convert/internal/tape"
)

type format struct {
	name    string
	aliases string
	// claims reports whether a file is of the format.
	claims func(*input.Input, *input.Head) bool
	// single says that one such file stands for the whole trace.
	single  bool
	options string // that apply, as flags
	read    func(*conversion) error
}

const listOptions = "size-scale from until "

// formats are tried in order, so those that are harder to mistake come first.
var formats = []format{
	{name: "dumpi", claims: by(dumpi.IsBinary), read: readDUMPI((*dumpi.Trace).ReadBinary)},
	{name: "otf2", aliases: "score-p scorep eztrace", claims: by(otf2.IsAnchor), single: true, read: taped(func(c *conversion, t *tape.Tape) error {
		return otf2.Read(c.in, c.files[0], t)
	})},
	{name: "dumpi-ascii", aliases: "dumpi2ascii", claims: by(dumpi.IsText), read: readDUMPI((*dumpi.Trace).ReadText)},
	{name: "gasnet", aliases: "upc gasnet-trace", claims: by(gasnet.IsTrace), options: "keep-runtime recorded-latency", read: taped(func(c *conversion, t *tape.Tape) error {
		return gasnet.Read(c.in, c.files, gasnet.Options{KeepRuntime: c.KeepRuntime, LatencyNS: c.RecordedLatencyPS / 1000}, t)
	})},
	{name: "simgrid-ti", aliases: "simgrid", claims: simgrid.IsTraceOrIndex, options: "flop-rate", read: taped(func(c *conversion, t *tape.Tape) error {
		return simgrid.Read(c.in, c.files, cmp.Or(c.FlopRate, 1e9), t)
	})},
	{name: "goal", claims: by(goal.IsSchedule), single: true, read: readGOAL},
	{name: "htsim", aliases: "htsim-cm cm", claims: by(flows.IsHtsim), single: true, options: listOptions + "time-unit", read: readList(flows.Htsim)},
	{name: "ns3", aliases: "ns-3 ns3-flows hpcc", claims: by(flows.IsNS3), single: true, options: listOptions + "time-unit", read: readList(flows.NS3)},
	{name: "coflow", claims: by(flows.IsCoflow), single: true, options: listOptions, read: readList(flows.Coflow)},
	{name: "csv", aliases: "tsv", claims: by(flows.IsCSV), single: true, options: listOptions + "time-unit", read: readList(flows.CSV)},
}

// Formats lists the names of the formats that can be read.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

func by(claims func(*input.Head) bool) func(*input.Input, *input.Head) bool {
	return func(_ *input.Input, head *input.Head) bool { return claims(head) }
}

func readDUMPI(read func(*dumpi.Trace, *input.Input, []string) error) func(*conversion) error {
	return func(c *conversion) error {
		var trace dumpi.Trace
		defer trace.Close()
		if err := read(&trace, c.in, c.files); err != nil {
			return err
		}
		return c.lower(&trace)
	}
}

func taped(read func(*conversion, *tape.Tape) error) func(*conversion) error {
	return func(c *conversion) error {
		var t tape.Tape
		defer t.Close()
		if err := read(c, &t); err != nil {
			return err
		}
		return c.lower(&t)
	}
}

func readGOAL(c *conversion) error {
	graph, err := goal.Read(c.in, c.files[0])
	if err != nil {
		return err
	}
	return c.lowerGraph(graph)
}

func readList(parse flows.Parser) func(*conversion) error {
	return func(c *conversion) error {
		list, err := flows.Open(c.in, c.files[0], parse, flows.Options{
			SizeScale: cmp.Or(c.SizeScale, 1), FromPS: c.FromPS, UntilPS: c.UntilPS, TimeUnit: strings.ToLower(c.TimeUnit),
		})
		if err != nil {
			return err
		}
		if c.names = list.Names; list.Graph != nil {
			if err := c.lowerGraph(list.Graph); err != nil {
				return err
			}
			return list.Label(c.out)
		}
		if err = c.begin(list.Tasks); err == nil {
			c.counts, err = list.Write(c.out)
		}
		return err
	}
}

// candidates returns the format of a name, or all for "".
func candidates(name string) ([]format, error) {
	if name == "" {
		return formats, nil
	}
	for i, f := range formats {
		if slices.Contains(strings.Fields(f.name+" "+f.aliases), strings.ToLower(name)) {
			return formats[i : i+1], nil
		}
	}
	return nil, fmt.Errorf("there is no format %q: the formats are %s", name, strings.Join(Formats(), ", "))
}

// detect returns the input's format among some, and the files that it claims. A
// file that is named along with its format needs no claim.
func detect(in *input.Input, among []format) (f *format, files []string, err error) {
	if in.IsFolder(in.Path) {
		return detectInFolder(in, in.Path, among)
	}
	if files = []string{in.Path}; len(among) == 1 {
		return &among[0], files, nil
	}
	if f, _, err = claim(in, files, among); f != nil || err != nil {
		return f, files, err
	}
	if file, err := in.Open(in.Path); err == nil {
		defer file.Close()
		if _, err := vef.NewReader(file, in.Path); err == nil {
			return nil, nil, fmt.Errorf("%s is VEF already: give it to vef-replay as it is", in.Path)
		}
	}
	return nil, nil, fmt.Errorf("%s is in none of the formats that can be read (%s): give the trace's folder, or its format with --format to see what is wrong",
		in.Path, strings.Join(Formats(), ", "))
}

// detectInFolder goes down as long as there is just one folder to go to, as in most archives.
func detectInFolder(in *input.Input, folder string, among []format) (*format, []string, error) {
	const deepest = 16 // which ends a loop of links
	for range deepest {
		files, folders, err := in.List(folder)
		if err != nil {
			return nil, nil, err
		}
		f, claimed, err := claim(in, files, among)
		switch {
		case err != nil:
			return nil, nil, err
		case f != nil && f.single && len(claimed) > 1:
			return nil, nil, fmt.Errorf("%s holds %d traces, such as %s and %s: name one", folder, len(claimed), claimed[0], claimed[1])
		case f != nil:
			return f, claimed, nil
		case len(folders) > 1:
			return nil, nil, fmt.Errorf("%s holds no trace, but %d folders, such as %s: name the one with the trace", folder, len(folders), folders[0])
		}
		if len(folders) == 0 {
			break
		}
		folder = folders[0]
	}
	var names []string
	for _, f := range among {
		names = append(names, f.name)
	}
	return nil, nil, fmt.Errorf("%s holds files in none of the formats that were tried (%s): name the folder or a file of a trace", in.Path, strings.Join(names, ", "))
}

// claim returns the first format that claims any of the files, or nil. A file
// that cannot be read matters only if none does: a reader will miss one of its own.
func claim(in *input.Input, files []string, among []format) (f *format, claimed []string, unreadable error) {
	for _, path := range files {
		head, err := in.Head(path)
		if unreadable = cmp.Or(unreadable, err); in.Interrupted() != nil {
			return nil, nil, in.Interrupted()
		} else if err != nil {
			continue
		}
		if i := slices.IndexFunc(among, func(f format) bool { return f.claims(in, head) }); i >= 0 {
			if f != &among[i] {
				f, claimed, among = &among[i], nil, among[:i+1]
			}
			claimed = append(claimed, path)
		}
	}
	if f == nil {
		return nil, nil, unreadable
	}
	if unreadable != nil {
		in.Warnf("%v", unreadable)
	}
	return f, claimed, nil
}
