//go:build unix

package e2e

import (
	"fmt"
	"testing"
)

func TestManyRanksNeedFewOpenFiles(t *testing.T) {
	const ranks = 600
	s := newShell(t)
	s.ok("mkdir simgrid upc")
	for r := range ranks {
		s.write(fmt.Sprint("simgrid/", r), fmt.Sprintf("%d send %d 0 8\n%[1]d recv %[3]d 0 8\n", r, (r+1)%ranks, (r+ranks-1)%ranks))
		s.write(fmt.Sprint("upc/", r), fmt.Sprintf("%d> Program a\n%[1]d> gasnet_nodes(): %d\n%[1]d 0.1s> (P) PUT: sz = 8, node = %[3]d\n", r, ranks, (r+1)%ranks))
	}
	for _, folder := range []string{"simgrid", "upc"} {
		if c := s.json(`gzip -r $1; ulimit -n 32; vef-convert $1 -o a.vef --json`, folder); c.Tasks != ranks || c.P2PBytes+c.RMABytes != 8*ranks {
			t.Errorf("%s: %+v", folder, c)
		}
	}
}

func TestConvertingFromPipes(t *testing.T) {
	s := newShell(t)
	s.ok(`vef-convert "$ROOT/samples/upc-heat-4" -o a.vef
		tar czf - -C "$ROOT/samples" upc-heat-4 | vef-convert - -o - | cmp - a.vef
		mkfifo pipe; gzip -dc "$ROOT"/samples/upc-heat-4/* >pipe & vef-convert pipe -o - | cmp - a.vef`)
}
