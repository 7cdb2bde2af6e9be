// Package veffabric is the command vef-fabric, as a function that its main and the tests call.
package veffabric

import (
	"context"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// Run is a [command.Func] for vef-fabric.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return command.Run(ctx, newApp(), args, stdin, stdout, stderr)
}

func completions() command.Choices {
	choices := command.ConfigChoices()
	for _, f := range formats() {
		choices["export"] = append(choices["export"], f.name)
	}
	choices["--format"] = choices["export"]
	return choices
}

func newApp() *cli.App {
	const commands = "presets, show, hosts, check, route, calibrate, export or draw"
	return &cli.App{
		Name:      "vef-fabric",
		Usage:     "show, check, calibrate, export and draw fabrics",
		UsageText: "vef-fabric COMMAND [options]",
		Description: `A fabric is given as to vef-replay: --fabric, --config and --set, in that order.

Examples:
  vef-fabric show --set topology.kind=dragonfly --hosts 1000
  vef-fabric hosts --set topology.path=ibnetdiscover.txt
  vef-fabric check --set topology.path=ibnetdiscover.txt --set topology.routes=opensm-lfts.dump
  vef-fabric route 0 15 --set topology.kind=torus --set topology.dimensions=4x4
  vef-fabric calibrate osu_latency.txt --set link.rate=200Gbps -o cluster.toml
  vef-fabric draw --config run/config.toml -o fabric.svg`,
		Metadata: command.CompletionMetadata(completions),
		Commands: []*cli.Command{{
			Name:        "presets",
			Usage:       "list the built-in fabrics",
			UsageText:   "vef-fabric presets [options]",
			Description: "Example:\n  vef-fabric presets",
			Flags:       []cli.Flag{command.JSONFlag("the list")},
			Action:      presets,
		}, {
			Name:      "show",
			Usage:     "print a fabric's sizes and its resolved settings",
			UsageText: "vef-fabric show [options]",
			Description: `The output is a TOML file that --config reads. The diameter counts the links
between switches.

Examples:
  vef-fabric show --fabric roce --hosts 128 > fabric.toml
  vef-fabric show --set topology.path=ibnetdiscover.txt --json`,
			Flags:  fabricFlags(command.JSONFlag("the sizes and settings")),
			Action: show,
		}, {
			Name:      "hosts",
			Usage:     "list the hosts, with their numbers, names and switches",
			UsageText: "vef-fabric hosts [options]",
			Description: `job.N.hosts and job.N.map take the numbers and the names. A host with several
cables has a line for each. The port is that of the switch.

Examples:
  vef-fabric hosts --set topology.path=ibnetdiscover.txt
  vef-fabric hosts --set topology.kind=dragonfly --hosts 72 --json`,
			Flags:  fabricFlags(command.JSONFlag("the list")),
			Action: listHosts,
		}, {
			Name:      "check",
			Usage:     "follow the routes: reachability, loops, deadlock and balance",
			UsageText: "vef-fabric check [options]",
			Description: `It exits with 1 if a route does not arrive, or if a lossless fabric can deadlock.

Examples:
  vef-fabric check --set topology.path=ibnetdiscover.txt --set topology.routes=opensm-lfts.dump
  vef-fabric check --set topology.kind=torus --set topology.dimensions=8x8 --set routing.layers=1`,
			Flags: fabricFlags(command.JSONFlag("the findings"),
				&cli.BoolFlag{
					Name: "all", Usage: "follow every route of a large fabric, not a sample",
					DisableDefaultText: true,
				}),
			Action: check,
		}, {
			Name:      "route",
			Usage:     "print the path between two hosts, with its lanes",
			UsageText: "vef-fabric route SRC DST [options]",
			Description: `A host is given by its number or its name.

Examples:
  vef-fabric route 0 71 --set topology.kind=dragonfly --hosts 72
  vef-fabric route node001 node117 --set topology.path=ibnetdiscover.txt`,
			Flags:  fabricFlags(command.JSONFlag("the path")),
			Action: route,
		}, calibrateCommand(), {
			Name:      "export",
			Usage:     "write a fabric or its tables for other tools",
			UsageText: "vef-fabric export FORMAT [-o FILE] [options]",
			Description: "Formats:\n" + describeFormats() + `
Examples:
  vef-fabric export ibsim --hosts 128 -o fabric.net
  vef-fabric export sl2vl --hosts 128 --set queues.scheme=voqsw`,
			Flags: fabricFlags(command.JSONFlag("what was written"),
				&cli.StringFlag{Name: "format", Usage: "the `FORMAT`, instead of the argument"},
				&cli.StringFlag{
					Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`", Action: command.CheckFileName,
					DefaultText: "standard output",
				}),
			Action: export,
		}, {
			Name:      "draw",
			Usage:     "draw a fabric, and a route through it",
			UsageText: "vef-fabric draw [SRC DST] -o FILE [options]",
			Description: `Examples:
  vef-fabric draw --set topology.kind=slim-fly --set topology.q=5 -o slim-fly.svg
  vef-fabric draw 0 15 --set topology.radix=4 --set topology.random_failures=3 -o route.png`,
			Flags: fabricFlags(command.JSONFlag("what was written"),
				&cli.StringFlag{
					Name: "output", Aliases: []string{"o"},
					Usage: "write to `FILE`, which ends in .svg or .png; - is SVG on standard output",
				}),
			Action: draw,
		}},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return command.Usagef(c, "%q is not a command: use %s", c.Args().First(), commands)
			}
			return command.Usagef(c, "name a command: %s", commands)
		},
	}
}

// fabricFlags returns the flags that loadFabric reads, followed by more.
func fabricFlags(more ...cli.Flag) []cli.Flag {
	hosts := &cli.StringFlag{
		Name: "hosts", Value: "16", DefaultText: "16",
		Usage: "let a topology whose sizes are open hold at least `N` hosts",
	}
	return append(append(command.ConfigFlags(), hosts), more...)
}

// loadFabric builds the fabric that the flags describe, and prints its warnings.
func loadFabric(c *cli.Context) (*netmodel.Fabric, error) {
	hosts, err := command.Count(c, "hosts", topology.MaxHosts)
	if err != nil {
		return nil, err
	}
	cfg, err := command.Config(c)
	if err != nil {
		return nil, err
	}
	f, err := command.Await(c, "building the fabric", func() (*netmodel.Fabric, error) {
		return netmodel.NewFabric(cfg, hosts)
	})
	if err != nil {
		return nil, err
	}
	if has := f.Topology().Hosts(); c.IsSet("hosts") && has < hosts {
		return nil, command.Usagef(c, "--hosts is %d, but the topology's own sizes give %d: leave out one or the other",
			hosts, has)
	}
	command.Warn(c, f.Warnings()...)
	return f, nil
}

// loadFabricWithoutArguments is loadFabric for a command that takes no argument.
func loadFabricWithoutArguments(c *cli.Context) (*netmodel.Fabric, error) {
	if c.Args().Present() {
		return nil, command.Usagef(c, "%q is not an option: give a preset or a TOML file with --fabric, "+
			"and a topology's file with --set topology.path=FILE", c.Args().First())
	}
	return loadFabric(c)
}
