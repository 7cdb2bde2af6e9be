package veffabric

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/calibrate"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/vef/support/picture"
)

func calibrateCommand() *cli.Command {
	return &cli.Command{
		Name:      "calibrate",
		Usage:     "fit the hosts' costs to a cluster's MPI benchmarks",
		UsageText: "vef-fabric calibrate FILE[@NODESxRANKS]... -o FABRIC.toml [options]",
		Description: `A file is the output of OSU, Intel MPI Benchmarks or HPC Challenge, as it is. RANKS is
for each node, and the default is 2x1. A ping-pong between two nodes is enough; bandwidth,
message rate and collectives refine it. Start from the preset that is like your fabric, and set
link.rate and host.mpi. Costs that you set are not fitted.

Examples:
  vef-fabric calibrate latency.txt -o cluster.toml
  vef-fabric calibrate latency.txt bw.txt allreduce.txt@2x64 --check alltoall.txt@8x64 \
    --fabric roce --set link.rate=200Gbps --set host.mpi=mpich -o cluster.toml
  vef-fabric calibrate --check bcast.txt@16x64 --fabric cluster.toml --plot bcast.png`,
		Flags: append(command.ConfigFlags(),
			&cli.StringFlag{
				Name: "output", Aliases: []string{"o"}, Usage: "write the fabric to `FILE`",
				Action: command.CheckFileName,
			},
			&cli.StringSliceFlag{Name: "check", Usage: "predict `FILE[@NODESxRANKS]`, and do not fit to it"},
			&cli.StringFlag{
				Name: "plot", Usage: "draw measured against predicted in `FILE`, which ends in .png, .svg or .pdf",
				DefaultText: "the output's name with .png",
			},
			&cli.BoolFlag{Name: "all", Usage: "replay every size, however long that takes", DisableDefaultText: true},
			command.JSONFlag("the costs and the comparison")),
		Action: runCalibration,
	}
}

func runCalibration(c *cli.Context) error {
	output, plot, err := calibrationOutputs(c)
	if err != nil {
		return err
	}
	opts, inputs, err := calibrationOptions(c)
	if err != nil {
		return err
	}
	for _, path := range []string{output, plot} {
		if path != "" {
			err = cmp.Or(err, command.CheckFile(path, inputs))
		}
	}
	if err != nil {
		return err
	}
	progress := command.NewProgress(c.App.ErrWriter)
	opts.Progress = progress.Update
	result, err := calibrate.Run(c.Context, opts)
	progress.Clear()
	if err != nil {
		return err
	}
	command.Warn(c, result.Warnings...)
	return writeCalibration(c, result, output, plot)
}

// calibrationOutputs returns the paths of the fabric file and the plot to write. Either may be "".
func calibrationOutputs(c *cli.Context) (output, plot string, _ error) {
	output, plot = c.String("output"), c.String("plot")
	switch fits := c.Args().Present(); {
	case !fits && !c.IsSet("check"):
		return "", "", command.Usagef(c, "name a benchmark's output, "+
			"as in vef-fabric calibrate latency.txt -o cluster.toml")
	case fits && (output == "" || output == "-"):
		return "", "", command.Usagef(c, "name the fabric file to write, as in -o cluster.toml, "+
			"or give each file with --check to fit nothing")
	case !fits && output != "":
		return "", "", command.Usagef(c, "nothing is fitted, so there is no fabric for -o: "+
			"give a file without --check, or leave out -o")
	case plot == "" && fits:
		plot = strings.TrimSuffix(output, filepath.Ext(output)) + ".png"
	}
	if plot != "" && (picture.Format(plot) == "" || filepath.Clean(plot) == filepath.Clean(output)) {
		return "", "", command.Usagef(c, "name a fabric file that ends in .toml, "+
			"and a plot that ends in .png, .svg or .pdf")
	}
	return output, plot, nil
}

// calibrationOptions reads the starting fabric and the benchmarks' files. inputs lists the files read, which no output
// may replace.
func calibrationOptions(c *cli.Context) (opts calibrate.Options, inputs []string, err error) {
	opts.AllSizes = c.Bool("all")
	opts.Start, err = command.Config(c)
	if err != nil {
		return opts, nil, err
	}
	for _, assignment := range c.StringSlice("set") {
		key, _, _ := strings.Cut(assignment, "=")
		opts.Held = append(opts.Held, strings.ToLower(strings.TrimSpace(key)))
	}
	t := opts.Start.Topology
	inputs = []string{t.Path, t.Routes, t.SL2VL, c.String("fabric"), c.String("config")}
	for i, argument := range slices.Concat(c.Args().Slice(), c.StringSlice("check")) {
		found, warnings, err := calibrate.Read(argument)
		if err != nil {
			return opts, nil, err
		}
		command.Warn(c, warnings...)
		for _, m := range found {
			m.CheckOnly = i >= c.NArg()
			opts.Measurements, inputs = append(opts.Measurements, m), append(inputs, m.File)
		}
	}
	return opts, inputs, nil
}

func writeCalibration(c *cli.Context, result *calibrate.Result, output, plot string) error {
	text := result.String()
	if output != "" {
		fabric, err := result.FabricFile()
		if err != nil {
			return err
		}
		write := func(w io.Writer) error { _, err := w.Write(fabric); return err }
		if err := command.WriteFile(c, output, nil, write); err != nil {
			return err
		}
		text += fmt.Sprintf("%-13s %s\n", "fabric in", output)
	}
	if plot != "" {
		draw := func(w io.Writer) error { return result.Plot(w, picture.Format(plot)) }
		if err := command.WriteFile(c, plot, nil, draw); err != nil {
			return err
		}
		text += fmt.Sprintf("%-13s %s\n", "plot in", plot)
	}
	return command.Print(c, struct {
		*calibrate.Result
		Output string `json:"output,omitempty"`
		Plot   string `json:"plot,omitempty"`
	}{result, output, plot}, text)
}
