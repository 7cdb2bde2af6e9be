package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/calibrate"
	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A cluster is a folder of measurements. Its fabric file has the same name.
type cluster struct {
	name string
	// fitted is a regular expression for the names of the files that the costs are fitted to. ignored matches the files
	// that are not even predicted.
	fitted, ignored string
	// forced means that the cluster has one table of collectives, each run with a forced algorithm. It is calibrated on
	// the ring allgather.
	forced bool
	// pooled means that the cluster counts towards the headline figures. Such a cluster has both point-to-point tests
	// and collectives, under a library whose rules vefkit models.
	pooled bool
}

var clusters = []cluster{
	{name: "alaska-edr", fitted: "latency|pingpong|bw|allreduce", pooled: true},
	{name: "alaska-roce", fitted: "latency|pingpong|bw|allreduce", pooled: true},
	{name: "abci-v", fitted: "multi_lat|mbw_mr|allreduce-2x4", ignored: "nccl", pooled: true},
	{name: "marenostrum5", forced: true},
	{name: "leonardo", forced: true},
	// Its fabric file has the nodes on one switch. The second allreduce only repeats the one that is fitted.
	{name: "archer2", fitted: "pingpong|allreduce", ignored: "diffswitch|allreduce.*-2"},
	// Its one ping-pong ran within a node. Its runs on 8 and 16 nodes would take long to replay.
	{name: "csd3-skylake-opa", fitted: "pingpong", ignored: "-(8|16)x32"},
}

var layoutInName = regexp.MustCompile(`-(\d+x\d+)`)

// readFiles reads a cluster's benchmark output, whose names say where it ran.
func (c *cluster) readFiles(dir string) (all []calibrate.Measurement, _ error) {
	entries, err := os.ReadDir(filepath.Join(dir, c.name))
	for _, entry := range entries {
		name := entry.Name()
		layout := layoutInName.FindStringSubmatch(name)
		if layout == nil || c.ignored != "" && regexp.MustCompile(c.ignored).MatchString(name) {
			continue
		}
		found, _, err := calibrate.Read(filepath.Join(dir, c.name, name) + "@" + layout[1])
		if err != nil {
			return nil, err
		}
		for _, m := range found {
			m.CheckOnly = !regexp.MustCompile(c.fitted).MatchString(name)
			all = append(all, m)
		}
	}
	return all, err
}

// A forcedRun is a collective with one algorithm.
type forcedRun struct {
	calibrate.Measurement
	algorithm string
}

// algorithms maps Open MPI's names of algorithms to vefkit's, where they differ. Open MPI's linear_sync alltoall has no
// window unless one is set, and is then the same as linear.
var algorithms = map[string]string{
	"default": "auto", "neighbor": "neighbour-exchange", "modified_bruck": "bruck", "linear_sync": "linear",
	"binary": "binary-tree", "knomial": "k-nomial", "scatter_allgather_ring": "ring",
	"split_binary": "split-binary-tree", "ring_segmented": "segmented-ring",
}

// readForced reads collectives.tsv, whose columns are the operation, the algorithm, the nodes, the bytes of all
// ranks together, the samples, and the 10th, 50th and 90th percentile of the slowest rank's time in µs.
func (c *cluster) readForced(dir string) (runs []forcedRun, _ error) {
	path := filepath.Join(dir, c.name, "collectives.tsv")
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma, reader.FieldsPerRecord = '\t', 8
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i := 1; i < len(rows); i++ {
		row := rows[i]
		nodes, errNodes := strconv.Atoi(row[2])
		bytes, errBytes := unit.ParseSize(row[3])
		time, errTime := unit.ParseTime(row[6] + "us")
		if err := cmp.Or(errNodes, errBytes, errTime); err != nil || nodes < 2 {
			return nil, fmt.Errorf("%s:%d: the nodes, bytes and median must be numbers", path, i+1)
		}
		test := measured.Test(strings.Replace(row[0], "bcast", "broadcast", 1))
		if test == measured.Allgather || test == measured.Alltoall {
			bytes /= unit.Size(nodes)
		}
		if bytes < 4 { // under one element, so nothing was sent
			continue
		}
		algorithm := cmp.Or(algorithms[row[1]], strings.ReplaceAll(row[1], "_", "-"))
		name := row[0] + ", " + row[1]
		k := slices.IndexFunc(runs, func(r forcedRun) bool { return r.Name == name })
		if k < 0 {
			k, runs = len(runs), append(runs, forcedRun{algorithm: algorithm, Measurement: calibrate.Measurement{
				Table:  measured.Table{File: path, Line: i + 1, Name: name, Test: test, Slowest: true},
				Layout: calibrate.Layout{Nodes: nodes, RanksPerNode: 1}, CheckOnly: true,
			}})
		}
		runs[k].Points = append(runs[k].Points, measured.Point{Bytes: bytes, Time: time})
	}
	return runs, nil
}
