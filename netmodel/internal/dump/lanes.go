package dump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// A LaneTable is an SL2VL table: the virtual lane (VL) of each service level (SL), from one port of
// a switch to another. VL 15 drops the packet. A host's table has In and Out 0.
type LaneTable struct {
	Node, In, Out int
	Lanes         [16]uint8
}

var (
	laneHeading  = scan.Pattern(`(?i)^(switch|channel adapter|router) 0x([0-9a-f]{1,16}), base lid (\d+), "(.*)"$`)
	queryHeading = scan.Pattern(`(?i)^# ?sl2vl table: (?:lid (\d+))?`)
	laneRow      = scan.Pattern(`(?i)^(?:(\d+) (\d+) ?:|ports: in ?(\d+), out ?(\d+):)`)
)

func isLaneHeading(line string) bool {
	return laneHeading().MatchString(line) || queryHeading().MatchString(line)
}

// A laneBlock is the rows under one heading.
type laneBlock struct {
	file  *scan.File
	line  int
	kind  kind   // unknown for smpquery
	guid  uint64 // 0 for smpquery
	lid   int
	rows  []LaneTable
	lines []int // by row
}

// A laneSet is the tables of one fabric, from any number of files.
type laneSet struct {
	*scan.File
	blocks []*laneBlock
	names  map[uint64]string
	conf   *scan.File // the file, if it has no tables
}

func newLaneSet(path string) *laneSet {
	return &laneSet{File: &scan.File{Path: path}, names: map[uint64]string{}}
}

// ReadLanes reads opensm-sl2vl.dump, the output of smpquery sl2vl, a folder of
// these, or opensm.conf. It returns the tables of hosts and of ports with
// cables, in order of Node, In and Out.
func (f *Fabric) ReadLanes(path string) (tables []LaneTable, warnings []string, err error) {
	set := newLaneSet(path)
	if err := set.EachFile(isLaneHeading, set.read); err != nil {
		return nil, nil, err
	}
	return f.lanes(set)
}

func (set *laneSet) read(s *scan.File) error {
	if !s.HasLine(isLaneHeading) {
		set.conf = s
		return nil
	}
	var b *laneBlock
	file := &scan.File{Path: s.Path}
	for n, line := range s.Lines() {
		if m := laneRow().FindStringSubmatch(line); m != nil && b != nil {
			lanes, count := parseLanes(line[len(m[0]):], " |")
			if count != len(lanes) || m[3] != "" && !strings.HasSuffix(line, "|") {
				return s.Errorf(n, "the row does not have 16 lanes from 0 to 15, %s: dump the table again",
					scan.Quote(line))
			}
			row := LaneTable{In: scan.Decimal(m[1] + m[3]), Out: scan.Decimal(m[2] + m[4]), Lanes: lanes}
			b.rows, b.lines = append(b.rows, row), append(b.lines, n)
		} else if m := laneHeading().FindStringSubmatch(line); m != nil {
			b = &laneBlock{file: file, line: n, kind: kindOf(m[1]), guid: hex(m[2]), lid: lidOf(m[3])}
			set.blocks, set.names[b.guid] = append(set.blocks, b), scan.Clean(m[4])
		} else if m := queryHeading().FindStringSubmatch(line); m != nil {
			b = &laneBlock{file: file, line: n, lid: lidOf(m[1])}
			if b.lid == 0 {
				return s.Errorf(n, "the heading has no LID, %s: run smpquery sl2vl LID PORT", scan.Quote(line))
			}
			set.blocks = append(set.blocks, b)
		} else if toolMessage().MatchString(line) {
			set.Warn("the tool reported trouble, so tables may be missing", scan.Quote(line))
		} else if line[0] != '#' {
			return s.Errorf(n, "the line is cut off or is not part of an SL to VL table, %s: dump the tables again",
				scan.Quote(line))
		}
	}
	return nil
}

// parseLanes returns a count of -1 unless text is at most 16 lanes.
func parseLanes(text, separators string) (lanes [16]uint8, count int) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		lane := scan.Decimal(word)
		if lane < 0 || lane > 15 || count == len(lanes) {
			return lanes, -1
		}
		lanes[count] = uint8(lane)
		count++
	}
	return lanes, count
}

// lanePorts returns the ports that have tables, by node and in order.
func (f *Fabric) lanePorts() [][]int {
	ports := make([][]int, len(f.Nodes))
	for node, links := range f.links() {
		for _, l := range links {
			ports[node] = append(ports[node], l.port)
		}
		slices.Sort(ports[node])
		if node < f.Hosts {
			ports[node] = []int{0}
		}
	}
	return ports
}

func (f *Fabric) lanes(set *laneSet) ([]LaneTable, []string, error) {
	if set.conf != nil && set.conf.HasLine(qosLine().MatchString) {
		return f.configuredLanes(set.conf)
	}
	if len(set.blocks) == 0 {
		return nil, nil, set.Errorf(0, "there is no SL to VL table: "+
			"give opensm-sl2vl.dump, the output of smpquery sl2vl, or an opensm.conf with qos TRUE")
	}
	d := f.directory()
	if err := d.checkNumbered(set.File); err != nil {
		return nil, nil, err
	}
	d.learn(set.names)
	var tables []LaneTable
	ports, rows, index := f.lanePorts(), make([]int, len(f.Nodes)), map[[3]int]int{}
	for _, b := range set.blocks {
		node, ok := d.byGUID[b.guid]
		if b.kind == unknownKind {
			node, ok = d.byLID[b.lid]
		}
		if !ok && (b.kind == adapterKind || b.kind == routerKind) {
			set.Warn("the tables of adapters and routers that are not hosts are ignored", scan.Quote(set.names[b.guid]))
			continue
		}
		if !ok {
			return nil, nil, b.file.Errorf(b.line, "the topology does not have this node, of LID %d, so %s",
				b.lid, otherFabric)
		}
		for i, t := range b.rows {
			t.Node = node
			if node < f.Hosts {
				t.In, t.Out = 0, 0
			}
			if !slices.Contains(ports[node], t.In) || !slices.Contains(ports[node], t.Out) {
				continue
			}
			key := [3]int{node, t.In, t.Out}
			if old, ok := index[key]; !ok {
				index[key], tables = len(tables), append(tables, t)
				rows[node]++
			} else if tables[old] != t {
				return nil, nil, b.file.Errorf(b.lines[i], "%s already has other lanes from port %d to port %d: "+
					"keep one table", scan.Quote(f.Nodes[node].Name), t.In, t.Out)
			}
		}
	}
	if len(tables) == 0 {
		return nil, nil, set.Errorf(0, "no table is of a host or of ports with cables, so %s", otherFabric)
	}
	for node, n := range f.Nodes {
		if all := len(ports[node]) * len(ports[node]); rows[node] == 0 && all > 0 {
			set.Warn("some nodes have no table", scan.Quote(n.Name))
		} else if rows[node] < all {
			set.Warn("some switches have tables for only some of their ports", scan.Quote(n.Name))
		}
	}
	slices.SortFunc(tables, func(a, b LaneTable) int { return cmp.Or(a.Node-b.Node, a.In-b.In, a.Out-b.Out) })
	return tables, set.Warnings(), nil
}
