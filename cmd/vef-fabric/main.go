// Vef-fabric shows, checks, calibrates, exports and draws fabrics.
package main

import (
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/cmd/internal/veffabric"
)

func main() { command.Main("vef-fabric", veffabric.Run) }
