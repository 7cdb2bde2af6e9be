package external

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/vefkit/vefkit/netmodel/unit"
)

const greeting = "vefkit-switch 1\nname my  switch\nports 8\nlanes 2\nrate 400\nlatency 0\nforwarding store-and-forward\nbuffer 9000\n"

func parseGreeting(text string) (Design, error) {
	return parseDesign(func() (string, error) {
		line, rest, found := strings.Cut(text, "\n")
		text = rest
		if !found {
			return "", io.EOF
		}
		return line, nil
	})
}

func TestGreeting(t *testing.T) {
	want := Design{Name: "my switch", Ports: 8, Lanes: 2, Rate: 400, StoreAndForward: true, Buffer: 9000}
	if got, err := parseGreeting(greeting); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, c := range []struct{ old, new, want string }{
		{"switch 1", "switch 10", "this vefkit speaks"},
		{"vefkit-switch 1", "VCD info: dumpfile opened", "$display"},
		{"lanes 2", "ports 8", "a line for each of lanes, rate"},
		{"lanes 2", "colour red", "a line for each of lanes, rate"},
		{"name my  switch", "name", "a line for each of name"},
		{"lanes 2", "lanes 0", "lanes must be a whole number of lanes from 1"},
		{"latency 0", "latency -1", "latency must be"},
		{"latency 0", "latency 1 2", "latency must be"},
		{"buffer 9000", "buffer 268435457", "from 1 to 268435456"},
		{"store-and-forward", "wormhole", "cut-through or store-and-forward"},
		{"buffer 9000\n", "", "EOF"},
	} {
		if _, err := parseGreeting(strings.Replace(greeting, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: %v", c.new, err)
		}
	}
}

var actions = map[string]Action{
	"send 5 1 2 77":            {Verb: Send, At: 5, Switch: 1, Port: 2, Packet: 77},
	" credit\t5 1  2 3 010 ":   {Verb: Credit, At: 5, Switch: 1, Port: 2, Lane: 3, Bytes: 10},
	"next 4611686018427387904": {Verb: Next, At: unit.MaxTime},
	"idle":                     {Verb: Idle},
}

func TestActions(t *testing.T) {
	for line, want := range actions {
		if got, err := parseAction(line); got != want || err != nil {
			t.Errorf("%q gives %+v, %v", line, got, err)
		}
	}
	for _, line := range []string{
		"", "Idle", "idle 1", "next", "next -1", "next +1", "next 1.0", "next 0x10", "next 4611686018427387905",
		"next 99999999999999999999", "send 1 2 3", "send 1 2 3 4 5", "credit 1 2 3 4 5 6",
	} {
		if got, err := parseAction(line); err == nil {
			t.Errorf("%q gives %+v", line, got)
		}
	}
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// Whatever a program writes is refused in printable words, or is within the bounds on which the engine relies.
func FuzzProtocol(f *testing.F) {
	f.Add(greeting)
	f.Add(strings.Replace(greeting, "my", "\x1b[2J\xff", 1))
	for line := range actions {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parseGreeting(text)
		if err == nil && (min(d.Ports, d.Lanes) < 1 || d.Rate < 1 || d.Latency < 0 || d.Buffer < 1 || d.Buffer > maxBuffer) ||
			!isPrintable(d.Name+fmt.Sprint(err)) {
			t.Fatalf("%+v, %v", d, err)
		}
		a, err := parseAction(text)
		if err != nil {
			if !isPrintable(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		line := [...]string{
			Send:   fmt.Sprintf("send %d %d %d %d", a.At, a.Switch, a.Port, a.Packet),
			Credit: fmt.Sprintf("credit %d %d %d %d %d", a.At, a.Switch, a.Port, a.Lane, a.Bytes),
			Next:   fmt.Sprintf("next %d", a.At), Idle: "idle",
		}[a.Verb]
		if again, err := parseAction(line); again != a || err != nil || a.At > unit.MaxTime {
			t.Fatalf("%+v prints as %q, which gives %+v, %v", a, line, again, err)
		}
	})
}
