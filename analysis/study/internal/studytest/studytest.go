// Package studytest holds what the tests of sweeps and of host selection share.
package studytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// Simple is the [set] table of a fabric on which a lone message takes 200 ns and 1 ns a byte.
const Simple = `
[set]
topology.kind = "single-switch"
link = { rate = "8Gbps", delay = "100ns" }
switch.latency = 0
packet = { header = 0, mtu = 1000 }
`

// TwoNodes is a recorded trace, in which four ranks compute for 8 us, and rank 0 then sends 1,000 bytes to rank 2 on
// its own node.
const TwoNodes = `VEF3 4 4 0 0 0 0 1000
0 0 2 1000 0 8000 -1
1 1 1 0 0 8000 -1
2 2 2 0 0 8000 -1
3 3 3 0 0 8000 -1
#@ annotations 2
#@ recorded 0 9000000 1000000
#@ recorded 1 8000000 0
#@ recorded 2 8000000 0
#@ recorded 3 8000000 0
#@ nodes 0 1 0 1
#@ end
`

// TwoNodesStudy replays the file t.vef on the Simple fabric, at 80 Gb/s within a host.
const TwoNodesStudy = `traces = ["t.vef"]` + Simple + "host.intra_latency = 0\nhost.intra_rate = '80Gbps'\n"

// A Bench is a test with a temporary folder, Dir, for a study and its inputs. The results go to Out, within Dir.
type Bench struct {
	*testing.T
	Dir, Out string
}

// NewBench returns a Bench whose Dir is empty.
func NewBench(t *testing.T) Bench {
	dir := t.TempDir()
	return Bench{t, dir, filepath.Join(dir, "out")}
}

// Write saves a file in Dir, and returns its path.
func (b Bench) Write(name, text string) string {
	b.Helper()
	path := filepath.Join(b.Dir, name)
	b.check(os.WriteFile(path, []byte(text), 0o666))
	return path
}

// Column returns the values of a column of a Parquet table in Out, with nil for a null.
func (b Bench) Column(table, name string) (values []any) {
	b.Helper()
	file, err := os.Open(filepath.Join(b.Out, table+".parquet"))
	b.check(err)
	defer file.Close()
	rows := parquet.NewReader(file)
	for range rows.NumRows() {
		row := map[string]any{}
		b.check(rows.Read(&row))
		value, has := row[name]
		if !has {
			b.Fatalf("%s has no column %s", table, name)
		}
		values = append(values, value)
	}
	return values
}

func (b Bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// CheckPlace checks that a wrong study is refused with its file and line, given once. In text, "; " parts the lines,
// and the wrong line starts with "!". try must save the study as study.toml, and return its error.
func CheckPlace(t *testing.T, text string, try func(study string) error) {
	t.Helper()
	before, after, _ := strings.Cut(strings.ReplaceAll(text, "; ", "\n"), "!")
	want := fmt.Sprintf("study.toml:%d: ", 1+strings.Count(before, "\n"))
	got := fmt.Sprint(try(before + after))
	if !strings.Contains(got, want) || strings.Count(got, "study.toml") != 1 {
		t.Errorf("%s\ngot %s\nwant it at %s", text, got, want)
	}
}
