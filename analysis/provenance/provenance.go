// Package provenance finds the input files of a saved run again, and says which of them have changed.
//
// A run's config.toml has absolute paths, so that a copy of it works anywhere on the same machine. The run.json beside
// it has each file's SHA-256, and its path from the run folder. With those, a run can be repeated whether it has
// stayed, was moved alone, or was moved or copied together with its inputs. locate.go chooses among those places.
// external.go notices a run that cannot be repeated from its files alone.
package provenance

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/analysis/internal/staging"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef/support/realpath"
	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

// Inputs holds what saved runs say of their input files. The zero value knows none. It is not safe for concurrent use.
type Inputs struct {
	saved map[string]*input // by the path that loading the configuration gives
	found map[string]*input // by the path that Find has returned
	// external has, for each configuration from a run with external switches, what it says of those.
	external []savedExternal
}

// An input is a file that a run has read, or a folder of such files.
type input struct {
	run      *run
	path     string // absolute, as it was then
	relative string // from the run folder; "" for a pipe, and in a folder of the first release
	// digests has the SHA-256 of each file by its name in the folder, or of the one file under "".
	digests map[string]string

	found      string              // where it is now, once that has been looked for
	passedOver string              // a likelier place, whose content has changed
	changes    map[string][]string // what differences has returned, by place
}

// ConfigPath returns the file to load for a configuration. It is path itself, unless that is the config.toml of a run
// whose writer was killed in the last step of replacing it on a file system without symbolic links.
func ConfigPath(path string) string {
	dir, name := filepath.Split(path)
	dir = realpath.Clean(dir)
	if current := staging.Current(dir); name == files.Config && current != dir {
		return filepath.Join(current, name)
	}
	return path
}

// Add reads the run.json beside a configuration's file, or beside the file that a symbolic link leads to. It does
// nothing if there is none. An error means only that the inputs cannot be checked.
func (in *Inputs) Add(configPath string) error {
	in.addExternal(configPath)
	var manifest struct {
		Jobs []struct {
			files.Input
			Map *files.Input `json:"map"`
		} `json:"inputs"`
		Fabric []files.Input `json:"fabric_inputs"`
	}
	read := func(path string) (dir string, err error) {
		dir, _ = filepath.Split(path)
		dir = realpath.Clean(dir)
		return dir, files.ReadJSON(filepath.Join(staging.Current(dir), files.Manifest), &manifest)
	}
	path := configPath
	dir, err := read(path)
	if target, broken := filepath.EvalSymlinks(path); errors.Is(err, fs.ErrNotExist) && broken == nil {
		path = target
		dir, err = read(path)
	}
	if errors.Is(err, fs.ErrNotExist) || err != nil && filepath.Base(path) != files.Config {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read (%w), so the run's inputs are not checked for changes: copy it again",
			filepath.Join(dir, files.Manifest), err)
	}
	r, added := newRun(dir), map[string]*input{}
	add := func(path, relative, name, digest string) {
		// The absolute path of another operating system passes for a relative one when the configuration is loaded.
		key := path
		if path != "-" {
			key = tomlfile.Entry{File: configPath, Value: path}.Path()
		}
		if added[key] == nil {
			added[key] = &input{run: r, path: key, relative: relative, digests: map[string]string{}}
		}
		added[key].digests[name] = digest
	}
	all := slices.Clone(manifest.Fabric)
	for _, job := range manifest.Jobs {
		all = append(all, job.Input)
		if job.Map != nil {
			all = append(all, *job.Map)
		}
	}
	for _, f := range all {
		add(f.Path, filepath.FromSlash(f.Relative), "", f.SHA256)
	}
	for _, f := range manifest.Fabric { // run.json has the files of a folder of tables, and not the folder
		relative := ""
		if f.Relative != "" {
			relative = filepath.Dir(filepath.FromSlash(f.Relative))
		}
		add(filepath.Dir(f.Path), relative, filepath.Base(f.Path), f.SHA256)
	}
	if in.saved == nil {
		in.saved, in.found = map[string]*input{}, map[string]*input{}
	}
	maps.Copy(in.saved, added)
	return nil
}

