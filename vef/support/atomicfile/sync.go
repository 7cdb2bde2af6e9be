package atomicfile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/vefkit/vefkit/vef/support/parallel"
)

// fsync is a variable only so that tests can watch it and make it fail.
var fsync = (*os.File).Sync

// Publish syncs a staged file or folder with everything in it, renames it to target, and syncs the target's parent.
// The parent must exist, on the same file system.
func Publish(staged, target string) error {
	if err := SyncTree(staged); err != nil {
		return err
	}
	if err := os.Rename(staged, target); err != nil {
		return err
	}
	SyncDir(filepath.Dir(target))
	return nil
}

// SyncTree writes root, and all files and folders below it, through to the disk. A caller that moves staged files
// into place one by one calls SyncTree before the first rename, and [SyncDir] after the last.
func SyncTree(root string) error {
	var entries []func() error
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			entries = append(entries, func() error { SyncDir(path); return nil })
		case entry.Type().IsRegular():
			entries = append(entries, func() error { return syncFile(path) })
		}
		return err
	})
	if err != nil {
		return err
	}
	const atOnce = 16 // syncs that wait together share a commit of the file system's journal
	return parallel.Do(context.Background(), len(entries), atOnce, func(i int) error { return entries[i]() })
}

// SyncDir makes the renames and removals in a folder durable, where the system allows it. Windows and some network
// file systems do not, and a folder may be writable without being readable. The files are whole either way, so a
// failure is not reported.
func SyncDir(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = fsync(folder)
		_ = folder.Close()
	}
}

func syncFile(path string) error {
	access := os.O_RDONLY
	if runtime.GOOS == "windows" { // which flushes only a file that is open for writing
		access = os.O_WRONLY
	}
	file, err := os.OpenFile(path, access, 0)
	if err != nil {
		return err
	}
	return cmp.Or(syncOpenFile(file), file.Close())
}

// syncOpenFile reports a failure to store the data, such as a full quota on NFS, but not that the file system has
// no sync.
func syncOpenFile(file *os.File) error {
	err := fsync(file)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
