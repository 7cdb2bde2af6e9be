package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/matrix"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel"
)

// These bound a heat map of ports: its rows, and its columns over time.
const (
	heatPorts   = 20
	heatColumns = 600
)

// onOneScale returns the maps' panels. Maps with the same Value.Label get one colour scale, so that runs
// can be compared.
func onOneScale(maps []chart.Heat) (panels []chart.Panel) {
	ranges := map[string][2]float64{}
	for _, h := range maps {
		span, known := ranges[h.Value.Label]
		if !known {
			span = [2]float64{math.Inf(1), h.Value.Max}
		}
		for _, value := range slices.Concat(h.Cells...) {
			if value > 0 {
				span = [2]float64{min(span[0], value), max(span[1], value)}
			}
		}
		ranges[h.Value.Label] = span
	}
	for _, h := range maps {
		span := ranges[h.Value.Label]
		h.Value.Max = span[1]
		if h.Value.Log {
			h.Value.Min = span[0]
		}
		panels = append(panels, h.Panel())
	}
	return panels
}

// indexAxis returns an axis of count hosts or tasks, with each number in the middle of its cell.
func indexAxis(label string, count int) chart.Axis {
	return chart.Axis{Label: label, Whole: true, Min: -0.5, Max: float64(count) - 0.5}
}

// A portMap is a heat map of one quantity of the series table over time, for the ports that have the most of it.
type portMap struct {
	chart.Heat
	// value returns the quantity in one sample.
	value func(*folder.Port, *netmodel.Sample) float64
	// merge returns a cell's new value, given a sample's value and the fraction of the cell that the sample covers.
	merge func(cell, value, covered float64) float64

	sums map[int]float64   // by port: the quantity's integral over time, which ranks the ports
	rows map[int][]float64 // by port: its row of Cells, if it is shown
}

// queueMaps returns the maps of the longest queues and of the most stalled ports. It scans the series twice: to choose
// the ports, and then to fill their rows.
func queueMaps(ctx context.Context, r *subject, shown window) ([]chart.Heat, error) {
	ports, err := r.ReadPorts(ctx)
	if err != nil {
		return nil, err
	}
	queues := &portMap{
		Heat: chart.Heat{
			Title: "Longest queues in switches: " + r.Name(),
			Empty: shown.limit("No packet came to a switch", r.End()),
			Value: chart.Axis{Label: "peak queue", Format: words.Size, Log: true},
		},
		value: func(p *folder.Port, s *netmodel.Sample) float64 {
			if p.From.Host >= 0 {
				return 0 // a host's queue is all that its tasks have issued
			}
			return float64(s.PeakQueue)
		},
		merge: func(cell, value, _ float64) float64 { return max(cell, value) },
		sums:  map[int]float64{},
	}
	stalls := &portMap{
		Heat: chart.Heat{
			Title: "Ports paused or out of credits most: " + r.Name(),
			Empty: shown.limit("No port was paused or out of credits", r.End()),
			Value: chart.Axis{Label: "share of the time", Format: percentage, Max: 1},
		},
		value: func(_ *folder.Port, s *netmodel.Sample) float64 {
			return folder.Share(float64(s.Stalled), float64(s.Duration))
		},
		merge: func(cell, value, covered float64) float64 { return min(cell+value*covered, 1) },
		sums:  map[int]float64{},
	}
	columns := folder.Series.Only("port", "start_ps", "duration_ps", "stalled_ps", "peak_queue_bytes")
	scanValues := func(add func(m *portMap, s *netmodel.Sample, value float64)) error {
		return folder.Scan(ctx, r.Run, columns, func(s *netmodel.Sample) {
			if s.Port < 0 || s.Port >= len(ports) || shown.overlap(s.Start, s.Start+s.Duration) == 0 {
				return
			}
			for _, m := range [...]*portMap{queues, stalls} {
				if value := m.value(&ports[s.Port], s); value > 0 {
					add(m, s, value)
				}
			}
		})
	}
	integrate := func(m *portMap, s *netmodel.Sample, value float64) {
		m.sums[s.Port] += value * float64(shown.overlap(s.Start, s.Start+s.Duration))
	}
	if err := scanValues(integrate); err != nil {
		return nil, err
	}
	queues.chooseRows(ports, shown.axisWithEvents(r))
	stalls.chooseRows(ports, shown.axisWithEvents(r))
	bins := shown.bins(heatColumns)
	err = scanValues(func(m *portMap, s *netmodel.Sample, value float64) {
		if row := m.rows[s.Port]; row != nil {
			for bin, part := range bins.over(s.Start, s.Start+s.Duration) {
				row[bin] = m.merge(row[bin], value, part/bins.width)
			}
		}
	})
	return []chart.Heat{withoutZeros(queues.Heat), withoutZeros(stalls.Heat)}, err
}

// chooseRows gives the map an empty row for each of the ports with the largest sums.
func (m *portMap) chooseRows(ports []folder.Port, time chart.Axis) {
	worst := topPorts(m.sums, heatPorts)
	m.X, m.Y.Label = time, "port"
	m.Names, m.Cells, m.rows = []string{}, matrix.Grid(len(worst), heatColumns), map[int][]float64{}
	for i, id := range worst {
		m.Names, m.rows[id] = append(m.Names, words.Port(id, ports[id].From.Name, ports[id].To.Name)), m.Cells[i]
	}
}

// topPorts returns the n ports with the largest sums, in falling order. The lower number wins a tie.
func topPorts(sums map[int]float64, n int) []int {
	largestFirst := func(a, b int) int { return cmp.Or(cmp.Compare(sums[b], sums[a]), a-b) }
	return slices.SortedFunc(maps.Keys(sums), largestFirst)[:min(len(sums), n)]
}

// withoutZeros replaces the zeros in a map's cells with NaN, which is painted white.
func withoutZeros(h chart.Heat) chart.Heat {
	for _, row := range h.Cells {
		for i := range row {
			row[i] = cmp.Or(row[i], math.NaN())
		}
	}
	return h
}

// matrixMap returns the traffic matrix between hosts.
func matrixMap(ctx context.Context, r *subject, _ window) ([]chart.Heat, error) {
	if _, err := r.statistics(ctx); err != nil {
		return nil, err
	}
	m, label := r.Matrix, "payload"
	if m.PerCell > 1 {
		label = fmt.Sprintf("payload between blocks of %d hosts", m.PerCell)
	}
	hosts := len(m.Cells) * m.PerCell
	return []chart.Heat{{
		Title: "Traffic matrix: " + r.Name(), Cells: m.Cells, Square: true, Empty: "No payload was delivered.",
		X: indexAxis("receiving host", hosts), Y: indexAxis("sending host", hosts),
		Value: chart.Axis{Label: label, Format: words.Size, Log: true},
	}}, nil
}
