package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// Only returns the table with just some columns, which is quicker to read. The other fields stay zero.
func (t *Table[Row]) Only(names ...string) *Table[Row] {
	part := &Table[Row]{Name: t.Name}
	for _, name := range names {
		i := slices.IndexFunc(t.Columns, func(c Column[Row]) bool { return c.name == name })
		part.Columns = append(part.Columns, t.Columns[i])
	}
	return part
}

// Batches yields the rows of the table's file in dir, and ends at the first error. The caller must not keep a batch,
// since its slice is reused. Columns are found by name, so the file may have others too. If backwards is set, the last
// row comes first.
func (t *Table[Row]) Batches(dir string, backwards bool) iter.Seq2[[]Row, error] {
	return func(yield func([]Row, error) bool) {
		file, err := os.Open(filepath.Join(dir, t.File()))
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		if err := t.read(file, backwards, yield); err != nil && !errors.Is(err, errStopped) {
			yield(nil, fmt.Errorf("%s is damaged, or not a %s table of this version (%w): "+
				"copy it again, or repeat the run", file.Name(), t.Name, err))
		}
	}
}

// errStopped ends a read whose caller has left the loop over Batches.
var errStopped = errors.New("the caller has seen enough")

func (t *Table[Row]) read(file *os.File, backwards bool, yield func([]Row, error) bool) (err error) {
	// parquet-go panics on some damaged footers, which become errors here. A panic in yield is not recovered.
	inCaller := false
	defer func() {
		if !inCaller {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%v", cause)
			}
		}
	}()
	emit := func(rows []Row) bool {
		inCaller = true
		if backwards {
			slices.Reverse(rows)
		}
		more := yield(rows, nil)
		inCaller = false
		return more
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	in, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	indexes := make([]int, len(t.Columns))
	for i, c := range t.Columns {
		leaf, ok := in.Schema().Lookup(c.name)
		if !ok && c.optional {
			indexes[i] = absentColumn
			continue
		}
		if !ok || leaf.Node.Type().Kind() != c.node.Type().Kind() || leaf.MaxRepetitionLevel > 0 {
			return fmt.Errorf("it has no column %s of type %v", c.name, c.node.Type())
		}
		indexes[i] = leaf.ColumnIndex
	}
	groups, size := slices.Clone(in.RowGroups()), int64(batchRows)
	if backwards { // a group can be read only from its start
		slices.Reverse(groups)
		for _, group := range groups {
			size = max(size, group.NumRows())
		}
		if size > 8*groupRows {
			return fmt.Errorf("it has a row group of %d rows", size)
		}
	}
	rows := make([]Row, size)
	for _, group := range groups {
		if err := t.readGroup(group, indexes, rows, emit); err != nil {
			return err
		}
	}
	return nil
}

// readGroup emits a row group in batches of len(rows). indexes gives each column's index in the file.
func (t *Table[Row]) readGroup(group parquet.RowGroup, indexes []int, rows []Row, emit func([]Row) bool) error {
	readers := make([]parquet.ValueReader, len(indexes))
	for i, index := range indexes {
		if index == absentColumn {
			readers[i] = repeated(t.Columns[i].absent)
			continue
		}
		chunk := parquet.NewColumnChunkValueReader(group.ColumnChunks()[index])
		defer chunk.Close()
		readers[i] = chunk
	}
	values := make([]parquet.Value, batchRows)
	for left := group.NumRows(); left > 0; left -= int64(len(rows)) {
		rows = rows[:min(left, int64(len(rows)))]
		for part := range slices.Chunk(rows, batchRows) {
			for i, c := range t.Columns {
				if err := c.read(readers[i], part, values); err != nil {
					return err
				}
			}
		}
		if !emit(rows) {
			return errStopped
		}
	}
	return nil
}

// absentColumn is the index of a column that the file lacks.
const absentColumn = -1

// repeated returns a reader that yields the same value for ever.
func repeated(value parquet.Value) parquet.ValueReader {
	return parquet.ValueReaderFunc(func(values []parquet.Value) (int, error) {
		for i := range values {
			values[i] = value
		}
		return len(values), nil
	})
}

// read fills the column's field in rows. values is scratch space. Each lot of values is used before the next is read,
// since values point into their page's buffer.
func (c *Column[Row]) read(from parquet.ValueReader, rows []Row, values []parquet.Value) error {
	for len(rows) > 0 && c.set != nil {
		n, err := from.ReadValues(values[:len(rows)])
		if n == 0 || err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("column %s ends early: %w", c.name, cmp.Or(err, io.ErrUnexpectedEOF))
		}
		c.set(rows[:n], values)
		rows = rows[n:]
	}
	return nil
}
