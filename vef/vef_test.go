package vef_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/vefkit/vefkit/vef"
)

const sample = `VEF3 3 4 2 1 2 0 1000
C0 0 1 2
C1 2 0
0 0 1 86 4 4000000000 -1
G0 C1 0 2 64 0 0 7 -1
2 1 1 0 2 5 0
G0 C1 0 0 0 64 1 3 0
1 0 2 0 3 1 G0
3 2 2 0 3 0 G0
`

var sampleRecords = []vef.Record{
	{ID: 0, Task: 0, Dst: 1, Bytes: 86, TimePS: 4e12},
	{Collective: true, Comm: 1, Op: vef.Broadcast, Task: 2, Bytes: 64, TimePS: 7000},
	{ID: 2, Task: 1, Dst: 1, Dep: vef.AfterReceive, TimePS: 5000},
	{Collective: true, Comm: 1, Op: vef.Broadcast, RecvBytes: 64, Dep: vef.AfterSend, TimePS: 3000},
	{ID: 1, Dst: 2, Dep: vef.AfterCollective, TimePS: 1000},
	{ID: 3, Task: 2, Dst: 2, Dep: vef.AfterCollective},
}

func readAll(in io.Reader) (records []vef.Record, err error) {
	r, err := vef.NewReader(in, "t.vef")
	for err == nil {
		var rec vef.Record
		rec, err = r.Read()
		if err == nil {
			records = append(records, rec)
		}
	}
	if errors.Is(err, io.EOF) {
		return records, nil
	}
	return nil, err
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return b.String()
}

func zstded(text string) string {
	return string(must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil))
}

