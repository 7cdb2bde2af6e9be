//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The inputs are streamed rather than built with vef.Writer to keep this process
// small: on Linux, a child's peak memory counts that of its parent.

func writeFile(path string, fill func(*bufio.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fill(out)
	return errors.Join(out.Flush(), file.Close())
}

// writePingPong has two tasks answer each other with 8 bytes.
func writePingPong(path string, messages int) error {
	return writeFile(path, func(out *bufio.Writer) {
		fmt.Fprintf(out, "VEF3 2 %d 0 0 0 0 1000\n0 0 1 8 4 0 -1\n", messages)
		for id := 1; id < messages; id++ {
			fmt.Fprintln(out, id, id%2, 1-id%2, 8, 6, 100, id-1)
		}
	})
}

// recordRPCs writes the run folder rpcs, unless it is there.
func recordRPCs(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "rpcs")); err == nil {
		return nil
	}
	for _, line := range []string{"vef-gen rpc --hosts 1000 --requests 10000 -o rpcs.vef", "vef-replay rpcs.vef -o rpcs"} {
		words := strings.Fields(line)
		cmd := exec.Command(filepath.Join(dir, words[0]), words[1:]...)
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return nil
}
