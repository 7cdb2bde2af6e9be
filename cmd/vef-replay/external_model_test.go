//go:build unix

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The test binary is also the outside program: a switch with a fixed delay, written from docs/external-switch.md and
// the rules of docs/model.md, which can be told to misbehave.

const beASwitch = "be-a-switch"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == beASwitch {
		newModel(os.Args[2:]).serve()
		return
	}
	m.Run()
}

// modelFlags returns the flags that start the model with some options, each as KEY=VALUE.
func modelFlags(options string) string {
	flags := fmt.Sprintf(" --external '%s' --external-arg %s ", os.Args[0], beASwitch)
	for option := range strings.FieldsSeq(options) {
		flags += "--external-arg " + option + " "
	}
	return flags
}

const never = math.MaxInt64

type modelPacket struct{ ready, number, bytes, out, outLane int64 }

type modelPort struct {
	rate, freeAt, nextLane int64
	credits, nextQueue     []int64 // by lane
}

type modelQueue struct {
	packets []modelPacket
	readAt  int64 // when the packet before them has left
}

// A modelCredit is on its way into an output, or out of an input.
type modelCredit struct{ at, port, lane, bytes int64 }

type modelSwitch struct {
	ports              []modelPort
	queues             []modelQueue // input by input, and lane by lane
	incoming, outgoing []modelCredit
}

type model struct {
	options        map[string]string
	lanes, control int64
	switches       []*modelSwitch
	out            *bufio.Writer
	windows, sent  int
}

func newModel(args []string) *model {
	m := &model{control: -1, out: bufio.NewWriter(os.Stdout), options: map[string]string{
		"vefkit-switch": "1", "name": "model", "latency": "100000", "forwarding": "cut-through",
	}}
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		m.options[key] = value
	}
	return m
}

func (m *model) number(key string) int64 {
	n, _ := strconv.ParseInt(m.options[key], 10, 64)
	return n
}

func (m *model) has(fault string) bool { return m.options["fault"] == fault }

func (m *model) serve() {
	if path := m.options["pids"]; path != "" {
		child := exec.Command("sleep", "600")
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		if child.Start() != nil || os.WriteFile(path, fmt.Append(nil, os.Getpid(), child.Process.Pid), 0o666) != nil {
			os.Exit(99)
		}
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); m.out.Flush() {
		words := strings.Fields(lines.Text())
		var n []int64
		for _, word := range words[1:] {
			value, _ := strconv.ParseInt(word, 10, 64)
			n = append(n, value)
		}
		switch key := words[0]; key {
		case "ports", "lanes", "rate", "buffer":
			m.options[key] = cmp.Or(m.options[key], words[1])
			if key == "lanes" {
				m.lanes = n[0]
			}
		case "describe":
			for _, key := range strings.Fields("vefkit-switch name ports lanes rate latency forwarding buffer") {
				fmt.Fprintln(m.out, key, m.options[key])
			}
			if m.has("deaf") {
				m.out.Flush()
				time.Sleep(time.Hour)
			}
		case "control":
			m.control = n[0]
		case "switch":
			m.switches = append(m.switches, &modelSwitch{queues: make([]modelQueue, n[1]*m.lanes)})
		case "port":
			s := m.switches[n[0]]
			s.ports = append(s.ports, modelPort{rate: n[2], credits: n[3:], nextQueue: make([]int64, m.lanes)})
		case "packet":
			m.arrive(m.switches[n[1]], n[0], n[2], n[3], modelPacket{number: n[4], bytes: n[5], out: n[6], outLane: n[7]})
		case "credit":
			m.switches[n[1]].incoming = append(m.switches[n[1]].incoming, modelCredit{n[0], n[2], n[3], n[4]})
		case "run":
			m.run(n[0], n[1])
		case "end":
			m.failAtEnd()
		}
	}
}

func (p *modelPort) timeFor(bytes int64) int64 { return (bytes*8e12 + p.rate - 1) / p.rate }

func (m *model) arrive(s *modelSwitch, at, in, lane int64, p modelPacket) {
	length := s.ports[in].timeFor(p.bytes)
	p.ready = at + m.number("latency")
	switch {
	case m.has("hasty"):
		p.ready--
	case m.has("underrun"):
	case m.options["forwarding"] == "store-and-forward":
		p.ready += length
	default:
		p.ready += max(length-s.ports[p.out].timeFor(p.bytes), 0)
	}
	if !m.has("lose") && !m.has("hoard") || p.number != m.number("victim") {
		s.queues[in*m.lanes+lane].packets = append(s.queues[in*m.lanes+lane].packets, p)
	}
}

