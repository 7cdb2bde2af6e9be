package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

func fabricFromText(t *testing.T, text string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fabric.toml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Fabric(path)
}

func TestLinkEventsAreReadAndWrittenBack(t *testing.T) {
	text := `
		[[link.event]]
		at = "0s"
		link = "a-b"
		state = "down"
		[[link.event]]
		at = "2ms"
		link = "a:3"
		rate = "25Gbps"
		error_rate = 0.5
		[[link.event]]
		at = "3ms"
		link = "a:3"
		rate = "full"
		error_rate = 0`
	want := []LinkEvent{
		{Link: "a-b", State: "down"},
		{At: 2 * unit.Millisecond, Link: "a:3", Rate: 25e9, ErrorRate: 0.5},
		{At: 3 * unit.Millisecond, Link: "a:3", Rate: FullRate, ErrorRate: Off},
	}
	for _, source := range []string{"the file", "its saved form"} {
		c, err := fabricFromText(t, text)
		if err != nil || !slices.Equal(c.Link.Events, want) {
			t.Fatalf("%s gives %+v, %v", source, c.Link.Events, err)
		}
		saved, err := c.TOML()
		if err != nil {
			t.Fatal(err)
		}
		text = string(saved)
	}
}

func TestABadLinkEventIsRefusedWithItsLine(t *testing.T) {
	for line, want := range map[string]string{
		`at = "-1ms"`:     "link.event.0.at",
		`state = "off"`:   "down",
		`error_rate = -1`: "link.event.0.error_rate",
		`error_rate = 2`:  "link.event.0.error_rate",
		`rate = 0`:        "link.event.0.rate",
		`stat = "down"`:   "did you mean link.event.0.state",
	} {
		_, err := fabricFromText(t, "[[link.event]]\n"+line)
		if err == nil || !strings.Contains(err.Error(), "fabric.toml:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", line, err)
		}
	}
}
