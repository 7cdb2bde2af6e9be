package convert

import (
	"cmp"
	"fmt"

	"github.com/vefkit/vefkit/vef/convert/internal/chakra"
	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/pytorch"
)

func readPyTorch(c *conversion) error {
	trace, err := pytorch.Read(c.in, c.files)
	if err != nil {
		return err
	}
	return c.writeJob(trace)
}

// An H100 SXM's peak rate on dense matrices of 16-bit numbers, and the bandwidth of its memory.
const (
	h100FlopRate       = 989e12
	h100BytesPerSecond = 3.35e12
)

func readChakra(c *conversion) error {
	trace, err := chakra.Read(c.in, c.files, chakra.Options{
		FlopRate: cmp.Or(c.FlopRate, h100FlopRate), MemoryBandwidth: cmp.Or(c.MemoryBandwidth, h100BytesPerSecond),
		SizeScale: c.SizeScale,
	})
	if err != nil {
		return err
	}
	return c.writeJob(trace)
}

// writeJob creates the output, and writes to it the job that the options make of a trace of GPUs.
func (c *conversion) writeJob(trace *gpu.Trace) error {
	plan, err := gpu.NewPlan(trace, gpu.Options{Ranks: c.Ranks, Grow: c.Grow})
	if err != nil {
		return err
	}
	if err := c.begin(plan.Size()); err != nil {
		return err
	}
	c.assumptions, c.recording = plan.Assumptions, plan.Recording()
	if err := c.out.SetRecording(c.recording); err != nil {
		return fmt.Errorf("%s: %w", c.in.Path, err)
	}
	c.counts, err = plan.Write(c.ctx, c.out, c.progress(0.5))
	return err
}
