package topology_test

import (
	"fmt"
	"log"

	"github.com/vefkit/vefkit/netmodel/topology"
)

// In a 4x4 torus, a packet from (0, 0) to (3, 1) goes backwards over the first dimension's
// dateline, in layer 1, and then along the second.
func Example() {
	g, err := topology.Torus([]int{4, 4}, 1)
	if err != nil {
		log.Fatal(err)
	}
	routing, _, err := topology.NewRouting(g, topology.Options{Algorithm: topology.Minimal})
	if err != nil {
		log.Fatal(err)
	}
	router, dst := routing.NewRouter(nil), g.Find("host7")
	var course topology.Course
	for node, in := g.Find("host0"), 0; node != dst; {
		hop := router.Next(node, in, dst, &course)
		fmt.Printf("%s: port %d, layer %d\n", g.Name(node), hop.Port, hop.Layer)
		node, in = g.Peer(node, hop.Port)
	}
	// Output:
	// host0: port 0, layer 0
	// switch0: port 2, layer 1
	// switch3: port 3, layer 0
	// switch7: port 0, layer 0
}
