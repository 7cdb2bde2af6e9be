package report

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/vefkit/vefkit/analysis/internal/chart"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file shows link events: as lines across the charts over time, and as tracks of a timeline.

// An eventStyle is how one kind of link event is drawn and called.
type eventStyle struct {
	verb   string // follows the link's name
	colour color.NRGBA
	dashes []vg.Length
}

// styleOf returns the style of a kind. Its dashes differ as well as its colour, for colour-blind readers.
func styleOf(kind netmodel.LinkEventKind) eventStyle {
	red, green, grey := color.NRGBA{220, 20, 20, 255}, color.NRGBA{0, 130, 60, 255}, color.NRGBA{90, 90, 90, 255}
	switch kind {
	case netmodel.LinkDown:
		return eventStyle{"goes down", red, nil}
	case netmodel.LinkSlow:
		return eventStyle{"slows", red, []vg.Length{7, 2}}
	case netmodel.LinkLossy:
		return eventStyle{"turns lossy", red, []vg.Length{2, 2}}
	case netmodel.LinkUp:
		return eventStyle{"comes up", green, []vg.Length{8, 2, 1.5, 2}}
	case netmodel.LinkFullRate:
		return eventStyle{"regains its rate", green, []vg.Length{7, 4}}
	case netmodel.LinkClean:
		return eventStyle{"stops being lossy", green, []vg.Length{2, 4}}
	case netmodel.LinkDetected:
		return eventStyle{"is avoided by its ends", grey, []vg.Length{1, 2}}
	}
	return eventStyle{"changes the routes", grey, []vg.Length{4, 3}}
}

// eventClause says what an event does, to follow the link's name.
func eventClause(e netmodel.LinkEvent) string {
	if e.Kind == netmodel.LinkSlow || e.Kind == netmodel.LinkLossy {
		return "is " + netmodel.Impairment{LinkEvent: e}.Condition()
	}
	return styleOf(e.Kind).verb
}

// maxNamedEvents is the most events that a legend names one by one. Beyond that it has only their kinds.
const maxNamedEvents = 10

// axisWithEvents returns the window as an axis that marks the link events which the runs reached within it. The legend
// names the runs of an event that not all have.
func (w window) axisWithEvents(runs ...*subject) chart.Axis {
	type event struct {
		link string
		netmodel.LinkEvent
	}
	var events []event
	runsOf := map[event][]string{}
	for _, r := range runs {
		for _, h := range r.Manifest().Fabric.LinkHistories {
			for _, e := range h.Events {
				if key := (event{h.Link, e}); e.Time >= w.from && e.Time <= min(w.until, r.End()) {
					if runsOf[key] == nil {
						events = append(events, key)
					}
					runsOf[key] = append(runsOf[key], r.Name())
				}
			}
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.Time, b.Time) })
	a := w.axis()
	for _, e := range events {
		style := styleOf(e.Kind)
		name := fmt.Sprintf("%s: %s %s", e.Time.Rounded(), e.link, eventClause(e.LinkEvent))
		switch in := runsOf[e]; {
		case len(events) > maxNamedEvents:
			name = "a link " + style.verb
		case len(in) == 1 && len(runs) > 1:
			name += " (" + in[0] + ")"
		case len(in) < len(runs):
			name += fmt.Sprintf(" (%d of the runs)", len(in))
		}
		a.Moments = append(a.Moments,
			chart.Moment{At: float64(e.Time), Name: name, Colour: style.colour, Dashes: style.dashes})
	}
	return a
}

// bitsAcross returns the bits that a port's link carried to its far end in one interval of the series. history is nil
// unless the link has events.
func bitsAcross(s *netmodel.Sample, p *folder.Port, history *netmodel.LinkHistory) float64 {
	// Where the rate is known, the bits come from the busy time, which is split exactly between intervals. The bytes
	// column counts a whole packet in the interval in which it starts.
	rate, arriving := p.Rate, 1.0
	if history != nil {
		isDown, changes := false, false
		for _, e := range history.Events {
			if e.Time > s.Start {
				changes = e.Time < s.Start+s.Duration
				break
			}
			rate, isDown = e.Rate, e.Kind == netmodel.LinkDown || isDown && e.Kind != netmodel.LinkUp
		}
		lost := s.Drops[netmodel.DropDown] + s.Drops[netmodel.DropError]
		arriving = max(1-folder.Share(float64(lost), float64(s.Packets)), 0)
		if changes {
			return arriving * 8 * float64(s.Bytes)
		} else if isDown {
			return 0
		}
	}
	if rate == unit.Unlimited {
		return arriving * 8 * float64(s.Bytes)
	}
	return arriving * float64(s.Busy) / float64(unit.Second) * float64(rate)
}

// writeLinkEvents writes a process with a track for each way in which a link was impaired, since those may overlap.
// The fabric's reactions are marks on a track of their own.
func (t *timeline) writeLinkEvents() {
	process, tracks := track{t.firstFreeID, t.firstFreeID}, map[string]track{}
	trackOf := func(name string) track {
		if len(tracks) == 0 {
			t.nameProcess(process, "link events")
		}
		if _, isKnown := tracks[name]; !isKnown {
			tracks[name] = track{process.pid, process.tid + 1 + len(tracks)}
			t.nameTrack(tracks[name], name)
		}
		return tracks[name]
	}
	topics := map[netmodel.LinkEventKind]string{
		netmodel.LinkDown: "state", netmodel.LinkSlow: "rate", netmodel.LinkLossy: "errors",
	}
	for _, h := range t.run.Manifest().Fabric.LinkHistories {
		ports := args{"port": h.Ports[0], "reverse_port": h.Ports[1]}
		for _, i := range h.Impairments(t.shown.until) {
			if from, to, _ := t.clip(i.Time, i.Until); i.Until > t.shown.from {
				t.slice(trackOf(h.Link+" ("+topics[i.Kind]+")"), i.Condition(), from, to, ports)
			}
		}
		for _, e := range h.Events {
			isReaction := e.Kind == netmodel.LinkDetected || e.Kind == netmodel.LinkRerouted
			if isReaction && e.Time >= t.shown.from && e.Time <= t.shown.until {
				t.slice(trackOf(h.Link+" (routing)"), string(e.Kind), rounded(e.Time), rounded(e.Time), ports)
			}
		}
	}
}
