//go:build unix

package atomicfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestALinkStaysAndItsFileKeepsItsPermissions(t *testing.T) {
	dir := t.TempDir()
	link, file := filepath.Join(dir, "link"), filepath.Join(dir, "sub", "file")
	must(0, os.Mkdir(filepath.Dir(file), 0o777))
	must(0, os.Symlink("sub/file", link))
	must(0, Write(link, text("first"))) // the link still dangles
	must(0, os.Chmod(file, 0o640))
	must(0, Write(link, text("second")))
	linkMode, fileMode := must(os.Lstat(link)).Mode(), must(os.Stat(file)).Mode()
	if linkMode.Type() != fs.ModeSymlink || fileMode != 0o640 || content(file) != "second" {
		t.Errorf("the link is %v, and the file %v with %q", linkMode, fileMode, content(file))
	}
}

func TestAPipeIsWrittenAndNotReplaced(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(0, syscall.Mkfifo(pipe, 0o666))
	received := make(chan string, 1)
	go func() { received <- content(pipe) }()
	must(0, Write(pipe, text("through")))
	if mode := must(os.Stat(pipe)).Mode(); mode.Type() != fs.ModeNamedPipe {
		t.Fatalf("the pipe has become %v", mode)
	}
	if got := <-received; got != "through" {
		t.Errorf("the reader got %q", got)
	}
}

func TestAnOpenDescriptorIsAppendedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	fmt.Fprint(log, "before ")
	err = Write(fmt.Sprint("/dev/fd/", log.Fd()), func(w io.Writer) error {
		_, err := io.WriteString(w, "output ")
		return err
	})
	fmt.Fprint(log, "after")
	if got, _ := os.ReadFile(path); err != nil || string(got) != "before output after" {
		t.Errorf("the file holds %q: %v", got, err)
	}
}
