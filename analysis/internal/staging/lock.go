package staging

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/vefkit/vefkit/vef/support/realpath"
)

// lockFile is in a folder while a process writes to it. The system frees the lock when that process ends, so the file
// that a killed one leaves stops nobody.
const lockFile = ".vefkit-lock"

// ErrBusy means that another process is writing to the folder.
var ErrBusy = errors.New("the folder is locked")

// acquire creates and locks the folder. abandoned means that the last writer had the lock and was killed.
func (f *Folder) acquire() (abandoned bool, _ error) {
	// A writer that ends deletes the lock's file, and a folder that it has made and left empty. That may come between
	// any two of these calls, which then start again.
	const attempts = 10
	for range attempts {
		if err := f.create(); err != nil {
			return false, err
		}
		f.dir = realpath.Clean(f.dir)
		earlier, _ := os.Stat(f.path(lockFile))
		// NFS grants an exclusive lock only on a file that is open for writing.
		lock := flock.New(f.path(lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
		locked, err := lock.TryLock()
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil: // some cluster file systems have no locks
			f.lock = lock
			return false, nil
		case !locked:
			return false, ErrBusy
		}
		held, _ := lock.Stat()
		if named, err := os.Stat(lock.Path()); err == nil && os.SameFile(held, named) {
			f.lock = lock
			return os.SameFile(held, earlier), nil
		}
		_ = lock.Close()
	}
	return false, ErrBusy
}

// create makes the folder and its parents, and notes which of them are new.
func (f *Folder) create() error {
	if _, err := os.ReadDir(f.dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := f.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			break
		}
		f.made = append(f.made, dir)
	}
	return os.MkdirAll(f.dir, 0o777)
}

// release deletes the lock's file while it is still held, so that it is never taken from under a later writer. Windows
// deletes no file that is open, which gives the same assurance afterwards.
func (f *Folder) release() {
	if f.lock == nil {
		return
	}
	err := os.Remove(f.lock.Path())
	_ = f.lock.Close()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(f.lock.Path())
	}
	f.lock = nil
}
