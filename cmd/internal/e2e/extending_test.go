//go:build unix

package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/vefkit/vefkit/netmodel/config"
)

// An overlay holds the new text of some of the repository's files, by their paths from its root.
type overlay map[string]string

func (o overlay) replace(t *testing.T, path, old, replacement string) {
	if _, changed := o[path]; !changed {
		o[path] = string(must(os.ReadFile(filepath.Join(root, path))))
	}
	if count := strings.Count(o[path], old); count != 1 {
		t.Fatalf("%s has this %d times, not once:\n%s", path, count, old)
	}
	o[path] = strings.Replace(o[path], old, replacement, 1)
}

// patch applies a diff that has one hunk after each line "--- PATH".
func (o overlay) patch(t *testing.T, diff string) {
	for _, hunk := range strings.Split("\n"+diff, "\n--- ")[1:] {
		path, lines, _ := strings.Cut(strings.TrimSuffix(hunk, "\n")+"\n", "\n")
		var old, replacement string
		for line := range strings.Lines(lines) {
			if line[0] != '+' {
				old += line[1:]
			}
			if line[0] != '-' {
				replacement += line[1:]
			}
		}
		o.replace(t, path, old, replacement)
	}
}

// build makes vef-replay and vef-fabric from the changed files, in the shell's folder "changed".
func (s shell) build(o overlay) {
	replaced := map[string]string{}
	for path, text := range o {
		name := strings.ReplaceAll(path, "/", "_")
		s.write(name, text)
		replaced[filepath.Join(root, path)] = filepath.Join(s.dir, name)
	}
	s.write("overlay.json", string(must(json.Marshal(map[string]any{"Replace": replaced}))))
	s.ok(`CGO_ENABLED=0 go build -C "$ROOT" -buildvcs=false -overlay "$PWD/overlay.json" -o "$PWD/changed/" ./cmd/vef-replay ./cmd/vef-fabric`)
}

// The two subtests share a build, which takes most of the time.
func TestExtending(t *testing.T) {
	page, files := string(must(os.ReadFile(root+"/docs/architecture.md"))), overlay{}
	for _, file := range regexp.MustCompile("(?s)Save this as `([^`]+)`:\n\n```go\n(.*?)```").FindAllStringSubmatch(page, -1) {
		files[file[1]] = file[2]
	}
	added := len(files)
	for _, diff := range blocks(page, "diff") {
		files.patch(t, diff)
	}
	for path := range files {
		if _, err := os.Stat(filepath.Join(root, path)); err == nil && !strings.HasPrefix(path, "netmodel/config/") {
			t.Errorf("the examples edit %s, but may only add a file and its keys", path)
		}
	}
	const choice = "func choice(name string, field *string, options ...string) scalar[string] {\n"
	files.replace(t, "netmodel/config/setting.go", choice, choice+"options = append(options, `unbuilt`)\n")
	files.replace(t, "netmodel/config/list.go", "slices.Concat(usual, others)", "slices.Concat(usual, others, []string{`unbuilt`})")
	built := newShell(t)
	built.build(files)
	const withChanges = `PATH=$PWD/changed:$PATH; `

	t.Run("the architecture page's examples work", func(t *testing.T) {
		s, scripts, outputs := shell{t, built.dir}, blocks(page, "sh"), blocks(page, "text")
		if added != 3 || len(scripts) != added || len(outputs) != added {
			t.Fatalf("the page has %d files, %d scripts and %d outputs, not three of each", added, len(scripts), len(outputs))
		}
		for i, script := range scripts {
			if got := s.ok(withChanges + script); !strings.Contains(got, outputs[i]) {
				t.Errorf("%sprints\n%swithout\n%s", script, got, outputs[i])
			}
		}
		type port struct {
			To   string `parquet:"to_node"`
			Peak int64  `parquet:"peak_queue_bytes"`
		}
		var peak int64
		for _, p := range must(parquet.ReadFile[port](filepath.Join(s.dir, "run", "ports.parquet"))) {
			if p.To == "host0" {
				peak = p.Peak
			}
		}
		const backlogs, twoPackets = 4 * 100_000, 2 * 4200
		if peak < backlogs-twoPackets || peak > backlogs+twoPackets {
			t.Errorf("four flows hold %d bytes in the queue, want %d", peak, backlogs)
		}
	})

	t.Run("a name that only the configuration has is an error", func(t *testing.T) {
		s, choices := shell{t, built.dir}, 0
		// A preference is only the default of another key, which the error names.
		defaultOf := map[string]string{
			"routing.preferred": "routing.algorithm", "transport.preferred_recovery": "transport.recovery",
		}
		for _, key := range config.Keys() {
			if len(key.Words) == 0 {
				continue
			}
			script := `vef-replay "$LULESH" --set region.0.hosts=0 --set "$1=unbuilt" -o unbuilt`
			if strings.HasPrefix(key.Name, "link.event.") {
				script += " --set link.event.0.link=host0:0 --set link.event.0.at=0"
			}
			_, stderr, status := s.run(withChanges+script, key.Name)
			blamed := cmp.Or(defaultOf[key.Name], strings.TrimPrefix(key.Name, "region.0."))
			if status == 0 || !strings.Contains(stderr, blamed) || !strings.Contains(stderr, "unbuilt") {
				t.Errorf("%s=unbuilt has status %d and says: %s", key.Name, status, stderr)
			}
			if strings.Contains(stderr, "implement") {
				choices++
			}
		}
		if choices < 20 {
			t.Errorf("only %d keys took the name, so the test no longer reaches the tables", choices)
		}
	})
}
