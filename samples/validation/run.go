package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/vefkit/vefkit/analysis/calibrate"
	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/netmodel/config"
)

// folders says where the clusters' measurements and fabric files are.
type folders struct{ data, fabrics string }

// A calibration says which of a cluster's files the costs are fitted to.
type calibration int

const (
	asPreset     calibration = iota // no file: the fabric keeps its preset's costs
	onPingPong                      // only the ping-pongs among the cluster's fitted files
	inFull                          // all of the cluster's fitted files
	calibrations                    // the number of stages
)

// validate calibrates the cluster and predicts all its measurements. It returns nil if it lacks the files for that.
func (c *cluster) validate(ctx context.Context, from folders, stage calibration) (*calibrate.Result, error) {
	start, err := config.Fabric(filepath.Join(from.fabrics, c.name+".toml"))
	if err != nil {
		return nil, err
	}
	opts := calibrate.Options{Start: start, Held: []string{"link.rate"}}
	if c.forced {
		return c.validateForced(ctx, from.data, opts, stage)
	}
	opts.Measurements, err = c.readFiles(from.data)
	if err != nil {
		return nil, err
	}
	for i := range opts.Measurements {
		m := &opts.Measurements[i]
		m.CheckOnly = m.CheckOnly || stage == asPreset || stage == onPingPong && m.Test != measured.PingPong
	}
	return calibrate.Run(ctx, opts)
}

// validateForced is validate for a cluster whose collectives have forced algorithms. It fits the ring allgather, and
// then predicts each other run with its algorithm set.
func (c *cluster) validateForced(
	ctx context.Context, dir string, opts calibrate.Options, stage calibration,
) (*calibrate.Result, error) {
	if stage == onPingPong {
		return nil, nil
	}
	runs, err := c.readForced(dir)
	if err != nil {
		return nil, err
	}
	isRing := func(r forcedRun) bool { return r.Test == measured.Allgather && r.algorithm == "ring" }
	ring := slices.IndexFunc(runs, isRing)
	if ring < 0 {
		return nil, fmt.Errorf("%s has no ring allgather to be calibrated on", c.name)
	}
	runs[0], runs[ring] = runs[ring], runs[0]
	runs[0].CheckOnly = stage == asPreset
	var all *calibrate.Result
	for _, run := range runs {
		if err := opts.Start.Set("collectives."+string(run.Test), run.algorithm); err != nil {
			return nil, err
		}
		opts.Measurements = []calibrate.Measurement{run.Measurement}
		result, err := calibrate.Run(ctx, opts)
		if err != nil {
			return nil, err
		}
		opts.Start = result.Fabric
		if all == nil {
			all = result
		} else {
			all.Comparisons = append(all.Comparisons, result.Comparisons...)
		}
	}
	return all, nil
}
