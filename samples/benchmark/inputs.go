//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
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

// writePermutation writes htsim's connection matrix, in which each host sends 2 MB to another.
func writePermutation(path string, hosts int) error {
	cycle := rand.New(rand.NewPCG(1, 1)).Perm(hosts)
	return writeFile(path, func(out *bufio.Writer) {
		fmt.Fprintf(out, "Nodes %d\nConnections %[1]d\n", hosts)
		for i, src := range cycle {
			fmt.Fprintf(out, "%d->%d id %d start 0 size 2000000\n", src, cycle[(i+1)%hosts], i+1)
		}
	})
}
