// Package packed has a FIFO that holds large, similar records in little memory. It stores only the words in which a
// record differs from the one before it, each as a variable-length difference.
package packed

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/internal/ring"
)

const (
	// maskWords bounds a record at 64 words for each, or 1,024 bytes.
	maskWords = 2
	// chunkBytes is the unit in which a queue grows and shrinks. It holds the longest encoding of a record.
	chunkBytes = 2048
)

// A Queue is a FIFO of records. The zero value is empty.
//
// Records are stored as plain words, which the garbage collector does not follow. So every pointer, string, slice, map
// and interface in a record must be nil. T must be aligned to, and a multiple of, 8 bytes.
type Queue[T any] struct {
	pushed, popped state[T]
	chunks         ring.Ring[[]byte] // no record's encoding is split between two
	spare          []byte            // an empty chunk, so that a queue of steady length allocates nothing
	read           int               // the bytes of the oldest chunk that have been popped
	length         int
}

// A state is what one end of a queue knows: the last record that passed it, and the words that have ever changed.
type state[T any] struct {
	record T
	varies [maskWords]uint64
}

func wordsOf[T any](record *T) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(record)), unsafe.Sizeof(*record)/8)
}

// Len returns the number of records.
func (q *Queue[T]) Len() int { return q.length }

// Push adds a copy of a record. Its encoding lists the words that now change for the first time, and then has a
// difference for each word that has ever changed. That list is nearly always empty.
func (q *Queue[T]) Push(record *T) {
	words, last := wordsOf(record), wordsOf(&q.pushed.record)
	var changed [maskWords]uint64
	for i, word := range words {
		if word != last[i] {
			changed[i/64] |= 1 << (i % 64)
		}
	}
	var room [maskWords * 65 * binary.MaxVarintLen64]byte
	code := room[:0]
	for group := range changed {
		code = binary.AppendUvarint(code, changed[group]&^q.pushed.varies[group])
		q.pushed.varies[group] |= changed[group]
		for rest := q.pushed.varies[group]; rest != 0; rest &= rest - 1 {
			i := 64*group + bits.TrailingZeros64(rest)
			code, last[i] = binary.AppendVarint(code, int64(words[i]-last[i])), words[i]
		}
	}
	if q.chunks.Len() == 0 || len(*q.newest())+len(code) > chunkBytes {
		if q.spare == nil {
			q.spare = make([]byte, 0, chunkBytes)
		}
		q.chunks.Push(q.spare)
		q.spare = nil
	}
	*q.newest() = append(*q.newest(), code...)
	q.length++
}

func (q *Queue[T]) newest() *[]byte { return q.chunks.At(q.chunks.Len() - 1) }

// Pop removes the oldest record and returns it. The result is valid until the next Pop, and must not be changed. The
// queue must not be empty.
func (q *Queue[T]) Pop() *T {
	chunk, words := *q.chunks.At(0), wordsOf(&q.popped.record)
	for group := range q.popped.varies {
		added, size := binary.Uvarint(chunk[q.read:])
		q.read += size
		q.popped.varies[group] |= added
		for rest := q.popped.varies[group]; rest != 0; rest &= rest - 1 {
			difference, size := binary.Varint(chunk[q.read:])
			q.read += size
			words[64*group+bits.TrailingZeros64(rest)] += uint64(difference)
		}
	}
	if q.read == len(chunk) {
		q.chunks.Pop()
		q.spare, q.read = chunk[:0], 0
	}
	q.length--
	if q.length == 0 { // the next records may vary in other words
		q.pushed.varies, q.popped.varies = [maskWords]uint64{}, [maskWords]uint64{}
	}
	return &q.popped.record
}
