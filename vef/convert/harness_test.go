package convert_test

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// files are a trace's, by path.
type files map[string]string

// one is a trace of one file. A bar in its text is a line break.
func one(text string) files { return files{"f": strings.ReplaceAll(text, "|", "\n")} }

func (f files) tar() []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name]))}))
		must(w.Write([]byte(f[name])))
	}
	must(0, w.Close())
	return archive.Bytes()
}

// A result is a converted trace that has been checked, with and without its annotations.
type result struct {
	*convert.Report
	text string
}

// convertBytes reads a file or an archive called "in".
func convertBytes(t testing.TB, content []byte, opts convert.Options) (*result, error) {
	t.Helper()
	opts.Stream = bytes.NewReader(content)
	return convertPath(t, "in", opts)
}

func convertPath(t testing.TB, path string, opts convert.Options) (*result, error) {
	t.Helper()
	ctx := context.Background()
	out, report, err := convert.Convert(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	r := &result{Report: report}
	for range 2 {
		var text strings.Builder
		must(0, out.Encode(ctx, &text))
		r.text = cmp.Or(r.text, text.String())
		trace, err := vef.Load(ctx, strings.NewReader(text.String()), "output")
		if err != nil {
			t.Fatalf("%v\n%.2000s", err, &text)
		}
		if report.Tasks < 10_000 {
			// Times that VEF can hold may still add up to more than a replay can.
			if ideal, err := replay.Ideal(ctx, trace, replay.Options{}); err == nil && ideal.Deadlock != nil {
				t.Fatalf("%v\n%.2000s", ideal.Deadlock, &text)
			}
		}
		must(0, trace.Close())
		out.OmitAnnotations()
	}
	return r, nil
}

func (f files) convert(t testing.TB, opts convert.Options) (*result, error) {
	t.Helper()
	if len(f) == 1 {
		return convertBytes(t, []byte(f["f"]), opts)
	}
	return convertBytes(t, f.tar(), opts)
}

func (r *result) warns(text string) bool {
	return strings.Contains(strings.Join(r.Warnings, "\n"), text)
}

// play replays on a fabric where a lone message between tasks takes 200 ns and 1 ns a
// byte, and an empty one 201 ns. A reduce-scatter sends each block straight to its rank.
// It returns when each task ends, in ns.
func (r *result) play(t testing.TB, settings ...string) (ends []int64, messages []replay.Message) {
	t.Helper()
	c := must(config.Preset(config.DefaultPreset))
	const simple = "topology.kind=single-switch link.rate=8Gbps link.delay=100ns switch.latency=0 " +
		"packet.header=0 packet.mtu=1000 collectives.reduce_scatter=pairwise host.costs=none"
	for _, s := range append(strings.Fields(simple), settings...) {
		key, value, _ := strings.Cut(s, "=")
		must(0, c.Set(key, value))
	}
	trace := must(vef.Load(context.Background(), strings.NewReader(r.text), "output"))
	defer trace.Close()
	run := must(must(replay.New(c, trace)).Run(context.Background(), replay.Options{Threads: 1, Messages: func(rows []replay.Message) error {
		messages = append(messages, rows...)
		return nil
	}}))
	if run.Deadlock != nil {
		t.Fatal(run.Deadlock)
	}
	for _, task := range run.Tasks {
		ends = append(ends, nanoseconds(task.Finish))
	}
	slices.SortStableFunc(messages, func(a, b replay.Message) int {
		return cmp.Or(cmp.Compare(nanoseconds(a.Issue), nanoseconds(b.Issue)), a.SrcTask-b.SrcTask, cmp.Compare(a.ID, b.ID))
	})
	return ends, messages
}

func nanoseconds(t unit.Time) int64 { return int64(t / unit.Nanosecond) }

// A scenario is a trace and what a hand calculation says of it. Empty expectations are not checked.
type scenario struct {
	name  string
	files files
	opts  convert.Options

	ends     string // of the tasks
	messages string // SRC>DST:BYTES@ISSUE, in the order of issue
	counts   string // a piece of the counts by name: collectives, other and skipped
	warning  string // a piece of one; without it there must be none
}

func (s scenario) check(t *testing.T) {
	t.Run(s.name, func(t *testing.T) {
		r, err := s.files.convert(t, s.opts)
		if err != nil {
			t.Fatal(err)
		}
		ends, rows := r.play(t)
		var messages []string
		for _, m := range rows {
			messages = append(messages, fmt.Sprintf("%d>%d:%d@%d", m.SrcTask, m.DstTask, m.Bytes, nanoseconds(m.Issue)))
		}
		if got := strings.Trim(fmt.Sprint(ends), "[]"); s.ends != "" && got != s.ends {
			t.Errorf("the tasks end at %s, want %s", got, s.ends)
		}
		if got := strings.Join(messages, " "); s.messages != "" && got != s.messages {
			t.Errorf("messages\n got %s\nwant %s", got, s.messages)
		}
		if got := fmt.Sprint(r.Collectives, r.Other, r.Skipped); !strings.Contains(got, s.counts) {
			t.Errorf("counts %s, want %s", got, s.counts)
		}
		if !r.warns(s.warning) || s.warning == "" && len(r.Warnings) > 0 {
			t.Errorf("warnings %q, want %q", r.Warnings, s.warning)
		}
	})
}

func checkAll(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		s.check(t)
	}
}

// checkRefused takes the traces by a piece of their error.
func checkRefused(t *testing.T, format string, traces map[string]files) {
	t.Helper()
	for want, f := range traces {
		if _, err := f.convert(t, convert.Options{Format: format}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

// checkAny is what a fuzzer demands: a trace that replays, or an error that names the input.
func checkAny(t *testing.T, f files, opts convert.Options) {
	if _, err := f.convert(t, opts); err != nil && !strings.HasPrefix(strings.TrimPrefix(err.Error(), "reading the archive "), "in") &&
		!strings.Contains(err.Error(), "\n  in") {
		t.Error(err)
	}
}

// fuzzText fuzzes a format of one file, from the scenarios that have one.
func fuzzText(f *testing.F, format string, seeds []scenario) {
	for _, s := range seeds {
		if text, ok := s.files["f"]; ok {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) { checkAny(t, files{"f": text}, convert.Options{Format: format}) })
}
