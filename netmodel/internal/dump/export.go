package dump

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// Address makes the fabric one that InfiniBand's tools can take: it makes up
// the GUIDs and LIDs that are missing, and adds 1 to ports numbered from 0.
// After an error the fabric is unchanged.
func (f *Fabric) Address() error {
	if len(f.Nodes) > maxLID {
		return fmt.Errorf("there are %d hosts and switches, and an InfiniBand subnet has %d LIDs: use fewer",
			len(f.Nodes), maxLID)
	}
	shift := 0
	if f.countsFromZero() {
		shift = 1
	}
	if err := f.checkPorts(shift); err != nil {
		return err
	}
	for i := range f.Cables {
		f.Cables[i].Ends[0].Port += shift
		f.Cables[i].Ends[1].Port += shift
	}
	d := f.directory()
	// The GUIDs that ibsim would choose. An adapter's own is just below its port's.
	lid, hostGUID, switchGUID := 1, uint64(0x100001), uint64(0x200000)
	for node := range f.Nodes {
		n, guid, step := &f.Nodes[node], &switchGUID, uint64(1)
		if node < f.Hosts {
			guid, step = &hostGUID, 2
		}
		for ; n.GUID == 0; *guid += step {
			if _, isTaken := d.byGUID[*guid]; !isTaken {
				n.GUID = *guid
			}
		}
		for ; n.LID == 0; lid++ {
			if _, isTaken := d.byLID[lid]; !isTaken {
				n.LID = lid
			}
		}
	}
	return nil
}

func (f *Fabric) checkPorts(shift int) error {
	for node, links := range f.links() {
		name := scan.Quote(f.Nodes[node].Name)
		if node < f.Hosts && len(links) != 1 {
			return fmt.Errorf("the host %s has %d cables, and in InfiniBand each port is a host of its own: "+
				"give it one", name, len(links))
		}
		for _, l := range links {
			if l.port+shift > maxIBPort {
				return fmt.Errorf("%s has over %d ports, which is InfiniBand's limit: use smaller switches",
					name, maxIBPort)
			}
		}
	}
	return nil
}

func (f *Fabric) checkAddressed() error {
	if f.countsFromZero() || slices.ContainsFunc(f.Nodes, func(n Node) bool { return n.GUID == 0 || n.LID == 0 }) {
		return errors.New("the fabric has no InfiniBand addresses: call Address first")
	}
	return f.checkPorts(0)
}

// description returns a node's name in a form that the tools' parsers take: they know no escapes and have short lines.
func (f *Fabric) description(node int) string {
	const longest = 128
	name := strings.ReplaceAll(scan.Clean(f.Nodes[node].Name), `"`, "'")
	return strings.ToValidUTF8(name[:min(len(name), longest)], "")
}

func (f *Fabric) typeName(node int) string {
	if node < f.Hosts {
		return "Channel Adapter"
	}
	return "Switch"
}

// WriteIBSim writes the fabric as ibnetdiscover would, for ibsim to load. A
// comment makes [Read] keep the nodes' numbers. Each cable gets the nearest rate
// that InfiniBand has. Each host is port 1 of an adapter of its own, because
// ibsim derives a port's GUID from its number.
func (f *Fabric) WriteIBSim(w io.Writer) error {
	if err := f.checkAddressed(); err != nil {
		return err
	}
	id := func(node int) string {
		if node < f.Hosts {
			return fmt.Sprintf(`"H-%016x"`, f.Nodes[node].GUID-1)
		}
		return fmt.Sprintf(`"S-%016x"`, f.Nodes[node].GUID)
	}
	port := func(e End) string {
		if e.Node < f.Hosts {
			return fmt.Sprintf("[1](%x) ", f.Nodes[e.Node].GUID)
		}
		return fmt.Sprintf("[%d]", e.Port)
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, inOrder)
	for node, links := range f.links() {
		slices.SortFunc(links, func(a, b link) int { return a.port - b.port })
		n, own := f.Nodes[node], ""
		if node < f.Hosts {
			own = fmt.Sprintf("lid %d lmc 0 ", n.LID)
			fmt.Fprintf(out, "\nsysimgguid=%#x\ncaguid=%#[1]x\nCa\t1 %s\t\t# \"%s\"\n",
				n.GUID-1, id(node), f.description(node))
		} else {
			ports := 1
			for _, l := range links {
				ports = l.port
			}
			fmt.Fprintf(out, "\nsysimgguid=%#x\nswitchguid=%#[1]x(%[1]x)\n", n.GUID)
			fmt.Fprintf(out, "Switch\t%d %s\t\t# \"%s\" base port 0 lid %d lmc 0\n",
				ports, id(node), f.description(node), n.LID)
		}
		for _, l := range links {
			// On these lines ibsim takes any "=" for an option.
			far := strings.ReplaceAll(f.description(l.far.Node), "=", "_")
			fmt.Fprintf(out, "%s\t%s%s\t\t", port(End{node, l.port}), id(l.far.Node), port(l.far))
			fmt.Fprintf(out, "# %s\"%s\" lid %d %s\n", own, far, f.Nodes[l.far.Node].LID, nearestKind(l.rate))
		}
	}
	return out.Flush()
}

