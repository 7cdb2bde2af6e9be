//go:build unix

package main

import (
	"os"
	"regexp"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

func TestTheManualsInputs(t *testing.T) {
	for page, want := range map[string]int64{"goal": 64_000, "flow-lists": 1_564_000} {
		s := clitest.New(t)
		s.Write("a", regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindStringSubmatch(string(clitest.Must(os.ReadFile(clitest.Root + "/docs/" + page + ".md"))))[1])
		if r := s.JSON("vef-convert ./a -o - | vef-replay - --json"); r.Bytes != want {
			t.Errorf("%s: %+v", page, r)
		}
	}
}

func TestFlopRateScalesComputation(t *testing.T) {
	s := clitest.New(t)
	s.Write("trace.txt", "0 compute 2e9\n")
	for flags, want := range map[string]int64{
		"": 2e12, "--flop-rate 4Gf": 5e11, "--flop-rate 2.5e8": 8e12, "--flop-rate '1 TFLOP/s'": 2e9,
	} {
		r := s.JSON("cat ./trace.txt | vef-convert - -o - " + flags + " | vef-replay - --json")
		if r.Makespan != want {
			t.Errorf("%s: %+v", flags, r)
		}
	}
}
