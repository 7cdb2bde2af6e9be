package table

import (
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// An encoder gathers one column's cells from rows, and writes them to its feed a page at a time.
type encoder[Row any] interface {
	// Add appends the cells of rows, all of which fit in the open page.
	Add(rows []Row)
	// WritePage writes the cells added since the last call, of which there is at least one.
	WritePage() error
}

// extend lengthens a page's slice by n elements, and returns those. It allocates at most twice: for a short table, and
// for a whole page.
func extend[T any](s *[]T, n int) []T {
	old := len(*s)
	if old+n > cap(*s) {
		room := pageRows
		if old+n <= batchRows {
			room = batchRows
		}
		*s = append(make([]T, 0, room), *s...)
	}
	*s = (*s)[:old+n]
	return (*s)[old:]
}

// An intEncoder encodes integers, plain or with a dictionary.
type intEncoder[Row any] struct {
	*feed
	gather   func(rows []Row, cells []int64)
	nullable bool
	cells    []int64
	indexes  []int32
	hints    *hints
}

// hints gives, by a hash of a number, where in the dictionary it was last seen. A hint may be wrong or out of date.
type hints [1 << hintBits]int32

const (
	hintBits    = 12
	lookupCells = 256 // a place among so many fits in a byte
)

func (h *hints) of(n int64) *int32 { return &h[uint64(n)*0x9e3779b97f4a7c15>>(64-hintBits)] } // Fibonacci hashing

func (e *intEncoder[Row]) Add(rows []Row) { e.gather(rows, extend(&e.cells, len(rows))) }

func (e *intEncoder[Row]) WritePage() error {
	numbers, err := announceCells(e.feed, e.cells, e.nullable)
	e.cells = e.cells[:0]
	switch {
	case err != nil:
		return err
	case e.dictionary == nil:
		return e.write(encoding.Int64Values(numbers))
	}
	return e.write(encoding.Int32Values(e.index(numbers)))
}

// index returns where the numbers are in the dictionary, to which it adds those that are new.
func (e *intEncoder[Row]) index(numbers []int64) []int32 {
	e.indexes = e.indexes[:0]
	indexes := extend(&e.indexes, len(numbers))
	for start := 0; start < len(numbers); start += lookupCells {
		end := min(start+lookupCells, len(numbers))
		e.lookUp(numbers[start:end], indexes[start:end])
	}
	return indexes
}

// lookUp sets the indexes of at most lookupCells numbers. It asks the dictionary only about those whose hints fail.
func (e *intEncoder[Row]) lookUp(numbers []int64, indexes []int32) {
	if e.hints == nil {
		e.hints = new(hints)
	}
	var missed [lookupCells]uint8 // places in numbers
	data := e.dictionary.Page().Data()
	hints, known, asked := e.hints, data.Int64(), e.scratch[:0]
	for i, n := range numbers {
		indexes[i] = *hints.of(n)
		if at := int(indexes[i]); at >= len(known) || known[at] != n {
			missed[len(asked)] = uint8(i)
			asked = append(asked, parquet.Int64Value(n))
		}
	}
	e.scratch = asked
	for k, index := range e.insertScratch() {
		i := missed[k]
		indexes[i], *hints.of(numbers[i]) = index, index
	}
}

// A labelEncoder encodes strings with a dictionary.
type labelEncoder[Row any] struct {
	*feed
	field    func(*Row) *string
	nullable bool
	indexes  []int32
	label    []byte // scratch
}

func (e *labelEncoder[Row]) Add(rows []Row) {
	indexes := extend(&e.indexes, len(rows))
	previous, index := "", int32(null)
	for i := range rows {
		if label := *e.field(&rows[i]); label != previous || i == 0 {
			previous, index = label, null
			if label != "" || !e.nullable {
				e.label = append(e.label[:0], label...)
				index = e.insert(parquet.ByteArrayValue(e.label))
			}
		}
		indexes[i] = index
	}
}

func (e *labelEncoder[Row]) WritePage() error {
	indexes, err := announceCells(e.feed, e.indexes, e.nullable)
	e.indexes = e.indexes[:0]
	if err != nil {
		return err
	}
	return e.write(encoding.Int32Values(indexes))
}

// A boolEncoder encodes booleans, a bit for each.
type boolEncoder[Row any] struct {
	*feed
	field func(*Row) *bool
	bits  []byte
	cells int
}

func (e *boolEncoder[Row]) Add(rows []Row) {
	clear(extend(&e.bits, (e.cells+len(rows)+7)/8-len(e.bits)))
	for i := range rows {
		if *e.field(&rows[i]) {
			at := e.cells + i
			e.bits[at/8] |= 1 << (at % 8)
		}
	}
	e.cells += len(rows)
}

func (e *boolEncoder[Row]) WritePage() error {
	bits, err := e.bits, e.announce(allPresent, e.cells)
	e.bits, e.cells = e.bits[:0], 0
	if err != nil {
		return err
	}
	return e.write(encoding.BooleanValues(bits))
}

// A valueEncoder encodes cells of any type as parquet.Values. It is the slow way, and uses only its feed's writer.
type valueEncoder[Row any] struct {
	*feed
	value func(*Row) parquet.Value
	cells []parquet.Value
}

func (e *valueEncoder[Row]) Add(rows []Row) {
	cells := extend(&e.cells, len(rows))
	for i := range rows {
		cells[i] = e.value(&rows[i])
	}
}

func (e *valueEncoder[Row]) WritePage() error {
	_, err := e.out.WriteRowValues(e.cells)
	e.cells = e.cells[:0]
	if err != nil {
		return err
	}
	return e.out.Flush()
}
