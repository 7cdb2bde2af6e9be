package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file turns [[link.event]] into the history of each link that changes. All of it is known before the run and
// never changes, so any node can look up a link's state at any time, and the events need no step of their own.

// A LinkHistory is the states through which one link goes, in both its directions.
type LinkHistory struct {
	Node, Port int // one of its ends, the one with the lower node
	// States starts with that before any event, and then has one for each event, in the order of their times.
	States []LinkState
}

// A LinkState is what a link is like from some time until its next state.
type LinkState struct {
	From      unit.Time
	Rate      unit.Rate
	ErrorRate float64
	IsDown    bool
	// While it is down: when the nodes at its ends know that, and when it comes up again. Either may be unit.MaxTime.
	DetectedAt, UpAt unit.Time
	// NextDownAt is when it next goes down, or unit.MaxTime. It is From for a link that is down.
	NextDownAt unit.Time
}

// At returns the state of the link at a time.
func (h *LinkHistory) At(t unit.Time) *LinkState {
	return &h.States[sort.Search(len(h.States), func(i int) bool { return h.States[i].From > t })-1]
}

// IsKnownDown reports whether the nodes at the link's ends avoid it at a time within this state.
func (s *LinkState) IsKnownDown(t unit.Time) bool { return s.IsDown && t >= s.DetectedAt }

// IsNoticed reports whether the link is down for long enough to be detected. Otherwise no route changes for it.
func (s *LinkState) IsNoticed() bool { return s.IsDown && s.DetectedAt < s.UpAt }

// LinkHistories returns the history of each link that has events, in the order in which the events first name them.
func (c *Config) LinkHistories() []*LinkHistory { return c.links.histories }

// deriveFailureDelays fills in link.detect_delay and link.reroute_delay, if there are events. Their defaults are
// assumed: a port's loss of signal takes about a millisecond to reach its switch's forwarding, and a routing protocol
// or a subnet manager takes ten times as long, or far more. One that the user has set moves the other.
func (c *Config) deriveFailureDelays() error {
	l := &c.Link
	if len(l.Events) == 0 {
		return nil
	}
	if l.RerouteDelay == config.AutoTime {
		l.RerouteDelay = max(10*unit.Millisecond, l.DetectDelay)
	}
	if l.DetectDelay == config.AutoTime {
		l.DetectDelay = min(unit.Millisecond, l.RerouteDelay)
	}
	if l.DetectDelay > l.RerouteDelay {
		return fmt.Errorf("link.detect_delay is %v, but must be at most link.reroute_delay=%v, since the other "+
			"switches learn of a failure from those beside it: lower it", l.DetectDelay, l.RerouteDelay)
	}
	return nil
}

// findLinkHistories checks the events, and gathers them link by link.
func (c *Config) findLinkHistories(g *topology.Graph) error {
	var histories []*LinkHistory
	eventsOf, byEnd := map[*LinkHistory][]int{}, map[[2]int]*LinkHistory{}
	for i := range c.Link.Events {
		node, port, err := c.findEventsLink(g, i)
		if err != nil {
			return err
		}
		h := byEnd[[2]int{node, port}]
		if h == nil {
			link := g.Link(node, port)
			h = &LinkHistory{node, port, []LinkState{{Rate: link.Rate, ErrorRate: link.ErrorRate}}}
			byEnd[[2]int{node, port}], histories = h, append(histories, h)
		}
		eventsOf[h] = append(eventsOf[h], i)
	}
	for _, h := range histories {
		events := eventsOf[h]
		slices.SortStableFunc(events, func(a, b int) int {
			return cmp.Compare(c.Link.Events[a].At, c.Link.Events[b].At)
		})
		for k, i := range events {
			if k > 0 && c.Link.Events[events[k-1]].At == c.Link.Events[i].At {
				return fmt.Errorf("link.event.%d and link.event.%d change the same link at the same time, %v: "+
					"give one another time, or merge them", events[k-1], i, c.Link.Events[i].At)
			}
			if err := c.addLinkState(h, i); err != nil {
				return err
			}
		}
		h.noteOutages(c.Link.DetectDelay)
	}
	c.links.histories = histories
	return nil
}

