//go:build unix

// Package e2e tests the installed commands as users run them, through a shell. It holds what needs real processes:
// signals, pipes, ulimits, a sweep's workers, Slurm, other programs, and the manual's command lines.
// The other tests of a command run in process, in its folder cmd/vef-*.
package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// root is the repository, and bin the folder that the commands are installed in.
var root, bin string

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMain(m *testing.M) {
	root, bin = must(filepath.Abs("../../..")), must(os.MkdirTemp("", "vefkit-bin-"))
	defer os.RemoveAll(bin)
	m.Run()
}

// install builds the commands into bin, once. A test must call it, not TestMain: go test records the files that a
// test depends on only while m.Run runs.
var install = sync.OnceValue(func() error {
	if err := dependOnRepository(); err != nil {
		return err
	}
	build := exec.Command("go", "install", "-buildvcs=false", "./cmd/...")
	build.Dir, build.Env = root, append(os.Environ(), "GOBIN="+bin)
	out, err := build.CombinedOutput()
	if err != nil {
		return fmt.Errorf("go install: %w\n%s", err, out)
	}
	return nil
})

// dependOnRepository makes go test discard a cached pass when any file of the repository changes, comes or goes.
// The cache knows the folders that this process opens, and each entry's name, size and modification time, but not
// what child processes read: the commands' sources, embedded files, go.mod, the samples and the manual.
func dependOnRepository() error {
	return filepath.WalkDir(root, func(_ string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() && e.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
}

// A shell runs commands in a folder of its own, with $ROOT for the repository
// and $LULESH for the sample trace.
type shell struct {
	*testing.T
	dir string
}

func newShell(t *testing.T) shell {
	t.Helper()
	if err := install(); err != nil {
		t.Fatal(err)
	}
	return shell{t, t.TempDir()}
}

func (s shell) command(script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "ROOT="+root, "LULESH="+root+"/samples/lulesh-8.vef")
	return cmd
}

func (s shell) run(script string, args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	cmd := s.command(script, args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// ok returns the output of a script that must succeed.
func (s shell) ok(script string, args ...string) string {
	s.Helper()
	stdout, stderr, status := s.run(script, args...)
	if status != 0 {
		s.Fatalf("%s %v: status %d\n%s", script, args, status, stderr)
	}
	return stdout
}

// A result has the fields of all the commands' JSON that the tests look at.
type result struct {
	Status     string
	Tasks      int64
	Messages   int64
	Bytes      int64
	Unfinished int64 `json:"unfinished_messages"`
	Makespan   int64 `json:"makespan_ps"`
	P2PBytes   int64 `json:"p2p_bytes"`
	RMABytes   int64 `json:"rma_bytes"`
}

func (s shell) json(script string, args ...string) (r result) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.ok(script, args...)), &r); err != nil {
		s.Fatal(err)
	}
	return r
}

func (s shell) write(name, text string) {
	must(0, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o666))
}

// missing skips a test that lacks something from outside, except in CI.
func missing(t *testing.T, what string, err error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("needs %s: %v", what, err)
	}
	t.Skipf("needs %s: %v", what, err)
}
