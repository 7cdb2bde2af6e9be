package dump

import (
	"github.com/vefkit/vefkit/netmodel/internal/dump/foreign"
	"github.com/vefkit/vefkit/netmodel/internal/dump/graphfile"
	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

const formats = "the formats are the output of ibnetdiscover or iblinkinfo, Slurm's topology.conf, a topology of " +
	"ibsim, ns-3 or htsim, DOT, GraphML, and an edge list with lines such as: host0 leaf0 100Gbps 50ns"

var htsimStart = scan.Pattern(`(?i)^(nodes|tiers|podsize) \d+ ?(#|$)`)

// Read reads a fabric, in the format that the file's content shows. If hostsPerSwitch is above 0, the file must be a
// graph that names no hosts, and its switches get that many each.
func Read(path string, hostsPerSwitch int) (*Fabric, error) {
	s, err := scan.Open(path)
	if err != nil {
		return nil, err
	}
	return read(s, hostsPerSwitch)
}

func read(s *scan.File, hostsPerSwitch int) (*Fabric, error) {
	head := firstLines(s)
	if len(head) == 0 {
		return nil, s.Errorf(0, "the file describes no fabric: %s", formats)
	}
	options := graphfile.Options{
		HostsPerSwitch: hostsPerSwitch, MaxCables: MaxCables, MaxPorts: MaxPorts, MaxHosts: MaxHosts, Formats: formats,
	}
	if reader := graphfile.ReaderOf(s, head); reader != nil {
		return readGraph(s, reader, options)
	}
	if reader := readerOf(s, head); reader != nil {
		f, err := reader(s)
		if err == nil && hostsPerSwitch > 0 {
			return nil, s.Errorf(0, "%w", graphfile.ErrHasHosts)
		}
		return f, err
	}
	f, err := readUnannounced(s, options)
	if err != nil && isNS3CutShort(s, head[0]) {
		return readNS3(s) // which says what is wrong with it
	}
	return f, err
}

// readUnannounced reads a file whose start shows no format as an edge list, unless it seems to be something else.
func readUnannounced(s *scan.File, o graphfile.Options) (*Fabric, error) {
	switch what, remedy := foreign.Identify(s); {
	case what == "":
		return readGraph(s, graphfile.ReadEdges, o)
	case remedy == "":
		return nil, s.Errorf(0, "this seems to be %s, which is not read as a topology: %s", what, formats)
	default:
		return nil, s.Errorf(0, "this seems to be %s: %s", what, remedy)
	}
}

// firstLines returns the first lines that are neither comments nor the progress of ibnetdiscover.
func firstLines(s *scan.File) (head []string) {
	const most = 50
	for _, line := range s.Lines() {
		if line[0] != '#' && !progressLine().MatchString(line) {
			head = append(head, line)
		}
		if len(head) == most {
			break
		}
	}
	return head
}

// readerOf returns the reader of the InfiniBand tool or the simulator that the file is from, or nil.
func readerOf(s *scan.File, head []string) func(*scan.File) (*Fabric, error) {
	// InfiniBand's lines are unmistakable, so they count even below other lines.
	for _, line := range head {
		switch {
		case portListStart().MatchString(line):
			return readPortList
		case recordLine().MatchString(line) || attributeLine().MatchString(line):
			return readRecords
		case linkInfoArrow().MatchString(line):
			return readLinkInfo
		case isRouteHeading(line):
			return refuseRoutes
		case hasPrefixFold(line, "connections ") && htsimStart().MatchString(head[0]):
			return nil // htsim's traffic starts like its topology
		}
	}
	switch {
	case htsimStart().MatchString(head[0]):
		return readHtsim
	case isNS3(s, head[0]):
		return readNS3
	}
	return nil
}

func refuseRoutes(s *scan.File) (*Fabric, error) {
	return nil, s.Errorf(0, "this is a forwarding table, which belongs in topology.routes: for the fabric, %s", formats)
}

func readGraph(s *scan.File, reader graphfile.Reader, o graphfile.Options) (*Fabric, error) {
	g, err := reader(s, o)
	if err != nil {
		return nil, err
	}
	d := &draft{s, Fabric{Format: g.Format, Cables: make([]Cable, len(g.Cables))}}
	d.Nodes = make([]Node, len(g.Nodes))
	for i, n := range g.Nodes {
		d.Nodes[i] = Node{Name: n.Name, Level: 1, Latency: -1}
		if n.IsHost {
			d.Nodes[i].Level = 0
		}
	}
	for i, c := range g.Cables {
		d.Cables[i] = Cable{Ends: [2]End{{Node: c.Ends[0]}, {Node: c.Ends[1]}}, Rate: c.Rate, Delay: c.Delay}
	}
	d.numberPorts()
	return d.finish(func(a, b int) int { return g.Nodes[a].Rank - g.Nodes[b].Rank })
}
