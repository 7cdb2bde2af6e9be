package clitest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the scenarios in testdata with what the commands print now")

// Scenarios runs each file testdata/*.txt as a subtest with a [Shell] of its own. The first character of a line says
// what it is:
//
//	# a comment
//	$ a script
//	< a line of the script's standard input
//	> a line that it writes to standard output
//	! a line that it writes to standard error
//	? its status, unless that is 0
//
// The flag -update rewrites the last three kinds. Read the diff before you commit it: these files guard against
// change, and do not show that a figure is right.
func Scenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("testdata has no scenarios", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			s := New(t)
			want, err := os.ReadFile(path)
			s.check(err)
			got := s.play(string(want))
			if *update {
				s.check(os.WriteFile(path, []byte(got), 0o666))
			} else if got != string(want) {
				diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n"))
				t.Errorf("-%s +now (if the change is meant, run this test with -update):\n%s", path, diff)
			}
		})
	}
}

// play returns a scenario with the results that its scripts have now.
func (s Shell) play(scenario string) string {
	s.Helper()
	var out strings.Builder
	lines := strings.Split(strings.TrimSuffix(scenario, "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		kind, script, _ := strings.Cut(lines[i], " ")
		switch kind {
		case "", "#":
			fmt.Fprintln(&out, lines[i])
		case ">", "!", "?":
		case "$":
			fmt.Fprintln(&out, lines[i])
			stdin := ""
			for i+1 < len(lines) && strings.HasPrefix(lines[i+1], "<") {
				i++
				fmt.Fprintln(&out, lines[i])
				stdin += strings.TrimPrefix(lines[i][1:], " ") + "\n"
			}
			stdout, stderr, status := s.run(stdin, script, nil)
			out.WriteString(quote(">", s.normalize(stdout)) + quote("!", s.normalize(stderr)))
			if status != 0 {
				fmt.Fprintln(&out, "?", status)
			}
		default:
			s.Fatalf("line %d of the scenario must start with one of # $ < > ! ? and a space: %s", i+1, lines[i])
		}
	}
	return out.String()
}

// quote starts each line of a stream with its mark. It drops trailing spaces, which editors would drop too.
func quote(mark, stream string) string {
	var out strings.Builder
	for line := range strings.Lines(stream) {
		out.WriteString(strings.TrimRight(mark+" "+line, " \n") + "\n")
		if !strings.HasSuffix(line, "\n") {
			out.WriteString(mark + " (no newline at the end)\n")
		}
	}
	return out.String()
}

var longFraction = regexp.MustCompile(`\b\d+\.\d{10,}\b`)

// normalize removes what differs between machines: the repository's path, and the last digits of floating-point
// numbers, which depend on whether the processor fuses a multiplication with an addition. Wall times need no rule,
// since only a sweep with workers prints any.
func (s Shell) normalize(output string) string {
	root, err := filepath.Abs(Root)
	s.check(err)
	output = strings.ReplaceAll(strings.ReplaceAll(output, Root+"/", "$ROOT/"), root+"/", "$ROOT/")
	return longFraction.ReplaceAllStringFunc(output, func(number string) string {
		value, _ := strconv.ParseFloat(number, 64) // the pattern only matches numbers
		return strconv.FormatFloat(value, 'g', 9, 64)
	})
}
