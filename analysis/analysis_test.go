package analysis

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/analysis/internal/testrun"
	"github.com/vefkit/vefkit/analysis/record"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func lulesh() string { return string(must(os.ReadFile("../samples/lulesh-8.vef"))) }

func filesIn(dir string) (names []string) {
	for _, e := range must(os.ReadDir(dir)) {
		names = append(names, e.Name())
	}
	return names
}

func TestDocsDescribeEveryColumn(t *testing.T) {
	dir := t.TempDir()
	must(record.Run(t.Context(), testrun.Replay(t, lulesh(), "output.tables=all,packets"), record.Options{Dir: dir}))
	docs := string(must(os.ReadFile("../docs/results.md")))
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.parquet"))) {
		data := must(os.ReadFile(path))
		var inFile, inDocs []string
		for _, f := range must(parquet.OpenFile(strings.NewReader(string(data)), int64(len(data)))).Schema().Fields() {
			kind := map[parquet.Kind]string{parquet.Int64: "int", parquet.ByteArray: "string", parquet.Boolean: "bool", parquet.Double: "float"}[f.Type().Kind()]
			if f.Optional() {
				kind += " or null"
			}
			inFile = append(inFile, f.Name()+" "+kind)
		}
		_, section, _ := strings.Cut(docs, "\n## "+strings.TrimSuffix(filepath.Base(path), ".parquet")+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| ([a-z ]+) \\| \\S").FindAllStringSubmatch(section, -1) {
			inDocs = append(inDocs, row[1]+" "+row[2])
		}
		if diff := cmp.Diff(inFile, inDocs); diff != "" {
			t.Errorf("%s: -file +docs:\n%s", filepath.Base(path), diff)
		}
	}
	if got := filesIn(dir); len(got) != 2+strings.Count(docs, "\n| Column | Type |") {
		t.Errorf("the docs have other tables than %v", got)
	}
}

func TestFolderHoldsWhatTheReplayReported(t *testing.T) {
	settings := []string{"host.slots=2", "replay.warmup=1ms", "replay.until=30ms", "link.rate=1Mbps"}
	var want []replay.Message
	must(testrun.Replay(t, lulesh(), settings...).Run(t.Context(), replay.Options{Messages: func(rows []replay.Message) error {
		want = append(want, rows...)
		return nil
	}}))
	dir := t.TempDir()
	live := must(record.Run(t.Context(), testrun.Replay(t, lulesh(), settings...), record.Options{Dir: dir}))
	run := must(Open(dir))
	var got []replay.Message
	for m, err := range run.Messages() {
		got = append(got, must(m, err))
	}
	if diff := cmp.Diff(want, got); diff != "" || live.Unfinished == 0 {
		t.Errorf("%d unfinished\n%s", live.Unfinished, diff)
	}
	if diff := cmp.Diff(live, must(run.Statistics(t.Context(), 0)).Report); diff != "" {
		t.Error(diff)
	}
}

func TestManyRowGroupsReadBack(t *testing.T) {
	dir, rows := t.TempDir(), make([]message, 300_000)
	for i := range rows {
		rows[i] = message{ID: int64(i), Kind: []string{"p2p", "barrier", "reduce"}[i/7%3], Finish: unit.Time(i%5 - 1)}
	}
	w := must(folder.Messages.Create(dir, 2))
	for batch := range slices.Chunk(rows, 999) {
		must(0, w.Write(batch))
	}
	must(0, w.Close())
	read := 0
	for m, err := range (*Run)(folder.NewRun(dir, dir, nil)).Messages() {
		if err != nil || m != rows[read] {
			t.Fatalf("row %d is %+v (%v), want %+v", read, m, err, rows[read])
		}
		read++
	}
	if read != len(rows) {
		t.Errorf("read %d of %d rows", read, len(rows))
	}
}

