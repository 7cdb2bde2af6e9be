//go:build unix

// Package e2e tests the installed commands as users run them, through a shell.
package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	// The commands are built by TestMain. Importing what they are made of lets go
	// test see that a cached result is out of date.
	_ "github.com/vefkit/vefkit/analysis/study"
	_ "github.com/vefkit/vefkit/cmd/internal/command"
	_ "github.com/vefkit/vefkit/vef/convert"
	_ "github.com/vefkit/vefkit/workloads"
)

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
	install := exec.Command("go", "install", "-buildvcs=false", "./cmd/...")
	install.Dir, install.Env = root, append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0")
	if out, err := install.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// A shell runs commands in a folder of its own, with $ROOT for the repository
// and $LULESH for the sample trace.
type shell struct {
	*testing.T
	dir string
}

func newShell(t *testing.T) shell { return shell{t, t.TempDir()} }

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
