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
	"github.com/vefkit/vefkit/vef/support/textfile"
)

// stagingFolder matches the part of a path that names a staging folder, which error messages leave out.
var stagingFolder = regexp.MustCompile(regexp.QuoteMeta(atomicfile.PartialPrefix) + `\w+[/\\]`)

// WriteFile calls write with standard output if path is "-", and otherwise with a file that gets that name once it is
// complete and synced, compressed as the name says. It refuses a path that is one of the inputs, and leaves no file if
// the command is interrupted.
func WriteFile(c *cli.Context, path string, inputs []string, write func(io.Writer) error) error {
	if path == "-" {
		return write(c.App.Writer)
	}
	if err := CheckFile(path, inputs); err != nil {
		return err
	}
	return textfile.Write(path, func(w io.Writer) error { return cmp.Or(write(w), c.Err()) })
}

// FolderFlag returns the flag -o of a command that writes a folder.
func FolderFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: usage, Action: checkFolderName}
}

// checkFolderName refuses to make a folder whose name promises an archive or a compressed file.
func checkFolderName(c *cli.Context, dir string) error {
	if suffix := textfile.PackedSuffix(filepath.Clean(dir)); suffix != "" && !isDir(dir) {
		return Usagef(c, "-o %s ends in %s, but names a folder, which is not packed: leave that out", dir, suffix)
	}
	return nil
}

// CheckFileName is the Action of a flag that names a file for [WriteFile] or [WriteTrace]. Before any work is done,
// it refuses a name that promises an archive, or a compression that they do not make.
func CheckFileName(c *cli.Context, path string) error {
	if err := textfile.CheckName(path); err != nil {
		return Usagef(c, "%v", err)
	}
	return nil
}

// nameStandardOutput turns an -o that is the command's standard output, such as /dev/stdout, into "-". The command then
// writes through the descriptor that it was given, and keeps its summary out of the output. A device such as /dev/null
// is left alone, since sharing it does no harm.
func nameStandardOutput(c *cli.Context) error {
	stdout, isFile := c.App.Writer.(*os.File)
	named, err := os.Stat(c.String("output"))
	if !isFile || err != nil || named.Mode()&os.ModeDevice != 0 {
		return nil
	}
	if open, err := stdout.Stat(); err == nil && os.SameFile(named, open) {
		return c.Set("output", "-")
	}
	return nil
}

// CheckFile refuses an output path that is a folder, lies in a missing folder, or is one of the inputs. A command calls
// it before work that may take long.
func CheckFile(path string, inputs []string) error {
	return cmp.Or(checkPlace(path, "FILE"), checkNotInput(path, inputs))
}

// checkPlace refuses an output that is a folder, or whose folder is missing. example is a file name to suggest.
func checkPlace(output, example string) error {
	switch {
	case output != "-" && isDir(output):
		return fmt.Errorf("-o %s is a folder: name a file, as in -o %s", output, filepath.Join(output, example))
	case !isDir(filepath.Dir(output)):
		return fmt.Errorf("-o %s: there is no folder %s: create it first", output, filepath.Dir(output))
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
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
