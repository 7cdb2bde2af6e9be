package analysis

import (
	"context"
	"math"
	"sync"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/summary"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// An Explanation says why a run took as long as it did: where the tasks' and the messages' time went, what lay on the
// critical path, which ports were congested, and what link events cost.
type Explanation struct {
	// Status says how the run ended.
	Status replay.Status `json:"status"`
	// Makespan is when the last task had ended and the last message had arrived, or when the run stopped.
	Makespan unit.Time `json:"makespan_ps"`
	// Findings sums up the other fields in a few English sentences.
	Findings []string `json:"findings"`
	// TaskTime has an entry for each job that is a program.
	TaskTime []TaskTime `json:"task_time"`
	// Time divides the messages' total time into parts. It is nil if no message finished after the warm-up.
	Time *summary.MessageTime `json:"message_time"`
	// CriticalPath is nil if neither a task nor a message finished.
	CriticalPath *CriticalPath `json:"critical_path"`
	// Roots lists the roots of congestion that caused the most delay, worst first.
	Roots []*Root `json:"roots"`
	// RootCount counts all roots, including those that Roots has no room for.
	RootCount int `json:"root_count"`
	// RootDelay is the sum of [Root.Delay] over all roots, in picoseconds.
	RootDelay float64 `json:"root_delay_ps"`
	// Links lists the links whose events cost anything, worst first. LinkCount counts all such links, including those
	// that Links has no room for.
	Links     []*LinkCost `json:"impaired_links,omitempty"`
	LinkCount int         `json:"impaired_link_count,omitempty"`
	// Deadlock names the blocked tasks or the fabric's cycle of ports. It is "" unless the run deadlocked.
	Deadlock string `json:"deadlock,omitempty"`
	// Undelivered names the messages that can never arrive and says why, or is "".
	Undelivered string `json:"undelivered,omitempty"`
	// Fault says how the program of the external switches failed, or is "".
	Fault string `json:"fault,omitempty"`

	manifest *folder.Manifest
	top      int // the most rows of a table
}

// Explain says why the run took as long as it did. It needs the tables messages and ports, and is more exact with the
// table series. Each list of tasks, roots, links, flows, messages or collectives holds up to top entries, or all if top
// is 0. warmup is as in [Run.Statistics], and applies neither to the tasks' time nor to the critical path.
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
	e := &Explanation{
		Status: m.Summary.Status, Makespan: m.Summary.Makespan, Deadlock: m.Deadlock, Undelivered: m.Undelivered,
		Fault: m.Fault, manifest: m, top: top,
	}
	// The critical path needs the ports and the series only where link events may lie on it.
	var c *congestion
	var links *linkBlame
	readPorts := sync.OnceValue(func() (err error) {
		c, err = r.readCongestion(ctx)
		if err == nil {
			links, err = r.newLinkBlame(ctx, c)
		}
		return err
	})
	scans := []func() error{
		func() (err error) {
			e.TaskTime, err = r.taskTimes(ctx, top)
			return err
		},
		func() (err error) {
			var pathLinks *linkBlame
			if len(m.Fabric.LinkHistories) > 0 {
				if err := readPorts(); err != nil {
					return err
				}
				pathLinks = links
			}
			e.CriticalPath, err = r.criticalPath(ctx, pathLinks, top)
			return err
		},
		func() (err error) {
			err = readPorts()
			if err == nil {
				e.Roots, e.RootCount, e.RootDelay, err = r.roots(ctx, c, links, top)
			}
			if err == nil && links != nil {
				err = links.addUp(ctx)
			}
			return err
		},
	}
	if r.Statistics == nil { // otherwise the statistics have already filled the digest
		scans = append(scans, func() error {
			return folder.Scan(ctx, r.Run, folder.Messages.Only(folder.DelayColumns()...), r.Digest.AddMessage)
		})
	}
	if err := runConcurrently(scans...); err != nil {
		return nil, err
	}
	e.Time = r.Digest.MessageTime()
	e.Links = links.costly()
	e.Links, e.LinkCount = e.Links[:min(len(e.Links), top)], len(e.Links)
	e.Findings = e.allFindings(c, r.Digest.Warmup)
	return e, nil
}
