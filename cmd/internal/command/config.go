package command

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/netmodel/config"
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

// Config builds the configuration from --fabric, --config and --set, in that order.
func Config(c *cli.Context) (config.Config, error) {
	fabric := c.String("fabric")
	cfg, err := config.Preset(fabric)
	if err != nil {
		cfg, err = overDefault(fabric)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("--fabric %s is neither a file nor a preset: the presets are %s", fabric, strings.Join(config.Presets(), ", "))
	}
	if err != nil && c.IsSet("fabric") && !strings.EqualFold(filepath.Ext(fabric), ".toml") && strings.Contains(err.Error(), "toml:") {
		err = fmt.Errorf("%w; if it is a topology's file, use --set topology.path=%s", err, fabric)
	}
	if err != nil {
		return cfg, err
	}
	if path := c.String("config"); c.IsSet("config") {
		before := cfg
		if err := cfg.Load(path); err != nil {
			return cfg, err
		}
		if c.IsSet("fabric") && !reflect.DeepEqual(before, cfg) {
			if alone, err := overDefault(path); err == nil && reflect.DeepEqual(alone, cfg) {
				Warn(c, fmt.Sprintf("--fabric %s has no effect beside %s: change a saved run with --set", fabric, path))
			}
		}
		cfg.Unresolve()
	}
	byKey := func(a, b string) int {
		return config.KeyOrder(strings.Split(a, "=")[0], strings.Split(b, "=")[0])
	}
	for _, assignment := range slices.SortedStableFunc(slices.Values(c.StringSlice("set")), byKey) {
		key, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return cfg, Usagef(c, "--set %s lacks a value: write KEY=VALUE, as in link.rate=400Gbps", assignment)
		}
		if err := cfg.Set(key, value); err != nil {
			return cfg, fmt.Errorf("--set: %w", err)
		}
	}
	return cfg, nil
}

// overDefault loads a file on top of the default preset.
func overDefault(path string) (config.Config, error) {
	cfg, err := config.Preset(config.DefaultPreset)
	if err == nil {
		err = cfg.Load(path)
	}
	return cfg, err
}
