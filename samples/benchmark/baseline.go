//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// firstReleaseRoCE gives the first release's roce preset the delays and headers that the preset has now.
const firstReleaseRoCE = " --set=link.delay=100ns --set=packet.header=82B"

// These match the flags, and the lines of fabric files and of generated traces, that the first release does not know.
// Without them it has bare flows, no host costs, and control frames as long as a header.
var (
	newerFlag = regexp.MustCompile(`^--set=(host\.costs|job\.\d+\.library)=`)
	newerLine = regexp.MustCompile(`^(control_frame |#@ library none$|#@ window )`)
)

// onBaseline returns a job that has the vef-replay of -baseline repeat one of our replays, with some more flags. It
// gets its own copies of a fabric's file and of a generated trace.
func (b *bench) onBaseline(ours *job, flags string) *job {
	j := *ours
	j.name += ", baseline"
	j.command = append(slices.DeleteFunc(slices.Clone(j.command), newerFlag.MatchString), strings.Fields(flags)...)
	if j.command[0] != "" {
		j.command[0] = b.baseline
	}
	for i := 1; i < len(j.command); i++ {
		original := j.command[i]
		if j.command[i-1] != "--fabric" && filepath.Dir(original) != b.dir {
			continue
		}
		older := b.generatedInput("baseline-"+filepath.Base(original), func(path string) error {
			return writeForFirstRelease(path, original)
		})
		prepare := j.prepare
		j.command[i] = older.path
		j.prepare = func(ctx context.Context) error {
			if err := prepare(ctx); err != nil {
				return err
			}
			return older.prepare(ctx)
		}
	}
	return &j
}

// writeForFirstRelease copies a fabric's file or a plain trace, in a form that the first release reads.
func writeForFirstRelease(path, original string) error {
	file, err := os.Open(original)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	err = writeFile(path, func(out *bufio.Writer) {
		for lines.Scan() {
			switch line := lines.Text(); {
			case strings.HasPrefix(line, "#@ annotations "):
				fmt.Fprintln(out, "#@ annotations 1")
			case !newerLine.MatchString(line):
				fmt.Fprintln(out, line)
			}
		}
	})
	return errors.Join(lines.Err(), err)
}
