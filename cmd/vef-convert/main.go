// Vef-convert turns MPI and UPC traces, schedules and flow lists into VEF.
package main

import (
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/cmd/internal/vefconvert"
)

func main() { command.Main("vef-convert", vefconvert.Run) }
