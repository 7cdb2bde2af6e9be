package lower

// accesses holds a rank's unfinished one-sided calls, by request.
type accesses struct {
	answers map[int64][]int64 // the ids of the messages that complete them
	invoked map[int64]int64   // the id of each message that has no answer yet
}

// sendToAgent sends a message to the agent of the call's peer.
func (l *lowering) sendToAgent(r *rank, c *Call) int64 {
	return l.writeMessage(&r.strand, l.agentOf(l.ranks[c.Peer]), c.Bytes)
}

// answer makes a peer's agent send bytes to rank r once the messages in after have arrived, and returns the answer's
// id. The agent has a chain for each rank, so it serves a rank's requests in order and never waits for another
// rank's.
func (l *lowering) answer(r *rank, peer int, bytes int64, after ...int64) int64 {
	server := strand{task: l.agentOf(l.ranks[peer]), chain: int64(r.index)}
	for _, id := range after {
		l.awaitMessage(&server, id)
	}
	return l.writeMessage(&server, r.index, bytes)
}

func (l *lowering) access(r *rank, c *Call) {
	id := l.answer(r, c.Peer, c.RecvBytes, l.sendToAgent(r, c))
	if c.Blocking {
		l.awaitMessage(&r.strand, id)
	} else {
		r.answers[c.Request] = append(r.answers[c.Request], id)
	}
}

func (l *lowering) complete(r *rank, request int64) {
	for _, id := range r.answers[request] {
		l.awaitMessage(&r.strand, id)
	}
	delete(r.answers, request)
	delete(r.invoked, request)
}

func (l *lowering) invoke(r *rank, c *Call) {
	if id := l.sendToAgent(r, c); c.Request != 0 {
		r.invoked[c.Request] = id
	}
}

func (l *lowering) answerInvoked(r *rank, c *Call) {
	l.awaitMessage(&r.strand, l.answer(r, c.Peer, c.RecvBytes, r.invoked[c.Request]))
	delete(r.invoked, c.Request)
}

// A lock is an exclusive lock at the agent of its home rank. VEF cannot leave the order of its holders to the replay,
// so they get it in the order in which they ask on a network without delay.
type lock struct {
	home    int
	holder  *rank
	release *message // the last holder's unlock message, or nil
	queue   []lockRequest
}

type lockRequest struct {
	rank    *rank
	request int64 // the message's id
}

func (l *lowering) lock(r *rank, c *Call) {
	request, name := l.sendToAgent(r, c), channel{c.Comm, c.Peer, c.Tag}
	if c.Shared {
		l.awaitMessage(&r.strand, l.answer(r, c.Peer, 0, request))
		return
	}
	k := l.locks[name]
	if k == nil {
		k = &lock{home: c.Peer}
		l.locks[name] = k
	}
	if k.holder == nil {
		l.grant(k, lockRequest{r, request})
	} else {
		r.lock, k.queue = k, append(k.queue, lockRequest{r, request})
	}
}

func (l *lowering) grant(k *lock, to lockRequest) {
	after := []int64{to.request}
	k.holder = to.rank
	if k.release != nil {
		after = append(after, k.release.id)
		to.rank.waitUntil(k.release.clock)
	}
	l.awaitMessage(&to.rank.strand, l.answer(to.rank, k.home, 0, after...))
}

// admit grants a lock to the rank at a place in its queue.
func (l *lowering) admit(k *lock, place int) {
	next := k.queue[place]
	copy(k.queue[1:], k.queue[:place]) // which takes no time for the first
	k.queue = k.queue[1:]
	l.grant(k, next)
	l.resume(next.rank)
}

func (l *lowering) unlock(r *rank, c *Call) {
	id := l.sendToAgent(r, c)
	if k := l.locks[channel{c.Comm, c.Peer, c.Tag}]; k != nil && k.holder == r {
		k.holder, k.release = nil, (&message{id: id, clock: r.clock})
		if len(k.queue) > 0 {
			l.admit(k, 0)
		}
	}
}