// Find returns where an input is now, given its path in the saved configuration. It returns any other path as it is,
// and also that of an input which it cannot find.
func (in *Inputs) Find(path string) string {
	saved := in.saved[path]
	if saved == nil {
		return path
	}
	if saved.found == "" {
		saved.locate()
		in.found[saved.found] = saved
	}
	return saved.found
}

// FindFiles replaces each of the [config.Config.Paths] by what [Inputs.Find] returns.
func (in *Inputs) FindFiles(c *config.Config) {
	for _, path := range c.Paths() {
		*path = in.Find(*path)
	}
}

// CheckFiles is [Inputs.Check] for the [config.Config.Paths], and for some traces.
func (in *Inputs) CheckFiles(c config.Config, traces ...string) []string {
	var paths []string
	for _, path := range c.Paths() {
		paths = append(paths, *path)
	}
	return in.Check(append(paths, traces...)...)
}

// Forget makes a path the user's own choice, which is neither looked for elsewhere nor checked.
func (in *Inputs) Forget(path string) {
	delete(in.saved, path)
	delete(in.found, path)
}

// Check returns a warning for each file that has changed among the inputs at the paths, which are from [Inputs.Find].
// It reads them, unless they are pipes. An input that is missing is left for its reader to report.
func (in *Inputs) Check(paths ...string) (warnings []string) {
	seen := map[string]bool{}
	for _, path := range paths {
		if found := in.found[path]; found != nil && found.isAt(path) {
			warnings = append(warnings, found.warnings(found.differences(path))...)
		}
	}
	return slices.DeleteFunc(warnings, func(w string) bool {
		isRepeated := seen[w]
		seen[w] = true
		return isRepeated
	})
}

// CheckDigest is [Inputs.Check] for one file or pipe that has been read, and whose SHA-256 is thus known.
func (in *Inputs) CheckDigest(path, digest string) []string {
	switch found := in.found[path]; {
	case found == nil:
		return nil
	case found.digests[""] == digest:
		return found.warnings(nil)
	case path == "-":
		return found.warnings([]string{"the trace on standard input has changed"})
	default:
		return found.warnings([]string{path + " has changed"})
	}
}

// Changed returns what has become of each changed file of the input at a path from [Inputs.Find], as in "a.edges has
// changed". Unlike [Inputs.Check], it says nothing of a file that was passed over.
func (in *Inputs) Changed(path string) []string {
	if found := in.found[path]; found != nil && found.isAt(path) {
		return found.differences(path)
	}
	return nil
}

func (in *input) warnings(differences []string) (warnings []string) {
	if in.passedOver != "" {
		warnings = append(warnings, fmt.Sprintf("%s has changed since %s was run, so %s is read instead, "+
			"which has not: to read the other, name it yourself", in.passedOver, in.run.name, in.found))
	}
	for _, what := range differences {
		warnings = append(warnings, fmt.Sprintf("%s since %s was run, so the results may differ", what, in.run.name))
	}
	return warnings
}

// differences compares the file or folder at a place with what the run has read. It returns a clause for each file that
// differs.
func (in *input) differences(place string) (clauses []string) {
	if known, ok := in.changes[place]; ok {
		return known
	}
	for _, name := range slices.Sorted(maps.Keys(in.digests)) {
		path := filepath.Join(place, name)
		if !files.IsRegular(path) {
			clauses = append(clauses, path+" has been removed")
		} else if digest, _ := files.Hash(path); digest != in.digests[name] {
			clauses = append(clauses, path+" has changed")
		}
	}
	entries, _ := os.ReadDir(place) // it may be a file
	for _, e := range entries {
		if path := filepath.Join(place, e.Name()); in.digests[e.Name()] == "" && files.IsRegular(path) {
			clauses = append(clauses, path+" has been added")
		}
	}
	if in.changes == nil {
		in.changes = map[string][]string{}
	}
	in.changes[place] = clauses
	return clauses
}
