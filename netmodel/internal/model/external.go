package model

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/external"
)

// External says which switches an outside program simulates, and what that has declared. It does not say how the
// program was started, so that no saved run can start one.
type External struct {
	Switches []string `json:"switches"`
	external.Design
}

// String gives the switches and the design in a phrase of printable characters.
func (e *External) String() string {
	const mostNames = 4
	names := strings.Join(e.Switches[:min(len(e.Switches), mostNames)], ", ")
	if quoted := strconv.Quote(names); quoted != `"`+names+`"` { // a fabric's file may have any bytes in its names
		names = quoted
	}
	if more := len(e.Switches) - mostNames; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	forwarding := "cut-through"
	if e.StoreAndForward {
		forwarding = "store-and-forward"
	}
	return fmt.Sprintf("%s by %q: %s in %v, %v for each lane", names, e.Name, forwarding, e.Latency, e.Buffer)
}
