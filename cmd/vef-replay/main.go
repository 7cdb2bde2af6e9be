// Vef-replay replays VEF traces through a packet-level network.
package main

import (
	"os"
	"runtime/debug"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/cmd/internal/vefreplay"
)

// gcPercent is how far the heap may grow beyond the live data, as in GOGC. Most live data is the fabric and its
// packets, which make no garbage, so Go's usual doubling would cost memory and save next to no time.
const gcPercent = 35

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	command.Main("vef-replay", vefreplay.Run)
}
