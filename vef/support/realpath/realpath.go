// Package realpath joins paths as the operating system follows them. To path/filepath, "link/../a" is "a"; to the
// system it is a file beside the folder that the symbolic link leads to. The difference shows whenever a working folder
// or a project is reached through a link, as is common on clusters.
//
// The functions keep the links of a path where that does no harm, since users know their files by those names.
package realpath

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Join returns the path of a file that is given relative to dir. It is [filepath.Join], unless the system would find
// another file there.
func Join(dir, relative string) string {
	return Clean(cmp.Or(dir, ".") + string(filepath.Separator) + relative)
}

// Abs is [filepath.Abs], with the care of [Join].
func Abs(path string) (string, error) {
	if !strings.Contains(path, "..") {
		return filepath.Abs(path)
	}
	if filepath.IsAbs(path) {
		return Clean(path), nil
	}
	working, err := os.Getwd()
	return Join(working, path), err
}

// Clean is [filepath.Clean]. If that would lead away from an existing file, it first resolves the links up to the
// path's last "..".
func Clean(path string) string {
	cleaned := filepath.Clean(path)
	last := strings.LastIndex(filepath.ToSlash(path)+"/", "/../")
	if last < 0 || Same(path, cleaned) {
		return cleaned
	}
	end := last + len("/..")
	resolved, err := filepath.EvalSymlinks(path[:end])
	if err != nil || !Same(path, resolved+path[end:]) {
		return cleaned
	}
	return filepath.Join(resolved, path[end:])
}

// Same reports whether two paths lead to one file or folder, which exists.
func Same(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
