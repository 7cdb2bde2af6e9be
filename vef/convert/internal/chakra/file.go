package chakra

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// The types of node that are not computation.
const (
	typeMetadata   = 1
	typeSend       = 5
	typeReceive    = 6
	typeCollective = 7
)

// operations is indexed by the attribute comm_type.
var operations = []vef.Op{
	vef.Allreduce, vef.Reduce, vef.Allgather, vef.Gather, vef.Scatter, vef.Broadcast, vef.Alltoall,
	vef.ReduceScatter, vef.ReduceScatter, vef.Barrier,
}

// A file is one rank's graph.
type file struct {
	*gpu.Rank
	opts   Options
	schema string
	nodes  []node
	deps   []int32 // of all nodes, as indexes in nodes

	lanes   map[resource]gpu.Lane // from 1
	groups  map[string]*gpu.Group // those that its nodes name
	counts  map[*gpu.Group]int64  // their collectives so far
	listed  []listedGroup         // those that its metadata node describes
	totalPS int64

	// lacksWaits means that it was recorded, and that no node depends on any of its communication.
	lacksWaits bool
	// These count what the conversion warns of.
	dangling, sendRecvs, optimizerSteps, modelled int64
}

type node struct {
	id         uint64
	durationPS int64
	op         *gpu.Op // nil for computation
	lane       gpu.Lane
	isKernel   bool // it is on a stream of the GPU, as in a recorded trace
	endOfDeps  int32
}

// A resource does one thing at a time. As in ASTRA-sim, there is one CPU, and the GPU computes one thing at a time
// unless the nodes name their streams. Collectives follow each other in their stream, or else in their group.
type resource struct {
	isCPU  bool
	stream float64
	group  *gpu.Group
}

func (f *file) depsOf(index int) []int32 {
	if index == 0 {
		return f.deps[:f.nodes[0].endOfDeps]
	}
	return f.deps[f.nodes[index-1].endOfDeps:f.nodes[index].endOfDeps]
}

func readFile(in *input.Input, path string, opts Options) (*file, error) {
	content, err := in.Open(path)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	f := &file{
		Rank: &gpu.Rank{Number: rankOf(path), Path: path, Skipped: map[string]int64{}}, opts: opts,
		lanes: map[resource]gpu.Lane{}, groups: map[string]*gpu.Group{}, counts: map[*gpu.Group]int64{},
	}
	messages := messageReader{file: bufio.NewReader(content)}
	var deps []uint64
	for number := 1; ; number++ {
		message, err := messages.next()
		var n nodeFields
		switch {
		case errors.Is(err, io.EOF) && number > 1:
			return f, f.link(deps)
		case errors.Is(err, io.EOF):
			err = errDamaged
		case err != nil && !errors.Is(err, errDamaged):
			return nil, err
		case err == nil && number == 1:
			f.schema, err = parseMetadata(message)
		case err == nil:
			deps, err = n.parse(message, deps)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, message %d: %w", path, number, err)
		}
		if number > 1 {
			if err := f.add(&n, len(deps)); err != nil {
				return nil, fmt.Errorf("%s, node %d (%s): %w", path, n.id, input.Quote(n.name), err)
			}
		}
	}
}

// nodeFields is a Node as it is in the file. Its ctrl_deps are left out: they name the operator that called it.
type nodeFields struct {
	id, kind, microseconds uint64
	name, inputs           []byte
	attributes             []attribute
}

// parse reads a node, and appends its data_deps to deps.
func (n *nodeFields) parse(message []byte, deps []uint64) ([]uint64, error) {
	err := eachField(message, func(f field) (err error) {
		switch f.number {
		case nodeID:
			n.id = f.value
		case nodeName:
			n.name = f.bytes
		case nodeType:
			n.kind = f.value
		case nodeDataDeps:
			deps, err = f.appendVarints(deps)
		case nodeDuration:
			n.microseconds = f.value
		case nodeInputs:
			n.inputs = f.bytes
		case nodeAttribute:
			var a attribute
			a, err = parseAttribute(f.bytes)
			n.attributes = append(n.attributes, a)
		}
		return err
	})
	return deps, err
}

// attribute returns the first of the named attributes that the node has.
func (n *nodeFields) attribute(names ...string) (a attribute, found bool) {
	for _, name := range names {
		for _, a := range n.attributes {
			if string(a.name) == name {
				return a, true
			}
		}
	}
	return a, false
}

// number returns the value of an attribute, or 0.
func (n *nodeFields) number(names ...string) float64 {
	a, _ := n.attribute(names...)
	return a.number
}

