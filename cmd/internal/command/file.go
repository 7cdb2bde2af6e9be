package command

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// partialPrefix starts the name of every file and folder that vefkit is still writing.
const partialPrefix = ".vefkit-partial-"

var hiddenFolder = regexp.MustCompile(regexp.QuoteMeta(partialPrefix) + `\w+[/\\]`)

// WriteFile gives write standard output if path is -, and otherwise a file that gets that
// name once it is complete. It must not be one of the inputs.
func WriteFile(c *cli.Context, path string, inputs []string, write func(io.Writer) error) error {
	if path == "-" {
		return write(c.App.Writer)
	}
	if err := CheckFile(path, inputs); err != nil {
		return err
	}
	writeTo := func(name string, flags int) error {
		file, err := os.OpenFile(name, os.O_WRONLY|flags, 0o666)
		if err != nil {
			return err
		}
		return cmp.Or(write(file), file.Close(), c.Err())
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a pipe or a device
		return writeTo(path, 0)
	}
	target, _ := filepath.EvalSymlinks(path) // it need not exist
	target = cmp.Or(target, path)
	partial := filepath.Join(filepath.Dir(target), partialPrefix+rand.Text())
	defer os.Remove(partial)
	if err := writeTo(partial, os.O_CREATE|os.O_EXCL); err != nil {
		if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == partial {
			e.Path = path
		}
		return err
	}
	return os.Rename(partial, target)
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

// PictureFormat returns the format that a picture's name asks for, such as "png".
func PictureFormat(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}
