package traffic

import (
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
	"github.com/vefkit/vefkit/workloads/internal/sizes"
)

// A halo is a stencil code: in each step every host computes its block of the
// domain, sends its faces to its neighbours, and waits for theirs. The blocks
// are equal, even if that splits cells, so any number of hosts will do.
type halo struct {
	env      *Env
	steps    int
	work     unit.Time
	cellSize unit.Size
	boundary string

	domain, blocks grid
	sizes          *sizes.Distribution // nil if the faces have their own
	pace           unit.Time
}

func (h *halo) declare(e *Env) {
	h.env = e
	e.Count(&h.steps, "steps", "10", 1, param.MaxCount, "halo: the steps of computing and exchanging")
	e.Time(&h.work, "work", "100ms", "halo: the computation of one step, which the hosts share equally")
	e.Size(&h.cellSize, "cell-size", "8", "halo: what is sent for each cell of a face")
	e.Choice(&h.boundary, "boundary", "periodic", "halo: whether the domain's edges meet", "periodic", "open")
}

// divide cuts the domain into the blocks with the least surface.
func (h *halo) divide(name string, domain grid) error {
	h.domain = domain
	switch {
	case domain == nil && name == "halo-2d":
		h.domain = grid{4096, 4096}
	case domain == nil:
		h.domain = grid{512, 512, 512}
	case len(domain) < 2 || len(domain) > 3 || name != "halo" && name != fmt.Sprintf("halo-%dd", len(domain)):
		return h.env.Errorf("{grid} is %v, but must have two sides for halo-2d and three for halo-3d", domain)
	}
	least := math.Inf(1)
	var try func(blocks grid, left int)
	try = func(blocks grid, left int) {
		if len(blocks) < len(h.domain)-1 {
			for n := 1; n <= left; n++ {
				if left%n == 0 {
					try(append(blocks, n), left/n)
				}
			}
			return
		}
		// All the faces across an axis add up to the domain's section, for each block along it.
		blocks, surface := append(slices.Clone(blocks), left), 0.0
		for axis, n := range blocks {
			surface += float64(n) / float64(h.domain[axis])
		}
		if surface <= least*(1+1e-12) {
			least, h.blocks = surface, blocks
		}
	}
	try(nil, h.env.Hosts)
	return nil
}

// faces returns how many a block has: for each axis the lower, and then the upper.
func (h *halo) faces() int { return 2 * len(h.blocks) }

func (h *halo) neighbour(host, face int) (other int, exists bool) {
	other, wrapped := h.blocks.move(host, face/2, face%2*2-1)
	return other, other != host && (!wrapped || h.boundary == "periodic")
}

func (h *halo) faceBytes(face int) float64 {
	cells := h.domain.points() / h.blocks.points() * float64(h.blocks[face/2]) / float64(h.domain[face/2])
	return min(max(math.Round(cells*float64(h.cellSize)), 1), 1<<60) // the trace refuses what this cuts off
}

func (h *halo) stepWork() unit.Time {
	return wholeNanoseconds(float64(h.work)/float64(h.env.Hosts) + float64(unit.Nanosecond/2))
}

func (h *halo) prepare(d *sizes.Distribution) (plan Plan, err error) {
	e := h.env
	if e.Given("size") {
		h.sizes = d
	}
	var bytes, faces float64 // of one host
	for face := range h.faces() {
		if h.blocks[face/2] == 1 {
			continue
		}
		faces++
		if h.sizes == nil {
			bytes += h.faceBytes(face)
		} else {
			bytes += d.Mean
		}
	}
	h.pace, err = e.fitRounds(&h.steps, "steps", float64(h.stepWork()+e.latency)+e.transferPS(bytes), 1)
	return Plan{
		About: fmt.Sprintf("halo, closed loop, %s on %v blocks of a %v domain, each computing for %s",
			wording.Count(h.steps, "step", "steps"), h.blocks, h.domain, h.stepWork().Rounded()),
		Records: float64(h.steps) * float64(e.Hosts) * max(faces, 1), Sizes: h.sizes,
	}, err
}

func (h *halo) run(s *script.Script) {
	hosts, inbound, sizes := make([]script.Strand, h.env.Hosts), make([][]int64, h.env.Hosts), s.Random("sizes")
	for step := 0; step < h.steps && s.Advance(h.pace.Times(int64(step))); step++ {
		s.NewGroup(1)
		for host := range hosts {
			hosts[host].Host = host
			hosts[host].Compute(h.stepWork())
			for face := range h.faces() {
				other, exists := h.neighbour(host, face)
				if !exists {
					continue
				}
				bytes := int64(h.faceBytes(face))
				if h.sizes != nil {
					bytes = h.sizes.Sample(sizes)
				}
				inbound[other] = append(inbound[other], s.Send(&hosts[host], script.Place{Host: other}, bytes))
			}
		}
		for host := range hosts {
			for _, id := range inbound[host] {
				s.Await(&hosts[host], id)
			}
			s.Flush(&hosts[host])
			inbound[host] = inbound[host][:0]
		}
	}
}
