package netmodel

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Path is a packet's way through an idle fabric.
type Path struct {
	ServiceLevel int    `json:"service_level"`
	Steps        []Step `json:"hops"`
	// Varies means that other flows or packets between these hosts may take another.
	Varies bool `json:"varies"`
	// Fault says why it does not arrive, if it does not.
	Fault string `json:"fault,omitempty"`
}

// A Step is one link of a path.
type Step struct {
	Channel
	Rate  unit.Rate `json:"rate_bps"`
	Delay unit.Time `json:"delay_ps"`
	// Node and NodePort are its start as the [topology.Graph] numbers it.
	Node     int `json:"-"`
	NodePort int `json:"-"`
}

// Route returns a path between two different hosts. The seed decides where chance does.
func (f *Fabric) Route(src, dst int) Path {
	g, o := f.Topology(), &oracle{random: rand.New(rand.NewPCG(uint64(f.config.Seed), 0))}
	router, course := f.Routing().NewRouter(o), f.queues.Start(src, dst)
	path := Path{ServiceLevel: int(course.ServiceLevel), Steps: []Step{}}
	var been []place
	for node, in := src, 0; node != dst; {
		here := place{node: int32(node), course: course}
		if slices.Contains(been, here) {
			path.Fault = "it loops at " + g.Name(node)
			break
		}
		been, o.draw, o.draws, o.choices = append(been, here), o.random.Int(), 0, 0
		hop := router.Next(node, in, dst, &course)
		if hop.Port == topology.NoPort || node < g.Hosts() && node != src {
			path.Fault = "it ends at " + g.Name(node)
			break
		}
		link, lane := g.Link(node, hop.Port), f.laneAt(node, in, option{Hop: hop, course: course}, dst)
		path.Steps = append(path.Steps, Step{f.channel(channelOf(f.firstPort[node]+int32(hop.Port), lane)), link.Rate, link.Delay, node, hop.Port})
		path.Varies = path.Varies || max(o.draws, o.choices) > 1
		node, in = g.Peer(node, hop.Port)
	}
	return path
}

// HasSeveralPaths reports whether the routing may use more than one between two hosts.
func (f *Fabric) HasSeveralPaths() bool {
	return f.config.Reorders() || f.config.Routing.Algorithm == "ecmp"
}

// maxTableHosts bounds the exports that visit every pair of hosts.
const maxTableHosts = 1 << 13

// LaneTables returns the SL-to-VL tables under which an InfiniBand fabric, given the service levels of
// [Fabric.WriteServiceLevels], would use the same lanes. Not every scheme and routing has such.
func (f *Fabric) LaneTables() (*topology.LaneTables, error) {
	c, g := f.config, f.Topology()
	switch {
	case c.LaneTables != nil:
		return c.LaneTables, nil
	case c.OrdinaryLanes() > topology.DataLanes || c.LendsLanes():
		return nil, fmt.Errorf("the fabric has %d lanes, or lends them, and InfiniBand has %d fixed ones: lower queues.count, or change queues.scheme",
			c.OrdinaryLanes(), topology.DataLanes)
	case f.HasSeveralPaths():
		return nil, fmt.Errorf("SL-to-VL tables are made for one path between two hosts, and routing.algorithm=%s has several: set it to auto", c.Routing.Algorithm)
	case g.Hosts() > maxTableHosts:
		return nil, fmt.Errorf("SL-to-VL tables are made for up to %d hosts, not %d", maxTableHosts, g.Hosts())
	}
	tables, err := g.NewLaneTables()
	if err != nil {
		return nil, err
	}
	router, taken := f.Routing().NewRouter(nil), map[*[topology.ServiceLevels]uint8]uint16{}
	for pair := range g.Hosts() * g.Hosts() {
		src, dst := pair/g.Hosts(), pair%g.Hosts()
		course := f.queues.Start(src, dst)
		for node, in, steps := src, 0, 0; node != dst && (node == src || node >= g.Hosts()) && steps <= g.Switches(); steps++ {
			hop := router.Next(node, in, dst, &course)
			if hop.Port == topology.NoPort {
				break
			}
			row, level, lane := tables.At(node, in, hop.Port), course.ServiceLevel, uint8(f.queues.Lane(node, in, hop, dst, course))
			if taken[row]&(1<<level) != 0 && row[level] != lane {
				return nil, fmt.Errorf("no SL-to-VL table can give the lanes of queues.scheme=%s under %s routing, which differ at %s for one input, "+
					"output and service level: use a scheme such as voqsw or flow2sl, and routing.algorithm=updown", c.Queues.Scheme, c.Routing.Algorithm, g.Name(node))
			}
			row[level], taken[row] = lane, taken[row]|1<<level
			node, in = g.Peer(node, hop.Port)
		}
	}
	return tables, nil
}

// WriteServiceLevels writes that of each pair of hosts, as CSV.
func (f *Fabric) WriteServiceLevels(w io.Writer) error {
	hosts := f.Topology().Hosts()
	if hosts > maxTableHosts {
		return fmt.Errorf("service levels are listed for up to %d hosts, not %d", maxTableHosts, hosts)
	}
	out := bufio.NewWriter(w) // it keeps its first error
	fmt.Fprintln(out, "src_host,dst_host,service_level")
	for pair := range hosts * hosts {
		if src, dst := pair/hosts, pair%hosts; src != dst {
			fmt.Fprintf(out, "%d,%d,%d\n", src, dst, f.queues.Start(src, dst).ServiceLevel)
		}
	}
	return out.Flush()
}
