package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

// A stage is a hidden folder inside a run folder, where the files stay until all are complete. Because it is inside, it
// is on the same file system, and files that the user keeps beside an earlier run's are never touched.
type stage struct {
	dir, target string
	madeTarget  bool // the target did not exist before, so discard removes it
	// holdsFinishedRun means that the target holds an earlier run that was not interrupted.
	holdsFinishedRun bool
}

// newStage creates a stage in target, and target itself if need be. It refuses a target that is not empty, unless force
// is set and the target holds an earlier run or the remains of a killed one.
func newStage(target string, force bool) (*stage, error) {
	entries, err := os.ReadDir(target)
	s := &stage{target: target, madeTarget: errors.Is(err, fs.ErrNotExist)}
	if s.madeTarget {
		err = os.MkdirAll(target, 0o777)
	}
	if err == nil && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !isStage(e) }) {
		switch earlier, err := folder.ReadManifest(target); {
		case err == nil && !force:
			return nil, fmt.Errorf("%s holds an earlier run: name a new folder, or replace it with --force", target)
		case err == nil:
			s.holdsFinishedRun = earlier.Status != replay.Interrupted
		case !slices.ContainsFunc(entries, s.wasPublishing):
			return nil, fmt.Errorf("%s is neither empty nor a run folder, so it is never replaced: name a new folder",
				target)
		}
	}
	if !force && slices.ContainsFunc(entries, isStage) {
		return nil, fmt.Errorf("another run is writing to %s, or was killed while it did: "+
			"name a new folder, or take this one with --force", target)
	}
	if err == nil {
		s.dir, err = os.MkdirTemp(target, atomicfile.PartialPrefix)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the results to %s (%w): name a folder that you may write to", target, err)
	}
	return s, nil
}

func isStage(e fs.DirEntry) bool {
	return e.IsDir() && strings.HasPrefix(e.Name(), atomicfile.PartialPrefix)
}

// wasPublishing reports whether an entry is the stage of a run that was killed while it moved its files.
func (s *stage) wasPublishing(e fs.DirEntry) bool {
	if !isStage(e) {
		return false
	}
	_, err := folder.ReadManifest(filepath.Join(s.target, e.Name()))
	return err == nil
}

// publish syncs the staged files and moves them into the run folder. The earlier manifest is removed first and the new
// one is moved last, so a folder that has a manifest is whole.
func (s *stage) publish() error {
	if err := atomicfile.SyncTree(s.dir); err != nil {
		return err
	}
	if err := removeIfPresent(filepath.Join(s.target, folder.ManifestFile)); err != nil {
		return err
	}
	for _, name := range folder.Files() {
		err := os.Rename(filepath.Join(s.dir, name), filepath.Join(s.target, name))
		if errors.Is(err, fs.ErrNotExist) { // a table that this run was not asked for
			err = removeIfPresent(filepath.Join(s.target, name))
		}
		if err != nil {
			return err
		}
	}
	// Remove this stage, and any that a killed run has left.
	entries, err := os.ReadDir(s.target)
	for _, e := range entries {
		if isStage(e) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.target, e.Name())))
		}
	}
	atomicfile.SyncDir(s.target)
	return err
}

// discard removes the stage after a failure. It ignores errors, since the failure is the one to report.
func (s *stage) discard() {
	_ = os.RemoveAll(s.dir)
	if s.madeTarget {
		_ = os.Remove(s.target)
	}
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
