package clitest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// builtin runs one of the utilities that scripts have. A failure ends the test.
func (s Shell) builtin(name string, args []string, stdin io.Reader, stdout io.Writer) {
	s.Helper()
	switch {
	case name == "cat" && len(args) == 0:
		_, err := io.Copy(stdout, stdin)
		s.check(err)
	case name == "cat" && len(args) == 1:
		fmt.Fprint(stdout, s.contents(args[0])[""])
	case name == "cmp" && len(args) == 2: // of two files or two folders
		diff := cmp.Diff(s.contents(args[0]), s.contents(args[1]))
		if diff != "" {
			s.Fatalf("-%s +%s:\n%s", args[0], args[1], diff)
		}
	case name == "cp" && len(args) == 2: // of a file or a folder, to its new name
		for path, text := range s.contents(args[0]) {
			target := filepath.Join(args[1], path)
			s.check(os.MkdirAll(filepath.Dir(target), 0o777))
			s.check(os.WriteFile(target, []byte(text), 0o666))
		}
	case name == "ls" && len(args) == 1: // with the hidden files
		entries, err := os.ReadDir(args[0])
		s.check(err)
		for _, e := range entries {
			fmt.Fprintln(stdout, e.Name())
		}
	case name == "mkdir" && len(args) == 1:
		s.check(os.Mkdir(args[0], 0o777))
	default:
		s.Fatalf("scripts have no command %s with %d arguments", name, len(args))
	}
}

// contents returns the files under root by the rest of their paths, which is "" if root is itself a file.
func (s Shell) contents(root string) map[string]string {
	s.Helper()
	root, files := filepath.Clean(root), map[string]string{}
	s.check(filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[strings.TrimPrefix(path, root)] = string(data)
		return err
	}))
	return files
}
