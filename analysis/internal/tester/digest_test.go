package tester

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/vefkit/vefkit/analysis/record"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// digestRun records a replay and returns one line with a short hash for each of its tables, as "ports=1a2b3c4d5e6f".
func digestRun(t *testing.T, c config.Config, traces []*vef.Trace) string {
	r, err := replay.New(c, traces...)
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "run")
	if _, err := record.Run(t.Context(), r, record.Options{Dir: dir, Threads: 1}); err != nil {
		t.Fatal(err)
	}
	var digests []string
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.parquet"))) {
		digests = append(digests, strings.TrimSuffix(filepath.Base(path), ".parquet")+"="+digestTable(path))
	}
	return strings.Join(digests, " ")
}

// digestTable hashes the columns' names and the rows' values. The file's bytes would not do, since they vary with batching.
func digestTable(path string) string {
	file := must(os.Open(path))
	defer file.Close()
	reader, hash := parquet.NewReader(file), sha256.New()
	defer reader.Close()
	fmt.Fprintln(hash, reader.Schema().Columns())
	rows := make([]parquet.Row, 256)
	var encoded []byte
	for {
		count, err := reader.ReadRows(rows)
		for _, row := range rows[:count] {
			encoded = encoded[:0]
			for _, value := range row {
				// The definition level tells a null from an empty string.
				encoded = append(value.AppendBytes(encoded), byte(value.DefinitionLevel()), ',')
			}
			hash.Write(encoded)
		}
		if errors.Is(err, io.EOF) {
			return fmt.Sprintf("%.6x", hash.Sum(nil))
		}
		must(0, err)
	}
}
