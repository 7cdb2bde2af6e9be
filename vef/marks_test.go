package vef_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/vef"
)

// Rank 0 posts a receive and sends in step/halo, and waits for both in a second occurrence of it. Rank 1 is in the
// seventh occurrence of a region whose name reads like that path.
const (
	markedRecords = `VEF3 2 4 1 0 0 0 1000
C0 0 1
0 0 1 500 0 5 -1
1 1 0 500 4 2 -1
2 0 0 0 1 3 0
3 0 0 0 2 4 1
`
	markedNotes = `#@ annotations 2
#@ library mpi
#@ calls 0 p+1@4 i w-1@3 .*2
#@ region 0 "step"
#@ region 1 "halo" in 0
#@ region 2 "step/halo"
#@ marks 0 +0 +1@4 e -@1 . +1@3 .*2
#@ marks 1 +2=7@1 - +2 .
#@ end
`
)

func allMarks(t *testing.T, trace *vef.Trace, task int) (byRecord [][]vef.Mark) {
	t.Helper()
	var s vef.Step
	for program := trace.Program(task); ; {
		if err := program.Next(&s); errors.Is(err, io.EOF) {
			return byRecord
		} else if err != nil {
			t.Fatal(err)
		}
		byRecord = append(byRecord, append([]vef.Mark(nil), s.Marks...))
	}
}

func TestMarksAreWrittenAsTheFormatSays(t *testing.T) {
	w := must(vef.NewWriter(2))
	defer w.Close()
	w.SetLibrary(vef.MPI)
	step := must(w.AddRegion("step", vef.NoRegion))
	halo, other := must(w.AddRegion("halo", step)), must(w.AddRegion("step/halo", vef.NoRegion))
	if again := must(w.AddRegion("halo", step)); again != halo {
		t.Errorf("region %d is defined again as %d", halo, again)
	}
	must(0, w.AddMark(0, vef.Mark{Region: step, Enter: true}))
	must(w.AddOpenPost(0, 1000)) // which is never matched, so no mark counts it
	must(0, w.AddMark(0, vef.Mark{Region: halo, Enter: true, OffsetPS: 4000, Occurrence: 1}))
	w.MatchPost(must(w.AddOpenPost(0, 4000)), 1)
	must(0, w.AddMark(0, vef.Mark{Region: halo, OffsetPS: 5000}))
	must(0, w.Write(vef.Record{ID: 0, Dst: 1, Bytes: 500, TimePS: 5000, Mode: vef.Nonblocking}))
	must(0, w.AddMark(1, vef.Mark{Region: other, Enter: true, OffsetPS: 1000, Occurrence: 7}))
	must(0, w.AddMark(1, vef.Mark{Region: other, OffsetPS: 1000}))
	must(0, w.AddMark(1, vef.Mark{Region: other, Enter: true, OffsetPS: 1000}))
	must(0, w.Write(vef.Record{ID: 1, Task: 1, Bytes: 500, TimePS: 2000}))
	must(0, w.AddMark(0, vef.Mark{Region: halo, Enter: true, OffsetPS: 3000}))
	must(0, w.AddEvent(0, vef.Event{Kind: vef.Complete, OffsetPS: 3000}))
	must(0, w.Write(vef.Record{ID: 2, Dep: vef.AfterSend, TimePS: 3000}))
	must(0, w.Write(vef.Record{ID: 3, Dep: vef.AfterReceive, DepID: 1, TimePS: 4000}))
	for _, want := range []string{markedRecords + markedNotes, markedRecords} {
		var text strings.Builder
		must(0, w.Encode(t.Context(), &text))
		if diff := cmp.Diff(want, text.String()); diff != "" {
			t.Error(diff)
		}
		w.OmitAnnotations()
	}
}

