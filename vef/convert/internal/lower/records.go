package lower

import "github.com/vefkit/vefkit/vef"

// write gives a record the rank's pending dependency and computation, and makes
// the next one follow it.
func (l *lowering) write(r *rank, rec vef.Record) error {
	rec.Task, rec.Dep, rec.DepID, rec.TimePS = r.index, r.dep, r.depID, r.computePS
	r.dep, r.depID, r.computePS = vef.AfterSend, rec.ID, 0
	if rec.Collective {
		r.dep = vef.AfterCollective
	}
	return l.out.Write(rec)
}

// writeMessage returns the new message's id.
func (l *lowering) writeMessage(r *rank, dst int, bytes int64) (int64, error) {
	l.nextID++
	return l.nextID - 1, l.write(r, vef.Record{ID: l.nextID - 1, Dst: dst, Bytes: bytes})
}

func (l *lowering) writeMarker(r *rank) error {
	_, err := l.writeMessage(r, r.index, 0)
	return err
}

// dependOn makes the rank's next record wait for a message. A record has one
// dependency and counts its time from there, so an earlier wait or computation
// goes into a marker first.
func (l *lowering) dependOn(r *rank, m *message) (err error) {
	r.clock = max(r.clock, m.clock)
	if m.known {
		return nil
	}
	m.known = true
	if r.dep == vef.AfterReceive || r.computePS > 0 {
		err = l.writeMarker(r)
	}
	r.dep, r.depID = vef.AfterReceive, m.id
	return err
}
