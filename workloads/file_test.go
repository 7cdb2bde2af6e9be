package workloads_test

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/support/tomlfile"
)

func TestFaultsOfAMixNameTheirLine(t *testing.T) {
	const start = "hosts = 8\n[[component]]\nkind = 'flows'\n\n[[component]]\nkind = 'incast'\n" // 6 lines
	for _, c := range []struct{ text, want string }{
		{"\nload = 1\n" + start, `:2: unknown key "load"`},
		{"\nseed = 1.5\n" + start, `:2: the seed is "1.5"`},
		{"\nrate = 'fast'\n" + start, `:2: rate is "fast"`},
		{"\n'flows.load' = 1\n" + start, `:2: the key "flows.load" belongs in its component`},
		{"hosts = 8\ncomponent = 3", ":2: the components must be tables"},
		{"hosts = 8\n[component]\nkind = 'flows'", ":2: component is a table"},
		{start + "fanin_ = 2\nfan-in = 2", ":8: component.1.fan-in is given twice"},
		{start + "\nfan_it = 2", `:8: component 2: unknown key "fan_it": did you mean fan_in?`},
		{start + "\nfan_in = 'many'", `:8: component 2 ("incast"): fan_in is "many"`},
		{start + "\nfan_in = 60", `:8: component 2 ("incast"): fan_in is 60`},
		{start + "load = 0.1\nqueries = 3", `:8: component 2 ("incast"): queries applies only`},
		{start + "\nhosts = '4-8'", `:8: component 2 ("incast"): it uses host 8`},
		{start + "\nname = 'flows'", `:8: component 2 ("flows"): an earlier component has that name`},
		{start + "\nsize = {min = 1}", ":8: size is a table"},
		{start + "[[component]]\nkind = 'flow'", `:8: component 3: the kind is "flow"`},
		{start + "\n[[component]]", `:8: component 3: the kind is ""`},
		{"\n[[component]]\nkind = 'flows'", `:2: component 1 ("flows"): hosts is missing`},
		{start + strings.Repeat("a.", 40) + "a = 1", ":7: keys or lists are nested over 32 deep"},
	} {
		s, err := tryNew(t, c.text)
		if err == nil {
			_, _, err = s.Generate(t.Context(), nil)
		}
		if err == nil || !strings.Contains(err.Error(), "mix.toml"+c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestAValueFromAnotherFileIsBlamedThere(t *testing.T) {
	for key, text := range map[string]string{"load": "flows hosts=8", "flows.load": mixOf(`kind="flows"`)} {
		s := spec(t, text)
		must(0, s.Apply(tomlfile.Entry{Key: key, Value: "much", File: "study.toml", Line: 7}))
		_, _, err := s.Generate(t.Context(), nil)
		if err == nil || !strings.HasPrefix(err.Error(), "study.toml:7: ") || !strings.Contains(err.Error(), " load is") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestAListOfOneHostIsNoCount(t *testing.T) {
	_, _, err := spec(t, mixOf(`kind="flows" hosts=[5]`)).Generate(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), "hosts is 1, but must be at least 2") {
		t.Errorf("got %v", err)
	}
}
