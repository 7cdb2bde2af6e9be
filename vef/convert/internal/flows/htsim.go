package flows

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

var connectionsLine = regexp.MustCompile(`^connections\s+\d`)

// IsHtsim reports whether a file is a connection matrix.
func IsHtsim(head *input.Head) bool {
	return slices.ContainsFunc(head.Lines, connectionsLine.MatchString)
}

// A connection is a flow of a matrix.
type connection struct {
	flow
	trigger int64    // that starts it, or 0
	done    [2]int64 // the triggers that it activates when it is sent and when it is received, or 0
}

type matrix struct {
	*List
	words
	declared, found map[string]int64 // by the header's word
	triggers        map[int64]*trigger
	latest          timestamp // of the starts
	triggered       bool
}

// Htsim parses htsim's connection matrices.
func Htsim(l *List) error {
	m := &matrix{List: l}
	l.each = func(visit func(*flow) error) error {
		return m.eachConnection(func(c *connection) error { return visit(&c.flow) })
	}
	if err := l.survey(); err != nil {
		return err
	}
	l.in.WarnCount(m.found["failures"], "failed links, which belong to the fabric and are left out")
	if l.TimeUnit == "" && m.latest.seconds == 0 && 0 < m.latest.ps && m.latest.ps < 1000 {
		l.in.Warnf("all flows start within %d picoseconds: "+
			"if the file means microseconds, as some of htsim's do, give --time-unit us", m.latest.ps)
	}
	if !m.triggered {
		return nil
	}
	if l.FromPS > 0 || l.UntilPS > 0 {
		return fmt.Errorf("%s has flows that triggers start, whose times are not known: "+
			"leave out --from and --until, and use replay.until", l.path)
	}
	return m.buildGraph()
}

func (m *matrix) eachConnection(visit func(*connection) error) error {
	m.declared, m.found, m.triggers = map[string]int64{}, map[string]int64{}, map[int64]*trigger{}
	err := m.in.EachLine(m.path, func(text []byte, line int64) error {
		m.load(text)
		switch word := m.next(""); {
		case word[0] == '#':
			return nil
		case m.declared[word] > 0:
			m.failf("the header has the number of %s already: remove one of the two", word)
		case word == "nodes":
			m.declared[word] = m.number("number of nodes", lower.MaxRanks)
			m.Tasks = int(m.declared[word])
		case word == "connections", word == "triggers", word == "failures":
			m.declared[word] = m.number("number of "+word, maxFlows)
		case word == "trigger":
			m.found["triggers"]++
			m.parseTrigger()
		case word == "failure":
			m.found["failures"]++
			return nil
		case strings.Contains(word, "->"):
			m.found["connections"]++
			if c := m.parseConnection(word, line); m.fault == nil {
				return visit(&c)
			}
		default:
			m.failf("htsim knows no line that starts with %s: correct it", input.Quote(word))
		}
		m.end()
		return m.fault
	})
	if err != nil {
		return err
	}
	for _, word := range []string{"connections", "triggers", "failures"} {
		if m.declared[word] != m.found[word] {
			return fmt.Errorf("%s: the header counts %d %s, but the file has %d: %w",
				m.path, m.declared[word], word, m.found[word], errCutShort)
		}
	}
	return nil
}

func (m *matrix) parseConnection(ends string, line int64) (c connection) {
	const usualPriority = 2_000_000
	if m.Tasks == 0 {
		m.fault = errors.New("a flow comes before the number of nodes: " +
			"start the file with a line such as \"Nodes 128\"")
	}
	src, dst, _ := strings.Cut(ends, "->")
	last, timed := int64(m.Tasks-1), false
	c.flow = flow{
		src: int(m.whole("source", src, last)), dst: int(m.whole("destination", dst, last)),
		priority: usualPriority, coflow: -1, line: line,
	}
	for len(m.rest) > 0 && m.fault == nil {
		switch word := m.next(""); word {
		case "size":
			c.bytes = m.number(word, maxBytes)
		case "start":
			c.start, timed = m.timestamp(m.next(word), cmp.Or(m.TimeUnit, "ps")), true
		case "trigger":
			c.trigger, m.triggered = m.triggerID(), true
		case "send_done_trigger":
			c.done[0] = m.triggerID()
		case "recv_done_trigger":
			c.done[1] = m.triggerID()
		case "prio":
			c.priority = m.number("priority", math.MaxUint32)
		case "id":
			m.number(word, math.MaxUint32)
		case "msg":
			if len(m.rest) > 0 && oneNumber.Match(m.rest[0]) {
				m.next("")
			}
		default:
			m.failf("htsim knows no keyword %s of a flow: correct it", input.Quote(word))
		}
	}
	if c.bytes == 0 {
		m.failf("the flow has no size above 0, so it is unbounded: give it one, and end the replay with replay.until")
	} else if !timed && c.trigger == 0 {
		m.failf("the flow has neither a start nor a trigger: give it one")
	}
	if m.latest.isBefore(c.start) {
		m.latest = c.start
	}
	return c
}

func (m *matrix) triggerID() int64 {
	id := m.number("trigger", math.MaxUint32)
	if id == 0 {
		m.failf("there is no trigger 0: number them from 1")
	}
	return id
}

func (m *matrix) parseTrigger() {
	t, id, kind := &trigger{count: 1}, int64(0), ""
	for len(m.rest) > 0 && m.fault == nil {
		switch word := m.next(""); word {
		case "id":
			id = m.triggerID()
		case "count":
			t.count = int(m.number(word, math.MaxInt32))
		case "oneshot", "multishot", "barrier":
			kind, t.multishot = word, word == "multishot"
		default:
			m.failf("htsim knows no keyword %s of a trigger: correct it", input.Quote(word))
		}
	}
	if id == 0 || kind == "" || t.count == 0 || t.count > 1 && kind != "barrier" || m.triggers[id] != nil {
		m.failf("a trigger needs an id of its own, and oneshot, multishot, or barrier with a count above 0: correct it")
	}
	m.triggers[id] = t
}
