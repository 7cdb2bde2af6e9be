package netmodel

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/topology"
)

// A oneMessage program sends a packet to a host.
type oneMessage int

func (dst oneMessage) Start(h *Host)        { h.Send(&Message{DstHost: int(dst), Bytes: 4096}) }
func (oneMessage) Wake(*Host, int)          {}
func (oneMessage) Receive(*Host, *Delivery) {}

// BenchmarkGrowth reads a fat tree from an edge list, and runs a ring of four hosts in it. The balanced routes to the
// last hosts depend on those to all the others.
func BenchmarkGrowth(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	for _, radix := range []int{22, 48} {
		g, err := topology.FatTree(radix, 3, radix/2)
		must(err)
		var edges bytes.Buffer
		must(g.WriteEdges(&edges))
		c, err := config.Preset(config.DefaultPreset)
		must(err)
		path := filepath.Join(b.TempDir(), "tree.edges")
		must(os.WriteFile(path, edges.Bytes(), 0o600))
		must(c.Set("topology.path", path))
		for i, first := range []int{0, g.Hosts() - 4} {
			b.Run(fmt.Sprintf("hosts=%d/%s", g.Hosts(), []string{"first", "last"}[i]), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					n, err := New(c, 0)
					must(err)
					for i := range 4 {
						n.Attach(first+i, oneMessage(first+(i+1)%4))
					}
					outcome, err := n.Run(b.Context(), Options{})
					if err != nil || outcome.Messages != 4 {
						b.Fatal(outcome.Messages, err)
					}
				}
			})
		}
	}
}
