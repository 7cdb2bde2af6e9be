package table

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
	"github.com/vefkit/vefkit/vef/support/parallel"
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
	values  [][batchRows]parquet.Value // scratch, by thread
	grouped int                        // rows in the open row group
}

// Create starts the table's file in dir, under its final name and without syncing, so dir should be a staging folder. A
// large batch of rows is encoded on up to threads goroutines.
func (t *Table[Row]) Create(dir string, threads int) (*Writer[Row], error) {
	file, err := os.Create(filepath.Join(dir, t.File()))
	if err != nil {
		return nil, err
	}
	return t.newWriter(file, file, threads), nil
}

// Save writes the table's whole file in dir, where it appears only once it is complete.
func (t *Table[Row]) Save(dir string, rows []Row) error {
	return atomicfile.Write(filepath.Join(dir, t.File()), func(file io.Writer) error { return t.encode(file, rows) })
}

// Stage is [Table.Save] for a staging folder, which the caller syncs and renames as a whole.
func (t *Table[Row]) Stage(dir string, rows []Row) error {
	return files.Stage(filepath.Join(dir, t.File()), func(file io.Writer) error { return t.encode(file, rows) })
}

func (t *Table[Row]) encode(file io.Writer, rows []Row) error {
	w := t.newWriter(file, nil, 1)
	return cmp.Or(w.Write(rows), w.out.Close())
}

func (t *Table[Row]) newWriter(to io.Writer, file io.Closer, threads int) *Writer[Row] {
	// Plain pages of version 1 are what every reader knows.
	out := parquet.NewGenericWriter[any](to, t.schema(), parquet.Compression(fastZstd),
		parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1), parquet.PageBufferSize(pageBytes))
	return &Writer[Row]{table: t, file: file, out: out, values: make([][batchRows]parquet.Value, threads)}
}

// Write appends rows. It does not keep the slice.
func (w *Writer[Row]) Write(rows []Row) error {
	for len(rows) > 0 {
		part := rows[:min(len(rows), groupRows-w.grouped)]
		threads := min(len(w.values), 1+len(part)/batchRows)
		err := parallel.Do(context.Background(), threads, threads, func(thread int) error {
			return w.writeColumns(part, thread, threads)
		})
		if err != nil {
			return err
		}
		rows = rows[len(part):]
		w.grouped = (w.grouped + len(part)) % groupRows
		if w.grouped == 0 {
			if err := w.out.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeColumns encodes the columns thread, thread+threads, and so on. The file's bytes do not depend on the number of
// threads.
func (w *Writer[Row]) writeColumns(rows []Row, thread, threads int) error {
	columns := w.out.ColumnWriters()
	for batch := range slices.Chunk(rows, batchRows) {
		values := w.values[thread][:len(batch)]
		for i := thread; i < len(columns); i += threads {
			w.table.Columns[i].get(batch, values)
			if _, err := columns[i].WriteRowValues(values); err != nil {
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

// Tee returns a function that passes each row of a batch to add, and then the batch to write. write may be nil.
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
