package command

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

// stagingFolder matches the part of a path that names a staging folder, which error messages leave out.
var stagingFolder = regexp.MustCompile(regexp.QuoteMeta(atomicfile.PartialPrefix) + `\w+[/\\]`)

// WriteFile gives write standard output if path is -, and otherwise a file that gets that
// name once it is complete. It must not be one of the inputs.
func WriteFile(c *cli.Context, path string, inputs []string, write func(io.Writer) error) error {
	if path == "-" {
		return write(c.App.Writer)
	}
	if err := CheckFile(path, inputs); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error { return cmp.Or(write(w), c.Err()) })
}

// CheckFile finds what it can about a file to write, before work that may take long.
func CheckFile(path string, inputs []string) error {
	return cmp.Or(checkPlace(path, "FILE"), checkNotInput(path, inputs))
}

// checkPlace refuses a folder, for which it suggests the example within it, and a folder that is missing.
func checkPlace(output, example string) error {
	isDir := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	switch {
	case output != "-" && isDir(output):
		return fmt.Errorf("-o %s is a folder: name a file, as in -o %s", output, filepath.Join(output, example))
	case !isDir(filepath.Dir(output)):
		return fmt.Errorf("-o %s: there is no folder %s: create it first", output, filepath.Dir(output))
	}
	return nil
}

func checkNotInput(output string, inputs []string) error {
	written, err := os.Stat(output)
	if err == nil && slices.ContainsFunc(inputs, func(file string) bool {
		read, err := os.Stat(file)
		return err == nil && os.SameFile(read, written)
	}) {
		return fmt.Errorf("the output %s is one of the input's files: name a new one", output)
	}
	return nil
}
