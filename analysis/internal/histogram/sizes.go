package histogram

import (
	"math/bits"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// SizeStep returns the range of message sizes that bytes is in: the least n for which 4^n is at least bytes.
func SizeStep(bytes unit.Size) int { return (bits.Len64(uint64(max(bytes, 1)-1)) + 1) / 2 }

// StepSize returns the largest size in the range that [SizeStep] numbers step.
func StepSize(step int) unit.Size { return 1 << min(2*step, 62) }
