package clitest

import (
	"os"
	"strings"
	"testing"
)

// Must returns v, and panics on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// ReferenceData returns the folder of other people's traces, which lies beside the repository.
// Without it the test is skipped, or fails if CI is set.
func ReferenceData(t *testing.T) string {
	t.Helper()
	const dir = Root + "/../shared/data"
	_, err := os.Stat(dir)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("needs the reference traces: %v", err)
	} else if err != nil {
		t.Skipf("needs the reference traces: %v", err)
	}
	return dir
}

// HelpHasExamples checks that the help of each command line, such as "vef-fabric route", shows examples.
func HelpHasExamples(t *testing.T, lines ...string) {
	t.Helper()
	for _, line := range lines {
		help := New(t).OK(line + " --help")
		if !strings.Contains(help, "Examples:") {
			t.Errorf("%s --help:\n%s", line, help)
		}
	}
}