func TestEverySpellingReadsTheSame(t *testing.T) {
	_, body, _ := strings.Cut(sample, "\n")
	for name, text := range map[string]string{
		"clean":           sample,
		"gzip":            gzipped(sample),
		"two gzip parts":  gzipped(sample[:40]) + gzipped(sample[40:]),
		"zstd":            zstded(sample),
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(sample, "\n", "\r"),
		"BOM":             "\ufeff" + sample,
		"BOM inside gzip": gzipped("\ufeff" + sample),
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)),
		"tabs":            strings.ReplaceAll(sample, " ", " \t"),
		"blank lines":     "\n" + strings.ReplaceAll(sample, "\n", " \n\n "),
		"comments":        "# a\n" + strings.ReplaceAll(sample, "\n", " # b\n#c\n"),
		"no last newline": strings.TrimSpace(sample),
		"lower case":      strings.ToLower(sample),
		"older header":    "VEF 3 4 2 1 2 FALSE\n" + body,
		"VEF2":            "VEF2 3 4 2 1 2 1\n" + body,
	} {
		got, err := readAll(iotest.OneByteReader(strings.NewReader(text)))
		if diff := cmp.Diff(sampleRecords, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(sample, old, replacement, 1) }
	collective := func(a, b string) string {
		return fmt.Sprintf("VEF3 2 0 1 1 2 0 1000\nC0 0 1\nG0 C0 %s 0 0 -1\nG0 C0 %s 0 0 -1\n", a, b)
	}
	for _, c := range []struct{ text, want string }{
		{"", ":1: the trace is empty"},
		{"hello 1 2", ":1: not a VEF trace"},
		{"VEF3 1 1000000000000000000 0 0 0 0 1000", ":1: the message count is"},
		{"VEF3 0 0 0 0 0 0 1000", ":1: the task count and the clock"},
		{edit(" 0 1000", " 0"), ":1: the line ends before the clock"},
		{edit("2 1 2 0", "2 5 2 0"), ":1: the header counts 5 collectives, but the trace has 1"},
		{edit("C1 2 0", "C1 2 2"), ":3: C1 lists task 2 twice"},
		{edit("C1 2 0", "C0 2 0"), ":3: C0 is defined twice"},
		{edit("C1 2 0\n", ""), ":3: the communicator that the header promises is"},
		{edit("0 0 1 86", "0 0 3 86"), `:4: the destination task is "3", but must be a whole number from 0 to 2`},
		{edit(" 86 ", " -86 "), `:4: the size is "-86"`},
		{edit(" 86 ", " 99999999999999999999 "), ":4: the size is"},
		{edit("4000000000", "4000000000000000000"), ":4: the time is"},
		{edit("86 4 ", "86 8 "), ":4: the dependency type is"},
		{edit("7 -1", "7 -1 9"), `:5: "9" is one field too many`},
		{edit("G0 C1 0 2", "G0 C7 0 2"), ":5: communicator C7 is not defined"},
		{edit("G0 C1 0 2", "G0 C1 0 1"), ":5: task 1 is not in communicator C1"},
		{edit("G0 C1 0 2", "G0 C1 8 2"), ":5: the operation is"},
		{edit("2 1 1 0 2 5 0", "0 1 1 0 2 5 0"), ":6: message id 0 is used twice"},
		{edit("2 5 0", "2 5 9"), ":6: task 1 waits for message 9, which no task sends"},
		{edit("2 5 0", "2 5 1"), ":6: task 1 waits for message 1, which is sent to another task"},
		{edit("2 5 0", "1 5 0"), ":6: task 1 waits until it has issued message 0"},
		{edit("2 5 0", "3 5 G0"), ":6: task 1 waits for G0, in which it has no earlier part"},
		{edit("1 3 0", "1 3 1"), ":7: task 0 waits until it has issued message 1"},
		{sample[:strings.LastIndex(sample, "3 2 2")], ":8: the trace ends after 3 of 4 messages"},
		{sample[:len(sample)-6], ":9: the line ends before the time"},
		{sample + "4 0 0 0 0 0 -1\n", ":10: more records than the header's"},
		{gzipped(sample)[:60], "cut short or damaged"},
		{gzipped(sample)[:len(gzipped(sample))-1], "cut short or damaged"},
		{zstded(sample)[:60], "cut short or damaged"},
		{zstded("VEF3 " + strings.Repeat("1", 65<<20)), ":1: the line is longer than 64 MiB"},
		{collective("6 0 0 0", "2 1 8 8"), ":4: G0: this is allreduce on C0, but line 3 has barrier"},
		{collective("6 0 0 0", "6 0 0 0"), ":4: G0: task 0 already has line 3"},
		{collective("0 0 8 0", "0 1 8 0"), ":4: G0: the sizes make both"},
		{collective("1 0 8 0", "1 1 8 0"), ":3: G0: no task's sizes make it the root"},
		{collective("2 0 8 8", "2 1 9 9"), ":4: G0: this allreduce has 9 bytes, but 8 on line 3"},
		{collective("2 0 0 8", "2 1 0 8"), ":3: G0: an allreduce sends and receives the same size"},
		{collective("3 0 0 8", "3 1 0 0"), ":3: G0: the gather has a sum, but"},
		{collective("7 0 8 8", "7 1 8 8"), ":3: G0: an alltoall's receive size is 0"},
		{
			"VEF3 3 0 1 1 2 0 1000\nC0 0 1 2\nG0 C0 6 0 0 0 0 0 -1\nG0 C0 6 2 0 0 0 0 -1\n",
			":3: barrier G0 on C0 has no line for task 1, so task 0 (line 3), task 2 (line 4) would be blocked",
		},
	} {
		_, err := vef.Load(t.Context(), strings.NewReader(c.text), "t.vef")
		if _, ok := errors.AsType[*vef.Error](err); !ok || !strings.HasPrefix(err.Error(), "t.vef:") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
}

func sampleWriter(t *testing.T) *vef.Writer {
	w := must(vef.NewWriter(3))
	t.Cleanup(func() { w.Close() })
	must(w.AddCommunicator([]int{2, 0}))
	for _, r := range sampleRecords {
		must(0, w.Write(r))
	}
	return w
}

func TestWriterDerivesCountsAndFlags(t *testing.T) {
	var text strings.Builder
	must(0, sampleWriter(t).Encode(t.Context(), &text))
	if diff := cmp.Diff(sample, text.String()); diff != "" {
		t.Error(diff)
	}
}

func TestWriterRefusesWhatCannotBeRead(t *testing.T) {
	w := sampleWriter(t)
	for _, r := range []vef.Record{{Task: 3}, {Dst: -1}, {Bytes: 1 << 51}, {TimePS: -1}, {ID: 1 << 32}, {Collective: true, Comm: 2}} {
		if w.Write(r) == nil {
			t.Errorf("%+v was accepted", r)
		}
	}
}

func TestSaveCompressesByNameAndLeavesNoPartialFile(t *testing.T) {
	dir, w := t.TempDir(), sampleWriter(t)
	for name, magic := range map[string]string{"a.vef": "VEF3", "a.vef.GZ": "\x1f\x8b", "a.vef.zst": "\x28\xb5\x2f\xfd"} {
		must(0, w.Save(t.Context(), filepath.Join(dir, name)))
		data := must(os.ReadFile(filepath.Join(dir, name)))
		if got := must(readAll(bytes.NewReader(data))); !bytes.HasPrefix(data, []byte(magic)) || !cmp.Equal(got, sampleRecords) {
			t.Errorf("%s starts with %q and holds %v", name, data[:4], got)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := w.Save(cancelled, filepath.Join(dir, "a.vef")); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Save returned %v", err)
	}
	if files := must(os.ReadDir(dir)); len(files) != 3 || string(must(os.ReadFile(filepath.Join(dir, "a.vef")))) != sample {
		t.Errorf("a cancelled Save harmed the earlier file or left its own: %v", files)
	}
}

func TestWrittenRecordsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id, size, task := rapid.Int64Range(0, 1<<32-1), rapid.Int64Range(0, 1<<50), rapid.IntRange(0, 4)
		records := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) vef.Record {
			r := vef.Record{
				Collective: rapid.Bool().Draw(t, "collective"), ID: id.Draw(t, "id"), Task: task.Draw(t, "task"), Bytes: size.Draw(t, "bytes"),
				Dep: vef.Dep(rapid.IntRange(0, 3).Draw(t, "dep")), TimePS: rapid.Int64Range(0, 1<<61).Draw(t, "time"),
			}
			if r.Dep != vef.AtTime {
				r.DepID = id.Draw(t, "dep id")
			}
			if r.Collective {
				r.Op, r.RecvBytes = vef.Op(rapid.IntRange(0, 7).Draw(t, "op")), size.Draw(t, "recv")
			} else {
				r.Dst = task.Draw(t, "dst")
			}
			return r
		}), 1, 20).Draw(t, "records")
		w := must(vef.NewWriter(5))
		defer w.Close()
		for _, r := range records {
			must(0, w.Write(r))
		}
		var text bytes.Buffer
		must(0, w.Encode(context.Background(), &text))
		if diff := cmp.Diff(records, must(readAll(&text))); diff != "" {
			t.Fatal(diff)
		}
	})
}