func (f *file) add(n *nodeFields, endOfDeps int) (err error) {
	if endOfDeps > math.MaxInt32/2 {
		return errors.New("the file has over 2^30 dependencies: trace fewer steps")
	}
	added := node{id: n.id, endOfDeps: int32(endOfDeps), lane: gpu.NoLane}
	// Older files have a GPU node's stream in tid.
	stream, hasStream := n.attribute("stream", "tid")
	on := resource{isCPU: n.number("is_cpu_op") != 0}
	if !on.isCPU && !math.IsNaN(stream.number) {
		on.stream = stream.number
	}
	added.isKernel = hasStream && !on.isCPU
	_, hasType := n.attribute("comm_type")
	_, hasPeer := n.attribute("comm_src", "comm_dst")
	switch {
	case n.kind == typeMetadata:
		err = f.readMetadata(n)
	case n.kind == typeCollective && !on.isCPU && hasType:
		added.op, err = f.collective(n)
		if !hasStream && err == nil {
			on.group = added.op.Group
		}
		added.lane = f.lane(on)
	case (n.kind == typeSend || n.kind == typeReceive) && (!on.isCPU || hasPeer):
		added.op, err = f.transfer(n)
	case n.kind == typeCollective && !on.isCPU:
		f.Skipped["collective without a comm_type"]++
	default: // with the CPU's calls of c10d, which old files give the type of the kernels that they launch
		added.lane = f.lane(on)
		added.durationPS, err = f.duration(n)
	}
	f.nodes = append(f.nodes, added)
	return err
}

func (f *file) lane(of resource) gpu.Lane {
	if f.lanes[of] == 0 {
		f.lanes[of] = gpu.Lane(len(f.lanes) + 1)
	}
	return f.lanes[of]
}

// duration returns a computation's recorded time, or else that of the roofline model.
func (f *file) duration(n *nodeFields) (int64, error) {
	ps := float64(n.microseconds) * 1e6
	operations, size := n.number("num_ops"), n.number("tensor_size")*cmp.Or(f.opts.SizeScale, 1)
	switch {
	case ps > 0:
	case operations != 0 || size != 0:
		ps = math.Round(max(operations/f.opts.FlopRate, size/f.opts.MemoryBandwidth) * 1e12)
		f.modelled++
	case bytes.HasPrefix(n.name, []byte("Optimizer.step")):
		f.optimizerSteps++
	}
	if !(ps >= 0 && ps <= float64(gpu.MaxTimePS-f.totalPS)) {
		return 0, errors.New("its time is negative, or the rank computes for days: check the node, and the rates")
	}
	f.totalPS += int64(ps)
	return int64(ps), nil
}

// call returns a node's call, with its size and its group.
func (f *file) call(n *nodeFields) (*gpu.Op, error) {
	size := math.Round(n.number("comm_size") * cmp.Or(f.opts.SizeScale, 1))
	if !(size >= 0 && size <= gpu.MaxBytes) {
		return nil, fmt.Errorf("its comm_size comes to %g bytes, but must be from 0 to 2^44: check the node", size)
	}
	named, hasName := n.attribute("pg_name", "comm_group")
	name := string(named.text)
	if hasName && !named.isText {
		name = strconv.FormatFloat(named.number, 'f', -1, 64)
	}
	if f.groups[name] == nil {
		f.groups[name] = &gpu.Group{Name: name}
	}
	return &gpu.Op{Group: f.groups[name], Bytes: int64(size), Place: fmt.Sprint("node ", n.id)}, nil
}

func (f *file) collective(n *nodeFields) (*gpu.Op, error) {
	op, err := f.call(n)
	dimensions, _ := n.attribute("involved_dim")
	kind := n.number("comm_type")
	switch {
	case err != nil:
		return nil, err
	case !(kind >= 0 && kind < float64(len(operations))):
		return nil, fmt.Errorf("its comm_type is %g, but must be from 0 to %d: check the node", kind, len(operations)-1)
	case op.Group.Name == "" && slices.Contains(dimensions.bools, 0):
		return nil, errors.New("its involved_dim picks dimensions of ASTRA-sim's topology, which the trace does not " +
			"have: give the node a pg_name, and list the groups in a JSON file beside it")
	}
	// The members list a group's collectives alike, though not in an order in which they can run.
	op.Operation, op.Key.Index = operations[int(kind)], f.counts[op.Group]
	f.counts[op.Group]++
	if op.Operation == vef.Alltoall && bytes.Contains(n.name, []byte("SendRecv")) {
		f.sendRecvs++
	}
	return op, nil
}

func (f *file) transfer(n *nodeFields) (*gpu.Op, error) {
	op, err := f.call(n)
	if err != nil {
		return nil, err
	}
	op.Kind = gpu.Send
	name := "comm_dst"
	if n.kind == typeReceive {
		op.Kind, name = gpu.Receive, "comm_src"
	}
	peer, hasPeer := n.attribute(name)
	switch {
	case !hasPeer:
		return nil, fmt.Errorf("it has no %s, since Chakra's converter drops the peers of sends and receives: "+
			"convert the profiler's own JSON instead", name)
	case !(peer.number >= 0 && peer.number < gpu.MaxRanks):
		return nil, fmt.Errorf("its %s is %g, which is no rank: check the node", name, peer.number)
	}
	op.Peer, op.Tag = int(peer.number), int(n.number("comm_tag"))
	return op, nil
}
