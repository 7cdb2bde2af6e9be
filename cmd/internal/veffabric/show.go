package veffabric

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/pelletier/go-toml/v2"
	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A preset is a row of what vef-fabric presets prints.
type preset struct {
	Name         string    `json:"name"`
	Rate         unit.Rate `json:"rate_bps"`
	MTU          unit.Size `json:"mtu_bytes"`
	Architecture string    `json:"switch_architecture"`
	FlowControl  string    `json:"flow_control"`
	Routing      string    `json:"routing"`
	RateControl  string    `json:"rate_control"`
}

func presets(c *cli.Context) error {
	if c.Args().Present() {
		return command.Usagef(c, "presets takes no argument: "+
			"for all the settings of one, run vef-fabric show --fabric %s", c.Args().First())
	}
	var (
		list []preset
		text strings.Builder
	)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "preset\tlinks\tmtu\tswitches\tflow control\trouting\trate control")
	for _, name := range config.Presets() {
		cfg, err := config.Preset(name)
		if err != nil {
			return err
		}
		f, err := netmodel.NewFabric(cfg, 1)
		if err != nil {
			return err
		}
		r := f.Config()
		p := preset{
			name, r.Link.Rate, r.Packet.MTU, r.Switch.Architecture, r.Flow.Control, r.Routing.Algorithm,
			r.Rate.Control,
		}
		list = append(list, p)
		fmt.Fprintf(table, "%s\t%v\t%v\t%s\t%s\t%s\t%s\n",
			p.Name, p.Rate, p.MTU, p.Architecture, p.FlowControl, p.Routing, p.RateControl)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return command.Print(c, map[string]any{"presets": list, "default": config.DefaultPreset}, text.String())
}

func show(c *cli.Context) error {
	f, err := loadFabricWithoutArguments(c)
	if err != nil {
		return err
	}
	cfg := f.Config()
	if err := cfg.MakePathsAbsolute(); err != nil {
		return err
	}
	settings, err := cfg.TOML()
	if err != nil {
		return err
	}
	diameter, err := command.Await(c, "finding the diameter", func() (int, error) {
		return f.Topology().Diameter(), nil
	})
	if err != nil {
		return err
	}
	shown := struct {
		netmodel.Description
		Diameter int            `json:"diameter"`
		Settings map[string]any `json:"settings"`
	}{Description: f.Describe(), Diameter: diameter}
	if err := toml.Unmarshal(settings, &shown.Settings); err != nil {
		return err
	}
	text := lines{prefix: "# "}
	text.add("topology", "%s", shown.Kind)
	text.add("hosts", "%d", shown.Hosts)
	if shown.Servers != nil {
		text.add("servers", "%v", shown.Servers)
	}
	text.add("switches", "%d", shown.Switches)
	if shown.FailedLinks > 0 {
		text.add("links", "%d of %s, of which %d failed", shown.Links, shown.Rates(), shown.FailedLinks)
	} else {
		text.add("links", "%d of %s", shown.Links, shown.Rates())
	}
	text.addLinkEvents(f)
	text.add("cabling", "%s", shown.Cabling())
	text.add("diameter", "%d, in links between switches", shown.Diameter)
	for i, line := range shown.RegionLines() {
		text.add(first(i, "regions"), "%s", line)
	}
	text.addLanes(&shown.Description)
	if shown.QoS != nil {
		text.addQoS(shown.QoS)
	}
	return command.Print(c, shown, text.String()+"\n"+string(settings))
}

// lines is a report with a label on each line.
type lines struct {
	strings.Builder
	prefix string
}

func (l *lines) add(label, format string, args ...any) {
	fmt.Fprintf(l, "%s%-13s %s\n", l.prefix, label, fmt.Sprintf(format, args...))
}

func (l *lines) addLanes(d *netmodel.Description) {
	l.add("routing", "%s", d.Routing)
	l.add("lanes", "%d, by the scheme %s", d.Lanes, d.Scheme)
	if d.MappedShare != nil {
		l.add(d.Scheme, "%s", d.Mapping())
	}
}
