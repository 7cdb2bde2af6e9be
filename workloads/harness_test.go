package workloads_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/workloads"
)

const (
	ns = unit.Nanosecond
	us = unit.Microsecond

	// simple is a fabric on which a lone message takes 200 ns and 1 ns a byte.
	simple = "topology.kind=single-switch link.rate=8Gbps link.delay=100ns switch.latency=0 packet.header=0 packet.mtu=1000 "
	// instant is one on which it takes 1 us, whatever its size and the other traffic.
	instant = "host.slots=1000 host.intra_latency=1us host.intra_rate=unlimited "
	// bare leaves out the library, whose costs and algorithms are not the generators' concern.
	bare = "job.0.library=none "
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// tryNew reads "kind key=value ...", or else the text of a mix.
func tryNew(t testing.TB, text string) (*workloads.Spec, error) {
	if strings.Contains(text, "\n") {
		path := filepath.Join(t.TempDir(), "mix.toml")
		must(0, os.WriteFile(path, []byte(text), 0o666))
		return workloads.Load(path)
	}
	words := strings.Fields(text)
	s, err := workloads.New(words[0])
	for _, word := range words[1:] {
		if key, value, _ := strings.Cut(word, "="); err == nil {
			err = s.Set(key, value)
		}
	}
	return s, err
}

func spec(t testing.TB, text string) *workloads.Spec {
	t.Helper()
	s, err := tryNew(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A made is a generated trace.
type made struct {
	*workloads.Report
	t           testing.TB
	text, plain []byte
}

func generate(t testing.TB, text string) *made {
	t.Helper()
	trace, report, err := spec(t, text).Generate(t.Context(), nil)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	defer trace.Close()
	var full, plain bytes.Buffer
	must(0, trace.Encode(t.Context(), &full))
	trace.OmitAnnotations()
	must(0, trace.Encode(t.Context(), &plain))
	return &made{report, t, full.Bytes(), plain.Bytes()}
}

// records returns the trace's lines, which is quicker than a replay for an open loop.
func (m *made) records() (all []vef.Record) {
	in := must(vef.NewReader(bytes.NewReader(m.text), "t.vef"))
	for range in.Header().Messages + in.Header().CollectiveLines {
		all = append(all, must(in.Read()))
	}
	return all
}

type rows struct {
	*replay.Result
	Messages    []replay.Message
	Collectives []replay.Collective
	Visits      []replay.Visit
}

func (m *made) replay(settings string) *rows {
	m.t.Helper()
	return replayText(m.t, m.text, settings, 1)
}

func replayText(t testing.TB, text []byte, settings string, threads int) *rows {
	t.Helper()
	trace, err := vef.Load(t.Context(), bytes.NewReader(text), "t.vef")
	if err != nil {
		t.Fatal(err)
	}
	defer trace.Close()
	c, out := must(config.Preset(config.DefaultPreset)), &rows{}
	for _, word := range strings.Fields(settings) {
		key, value, _ := strings.Cut(word, "=")
		must(0, c.Set(key, value))
	}
	out.Result = must(must(replay.New(c, trace)).Run(t.Context(), replay.Options{
		Threads:     threads,
		Messages:    func(rows []replay.Message) error { out.Messages = append(out.Messages, rows...); return nil },
		Collectives: func(rows []replay.Collective) error { out.Collectives = append(out.Collectives, rows...); return nil },
		Visits:      func(rows []replay.Visit) error { out.Visits = append(out.Visits, rows...); return nil },
	}))
	if out.Summary.Status != replay.Complete {
		t.Fatalf("the replay ends with %s: %v", out.Summary.Status, out.Deadlock)
	}
	return out
}

// groups returns each group's messages, in order of finish.
func (r *rows) groups() map[int64][]replay.Message {
	groups := map[int64][]replay.Message{}
	for _, m := range r.Messages {
		if m.Group >= 0 {
			groups[m.Group] = append(groups[m.Group], m)
		}
	}
	return groups
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.5g, want %.5g ± %.2g", what, got, want, tolerance)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
