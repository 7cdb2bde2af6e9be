package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/samples/internal/compare"
)

// A result is one run of either simulator.
type result struct {
	finishes []float64 // when each flow's last byte had arrived, in µs and in any order
	resent   int64     // the packets that were sent again
}

func microseconds(t unit.Time) float64 { return float64(t) / float64(unit.Microsecond) }

// replay runs vefkit on a scenario.
func (c *comparison) replay(ctx context.Context, s scenario, seed int) (r result, _ error) {
	settings := []string{fmt.Sprint("topology.radix=", s.radix), fmt.Sprint("seed=", seed)}
	for _, m := range s.mechanisms {
		settings = append(settings, strings.Fields(m.settings)...)
	}
	messages, err := compare.ReplayFlows(ctx, filepath.Join(c.matrices, s.file), c.fabric, settings...)
	for _, m := range messages {
		r.finishes, r.resent = append(r.finishes, microseconds(m.Finish)), r.resent+m.Retransmits
	}
	return r, err
}
