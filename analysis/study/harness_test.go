package study

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A bench is a folder with a study, its inputs and its results.
type bench struct {
	*testing.T
	dir, out string
}

func newBench(t *testing.T) bench {
	dir := t.TempDir()
	return bench{t, dir, filepath.Join(dir, "out")}
}

func (b bench) write(name, text string) string {
	path := filepath.Join(b.dir, name)
	must(0, os.WriteFile(path, []byte(text), 0o666))
	return path
}

// simple is a fabric on which a lone message takes 200 ns and 1 ns a byte.
const simple = `
[set]
topology.kind = "single-switch"
link = { rate = "8Gbps", delay = "100ns" }
switch.latency = 0
packet = { header = 0, mtu = 1000 }
`

func (b bench) plan(text string) (*Sweep, error) {
	s, err := Load(b.write("study.toml", text))
	if err != nil {
		return nil, err
	}
	sweep, err := s.Plan(b.Context(), b.out, Options{})
	if err != nil {
		return nil, err
	}
	return sweep, sweep.Close()
}

// run does a whole sweep.
func (b bench) run(text string) (*Sweep, *Results) {
	b.Helper()
	sweep, err := b.plan(text)
	if err != nil {
		b.Fatal(err)
	}
	for n := range sweep.Pending {
		must(Work(b.Context(), b.out, n, 1, nil))
	}
	return sweep, must(Collect(b.Context(), b.out))
}

// column returns the values of one, with nil for a null.
func (b bench) column(table, name string) (values []any) {
	b.Helper()
	file := must(os.Open(filepath.Join(b.out, table+".parquet")))
	defer file.Close()
	rows := parquet.NewReader(file)
	for range rows.NumRows() {
		row := map[string]any{}
		must(0, rows.Read(&row))
		value, has := row[name]
		if !has {
			b.Fatalf("%s has no column %s", table, name)
		}
		values = append(values, value)
	}
	return values
}
