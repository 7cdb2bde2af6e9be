package vef

import "github.com/vefkit/vefkit/vef/internal/spool"

// A codec encodes or decodes the records of one spool stream. It stores each id as the difference from the previous
// id, so the stream's writer and each reader need their own codec, starting from the zero value.
type codec struct {
	lastID int64
}

// The first integer of an entry: the dependency in two bits, then this flag,
// then the operation.
const (
	collectiveBit = 1 << 2
	opShift       = 3
)

// put appends r to the stream's current entry. It leaves out r.Task, which most streams imply.
func (c *codec) put(s *spool.Stream, r *Record) {
	head, peer, named := int64(r.Dep), int64(r.Dst-r.Task), int64(0)
	if r.Collective {
		head, peer = head|collectiveBit|int64(r.Op)<<opShift, int64(r.Comm)
	}
	if r.Dep != AtTime {
		named = r.DepID - r.ID
	}
	s.Put(head, peer, r.ID-c.lastID, r.Bytes, r.TimePS, named)
	if r.Collective {
		s.Put(r.RecvBytes)
	}
	c.lastID = r.ID
}

// get overwrites r with the next record that put has stored, which belongs to the given task.
func (c *codec) get(in *spool.Cursor, task int, r *Record) {
	var v [6]int64
	in.Fill(v[:])
	head, peer := v[0], int(v[1])
	c.lastID += v[2]
	*r = Record{}
	r.Task, r.Dep, r.ID, r.Bytes, r.TimePS = task, Dep(head&(collectiveBit-1)), c.lastID, v[3], v[4]
	if head&collectiveBit != 0 {
		r.Collective, r.Op, r.Comm, r.RecvBytes = true, Op(head>>opShift), peer, in.Get()
	} else {
		r.Dst = task + peer
	}
	if r.Dep != AtTime {
		r.DepID = r.ID + v[5]
	}
}
