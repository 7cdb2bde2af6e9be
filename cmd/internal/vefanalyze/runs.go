package vefanalyze

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// show runs an analysis under [command.Await], and prints its result.
func show[T fmt.Stringer](c *cli.Context, work func() (T, error)) error {
	result, err := command.Await(c, "reading the tables", work)
	if err != nil {
		return err
	}
	return command.Print(c, result, result.String())
}

func summary(c *cli.Context) error {
	run, err := openOne(c)
	warmup, badWarmup := parsed(c, "warmup", unit.ParseTime)
	if err := cmp.Or(err, badWarmup); err != nil {
		return err
	}
	return show(c, func() (*analysis.Statistics, error) { return run.Statistics(c.Context, warmup) })
}

func explain(c *cli.Context) error {
	top, err := strconv.Atoi(c.String("top"))
	if !strings.EqualFold(c.String("top"), "all") && (err != nil || top < 1) {
		return command.Usagef(c, "--top is %q, but must be a whole number from 1, or all", c.String("top"))
	}
	run, err := openOne(c)
	warmup, badWarmup := parsed(c, "warmup", unit.ParseTime)
	if err := cmp.Or(err, badWarmup); err != nil {
		return err
	}
	return show(c, func() (*analysis.Explanation, error) { return run.Explain(c.Context, warmup, top) })
}

func compare(c *cli.Context) error {
	runs, warmup, err := openAll(c, c.Args().Slice(), 2)
	if err != nil {
		return err
	}
	return show(c, func() (*analysis.Comparison, error) { return analysis.Compare(c.Context, warmup, runs...) })
}
