// Vef-sweep runs studies of many replays, on this machine or under Slurm, and chooses the best hosts for a job.
package main

import (
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/cmd/internal/vefsweep"
)

func main() { command.Main("vef-sweep", vefsweep.Run) }
