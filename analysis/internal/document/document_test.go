package document

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func within(most int) func(string) bool {
	return func(line string) bool { return utf8.RuneCountInString(line) <= most }
}

func TestFoldPrefersSpacesThenSeparators(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "",
		"roce, link.rate=1":    "roce,|link.rate=1",
		"Kokkos::Impl::Launch": "Kokkos::|Impl::Launch",
		"taper.ratio=2:1.5":    "taper.ratio=|2:1.5",
		"ääääääääääääää":       "ääääääääääää|ää",
	} {
		if got := strings.Join(Fold(text, within(12)), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzFoldLosesOnlySpaces(f *testing.F) {
	f.Add("a/b_c  d::e<f>\n\xff.5", 3)
	f.Fuzz(func(t *testing.T, text string, most int) {
		most = 1 + most&31
		lines := Fold(text, within(most))
		if got := strings.Join(lines, ""); strings.ReplaceAll(got, " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Errorf("got %q", lines)
		}
		if parts := nameParts(text); strings.Join(parts, "") != text {
			t.Errorf("the parts are %q", parts)
		}
	})
}

func TestLongHeaderIsFoldedInATerminal(t *testing.T) {
	table := Table{Header: []string{"metric", "infiniband, replay.compute_scale=1"}, Labels: 1, Rows: [][]string{{"drops", "0"}}}
	const want = `                     infiniband,
  metric  replay.compute_scale=1
  drops                        0
`
	if got := table.text(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestLongCellsWrapAndStayText(t *testing.T) {
	table := Table{Header: []string{"region", "time"}, Labels: 1, Rows: [][]string{{"main/std::vector<img src=x>", "1.5 ms"}}}
	var page strings.Builder
	if err := WritePage(&page, "", "", []Chapter{{Sections: []Section{{Tables: []Table{table}}}}}); err != nil {
		t.Fatal(err)
	}
	const want = `<td class="label wraps" style="--width: 200; --least: 11">main/<wbr>std::<wbr>vector&lt;<wbr>img src=<wbr>x&gt;</td>` +
		`<td style="--width: 6">1.5 ms</td>`
	if !strings.Contains(page.String(), want) {
		t.Errorf("got\n%s", &page)
	}
}

func TestLabelledLinesAreJoinedAgain(t *testing.T) {
	got := paragraphs("note      broken\n          off\nlongest 1 is full\nblocked:\n  task 0\n  task 1\n")
	want := []paragraph{{"note      broken off", 10}, {"longest 1 is full", 10}, {"blocked:", 0}, {"  task 0", 2}, {"  task 1", 2}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestPageHasNoControlCharacters(t *testing.T) {
	const name = "a\x1b[31mb\xff"
	section := Section{Sentences: []string{name}, Tables: []Table{{Header: []string{name}, Rows: [][]string{{name}}}}}
	var page strings.Builder
	if err := WritePage(&page, name, "", []Chapter{{Title: name, Sections: []Section{section}}}); err != nil {
		t.Fatal(err)
	}
	// The name is in the title and its heading, the link and its chapter, the sentence, and two cells.
	if got := strings.Count(page.String(), "a [31mb\ufffd"); got != 7 || strings.Contains(page.String(), "\x1b") {
		t.Errorf("the name is printable in %d places", got)
	}
}
