package folder

import (
	"context"
	"fmt"

	"github.com/vefkit/vefkit/analysis/internal/matrix"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A Reading is one analysis of a run under one warm-up. It keeps what has been read, so that the tables and
// pictures of a report share their scans. It is not safe for concurrent use.
type Reading struct {
	*Run
	// Digest covers the messages after the warm-up. The statistics fill it, or else the explanation does.
	Digest *Digest
	// Statistics is the run's *analysis.Statistics, and Matrix the payload between its hosts.
	// Both are nil until the statistics have been computed.
	Statistics any
	Matrix     *matrix.Matrix
	// TaskTimes is the run's []analysis.TaskTime, or nil until that has been computed.
	TaskTimes any

	ports []Port
}

// Read starts a Reading, whose warm-up is the longer of warmup and the run's own. If r is the Run of a Reading,
// Read returns that Reading instead. This is how a report makes the public functions of analysis share their work.
func (r *Run) Read(warmup unit.Time) (*Reading, error) {
	if r.reading != nil {
		return r.reading, nil
	}
	if warmup > r.manifest.Warmup && warmup >= r.End() {
		return nil, fmt.Errorf("a warm-up of %v leaves nothing of %s, which ends at %v: shorten it",
			warmup, r.name, r.End().Rounded())
	}
	reading := &Reading{Run: new(*r), Digest: NewDigest(r.manifest)}
	reading.reading = reading
	reading.Digest.Warmup = max(reading.Digest.Warmup, warmup)
	return reading, nil
}

// ReadPorts returns the rows of the ports table by ID, and keeps them until ForgetPorts.
func (r *Reading) ReadPorts(ctx context.Context) (_ []Port, err error) {
	if r.ports == nil {
		err = Scan(ctx, r.Run, &Ports, func(p *Port) { r.ports = append(r.ports, *p) })
	}
	return r.ports, err
}

// ForgetPorts frees the rows of ReadPorts, so that many runs of a large fabric take the memory of one.
func (r *Reading) ForgetPorts() { r.ports = nil }

// ScanPorts calls add for each row of the ports table. It streams the table unless ReadPorts has kept it.
func (r *Reading) ScanPorts(ctx context.Context, add func(*Port)) error {
	if r.ports == nil {
		return Scan(ctx, r.Run, &Ports, add)
	}
	for i := range r.ports {
		add(&r.ports[i])
	}
	return nil
}