// The trace is long enough to spill to a file, and lists one task after the
// other, so each gather's root is learnt long after its first line was spooled.
func TestLongTraceSpoolsWhole(t *testing.T) {
	const rounds = 60_000
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	var text bytes.Buffer
	fmt.Fprintf(&text, "VEF3 2 %d 1 %d %d 0 1\nC0 1 0\n", 2*rounds, rounds, 2*rounds)
	for i := range rounds {
		fmt.Fprintf(&text, "%d 0 0 0 2 %d %d\nG%d C0 3 0 %d 0 1 0 %[1]d\n", 2*i, i, 2*i+1, i, i)
	}
	for i := range rounds {
		fmt.Fprintf(&text, "%d 1 0 9 0 0 -1\nG%d C0 3 1 7 %d 1 0 %[1]d\n", 2*i+1, i, i+7)
	}
	trace := must(vef.Load(t.Context(), &text, "long.vef"))
	program, step := trace.Program(0), vef.Step{}
	for i := range int64(rounds) {
		must(0, program.Next(&step))
		if step.ID != 2*i || step.TimePS != i || step.DepID != 2*i+1 || step.Line != 2*i+3 {
			t.Fatalf("marker %d is %+v", i, step)
		}
		must(0, program.Next(&step))
		want := vef.Call{Tasks: []int{1, 0}, Rank: 1, Root: 0, Bytes: max(i, 7), Shares: []int64{7, i}}
		if i == 7 {
			want.Shares = nil
		}
		if fmt.Sprint(step.Call) != fmt.Sprint(want) {
			t.Fatalf("gather %d is %+v, want %+v", i, step.Call, want)
		}
	}
	if err := program.Next(&step); !errors.Is(err, io.EOF) {
		t.Errorf("after the last step: %v", err)
	}
	must(0, trace.Close())
	if left := must(os.ReadDir(temp)); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
}

func TestLongTraceWithoutTemporarySpace(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	w := must(vef.NewWriter(1))
	defer w.Close()
	var err error
	for id := int64(0); err == nil && id < 1e6; id++ {
		err = w.Write(vef.Record{ID: id})
	}
	if err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v, want an error that names TMPDIR", err)
	}
}
