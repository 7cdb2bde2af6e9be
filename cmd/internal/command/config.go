package command

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/provenance"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// ConfigFlags returns the flags that Config reads.
func ConfigFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "fabric", Value: config.DefaultPreset,
			Usage: "start from `PRESET|FILE`: " + strings.Join(config.Presets(), ", ") + ", or a TOML file",
		},
		&cli.StringFlag{Name: "config", Usage: "apply a TOML `FILE`, such as a run's config.toml with its jobs"},
		&cli.StringSliceFlag{Name: "set", Usage: "override one `KEY=VALUE`"},
	}
}

// ConfigChoices returns what completion offers after the flags of [ConfigFlags].
func ConfigChoices() Choices {
	var assignments []string
	for _, key := range config.Keys() {
		for _, word := range append(key.Words, "") {
			assignments = append(assignments, key.Name+"="+word)
		}
	}
	return Choices{"--fabric": config.Presets(), "--set": assignments}
}

// Config builds the configuration from --fabric, --config and --set, in that order. If it comes from a saved run, the
// fabric's files and the jobs' maps are found where they are now, and those that have changed get a warning.
func Config(c *cli.Context) (config.Config, error) {
	cfg, _, err := ConfigWithInputs(c)
	return cfg, err
}

// ConfigWithInputs is [Config] for a command that also reads the jobs' traces, which it finds and checks by the Inputs.
func ConfigWithInputs(c *cli.Context) (config.Config, *provenance.Inputs, error) {
	saved := new(provenance.Inputs)
	cfg, err := configFromFiles(c, saved)
	if err != nil {
		return cfg, nil, err
	}
	entries, err := Assignments(c, "set", "link.rate=400Gbps")
	if err != nil {
		return cfg, nil, err
	}
	if err := cfg.Apply(entries...); err != nil {
		return cfg, nil, fmt.Errorf("--set: %w", err)
	}
	for _, e := range entries {
		saved.Forget(e.Value)
	}
	Warn(c, saved.CheckFiles(cfg)...)
	return cfg, saved, nil
}

// configFromFiles applies --fabric and --config, and adds to saved the inputs of the runs that they belong to.
func configFromFiles(c *cli.Context, saved *provenance.Inputs) (config.Config, error) {
	fabric := c.String("fabric")
	cfg, err := config.Fabric(provenance.ConfigPath(fabric))
	if err != nil {
		return cfg, fmt.Errorf("--fabric %w", err)
	}
	var paths []string
	if !config.IsPreset(fabric) {
		paths = append(paths, fabric)
	}
	if path := c.String("config"); c.IsSet("config") {
		before := cfg
		if err := cfg.Load(provenance.ConfigPath(path)); err != nil {
			return cfg, err
		}
		if c.IsSet("fabric") && !reflect.DeepEqual(before, cfg) {
			if alone, err := config.Fabric(path); err == nil && reflect.DeepEqual(alone, cfg) {
				Warn(c, fmt.Sprintf("--fabric %s has no effect beside %s: change a saved run with --set", fabric, path))
			}
		}
		paths = append(paths, path)
	}
	for _, path := range paths {
		if err := saved.Add(path); err != nil {
			Warn(c, err.Error())
		}
	}
	saved.FindFiles(&cfg)
	if c.IsSet("config") {
		cfg = netmodel.Unresolve(cfg)
	}
	return cfg, nil
}

// Assignments returns an entry for each KEY=VALUE of a repeated flag. An error about the form shows example.
func Assignments(c *cli.Context, flag, example string) (entries []tomlfile.Entry, _ error) {
	for _, assignment := range c.StringSlice(flag) {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, Usagef(c, "--%s %s lacks a value: write KEY=VALUE, as in %s", flag, assignment, example)
		}
		entries = append(entries, tomlfile.Entry{Key: key, Value: value})
	}
	return entries, nil
}

// MaxThreads bounds --threads.
const MaxThreads = 1024

// Count returns the whole number from 1 to most that a flag has, or 0 if it is not given.
func Count(c *cli.Context, flag string, most int) (int, error) {
	n, err := strconv.Atoi(c.String(flag))
	if c.String(flag) == "" && !c.IsSet(flag) || err == nil && n >= 1 && n <= most {
		return n, nil
	}
	return 0, Usagef(c, "--%s is %q, but must be a whole number from 1 to %d", flag, c.String(flag), most)
}