// Three 1 us packets meet at one port. Alone, each would take 1.3 us.
func TestReport(t *testing.T) {
	const trace = "VEF3 4 4 0 0 0 0 1000\n0 0 3 1000 0 0 -1\n1 1 3 1000 0 0 -1\n2 2 3 1000 0 0 -1\n3 3 3 0 2 700 2"
	report := must(record.Run(t.Context(), testrun.Replay(t, trace, "link.rate=8Gbps", "packet.header=0", "host.costs=none"), record.Options{}))
	const want = `status        complete
fabric        fat-tree, 4 hosts, 1 switch, 8Gbps links
cabling       4 cables, 4 switch ports
makespan      4 us
job 0         t.vef: 4 tasks under openmpi, done at 4 us, waiting 82.5% of the time
ideal network 700 ns, so a better network could save at most 82.5%
efficiency    4.4% = load balance 25.0% x serialisation 100.0% x transfer 17.5%
traffic       3 messages, 3 kB in 3 packets
message time  median 2.3 us, 99th percentile 3.3 us, max 3.3 us
slowdown      median 1.77, 99th percentile 2.54, max 2.54
time went to  56.5% bare transfer, 0.0% waiting at the source, 43.5% waiting in the network
busiest port  7 (switch0 to host3), sending 75.0% of the time
note          t.vef does not say which sends block or when receives are posted, so outside
              collectives no send waits for a late receiver. An MPI trace that is converted again
              says both.
`
	if diff := cmp.Diff(want, report.String()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAnEarlierRunIsReplaced(t *testing.T) {
	write := func(dir string, force bool, settings ...string) error {
		_, err := record.Run(t.Context(), testrun.Replay(t, lulesh(), settings...), record.Options{Dir: dir, Force: force})
		return err
	}
	dir := filepath.Join(t.TempDir(), "a", "run é")
	must(0, write(dir, false))
	must(0, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o666))
	must(0, os.Mkdir(filepath.Join(dir, atomicfile.PartialPrefix+"killed"), 0o777))
	if err := write(dir, false); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Errorf("without force: %v", err)
	}
	must(0, write(dir, true, "output.tables=tasks"))
	if got, want := filesIn(dir), []string{"config.toml", "notes.txt", "run.json", "tasks.parquet"}; !slices.Equal(got, want) {
		t.Errorf("the folder holds %v, want %v", got, want)
	}
	if report := must(must(Open(dir)).Statistics(t.Context(), 0)); report.Delay != nil || *report.Jobs[0].Finish != report.Makespan {
		t.Errorf("with only the tasks table: %+v", report)
	}

	busy := t.TempDir()
	must(0, os.Mkdir(filepath.Join(busy, atomicfile.PartialPrefix+"running"), 0o777))
	if err := write(busy, false); err == nil || !strings.Contains(err.Error(), "another run is writing") {
		t.Errorf("a folder in use: %v", err)
	}

	foreign := t.TempDir()
	must(0, os.WriteFile(filepath.Join(foreign, "run.json"), []byte(`{"schema_version": 1}`), 0o666))
	if err := write(foreign, true); err == nil || !strings.Contains(err.Error(), "never replaced") || len(filesIn(foreign)) != 1 {
		t.Errorf("another program's folder: %v, %v", err, filesIn(foreign))
	}
}

func TestFailedRunLeavesNothingAndHarmsNothing(t *testing.T) {
	const endless = "VEF3 1 1 0 0 0 0 1000\n0 0 0 0 0 1000000000000 -1"
	parent := t.TempDir()
	must(record.Run(t.Context(), testrun.Replay(t, lulesh()), record.Options{Dir: filepath.Join(parent, "old")}))
	for _, name := range []string{"old", "new"} {
		if _, err := record.Run(t.Context(), testrun.Replay(t, endless, "replay.compute_scale=1e9"), record.Options{Dir: filepath.Join(parent, name), Force: true}); err == nil {
			t.Fatal("a run past the end of time did not fail")
		}
	}
	if old := filepath.Join(parent, "old"); len(filesIn(parent)) != 1 || len(filesIn(old)) != 10 || must(Open(old)).Summary().Messages != 1383 {
		t.Errorf("left %v and %v", filesIn(parent), filesIn(old))
	}
}

func TestDamagedFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(record.Run(t.Context(), testrun.Replay(t, lulesh()), record.Options{Dir: dir}))
	path := filepath.Join(dir, "messages.parquet")
	whole := must(os.ReadFile(path))
	flipped := slices.Clone(whole)
	flipped[len(whole)/3] ^= 0xff
	for name, data := range map[string][]byte{
		"cut": whole[:len(whole)/2], "flipped": flipped, "another table": must(os.ReadFile(filepath.Join(dir, "tasks.parquet"))),
	} {
		must(0, os.WriteFile(path, data, 0o666))
		if _, err := must(Open(dir)).Statistics(t.Context(), 0); err == nil || !strings.Contains(err.Error(), path+" is damaged") {
			t.Errorf("%s: %v", name, err)
		}
	}
	// The schema begins the footer. Whatever a flipped bit does to it must not be a panic.
	footer := len(whole) - 8 - int(binary.LittleEndian.Uint32(whole[len(whole)-8:]))
	for bit := range 8 * 100 {
		flipped := slices.Clone(whole)
		flipped[footer+bit/8] ^= 1 << (bit % 8)
		must(0, os.WriteFile(path, flipped, 0o666))
		if _, err := must(Open(dir)).Statistics(t.Context(), 0); err != nil && !strings.Contains(err.Error(), path+" is damaged") {
			t.Errorf("bit %d of the footer: %v", bit, err)
		}
	}
	must(0, os.WriteFile(path, whole, 0o666))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := must(Open(dir)).Statistics(cancelled, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
