package pytorch

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

var (
	executionStart = regexp.MustCompile(`\A\s*\{[^\[{]*"nodes"\s*:\s*\[`)
	executionKeys  = regexp.MustCompile(`"schema"\s*:\s*"\d|"rf_id"`)
	processKey     = regexp.MustCompile(`"pid"\s*:\s*(\d+)`)
)

// isExecutionTrace reports whether a file is what PyTorch's ExecutionTraceObserver writes.
func isExecutionTrace(head *input.Head) bool {
	return executionStart.MatchString(head.Text) && executionKeys.MatchString(head.Text)
}

// processOf returns the id of the process that wrote an execution trace, or "?" if its start does not say.
func processOf(head *input.Head) string {
	if m := processKey.FindStringSubmatch(head.Text); m != nil {
		return m[1]
	}
	return "?"
}

// An alltoall is one of an execution trace.
type alltoall struct {
	id, bytes int64
	splits    []int64
}

// readAlltoalls returns the alltoalls of an execution trace of schema 1.0.1, in the order of their calls. Later
// schemas go with profiles that have the splits themselves.
func readAlltoalls(in *input.Input, path string) (list []alltoall, err error) {
	doc := document{array: "nodes", element: func(d *json.Decoder, _ int) error {
		var node struct {
			Name   string          `json:"name"`
			ID     int64           `json:"id"`
			Inputs json.RawMessage `json:"inputs"`
		}
		if err := d.Decode(&node); err != nil || node.Name != "record_param_comms" {
			return err
		}
		// The inputs are a tensor, a sequence number, a group, a rank, the kind, and the input's and output's splits.
		// A tensor is its id, storage, offset, elements, bytes for each, and device. Other calls have other inputs.
		var tensor [5]scalar
		var kind string
		a, ignored := alltoall{id: node.ID}, new(json.RawMessage)
		inputs := []any{&tensor, ignored, ignored, ignored, &kind, &a.splits}
		fits := json.Unmarshal(node.Inputs, &inputs) == nil &&
			!slices.ContainsFunc(a.splits, func(n int64) bool { return n < 0 || n > gpu.MaxBytes })
		if op, _ := opNamed(kind); fits && op.Operation == vef.Alltoall {
			a.bytes = tensor[3].integer() * tensor[4].integer()
			list = append(list, a)
		}
		return nil
	}}
	err = doc.read(in, path)
	slices.SortStableFunc(list, func(a, b alltoall) int { return cmp.Compare(a.id, b.id) })
	return slices.DeleteFunc(list, func(a alltoall) bool { return a.bytes == 0 }), err
}

// addSplits gives the file's alltoalls the splits in an execution trace. That may cover fewer steps or more than the
// profile, so the shorter series of alltoalls is laid on the first stretch of the longer that has the same sizes.
func (f *file) addSplits(in *input.Input, path string) error {
	recorded, err := readAlltoalls(in, path)
	if err != nil {
		return err
	}
	var ops []*gpu.Op
	for i := range f.Ops {
		if op := &f.Ops[i]; op.Kind == gpu.Collective && op.Operation == vef.Alltoall && op.Bytes > 0 {
			ops = append(ops, op)
		}
	}
	common := min(len(ops), len(recorded))
	for shift := 0; common > 0 && shift <= max(len(ops), len(recorded))-common; shift++ {
		own, theirs := ops[min(shift, len(ops)-common):][:common], recorded[min(shift, len(recorded)-common):][:common]
		if slices.EqualFunc(own, theirs, func(op *gpu.Op, a alltoall) bool { return op.Bytes == a.bytes }) {
			for i, op := range own {
				op.Splits = uneven(theirs[i].splits)
			}
			f.doubts.evenAlltoalls -= int64(common)
			return nil
		}
	}
	f.doubts.unfit++
	return nil
}
