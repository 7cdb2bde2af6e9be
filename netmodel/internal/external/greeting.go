package external

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file has the lines that come before the first window.

// hello is the first line of either side. Its number is the protocol's version.
const hello = "vefkit-switch 1"

// maxBuffer bounds a lane's buffer, so that any return of credits fits one of the engine's events.
const maxBuffer unit.Size = 1 << 28

// Needs are what a fabric asks of a design. A program may build itself to fit them.
type Needs struct {
	Ports, Lanes      int       // of the largest switch, and of each link
	Rate              unit.Rate // of the fastest link
	Smallest, Largest unit.Size // the packets' sizes on the wire
	Buffer            unit.Size // what a built-in switch has for each lane of an input
}

// A Design is what a program declares of its switches.
type Design struct {
	Name string `json:"name"` // what the program calls itself; it is only ever shown
	// Latency is the least time from a packet's first byte arriving, or with StoreAndForward its last, until its first
	// byte leaves.
	Latency         unit.Time `json:"latency_ps"`
	StoreAndForward bool      `json:"store_and_forward"`
	Buffer          unit.Size `json:"buffer_bytes"` // of each lane of each input
	// These are the most that it can serve.
	Ports int       `json:"ports"`
	Lanes int       `json:"lanes"`
	Rate  unit.Rate `json:"rate_bps"`
}

// Greet tells the program the fabric's needs, and returns what it declares.
func (s *Session) Greet(n Needs) (Design, error) {
	s.unsent = append(s.unsent, hello+"\n"...)
	s.put("ports", int64(n.Ports))
	s.put("lanes", int64(n.Lanes))
	s.put("rate", int64(n.Rate))
	s.put("packets", int64(n.Smallest), int64(n.Largest))
	s.put("buffer", int64(min(n.Buffer, maxBuffer)))
	s.put("describe")
	s.flush()
	d, err := parseDesign(s.readLine)
	if err != nil {
		return d, Fault{fmt.Errorf("the external program failed in its greeting: %w", err)}
	}
	return d, nil
}

// parseDesign reads the program's greeting from a source of lines.
func parseDesign(readLine func() (string, error)) (d Design, err error) {
	line, err := readLine()
	if err != nil {
		return d, err
	}
	if first := strings.Join(strings.Fields(line), " "); strings.HasPrefix(first, "vefkit-switch ") && first != hello {
		return d, fmt.Errorf("it wrote %.80q, but this vefkit speaks %q: use a program for that version", line, hello)
	} else if first != hello {
		return d, strayLine(line, strconv.Quote(hello))
	}
	missing := []string{"name", "ports", "lanes", "rate", "latency", "forwarding", "buffer"}
	for len(missing) > 0 {
		line, err := readLine()
		if err != nil {
			return d, fmt.Errorf("it has yet to declare its %s, but %w", wording.List(missing), err)
		}
		words := strings.Fields(line)
		if len(words) < 2 || !slices.Contains(missing, words[0]) {
			return d, strayLine(line, "a line for each of "+wording.List(missing))
		}
		if err := d.set(words[0], strings.Join(words[1:], " ")); err != nil {
			return d, fmt.Errorf("it wrote %.80q, but %s must be %w", line, words[0], err)
		}
		missing = slices.DeleteFunc(missing, func(key string) bool { return key == words[0] })
	}
	return d, nil
}

// set takes one line of the greeting. An error says what the value must be.
func (d *Design) set(key, value string) (err error) {
	number := func(least, most int64, what string) int64 {
		n, ok := parseNumber(value)
		if !ok || n < least || n > most {
			err = fmt.Errorf("a whole number of %s from %d to %d", what, least, most)
		}
		return n
	}
	switch key {
	case "name":
		d.Name = fmt.Sprintf("%.200s", printable(value))
	case "ports":
		d.Ports = int(number(1, 1<<30, "ports"))
	case "lanes":
		d.Lanes = int(number(1, 1<<30, "lanes"))
	case "rate":
		d.Rate = unit.Rate(number(1, largestNumber, "bits per second"))
	case "latency":
		d.Latency = unit.Time(number(0, int64(schema.MaxDelay), "picoseconds"))
	case "buffer":
		d.Buffer = unit.Size(number(1, int64(maxBuffer), "bytes"))
	case "forwarding":
		d.StoreAndForward = value == "store-and-forward"
		if !d.StoreAndForward && value != "cut-through" {
			err = errors.New("cut-through or store-and-forward")
		}
	}
	return err
}

// ControlLane tells the program which lane carries ACKs and the like, and so has no credits.
func (s *Session) ControlLane(lane int) { s.put("control", int64(lane)) }

// Switch tells the program of one of its switches, which are numbered from 0.
func (s *Session) Switch(number, ports int, name string) {
	s.unsent = fmt.Appendf(s.unsent, "switch %d %d %s\n", number, ports, printable(name))
}

// NoCredits stands for the credits of a lane that may always send.
const NoCredits = -1

// Port tells the program a port's rate, and the credits that each of its lanes starts with, in bytes.
func (s *Session) Port(number, port int, rate unit.Rate, credits []int64) {
	s.put("port", append([]int64{int64(number), int64(port), int64(rate)}, credits...)...)
}
