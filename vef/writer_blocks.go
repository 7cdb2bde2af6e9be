package vef

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
)

// AddBlocks says what collective G<id> really is, whose lines are those of an alltoall with each
// rank's total for the others. For a [ReduceScatter], blocks holds what each rank is left with. For an
// [Alltoallv] it holds what one rank sends to each, and the calls for all ranks must come in a row and in
// order. What a rank has for itself there is ignored.
func (w *Writer) AddBlocks(op Op, id int64, blocks []int64) error {
	switch {
	case op != ReduceScatter && op != Alltoallv:
		return fmt.Errorf("a %v has no blocks of its own", op)
	case id < 0 || id > maxID || len(blocks) == 0 || slices.Min(blocks) < 0 || slices.Max(blocks) > maxBytes:
		return fmt.Errorf("collective G%d must have a block for each rank, of 0 to %d bytes", id, int64(maxBytes))
	}
	w.blocks.Put(int64(op), id)
	for len(blocks) > 0 {
		run := 1
		for run < len(blocks) && blocks[run] == blocks[0] {
			run++
		}
		w.blocks.Put(int64(run), blocks[0])
		blocks = blocks[run:]
	}
	w.blocks.Put(0)
	w.blocks.EndEntry(&w.store, writerBlockBytes)
	w.hasBlocks = true
	return w.store.Err()
}

func (w *Writer) encodeBlocks(ctx context.Context, text *bufio.Writer) error {
	rows := w.blocks.Open(&w.store)
	more, err := rows.NextEntry()
	for ; more && ctx.Err() == nil; more, err = rows.NextEntry() {
		line := append(append(text.AvailableBuffer(), annotationMark+" "...), Op(rows.Get()).String()...)
		line = appendField(append(line, " G"...), rows.Get())
		for run := rows.Get(); run > 0; run = rows.Get() {
			line = appendRepeat(appendField(line, rows.Get()), run)
		}
		line[len(line)-1] = '\n'
		_, _ = text.Write(line)
	}
	return errors.Join(err, ctx.Err())
}
