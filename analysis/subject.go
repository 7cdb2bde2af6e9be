package analysis

import (
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A subject is a run that is being analysed, with what has been read of it so far.
type subject struct{ *folder.Reading }

// newSubject starts to read a run. Its warm-up is the longer of warmup and the run's own.
func newSubject(r *Run, warmup unit.Time) (*subject, error) {
	reading, err := r.folder().Read(warmup)
	return &subject{reading}, err
}
