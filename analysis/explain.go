package analysis

import (
	"context"
	"math"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// An Explanation says what made a run take its time.
type Explanation struct {
	Status   replay.Status `json:"status"`
	Makespan unit.Time     `json:"makespan_ps"`
	// Findings says the rest in a few sentences.
	Findings []string `json:"findings"`
	// Time is nil if no message finished in the measured window, and CriticalPath if nothing finished at all.
	Time         *summary.MessageTime `json:"message_time"`
	CriticalPath *CriticalPath        `json:"critical_path"`
	// Roots holds the worst of RootCount, worst first. RootDelay is what all of them cost the messages, in picoseconds.
	Roots     []*Root `json:"roots"`
	RootCount int     `json:"root_count"`
	RootDelay float64 `json:"root_delay_ps"`
	// These two are as in a [summary.Report].
	Deadlock    string `json:"deadlock,omitempty"`
	Undelivered string `json:"undelivered,omitempty"`

	manifest *folder.Manifest
}

// Explain says what made the run take its time. It needs the tables messages and ports, and is more exact with series.
// Its lists hold up to top entries, or with 0 all. warmup is as in [Run.Statistics], and does not apply to the critical path.
func (r *Run) Explain(ctx context.Context, warmup unit.Time, top int) (*Explanation, error) {
	s, err := newSubject(r, warmup)
	if err != nil {
		return nil, err
	}
	return s.explain(ctx, top)
}

func (r *subject) explain(ctx context.Context, top int) (*Explanation, error) {
	if err := r.Needs("messages", "ports"); err != nil {
		return nil, err
	}
	if top <= 0 {
		top = math.MaxInt
	}
	m := r.Manifest()
	e := &Explanation{Status: m.Summary.Status, Makespan: m.Summary.Makespan, Deadlock: m.Deadlock, Undelivered: m.Undelivered, manifest: m}
	var c *congestion
	scans := []func() error{
		func() (err error) {
			e.CriticalPath, err = r.criticalPath(ctx, top)
			return err
		},
		func() (err error) {
			c, err = r.readCongestion(ctx)
			if err == nil {
				e.Roots, e.RootCount, e.RootDelay, err = r.roots(ctx, c, top)
			}
			return err
		},
	}
	if r.Statistics == nil {
		scans = append(scans, func() error {
			return folder.Scan(ctx, r.Run, folder.Messages.Only(folder.DelayColumns()...), r.Digest.AddMessage)
		})
	}
	if err := runConcurrently(scans...); err != nil {
		return nil, err
	}
	e.Time = r.Digest.MessageTime()
	e.Findings = e.allFindings(c.linkErrors(), r.Digest.Warmup)
	return e, nil
}
