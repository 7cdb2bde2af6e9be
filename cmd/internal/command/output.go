package command

import (
	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/vef"
)

// OutputFlags returns the flags of a command that writes a trace, which [CheckOutput] and [WriteTrace] read. report
// names what --json prints.
func OutputFlags(report string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name: "output", Aliases: []string{"o"}, Action: CheckFileName,
			Usage: "write to `FILE`, compressed if it ends in .zst, .gz or .xz; - is standard output",
		},
		&cli.BoolFlag{
			Name: "plain", Usage: "write nothing but VEF3, without the annotations for labels and agents",
			DisableDefaultText: true,
		},
		JSONFlag(report),
	}
}

// CheckOutput checks the flag -o, so that a mistake shows before work that may take minutes.
func CheckOutput(c *cli.Context) error {
	switch output := c.String("output"); {
	case output == "":
		return Usagef(c, "name the output, as in -o trace.vef.zst")
	case output == "-" && c.Bool("json"):
		return Usagef(c, "--json and -o - both need standard output: write the trace to a file")
	}
	return checkPlace(c.String("output"), "trace.vef.zst")
}

// WriteTrace writes a trace where -o says, unless that is one of the files it was made from.
func WriteTrace(c *cli.Context, trace *vef.Writer, inputs []string) error {
	if c.Bool("plain") {
		trace.OmitAnnotations()
	}
	output := c.String("output")
	if output == "-" {
		return trace.Encode(c.Context, c.App.Writer)
	}
	if err := checkNotInput(output, inputs); err != nil {
		return err
	}
	return trace.Save(c.Context, output)
}
