package vefsweep

import (
	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/study/launch"
	"github.com/vefkit/vefkit/cmd/internal/command"
)

// workCommand is the hidden subcommand by which the launchers start this program for some replays.
func workCommand() *cli.Command {
	return &cli.Command{
		Name: launch.WorkCommand, Hidden: true, Action: work,
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "first"}, // the number of an order
			&cli.IntFlag{Name: "threads"},
			&cli.BoolFlag{Name: "attached"}, // to a launch.Local
			// In a job array, --each is the number of orders for one task, and --end the number of all orders.
			&cli.IntFlag{Name: "each"},
			&cli.IntFlag{Name: "end"},
		},
	}
}

func work(c *cli.Context) error {
	dir, first, threads := c.Args().First(), c.Int("first"), c.Int("threads")
	if c.Bool("attached") {
		return launch.WorkAttached(c.Context, dir, first, threads, c.App.Reader, c.App.Writer)
	}
	err := launch.WorkInArray(c.Context, dir, first, c.Int("each"), c.Int("end"), threads, c.App.Writer)
	if err != nil {
		return command.Failed(err)
	}
	return c.Err()
}
