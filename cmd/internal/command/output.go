package command

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/vef"
)

// OutputFlags returns the flags that CheckOutput and WriteTrace read.
func OutputFlags(report string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`, compressed if it ends in .zst or .gz; - is standard output"},
		&cli.BoolFlag{Name: "plain", Usage: "write nothing but VEF3, without the annotations for labels and agents", DisableDefaultText: true},
		JSONFlag(report),
	}
}

// CheckOutput finds what it can before work that may take minutes.
func CheckOutput(c *cli.Context) error {
	isDir := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	switch output := c.String("output"); {
	case output == "":
		return Usagef(c, "name the output, as in -o trace.vef.zst")
	case output == "-" && c.Bool("json"):
		return Usagef(c, "--json and -o - both need standard output: write the trace to a file")
	case output != "-" && isDir(output):
		return fmt.Errorf("-o %s is a folder: name a file, as in -o %s", output, filepath.Join(output, "trace.vef.zst"))
	case !isDir(filepath.Dir(output)):
		return fmt.Errorf("-o %s: there is no folder %s: create it first", output, filepath.Dir(output))
	}
	return nil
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
	if slices.ContainsFunc(inputs, func(file string) bool { return sameFile(file, output) }) {
		return fmt.Errorf("-o %s is one of the input's files: name a new one", output)
	}
	return trace.Save(c.Context, output)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
