//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

func TestARegionsNameCannotSteerTheTerminal(t *testing.T) {
	s := clitest.New(t)
	s.Write("t.vef", `VEF3 1 1 1 0 0 0 1000
C0 0
0 0 0 0 0 10 -1
#@ annotations 2
#@ region 0 "a\x1b[2J\nb"
#@ marks 0 +0 .
#@ end
`)
	if stdout, _, _ := s.Run("vef-convert ./t.vef --between start,end -o ./part.vef"); !strings.Contains(stdout, `"a\x1b[2J\nb": 1 time`) {
		t.Errorf("got %q", stdout)
	}
}
