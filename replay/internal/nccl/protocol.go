package nccl

import "github.com/vefkit/vefkit/netmodel/unit"

const (
	kib = 1 << 10
	mib = 1 << 20
	ns  = unit.Nanosecond

	// bufferSlots is how many chunks a connection's buffer holds, and so how far a sender may be ahead.
	bufferSlots = 8
)

// stepCosts are the latencies that NCCL's tuning assumes for one algorithm under one protocol.
type stepCosts struct {
	launch  unit.Time // once in each collective
	scaleUp unit.Time // for each step within a domain
	network unit.Time // for each step between domains
}

// A protocol is a way of telling the receiver that data is there. The low-latency ones send flags among the data.
type protocol struct {
	// Of every line bytes that it sends, data bytes are payload.
	data, line int64
	slot       int64 // the payload of one slot of a connection's buffer
	// perChannel is the least size of a collective for each channel that it uses: a thread block's threads, times the
	// work that each should have.
	perChannel int64
	ring, tree stepCosts
	// proxyCost is the least that a ring's step costs if there are several domains, since the CPU's proxy thread then
	// has a transfer to start in every step.
	proxyCost unit.Time
	// These are the algorithms' names in the collectives table.
	ringName, treeName string
}

// The figures are those of NCCL's src/graph/tuning.cc and src/init.cc, for Hopper GPUs and Intel processors.
var (
	ll = &protocol{
		data: 4, line: 8, slot: 32 * kib, perChannel: 512 * 8, proxyCost: 1000 * ns,
		ring: stepCosts{6600 * ns, 600 * ns, 2700 * ns}, tree: stepCosts{6800 * ns, 600 * ns, 5000 * ns},
		ringName: "ring-ll", treeName: "tree-ll",
	}
	ll128 = &protocol{
		data: 120, line: 128, slot: 576_000, perChannel: 640 * 8, proxyCost: 1000 * ns,
		ring: stepCosts{14_000 * ns, 1900 * ns, 4000 * ns}, tree: stepCosts{14_000 * ns, 1250 * ns, 8500 * ns},
		ringName: "ring-ll128", treeName: "tree-ll128",
	}
	simple = &protocol{
		data: 1, line: 1, slot: 512 * kib, perChannel: 512 * 64, proxyCost: 3000 * ns,
		ring: stepCosts{8400 * ns, 3400 * ns, 14_000 * ns}, tree: stepCosts{8400 * ns, 4000 * ns, 14_000 * ns},
		ringName: "ring-simple", treeName: "tree-simple",
	}
)

// protocols has, for each value of nccl.protocol, the protocols among which NCCL may choose.
var protocols = map[string][]*protocol{
	"auto": {ll, ll128, simple}, "ll": {ll}, "ll128": {ll128}, "simple": {simple},
}

// These are the costs of the reductions in switches, which know only the simple protocol: CollNet's between domains,
// and NVLS's within one.
var (
	collNetCosts = stepCosts{scaleUp: 3700 * ns, network: 31_000 * ns}
	nvlsCosts    = stepCosts{scaleUp: 25_000 * ns}
)

// withFlags returns the bytes that are sent for data bytes of payload, with the protocol's flags.
func (p *protocol) withFlags(data int64) int64 {
	return data + divideUp(data, p.data)*(p.line-p.data)
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }
