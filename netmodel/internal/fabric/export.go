package fabric

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/vefkit/vefkit/netmodel/topology"
)

// maxTableHosts bounds the exports that visit every pair of hosts.
const maxTableHosts = 1 << 13

// LaneTables returns the SL-to-VL tables under which an InfiniBand fabric, given the service levels of
// [Fabric.WriteServiceLevels], would use the same lanes. It fails if no such tables can express the scheme and the
// routing.
func (f *Fabric) LaneTables() (*topology.LaneTables, error) {
	c, g := f.parts.Config, f.Topology()
	switch {
	case c.LaneTables != nil:
		return c.LaneTables, nil
	case c.VLs() > 1:
		return nil, errors.New("SL-to-VL tables are made for one traffic class: " +
			"leave out the qos keys and the jobs' classes, or set qos.sl2sc=0")
	case c.OrdinaryLanes() > topology.DataLanes || c.LendsLanes():
		return nil, fmt.Errorf("the fabric has %d lanes, or lends them, and InfiniBand has %d fixed ones: "+
			"lower queues.count, or change queues.scheme", c.OrdinaryLanes(), topology.DataLanes)
	case f.HasSeveralPaths():
		return nil, fmt.Errorf("SL-to-VL tables are made for one path between two hosts, "+
			"and routing.algorithm=%s has several: set it to minimal", c.Routing.Algorithm)
	case g.Hosts() > maxTableHosts:
		return nil, fmt.Errorf("SL-to-VL tables are made for up to %d hosts, not %d", maxTableHosts, g.Hosts())
	}
	tables, err := g.NewLaneTables()
	if err != nil {
		return nil, err
	}
	router := f.Routing().NewRouter(nil)
	taken := map[*[topology.ServiceLevels]uint8]uint16{} // by row: a bit for each service level that a route has set
	for pair := range g.Hosts() * g.Hosts() {
		src, dst := pair/g.Hosts(), pair%g.Hosts()
		course := f.parts.Queues.Start(src, dst, 0)
		forwards := func(node int) bool { return node != dst && (node == src || node >= g.Hosts()) }
		for node, in, steps := src, 0, 0; forwards(node) && steps <= g.Switches(); steps++ {
			hop := router.Next(node, in, dst, &course)
			if hop.Port == topology.NoPort {
				break
			}
			row, level := tables.At(node, in, hop.Port), course.ServiceLevel
			lane := uint8(f.parts.Queues.Lane(node, in, hop, dst, course))
			if taken[row]&(1<<level) != 0 && row[level] != lane {
				return nil, fmt.Errorf("no SL-to-VL table can give the lanes of queues.scheme=%s under %s routing, "+
					"which differ at %s for one input, output and service level: use a scheme such as voqsw or "+
					"flow2sl, and routing.algorithm=updown", c.Queues.Scheme, c.Routing.Algorithm, g.Name(node))
			}
			row[level], taken[row] = lane, taken[row]|1<<level
			node, in = g.Peer(node, hop.Port)
		}
	}
	return tables, nil
}

// WriteServiceLevels writes, as CSV, the service level of each pair of hosts in the first traffic class.
func (f *Fabric) WriteServiceLevels(w io.Writer) error {
	hosts := f.Topology().Hosts()
	if hosts > maxTableHosts {
		return fmt.Errorf("service levels are listed for up to %d hosts, not %d", maxTableHosts, hosts)
	}
	out := bufio.NewWriter(w) // Flush returns the first error of any write
	fmt.Fprintln(out, "src_host,dst_host,service_level")
	for pair := range hosts * hosts {
		if src, dst := pair/hosts, pair%hosts; src != dst {
			fmt.Fprintf(out, "%d,%d,%d\n", src, dst, f.parts.Queues.Start(src, dst, 0).ServiceLevel)
		}
	}
	return out.Flush()
}
