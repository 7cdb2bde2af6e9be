// Vef-analyze checks and describes VEF traces, and summarizes, explains, compares and draws run folders.
package main

import (
	"os"
	"runtime/debug"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/cmd/internal/vefanalyze"
)

// softMemoryLimit makes the garbage collector work harder near this size, in bytes, rather than let the heap double.
const softMemoryLimit = 400 << 20

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	command.Main("vef-analyze", vefanalyze.Run)
}
