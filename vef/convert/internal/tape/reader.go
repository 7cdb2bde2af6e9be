package tape

import (
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/internal/spool"
)

type reader struct {
	tape           *Tape
	calls          spool.Cursor
	slots, fills   spool.Window
	read, count    int64
	file, position int64
	call           lower.Call
}

// Read implements lower.Source.
func (t *Tape) Read(rank int) lower.Reader {
	return &reader{tape: t, calls: t.tracks[rank].calls.Open(&t.store), count: t.tracks[rank].count}
}

func (r *reader) Place() string     { return r.tape.place(r.file, r.position) }
func (r *reader) Fraction() float64 { return float64(r.read) / float64(max(r.count, 1)) }

func (r *reader) Next() (*lower.Call, error) {
	store := &r.tape.store
	for {
		if more, err := r.calls.NextEntry(); !more {
			return nil, cmp.Or(err, store.Err(), io.EOF)
		}
		r.read++
		head := r.calls.Get()
		if head != slotHead {
			return &r.call, r.decode(&r.calls, head)
		}
		link, file, position := r.calls.Get(), r.calls.Get(), r.calls.Get()
		_, fill, err := r.slots.Read(store, spool.Link(link))
		if err != nil {
			return nil, err
		}
		if fill == 0 {
			continue
		}
		entry, _, err := r.fills.Read(store, fill)
		if err == nil {
			err = r.decode(&entry, entry.Get())
		}
		r.file, r.position = file, position
		return &r.call, err
	}
}

func (r *reader) decode(entry *spool.Cursor, head int64) error {
	var values, present [fields]int64
	mask := uint(head >> fieldsShift & (1<<fields - 1))
	entry.Fill(present[:bits.OnesCount(mask)])
	for i := 0; mask != 0; i, mask = i+1, mask&(mask-1) {
		values[bits.TrailingZeros(mask)] = present[i]
	}
	t := r.tape
	r.file, r.position = values[file], values[position]
	r.call = lower.Call{
		Kind: lower.Kind(head % (1 << fieldsShift)), Op: lower.Op(head >> opShift),
		TimePS: values[timePS], Request: values[request], Comm: t.comms.value(values[comm]),
		Peer: int(values[peer]), Tag: int(values[tag]), Bytes: values[bytes], Back: values[back], Rank: int(values[rank]), Root: int(values[root]),
		Name: t.names.value(values[name]), Aside: t.names.value(values[aside]), Skipped: t.names.value(values[skipped]),
	}
	for i, flag := range flagsOf(&r.call) {
		*flag = head>>(flagsShift+i)&1 != 0
	}
	if values[blockCount] == 0 {
		return nil
	}
	blocks := make([]byte, values[blockCount]*blockBytes)
	if err := t.store.Read(blocks, values[blocksAt]); err != nil {
		return err
	}
	r.call.Blocks = make([]int64, values[blockCount])
	_, err := binary.Decode(blocks, binary.LittleEndian, r.call.Blocks)
	return err
}
