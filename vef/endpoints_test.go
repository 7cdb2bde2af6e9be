package vef_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/vef"
)

func TestEndpointsAreWrittenAndRead(t *testing.T) {
	for notes, want := range map[string]vef.Endpoints{
		"#@ endpoints ns-3\n":    {Numbering: vef.NS3Nodes},
		"#@ endpoints numbers\n": {Numbering: vef.SomeNumbers},
		"#@ endpoint 0 \"n0\"\n#@ endpoint 1 \"a \\\"b\\\" # \\u00b5\\n\"\n": {Names: []string{"n0", "a \"b\" # µ\n"}},
	} {
		w := must(vef.NewWriter(2))
		must(0, w.SetEndpoints(want))
		var text strings.Builder
		must(0, w.Encode(t.Context(), &text))
		if w.SetEndpoints(vef.Endpoints{Names: []string{"one"}}) == nil {
			t.Error("one name is accepted for two ranks")
		}
		w.Close()
		if diff := cmp.Diff("VEF3 2 0 1 0 0 0 1000\nC0 0 1\n#@ annotations 2\n"+notes+"#@ end\n", text.String()); diff != "" {
			t.Error(diff)
		}
		if diff := cmp.Diff(want, must(loadText(t, text.String())).Endpoints()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBadEndpointsWindowsAndStartsAreRefused(t *testing.T) {
	for notes, want := range map[string]string{
		"endpoints htsim":                 `:3: there is no numbering "htsim"`,
		"endpoints ns-3\n#@ endpoint 0 a": ":4: an earlier line already says that the endpoints are numbered",
		"endpoint 0 a\n#@ endpoints ns-3": ":4: an earlier line already says what the endpoints are",
		"window 5 5":                      ":3: the window runs from 5 to 5, but must rise",
		"window 0 5\n#@ window 0 5":       ":4: an earlier line already gives the window",
		"starts 5 4":                      ":3: the first start is at 5 and the last at 4, but they must be in order",
		"starts 0 5\n#@ starts 0 5":       ":4: an earlier line already gives the starts",
		"endpoint 1 a":                    ":3: this is rank 1, but rank 0 is next",
		"endpoint 0 a":                    ":3: the trace has 2 ranks, but endpoints for 1",
		"endpoint 0 \"a\n#@ endpoint 1 b": ":3: the host's name lacks its closing quote",
	} {
		_, err := loadText(t, "VEF3 2 0 0 0 0 0 1000\n#@ annotations 2\n#@ "+notes+"\n#@ end\n")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", notes, err, want)
		}
	}
}
