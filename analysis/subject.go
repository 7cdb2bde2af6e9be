package analysis

import (
	"context"
	"fmt"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A subject is a run that is being analysed. It keeps what it has read, for the next table or picture.
type subject struct {
	*Run
	all   *folder.Digest // of the messages after the warm-up; filled by statistics, or else by explain
	stats *Statistics
	ports []port
}

// newSubject has a warm-up of its own, if that is longer than the run's.
func newSubject(r *Run, warmup unit.Time) (*subject, error) {
	if warmup > r.manifest.Warmup && warmup >= r.end() {
		return nil, fmt.Errorf("a warm-up of %v leaves nothing of %s, which ends at %v: shorten it", warmup, r.name, r.end().Rounded())
	}
	s := &subject{Run: r, all: folder.NewDigest(r.manifest)}
	s.all.Warmup = max(s.all.Warmup, warmup)
	return s, nil
}

func newSubjects(runs []*Run, warmup unit.Time) (subjects []*subject, _ error) {
	for _, r := range runs {
		s, err := newSubject(r, warmup)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}

// readPorts returns the ports by ID, and keeps them until forgetPorts.
func (r *subject) readPorts(ctx context.Context) (_ []port, err error) {
	if r.ports == nil {
		err = scan(ctx, r.Run, &folder.Ports, func(p *port) { r.ports = append(r.ports, *p) })
	}
	return r.ports, err
}

// forgetPorts keeps the memory for many runs of a large fabric to that for one.
func (r *subject) forgetPorts() { r.ports = nil }

// scanPorts streams them, unless they have been read.
func (r *subject) scanPorts(ctx context.Context, add func(*port)) error {
	if r.ports == nil {
		return scan(ctx, r.Run, &folder.Ports, add)
	}
	for i := range r.ports {
		add(&r.ports[i])
	}
	return nil
}
