package replay

import (
	"context"

	"github.com/vefkit/vefkit/netmodel"
)

// Cosimulate starts an outside program that takes the place of some switches. It may be called once, before
// [Replay.Run], and ctx must last for the run. The caller must call stop, which leaves nothing of the program running.
// No configuration leads here, so that a file from someone else can never start a program.
func (r *Replay) Cosimulate(ctx context.Context, program netmodel.ExternalProgram) (stop func(), err error) {
	x, err := r.network.Cosimulate(ctx, program)
	if err != nil {
		return nil, err
	}
	r.external, r.warnings = x.External, append(r.warnings, x.Warnings...)
	r.config.Transport = r.network.Config().Transport // whose derived values now allow for the design's latency
	return x.Close, nil
}

// External describes the switches that [Replay.Cosimulate] has handed over. It is nil if there are none.
func (r *Replay) External() *netmodel.External { return r.external }
