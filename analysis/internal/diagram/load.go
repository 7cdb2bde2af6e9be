package diagram

import (
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/chart"
)

// Load draws a fabric with each link coloured by the utilization of its busier direction. use returns the fraction of
// the time for which a port was sending.
func Load(g Graph, title string, use func(node, port int) float64) (chart.Panel, error) {
	p, err := compose(g, title, nil, use)
	if err != nil {
		return chart.Panel{}, err
	}
	p.notes = append(p.notes, "The colour is the share of the time for which a link's busier direction was sending.")
	return p.panel(), nil
}

// loadSteps holds the upper end of each class of links but the last.
var (
	loadSteps = []float64{0, 0.01, 0.25, 0.5, 0.75, 0.9}
	loadNames = []string{"idle", "up to 1%", "1 to 25%", "25 to 50%", "50 to 75%", "75 to 90%", "over 90%"}
)

func (f *fabric) loadClass(node, port int) int64 {
	class, _ := slices.BinarySearch(loadSteps, max(f.use(node, port), f.use(f.Peer(node, port))))
	return int64(class)
}

// loadPen is darker and wider for busier links.
func loadPen(class int64) pen {
	if class == 0 {
		return pen{paleSwitch, 0.7, false}
	}
	return pen{chart.Shade(float64(class-1) / float64(len(loadSteps)-1)), 0.7 + 0.25*float64(class), false}
}
