package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/calibrate"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/workloads"
)

// A system is a machine whose results are in the file of measurements, with what tells it from the preset h100-rails.
type system struct{ name, settings string }

// blackwell is the bus bandwidth that rings reach on the NVLink of a B200.
const blackwell = "scale_up.rate=682GB/s"

// twoServerSystems is how many of the first systems are two servers of H100s.
const twoServerSystems = 2

var systems = []system{
	{"h100-aws-p5-efa", ""},
	{"h100-gcp-a3-mega", ""},
	{"h100-ib-sharp", "collectives.allreduce=in-network"},
	{"b200-aws-1-server", blackwell},
	{"b200-aws-4-servers", blackwell},
	{"gb200-1-rack", blackwell + " server.gpus=4 scale_up.gpus=72"},
	{"gb200-2-racks", blackwell + " server.gpus=4 scale_up.gpus=72"},
}

// compare replays each of the system's sizes from the least on. The file's columns are the system, its GPUs, the bytes,
// the time in µs and the bus bandwidth in GB/s. Where the time is empty, it follows from the bandwidth.
func (s system) compare(ctx context.Context, path string, least unit.Size) (sizes []calibrate.Size, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma, reader.FieldsPerRecord = '\t', 5
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, row := range rows {
		if row[0] != s.name {
			continue
		}
		gpus, errGPUs := strconv.ParseFloat(row[1], 64)
		bytes, errBytes := unit.ParseSize(row[2])
		figure, errFigure := strconv.ParseFloat(cmp.Or(row[3], row[4]), 64)
		if cmp.Or(errGPUs, errBytes, errFigure) != nil || figure <= 0 {
			return nil, fmt.Errorf("%s:%d: the GPUs, bytes and time or bandwidth must be numbers", path, i+1)
		}
		if bytes < max(least, 1) { // an empty call sends nothing
			continue
		}
		size := calibrate.Size{Bytes: bytes, Measured: unit.Time(figure * float64(unit.Microsecond))}
		if row[3] == "" {
			size.Measured = unit.Time(float64(bytes) * 2 * (gpus - 1) / gpus / figure * float64(unit.Nanosecond))
		}
		size.Predicted, err = s.replay(ctx, row[1], row[2])
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, size)
	}
	if len(sizes) == 0 {
		return nil, fmt.Errorf("%s has no row for the system %s", path, s.name)
	}
	return sizes, nil
}

// replay returns the time of one allreduce.
func (s system) replay(ctx context.Context, gpus, bytes string) (unit.Time, error) {
	spec, errSpec := workloads.New("collective")
	c, errPreset := config.Preset("h100-rails")
	if err := cmp.Or(errSpec, errPreset); err != nil {
		return 0, err
	}
	err := cmp.Or(spec.Set("hosts", gpus), spec.Set("size", bytes), spec.Set("iterations", "1"))
	for _, setting := range strings.Fields(s.settings) {
		key, value, _ := strings.Cut(setting, "=")
		err = cmp.Or(err, c.Set(key, value))
	}
	if err != nil {
		return 0, err
	}
	generated, _, err := spec.Generate(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer generated.Close()
	trace, err := generated.Load(ctx, "allreduce")
	if err != nil {
		return 0, err
	}
	defer trace.Close()
	r, err := replay.New(c, trace)
	if err != nil {
		return 0, err
	}
	result, err := r.Run(ctx, replay.Options{})
	if err != nil {
		return 0, err
	}
	if status := result.Summary.Status; status != replay.Complete {
		return 0, fmt.Errorf("the replay of %s bytes on %s ended as %s", bytes, s.name, status)
	}
	return result.Summary.Makespan, nil
}
