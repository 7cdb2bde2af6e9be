package pytorch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
)

// A call is what a kernel does, or one of the things.
type call struct {
	gpu.Op
	sequence int64 // the group's count of collectives, or -1 if the profile has none
}

// A describer finds what the NCCL kernels of a profile do. Their names do not say: any of them can run any operation.
type describer struct {
	*profile
	file   *file
	groups groupTable
	// unclaimed holds, by thread, the index of the first range that is later than the thread's last NCCL launch.
	unclaimed map[int32]int
}

// describeKernels fills in the calls of the NCCL kernels. Those of which the profile says nothing become computation.
func (p *profile) describeKernels(f *file) error {
	d := describer{
		profile: p, file: f, unclaimed: map[int32]int{},
		groups: groupTable{info: &p.info, byName: map[[2]scalar]*gpu.Group{}, world: f.world},
	}
	var kernels []*work
	for i := range p.work {
		if p.work[i].kernel != nil {
			kernels = append(kernels, &p.work[i])
		}
	}
	slices.SortStableFunc(kernels, func(a, b *work) int { return cmp.Compare(a.launch, b.launch) })
	described, unknown := 0, 0
	for _, w := range kernels {
		k, describe := w.kernel, d.describe
		if k.library != "" {
			describe = d.describeForeign
		}
		if err := describe(w); err != nil {
			return fmt.Errorf("%s, event %d: %w", p.path, k.event, err)
		}
		switch {
		case k.calls != nil || k.isMerged:
			described++
			continue
		case k.library != "":
		case w.launch < 0:
			unknown++
			p.skipped["NCCL kernel launched before the profile began"]++
		default:
			unknown++
			p.skipped["NCCL kernel of a CUDA graph, or not from torch.distributed"]++
		}
		w.kernel = nil
	}
	if described == 0 && unknown > 0 {
		return fmt.Errorf("%s does not say what its %d NCCL kernels do: record with activities=[ProfilerActivity.CPU, "+
			"ProfilerActivity.CUDA] and record_shapes=True, and without CUDA graphs", p.path, unknown)
	}
	p.skipSymmetric()
	f.world = cmp.Or(d.groups.world, d.groups.leastWorld)
	return p.checkOneDevice()
}

func (p *profile) checkOneDevice() error {
	devices := make([]scalar, len(p.streams))
	for key, stream := range p.streams {
		devices[stream] = key[0]
	}
	communicating := map[scalar]bool{}
	for _, w := range p.work {
		if w.kernel != nil {
			communicating[devices[w.stream]] = true
		}
	}
	if len(communicating) > 1 {
		return fmt.Errorf("%s has NCCL kernels on %d GPUs, but a rank is one: give each rank's own file, from a job "+
			"with a process for each GPU", p.path, len(communicating))
	}
	return nil
}

// describe takes a kernel's call from the operator around its launch, or from its own arguments. One that is launched
// outside any operator does the calls since the last launch, as after batch_isend_irecv. An old profile has only the
// annotation. The calls of a CUDA graph were made when it was captured, so no range around its launch is theirs.
func (d *describer) describe(w *work) error {
	k := w.kernel
	var own []*arguments
	var annotation *callRange
	if k.args.isCall() {
		own = []*arguments{k.args}
	}
	if w.launch >= 0 && !d.calls[w.launch].isGraph {
		c := &d.calls[w.launch]
		operator, around, after := d.ranges.around(c)
		batch := d.batch(c.thread, after)
		d.unclaimed[c.thread] = after
		switch {
		case operator != nil && operator.args.isCall():
			if operator.claim(w) {
				return nil
			}
			own = []*arguments{operator.args}
			own[0].Sequence = cmp.Or(own[0].Sequence, cmp.Or(k.args, own[0]).Sequence)
		case batch != nil && (own == nil || own[0].isTransfer()):
			own = batch
		case around != nil && around.kernel != nil && d.isNextCall(around.lastLaunch, w.launch) && around.claim(w):
			return nil
		}
		// An annotation that has been left open is an earlier call's.
		if around != nil && around.kernel == nil && (operator == nil || around.start >= operator.start) {
			annotation = around
			annotation.claim(w)
		}
	}
	for _, args := range own {
		if err := d.addCall(k, args); err != nil {
			return err
		}
	}
	// The sends of a batch must not wait for its receives.
	slices.SortStableFunc(k.calls, func(a, b call) int { return cmp.Compare(a.Kind, b.Kind) })
	if own == nil && annotation != nil {
		return d.addOldCall(k, annotation)
	}
	return nil
}

