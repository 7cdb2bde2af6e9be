package dump

import (
	"fmt"
	"math"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
	"github.com/vefkit/vefkit/netmodel/unit"
)

var (
	widths = []int{4, 2, 1, 8, 12} // the usual ones first
	// The rate is a lane's data rate, after coding. FDR's is 14.0625 Gb/s times 64/66.
	speeds = []struct {
		name       string
		rate       unit.Rate
		signalGbps float64
	}{
		{"SDR", 2e9, 2.5}, {"DDR", 4e9, 5}, {"QDR", 8e9, 10}, {"FDR10", 10e9, 10.3125}, {"FDR", 13.64e9, 14.0625},
		{"EDR", 25e9, 25.78125}, {"HDR", 50e9, 53.125}, {"NDR", 100e9, 106.25}, {"XDR", 200e9, 212.5},
	}
)

// kindRate returns the data rate of a kind of link such as 4xEDR, or 0.
func kindRate(kind string) unit.Rate {
	width, name, _ := strings.Cut(strings.ToUpper(kind), "X")
	for _, w := range widths {
		for _, s := range speeds {
			if s.name == name && w == scan.Decimal(width) {
				return unit.Rate(w) * s.rate
			}
		}
	}
	return 0
}

// nearestKind returns the kind of link whose rate differs from rate by the least factor.
func nearestKind(rate unit.Rate) string {
	kind, least := "4x???", math.Inf(1)
	for _, w := range widths {
		for _, s := range speeds {
			if off := math.Abs(math.Log(float64(unit.Rate(w)*s.rate) / float64(rate))); off < least {
				kind, least = fmt.Sprintf("%dx%s", w, s.name), off
			}
		}
	}
	return kind
}
