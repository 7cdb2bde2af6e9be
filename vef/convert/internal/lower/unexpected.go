package lower

import "container/list"

// unexpectedMessages holds the messages to a rank that no receive has taken yet.
type unexpectedMessages struct {
	unexpected map[channel][]*message
	arrivals   list.List // the same messages, oldest first
	arrived    int64     // counts those that it has ever held
	// heads indexes the first message of each channel by its arrival. The filter is that the channel has a surplus.
	heads indexes[*message]
}

// keep adds an unexpected message.
func (b *mailbox) keep(m *message) {
	b.arrived++
	m.arrival, m.arrivalOrder = b.arrivals.PushBack(m), b.arrived
	queue := append(b.unexpected[m.channel], m)
	b.unexpected[m.channel] = queue
	if len(queue) == 1 {
		b.indexHead(m.channel)
	}
}

// take removes the first unexpected message of a channel, which must have one.
func (b *mailbox) take(c channel) *message {
	queue := b.unexpected[c]
	if len(queue) == 1 {
		delete(b.unexpected, c)
	} else {
		b.unexpected[c] = queue[1:]
	}
	m := queue[0]
	b.arrivals.Remove(m.arrival)
	m.arrival = nil
	b.indexHead(c)
	return m
}

// indexHead must be called when a channel has a new first message, or has gained a surplus.
func (b *mailbox) indexHead(c channel) {
	if len(b.heads) == 0 || len(b.unexpected[c]) == 0 {
		return
	}
	b.heads.dropStale(b.arrivals.Len())
	for _, x := range b.heads {
		b.fileHead(x, b.unexpected[c][0])
	}
}

func (b *mailbox) fileHead(x *index[*message], m *message) {
	if !x.filtered || b.surplus[m.channel] > 0 {
		x.add(m.channel, m.arrivalOrder, m)
	}
}

// fewMessages is how many unexpected messages are quicker to search than to index.
const fewMessages = 8

// oldest returns the first unexpected message that a wild pattern covers, or nil. If spare is set, its channel must
// have a surplus.
func (b *mailbox) oldest(pattern channel, spare bool) *message {
	isOffered := func(m *message) bool { return m.arrival != nil && (!spare || b.surplus[m.channel] > 0) }
	if b.arrivals.Len() <= fewMessages {
		for e := b.arrivals.Front(); e != nil; e = e.Next() {
			if m := e.Value.(*message); pattern.covers(m.channel) && isOffered(m) {
				return m
			}
		}
		return nil
	}
	heads := b.heads.of(pattern.shape(), spare, func(x *index[*message]) {
		for e := b.arrivals.Front(); e != nil; e = e.Next() {
			if m := e.Value.(*message); m == b.unexpected[m.channel][0] {
				b.fileHead(x, m)
			}
		}
	})
	m, _ := heads.first(pattern, isOffered, func(*message) bool { return true })
	return m
}

// oldestSpare returns the message that a wildcard should take, or nil.
func (b *mailbox) oldestSpare(pattern channel) *message { return b.oldest(pattern, true) }
