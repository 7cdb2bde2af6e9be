package callspool

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/internal/spool"
)

type reader struct {
	owner          *Spool // the spool, or its fork, that has written the track
	track          *track
	calls          spool.Cursor
	slots          spool.Window
	read           int64 // entries
	file, position int64

	call    lower.Call
	waiting bool // that call follows the computation just returned
}

// Read implements lower.Source.
func (s *Spool) Read(rank int) lower.Reader {
	track := &s.tracks[rank]
	owner := cmp.Or(track.owner, s)
	return &reader{owner: owner, track: track, calls: track.calls.Open(&owner.store)}
}

func (r *reader) Place() string     { return fmt.Sprint(r.owner.names.value(r.file), r.position) }
func (r *reader) Fraction() float64 { return float64(r.read) / float64(r.track.count+1) }

func (r *reader) Next() (*lower.Call, error) {
	if r.waiting {
		r.waiting = false
		return &r.call, nil
	}
	computePS, err := r.nextEntry()
	if computePS == 0 {
		return &r.call, err
	}
	r.waiting, r.owner.compute.Kind, r.owner.compute.TimePS = true, lower.Compute, computePS
	return &r.owner.compute, err
}

// nextEntry sets r.call, and returns the computation before it.
func (r *reader) nextEntry() (computePS int64, err error) {
	store := &r.owner.store
	more, err := r.calls.NextEntry()
	r.read++
	if !more {
		r.call = (lower.Call{})
		if err == nil && r.read == r.track.count+1 {
			return r.track.computePS, nil
		}
		return 0, cmp.Or(err, store.Err(), io.EOF)
	}
	if head := r.calls.Get(); head != slotHead {
		return r.decode(&r.calls, head)
	}
	var slot [4]int64
	r.calls.Fill(slot[:])
	_, fill, err := r.slots.Read(store, spool.Link(slot[3]))
	r.call = (lower.Call{})
	if err == nil && fill != 0 {
		var entry spool.Cursor
		entry, _, err = r.slots.Read(store, fill)
		if err == nil {
			_, err = r.decode(&entry, entry.Get())
		}
	}
	r.file, r.position = r.file+slot[file], r.position+slot[position]
	return slot[beforePS], err
}

func (r *reader) decode(entry *spool.Cursor, head int64) (computePS int64, err error) {
	var values [fields]int64
	s, mask := r.owner, uint(head>>fieldsShift&(1<<fields-1))
	present := s.fields[:bits.OnesCount(mask)]
	entry.Fill(present)
	for _, value := range present {
		values[bits.TrailingZeros(mask)], mask = value, mask&(mask-1)
	}
	c := &r.call
	r.file, r.position = r.file+values[file], r.position+values[position]
	c.Kind, c.Op = lower.Kind(head&(1<<fieldsShift-1)), lower.Op(head>>opShift)
	c.Mode = vef.SendMode(head >> modeShift & (1<<(opShift-modeShift) - 1))
	c.TimePS, c.Request, c.Bytes, c.RecvBytes = values[timePS], values[request], values[bytes], values[back]
	c.Comm, c.Peer, c.Tag = s.comms.value(values[comm]), int(values[peer]), int(values[tag])
	c.Rank, c.Root = int(values[rank]), int(values[root])
	c.Name, c.Aside = s.names.value(values[name]), s.names.value(values[aside])
	c.Skipped = s.names.value(values[skipped])
	for i, flag := range flagsOf(c) {
		*flag = head>>(flagsShift+i)&1 != 0
	}
	c.Cancelled, c.Blocks = r.track.cancelled != nil && r.track.cancelled[r.read], nil
	if values[blockCount] > 0 {
		blocks := make([]byte, values[blockCount]*sizeBytes)
		c.Blocks = make([]int64, values[blockCount])
		err = s.store.Read(blocks, values[blocksAt])
		if err == nil {
			_, err = binary.Decode(blocks, binary.LittleEndian, c.Blocks)
		}
	}
	return values[beforePS], err
}