// findEventsLink checks that event i is complete, and returns the end of its link that has the lower node.
func (c *Config) findEventsLink(g *topology.Graph, i int) (node, port int, err error) {
	e, refuse := &c.Link.Events[i], schema.FirstRefusal(&err)
	refuse(e.Link == "", "link.event.%d has no link: set link.event.%[1]d.link, as in switch0-switch8, "+
		"and number the events from 0 without a gap", i)
	refuse(e.At == config.AutoTime, "link.event.%d has no time: set link.event.%[1]d.at, as in 2ms", i)
	refuse(e.State == "" && e.Rate == 0 && e.ErrorRate == 0,
		"link.event.%d changes nothing: set its state to down or up, its rate, or its error_rate", i)
	if err != nil {
		return 0, 0, err
	}
	node, port, err = findLink(g, e.Link)
	if err == nil && g.Link(node, port).Failed {
		return 0, 0, fmt.Errorf("link.event.%d.link is %q, which has failed for the whole run: take it out of "+
			"topology.failed_links or lower topology.random_failures, and take it down by an event at 0s", i, e.Link)
	} else if err != nil {
		return 0, 0, fmt.Errorf("link.event.%d.link is %.200q, but %w: %s", i, e.Link, err, howToNameALink)
	}
	if peer, peerPort := g.Peer(node, port); peer < node {
		return peer, peerPort, nil
	}
	return node, port, nil
}

// addLinkState appends the state that event i brings.
func (c *Config) addLinkState(h *LinkHistory, i int) error {
	e, first, last := &c.Link.Events[i], h.States[0], h.States[len(h.States)-1]
	if e.Rate > first.Rate {
		return fmt.Errorf("link.event.%d.rate is %v, but an event can only slow a link, and %s runs at %v: "+
			"lower it, or write full", i, e.Rate, e.Link, first.Rate)
	}
	state := last
	if e.State != "" {
		states := schema.Table[bool]{
			Key: fmt.Sprintf("link.event.%d.state", i), Rows: map[string]bool{"down": true, "up": false},
		}
		isDown, err := states.Find(e.State)
		if err != nil {
			return err
		}
		state.IsDown = isDown
	}
	if e.Rate != 0 {
		state.Rate = cmp.Or(max(e.Rate, 0), first.Rate)
	}
	if e.ErrorRate != 0 {
		state.ErrorRate = max(e.ErrorRate, 0)
	}
	c.warn(state == last, "link.event.%d has no effect, since %s is already so at %v: check its link and its time",
		i, e.Link, e.At)
	state.From = e.At
	h.States = append(h.States, state)
	return nil
}

// noteOutages fills in the times of the states that follow from the others.
func (h *LinkHistory) noteOutages(detectDelay unit.Time) {
	for i := range h.States {
		if s := &h.States[i]; s.IsDown && h.States[i-1].IsDown {
			s.DetectedAt = h.States[i-1].DetectedAt
		} else if s.IsDown {
			s.DetectedAt = min(s.From+detectDelay, unit.MaxTime)
		}
	}
	upAt, downAt := unit.MaxTime, unit.MaxTime
	for i := range slices.Backward(h.States) {
		s := &h.States[i]
		if s.IsDown {
			s.UpAt, downAt = upAt, s.From
		} else {
			upAt = s.From
		}
		s.NextDownAt = downAt
	}
}

// eventsLosePackets reports whether some event takes a link down or makes it lossy.
func (c *Config) eventsLosePackets() bool {
	return slices.ContainsFunc(c.Link.Events, func(e config.LinkEvent) bool {
		return e.State == "down" || e.ErrorRate > 0
	})
}
