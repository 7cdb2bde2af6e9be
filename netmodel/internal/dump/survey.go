package dump

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// A kind is the type of an InfiniBand node.
type kind int

const (
	unknownKind kind = iota
	adapterKind
	switchKind
	routerKind
)

// kindOf takes any of the tools' words for a type of node.
func kindOf(word string) kind {
	switch strings.ToUpper(word)[0] {
	case 'S':
		return switchKind
	case 'R':
		return routerKind
	}
	return adapterKind
}

// A device is what is known of a switch, or of one port of another node.
type device struct {
	id   string // of the node, in the file
	kind kind
	name string
	guid uint64
	lid  int
}

// A record is the heading of a node.
type record struct {
	device
	ports, line int
}

// A sighting is what one line says of a device.
type sighting struct {
	device
	port, line int
}

// A half is a cable as listed from its first end.
type half struct {
	ends [2]sighting
	kind string // such as 4xEDR; "" if the line has none
}

// A survey collects the lines of ibnetdiscover or iblinkinfo, and makes a fabric of them.
type survey struct {
	*scan.File
	format    string
	isInOrder bool
	// listsOnlySwitches means that adapters have no lines of their own, so their cables are listed once.
	listsOnlySwitches bool
	records           map[string]*record
	halves            []half
	loners            []sighting // lines without a cable

	devices []sighting // one for each device, with all its sightings merged
	index   map[deviceKey]int
}

type deviceKey struct {
	id   string
	port int // 0 for a switch
}

// merge returns the index of the device seen.
func (v *survey) merge(s sighting) (int, error) {
	if r := v.records[s.id]; r != nil {
		if s.port > r.ports {
			return 0, v.Errorf(s.line, "%s has %d ports, so it has no port %d: correct one of the numbers",
				scan.Quote(s.id), r.ports, s.port)
		}
		s.kind, s.name = r.kind, r.name
	}
	if s.kind == unknownKind {
		return 0, v.Errorf(s.line, "%s has no record, so the file may be cut off: add a Switch or Hca line for it",
			scan.Quote(s.id))
	}
	key := deviceKey{s.id, s.port}
	if s.kind == switchKind {
		key.port = 0
	}
	i, ok := v.index[key]
	if !ok {
		i = len(v.devices)
		v.index[key], v.devices = i, append(v.devices, s)
	}
	d := &v.devices[i]
	d.name, d.guid, d.lid = cmp.Or(d.name, s.name), cmp.Or(d.guid, s.guid), cmp.Or(d.lid, s.lid)
	if s.kind != d.kind || s.guid != 0 && s.guid != d.guid || s.lid != 0 && s.lid != d.lid {
		return 0, v.Errorf(s.line, "%s has LID %d and GUID %#x here, "+
			"but LID %d and GUID %#x or another type at line %d: dump the fabric again while it is stable",
			scan.Quote(s.label()), s.lid, s.guid, d.lid, d.guid, d.line)
	}
	return i, nil
}

func (d device) label() string { return cmp.Or(scan.Clean(d.name), scan.Clean(d.id), "unnamed") }

// pair joins the halves into cables between devices.
func (v *survey) pair() ([]Cable, error) {
	type listing struct {
		half
		hasBoth bool
	}
	var cables []Cable
	var listings []listing
	at := map[End]int{}
	for _, h := range v.halves {
		c, line := Cable{Rate: kindRate(h.kind), Delay: -1}, h.ends[0].line
		for i, s := range h.ends {
			if s.port < 1 || s.port > maxIBPort {
				return nil, v.Errorf(line, "a port of %s is not between 1 and %d: correct its number",
					scan.Quote(s.label()), maxIBPort)
			}
			node, err := v.merge(s)
			if err != nil {
				return nil, err
			}
			c.Ends[i] = End{node, s.port}
		}
		for i, end := range c.Ends {
			reversed := [2]End{c.Ends[1], c.Ends[0]}
			if old, ok := at[end]; ok && cables[old].Ends != c.Ends && cables[old].Ends != reversed {
				return nil, v.Errorf(line, "port %d of %s has another cable at line %d: "+
					"keep one, or dump the fabric again while it is stable",
					end.Port, scan.Quote(h.ends[i].label()), listings[old].ends[0].line)
			}
		}
		i, ok := at[c.Ends[0]]
		if !ok {
			at[c.Ends[0]], at[c.Ends[1]] = len(cables), len(cables)
			cables, listings = append(cables, c), append(listings, listing{half: h})
			continue
		}
		old, first := &cables[i], &listings[i]
		old.Rate = cmp.Or(old.Rate, c.Rate)
		if c.Rate != 0 && c.Rate != old.Rate {
			v.Warn("the ends of some cables disagree on width or speed, and the lower rate is taken",
				fmt.Sprintf("%s at line %d, %s at line %d", first.kind, first.ends[0].line, h.kind, line))
			old.Rate = min(old.Rate, c.Rate)
		}
		first.hasBoth = first.hasBoth || old.Ends != c.Ends
	}
	for i, l := range listings {
		if !l.hasBoth && v.listsOnlySwitches && l.ends[1].kind != switchKind {
			v.Warn("only switches are listed, so the other nodes that have one cable are taken as hosts",
				scan.Quote(l.ends[1].label()))
		} else if !l.hasBoth {
			v.Warn("the dump looks cut off, for some cables are listed from one end only: "+
				"they are kept, but others may be missing", scan.AtLine(l.ends[0].line))
		}
		if cables[i].Rate == 0 && (l.kind != "" || v.format != "ibsim") {
			v.Warn("cables of unknown speed have no rate", scan.Quote(l.kind)+" at "+scan.AtLine(l.ends[0].line))
		}
	}
	return cables, nil
}

