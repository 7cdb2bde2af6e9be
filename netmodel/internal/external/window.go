package external

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file has the lines of a window: what reaches the switches, and what they do.

// An Arrival is a packet whose first byte reaches a switch, with the output and lane that the routing gives it.
type Arrival struct {
	At                       unit.Time
	Switch                   int
	Packet                   int64
	Bytes                    unit.Size
	In, InLane, Out, OutLane int
}

// Packet adds an arrival to the next window.
func (s *Session) Packet(a Arrival) {
	s.put("packet", int64(a.At), int64(a.Switch), int64(a.In), int64(a.InLane), a.Packet, int64(a.Bytes),
		int64(a.Out), int64(a.OutLane))
}

// Credit adds to the next window that credits come back to a lane of an output.
func (s *Session) Credit(at unit.Time, number, port, lane int, bytes unit.Size) {
	s.put("credit", int64(at), int64(number), int64(port), int64(lane), int64(bytes))
}

// Run has the program simulate from start to just before end. It does not wait for the answer, which the caller must
// take from [Session.Read] up to its [Next] or [Idle].
func (s *Session) Run(start, end unit.Time) {
	s.put("run", int64(start), int64(end))
	s.flush()
}

// A Verb says what an [Action] is.
type Verb uint8

// The first two verbs are what a switch does, and the other two end the answer to a window.
const (
	Send   Verb = iota // a packet's first byte leaves by a port
	Credit             // credits for a lane of an input start on their way upstream
	Next               // without further input, nothing happens before At
	Idle               // without further input, nothing happens
)

// An Action is one line of the program's answer. No number in it is negative, or over [unit.MaxTime].
type Action struct {
	Verb               Verb
	At                 unit.Time
	Switch, Port, Lane int64
	Packet             int64
	Bytes              unit.Size
}

// forms has the line for each verb.
var forms = [...]string{
	Send: "send TIME SWITCH PORT PACKET", Credit: "credit TIME SWITCH PORT LANE BYTES", Next: "next TIME", Idle: "idle",
}

// Read returns the program's next action.
func (s *Session) Read() (Action, error) {
	line, err := s.readLine()
	if err != nil {
		return Action{}, err
	}
	return parseAction(line)
}

func parseAction(line string) (Action, error) {
	words := strings.Fields(line)
	for verb, form := range forms {
		if name, _, _ := strings.Cut(form, " "); len(words) == 0 || words[0] != name {
			continue
		}
		var n [5]int64
		ok := len(words)-1 == strings.Count(form, " ")
		for i := 1; ok && i < len(words); i++ {
			n[i-1], ok = parseNumber(words[i])
		}
		if !ok {
			return Action{}, fmt.Errorf("it wrote %.80q, but the form is %q, with whole numbers from 0 to 2^62",
				line, form)
		}
		a := Action{Verb: Verb(verb), At: unit.Time(n[0]), Switch: n[1], Port: n[2]}
		if a.Verb == Send {
			a.Packet = n[3]
		} else {
			a.Lane, a.Bytes = n[3], unit.Size(n[4])
		}
		return a, nil
	}
	return Action{}, strayLine(line, "send, credit, next or idle")
}

const largestNumber = int64(unit.MaxTime)

func parseNumber(word string) (n int64, ok bool) {
	u, err := strconv.ParseUint(word, 10, 63)
	return int64(u), err == nil && int64(u) <= largestNumber
}

// strayLine returns the error for a line that is no part of the protocol at that point.
func strayLine(line, expected string) error {
	return fmt.Errorf("it wrote %.80q where vefkit expected %s: "+
		"standard output is only for the protocol, so print any other text, such as $display's, on standard error",
		line, expected)
}
