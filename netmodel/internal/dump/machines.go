package dump

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// This file makes hosts of the adapters that belong to one machine. A dump tells those only by their descriptions,
// which Linux sets to the machine's name and then the adapter's, as in "node7 HCA-1" or "node7 mlx5_0".

// A Grouping says what becomes of the ports of one machine in an InfiniBand dump. The zero value leaves each a host.
type Grouping struct {
	// JoinAdapters makes them the ports of one host, or with ServerGPUs divides them evenly among that many hosts.
	JoinAdapters bool
	// ServerGPUs, if over 1, is how many consecutive hosts each machine becomes, in the order of its adapters' names.
	ServerGPUs int
}

// A machine is the hosts that are ports of one computer, in the order of their adapters' names.
type machine struct {
	name  string // empty if the descriptions do not give it
	ports []int
}

// Group returns the fabric with the ports of each machine grouped, or f itself if there is nothing to do. The machines
// keep the order of their first ports. path is for the messages.
func (f *Fabric) Group(path string, how Grouping) (*Fabric, error) {
	s, gpus := scan.New(path, ""), max(how.ServerGPUs, 1)
	switch {
	case f.adapters == nil && how.JoinAdapters:
		return nil, s.Errorf(0, "topology.adapters=joined is for the dumps of InfiniBand, and this is read as %s, "+
			"where a host has all its cables already: leave the key out", f.Format)
	case f.adapters == nil, !how.JoinAdapters && gpus == 1:
		return f, nil
	}
	machines := f.machines()
	if len(machines) == f.Hosts && gpus > 1 {
		s.Warn("no machine has several adapters, so hosts form servers in the order of their names",
			fmt.Sprintf("server.gpus is %d", gpus))
		slices.SortFunc(machines, func(a, b machine) int {
			return scan.Natural(f.Nodes[a.ports[0]].Name, f.Nodes[b.ports[0]].Name)
		})
		return f.withHosts(s, machines)
	}
	var hosts []machine
	sizes := map[int]int{} // how many machines have each number of ports
	for _, m := range machines {
		sizes[len(m.ports)]++
		switch {
		case gpus == 1:
			hosts = append(hosts, m)
		case len(m.ports) == gpus || how.JoinAdapters && len(m.ports)%gpus == 0:
			for ports := range slices.Chunk(m.ports, len(m.ports)/gpus) {
				hosts = append(hosts, machine{ports: ports})
			}
		default:
			s.Warn(fmt.Sprintf("machines whose ports do not suit server.gpus=%d are left out", gpus),
				fmt.Sprintf("%s with %d", scan.Quote(cmp.Or(m.name, f.Nodes[m.ports[0]].Name)), len(m.ports)))
		}
	}
	if len(hosts) == 0 {
		usual := 0
		for ports, count := range sizes {
			if cmp.Or(ports*count-usual*sizes[usual], ports-usual) > 0 {
				usual = ports
			}
		}
		return nil, s.Errorf(0, "server.gpus is %d, but no machine has so many ports, and most are on machines "+
			"with %d: set it to that, or to a divisor with topology.adapters=joined", gpus, usual)
	}
	return f.withHosts(s, hosts)
}

// machines groups the hosts by the first word of their descriptions. If two adapters have the same description, that
// word is a vendor's default or a name such as localhost, and only the ports of one adapter are known to go together.
func (f *Fabric) machines() (machines []machine) {
	type label struct {
		description string
		port        int
	}
	adapterOf := func(host int) sighting { return f.adapters[f.Nodes[host].Name] }
	nameOf := func(host int) string {
		name, _, _ := strings.Cut(adapterOf(host).label(), " ")
		return name
	}
	isSeen, isShared := map[label]bool{}, map[string]bool{}
	for host := range f.Hosts {
		l := label{adapterOf(host).label(), adapterOf(host).port}
		isShared[nameOf(host)] = isShared[nameOf(host)] || isSeen[l]
		isSeen[l] = true
	}
	index := map[[2]string]int{} // by name, or by the adapter's id
	for host := range f.Hosts {
		key := [2]string{nameOf(host)}
		if isShared[key[0]] {
			key = [2]string{1: adapterOf(host).id}
		}
		if _, isKnown := index[key]; !isKnown {
			index[key], machines = len(machines), append(machines, machine{name: key[0]})
		}
		machines[index[key]].ports = append(machines[index[key]].ports, host)
	}
	for _, m := range machines {
		slices.SortStableFunc(m.ports, func(a, b int) int {
			return cmp.Or(scan.Natural(adapterOf(a).label(), adapterOf(b).label()), adapterOf(a).port-adapterOf(b).port)
		})
	}
	return machines
}

// withHosts returns the fabric whose hosts each have some hosts of f as their ports. The other hosts are left out.
// A host takes the name and the address of its first port, or its machine's name if it has several ports.
func (f *Fabric) withHosts(s *scan.File, hosts []machine) (*Fabric, error) {
	d, isTaken := &draft{s, Fabric{Format: f.Format}}, map[string]bool{}
	for _, n := range f.Nodes {
		isTaken[n.Name] = true
	}
	becomes := slices.Repeat([]End{{Node: -1}}, len(f.Nodes)) // in the draft; the port is 0 where it stays as it is
	for host, m := range hosts {
		d.Nodes = append(d.Nodes, f.Nodes[m.ports[0]])
		if len(m.ports) > 1 && m.name != "" && !isTaken[m.name] {
			d.Nodes[host].Name = m.name
		}
		for i, node := range m.ports {
			becomes[node].Node = host
			if len(m.ports) > 1 {
				becomes[node].Port = i + 1
			}
		}
	}
	for node := f.Hosts; node < len(f.Nodes); node++ {
		becomes[node].Node, d.Nodes = len(d.Nodes), append(d.Nodes, f.Nodes[node])
		d.Nodes[becomes[node].Node].Level = 1
	}
	origins := make([][]int, len(hosts))
	for _, c := range f.Cables {
		a, b := becomes[c.Ends[0].Node], becomes[c.Ends[1].Node]
		if a.Node == b.Node && a.Node >= 0 {
			s.Warn("cables between the ports of one host are left out", scan.Quote(d.Nodes[a.Node].Name))
		} else if a.Node >= 0 && b.Node >= 0 {
			for i, to := range []End{a, b} {
				if to.Node < len(hosts) {
					origins[to.Node] = append(origins[to.Node], c.Ends[i].Node)
				}
				c.Ends[i] = End{to.Node, cmp.Or(to.Port, c.Ends[i].Port)}
			}
			d.Cables = append(d.Cables, c)
		}
	}
	grouped, err := d.finish(nil)
	if err != nil {
		return nil, err
	}
	for _, ports := range origins {
		slices.SortFunc(ports, func(a, b int) int { return becomes[a].Port - becomes[b].Port })
	}
	switches := map[string]int{}
	for node := f.Hosts; node < len(f.Nodes); node++ {
		switches[f.Nodes[node].Name] = node
	}
	for _, n := range grouped.Nodes[grouped.Hosts:] {
		origins = append(origins, []int{switches[n.Name]})
	}
	grouped.Subnet, grouped.Origins = f, origins
	grouped.Warnings = slices.Concat(f.Warnings, grouped.Warnings)
	return grouped, nil
}
