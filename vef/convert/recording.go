package convert

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// keepRecording copies the traced run's times and nodes to the output. It must follow the lowering, since a rank's
// time inside the library is its duration less the computation that the lowering wrote.
func (c *conversion) keepRecording(run lower.Run) error {
	for rank, duration := range run.DurationsPS {
		inside := max(duration-c.counts.ComputePS[rank], 0)
		c.recording.Times = append(c.recording.Times, vef.RecordedTime{DurationPS: duration, InsidePS: inside})
	}
	if c.recording.DurationPS() == 0 { // the clock has not moved, so nothing was measured
		c.recording.Times = nil
	}
	if !slices.Contains(run.Nodes, "") {
		c.recording.Nodes = vef.NumberNodes(run.Nodes)
	}
	if err := c.out.SetRecording(c.recording); err != nil {
		return fmt.Errorf("%s: %w: its clock is damaged, so copy or record it again", c.in.Path, err)
	}
	return nil
}

func (r *Report) addRecording(recording vef.Recording) {
	if recording.Times != nil {
		r.RecordedPS, r.RecordedMPIPS = new(recording.DurationPS()), new(recording.InsidePS())
	}
	if recording.Nodes != nil {
		r.RecordedNodes = new(len(recording.NodeSizes()))
	}
}
