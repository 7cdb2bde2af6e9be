// Package compare has what the comparisons with other simulators share: running as a program, replaying a peer's
// list of flows, and the figures of their tables.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/convert"
)

// ReplayFlows converts a peer's file of flows and replays it on one thread. fabric is a preset or a file, and each of
// the settings is a KEY=VALUE on top of it. The messages are returned in the order of their ids.
func ReplayFlows(ctx context.Context, flowFile, fabric string, settings ...string) ([]replay.Message, error) {
	cfg, err := config.Fabric(fabric)
	if err != nil {
		return nil, err
	}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if err := cfg.Set(key, value); err != nil {
			return nil, err
		}
	}
	converted, _, err := convert.Convert(ctx, flowFile, convert.Options{})
	if err != nil {
		return nil, err
	}
	defer converted.Close()
	trace, err := converted.Load(ctx, filepath.Base(flowFile))
	if err != nil {
		return nil, err
	}
	defer trace.Close()
	r, err := replay.New(cfg, trace)
	if err != nil {
		return nil, err
	}
	var messages []replay.Message
	result, err := r.Run(ctx, replay.Options{Threads: 1, Messages: func(batch []replay.Message) error {
		messages = append(messages, batch...)
		return nil
	}})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(ctx.Err(), result.Deadlock, result.Undelivered); err != nil {
		return nil, err
	}
	slices.SortFunc(messages, func(a, b replay.Message) int { return cmp.Compare(a.ID, b.ID) })
	return messages, nil
}

// Percentile returns the least of the values that the given percent of them do not exceed.
func Percentile(values []float64, percent int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

// Difference returns by how many percent our figure exceeds the peer's, with its sign, as the docs print it.
func Difference(ours, theirs float64) string {
	return strings.Replace(fmt.Sprintf("%+.1f%%", 100*(ours/theirs-1)), "-", "−", 1)
}
