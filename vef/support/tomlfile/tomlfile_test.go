package tomlfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
)

const sample = `Seed = 0x10
note = """
x = 1"""
variant = [
  { name = "a" },
  { name = "b", set = { link.rate = 1e9 } },
]
[Link]
rates = ["1Gbps",
  "2Gbps"]
"a.b" = true
[[job]]
hosts = []
[[job.step]]
n = 1
[[job]]
[[job.step]]
n = 2
[[job]]
`

func TestEveryKeyAndTableHasItsLine(t *testing.T) {
	file, err := Parse([]byte(sample), "f")
	if err != nil {
		t.Fatal(err)
	}
	var entries, tables []string
	for _, e := range file.Entries {
		entries = append(entries, fmt.Sprintf("%d %s=%s %d", e.Line, e.Key, e.Value, len(e.Items)))
	}
	for _, e := range file.Tables {
		tables = append(tables, fmt.Sprint(e.Line, " ", e.Key))
	}
	wantEntries := []string{
		"1 seed=16 0", "2 note=x = 1 0", "5 variant.0.name=a 0", "6 variant.1.name=b 0",
		"6 variant.1.set.link.rate=1000000000 0", "9 link.rates=1Gbps,2Gbps 2", "11 link.a.b=true 0",
		"13 job.0.hosts= 0", "15 job.0.step.0.n=1 0", "18 job.1.step.0.n=2 0",
	}
	wantTables := []string{
		"5 variant.0", "6 variant.1", "6 variant.1.set", "6 variant.1.set.link", "8 link",
		"12 job.0", "14 job.0.step.0", "16 job.1", "17 job.1.step.0", "19 job.2",
	}
	if diff := cmp.Diff(wantEntries, entries) + cmp.Diff(wantTables, tables); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"a = 1\nrate = 1Gbps", "f:2: toml: "},
		{"a = 1\na = 2", "f:2: toml: "},
		{"a = 1\n\nA = 2", "f:3: a is given twice, here and in another spelling on line 1"},
		{"'a.b' = 1\n[a]\nb = 2", "f:3: a.b is given twice"},
		{"[[job]]\na = 1\n[[Job]]\nb = 2", "f:3: job is given twice"}, // both tables would be job.0
		{"\na = [1, {b = 2}]", "f:2: a lists a table among other values"},
		{"# nothing\n[a]", "f: the file sets no key"},
		{strings.Repeat("a.b.c.d = 1\n", 1<<19+1), "f:524289: the file has over 2097152 keys"},
		{"\n" + strings.Repeat("a.", 40) + "a = 1", "f:2: keys or lists are nested over 32 deep"},
		{"a = " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "f:1: keys or lists are nested over 32 deep"},
		{strings.Repeat("a", 257) + " = 1", "f:1: a key has over 256 bytes"},
	} {
		if _, err := Parse([]byte(c.text), "f"); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestASyntaxErrorNamesWhatWasPasted(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\nb =\u00a02":      "no-break space",
		"a = 1\nb = “x”":         "curly quotes",
		"a = 1 # “x”\nb = 1Gbps": "with quotes around names and quantities",
	} {
		if _, err := Parse([]byte(text), "f"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAPathIsRelativeToItsFile(t *testing.T) {
	absolute := t.TempDir()
	for _, c := range []struct{ file, value, want string }{
		{"dir/f.toml", "a.vef", filepath.Join("dir", "a.vef")},
		{"dir/f.toml", absolute, absolute},
		{"", "a.vef", "a.vef"},
	} {
		if got := (Entry{File: c.file, Value: c.value}).Path(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// flatten adds the values that the library's decoder has found under a key, spelled as in an Entry.
func flatten(into map[string]string, key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			flatten(into, key+"."+strings.ToLower(strings.TrimSpace(name)), child)
		}
	case []any:
		var texts []string
		for i, item := range value {
			if _, isTable := item.(map[string]any); isTable {
				flatten(into, fmt.Sprint(key, ".", i), item)
				continue
			}
			flatten(into, key, item)
			texts = append(texts, into[key])
		}
		if len(texts) == len(value) {
			into[key] = strings.Join(texts, ",")
		}
	case float64:
		into[key] = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		into[key] = fmt.Sprint(value)
	}
}

// The library's decoder is the peer: both take the same texts for TOML, and find the same values in them.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	lines := []string{
		"[a]", "[a.b]", "[a.b.c]", "[[a]]", "[[a.b]]", "a = 1", "a.b = 1", "b.c = 1", "b = {c = 1}", "a = [{b = 1}]",
	}
	for i := range 1000 { // every sequence of three
		f.Add(lines[i/100] + "\n" + lines[i/10%10] + "\n" + lines[i%10] + "\nz = 1979-05-27")
	}
	for _, text := range []string{"a = {b = 1, b = 2}", "a = 99999999999999999999", "a = 2020-13-01", "a = [1,\n", "a"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse([]byte(text), "f")
		var tree map[string]any
		peerErr := toml.Unmarshal([]byte(text), &tree)
		if err == nil && peerErr != nil || errors.Is(err, ErrSyntax) && peerErr == nil {
			t.Fatalf("%q: got %v, and the decoder %v", text, err, peerErr)
		}
		if err != nil {
			return
		}
		got, want := map[string]string{}, map[string]string{}
		flatten(want, "", tree)
		for _, e := range file.Entries {
			got["."+e.Key] = e.Value
			if e.Line < 1 || e.Line > 1+strings.Count(text, "\n") {
				t.Errorf("%q: %s is on line %d", text, e.Key, e.Line)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	})
}
