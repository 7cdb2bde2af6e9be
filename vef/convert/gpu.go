package convert

import (
	"fmt"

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