func (m *model) run(start, end int64) {
	m.windows++
	if m.options["slow"] != "" && m.windows%50 == 0 {
		time.Sleep(time.Duration(m.windows%7) * time.Millisecond)
	}
	if m.sent > int(m.number("victim")) {
		m.failInWindow(start, end)
	}
	next := int64(never)
	for number, s := range m.switches {
		now := start
		for ; now < end; now = s.after(now) {
			m.instant(number, s, now)
		}
		next = min(next, now)
	}
	if m.has("hoard") || m.has("restless") {
		next = end
	}
	if next == never {
		fmt.Fprintln(m.out, "idle")
	} else {
		fmt.Fprintln(m.out, "next", next)
	}
}

// after returns the next time at which anything changes in a switch.
func (s *modelSwitch) after(now int64) int64 {
	next := int64(never)
	consider := func(t int64) {
		if t > now {
			next = min(next, t)
		}
	}
	for _, c := range slices.Concat(s.incoming, s.outgoing) {
		consider(c.at)
	}
	for _, q := range s.queues {
		if len(q.packets) > 0 {
			consider(max(q.packets[0].ready, q.readAt))
			consider(s.ports[q.packets[0].out].freeAt)
		}
	}
	return next
}

func (m *model) instant(number int, s *modelSwitch, now int64) {
	s.incoming = slices.DeleteFunc(s.incoming, func(c modelCredit) bool {
		if c.at == now {
			s.ports[c.port].credits[c.lane] += c.bytes
		}
		return c.at == now
	})
	s.outgoing = slices.DeleteFunc(s.outgoing, func(c modelCredit) bool {
		if c.at == now && !m.has("leak") {
			fmt.Fprintln(m.out, "credit", now, number, c.port, c.lane, c.bytes+m.number("extra"))
		}
		return c.at == now
	})
	for out := range s.ports {
		o := &s.ports[out]
		for turn := int64(-1); turn < m.lanes && (o.freeAt <= now || m.has("overlap")); turn++ {
			lane := (o.nextLane + turn) % m.lanes
			if turn < 0 { // the control lane goes first
				lane = m.control
			}
			if lane >= 0 && m.serveLane(number, s, int64(out), lane, now) {
				break
			}
		}
	}
}

// serveLane sends the packet whose turn it is in a lane of an output, if there is one and it has credits.
func (m *model) serveLane(number int, s *modelSwitch, out, lane, now int64) bool {
	o := &s.ports[out]
	for turn := range int64(len(s.queues)) {
		index := (o.nextQueue[lane] + turn) % int64(len(s.queues))
		q := &s.queues[index]
		if len(q.packets) == 0 {
			continue
		}
		p := q.packets[0]
		if p.out != out || p.outLane != lane || max(p.ready, q.readAt) > now {
			continue
		}
		if o.credits[lane] >= 0 && !m.has("overdraw") {
			if o.credits[lane] < p.bytes {
				return false
			}
			o.credits[lane] -= p.bytes
		}
		o.freeAt, o.nextQueue[lane] = now+o.timeFor(p.bytes), index+1
		q.packets, q.readAt = q.packets[1:], o.freeAt
		if lane != m.control {
			o.nextLane = lane + 1
			s.outgoing = append(s.outgoing, modelCredit{o.freeAt, index / m.lanes, index % m.lanes, p.bytes})
		}
		m.send(number, out, p.number, now)
		return true
	}
	return false
}

// send writes a send. For the victim, the option line may give other lines, with / between them and _ for blanks.
func (m *model) send(number int, out, packet, now int64) {
	m.sent++
	line := "send_T_S_P_N"
	if packet == m.number("victim") {
		line = cmp.Or(m.options["line"], line)
	}
	fmt.Fprintln(m.out, strings.NewReplacer("_", " ", "/", "\n", "T-1", fmt.Sprint(now-1), "T", fmt.Sprint(now),
		"S", fmt.Sprint(number), "P", fmt.Sprint(out), "N", fmt.Sprint(packet)).Replace(line))
}

func (m *model) failInWindow(start, end int64) {
	switch m.options["fault"] {
	case "crash":
		for i := range 1000 {
			fmt.Fprintln(os.Stderr, "line", i)
		}
		fmt.Fprintln(os.Stderr, "assertion \x1b[31mfailed")
		os.Exit(7)
	case "silence":
		fmt.Fprintln(os.Stderr, "falling silent")
		time.Sleep(time.Hour)
	case "close":
		signal.Ignore(syscall.SIGTERM)
		os.Stdout.Close()
		time.Sleep(time.Hour)
	case "endless-line":
		repeatForEver("x")
	case "flood":
		repeatForEver(fmt.Sprintln("credit", start, 0, 0, 0, 1))
	case "standstill":
		fmt.Fprintln(m.out, "next", end-1)
	}
}

func repeatForEver(text string) {
	for {
		if _, err := io.WriteString(os.Stdout, strings.Repeat(text, 100)); err != nil {
			os.Exit(1)
		}
	}
}

func (m *model) failAtEnd() {
	switch m.options["fault"] {
	case "final-check":
		os.Exit(9)
	case "farewell":
		fmt.Fprintln(m.out, "- top.sv:12: Verilog $finish")
	case "linger":
		time.Sleep(time.Hour)
	}
}
