//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The inputs are printed rather than built with vef.Writer to keep this process
// small: on Linux, a child's peak memory counts that of its parent.

// writePermutation restates the peer's connection matrix as VEF, so both get the same flows.
func writePermutation(dir, matrix string) error {
	text, err := os.ReadFile(matrix)
	if err != nil {
		return err
	}
	var records []string
	for line := range strings.Lines(string(text)) {
		if !strings.Contains(line, "->") {
			continue
		}
		var src, dst, id, bytes int
		if _, err := fmt.Sscanf(line, "%d->%d id %d start 0 size %d", &src, &dst, &id, &bytes); err != nil {
			return fmt.Errorf("%s: %q: %w", matrix, line, err)
		}
		records = append(records, fmt.Sprintln(len(records), src, dst, bytes, 0, 0, -1))
	}
	header := fmt.Sprintf("VEF3 1024 %d 0 0 0 0 1000\n", len(records))
	return os.WriteFile(filepath.Join(dir, "permutation.vef"), []byte(header+strings.Join(records, "")), 0o666)
}

// writePingPong has two tasks answer each other with 8 bytes.
func writePingPong(dir, name string, messages int) error {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintf(out, "VEF3 2 %d 0 0 0 0 1000\n0 0 1 8 4 0 -1\n", messages)
	for id := 1; id < messages; id++ {
		fmt.Fprintln(out, id, id%2, 1-id%2, 8, 6, 100, id-1)
	}
	return errors.Join(out.Flush(), file.Close())
}
