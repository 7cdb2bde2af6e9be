package staging

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

// Several files cannot be renamed at once, and NFS and Lustre cannot exchange two folders. A replacement therefore has
// every name lead through one symbolic link, and renames that:
//
//  1. The stage becomes workDir/new, and workDir/earlier gets a hard link to each earlier file.
//  2. workDir/current is made a symbolic link to earlier, and each name one to its namesake in workDir/current.
//  3. workDir/current is turned to new. This one rename changes what all the names hold.
//  4. Each name becomes a plain file again, by a hard link to what it leads to, and workDir is deleted.
//
// Any program that opens the names between two steps finds one whole set. After a kill or a failure, the last step
// alone tidies up: it brings back the earlier set before step 3, and completes the new one after it.
//
// Without symbolic links, or without an earlier set, new is itself renamed to current in place of steps 2 and 3. While
// the last step fills the folder, the whole set is then only where [Current] says.
const (
	workDir    = ".vefkit-replacing" // not named as a partial file, since it must not be deleted by hand
	earlierDir = "earlier"
	newDir     = "new"
	currentDir = "current"
	spareName  = "spare"  // what is made under this name in workDir is then renamed
	namesFile  = ".names" // in both sets: the names to replace, one on a line
)

// Current returns the folder from which to read the set of files that was last published in dir. That is dir itself,
// except in the last step of a replacement without symbolic links.
func Current(dir string) string {
	current := filepath.Join(dir, workDir, currentDir)
	if info, err := os.Lstat(current); err == nil && info.IsDir() {
		return current
	}
	return dir
}

// Publish syncs the staged files, and gives them their names in the folder. names lists every file that a set may have,
// with slashes; an earlier file whose name is not in the stage is deleted. The last name is never there without the
// others of its set.
func (f *Folder) Publish(names []string) error {
	err := os.WriteFile(filepath.Join(f.stage, namesFile), []byte(strings.Join(names, "\n")), 0o666)
	if err == nil {
		err = atomicfile.SyncTree(f.stage)
	}
	if err == nil {
		err = os.Mkdir(f.path(workDir), 0o777)
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(f.commit(names), f.settle()); err != nil {
		return err
	}
	if f.lock.Locked() { // a writer at work would hold the lock
		f.removeStages()
	}
	return nil
}

// commit makes the staged set the current one.
func (f *Folder) commit(names []string) error {
	if err := f.rename(f.stage, f.path(workDir, newDir)); err != nil {
		return err
	}
	f.stage = ""
	hasEarlier := slices.ContainsFunc(names, func(name string) bool { return exists(f.path(name)) })
	// Windows, where it allows symbolic links, cannot rename one over a link to a folder.
	if !hasEarlier || runtime.GOOS == "windows" || f.symlink(earlierDir, f.path(workDir, spareName)) != nil {
		return f.makeCurrent(newDir)
	}
	if err := f.keepEarlier(names); err != nil {
		return err
	}
	if err := f.makeCurrent(spareName); err != nil {
		return err
	}
	for _, name := range names {
		if exists(f.path(name)) || exists(f.path(workDir, newDir, name)) {
			target := strings.Repeat("../", strings.Count(name, "/")) + workDir + "/" + currentDir + "/" + name
			if err := f.put(name, f.symlink, target); err != nil {
				return err
			}
		}
	}
	f.syncFolders(names)
	if err := f.symlink(newDir, f.path(workDir, spareName)); err != nil {
		return err
	}
	return f.makeCurrent(spareName)
}

// keepEarlier fills earlierDir with the files that have the names now.
func (f *Folder) keepEarlier(names []string) error {
	sources := map[string]string{namesFile: f.path(workDir, newDir, namesFile)}
	for _, name := range names {
		if source, err := filepath.EvalSymlinks(f.path(name)); err == nil { // the user may have moved a table away
			sources[name] = source
		}
	}
	for _, name := range append([]string{namesFile}, names...) {
		if sources[name] == "" {
			continue
		}
		kept := f.path(workDir, earlierDir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(kept), 0o777), f.duplicate(sources[name], kept)); err != nil {
			return err
		}
	}
	return atomicfile.SyncTree(f.path(workDir, earlierDir))
}

// makeCurrent renames an entry of workDir to currentDir, durably.
func (f *Folder) makeCurrent(name string) error {
	err := f.rename(f.path(workDir, name), f.path(workDir, currentDir))
	atomicfile.SyncDir(f.path(workDir))
	atomicfile.SyncDir(f.dir)
	return err
}

// settle ends a replacement, however far it has come: it makes each name a plain file of the current set, if there is
// one yet, and deletes workDir.
func (f *Folder) settle() error {
	if !exists(f.path(workDir)) {
		return nil
	}
	if exists(f.path(workDir, currentDir)) {
		if err := f.putCurrent(); err != nil {
			return err
		}
		// The set must stop being current at once, before it loses its files one by one.
		if err := f.rename(f.path(workDir, currentDir), f.path(workDir, "settled")); err != nil {
			return err
		}
		atomicfile.SyncDir(f.path(workDir))
	}
	return f.removeAll(f.path(workDir))
}

// putCurrent gives the current set's files their names, and frees the names that it lacks.
func (f *Folder) putCurrent() error {
	list, err := os.ReadFile(f.path(workDir, currentDir, namesFile))
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(strings.Split(string(list), "\n"), func(n string) bool { return !filepath.IsLocal(n) })
	isRedirected := Current(f.dir) == f.dir
	for _, name := range slices.Backward(names) {
		if isRedirected && exists(f.path(workDir, currentDir, name)) {
			continue
		}
		if err := f.remove(name); err != nil {
			return err
		}
	}
	for _, name := range names {
		if source := f.path(workDir, currentDir, name); exists(source) {
			if err := f.put(name, f.duplicate, source); err != nil {
				return err
			}
		}
	}
	f.syncFolders(names)
	return nil
}

// put replaces a name in one step, by the link or the copy that create makes of source.
func (f *Folder) put(name string, create func(from, to string) error, source string) error {
	spare := f.path(workDir, spareName)
	// The spare name may be left from a kill, or from renaming a hard link onto its own file, which does nothing.
	if err := cmp.Or(os.RemoveAll(spare), os.MkdirAll(filepath.Dir(f.path(name)), 0o777)); err != nil {
		return err
	}
	if err := create(source, spare); err != nil {
		return err
	}
	return f.rename(spare, f.path(name))
}

// remove deletes a name, and the subfolder that it was the last file of.
func (f *Folder) remove(name string) error {
	if info, err := os.Lstat(f.path(name)); err == nil && !info.IsDir() {
		if err := f.removeAll(f.path(name)); err != nil {
			return err
		}
	}
	if parent := filepath.Dir(name); parent != "." {
		_ = os.Remove(f.path(parent)) // only if it is empty
	}
	return nil
}

// duplicate gives a file a second name: by a hard link, or where the file system refuses that, by a copy.
func (f *Folder) duplicate(from, to string) error {
	if f.link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	err = files.Stage(to, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
	return cmp.Or(err, atomicfile.SyncTree(to))
}

// syncFolders makes the changes to the names durable.
func (f *Folder) syncFolders(names []string) {
	dirs := []string{f.dir}
	for _, name := range names {
		dirs = append(dirs, filepath.Dir(f.path(name)))
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		atomicfile.SyncDir(dir)
	}
}

// exists reports whether there may be a file at path. Only a definite "no" lets a name be deleted.
func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
