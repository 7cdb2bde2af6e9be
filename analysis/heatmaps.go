package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/diagram"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// scales gathers the heat maps of several runs, so that they have the same times, and the same colours for the same values.
type scales struct {
	end    unit.Time
	maps   []chart.Heat
	ranges map[string][2]float64 // by the label of the values
}

func (s *scales) add(h chart.Heat) {
	if s.ranges == nil {
		s.ranges = map[string][2]float64{}
	}
	span, known := s.ranges[h.Value.Label]
	if !known {
		span = [2]float64{math.Inf(1), h.Value.Max}
	}
	for _, row := range h.Cells {
		for _, value := range row {
			if value > 0 {
				span = [2]float64{min(span[0], value), max(span[1], value)}
			}
		}
	}
	if !h.Value.Log {
		span[0] = 0
	}
	s.ranges[h.Value.Label], s.maps = span, append(s.maps, h)
}

func (s *scales) timeAxis() chart.Axis {
	return chart.Axis{Label: "time", Format: words.Duration, Max: float64(s.end)}
}

const (
	heatPorts   = 20
	heatColumns = 600
	heatTasks   = 300
)

// queuePanels picks each map's ports by their sum over the series.
func queuePanels(ctx context.Context, r *subject, shared *scales) ([]chart.Panel, error) {
	ports, err := r.readPorts(ctx)
	if err != nil {
		return nil, err
	}
	columns := seriesTable.Only("port", "start_ps", "duration_ps", "stalled_ps", "peak_queue_bytes")
	value := func(s *sample, kind int) float64 {
		switch {
		case s.Port < 0 || s.Port >= len(ports):
		case kind == 1:
			return share(float64(s.Stalled), float64(s.Duration))
		case ports[s.Port].from.host < 0: // a host's queue is all that its tasks have issued
			return float64(s.PeakQueue)
		}
		return 0
	}
	sums := [2]map[int]float64{{}, {}}
	err = scan(ctx, r.Run, columns, func(s *sample) {
		for kind := range sums {
			if v := value(s, kind); v > 0 {
				sums[kind][s.Port] += v * float64(s.Duration)
			}
		}
	})
	maps := [2]chart.Heat{
		{Title: "Longest queues in switches: " + r.name, Value: chart.Axis{Label: "peak queue", Format: words.Size, Log: true}, Empty: "No packet came to a switch."},
		{
			Title: "Ports paused or out of credits most: " + r.name, Empty: "No port was paused or out of credits.",
			Value: chart.Axis{Label: "share of the time", Format: percentage, Max: 1},
		},
	}
	rows, bins := [2]map[int][]float64{{}, {}}, newTimeBins(shared.end, heatColumns)
	for kind := range maps {
		h, worst := &maps[kind], make([]int, 0, len(sums[kind]))
		for id := range sums[kind] {
			worst = append(worst, id)
		}
		worst = longest(worst, heatPorts, func(a, b int) int { return cmp.Or(cmp.Compare(sums[kind][b], sums[kind][a]), a-b) })
		h.X, h.Y.Label, h.Names, h.Cells = shared.timeAxis(), "port", []string{}, grid(len(worst), bins.count)
		for i, id := range worst {
			h.Names, rows[kind][id] = append(h.Names, fmt.Sprintf("%d (%s to %s)", id, ports[id].from.name, ports[id].to.name)), h.Cells[i]
		}
	}
	err = cmp.Or(err, scan(ctx, r.Run, columns, func(s *sample) {
		queue, stalls := rows[0][s.Port], rows[1][s.Port]
		for bin, part := range bins.over(s.Start, s.Start+s.Duration) {
			if queue != nil {
				queue[bin] = max(queue[bin], value(s, 0))
			}
			if stalls != nil {
				stalls[bin] = min(stalls[bin]+value(s, 1)*part/bins.width, 1)
			}
			if queue == nil && stalls == nil {
				break
			}
		}
	}))
	for _, h := range maps {
		shared.add(withoutZeros(h))
	}
	return nil, err
}