// isLeftOut reports whether a cable carries no traffic between hosts, and warns if so.
func (v *survey) isLeftOut(c Cable) bool {
	a, b := v.devices[c.Ends[0].Node], v.devices[c.Ends[1].Node]
	if a.kind == switchKind {
		a, b = b, a
	}
	switch {
	case a.kind == routerKind || b.kind == routerKind:
		v.Warn("routers are left out, with their cables", scan.Quote(a.label()))
	case c.Ends[0].Node == c.Ends[1].Node:
		v.Warn("cables from a node to itself are left out", scan.Quote(a.label()))
	case a.kind == adapterKind && strings.Contains(strings.ToLower(a.name), "aggregation node"):
		v.Warn("aggregation nodes are parts of switches, not hosts, and are left out", "one on "+scan.Quote(b.label()))
	default:
		return false
	}
	return true
}

func (v *survey) fabric() (*Fabric, error) {
	v.index = map[deviceKey]int{}
	cables, err := v.pair()
	if err != nil {
		return nil, err
	}
	hasCable := map[string]bool{}
	for _, d := range v.devices {
		hasCable[d.id] = true
	}
	for _, s := range v.loners {
		if s.kind == switchKind {
			if _, err := v.merge(s); err != nil {
				return nil, err
			}
		} else if !hasCable[s.id] {
			v.Warn("adapters without a cable are left out", scan.Quote(s.label()))
		}
	}
	d := &draft{v.File, Fabric{Format: v.format, Cables: slices.DeleteFunc(cables, v.isLeftOut)}}
	isUsed := make([]bool, len(v.devices))
	for _, c := range d.Cables {
		isUsed[c.Ends[0].Node], isUsed[c.Ends[1].Node] = true, true
	}
	var kept []sighting
	number := make([]int, len(v.devices))
	for i, s := range v.devices {
		level := 0
		if s.kind == switchKind {
			level = 1
		}
		if isUsed[i] || level == 1 && v.isInOrder {
			number[i], kept = len(kept), append(kept, s)
			d.Nodes = append(d.Nodes, Node{s.label(), level, s.guid, s.lid, -1})
		} else if level == 1 {
			v.Warn("switches without a cable are left out", scan.Quote(s.label()))
		}
	}
	for i := range d.Cables {
		for j, end := range d.Cables[i].Ends {
			d.Cables[i].Ends[j].Node = number[end.Node]
		}
	}
	distinguish(d.Nodes, kept)
	d.adapters = map[string]sighting{}
	for node, n := range d.Nodes {
		if d.isHost(node) {
			d.adapters[n.Name] = kept[node]
		}
	}
	order := byLeaf(d)
	planeOf := d.planes(order)
	if err := d.checkAddresses(kept, planeOf); err != nil {
		return nil, err
	}
	if !v.isInOrder {
		return d.finish(func(a, b int) int { return cmp.Or(planeOf[a]-planeOf[b], order(a, b)) })
	}
	line := func(node int) int { return cmp.Or(v.records[kept[node].id], &record{}).line }
	return d.finish(func(a, b int) int { return line(a) - line(b) })
}

// distinguish makes the names unique.
func distinguish(nodes []Node, seen []sighting) {
	count := map[string]int{}
	for _, n := range nodes {
		count[n.Name]++
	}
	for i, n := range nodes {
		if count[n.Name] == 1 {
			continue
		}
		name := n.Name + portSuffix(seen[i].port)
		if n.GUID != 0 {
			name = n.Name + " " + guidText(n.GUID)
		}
		for count[name] > 0 {
			name += fmt.Sprintf(" (%d)", i)
		}
		nodes[i].Name, count[name] = name, 1
	}
}

func portSuffix(port int) string { return " port " + strconv.Itoa(port) }

// byLeaf gives an order that does not depend on where the discovery began:
// leaves by their first host name, hosts by leaf and port, other switches by name.
func byLeaf(d *draft) func(a, b int) int {
	links := d.links()
	key := make([]string, len(d.Nodes))
	for node, n := range d.Nodes {
		for _, l := range links[node] {
			far := d.Nodes[l.far.Node]
			if far.Level == 0 && (key[node] == "" || scan.Natural(far.Name, key[node]) < 0) {
				key[node] = far.Name
			}
		}
		key[node] = cmp.Or(key[node], n.Name)
	}
	// Names are unique, and those that were not end in their GUID.
	return func(a, b int) int {
		if !d.isHost(a) {
			return scan.Natural(key[a], key[b])
		}
		x, y := links[a][0].far, links[b][0].far
		return cmp.Or(scan.Natural(key[x.Node], key[y.Node]), x.Port-y.Port)
	}
}
