package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/vefkit/vefkit/netmodel/internal/external"
	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file runs the outside program in step with the shards.
//
// The external switches form a shard of their own, whose events are taken out of its calendar before each window. So
// no handler of the packet path knows of them. Nothing that either side does in a window reaches the other within it,
// so the program simulates the window while the other shards do.

// A cosimulator is the scheduler of a run with external switches.
type cosimulator struct {
	*windows
	x     *Cosimulation
	shard *shard // of the external switches
	// nextCheck is when the watchdog looks next. It matters only while the program holds or owes something.
	nextCheck unit.Time
	touched   []*externalSwitch // those with events in the current window
	// asked is the start of the window that the program is simulating, or sim.Never if it has no part in this one.
	asked unit.Time
}

// exchangeEvents is how many events take about as long as one exchange with the program. It keeps checkpoints coming.
const exchangeEvents = 512

func newCosimulator(w *windows, x *Cosimulation) *cosimulator {
	c := &cosimulator{windows: w, x: x, shard: x.switches[0].shard}
	c.shard.links.underruns = false // the program waits for a faster output itself
	return c
}

// ownNext returns when the program or the watchdog must run even if no event is due. A program that holds no packet and
// owes no credits can do nothing that matters, whatever it says.
func (c *cosimulator) ownNext() unit.Time {
	if !c.x.hasWork() {
		return sim.Never
	}
	return min(c.x.next, c.nextCheck)
}

func (x *Cosimulation) hasWork() bool { return len(x.held) > 0 || x.owed > 0 }

func (c *cosimulator) next(bound unit.Time) unit.Time { return min(c.windows.next(bound), c.ownNext()) }

func (c *cosimulator) onlyCreditsLeft() bool { return !c.x.hasWork() && c.windows.onlyCreditsLeft() }

// advance stops early if the program fails. The other shards still finish that window, which the failure cannot reach.
func (c *cosimulator) advance(limit unit.Time) (reached unit.Time, events int) {
	for x := c.x; events < c.advanceEvents && x.fault == nil; {
		start := max(min(c.nextStart(), c.ownNext()), reached)
		if start >= limit {
			break
		}
		reached = min(c.endOfWindow(start), limit)
		c.ask(start, reached)
		c.runWindow(start, reached)
		c.deliverMail(reached)
		events += 1 + c.lastEvents
		if c.asked != sim.Never {
			x.fault, events = c.takeAnswer(reached), events+exchangeEvents
		}
		for _, sw := range c.touched {
			sw.catchUp(reached - 1)
		}
		if x.fault == nil && x.hasWork() && c.nextCheck < reached {
			x.fault, c.nextCheck = x.findNeglect(c.nextCheck), min(c.nextCheck+x.patience, unit.MaxTime)
		}
		limit = min(limit, c.net.nextSupervision())
	}
	return reached, events
}

// ask gives the program what reaches its switches before end, and has it simulate the window if it has a part in it.
func (c *cosimulator) ask(start, end unit.Time) {
	s, x, hadWork := c.shard, c.x, c.x.hasWork()
	c.touched, c.asked, s.start, s.end = c.touched[:0], sim.Never, start, end
	if hadWork && x.next < end {
		c.asked = x.next
	}
	if due := s.calendar.Take(end); due.Len() > 0 {
		batch := s.sorter.Sort(due, start, end)
		s.calendar.Recycle(due)
		for _, e := range batch {
			if e.At == sim.Never { // an end mark
				continue
			}
			sw := s.nodes[e.Node].external
			c.touch(sw)
			if sw.receive(e) {
				c.asked = min(c.asked, e.At)
			}
		}
	}
	if c.asked == sim.Never {
		return
	}
	if !hadWork {
		c.nextCheck = min(c.asked+x.patience, unit.MaxTime)
	}
	x.session.Run(c.asked, end)
}

// touch lists a switch, so that it is brought up to the end of the window.
func (c *cosimulator) touch(sw *externalSwitch) {
	if sw.touchedUntil != c.shard.end {
		sw.touchedUntil, c.touched = c.shard.end, append(c.touched, sw)
	}
}

// takeAnswer carries out what the program has done before end, up to its first fault. Every valid action uses up a
// packet or some credits, so an answer cannot go on for ever.
func (c *cosimulator) takeAnswer(end unit.Time) error {
	x := c.x
	for {
		a, err := x.session.Read()
		switch {
		case err != nil:
			return x.failure(c.asked, err)
		case a.Verb == external.Idle:
			x.next = sim.Never
			return nil
		case a.Verb == external.Next && a.At < end:
			return x.failure(c.asked, fmt.Errorf("it answered next %d, but must name a time from %d on, "+
				"where the window ends", a.At, end))
		case a.Verb == external.Next:
			x.next = a.At
			return nil
		case a.Switch >= int64(len(x.switches)) || a.Port >= int64(len(x.switches[a.Switch].ports)):
			return x.failure(c.asked, fmt.Errorf("it named port %d of switch %d, but was told of no such port: "+
				"both count from 0, as in the lines switch and port", a.Port, a.Switch))
		}
		sw := x.switches[a.Switch]
		c.touch(sw)
		if err := sw.act(a, c.asked, end); err != nil {
			return sw.faultAt(int(a.Port), a.At, err)
		}
	}
}

// failure returns the fault for an error that belongs to no one port. It names the packet that has waited longest.
func (x *Cosimulation) failure(now unit.Time, err error) error {
	var oldest *heldPacket
	for _, h := range x.held {
		if oldest == nil || h.Packet < oldest.Packet {
			oldest = h
		}
	}
	holding := ""
	if oldest != nil {
		holding = fmt.Sprintf(", while it had packet %d from %s", oldest.Packet,
			x.switches[oldest.Switch].portName(oldest.In))
	}
	return fmt.Errorf("the external program failed at %d ps%s: %w", now, holding, err)
}

// conclude dismisses the program of a run that has ended in the given way. It returns how the run has then ended, and
// any fault.
func (x *Cosimulation) conclude(ending model.Ending, end unit.Time) (model.Ending, error) {
	if ending == model.Interrupted || ending == model.Deadlocked { // which a design's final checks must not hide
		return ending, nil
	}
	if x.fault == nil {
		if err := x.session.End(); err != nil {
			x.fault = fmt.Errorf("the external program failed after the run's end at %d ps: %w", end, err)
		}
	}
	switch {
	case errors.Is(x.fault, context.Canceled) || errors.Is(x.fault, context.DeadlineExceeded):
		return model.Interrupted, nil
	case x.fault != nil:
		return model.Faulted, x.fault
	}
	return ending, nil
}
