// Package pytorch reads the traces of torch.profiler (Kineto): one JSON file in Chrome's trace format for each rank.
// The result is a [gpu.Trace].
//
//	pytorch.go     finding the files, and the job that they are of
//	json.go        streaming a JSON object; values.go has the forms of its numbers and lists
//	profile.go     the events that matter, as they are kept; ranges.go finds those around a launch
//	kernels.go     which kernels communicate
//	calls.go       what each NCCL kernel does; arguments.go reads its kind, its size and its splits
//	symmetric.go   the collectives of symmetric memory
//	groups.go      the process groups, and keys.go what matches a collective among their members
//	timeline.go    the CPU and the streams, as a graph; waits.go has the dependencies between them
//	execution.go   the splits that an execution trace adds to an old profile
package pytorch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// IsTrace reports whether a file is a profile, or an execution trace that may stand beside one.
func IsTrace(head *input.Head) bool {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(head.Text, `"`+key+`"`) })
	}
	isProfile := has("deviceProperties", "distributedInfo") ||
		has("traceEvents") && has("schemaVersion", "cpu_op", "cuda_runtime", "kernel")
	// A script in the folder may mention those keys. For a file that the user has named, the reader says what is wrong.
	isJSON := head.Named || strings.HasPrefix(strings.TrimSpace(head.Text), "{")
	return isProfile && isJSON || isExecutionTrace(head)
}

// A file is what is kept of a profile once its events are gone.
type file struct {
	*gpu.Rank
	hasRank bool // the file says which rank it is of
	world   int  // the size of the job, or 0 if it does not say
	steps   []int64
	doubts  doubts
}

// doubts counts what a conversion warns of.
type doubts struct {
	oldCalls      int64 // calls that name no process group
	evenAlltoalls int64 // those of them that are alltoalls without splits
	cutSplits     int64
	unawaited     int64 // files in which nothing waits for any call
	unfit         int64 // execution traces whose alltoalls are not their profile's
}

// Read reads the profiles among paths. A file that the user has named is the only profile, since a folder often has
// those of several runs, under any names.
func Read(in *input.Input, paths []string) (*gpu.Trace, error) {
	profiles, executions, err := sortFiles(in, paths)
	if err != nil {
		return nil, err
	}
	in.Expect(profiles, 1)
	files := make([]*file, len(profiles))
	err = in.EachRank(len(files), func(_, i int) (err error) {
		files[i], err = readFile(in, profiles[i], executions)
		return err
	})
	if err != nil {
		return nil, err
	}
	trace := &gpu.Trace{Path: in.Path, Timed: true}
	if err := numberRanks(trace, files); err != nil {
		return nil, err
	}
	numberSteps(files)
	warn(in, files)
	return trace, nil
}

// sortFiles returns the profiles among paths, and the execution traces beside them by the id of their process.
func sortFiles(in *input.Input, paths []string) (profiles []string, executions map[string]string, err error) {
	neighbours := paths
	if paths[0] == in.Path {
		neighbours, _, _ = in.List(filepath.Dir(in.Path)) // a folder that cannot be listed has none
		neighbours = slices.DeleteFunc(neighbours, func(path string) bool {
			return path == in.Path || !strings.HasSuffix(input.BaseName(path), ".json")
		})
		neighbours = append(neighbours, in.Path)
	}
	executions = map[string]string{}
	for _, path := range neighbours {
		head, err := in.Head(path)
		switch isGiven := slices.Contains(paths, path); {
		case err != nil && isGiven:
			return nil, nil, err
		case err != nil:
		case isExecutionTrace(head):
			executions[processOf(head)] = path
		case isGiven:
			profiles = append(profiles, path)
		}
	}
	if profiles == nil {
		return nil, nil, fmt.Errorf("%s is an execution trace, which has no times on the GPU: give the file that "+
			"torch.profiler writes with export_chrome_trace, and leave this one beside it", paths[0])
	}
	return profiles, executions, nil
}

func readFile(in *input.Input, path string, executions map[string]string) (*file, error) {
	p, err := readProfile(in, path)
	if err != nil {
		return nil, err
	}
	f := &file{Rank: &gpu.Rank{Path: path, Skipped: p.skipped}, hasRank: p.info.Rank != nil, world: p.info.world()}
	if f.hasRank {
		f.Number = *p.info.Rank
	}
	if err := p.describeKernels(f); err != nil {
		return nil, err
	}
	f.Fold(p.graph(f))
	if execution := executions[p.process]; execution != "" && f.doubts.evenAlltoalls > 0 {
		return f, f.addSplits(in, execution)
	}
	return f, nil
}

// numberRanks puts the files' ranks in the trace, and finds the size of the job.
func numberRanks(trace *gpu.Trace, files []*file) error {
	for _, f := range files {
		if _, number := input.Numbered(f.Path); !f.hasRank && len(files) > 1 {
			f.Number = number
		}
		if f.Number < 0 || f.Number >= gpu.MaxRanks || f.world > gpu.MaxRanks {
			return fmt.Errorf("%s gives no rank of a job of up to %d, in its distributedInfo or its name: "+
				"start the profiler after init_process_group", f.Path, gpu.MaxRanks)
		}
	}
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(a.Number, b.Number) })
	sized := files[0]
	for i, f := range files {
		if i > 0 && f.Number == files[i-1].Number {
			return fmt.Errorf("%s and %s are both of rank %d: name one file, or a folder with those of one run and "+
				"one cycle of the profiler's schedule", files[i-1].Path, f.Path, f.Number)
		}
		if sized.world == 0 {
			sized = f
		} else if f.world != 0 && f.world != sized.world {
			return fmt.Errorf("%s is of a job of %d ranks, but %s of one of %d: keep each run in a folder of its own",
				sized.Path, sized.world, f.Path, f.world)
		}
		trace.Ranks = append(trace.Ranks, f.Rank)
	}
	trace.World = sized.world
	last := files[len(files)-1]
	if trace.World == 0 && last.Number > 0 {
		trace.World = last.Number + 1
	}
	if last.Number >= max(trace.World, 1) {
		return fmt.Errorf("%s is of rank %d, but the job has %d ranks: keep each run in a folder of its own",
			last.Path, last.Number, trace.World)
	}
	return nil
}

// numberSteps turns each call's step from an index among its file's into one among all files'.
func numberSteps(files []*file) {
	var all []int64
	for _, f := range files {
		all = append(all, f.steps...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	for _, f := range files {
		for i := range f.Ops {
			if op := &f.Ops[i]; op.Step >= 0 {
				op.Step, _ = slices.BinarySearch(all, f.steps[op.Step])
			}
		}
	}
}

func warn(in *input.Input, files []*file) {
	count := func(things string, of func(*doubts) int64) {
		var sum int64
		for _, f := range files {
			sum += of(&f.doubts)
		}
		in.WarnCount(sum, things)
	}
	count("calls taken to be among all ranks, since this PyTorch does not record process groups",
		func(d *doubts) int64 { return d.oldCalls })
	count("alltoalls taken to have equal splits, for want of an execution trace beside the profile",
		func(d *doubts) int64 { return d.evenAlltoalls })
	count("execution traces that are not used, since their alltoalls are not those of their profile",
		func(d *doubts) int64 { return d.unfit })
	count("alltoalls whose splits the profiler has cut short, so the rest is spread evenly",
		func(d *doubts) int64 { return d.cutSplits })
	count("files in which nothing is seen to wait for communication, so a slow network only shows at their end",
		func(d *doubts) int64 { return d.unawaited })
}
