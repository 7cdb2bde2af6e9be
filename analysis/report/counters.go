package report

import (
	"context"
	"math"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// linkQuantities names a link's counters.
var linkQuantities = [...]string{"utilization %", "peak queue bytes"}

// A linkCounters is the state of the counters of one port, which is one direction of a link.
type linkCounters struct {
	name   string
	values [len(linkQuantities)]float64 // as last written; NaN before that
	until  unit.Time                    // the end of the time that has been written
}

// writeCounters writes the counters of the busiest links.
func (t *timeline) writeCounters(ctx context.Context) error {
	if t.opts.Links <= 0 || !t.run.Has("ports") {
		return nil
	}
	busiest, err := t.busiestPorts(ctx)
	if err != nil || len(busiest) == 0 {
		return err
	}
	links := map[int]*linkCounters{}
	for _, id := range busiest {
		links[id] = &linkCounters{values: [...]float64{math.NaN(), math.NaN()}, until: t.shown.from}
	}
	err = folder.Scan(ctx, t.run, folder.Ports.Only("port", "from_node", "to_node"), func(p *folder.Port) {
		if l := links[p.ID]; l != nil {
			l.name = "port " + words.Port(p.ID, p.From.Name, p.To.Name)
		}
	})
	if err != nil {
		return err
	}
	t.nameProcess(t.linkTrack(), "busiest links")
	set := func(l *linkCounters, at unit.Time, values [len(linkQuantities)]float64) {
		for i, value := range values {
			if value != l.values[i] {
				t.counter(t.linkTrack(), l.name, rounded(at), linkQuantities[i], value)
			}
		}
		l.values = values
	}
	var idle [len(linkQuantities)]float64 // the series has no rows for such intervals
	columns := folder.Series.Only("port", "start_ps", "duration_ps", "busy_ps", "peak_queue_bytes")
	err = folder.Scan(ctx, t.run, columns, func(s *netmodel.Sample) {
		l := links[s.Port]
		if l == nil || t.shown.overlap(s.Start, s.Start+s.Duration) == 0 {
			return
		}
		if s.Start > l.until {
			set(l, l.until, idle)
		}
		percent := words.RoundToDigits(100*float64(s.Busy)/float64(s.Duration), 4)
		set(l, max(s.Start, t.shown.from), [...]float64{percent, float64(s.PeakQueue)})
		l.until = min(s.Start+s.Duration, t.shown.until)
	})
	for _, id := range busiest {
		set(links[id], links[id].until, idle)
	}
	return err
}

// busiestPorts returns the ports that sent for longest in the time that is shown.
func (t *timeline) busiestPorts(ctx context.Context) ([]int, error) {
	busy := map[int]float64{}
	columns := folder.Series.Only("port", "start_ps", "duration_ps", "busy_ps")
	err := folder.Scan(ctx, t.run, columns, func(s *netmodel.Sample) {
		if part := t.shown.overlap(s.Start, s.Start+s.Duration); part > 0 && s.Busy > 0 {
			busy[s.Port] += float64(s.Busy) * float64(part) / float64(s.Duration)
		}
	})
	return topPorts(busy, t.opts.Links), err
}
