package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/samples/internal/compare"
)

// replayFlows runs vefkit on the topology and the flows in dir. It returns the messages in the order of the flow file.
func replayFlows(ctx context.Context, dir, fabric string, seed int) ([]replay.Message, error) {
	return compare.ReplayFlows(ctx, filepath.Join(dir, flowFile), fabric,
		"topology.path="+filepath.Join(dir, topologyFile), fmt.Sprint("seed=", seed))
}

func slowdowns(messages []replay.Message) (ratios []float64) {
	for _, m := range messages {
		ratios = append(ratios, float64(m.Finish-m.Issue)/float64(m.Ideal))
	}
	return ratios
}
