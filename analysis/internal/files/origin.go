package files

import (
	"path/filepath"
	"strings"

	"github.com/vefkit/vefkit/vef/support/realpath"
)

// An Origin is a folder of results, from which the paths to its inputs are recorded.
type Origin struct {
	named, resolved string            // absolute, with and without symbolic links
	ways            map[string]string // the path to each input's folder so far
}

// NewOrigin returns the Origin for dir, which need not exist yet.
func NewOrigin(dir string) (*Origin, error) {
	named, err := realpath.Abs(dir)
	return &Origin{named, withoutLinks(named), map[string]string{}}, err
}

// PathTo returns the relative path, with slashes, to the file at an absolute one. It returns "" for a pipe, and for a
// file on another drive of Windows.
//
// Symbolic links give two such paths: between the names as the user gave them, and between the real folders. The one
// that climbs less is taken, since it is the likelier to stay within what is moved together.
func (o *Origin) PathTo(file string) string {
	if !filepath.IsAbs(file) || !IsRegular(file) {
		return ""
	}
	dir := filepath.Dir(file)
	way, known := o.ways[dir]
	if !known {
		way, _ = filepath.Rel(o.named, dir)
		direct, err := filepath.Rel(o.resolved, withoutLinks(dir))
		if err == nil && (way == "" || strings.Count(direct, "..") < strings.Count(way, "..")) {
			way = direct
		}
		o.ways[dir] = way
	}
	if way == "" {
		return ""
	}
	return filepath.ToSlash(filepath.Join(way, filepath.Base(file)))
}

// withoutLinks resolves the symbolic links in as much of an absolute path as exists.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(withoutLinks(parent), filepath.Base(path))
	}
	return path
}
