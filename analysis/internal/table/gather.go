package table

import "unsafe"

// gatherer returns a function that copies one integer field of rows to cells, of which there are as many.
//
// Calling field for every cell would take several times as long as the copying. So if it points into a zero Row, the
// field is taken to be at that offset in every row.
func gatherer[Row any, T integer](field func(*Row) *T) func(rows []Row, cells []int64) {
	zero := new(Row)
	offset := uintptr(unsafe.Pointer(field(zero))) - uintptr(unsafe.Pointer(zero))
	if offset >= unsafe.Sizeof(*zero) {
		return computer(func(row *Row) int64 { return int64(*field(row)) })
	}
	return func(rows []Row, cells []int64) { gatherAt[Row, T](rows, offset, cells) }
}

func gatherAt[Row any, T integer](rows []Row, offset uintptr, cells []int64) {
	cells = cells[:len(rows)]
	for i := range rows {
		cells[i] = int64(*(*T)(unsafe.Add(unsafe.Pointer(&rows[i]), offset)))
	}
}

// computer returns a function that sets each cell to the value of its row.
func computer[Row any](value func(*Row) int64) func(rows []Row, cells []int64) {
	return func(rows []Row, cells []int64) {
		for i := range rows {
			cells[i] = value(&rows[i])
		}
	}
}
