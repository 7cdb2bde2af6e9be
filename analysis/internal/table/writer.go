package table

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/vefkit/vefkit/analysis/internal/files"
)

const (
	groupRows = 1 << 17 // a row group is held in memory, compressed, until it is full
	batchRows = 512     // rows and their values stay in cache from column to column
	pageBytes = 32 << 10
)

// fastZstd is shared by all writers, because each codec keeps its own encoders.
var fastZstd = &zstd.Codec{Level: zstd.SpeedFastest}

// A Writer appends rows to a table's file.
type Writer[Row any] struct {
	table   *Table[Row]
	file    io.Closer
	out     *parquet.GenericWriter[any]
	values  []parquet.Value
	grouped int // rows in the open row group
}

// Create starts the table's file in dir.
func (t *Table[Row]) Create(dir string) (*Writer[Row], error) {
	file, err := os.Create(filepath.Join(dir, t.File()))
	if err != nil {
		return nil, err
	}
	return t.newWriter(file, file), nil
}

// Save writes the table's whole file in dir, where it appears only once it is complete.
func (t *Table[Row]) Save(dir string, rows []Row) error {
	return files.Write(filepath.Join(dir, t.File()), func(file io.Writer) error {
		w := t.newWriter(file, nil)
		return cmp.Or(w.Write(rows), w.out.Close())
	})
}

func (t *Table[Row]) newWriter(to io.Writer, file io.Closer) *Writer[Row] {
	// Plain pages of version 1 are what every reader knows.
	out := parquet.NewGenericWriter[any](to, t.schema(), parquet.Compression(fastZstd), parquet.DefaultEncoding(&parquet.Plain),
		parquet.DataPageVersion(1), parquet.PageBufferSize(pageBytes))
	return &Writer[Row]{table: t, file: file, out: out, values: make([]parquet.Value, batchRows)}
}

// Write appends rows. It does not keep the slice.
func (w *Writer[Row]) Write(rows []Row) error {
	for len(rows) > 0 {
		n := min(len(rows), batchRows, groupRows-w.grouped)
		for i, column := range w.out.ColumnWriters() {
			w.table.Columns[i].get(rows[:n], w.values[:n])
			if _, err := column.WriteRowValues(w.values[:n]); err != nil {
				return err
			}
		}
		rows = rows[n:]
		if w.grouped = (w.grouped + n) % groupRows; w.grouped == 0 {
			if err := w.out.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close completes the file.
func (w *Writer[Row]) Close() error {
	return cmp.Or(w.out.Close(), w.file.Close())
}

// Tee shows each row of a batch to add, and then hands the batch to write, unless that is nil.
func Tee[Row any](add func(*Row), write func([]Row) error) func([]Row) error {
	return func(rows []Row) error {
		for i := range rows {
			add(&rows[i])
		}
		if write == nil {
			return nil
		}
		return write(rows)
	}
}
