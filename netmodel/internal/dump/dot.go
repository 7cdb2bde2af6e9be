package dump

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

// WriteDOT writes a graph for Graphviz, with the hosts at the bottom.
func (f *Fabric) WriteDOT(w io.Writer) error {
	// Graphviz expands escapes such as \N, and HTML entities, even between quotes.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "graph fabric {\n\trankdir=BT;\n")
	for node, n := range f.Nodes {
		shape := "box"
		if node < f.Hosts {
			shape = "ellipse"
		}
		fmt.Fprintf(out, "\tn%d [label=\"%s\", shape=%s];\n", node, escape.Replace(scan.Clean(n.Name)), shape)
	}
	for _, c := range f.Cables {
		a, b := c.Ends[0].Node, c.Ends[1].Node
		fmt.Fprintf(out, "\tn%d -- n%d", min(a, b), max(a, b))
		if words := c.quantities(); words != nil {
			fmt.Fprintf(out, ` [tooltip="%s"]`, strings.Join(words, " "))
		}
		fmt.Fprint(out, ";\n")
	}
	fmt.Fprint(out, "}\n")
	return out.Flush()
}
