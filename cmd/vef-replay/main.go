// Vef-replay replays VEF traces through a packet-level network.
package main

import (
	"os"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/cmd/internal/vefreplay"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector(0)
	}
	command.Main("vef-replay", vefreplay.Run)
}