func TestMarksLoad(t *testing.T) {
	byHand := strings.NewReplacer(`region 1 "halo" in`, "REGION\t1 halo IN", " e -@1", " # so far\r\n#@ Marks 0 E*1 -@1",
		"+1@3 .*2", "+1=2@3 . .").Replace(markedNotes)
	for _, notes := range []string{markedNotes, byHand} {
		trace := must(loadText(t, markedRecords+notes))
		regions := []vef.Region{
			{Name: "step", Parent: vef.NoRegion, Path: "step"},
			{Name: "halo", Path: "step/halo"},
			{Name: "step/halo", Parent: vef.NoRegion, Path: `step\/halo`},
		}
		if diff := cmp.Diff(regions, trace.Regions()); diff != "" {
			t.Error(diff)
		}
		want := [][]vef.Mark{
			{
				{Enter: true, Occurrence: 1},
				{Region: 1, Enter: true, OffsetPS: 4000, Occurrence: 1},
				{Region: 1, OffsetPS: 5000, AfterEvents: 1, Occurrence: 1},
			},
			{{Region: 1, Enter: true, OffsetPS: 3000, Occurrence: 2}},
			nil,
			{
				{Region: 2, Enter: true, OffsetPS: 1000, Occurrence: 7},
				{Region: 2, OffsetPS: 1000, Occurrence: 7},
				{Region: 2, Enter: true, OffsetPS: 1000, Occurrence: 8},
			},
		}
		if diff := cmp.Diff(want, append(allMarks(t, trace, 0), allMarks(t, trace, 1)...)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestNoTwoRegionsShareAPath(t *testing.T) {
	w := must(vef.NewWriter(1))
	defer w.Close()
	names := []string{"a", "/", `\`, "a/", `a\`, "/a", `\/`, `a\/a`, "a/a"}
	for _, outer := range names {
		parent := must(w.AddRegion(outer, vef.NoRegion))
		for _, inner := range names {
			must(w.AddRegion(inner, parent))
		}
	}
	trace := must(w.Load(t.Context(), "t.vef"))
	defer trace.Close()
	paths := map[string]bool{}
	for _, r := range trace.Regions() {
		paths[r.Path] = true
	}
	if want := len(names) * (1 + len(names)); len(paths) != want {
		t.Errorf("%d paths for %d regions", len(paths), want)
	}
}

func TestBadMarksAreRefusedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"region 1", "region 2", ":11: this is region 2, but region 1 is next"},
		{"in 0", "in 1", ":11: the enclosing region is 1, which is not defined"},
		{`"halo" in 0`, "halo exchange", `:11: "exchange" follows the region's name`},
		{`"halo"`, `""`, ":11: a region's name must be UTF-8 of 1 to 256 bytes"},
		{`"halo"`, `"\xff"`, ":11: a region's name must be UTF-8"},
		{`"step/halo"`, "step", ":12: region 0 already has this name"},
		{"+0 +1@4", "+1@4", `:13: at "+1@4" rank 0 enters region 1 ("halo") from the top level`},
		{"+0 +1@4", "+0 +3", `:13: at "+3" rank 0 names region 3, which is not defined`},
		{"- +2 .", "- - .", `:14: at "-" rank 1 leaves a region while it is in none`},
		{"- +2 .", "-2 .", `:14: the mark "-2" leaves the innermost region`},
		{"- +2 .", "- +2=7 .", `:14: the mark "+2=7" must have an occurrence of at least 8`},
		{"+2=7", "+", `:14: the mark "+@1" has a number that is missing`},
		{"=7@1", "=7@1.5", ":14: the mark \"+2=7@1.5\" has a time that is not whole"},
		{"=7@1", "=7@3", ":14: a mark lies beyond the time of its record, which is on line 4"},
		{" e ", " e*2 ", ":13: a mark follows 2 events, but the record of line 3 has 1"},
		{" e ", " ", ":13: a mark follows 0 events of the record of line 3, which their times contradict"},
		{"+0 +1@4", "e +0 +1@4", ":13: a mark follows 1 events of the record of line 3, which"},
		{" e ", " p ", `:13: "p" is not a mark, a record or an event`},
		{"+1@3 .*2", "+1@3 .", ":13: task 0 has 3 records, but its marks list 2"},
		{"+2 .", "+2 . -", ":14: task 1 has 1 records, but its marks list 1, and must end with the last"},
		{"#@ end", "#@ marks 0 .\n#@ end", ":15: the marks of rank 0 follow those of rank 1"},
		{"#@ end", "#@ agent 1 0\n#@ end", ":14: task 1 is an agent, which is in no region"},
	} {
		text := markedRecords + strings.Replace(markedNotes, c.old, c.new, 1)
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q for %q: got %v, want %s", c.new, c.old, err, c.want)
		}
	}
}

func TestWriterRefusesImpossibleMarks(t *testing.T) {
	w := must(vef.NewWriter(1))
	defer w.Close()
	outer, agent := must(w.AddRegion("outer", vef.NoRegion)), must(w.AddAgent(0))
	inner := must(w.AddRegion("inner", outer))
	must(0, w.AddMark(0, vef.Mark{Region: outer, Enter: true, OffsetPS: 5}))
	_, orphan := w.AddRegion("orphan", 9)
	for what, err := range map[string]error{
		"an unknown parent":       orphan,
		"an agent's mark":         w.AddMark(agent, vef.Mark{Region: outer, Enter: true}),
		"an entry from elsewhere": w.AddMark(0, vef.Mark{Region: outer, Enter: true, OffsetPS: 5}),
		"an exit from elsewhere":  w.AddMark(0, vef.Mark{Region: inner, OffsetPS: 5}),
		"a falling offset":        w.AddMark(0, vef.Mark{Region: outer, OffsetPS: 4}),
		"too short a record":      w.Write(vef.Record{TimePS: 4}),
		"a mark with no record":   w.Encode(t.Context(), io.Discard),
	} {
		if err == nil {
			t.Errorf("%s is accepted", what)
		}
	}
}

// The marks pass through the temporary file, and the first comes after many records.
func TestManyMarksKeepTheirRecords(t *testing.T) {
	const records, unmarked = 300_000, 1000
	w := must(vef.NewWriter(1))
	defer w.Close()
	region := must(w.AddRegion("step", vef.NoRegion))
	for id := range int64(records) {
		if id >= unmarked {
			must(0, w.AddMark(0, vef.Mark{Region: region, Enter: id%2 == 0, OffsetPS: id}))
		}
		must(0, w.Write(vef.Record{ID: id, TimePS: id}))
	}
	trace := must(w.Load(t.Context(), "t.vef"))
	defer trace.Close()
	for id, got := range allMarks(t, trace, 0) {
		want := vef.Mark{Enter: id%2 == 0, OffsetPS: int64(id), Occurrence: int64(id-unmarked)/2 + 1}
		if id < unmarked && len(got) > 0 || id >= unmarked && (len(got) != 1 || got[0] != want) {
			t.Fatalf("record %d has the marks %+v", id, got)
		}
	}
}

// Whatever loads has marks that a Writer accepts, and that read back the same.
func FuzzMarks(f *testing.F) {
	f.Add(strings.TrimSuffix(markedNotes[strings.Index(markedNotes, "#@ region"):], "#@ end\n"))
	f.Fuzz(func(t *testing.T, notes string) {
		trace, err := loadText(t, markedRecords+markedNotes[:strings.Index(markedNotes, "#@ region")]+notes+"#@ end\n")
		if err != nil {
			return
		}
		w := must(vef.NewWriter(2))
		defer w.Close()
		w.SetLibrary(vef.MPI)
		for _, r := range trace.Regions() {
			must(w.AddRegion(r.Name, r.Parent))
		}
		for task := range 2 {
			var s vef.Step
			for program := trace.Program(task); program.Next(&s) == nil; {
				passed := 0
				for _, m := range s.Marks {
					for ; passed < m.AfterEvents; passed++ {
						must(0, w.AddEvent(task, s.Events[passed]))
					}
					must(0, w.AddMark(task, m))
				}
				for _, e := range s.Events[passed:] {
					must(0, w.AddEvent(task, e))
				}
				must(0, w.Write(s.Record))
			}
		}
		again := must(w.Load(t.Context(), "again.vef"))
		defer again.Close()
		for task := range 2 {
			if diff := cmp.Diff(allMarks(t, trace, task), allMarks(t, again, task)); diff != "" {
				t.Error(diff)
			}
		}
	})
}
