//go:build unix

package staging

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A set holds the content of files by name.
type set map[string]string

var (
	names   = []string{"gone", "sub/added", "both", "last"}
	earlier = set{"gone": "1", "both": "1", "last": "1"}
	second  = set{"sub/added": "2", "both": "2", "last": "2"}
	third   = set{"gone": "3", "last": "3"}
)

func (s set) write(dir string) {
	for name, text := range s {
		path := filepath.Join(dir, name)
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
	}
}

// read returns what any program finds under the names.
func read(dir string) set {
	found := set{}
	for _, name := range names {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			found[name] = string(text)
		}
	}
	return found
}

// tree lists all that is in a folder, with a mark after a symbolic link.
func tree(dir string) (paths []string) {
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if e.Type() == fs.ModeSymlink {
			path += "@"
		}
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

func (s set) publish(dir string, sys system) error {
	f, err := open(dir, sys)
	if err != nil {
		return err
	}
	defer f.Close()
	s.write(must(f.Stage()))
	return f.Publish(names)
}

// watched returns a file system with or without links, which calls step before each change. An error is the change's.
func watched(hasLinks bool, step func() error) system {
	watch := func(call func(from, to string) error, isThere bool) func(from, to string) error {
		return func(from, to string) error {
			if !isThere {
				return errors.ErrUnsupported
			}
			if err := step(); err != nil {
				return err
			}
			return call(from, to)
		}
	}
	var removeAll func(path string) error
	removeAll = func(path string) error { // a kill may come between any two of its files
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			for _, e := range must(os.ReadDir(path)) {
				if err := removeAll(filepath.Join(path, e.Name())); err != nil {
					return err
				}
			}
		}
		if err := step(); err != nil {
			return err
		}
		return os.RemoveAll(path)
	}
	return system{watch(os.Link, hasLinks), watch(os.Symlink, hasLinks), watch(os.Rename, true), removeAll}
}

func never() error { return nil }

// checkWhole demands that dir holds one of the sets, and the user's file. It returns that set.
func checkWhole(t *testing.T, dir string, hasLinks bool, sets ...set) set {
	t.Helper()
	whole, plain := read(Current(dir)), read(dir)
	if !slices.ContainsFunc(sets, func(s set) bool { return maps.Equal(s, whole) }) {
		t.Fatalf("the folder opens as %v: %v", whole, tree(dir))
	}
	// Other programs see the same, or at least no last file.
	if !maps.Equal(plain, whole) && (plain["last"] == whole["last"] || hasLinks && len(sets[0]) > 0) {
		t.Fatalf("other programs find %v, not %v: %v", plain, whole, tree(dir))
	}
	must(os.Stat(filepath.Join(dir, "notes")))
	return whole
}

// checkTidy demands that dir holds a set as plain files, the user's file, and nothing else.
func checkTidy(t *testing.T, dir string, s set) {
	t.Helper()
	want := append(slices.Collect(maps.Keys(s)), "notes")
	if s["sub/added"] != "" {
		want = append(want, "sub")
	}
	slices.Sort(want)
	if got := tree(dir); !slices.Equal(got, want) || !maps.Equal(read(dir), s) {
		t.Fatalf("the folder holds %v as %v, want %v", read(dir), got, s)
	}
}

func eachStart(t *testing.T, test func(t *testing.T, hasLinks bool, start set, newFolder func() string)) {
	for _, hasLinks := range []bool{true, false} {
		for _, start := range []set{earlier, {}} {
			t.Run(fmt.Sprintf("links=%v,files=%d", hasLinks, len(start)), func(t *testing.T) {
				t.Parallel()
				test(t, hasLinks, start, func() string {
					dir := t.TempDir()
					start.write(dir)
					set{"notes": ""}.write(dir)
					return dir
				})
			})
		}
	}
}

// A copy of the folder before a step is what a kill at that instant leaves. A further writer then starts from each
// copy, and is watched at each of its own steps.
func TestAKillAtAnyStepLeavesOneWholeSet(t *testing.T) {
	eachStart(t, func(t *testing.T, hasLinks bool, start set, newFolder func() string) {
		dir, seen := newFolder(), map[string]bool{}
		must(0, second.publish(dir, watched(hasLinks, func() error {
			killed := t.TempDir()
			must(0, os.CopyFS(killed, os.DirFS(dir)))
			left := checkWhole(t, killed, hasLinks, start, second)
			seen[left["last"]] = true
			must(0, third.publish(killed, watched(hasLinks, func() error {
				checkWhole(t, killed, hasLinks && len(start) > 0, left, third)
				return nil
			})))
			checkTidy(t, killed, third)
			return nil
		})))
		checkTidy(t, dir, second)
		if len(seen) != 2 {
			t.Errorf("the kills left only %v", seen)
		}
	})
}

func TestAFailureOfAnyStepLeavesOneWholeSet(t *testing.T) {
	eachStart(t, func(t *testing.T, hasLinks bool, start set, newFolder func() string) {
		for failing, steps := 1, 1; failing <= steps; failing++ {
			dir := newFolder()
			steps = 0
			err := second.publish(dir, watched(hasLinks, func() error {
				steps++
				if steps == failing {
					return fs.ErrInvalid
				}
				return nil
			}))
			left := checkWhole(t, dir, hasLinks, start, second)
			if err == nil && !maps.Equal(left, second) {
				t.Fatalf("step %d failed in silence", failing)
			}
			must(open(dir, watched(hasLinks, never))).Close()
			checkTidy(t, dir, left)
		}
	})
}

func TestTheFolderItselfStays(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	earlier.write(dir)
	set{"notes": ""}.write(dir)
	before := must(os.Stat(dir))
	must(0, os.Symlink(dir, link))
	must(0, second.publish(link, watched(true, never)))
	checkTidy(t, dir, second)
	if !os.SameFile(before, must(os.Stat(link))) {
		t.Error("the link leads to another folder")
	}
}

func TestOneWriterAtATime(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "a", "b")
	first := must(Open(dir))
	if _, err := Open(dir); !errors.Is(err, ErrBusy) {
		t.Errorf("the second writer got %v", err)
	}
	first.Close()
	if left := tree(parent); len(left) > 0 {
		t.Errorf("writing nothing left %v", left)
	}

	// Writers come and go while others take the lock, whose file is deleted each time.
	var (
		inside  atomic.Int32
		writers sync.WaitGroup
	)
	for range 4 {
		writers.Go(func() {
			for range 200 {
				if f, err := Open(parent); err == nil {
					inside.Add(1)
					must(f.Stage())
					if inside.Add(-1) != 0 || len(f.Stages) > 0 {
						t.Error("two writers have the folder")
					}
					f.Close()
				}
			}
		})
	}
	writers.Wait()
}

// A lock's file that cannot be opened stands for a file system without locks.
func TestWithoutLocksNoWriterHarmsAnother(t *testing.T) {
	dir := t.TempDir()
	set{lockFile + "/keeps it": ""}.write(dir)
	first := must(Open(dir))
	defer first.Close()
	earlier.write(must(first.Stage()))
	other := must(Open(dir))
	if !other.Contested {
		t.Errorf("the second writer takes %v for abandoned", other.Stages)
	}
	second.write(must(other.Stage()))
	must(0, other.Publish(names))
	other.Close()
	must(0, first.Publish(names))
	if got := read(dir); !maps.Equal(got, earlier) {
		t.Errorf("the writer that ended last left %v", got)
	}
}
