package veffabric

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/report"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/vef/support/picture"
)

// A format is one that vef-fabric export writes. what describes it in the help.
type format struct {
	name, what string
	write      func(f *netmodel.Fabric, w io.Writer) error
}

func formats() []format {
	return []format{
		{"ibsim", "the topology as ibnetdiscover prints it, for ibsim", func(f *netmodel.Fabric, w io.Writer) error {
			return f.Topology().WriteIBSim(w)
		}},
		{"lfts", "its forwarding tables, as opensm-lfts.dump", func(f *netmodel.Fabric, w io.Writer) error {
			if f.Topology().Switches() == 0 {
				return errors.New("the fabric has no switches, and so no forwarding tables: export edges instead")
			}
			return f.Routing().WriteTables(w)
		}},
		{"sl2vl", "its SL-to-VL tables, as opensm-sl2vl.dump", func(f *netmodel.Fabric, w io.Writer) error {
			tables, err := f.LaneTables()
			if err != nil {
				return err
			}
			return tables.Write(w)
		}},
		{"sl", "the service level of each pair of hosts, as CSV", (*netmodel.Fabric).WriteServiceLevels},
		{"dot", "the topology for Graphviz", func(f *netmodel.Fabric, w io.Writer) error {
			return f.Topology().WriteDOT(w)
		}},
		{"edges", "the topology as an edge list, to edit", func(f *netmodel.Fabric, w io.Writer) error {
			return f.Topology().WriteEdges(w)
		}},
	}
}

func describeFormats() (text string) {
	for _, f := range formats() {
		text += fmt.Sprintf("  %-6s %s\n", f.name, f.what)
	}
	return text
}

func export(c *cli.Context) error {
	name := strings.ToLower(strings.Join(append(c.Args().Slice(), strings.Fields(c.String("format"))...), " "))
	i := slices.IndexFunc(formats(), func(f format) bool { return f.name == name })
	if i < 0 {
		return fmt.Errorf("name one of these formats, not %q:\n%s", name, strings.TrimSuffix(describeFormats(), "\n"))
	}
	f, err := loadFabric(c)
	if err != nil {
		return err
	}
	if algorithm := f.Config().Routing.Algorithm; name == "lfts" && f.HasSeveralPaths() {
		command.Warn(c, fmt.Sprintf("a forwarding table holds one port for each destination, "+
			"so these are the usual routes, not those of %s routing", algorithm))
	}
	if _, needed := f.Routing().Layers(); name == "lfts" && needed > 1 && f.Config().Routing.Algorithm != "table" {
		command.Warn(c, "in a single lane these routes may deadlock, and forwarding tables have no layers: "+
			"set routing.algorithm=updown for routes that cannot")
	}
	if len(f.LinkHistories()) > 0 {
		command.Warn(c, "an export has no place for link events, so this is the fabric at the start of a run: "+
			"for one without a link, name that in topology.failed_links")
	}
	return save(c, f, name, cmp.Or(c.String("output"), "-"), func(w io.Writer) error {
		return formats()[i].write(f, w)
	})
}

func draw(c *cli.Context) error {
	output := c.String("output")
	kind := picture.Format(output)
	switch {
	case c.NArg() != 0 && c.NArg() != 2:
		return command.Usagef(c, "name the two hosts of a route to mark, or none")
	case output == "-":
		kind = "svg"
	case kind != "svg" && kind != "png":
		return command.Usagef(c, "name a picture that ends in .svg or .png, as in -o fabric.svg")
	}
	f, err := loadFabric(c)
	if err != nil {
		return err
	}
	title := f.Config().Topology.Kind
	if file := f.Config().Topology.Path; file != "" {
		title = filepath.Base(file)
	}
	var links [][2]int
	if c.NArg() == 2 {
		path, err := findPath(c, f)
		if err != nil {
			return err
		}
		if path.Fault != "" {
			command.Warn(c, path.Cause)
		}
		if s := path.ScaleUp; s != nil {
			title += fmt.Sprintf(", where %s reaches %s over the scale-up network", s.From, s.To)
		}
		for _, s := range path.Steps {
			links = append(links, [2]int{s.Node, s.NodePort})
		}
	}
	return save(c, f, kind, output, func(w io.Writer) error {
		return report.DrawFabric(w, kind, f, title, links)
	})
}

// save writes a file, unless it is one that the fabric was read from, and reports it under --json.
func save(c *cli.Context, f *netmodel.Fabric, kind, output string, write func(io.Writer) error) error {
	if output == "-" && c.Bool("json") {
		return command.Usagef(c, "--json needs standard output: name a file with -o")
	}
	t := f.Config().Topology
	inputs := []string{t.Path, t.Routes, t.SL2VL, c.String("fabric"), c.String("config")}
	if err := command.WriteFile(c, output, inputs, write); err != nil {
		return err
	}
	return command.Print(c, struct {
		Format string `json:"format"`
		Output string `json:"output"`
		netmodel.Description
	}{kind, output, f.Describe()}, "")
}
