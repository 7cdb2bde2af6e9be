package vef

import "github.com/vefkit/vefkit/vef/internal/spool"

// A codec stores the records of one spool stream. It keeps ids as differences,
// so writer and reader each need their own, starting from the zero value.
type codec struct {
	lastID int64
}

// The first integer of an entry: the dependency in two bits, then this flag,
// then the operation.
const (
	collectiveBit = 1 << 2
	opShift       = 3
)

// put leaves out r.Task, which most streams imply.
func (c *codec) put(s *spool.Stream, r *Record) {
	if r.Collective {
		s.Put(int64(r.Dep) | collectiveBit | int64(r.Op)<<opShift)
		s.Put(int64(r.Comm))
		s.Put(r.RecvBytes)
	} else {
		s.Put(int64(r.Dep))
		s.Put(int64(r.Dst - r.Task))
	}
	s.Put(r.ID - c.lastID)
	s.Put(r.Bytes)
	s.Put(r.TimePS)
	if r.Dep != AtTime {
		s.Put(r.DepID - r.ID)
	}
	c.lastID = r.ID
}

func (c *codec) get(in *spool.Cursor, task int, r *Record) {
	head := in.Get()
	*r = Record{Task: task, Dep: Dep(head % collectiveBit), Collective: head&collectiveBit != 0, Op: Op(head >> opShift)}
	if r.Collective {
		r.Comm = int(in.Get())
		r.RecvBytes = in.Get()
	} else {
		r.Dst = task + int(in.Get())
	}
	r.ID = c.lastID + in.Get()
	r.Bytes = in.Get()
	r.TimePS = in.Get()
	if r.Dep != AtTime {
		r.DepID = r.ID + in.Get()
	}
	c.lastID = r.ID
}
