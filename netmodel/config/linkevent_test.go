package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func TestAFilesEventsReplaceEarlierOnes(t *testing.T) {
	var c Config
	for _, step := range []struct {
		text string
		want []LinkEvent
	}{
		{"[[link.event]]\nat = '1ms'\nlink = 'a-b'\nstate = 'down'\n[[link.event]]\nat = '2ms'\nlink = 'a-b'\nerror_rate = 0\n",
			[]LinkEvent{{At: unit.Millisecond, Link: "a-b", State: "down"}, {At: 2 * unit.Millisecond, Link: "a-b", ErrorRate: Off}}},
		{"[[link.event]]\nat = '3ms'\nlink = 'c-d'\nrate = '1Gbps'\n", []LinkEvent{{At: 3 * unit.Millisecond, Link: "c-d", Rate: 1e9}}},
		{"[link.event.0]\nat = '4ms'\n", []LinkEvent{{At: 4 * unit.Millisecond, Link: "c-d", Rate: 1e9}}},
		{"[link]\nevent = 'none'\n", nil},
	} {
		path := filepath.Join(t.TempDir(), "fabric.toml")
		if err := os.WriteFile(path, []byte(step.text), 0o666); err != nil {
			t.Fatal(err)
		}
		if err := c.Load(path); err != nil || !slices.Equal(c.Link.Events, step.want) {
			t.Errorf("%q gives %+v, %v; want %+v", step.text, c.Link.Events, err, step.want)
		}
	}
}