// WriteRoutes writes opensm-lfts.dump, which OpenSM's file routing engine loads.
// It asks port for the way from each switch to each host, as numbered in Cables
// or NoRoute. Switches reach one another by shortest paths.
func (f *Fabric) WriteRoutes(w io.Writer, port func(node, dstHost int) int) error {
	if err := f.checkAddressed(); err != nil {
		return err
	}
	byLID, comments, top := make([]int, len(f.Nodes)), make([]string, len(f.Nodes)), 0
	for node, n := range f.Nodes {
		byLID[node], top = node, max(top, n.LID)
		comments[node] = fmt.Sprintf("%s portguid %s: '%s'", f.typeName(node), guidText(n.GUID), f.description(node))
	}
	slices.SortFunc(byLID, func(a, b int) int { return f.Nodes[a].LID - f.Nodes[b].LID })
	out, links := bufio.NewWriter(w), f.links()
	for node := f.Hosts; node < len(f.Nodes); node++ {
		fmt.Fprintf(out, "Unicast lids [0-%d] of switch Lid %d guid %s ('%s'):\n",
			top, f.Nodes[node].LID, guidText(f.Nodes[node].GUID), f.description(node))
		ports := f.firstHops(links, node)
		for _, dst := range byLID {
			if dst < f.Hosts {
				ports[dst] = port(node, dst)
			}
			if ports[dst] != NoRoute {
				fmt.Fprintf(out, "0x%04x %03d # %s\n", f.Nodes[dst].LID, ports[dst], comments[dst])
			}
		}
		if _, err := fmt.Fprintf(out, "%d lids dumped\n", top); err != nil {
			return err
		}
	}
	return out.Flush()
}

// firstHops returns, by node, the port that starts a shortest path from one switch to each other.
func (f *Fabric) firstHops(links [][]link, from int) []int {
	ports := slices.Repeat([]int{NoRoute}, len(f.Nodes))
	ports[from] = 0
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for _, l := range links[queue[0]] {
			if far := l.far.Node; far >= f.Hosts && ports[far] == NoRoute {
				ports[far], queue = cmp.Or(ports[queue[0]], l.port), append(queue, far)
			}
		}
	}
	return ports
}

// WriteLanes writes opensm-sl2vl.dump.
func (f *Fabric) WriteLanes(w io.Writer, tables []LaneTable) error {
	if err := f.checkAddressed(); err != nil {
		return err
	}
	const rule = "#--------------------------------------------------------\n"
	byOutputPort := func(a, b LaneTable) int { return cmp.Or(a.Node-b.Node, a.Out-b.Out, a.In-b.In) }
	tables = slices.SortedFunc(slices.Values(tables), byOutputPort)
	out := bufio.NewWriter(w)
	for i, t := range tables {
		if n := f.Nodes[t.Node]; i == 0 || tables[i-1].Node != t.Node {
			fmt.Fprintf(out, "%s %s, base LID %d, \"%s\"\n",
				f.typeName(t.Node), guidText(n.GUID), n.LID, f.description(t.Node))
			fmt.Fprint(out, "#in out : 0  1  2  3  4  5  6  7  8  9  10 11 12 13 14 15\n", rule)
		}
		fmt.Fprintf(out, "%-3d %-3d :", t.In, t.Out)
		for _, lane := range t.Lanes {
			fmt.Fprintf(out, " %-2d", lane)
		}
		fmt.Fprintln(out)
		if i == len(tables)-1 || tables[i+1].Node != t.Node {
			fmt.Fprint(out, rule, "\n")
		}
	}
	return out.Flush()
}
