// Package clitest runs vefkit's commands in the test's own process, for the tests in the folders cmd/vef-*.
//
// A script is a small subset of the shell's language:
//
//   - A newline or ; ends a command, and | joins two. The script stops at the first status that is not 0.
//   - Quotes, ' or ", keep spaces in a word. >FILE, as one word, redirects standard output.
//   - $1 and up are the script's arguments, $ROOT is the repository, and $LULESH the sample trace.
//   - ./ at the start of a word, or after its first =, is the test's temporary folder. No test changes directory, so
//     every file of a test must be named so. The folder's path is removed from what the commands print.
//   - Beside the six commands there are cat, cmp, cp, ls and mkdir.
//
// Tests that use this package must not be parallel; see [command.Func]. What needs a real process is tested in
// cmd/internal/e2e. That includes every sweep with a replay to do, since a sweep starts its own program as workers.
package clitest

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/cmd/internal/vefanalyze"
	"github.com/vefkit/vefkit/cmd/internal/vefconvert"
	"github.com/vefkit/vefkit/cmd/internal/veffabric"
	"github.com/vefkit/vefkit/cmd/internal/vefgen"
	"github.com/vefkit/vefkit/cmd/internal/vefreplay"
	"github.com/vefkit/vefkit/cmd/internal/vefsweep"
)

// Root is the repository, as seen from a folder cmd/vef-*.
const Root = "../.."

var commands = map[string]command.Func{
	"vef-analyze": vefanalyze.Run, "vef-convert": vefconvert.Run, "vef-fabric": veffabric.Run,
	"vef-gen": vefgen.Run, "vef-replay": vefreplay.Run, "vef-sweep": vefsweep.Run,
}

// A Shell runs the scripts of one test.
type Shell struct {
	*testing.T
	// Dir is the temporary folder, which scripts call ./.
	Dir string
}

// New returns a Shell with an empty folder.
func New(t *testing.T) Shell { return Shell{t, t.TempDir()} }

// Run runs a script, and returns what it printed and the status of its last command.
func (s Shell) Run(script string, args ...string) (stdout, stderr string, status int) {
	s.Helper()
	return s.run("", script, args)
}

// OK returns the standard output of a script that must succeed.
func (s Shell) OK(script string, args ...string) string {
	s.Helper()
	stdout, stderr, status := s.Run(script, args...)
	if status != 0 {
		s.Fatalf("%s %v: status %d\n%s", script, args, status, stderr)
	}
	return stdout
}

// A Result has the fields of all the commands' JSON that many tests look at.
type Result struct {
	Status         string
	Tasks          int64
	Messages       int64
	Bytes          int64
	Makespan       int64 `json:"makespan_ps"`
	P2PSends       int64 `json:"p2p_sends"`
	P2PBytes       int64 `json:"p2p_bytes"`
	RMAOps         int64 `json:"rma_ops"`
	RMABytes       int64 `json:"rma_bytes"`
	Collectives    any
	Other, Skipped map[string]int64
}

// JSON decodes the standard output of a script that must succeed.
func (s Shell) JSON(script string, args ...string) (r Result) {
	s.Helper()
	s.check(json.Unmarshal([]byte(s.OK(script, args...)), &r))
	return r
}

// Write saves a file in the folder.
func (s Shell) Write(name, text string) {
	s.Helper()
	s.check(os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o666))
}

func (s Shell) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// token matches a word, or a character that ends a command.
var token = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"';|])+|[;|\n]`)

// run gives stdin to the script's first command. The commands of a pipeline run one after the other.
func (s Shell) run(stdin, script string, args []string) (stdout, stderr string, status int) {
	s.Helper()
	var (
		words       []string
		redirection string
	)
	for _, t := range token.FindAllString(script+"\n", -1) {
		switch {
		case t[0] == '>':
			redirection = s.expand(t[1:], args)
		case t != ";" && t != "|" && t != "\n":
			words = append(words, s.expand(t, args))
		case len(words) > 0 && status == 0:
			var out, errs strings.Builder
			status = s.execute(words, strings.NewReader(stdin), &out, &errs)
			stdin, stderr = "", stderr+errs.String()
			switch {
			case redirection != "":
				s.check(os.WriteFile(redirection, []byte(out.String()), 0o666))
			case t == "|":
				stdin = out.String()
			default:
				stdout += out.String()
			}
			words, redirection = nil, ""
		}
	}
	return strings.ReplaceAll(stdout, s.Dir+"/", ""), strings.ReplaceAll(stderr, s.Dir+"/", ""), status
}

var (
	quoted   = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
	inFolder = regexp.MustCompile(`^([^=]*=)?\./`)
)

// expand turns a word of a script into an argument.
func (s Shell) expand(word string, args []string) string {
	s.Helper()
	values := map[string]string{"ROOT": Root, "LULESH": Root + "/samples/lulesh-8.vef"}
	for i, arg := range args {
		values[strconv.Itoa(i+1)] = arg
	}
	word = os.Expand(quoted.ReplaceAllString(word, "$1$2"), func(name string) string {
		value, known := values[name]
		if !known {
			s.Fatalf("the script uses $%s, which has no value", name)
		}
		return value
	})
	return inFolder.ReplaceAllStringFunc(word, func(start string) string {
		return strings.TrimSuffix(start, "./") + s.Dir + "/"
	})
}

// execute runs one command, and returns its status.
func (s Shell) execute(words []string, stdin io.Reader, stdout, stderr io.Writer) int {
	s.Helper()
	run, known := commands[words[0]]
	if known {
		return run(s.Context(), words[1:], stdin, stdout, stderr)
	}
	s.builtin(words[0], words[1:], stdin, stdout)
	return 0
}
