package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
)

// Rows yields the rows of the table's file in dir, and ends at the first error.
// Columns are found by name, so the file may have others too.
func (t *Table[Row]) Rows(dir string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var none Row
		file, err := os.Open(filepath.Join(dir, t.File()))
		if err != nil {
			yield(none, err)
			return
		}
		defer file.Close()
		if err := t.read(file, yield); err != nil && !errors.Is(err, errStopped) {
			yield(none, fmt.Errorf("%s is damaged, or not a %s table of this version (%w): copy it again, or repeat the run", file.Name(), t.Name, err))
		}
	}
}

var errStopped = errors.New("the caller has seen enough")

func (t *Table[Row]) read(file *os.File, yield func(Row, error) bool) (err error) {
	// The library panics on some damaged footers. A panic of the caller's goes on.
	inCaller := false
	defer func() {
		if !inCaller {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%v", cause)
			}
		}
	}()
	emit := func(row Row) bool {
		inCaller = true
		more := yield(row, nil)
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
		if !ok || leaf.Node.Type().Kind() != c.node.Type().Kind() || leaf.MaxRepetitionLevel > 0 {
			return fmt.Errorf("it has no column %s of type %v", c.name, c.node.Type())
		}
		indexes[i] = leaf.ColumnIndex
	}
	for _, group := range in.RowGroups() {
		if err := t.readGroup(group, indexes, emit); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table[Row]) readGroup(group parquet.RowGroup, indexes []int, emit func(Row) bool) error {
	readers := make([]parquet.ColumnChunkValueReader, len(indexes))
	for i, index := range indexes {
		readers[i] = parquet.NewColumnChunkValueReader(group.ColumnChunks()[index])
		defer readers[i].Close()
	}
	rows, values := make([]Row, batchRows), make([]parquet.Value, batchRows)
	for left := group.NumRows(); left > 0; left -= int64(len(rows)) {
		rows = rows[:min(left, batchRows)]
		for i, c := range t.Columns {
			// Values point into their page, so each lot is used before the next is read.
			for done := 0; done < len(rows) && c.set != nil; {
				n, err := readers[i].ReadValues(values[:len(rows)-done])
				if n == 0 || err != nil && !errors.Is(err, io.EOF) {
					return fmt.Errorf("column %s ends early: %w", c.name, cmp.Or(err, io.ErrUnexpectedEOF))
				}
				c.set(rows[done:done+n], values)
				done += n
			}
		}
		for _, row := range rows {
			if !emit(row) {
				return errStopped
			}
		}
	}
	return nil
}