// withoutZeros leaves those cells white.
func withoutZeros(h chart.Heat) chart.Heat {
	for _, row := range h.Cells {
		for i := range row {
			row[i] = cmp.Or(row[i], math.NaN())
		}
	}
	return h
}

func matrixPanels(ctx context.Context, r *subject, shared *scales) ([]chart.Panel, error) {
	s, err := r.statistics(ctx)
	if err != nil {
		return nil, err
	}
	m, label := s.matrix, "payload"
	if m.perCell > 1 {
		label = fmt.Sprintf("payload between blocks of %d hosts", m.perCell)
	}
	hosts := func(label string) chart.Axis {
		return chart.Axis{Label: label, Whole: true, Min: -0.5, Max: float64(len(m.cells)*m.perCell) - 0.5}
	}
	shared.add(chart.Heat{
		Title: "Traffic matrix: " + r.name, Cells: m.cells, X: hosts("receiving host"), Y: hosts("sending host"), Square: true,
		Value: chart.Axis{Label: label, Format: words.Size, Log: true}, Empty: "No payload was delivered.",
	})
	return nil, nil
}

// timelinePanels has a row for each task, job after job, or for several if they are many.
func timelinePanels(ctx context.Context, r *subject, shared *scales) ([]chart.Panel, error) {
	first := []int{0} // by job
	for _, j := range r.manifest.Jobs {
		first = append(first, first[len(first)-1]+max(j.Tasks, 0))
	}
	tasks, bins := first[len(first)-1], newTimeBins(shared.end, heatColumns)
	perRow := max((tasks+heatTasks-1)/heatTasks, 1)
	running, waiting := grid((tasks+perRow-1)/perRow, bins.count), grid((tasks+perRow-1)/perRow, bins.count)
	add := func(to [][]float64, job, task int, from, until unit.Time) {
		if job < 0 || job >= len(r.manifest.Jobs) || task < 0 || first[job]+task >= tasks {
			return
		}
		if until < 0 {
			until = r.end()
		}
		for bin, part := range bins.over(from, until) {
			to[(first[job]+task)/perRow][bin] += part
		}
	}
	err := cmp.Or(scan(ctx, r.Run, &tasksTable, func(t *task) { add(running, t.Job, t.Task, t.Start, t.Finish) }),
		scan(ctx, r.Run, waitsTable.Only("job", "task", "start_ps", "end_ps"), func(w *wait) { add(waiting, w.Job, w.Task, w.Start, w.End) }))
	for i, row := range waiting {
		for bin := range row {
			row[bin] = min(row[bin]/running[i][bin], 1) // NaN where none runs
		}
	}
	label := "task"
	if len(r.manifest.Jobs) > 1 {
		label = "task, job after job"
	}
	shared.add(chart.Heat{
		Title: "Task timeline: " + r.name, Cells: waiting, Opposed: true, Empty: "No task computed or waited.",
		X: shared.timeAxis(), Y: chart.Axis{Label: label, Whole: true, Min: -0.5, Max: float64(len(waiting)*perRow) - 0.5},
		Value: chart.Axis{Max: 1, Ticks: []float64{0, 0.5, 1}, Format: func(part float64) string {
			return [...]string{"computing", "half and half", "waiting"}[int(2*part)]
		}},
	})
	return nil, err
}

func linkPanels(ctx context.Context, r *subject, _ *scales) ([]chart.Panel, error) {
	ports, err := r.readPorts(ctx)
	if err != nil {
		return nil, err
	}
	g, err := r.topology(ports)
	if err != nil {
		return nil, err
	}
	first := []int{0} // by node
	for node := range g.Hosts() + g.Switches() {
		first = append(first, first[node]+g.Ports(node))
	}
	panel, err := diagram.Load(g, "Link use: "+r.name, func(node, port int) float64 {
		return share(float64(ports[first[node]+port].Busy), float64(r.manifest.Summary.Measured))
	})
	if err != nil {
		return nil, lackError{fmt.Errorf("%s: %w", r.name, err)}
	}
	return []chart.Panel{panel}, nil
}
