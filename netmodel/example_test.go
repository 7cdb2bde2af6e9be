package netmodel_test

import (
	"cmp"
	"context"
	"fmt"
	"log"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
)

// A three-level fat tree of 4-port switches has 4³/4 hosts and 5·4²/4 switches. A path between two of its pods
// climbs to the top, and so takes six links.
func ExampleNewFabric() {
	c, err := config.Preset("infiniband")
	if err != nil {
		log.Fatal(err)
	}
	if err := cmp.Or(c.Set("topology.radix", "4"), c.Set("topology.levels", "3")); err != nil {
		log.Fatal(err)
	}
	fabric, err := netmodel.NewFabric(c, 1)
	if err != nil {
		log.Fatal(err)
	}
	description := fabric.Describe()
	fmt.Println(description.Hosts, "hosts and", description.Switches, "switches")
	fmt.Println(len(fabric.Route(0, 15).Steps), "links from the first host to the last")

	findings, err := fabric.Check(context.Background(), true)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("can deadlock:", len(findings.Cycle) > 0)
	// Output:
	// 16 hosts and 20 switches
	// 6 links from the first host to the last
	// can deadlock: false
}