// claim makes w a kernel of the range's call. NCCL divides a large call among several kernels on one stream. A later
// one is merged into the first, which claim then reports.
func (r *callRange) claim(w *work) (isMerged bool) {
	r.lastLaunch = w.launch
	if first := r.kernel; first != nil && first.kernel != nil && first.stream == w.stream {
		first.end, w.kernel.isMerged = max(first.end, w.end), true
		return true
	}
	r.kernel = w
	return false
}

// isNextCall reports whether a thread has neither launched anything nor waited between two of its calls.
func (p *profile) isNextCall(earlier, later int32) bool {
	for i := later - 1; i > earlier; i-- {
		if p.calls[i].thread == p.calls[later].thread {
			return false
		}
	}
	return true
}

// isCall reports whether the arguments, which may be nil, name an operation.
func (a *arguments) isCall() bool {
	if a == nil {
		return false
	}
	_, ok := opNamed(string(a.Collective))
	return ok
}

func (a *arguments) isTransfer() bool {
	op, _ := opNamed(string(a.Collective))
	return op.Kind != gpu.Collective
}

// isAlone reports whether the call is a collective in a group of one, for which NCCL at most copies the input.
func (a *arguments) isAlone() bool { return a.Size.integer() == 1 && !a.isTransfer() }

// batch returns a thread's calls that need a kernel, from its last NCCL launch up to the range with the given index.
func (d *describer) batch(thread int32, end int) (calls []*arguments) {
	for i := end - 1; i >= d.unclaimed[thread] && d.ranges[i].thread == thread; i-- {
		args := d.ranges[i].args
		if args.isCall() && !args.isAlone() && max(args.In.integer(), args.Out.integer()) > 0 {
			calls = append(calls, args)
		}
	}
	slices.Reverse(calls)
	return calls
}

var errNoPeer = errors.New("the profile does not name the peer of this send or receive: record with a PyTorch whose " +
	"profiler writes Src Rank and Dst Rank")

func (d *describer) addCall(k *ncclKernel, args *arguments) (err error) {
	op, _ := opNamed(string(args.Collective))
	op.Group, err = d.groups.of(args)
	if err != nil {
		return err
	}
	elements, members := args.In.integer(), d.groups.size(op.Group)
	switch {
	case op.Kind == gpu.Send:
		op.Peer = int(args.Destination.integer())
	case op.Kind == gpu.Receive:
		op.Peer, elements = int(args.Source.integer()), max(elements, args.Out.integer())
	case op.Operation == vef.Barrier:
		elements = 0
	case op.Operation == vef.ReduceScatter: // the one that takes a list of tensors allows them unequal sizes
		op.UnequalBlocks = args.Collective == "reduce_scatter"
	case op.Operation == vef.Scatter: // only the root has an input
		elements = min(args.Out.integer(), gpu.MaxBytes+1) * int64(max(members, 1))
	}
	if op.Peer < 0 {
		return errNoPeer
	}
	op.Bytes, err = sizeOf(elements, args.Type)
	if err == nil && op.Kind == gpu.Collective && op.Operation == vef.Alltoall {
		var cut bool
		op.Splits, cut, err = args.splits(members)
		if cut {
			d.file.doubts.cutSplits++
		}
	}
	k.calls = append(k.calls, call{op, args.Sequence.integer()})
	return err
}

func (d *describer) addOldCall(k *ncclKernel, annotation *callRange) (err error) {
	op, ok := opNamed(annotation.name)
	switch {
	case op.Kind != gpu.Collective:
		return errNoPeer
	case annotation.name == coalesced:
		return errors.New("the profile does not say which calls are coalesced in this kernel: record with a PyTorch " +
			"whose profiler writes a Collective name for each")
	case !ok:
		return nil
	case op.Operation != vef.Barrier && len(annotation.args.Types) == 0:
		return fmt.Errorf("the profile does not have the size of this %s: %s", op.Name(), recordAgain)
	case op.Operation == vef.Alltoall:
		d.file.doubts.evenAlltoalls++
	}
	d.file.doubts.oldCalls++
	op.Group, err = d.groups.of(new(arguments))
	if err == nil && op.Operation != vef.Barrier {
		op.Bytes, err = annotation.args.shapeBytes()
	}
	k.calls = append(k.calls, call{op, -1})
	return err
}
