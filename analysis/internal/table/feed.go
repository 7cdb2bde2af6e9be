package table

import (
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// A feed gives parquet-go's writer of one column whole pages of typed values.
//
// A parquet.ColumnWriter accepts only parquet.Values, and making and taking apart one for each cell costs more than
// all the rest of the writing. But it leaves the storing of them to the ColumnBuffer that the column's Type makes. The
// feed is such a buffer: it only counts the Values, which are placeholders that say which cells are null, and returns
// a page that was made from a typed slice. Encoding, compression, statistics and indexes remain parquet-go's.
type feed struct {
	parquet.ColumnBuffer // the usual buffer, which stays empty

	out        *parquet.ColumnWriter
	pageType   parquet.Type
	dictionary parquet.Dictionary // of the open row group; nil if the column is stored plain
	data       encoding.Values    // the page's values that are not null, or their indexes in the dictionary
	count      int                // how many those are
	scratch    []parquet.Value
	inserted   []int32 // scratch for insertScratch
}

// node returns a node of the same schema as like, whose writer takes its pages from the feed.
func (f *feed) node(like parquet.Node) parquet.Node {
	node := parquet.Leaf(fedType{like.Type(), f})
	if like.Encoding() != nil {
		node = parquet.Encoded(node, like.Encoding())
	}
	if like.Optional() {
		node = parquet.Optional(node)
	}
	return node
}

func (f *feed) WriteValues(values []parquet.Value) (int, error) {
	f.count += len(values)
	return len(values), nil
}

func (f *feed) Len() int           { return f.count }
func (f *feed) Reset()             { f.count = 0 }
func (f *feed) Page() parquet.Page { return f.pageType.NewPage(f.Column(), f.count, f.data) }

// A fedType is a Type whose buffer is a feed.
type fedType struct {
	parquet.Type
	feed *feed
}

func (t fedType) NewColumnBuffer(column, _ int) parquet.ColumnBuffer {
	t.feed.ColumnBuffer, t.feed.pageType = t.Type.NewColumnBuffer(column, 0), t.Type
	return t.feed
}

func (t fedType) NewDictionary(column, count int, data encoding.Values) parquet.Dictionary {
	t.feed.dictionary = t.Type.NewDictionary(column, count, data)
	return fedDictionary{t.feed.dictionary, t.feed}
}

// A fedDictionary is a Dictionary whose indexes are buffered by a feed.
type fedDictionary struct {
	parquet.Dictionary
	feed *feed
}

func (d fedDictionary) Type() parquet.Type { return fedType{d.Dictionary.Type(), d.feed} }

// These are the placeholders for a batch of cells that all have a value, and for one of nulls. They are never changed.
var (
	allPresent = slices.Repeat([]parquet.Value{parquet.Int64Value(0).Level(0, 1, 0)}, batchRows)
	allNull    = make([]parquet.Value, batchRows)
)

// null is how a nullable column's numbers, or indexes in a dictionary, spell a null.
const null = -1

// announce tells the writer that the page has count more cells, all like the placeholders.
func (f *feed) announce(placeholders []parquet.Value, count int) error {
	for ; count > 0; count -= batchRows {
		if _, err := f.out.WriteRowValues(placeholders[:min(count, batchRows)]); err != nil {
			return err
		}
	}
	return nil
}

// announceCells tells the writer which of a page's cells are null. It returns the other cells, which it has moved to
// the front.
func announceCells[T int32 | int64](f *feed, cells []T, nullable bool) ([]T, error) {
	switch {
	case !nullable || !slices.Contains(cells, null):
		return cells, f.announce(allPresent, len(cells))
	case !slices.ContainsFunc(cells, func(cell T) bool { return cell != null }):
		return nil, f.announce(allNull, len(cells))
	}
	present := cells[:0]
	for batch := range slices.Chunk(cells, batchRows) {
		f.scratch = append(f.scratch[:0], allNull[:len(batch)]...)
		for i, cell := range batch {
			if cell != null {
				f.scratch[i], present = allPresent[0], append(present, cell)
			}
		}
		if _, err := f.out.WriteRowValues(f.scratch); err != nil {
			return nil, err
		}
	}
	return present, nil
}

// insert returns the index of a value in the dictionary, to which it adds a copy if the value is new.
func (f *feed) insert(value parquet.Value) int32 {
	f.scratch = append(f.scratch[:0], value)
	return f.insertScratch()[0]
}

// insertScratch is insert for all the values in f.scratch. The result is valid until the next call.
func (f *feed) insertScratch() []int32 {
	f.inserted = slices.Grow(f.inserted[:0], len(f.scratch))[:len(f.scratch)]
	if len(f.scratch) > 0 {
		f.dictionary.Insert(f.inserted, f.scratch)
	}
	return f.inserted
}

// write ends the page whose cells have been announced. It does not keep data.
func (f *feed) write(data encoding.Values) error {
	f.data = data
	return f.out.Flush()
}
