package vef

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
)

// AddBlocks marks collective G<id> as a [ReduceScatter] or an [Alltoallv], and gives its sizes in bytes. The caller
// writes the collective's records as an [Alltoall], with Bytes set to the rank's total for the other ranks and
// RecvBytes to 1.
//
// For a ReduceScatter, call AddBlocks once: blocks[i] is the size of rank i's result. For an Alltoallv, call it once
// for each sending rank, in rank order and with no other call of AddBlocks in between: blocks[i] is what the sender
// has for rank i, and the sender's entry for itself is ignored.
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
