package veffabric

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel"
)

func route(c *cli.Context) error {
	if c.NArg() != 2 {
		return command.Usagef(c, "name two hosts, as in: route 0 5")
	}
	f, err := loadFabric(c)
	if err != nil {
		return err
	}
	path, err := findPath(c, f)
	if err != nil {
		return err
	}
	var text strings.Builder
	if s := path.ScaleUp; s != nil {
		rest := "and does not enter the fabric"
		if len(path.Steps) > 0 {
			rest = "since the fabric has no route from " + s.From
		}
		fmt.Fprintf(&text, "%s to %s takes the scale-up network (%v, %v), %s\n", s.From, s.To, s.Rate, s.Latency, rest)
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fabric := f.Describe()
	heading := "port\tfrom\tto\tlane\trate\tdelay"
	if len(fabric.Regions) > 0 {
		heading += "\tregion"
	}
	if path.ScaleUp == nil || len(path.Steps) > 0 {
		fmt.Fprintln(table, heading)
	}
	for _, s := range path.Steps {
		fmt.Fprintf(table, "%d\t%s:%d\t%s:%d\t%d\t%v\t%v",
			s.Port, s.From, s.FromPort, s.To, s.ToPort, s.Lane, s.Rate, s.Delay)
		if s.Region != nil {
			fmt.Fprintf(table, "\t%d", *s.Region)
		} else if len(fabric.Regions) > 0 {
			fmt.Fprint(table, "\t-")
		}
		fmt.Fprintln(table)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if path.ServiceLevel > 0 || fabric.MappedShare != nil {
		fmt.Fprintf(&text, "service level %d\n", path.ServiceLevel)
	}
	if path.Varies {
		fmt.Fprintf(&text, "%s routing has other paths between these hosts too\n", fabric.Routing)
	}
	text.WriteString(eventsOnPath(fabric.LinkHistories, &path))
	if err := command.Print(c, path, text.String()); err != nil || path.Fault == "" {
		return err
	}
	return command.Failed(fmt.Errorf("the route does not arrive, since %s\n%s", path.Fault, path.Cause))
}

// findPath follows the route between the hosts that the two arguments name.
func findPath(c *cli.Context, f *netmodel.Fabric) (path netmodel.Path, err error) {
	g := f.Topology()
	var hosts [2]int
	for i, name := range c.Args().Slice() {
		hosts[i], err = strconv.Atoi(name)
		if err != nil {
			hosts[i] = g.Find(name)
		}
		if err != nil && hosts[i] < 0 && f.Config().Topology.Path != "" {
			if near, _ := g.Names().Host(name); near >= 0 {
				return path, fmt.Errorf("%q is not one host's name: write it as vef-fabric hosts lists it, as in %q",
					name, g.Name(near))
			}
		}
		if hosts[i] < 0 || hosts[i] >= g.Hosts() {
			return path, fmt.Errorf("the fabric has no host %q: give a number from 0 to %d, or a name such as %q",
				name, g.Hosts()-1, g.Name(0))
		}
	}
	if hosts[0] == hosts[1] {
		return path, fmt.Errorf("both ends are %s, whose own messages do not enter the fabric: name two hosts",
			g.Name(hosts[0]))
	}
	return f.Route(hosts[0], hosts[1]), nil
}
