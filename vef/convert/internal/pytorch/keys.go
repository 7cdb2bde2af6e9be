package pytorch

import (
	"math"

	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
)

// A keyMaker gives each collective the key by which its members are matched. The window of a profile cuts through
// work, so a count from the file's start would not do. The key is the group's sequence number if the profile has
// those, and otherwise the step and the count within it.
type keyMaker struct {
	counts map[epochOfGroup]int64
}

type epochOfGroup struct {
	group *gpu.Group
	epoch int64
}

// The epochs from 0 are sequence numbers. A step with the number n has beforeSteps - 2 - n.
const (
	beforeSteps   = -1
	beforeProfile = math.MinInt64 // launched before the profile began
)

// next returns the key of the next collective, which was launched in or after the step with the given index.
func (k *keyMaker) next(p *profile, c *call, step int, hasLaunch bool) gpu.Key {
	of := epochOfGroup{c.Group, beforeSteps}
	switch {
	case c.sequence >= 0:
		of.epoch = c.sequence
	case !hasLaunch && len(p.calls) > 0:
		of.epoch = beforeProfile
	case step >= 0:
		of.epoch = beforeSteps - 2 - p.steps[step].number
	}
	if k.counts == nil {
		k.counts = map[epochOfGroup]int64{}
	}
	k.counts[of]++
	return gpu.Key{Epoch: of.epoch, Index: k.counts[of]}
}

// finish counts the collectives from before the profile backwards, since the members have the same last ones.
func (k *keyMaker) finish(ops []gpu.Op) {
	for i := range ops {
		if op := &ops[i]; op.Key.Epoch == beforeProfile {
			op.Key.Index -= k.counts[epochOfGroup{op.Group, beforeProfile}]
		}
	}
}
