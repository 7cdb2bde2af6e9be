package lower

import "github.com/vefkit/vefkit/vef"

// events holds back a rank's last Post event. A receive that is waited for at once needs none,
// and only the next call tells whether it is.
type events struct{ unwritten *receive }

// omitPost drops the event of a receive if it is still held back.
func (e *events) omitPost(w *receive) {
	if e.unwritten == w {
		e.unwritten = nil
	}
}

// writePost writes the event that is held back, if any. It must precede whatever else the rank does.
func (l *lowering) writePost(r *rank) {
	w := r.unwritten
	if w == nil {
		return
	}
	r.unwritten = nil
	switch {
	case l.err != nil:
	case w.message == nil:
		r.hasEvents, r.eventPS, w.postIsOpen = true, r.computePS, true
		w.post, l.err = l.out.AddOpenPost(r.index, r.computePS)
	case !w.message.marker:
		l.writeEvent(r, vef.Post, w.message.id)
	}
}

// matchPost completes the event of a receive that was posted before its message was sent.
func (l *lowering) matchPost(w *receive) {
	if w.postIsOpen && !w.message.marker && l.err == nil {
		l.out.MatchPost(w.post, w.message.id)
	}
}

// writeEvent places an event at the end of the rank's computation so far.
func (l *lowering) writeEvent(r *rank, kind vef.EventKind, id int64) {
	l.writePost(r)
	r.hasEvents, r.eventPS = true, r.computePS
	if l.err == nil {
		l.err = l.out.AddEvent(r.index, vef.Event{Kind: kind, ID: id, OffsetPS: r.computePS})
	}
}
