package vefanalyze

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/study"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// parsed returns a flag's value, or the zero value if it has none.
func parsed[T any](c *cli.Context, flag string, parse func(string) (T, error)) (value T, err error) {
	if text := c.String(flag); text != "" || c.IsSet(flag) {
		value, err = parse(text)
		if err != nil {
			return value, command.Usagef(c, "--%s is %q, but %v", flag, text, err)
		}
	}
	return value, nil
}

func openOne(c *cli.Context) (*analysis.Run, error) {
	dir, err := command.OnlyArgument(c, "run folder")
	if err != nil {
		return nil, err
	}
	if err := refuseStudies(c, dir); err != nil {
		return nil, err
	}
	return analysis.Open(dir)
}

// refuseStudies returns an error if any of the folders is a study's.
func refuseStudies(c *cli.Context, dirs ...string) error {
	i := slices.IndexFunc(dirs, study.IsFolder)
	if i < 0 {
		return nil
	}
	return command.Usagef(c, "%s is a study: name its runs instead, which are in %s, or give it alone to report",
		dirs[i], filepath.Join(dirs[i], "runs"))
}

// openAll opens the run folders, of which there must be at least least, under their labels, and reads --warmup.
func openAll(c *cli.Context, dirs []string, least int) (runs []*analysis.Run, warmup unit.Time, err error) {
	if err := refuseStudies(c, dirs...); err != nil {
		return nil, 0, err
	}
	if len(dirs) < least {
		return nil, 0, command.Usagef(c, "name %d or more run folders", least)
	}
	names, err := labels(c, dirs)
	if err != nil {
		return nil, 0, err
	}
	for i, dir := range dirs {
		run, err := analysis.Open(dir)
		if err != nil {
			return nil, 0, err
		}
		runs = append(runs, run.WithLabel(names[i]))
	}
	warmup, err = parsed(c, "warmup", unit.ParseTime)
	return runs, warmup, err
}

// timeWindow reads --from and --until. Each is 0 if it is not given.
func timeWindow(c *cli.Context) (from, until unit.Time, _ error) {
	from, badFrom := parsed(c, "from", unit.ParseTime)
	until, badUntil := parsed(c, "until", unit.ParseTime)
	if err := cmp.Or(badFrom, badUntil); err != nil {
		return 0, 0, err
	}
	if c.IsSet("until") && until <= from {
		return 0, 0, command.Usagef(c, "--until is %q, but must be later than the start, which is %v",
			c.String("until"), from)
	}
	return from, until, nil
}
