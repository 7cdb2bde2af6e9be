// Package staging lets one process at a time write to a folder of results, and replaces an earlier set of files there
// by a new one so that a kill at any instant leaves one of the two whole.
//
// A writer calls [Open], decides by [Folder.Entries] whether it may use the folder, writes its files into the folder
// that [Folder.Stage] returns, and calls [Folder.Publish]. Everything happens inside the folder, which is never itself
// renamed. It may thus be a symbolic link, a mount point or a working folder, and the user's files in it stay.
//
// lock.go keeps other writers out, and replace.go has the steps of a replacement.
package staging

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

// A Folder is a folder of results that this process has claimed.
type Folder struct {
	// Entries is what the folder held when it was opened, apart from the lock and the stages.
	Entries []fs.DirEntry
	// Stages holds the paths of the stages that other writers have left there.
	Stages []string
	// Contested means that no lock shows those to be abandoned, as on a file system without locks. Their writers may be
	// at work, or may have been killed.
	Contested bool

	dir   string
	made  []string     // the folders that Open created, innermost first
	lock  *flock.Flock // which is not held if the file system has no locks; nil once the Folder is closed
	stage string
	system
}

// system holds the calls whose order makes a replacement safe, so that tests can stop at each or make it fail.
type system struct {
	link, symlink, rename func(from, to string) error
	removeAll             func(path string) error
}

// Open creates dir if need be, locks it, and ends a replacement that was cut short. If another process has the folder,
// the error is [ErrBusy]. The caller must close the result.
func Open(dir string) (*Folder, error) {
	return open(dir, system{os.Link, os.Symlink, os.Rename, os.RemoveAll})
}

func open(dir string, sys system) (*Folder, error) {
	f := &Folder{dir: dir, system: sys}
	abandoned, err := f.acquire()
	if errors.Is(err, ErrBusy) {
		return nil, err
	}
	if err == nil {
		err = f.settle()
	}
	if err == nil {
		err = f.survey()
		f.Contested = len(f.Stages) > 0 && !abandoned
	}
	if err != nil {
		f.Close()
		return nil, f.unwritable(err)
	}
	return f, nil
}

// survey fills in Entries and Stages.
func (f *Folder) survey() error {
	entries, err := os.ReadDir(f.dir)
	for _, e := range entries {
		switch {
		case e.Name() == lockFile:
		case !e.IsDir() || !strings.HasPrefix(e.Name(), atomicfile.PartialPrefix):
			f.Entries = append(f.Entries, e)
		default:
			f.Stages = append(f.Stages, f.path(e.Name()))
		}
	}
	return err
}

// Has reports whether one of Entries has the name.
func (f *Folder) Has(name string) bool {
	return slices.ContainsFunc(f.Entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// Stage creates the hidden folder into which the new files are written, and returns its path. It deletes the stages
// that are abandoned.
func (f *Folder) Stage() (string, error) {
	if !f.Contested {
		f.removeStages()
	}
	stage := f.path(atomicfile.PartialPrefix + rand.Text())
	if err := os.Mkdir(stage, 0o777); err != nil {
		return "", f.unwritable(err)
	}
	f.stage = stage
	return stage, nil
}

func (f *Folder) removeStages() {
	for _, stage := range f.Stages {
		_ = f.removeAll(stage) // it only takes room, and may be another user's
	}
	f.Stages = nil
}

// Close deletes a stage that was not published, unlocks the folder, and removes it if it is new and empty. It reports
// no error, since the next writer clears up what is left. It may be called twice.
func (f *Folder) Close() {
	if f.stage != "" {
		_ = f.removeAll(f.stage)
	}
	f.release()
	for _, dir := range f.made {
		_ = os.Remove(dir)
	}
	f.stage, f.made = "", nil
}

func (f *Folder) path(parts ...string) string {
	return filepath.Join(append([]string{f.dir}, parts...)...)
}

func (f *Folder) unwritable(err error) error {
	return fmt.Errorf("cannot write the results to %s (%w): name a folder that you may write to", f.dir, err)
}
