package report

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/testrun"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func recorded(t *testing.T, trace, settings string) *analysis.Run {
	t.Helper()
	return must(analysis.Open(testrun.Record(t, trace, settings)))
}

func TestEveryPlotOfOddRuns(t *testing.T) {
	runs := []*analysis.Run{
		recorded(t, testrun.Trace(1), ""), recorded(t, testrun.Trace(2, "0 0 1 0 0 0 -1"), "link.rate=unlimited"), recorded(t, testrun.Trace(2, "0 0 1 9000000 0 0 -1"), "replay.until=1us"),
		recorded(t, testrun.Trace(2, "0 0 1 9 0 0 -1"), "host.slots=2 host.intra_latency=0 host.intra_rate=unlimited replay.warmup=1s"),
	}
	for _, kind := range PlotKinds() {
		for _, r := range runs {
			if err := Plot(t.Context(), io.Discard, "svg", kind, PlotOptions{}, r); err != nil {
				t.Errorf("%s: %v", kind, err)
			}
		}
	}
	for format, start := range map[string]string{"png": "\x89PNG", "pdf": "%PDF", "svg": "<?xml"} {
		var out strings.Builder
		if err := Plot(t.Context(), &out, format, "queues", PlotOptions{}, runs[1]); err != nil || !strings.HasPrefix(out.String(), start) {
			t.Errorf("%s: %v", format, err)
		}
	}
	var page strings.Builder
	if err := WritePage(t.Context(), &page, 0, append(runs, recorded(t, testrun.Queries, "output.tables=none"))...); err != nil || !strings.Contains(page.String(), "The plot cdf is left out") {
		t.Errorf("a report on a run without tables: %v", err)
	}
}

func TestNamesStayText(t *testing.T) {
	const attack = "<script>alert(1)</script>"
	edges := filepath.Join(t.TempDir(), "fabric.edges")
	must(0, os.WriteFile(edges, []byte("hosts a b c d\na "+attack+"\nb "+attack+"\nc "+attack+"\nd "+attack+"\n"), 0o666))
	saved := (*folder.Run)(recorded(t, strings.Replace(testrun.Queries, "component=query", `component="`+attack+`"`, 1), testrun.Simple+"topology.path="+edges))
	saved.Manifest().Jobs[0].Trace = `"><img src=x onerror=alert(1)>`
	r := (*analysis.Run)(folder.NewRun(saved.Dir(), attack+"/run", saved.Manifest())).WithLabel(attack)
	var page strings.Builder
	must(0, WritePage(t.Context(), &page, 0, r, r))
	if text := strings.ReplaceAll(page.String(), "<wbr>", ""); strings.Contains(text, "<script") || strings.Contains(text, "<img src=x") || strings.Count(text, "&lt;script&gt;alert(1)") < 5 {
		t.Error("a name is markup in the page, or missing")
	}
	pictures := regexp.MustCompile(`base64,([^"]*)"`).FindAllStringSubmatch(strings.NewReplacer("&#43;", "+").Replace(page.String()), -1)
	if len(pictures) != 2*len(PlotKinds()) {
		t.Fatalf("the page has %d pictures", len(pictures))
	}
	for i, picture := range pictures {
		decoder, text := xml.NewDecoder(bytes.NewReader(must(base64.StdEncoding.DecodeString(picture[1])))), ""
		for token, err := decoder.Token(); !errors.Is(err, io.EOF); token, err = decoder.Token() {
			switch token := must(token, err).(type) {
			case xml.StartElement:
				if !slices.Contains([]string{"svg", "g", "path", "text", "image"}, token.Name.Local) {
					t.Errorf("%s has an element %s", PlotKinds()[i/2], token.Name.Local)
				}
			case xml.CharData:
				text += string(bytes.TrimSpace(token))
			}
		}
		if !strings.Contains(text, attack) {
			t.Errorf("%s does not name the run", PlotKinds()[i/2])
		}
	}
}
