package table

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
)

type testRow struct {
	flag                        bool
	plain, nullable, few, maybe int64
	label, note                 string
	share                       float64
	apart                       *int
}

var testTable = Table[testRow]{Name: "test", Columns: []Column[testRow]{
	Int("plain", func(r *testRow) *int64 { return &r.plain }),
	NullableInt("nullable", func(r *testRow) *int64 { return &r.nullable }),
	Int("few", func(r *testRow) *int64 { return &r.few }).Indexed(),
	NullableInt("maybe", func(r *testRow) *int64 { return &r.maybe }).Indexed(),
	String("label", func(r *testRow) *string { return &r.label }),
	NullableString("note", func(r *testRow) *string { return &r.note }),
	Bool("flag", func(r *testRow) *bool { return &r.flag }),
	Float("share", func(r *testRow) *float64 { return &r.share }),
	Int("apart", func(r *testRow) *int { return cmp.Or(r.apart, new(int)) }),
}}

// cells returns what a reader must find for the row, in the order of testTable.
func (r *testRow) cells() []parquet.Value {
	unless := func(isNull bool, v any) parquet.Value {
		if isNull {
			return parquet.NullValue()
		}
		return parquet.ValueOf(v)
	}
	return []parquet.Value{
		parquet.ValueOf(r.plain), unless(r.nullable == -1, r.nullable), parquet.ValueOf(r.few),
		unless(r.maybe == -1, r.maybe), parquet.ValueOf(r.label), unless(r.note == "", r.note),
		parquet.ValueOf(r.flag), parquet.ValueOf(r.share), parquet.ValueOf(int64(*r.apart)),
	}
}

// randomRows returns rows whose pages have, in turn, some nulls, only nulls and no nulls.
func randomRows(count int) []testRow {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]testRow, count)
	for i := range rows {
		page := i / pageRows
		r := testRow{
			flag: page%2 == 0 && random.IntN(3) == 0, plain: []int64{-1, 0, math.MinInt64, random.Int64()}[i%4],
			nullable: random.Int64N(5), few: random.Int64N(int64(1+page*page*10)) - 1, maybe: random.Int64N(3),
			label: []string{"", "a", "bb"}[random.IntN(3)], note: fmt.Sprint(i / 1000), share: random.Float64(),
			apart: new(i),
		}
		if page%3 == 1 || page%3 == 0 && random.IntN(2) == 0 {
			r.nullable, r.maybe, r.note = -1, -1, ""
		}
		rows[i] = r
	}
	return rows
}

func writeRows(t *testing.T, rows []testRow, batch, threads int) []byte {
	var file bytes.Buffer
	w := testTable.newWriter(&file, nil, threads)
	for part := range slices.Chunk(rows, batch) {
		if err := w.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.finish(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestCellsAndStatisticsAreThoseOfTheRows(t *testing.T) {
	for _, count := range []int{0, 1, batchRows + 1, pageRows, groupRows, groupRows + 2*pageRows + 3} {
		rows := randomRows(count)
		data := writeRows(t, rows, 1001, 1)
		file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
		if err != nil || file.NumRows() != int64(count) {
			t.Fatalf("%d rows: the file does not open, or has another number: %v", count, err)
		}
		for _, group := range file.RowGroups() {
			want := make([][]parquet.Value, len(testTable.Columns))
			for i := range rows[:group.NumRows()] {
				for column, cell := range rows[i].cells() {
					want[column] = append(want[column], cell)
				}
			}
			rows = rows[group.NumRows():]
			for column, chunk := range group.ColumnChunks() {
				name := fmt.Sprintf("%d rows, column %s", count, testTable.Columns[column].name)
				checkChunk(t, name, chunk.(*parquet.FileColumnChunk), want[column])
			}
		}
	}
}

func checkChunk(t *testing.T, name string, chunk *parquet.FileColumnChunk, want []parquet.Value) {
	reader, got := parquet.NewColumnChunkValueReader(chunk), make([]parquet.Value, batchRows)
	defer reader.Close()
	for at := 0; at < len(want); {
		n, err := reader.ReadValues(got)
		if n == 0 || !slices.EqualFunc(got[:n], want[at:at+n], parquet.Equal) {
			t.Fatalf("%s: the %d cells from %d on are not those written (%v)", name, n, at, err)
		}
		at += n
	}
	present := slices.DeleteFunc(slices.Clone(want), parquet.Value.IsNull)
	if nulls := int64(len(want) - len(present)); chunk.NullCount() != nulls {
		t.Errorf("%s: the statistics count %d nulls, want %d", name, chunk.NullCount(), nulls)
	}
	if len(present) == 0 {
		return
	}
	least, most, _ := chunk.Bounds()
	wantLeast, wantMost := slices.MinFunc(present, chunk.Type().Compare), slices.MaxFunc(present, chunk.Type().Compare)
	if !parquet.Equal(least, wantLeast) || !parquet.Equal(most, wantMost) {
		t.Errorf("%s: the bounds are %v and %v, want %v and %v", name, least, most, wantLeast, wantMost)
	}
}

func TestBytesDependOnNeitherBatchesNorThreads(t *testing.T) {
	rows := randomRows(groupRows + 5000)
	if !bytes.Equal(writeRows(t, rows, 7, 1), writeRows(t, rows, 50_000, 3)) {
		t.Error("the files differ")
	}
}
