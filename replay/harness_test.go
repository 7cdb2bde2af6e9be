package replay_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

const ns = unit.Nanosecond

// simpleWire is a fabric that carries a lone message in 200 ns and 1 ns a byte. Its hosts have the default costs.
const simpleWire = "topology.kind=single-switch link.rate=8Gbps link.delay=100ns switch.latency=0 packet.header=0 packet.mtu=1000 "

// simple is that fabric with hosts that add nothing to those times.
const simple = simpleWire + "host.costs=none "

// trace loads records, one a line, under a header that counts them. The first is on line 3.
func trace(t testing.TB, tasks int, records string) *vef.Trace {
	t.Helper()
	var lines []string
	messages, collectiveLines, collectives, world := 0, 0, map[string]bool{}, "C0"
	for line := range strings.Lines(strings.TrimSpace(records)) {
		lines = append(lines, strings.TrimSpace(line))
		switch id := strings.Fields(line)[0]; id[0] {
		case 'G':
			collectives[id] = true
			collectiveLines++
		case '#':
		default:
			messages++
		}
	}
	for task := range tasks {
		world += fmt.Sprint(" ", task)
	}
	text := fmt.Sprintf("VEF3 %d %d 1 %d %d 0 1000\n%s\n%s", tasks, messages, len(collectives), collectiveLines, world, strings.Join(lines, "\n"))
	return load(t, text)
}

func load(t testing.TB, text string) *vef.Trace {
	t.Helper()
	loaded, err := vef.Load(context.Background(), strings.NewReader(text), "t.vef")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { loaded.Close() })
	return loaded
}

func prepare(settings string, traces ...*vef.Trace) (*replay.Replay, error) {
	c, err := config.Preset(config.DefaultPreset)
	for _, s := range strings.Fields(settings) {
		if key, value, _ := strings.Cut(s, "="); err == nil {
			err = c.Set(key, value)
		}
	}
	if err != nil {
		return nil, err
	}
	return replay.New(c, traces...)
}

type rows struct {
	*replay.Result
	Messages    []replay.Message
	Collectives []replay.Collective
	Series      []netmodel.Sample
	Waits       []replay.Wait
	Visits      []replay.Visit
}

func appendTo[T any](all *[]T) func([]T) error {
	return func(batch []T) error {
		*all = append(*all, batch...)
		return nil
	}
}

func runOn(t testing.TB, threads int, settings string, traces ...*vef.Trace) *rows {
	t.Helper()
	r, err := prepare(settings, traces...)
	if err != nil {
		t.Fatal(err)
	}
	out := &rows{}
	out.Result, err = r.Run(context.Background(), replay.Options{
		Threads: threads, Messages: appendTo(&out.Messages), Collectives: appendTo(&out.Collectives), Series: appendTo(&out.Series),
		Waits: appendTo(&out.Waits), Visits: appendTo(&out.Visits),
	})
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func run(t testing.TB, settings string, traces ...*vef.Trace) *rows {
	t.Helper()
	return runOn(t, 1, settings, traces...)
}

func (r *rows) message(job int, id int64) replay.Message {
	for _, m := range r.Messages {
		if m.Job == job && m.ID == id {
			return m
		}
	}
	panic(fmt.Sprintf("job %d has no message %d", job, id))
}
