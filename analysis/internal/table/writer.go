package table

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/vef/support/atomicfile"
	"github.com/vefkit/vefkit/vef/support/parallel"
)

const (
	groupRows = 1 << 17 // a row group is held in memory, compressed, until it is full
	pageRows  = 1 << 12 // divides groupRows
	batchRows = 512     // the parquet.Values that are made at once
	cacheRows = 64      // this many rows stay in the first-level cache from column to column

	// maxPageBytes is where parquet-go would end a page by itself. A fed page stays well below it.
	maxPageBytes = 16 * pageRows
)

// A Writer appends rows to a table's file.
type Writer[Row any] struct {
	file     io.Closer
	out      *parquet.GenericWriter[any]
	encoders []encoder[Row] // by column
	threads  int
	grouped  int // rows in the open row group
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
	return cmp.Or(w.Write(rows), w.finish())
}

func (t *Table[Row]) newWriter(to io.Writer, file io.Closer, threads int) *Writer[Row] {
	w := &Writer[Row]{file: file, threads: threads}
	root, feeds := orderedGroup{Group: parquet.Group{}}, make([]feed, len(t.Columns))
	for i, c := range t.Columns {
		e, node := c.encoder(&feeds[i], c.node)
		w.encoders, root.Group[c.name], root.order = append(w.encoders, e), node, append(root.order, c.name)
	}
	// Plain or dictionary pages of version 1 are what every reader knows. Only the encoders end a page.
	w.out = parquet.NewGenericWriter[any](to, parquet.NewSchema(t.Name, root), parquet.Compression(fastZstd),
		parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1), parquet.PageBufferSize(maxPageBytes))
	for i, column := range w.out.ColumnWriters() {
		feeds[i].out = column
	}
	return w
}

// orderedGroup keeps columns in the order given, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int {
		return slices.Index(g.order, a.Name()) - slices.Index(g.order, b.Name())
	})
	return fields
}

// Write appends rows. It does not keep the slice.
func (w *Writer[Row]) Write(rows []Row) error {
	for len(rows) > 0 {
		part := rows[:min(len(rows), groupRows-w.grouped)]
		if err := w.writeInGroup(part); err != nil {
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

// writeInGroup encodes rows that fit in the open row group. The file's bytes do not depend on the number of threads.
func (w *Writer[Row]) writeInGroup(rows []Row) error {
	threads := min(w.threads, 1+len(rows)/batchRows)
	if threads <= 1 {
		return w.writeColumns(rows, 0, 1)
	}
	return parallel.Do(context.Background(), threads, threads, func(thread int) error {
		return w.writeColumns(rows, thread, threads)
	})
}

// writeColumns encodes the columns thread, thread+threads, and so on.
func (w *Writer[Row]) writeColumns(rows []Row, thread, threads int) error {
	for paged := w.grouped % pageRows; len(rows) > 0; {
		batch := rows[:min(len(rows), cacheRows, pageRows-paged)]
		rows, paged = rows[len(batch):], (paged+len(batch))%pageRows
		for i := thread; i < len(w.encoders); i += threads {
			w.encoders[i].Add(batch)
		}
		if paged == 0 {
			if err := w.writePages(thread, threads); err != nil {
				return err
			}
		}
	}
	return nil
}

// writePages ends the open page of the columns thread, thread+threads, and so on.
func (w *Writer[Row]) writePages(thread, threads int) error {
	for i := thread; i < len(w.encoders); i += threads {
		if err := w.encoders[i].WritePage(); err != nil {
			return err
		}
	}
	return nil
}

// finish writes the last pages and the footer.
func (w *Writer[Row]) finish() error {
	if w.grouped%pageRows != 0 {
		w.grouped = 0
		if err := w.writePages(0, 1); err != nil {
			return err
		}
	}
	return w.out.Close()
}

// Close completes the file.
func (w *Writer[Row]) Close() error {
	return cmp.Or(w.finish(), w.file.Close())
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
