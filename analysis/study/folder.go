package study

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/files"
	runfolder "github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/staging"
	"github.com/vefkit/vefkit/analysis/study/internal/studyfile"
	"github.com/vefkit/vefkit/analysis/study/internal/tracecache"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

// What a sweep's folder holds.
const (
	planFile   = "study.json"
	runsDir    = "runs"
	aloneDir   = "alone"
	retiredDir = "retired"
	tracesDir  = tracecache.Folder
	ordersDir  = "pending"
	resultFile = "result.json" // in each run's folder
)

// A result is the content of result.json, which a worker adds to a replay's folder. Bytes has the size of each other
// file, by which a damaged folder is recognised. Identity tells if vef-replay --force has put another run there.
type result struct {
	Fingerprint string               `json:"fingerprint"`
	Seconds     float64              `json:"wall_s"`
	Bytes       map[string]int64     `json:"file_bytes"`
	Identity    string               `json:"identity,omitempty"`
	Warnings    []string             `json:"warnings"`
	Statistics  *analysis.Statistics `json:"statistics"`

	fabric netmodel.Description // from the run.json beside it
}

// identify returns a hash of the run.json and the config.toml in a replay's folder.
func identify(folder string) (string, error) {
	manifest, errManifest := files.Hash(filepath.Join(folder, files.Manifest))
	settings, errSettings := files.Hash(filepath.Join(folder, files.Config))
	return studyfile.Fingerprint(manifest, settings), cmp.Or(errManifest, errSettings)
}

// readResult returns the result in a replay's folder. It returns nil if a file is missing, unreadable or of the wrong
// size, or if the result is that of another run.
func readResult(folder string) *result {
	r := new(result)
	err := files.ReadJSON(filepath.Join(folder, resultFile), r)
	if err != nil || r.Statistics == nil || r.Statistics.Report == nil {
		return nil
	}
	for name, bytes := range r.Bytes {
		if info, err := os.Stat(filepath.Join(folder, name)); err != nil || info.Size() != bytes {
			return nil
		}
	}
	if identity, _ := identify(folder); r.Identity != "" && r.Identity != identity { // the first release has none
		return nil
	}
	manifest, err := runfolder.ReadManifest(folder)
	if err != nil {
		return nil
	}
	r.fabric = manifest.Fabric
	return r
}

// An inventory maps each replay's folder in a sweep's folder to its fingerprint, or to "" if it is not whole.
type inventory map[string]string

func takeInventory(dir string) inventory {
	found := inventory{}
	for _, part := range []string{runsDir, aloneDir, retiredDir} {
		entries, _ := os.ReadDir(filepath.Join(dir, part)) // it need not exist
		for _, e := range entries {
			if folder := part + "/" + e.Name(); e.IsDir() {
				found[folder] = cmp.Or(readResult(filepath.Join(dir, folder)), new(result)).Fingerprint
			}
		}
	}
	return found
}

// retire moves a replay's folder into retiredDir, and returns its new path. Both paths are relative to dir. No result
// is ever deleted.
func retire(dir, folder string) (string, error) {
	if err := os.MkdirAll(filepath.Join(dir, retiredDir), 0o777); err != nil {
		return "", err
	}
	name := strings.TrimPrefix(filepath.Base(folder), runPrefix)
	to := retiredDir + "/" + name[:min(len(name), 200)] + "_" + strings.ToLower(rand.Text()[:8])
	return to, os.Rename(filepath.Join(dir, folder), filepath.Join(dir, to))
}

// runPrefix starts the name of a run's folder. It is Hive-style partitioning, from which readers of Parquet add the
// column run.
const runPrefix = "run="

// lockFolder locks dir, which must be new, empty or an earlier sweep's folder. It returns the earlier sweep's plan, or
// nil. On a file system without locks a sweep goes on without, since each replay appears by one rename.
func lockFolder(dir string) (lock *staging.Folder, earlier *plan, err error) {
	lock, err = staging.Open(dir)
	if errors.Is(err, staging.ErrBusy) {
		return nil, nil, fmt.Errorf("another sweep is running in %s: wait for it, or name a new folder", dir)
	}
	if err != nil {
		return nil, nil, err
	}
	if lock.Has(planFile) {
		earlier, err = readPlan(dir)
	} else if slices.ContainsFunc(lock.Entries, isContent) {
		err = fmt.Errorf("%s is neither empty nor the folder of a sweep: name a new folder", dir)
	}
	if err != nil {
		lock.Close()
		return nil, nil, err
	}
	return lock, earlier, nil
}

func isPartial(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), atomicfile.PartialPrefix) }

// isContent reports whether an entry is more than what a sweep leaves if it is killed at its start. In the first
// release that includes a file to lock.
func isContent(e fs.DirEntry) bool { return !isPartial(e) && e.Name() != ".lock" }

// removePartials deletes what a killed process left in a folder.
func removePartials(dir string) (err error) {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, e := range entries {
		if isPartial(e) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, e.Name())))
		}
	}
	return err
}
