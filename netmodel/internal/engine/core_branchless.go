package engine

// This file has the means to decide without a branch. The packet path uses them where a condition is as good as random
// in a busy fabric, since a mispredicted branch takes as long as a hundred instructions.

// bit returns 1 for true, and 0 for false.
func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
