package atomicfile

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

// content returns a file's text, or "" if there is no such file.
func content(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// onSync calls f in place of each fsync, one call at a time, until the test ends.
func onSync(t *testing.T, f func(path string) error) {
	var mutex sync.Mutex
	original := fsync
	t.Cleanup(func() { fsync = original })
	fsync = func(file *os.File) error {
		mutex.Lock()
		defer mutex.Unlock()
		return f(filepath.Clean(file.Name()))
	}
}

func TestWriteSyncsTheFileBeforeTheRenameAndTheFolderAfter(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	must(0, Write(path, text("old")))
	var syncs []string
	onSync(t, func(synced string) error {
		what := "the folder"
		if synced != dir {
			what = content(synced)
		}
		syncs = append(syncs, what+" while f is "+content(path))
		return nil
	})
	must(0, Write(path, text("new")))
	if want := []string{"new while f is old", "the folder while f is new"}; !slices.Equal(syncs, want) {
		t.Errorf("synced %q, want %q", syncs, want)
	}
}

func TestAFailureLeavesOnlyTheEarlierFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	must(0, Write(path, text("old")))
	cancelled := Write(path, func(w io.Writer) error { return errors.Join(text("new")(w), context.Canceled) })
	onSync(t, func(synced string) error { return &fs.PathError{Op: "sync", Path: synced, Err: syscall.ENOSPC} })
	full := Write(path, text("new"))
	if !errors.Is(cancelled, context.Canceled) || !errors.Is(full, syscall.ENOSPC) {
		t.Fatalf("got %v and %v", cancelled, full)
	}
	if !strings.HasPrefix(full.Error(), "sync "+path+": ") {
		t.Errorf("the error does not name the file: %v", full)
	}
	if left := must(os.ReadDir(dir)); len(left) != 1 || content(path) != "old" {
		t.Errorf("the folder has %v, and f is %q", left, content(path))
	}
}

func TestAFileSystemWithoutSyncIsStillWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	onSync(t, func(string) error { return syscall.EINVAL })
	if err := Write(path, text("new")); err != nil || content(path) != "new" {
		t.Errorf("got %q, %v", content(path), err)
	}
}

func TestPublishSyncsEverythingFirst(t *testing.T) {
	dir := t.TempDir()
	staged, target := filepath.Join(dir, "stage"), filepath.Join(dir, "run")
	must(0, os.MkdirAll(filepath.Join(staged, "sub"), 0o777))
	must(0, os.WriteFile(filepath.Join(staged, "a"), []byte("a"), 0o666))
	must(0, os.WriteFile(filepath.Join(staged, "sub", "b"), []byte("b"), 0o666))

	onSync(t, func(string) error { return syscall.EIO })
	if err := Publish(staged, target); !errors.Is(err, syscall.EIO) || len(must(os.ReadDir(staged))) != 2 {
		t.Fatalf("a failed sync gives %v", err)
	}

	syncs := map[bool][]string{} // by whether the folder has been published
	onSync(t, func(path string) error {
		published := content(filepath.Join(target, "a")) == "a"
		syncs[published] = append(syncs[published], filepath.ToSlash(must(filepath.Rel(dir, path))))
		return nil
	})
	must(0, Publish(staged, target))
	slices.Sort(syncs[false])
	before, after := strings.Join(syncs[false], " "), strings.Join(syncs[true], " ")
	if before != "stage stage/a stage/sub stage/sub/b" || after != "." {
		t.Errorf("synced %s before the rename, and %s after", before, after)
	}
}
