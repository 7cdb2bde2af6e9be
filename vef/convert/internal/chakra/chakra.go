// Package chakra reads Chakra execution traces, the input of ASTRA-sim: for each rank, a graph of computation and
// communication in protocol buffers. The result is a [gpu.Trace].
//
//	chakra.go     finding the files, and the job that they are of
//	wire.go       the messages and their fields
//	file.go       one rank's nodes, as they are kept; links.go has their dependencies
//	groups.go     the process groups
//	schedule.go   the order in which the nodes of all ranks start
package chakra

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// Options describe what a trace leaves open.
type Options struct {
	// FlopRate, in flop/s, and MemoryBandwidth, in bytes per second, give a time to the nodes that have only their
	// work.
	FlopRate, MemoryBandwidth float64
	// SizeScale multiplies all sizes. It is 0 if the user has not set it, which is as 1.
	SizeScale float64
}

// Read reads the ranks' files. If paths is one file that the user has named, the others of its series are read too.
func Read(in *input.Input, paths []string, opts Options) (*gpu.Trace, error) {
	paths, err := findFiles(in, paths)
	if err != nil {
		return nil, err
	}
	in.Expect(paths, 1)
	files := make([]*file, len(paths))
	err = in.EachRank(len(files), func(_, i int) (err error) {
		files[i], err = readFile(in, paths[i], opts)
		return err
	})
	if err != nil {
		return nil, err
	}
	trace := &gpu.Trace{Path: in.Path}
	for _, f := range files {
		trace.Ranks = append(trace.Ranks, f.Rank)
	}
	trace.World, err = resolveGroups(in, files)
	if err != nil {
		return nil, err
	}
	warn(in, files, opts)
	return trace, schedule(in, files)
}

// rankOf returns the rank of a file, which only its name gives. One without a number is rank 0.
func rankOf(path string) int {
	_, number := input.Numbered(path)
	return max(number, 0)
}

// findFiles returns the files of the trace in the order of their ranks.
func findFiles(in *input.Input, paths []string) (_ []string, err error) {
	if paths[0] == in.Path {
		paths, err = in.Series(in.Path)
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	for i, path := range paths {
		if i > 0 && rankOf(path) == rankOf(paths[i-1]) {
			return nil, fmt.Errorf("%s and %s are both of rank %d: name one of them, or keep each trace in a folder "+
				"of its own", paths[i-1], path, rankOf(path))
		} else if rankOf(path) >= gpu.MaxRanks {
			return nil, fmt.Errorf("%s has no rank below %d in its name: call it PREFIX.RANK.et", path, gpu.MaxRanks)
		}
	}
	return paths, nil
}

func warn(in *input.Input, files []*file, opts Options) {
	count := func(things string, of func(*file) int64) {
		var sum int64
		for _, f := range files {
			sum += of(f)
		}
		in.WarnCount(sum, things)
	}
	count("dependencies on nodes that are not in the file, which are ignored",
		func(f *file) int64 { return f.dangling })
	count("SendRecv kernels taken for alltoalls with equal splits, which is all that Chakra's converter keeps of them",
		func(f *file) int64 { return f.sendRecvs })
	count("optimizer steps whose time Chakra's converter has set to 0", func(f *file) int64 { return f.optimizerSteps })
	count(fmt.Sprintf("nodes without a duration, which are timed at %.4g Tflop/s and %.4g TB/s (--flop-rate and "+
		"--memory-bandwidth)", opts.FlopRate/1e12, opts.MemoryBandwidth/1e12),
		func(f *file) int64 { return f.modelled })
	if slices.ContainsFunc(files, func(f *file) bool { return f.lacksWaits }) {
		in.Warnf("no computation waits for any communication, so a slow network only shows at the end: Chakra's " +
			"converter loses those dependencies, so convert the profiler's own JSON instead")
	}
	if opts.SizeScale == 0 && files[0].schema == "symbolic_tensor_network" {
		in.Warnf("the sizes are read as bytes, as ASTRA-sim does, but the generator of this trace counts elements: " +
			"for numbers of 16 bits, give --size-scale 2")
	}
}
