//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/cmd/internal/vefanalyze"
	"github.com/vefkit/vefkit/cmd/internal/vefreplay"
)

// BenchmarkGrowth repeats and analyses a run whose jobs each have a trace of their own, with one message.
func BenchmarkGrowth(b *testing.B) {
	run := func(b *testing.B, f command.Func, args ...string) {
		var stderr strings.Builder
		if f(b.Context(), args, nil, io.Discard, &stderr) != 0 {
			b.Fatal(stderr.String())
		}
	}
	for _, jobs := range []int{1000, 10000} {
		dir := b.TempDir()
		saved := filepath.Join(dir, "run")
		args := []string{"-o", saved}
		for job := range jobs {
			args = append(args, filepath.Join(dir, fmt.Sprint(job, ".vef")))
			trace := fmt.Appendf(nil, "VEF3 2 1 0 0 0 0 1000\n0 0 1 %d 0 0 -1\n", 1+job%4000)
			if err := os.WriteFile(args[len(args)-1], trace, 0o666); err != nil {
				b.Fatal(err)
			}
		}
		run(b, vefreplay.Run, args...)
		measure := func(name string, f command.Func, args ...string) {
			b.Run(fmt.Sprint(name, "/", jobs), func(b *testing.B) {
				for b.Loop() {
					run(b, f, args...)
				}
			})
		}
		measure("rerun-jobs", vefreplay.Run, "--config", filepath.Join(saved, "config.toml"), "-o", saved, "--force")
		measure("summary-jobs", vefanalyze.Run, "summary", saved)
		measure("explain-jobs", vefanalyze.Run, "explain", saved)
		measure("report-jobs", vefanalyze.Run, "report", saved, "-o", "-")
	}
}
