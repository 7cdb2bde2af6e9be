// Package atomicfile writes files and folders so that they appear whole or not at all, even if the disk fills up,
// the process is killed or the power fails. The content is written under a hidden name, synced to disk, and only
// then renamed.
//
// [Write] does all that for one file. A sync takes milliseconds, so the files of a folder are better written plainly
// into a staging folder, whose name starts with [PartialPrefix], and then synced together by [Publish] or [SyncTree].
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// PartialPrefix starts the name of every file and folder that vefkit is still writing.
const PartialPrefix = ".vefkit-partial-"

// Write creates or replaces the file at path with what fill writes. The writer is not buffered. If anything fails,
// an earlier file stays as it was and no partial file is left; so to cancel, fill returns the context's error.
//
// A file that is replaced passes on its permissions. A symbolic link stays, and the file that it names is written.
// A pipe, a device or an open descriptor such as /dev/fd/3 must not be replaced, and is appended to directly.
func Write(path string, fill func(io.Writer) error) error {
	target := followLinks(path)
	earlier, err := os.Stat(path)
	if err == nil && (!earlier.Mode().IsRegular() || isDescriptor(target)) {
		return writeDirectly(path, fill)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir, _ := filepath.Split(target)
	partial := dir + PartialPrefix + rand.Text()
	defer os.Remove(partial) // after the rename there is nothing to remove
	if err := writePartial(partial, earlier, fill); err != nil {
		// The user knows the file only by its final name.
		if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == partial {
			failure.Path = path
		}
		return err
	}
	if err := os.Rename(partial, target); err != nil {
		return &fs.PathError{Op: "replace", Path: path, Err: errors.Unwrap(err)}
	}
	SyncDir(cmp.Or(dir, "."))
	return nil
}

func writeDirectly(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return cmp.Or(fill(file), file.Close())
}

// writePartial creates, fills and syncs a file. earlier describes the file that it will replace, or is nil.
func writePartial(path string, earlier fs.FileInfo, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if earlier != nil {
		_ = file.Chmod(earlier.Mode().Perm()) // some file systems have no permissions
	}
	err = fill(file)
	if err == nil {
		err = syncOpenFile(file)
	}
	return cmp.Or(err, file.Close())
}

// followLinks returns the path at the end of a chain of symbolic links. Unlike with filepath.EvalSymlinks, no file
// need be there yet. The result is not cleaned, since that would misread ".." after a folder that is itself a link.
// The chain ends at a descriptor.
func followLinks(path string) string {
	const maxLinks = 255 // more than any system follows
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			break
		}
		if !filepath.IsAbs(next) {
			dir, _ := filepath.Split(path)
			next = dir + next
		}
		path = next
	}
	return path
}

// isDescriptor reports whether path names a file that a process has open, as /dev/fd/1 and /proc/self/fd/1 do.
func isDescriptor(path string) bool {
	dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
	return dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/")
}
