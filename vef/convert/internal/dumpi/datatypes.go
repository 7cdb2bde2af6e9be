package dumpi

import (
	"math"
	"math/bits"
)

// usualSizes are those of the predefined datatypes on 64-bit machines, by id.
var usualSizes = [...]int64{0, 0, 1, 1, 1, 1, 4, 2, 2, 4, 4, 8, 8, 4, 8, 16, 8, 8, 8, 1, 0, 0, 8, 12, 12, 6, 8, 20}

// These special values stand for a datatype's size. They are errors only once data of the type is sent.
const (
	unknownSize = -1
	tooLarge    = math.MaxInt64
)

// typeSize returns a datatype's size in bytes. It prefers the size from the type's constructor to the file's table,
// which keeps only the first size of an id that the MPI library has reused.
func (r *reader) typeSize(id int) int64 {
	if size, ok := r.types[id]; ok {
		return size
	}
	table := r.file.typeSizes
	switch {
	case id < len(table) && table[id] > 0:
		return int64(table[id])
	case id < len(usualSizes):
		return usualSizes[id]
	case id < len(table):
		return 0
	}
	return unknownSize
}

// times multiplies a size by a count.
func times(size int64, count int) int64 {
	switch hi, lo := bits.Mul64(uint64(size), uint64(count)); {
	case count <= 0:
		return 0
	case size == unknownSize:
		return unknownSize
	case hi != 0 || lo >= tooLarge:
		return tooLarge
	default:
		return int64(lo)
	}
}

func plus(a, b int64) int64 {
	if a == unknownSize || b == unknownSize {
		return unknownSize
	}
	return a + min(b, tooLarge-a)
}

// bytes returns the size of count items of a datatype.
func (r *reader) bytes(count, datatype int) int64 {
	switch size := times(r.typeSize(datatype), count); {
	case count < 0:
		r.failf("the count is %d: the file is damaged, so copy or record it again", count)
	case size == unknownSize && r.file.text != nil:
		r.failf("the file gives no size for datatype %d: run dumpi2ascii with -a, or convert the binary files",
			datatype)
	case size == unknownSize:
		r.failf("the file gives no size for datatype %d: record it again with a DUMPI of version 0.6.6 or later",
			datatype)
	case size == tooLarge:
		r.failf("%d items of datatype %d are more than 2^63 bytes: the file is damaged, so copy or record it again",
			count, datatype)
	default:
		return size
	}
	return 0
}

// deriveType notes a new datatype's size, which is its data without the gaps.
func (r *reader) deriveType() {
	id := r.number("newtype")
	if r.name == "MPI_Type_create_darray" {
		delete(r.types, id) // the file's table has its size
		return
	}
	var size int64
	switch blocks := r.position("lengths", "blocklengths"); {
	case r.position("oldtypes") >= 0:
		types := r.array("oldtypes")
		for i, length := range r.arrays[blocks][:min(len(types), len(r.arrays[blocks]))] {
			size = plus(size, times(r.typeSize(int(types[i])), int(length)))
		}
	case blocks >= 0:
		for _, length := range r.arrays[blocks] {
			size = plus(size, times(r.typeSize(r.number("oldtype")), int(length)))
		}
	default:
		size = r.typeSize(r.number("oldtype"))
		for i, f := range r.fields {
			switch f.name {
			case "count", "blocklength":
				size = times(size, int(r.numbers[i]))
			case "subsizes":
				for _, n := range r.arrays[i] {
					size = times(size, int(n))
				}
			}
		}
	}
	r.types[id] = size
}
