package engine

import (
	"errors"
	"fmt"

	"github.com/vefkit/vefkit/netmodel/internal/external"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds each action of the outside program to what a switch can do. The rest of the engine relies on these
// rules, so nothing is carried out before it has passed them.

// act carries out a send or a return of credits at one of the switch's ports, in the window from start to before end.
func (sw *externalSwitch) act(a external.Action, start, end unit.Time) error {
	switch {
	case a.At < start:
		return fmt.Errorf("it acted before the window, which runs from %d to before %d ps: "+
			"to be run at that time, it must end its answer before with next, and not with idle", start, end)
	case a.At >= end:
		return fmt.Errorf("it acted outside the window, which runs from %d to before %d ps: "+
			"it must keep a later action until its window, and announce it with next", start, end)
	case a.At < sw.lastAction:
		return fmt.Errorf("it acted after an action at %d ps: each switch's lines must be in order of time",
			sw.lastAction)
	}
	sw.lastAction = a.At
	sw.catchUp(a.At)
	if a.Verb == external.Credit {
		err := sw.checkCredit(a)
		if err == nil {
			sw.returnCredits(int(a.Port), int(a.Lane), a.Bytes, a.At)
		}
		return err
	}
	h := sw.owner.held[a.Packet]
	if err := sw.checkSend(h, a); err != nil {
		return fmt.Errorf("it sent packet %d, %w", a.Packet, err)
	}
	sw.send(h, a.At)
	return nil
}

func (sw *externalSwitch) checkCredit(a external.Action) error {
	if lanes := sw.shard.plan.ordinary; a.Lane >= int64(lanes) {
		return fmt.Errorf("it returned credits for lane %d, but only the lanes below %d have any", a.Lane, lanes)
	}
	switch owed := sw.inputs[sw.laneIndex(int(a.Port), int(a.Lane))].owed; {
	case a.Bytes == 0:
		return fmt.Errorf("it returned 0 bytes of credits for lane %d: leave such a line out", a.Lane)
	case a.Bytes > owed:
		return fmt.Errorf("it returned %d bytes of credits for lane %d, but owed only %d", a.Bytes, a.Lane, owed)
	}
	return nil
}

// checkSend returns, as the rest of a sentence, why a packet cannot be sent. h is nil unless the program holds it.
func (sw *externalSwitch) checkSend(h *heldPacket, a external.Action) error {
	x, o := sw.owner, &sw.ports[a.Port]
	switch {
	case h == nil && a.Packet >= x.packets:
		return errors.New("which it was never given")
	case h == nil:
		return errors.New("which it had sent already")
	case h.Switch != sw.number || h.Out != int(a.Port):
		return fmt.Errorf("which is routed to %s", x.switches[h.Switch].portName(h.Out))
	case a.At < h.At:
		return fmt.Errorf("which arrives only at %d ps", h.At)
	case a.At < h.At+x.design.Latency:
		return fmt.Errorf("%d ps after it arrived, which is under the declared latency of %d ps",
			a.At-h.At, x.design.Latency)
	case a.At < sw.shard.packets[h.id].ready:
		return fmt.Errorf("too little of which had arrived: with the declared latency and forwarding, and the two "+
			"links' rates, it can leave from %d ps on", sw.shard.packets[h.id].ready)
	case a.At < o.freeAt:
		return fmt.Errorf("but the packet before it is on the link until %d ps", o.freeAt)
	}
	if lane := &sw.lanes[sw.laneIndex(h.Out, h.OutLane)]; !o.canSend(lane, h.Bytes) {
		return fmt.Errorf("which has %d bytes, but lane %d has credits for only %d", h.Bytes, h.OutLane, lane.credits)
	}
	for _, older := range sw.inputs[sw.laneIndex(h.In, h.InLane)].packets {
		if older == h {
			break
		}
		if older.Out == h.Out && older.OutLane == h.OutLane {
			return fmt.Errorf("but has lost or overtaken packet %d, which came before it from port %d at %d ps: "+
				"packets with the same ports and lanes must keep their order", older.Packet, h.In, older.At)
		}
	}
	return nil
}
