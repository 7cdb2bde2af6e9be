package dump

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/graphfile"
)

// WriteEdges writes an edge list, which keeps the hosts' numbers. It has no
// place for ports, addresses, error rates and the latency of switches.
func (f *Fabric) WriteEdges(w io.Writer) error {
	const hostsPerLine = 8
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "# The hosts in their order, then a line for each cable: A B [RATE] [DELAY]")
	for nodes := range slices.Chunk(f.Nodes[:f.Hosts], hostsPerLine) {
		fmt.Fprint(out, "hosts")
		for _, n := range nodes {
			fmt.Fprint(out, " ", graphfile.EdgeListName(n.Name))
		}
		fmt.Fprintln(out)
	}
	for _, c := range f.Cables {
		a, b := f.Nodes[c.Ends[0].Node], f.Nodes[c.Ends[1].Node]
		if c.Ends[0].Node > c.Ends[1].Node { // parallel cables in opposite directions would be read as one
			a, b = b, a
		}
		words := []string{graphfile.EdgeListName(a.Name), graphfile.EdgeListName(b.Name)}
		fmt.Fprintln(out, strings.Join(append(words, c.quantities()...), " "))
	}
	return out.Flush()
}

// quantities prints the rate and the delay, where they are known.
func (c Cable) quantities() []string {
	var words []string
	if c.Rate > 0 {
		words = append(words, c.Rate.String())
	}
	if c.Delay >= 0 {
		words = append(words, c.Delay.String())
	}
	return words
}
