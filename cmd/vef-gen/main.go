// Vef-gen makes synthetic data-center and HPC workloads, as VEF traces.
package main

import (
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/cmd/internal/vefgen"
)

func main() { command.Main("vef-gen", vefgen.Run) }
