//go:build unix

package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

var genExample = regexp.MustCompile(`(?m)^ *(vef-gen .*) -o [a-z-]+\.vef\S*$`)

// The examples of every kind pass the check, with and without annotations. So
// that the tests stay short, they replay with the largest packets.
func TestGeneratorExamplesCheckAndReplay(t *testing.T) {
	for _, kind := range []string{"flows", "incast", "rpc", "storage", "shuffle", "training", "collective", "pattern", "mix"} {
		t.Run(kind, func(t *testing.T) {
			s := clitest.New(t)
			var commands []string
			for _, match := range genExample.FindAllStringSubmatch(s.OK("vef-gen "+kind+" --help"), -1) {
				commands = append(commands, strings.ReplaceAll(match[1], " samples/", " $ROOT/samples/"))
			}
			if kind == "mix" {
				for _, path := range clitest.Must(filepath.Glob(clitest.Root + "/samples/workloads/*.toml")) {
					commands = append(commands, "vef-gen mix $ROOT/samples/workloads/"+filepath.Base(path))
				}
			}
			if len(commands) < 2 {
				t.Fatalf("the examples are %q", commands)
			}
			const quickly = " --json --threads 1 --set packet.mtu=1MB --set switch.buffer=8MB"
			for _, command := range commands {
				made, checked := s.JSON(command+" -o ./a.vef.zst --json"), s.JSON("vef-analyze check ./a.vef.zst --json")
				if made.Collectives == 0.0 && (checked.Messages != made.Messages || checked.Bytes != made.Bytes) {
					t.Errorf("%s reports %+v, but holds %+v", command, made, checked)
				}
				s.OK(command + " --plain -o ./plain.vef; vef-analyze check ./plain.vef")
				if strings.Contains(s.OK("cat ./plain.vef"), "#") {
					t.Errorf("%s --plain writes annotations", command)
				}
				annotated := command + " -o - | vef-replay -"
				if kind == "training" || kind == "collective" {
					// NCCL's protocols add flags to the data, which at most double it.
					checked = s.JSON("vef-analyze check ./plain.vef --json")
					if got := s.JSON(annotated + quickly); got.Status != "complete" || got.Bytes < checked.Bytes || got.Bytes > 2*checked.Bytes {
						t.Errorf("%s gives %+v under NCCL, and holds %+v", command, got, checked)
					}
					annotated += " --set job.0.library=none"
				}
				for _, replay := range []string{annotated, "vef-replay ./plain.vef"} {
					if got := s.JSON(replay + quickly); got.Status != "complete" || got.Bytes != checked.Bytes {
						t.Errorf("%s: %s gives %+v, want %+v", command, replay, got, checked)
					}
				}
			}
		})
	}
}
