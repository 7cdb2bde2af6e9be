package pytorch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
)

// symmetricPrefix begins the operators of PyTorch's symmetric memory, whose kernels access their peers' memory
// directly. They have no record_param_comms.
const symmetricPrefix = "symm_mem::"

// symmetricCollectives has the operators that are one collective, and the index of the argument that is its input.
var symmetricCollectives = map[string]struct {
	operation vef.Op
	input     int
}{
	"multimem_all_reduce_":             {vef.Allreduce, 0},
	"multimem_one_shot_all_reduce":     {vef.Allreduce, 0},
	"multimem_one_shot_all_reduce_out": {vef.Allreduce, 0},
	"one_shot_all_reduce":              {vef.Allreduce, 0},
	"one_shot_all_reduce_out":          {vef.Allreduce, 0},
	"one_shot_all_reduce_copy":         {vef.Allreduce, 1},
	"one_shot_all_reduce_copy_out":     {vef.Allreduce, 1},
	"two_shot_all_reduce_":             {vef.Allreduce, 0},
	"two_shot_all_reduce_out":          {vef.Allreduce, 0},
	"multimem_one_shot_reduce_out":     {vef.Reduce, 0},
	"multimem_all_gather_out":          {vef.Allgather, 0},
	"reduce_scatter_out":               {vef.ReduceScatter, 0},
}

// localOperators are those of symmetric memory that move no data between ranks.
var localOperators = []string{"_async_input_mm", "_rendezvous", "memset32_", "stream_write_value32_"}

func (p *profile) addSymmetric(e *event) (err error) {
	r := callRange{
		thread: p.threads.of(e.Process, e.Thread), name: strings.TrimPrefix(string(e.Name), symmetricPrefix),
		args: new(arguments),
	}
	r.interval, err = e.decode(r.args)
	if r.name != "" && !slices.Contains(localOperators, r.name) {
		p.symmetric = append(p.symmetric, r)
	}
	return err
}

// describeForeign finds the call of a kernel that is not NCCL's, which is possible for a collective of symmetric
// memory. Any other is counted as skipped, either here or with its operator.
func (d *describer) describeForeign(w *work) (err error) {
	var operator *callRange
	if w.launch >= 0 {
		_, operator, _ = d.symmetric.around(&d.calls[w.launch])
	}
	if operator == nil {
		d.skipped["kernel of "+w.kernel.library]++
		return nil
	}
	known, isCollective := symmetricCollectives[operator.name]
	shapes, types := operator.args.Shapes, operator.args.Types
	group, isGroupKnown := d.info.onlyGroup()
	if !isCollective || !isGroupKnown || known.input >= min(len(shapes), len(types)) || operator.kernel != nil {
		return nil
	}
	op := gpu.Op{Operation: known.operation}
	op.Group, err = d.groups.of(&arguments{Group: group})
	if err != nil {
		return err
	}
	input := arguments{Shapes: shapes[known.input:][:1], Types: types[known.input:][:1]}
	op.Bytes, err = input.shapeBytes()
	operator.kernel, w.kernel.calls = w, []call{{op, -1}}
	return err
}

// skipSymmetric counts the operators of symmetric memory that have not become a call.
func (p *profile) skipSymmetric() {
	for _, r := range p.symmetric {
		if r.kernel == nil {
			p.skipped[fmt.Sprintf("%s%.60s", symmetricPrefix, r.name)]++
		}
	}
}
