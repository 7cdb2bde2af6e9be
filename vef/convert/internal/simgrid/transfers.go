package simgrid

import (
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/waitinfer"
)

// exchangePeer is the peer in the keys of both halves of an isendRecv. The wait for
// such a request names neither of its true peers.
const exchangePeer = -1

func (r *rank) send(mode vef.SendMode) {
	peer, tag, bytes := r.whole("destination"), r.tag(), r.count()*r.datatype()
	c, ok := r.message(peer, tag, bytes)
	c.Mode = mode
	switch {
	case mode.Blocks() && ok:
		r.add(&c)
	case mode.Blocks():
	case ok:
		key := waitinfer.Key{Peer: peer, Tag: tag, Send: true}
		r.waits.StartSend(key, &c)
		r.noteRequest(key)
	default:
		r.startNull()
	}
}

// message returns a standard send, unless it is to no peer.
func (r *rank) message(peer, tag int, bytes int64) (c lower.Call, ok bool) {
	if tag < 0 {
		r.failf("the tag is %d, but cannot be negative: correct it", tag)
	}
	if peer == anyOrNoPeer || peer == noPeer {
		return c, false
	}
	tag, peer = r.tagOf(r.number, peer, tag), r.member("destination", peer)
	return lower.Call{Kind: lower.Send, Comm: r.world, Peer: peer, Tag: tag, Bytes: bytes}, true
}

func (r *rank) startNull() {
	r.waits.StartNull()
	r.noteRequest(waitinfer.Key{Peer: noPeer})
}

func (r *rank) noteRequest(key waitinfer.Key) {
	if r.old {
		r.unnamed = append(r.unnamed, key)
	}
}

func (r *rank) receive(hasRequest bool) {
	key := waitinfer.Key{Peer: r.whole("source"), Tag: r.tag()}
	r.real("count") // the sender's decides
	r.datatype()
	r.usedDerived = false
	switch {
	case key.Peer == noPeer && hasRequest:
		r.startNull()
	case key.Peer == noPeer:
	case hasRequest:
		r.waits.Start(key, r.post(key, false))
		r.noteRequest(key)
	default:
		r.waits.AddBlockingReceive(r.post(key, !r.lossy))
	}
}

func (r *rank) post(key waitinfer.Key, blocking bool) *lower.Call {
	c := &lower.Call{Kind: lower.Post, Comm: r.world, Peer: lower.Any, Tag: max(key.Tag, lower.Any), Blocking: blocking}
	if key.Peer != anyOrNoPeer && key.Peer != anyPeer {
		c.Peer, c.Tag = r.member("source", key.Peer), r.tagOf(key.Peer, r.number, c.Tag)
	}
	c.MaybeNull = key.Peer == anyOrNoPeer && r.action == "irecv" // a blocking one from no peer has no line
	return c
}

// sendReceive handles sendRecv and isendRecv. They have lost their tags, so both halves get 0.
func (r *rank) sendReceive() {
	count, peer, _, source := r.count(), r.whole("destination"), r.real("count"), r.whole("source")
	send, sends := r.message(peer, 0, count*r.datatype())
	r.datatype()
	var receive *lower.Call
	if source != noPeer {
		receive = r.post(waitinfer.Key{Peer: source}, false)
	}
	switch {
	case r.action == "isendrecv":
		if receive != nil {
			r.waits.Start(waitinfer.Key{Peer: exchangePeer}, receive)
		}
		if sends {
			r.waits.StartSendWithReceive(waitinfer.Key{Peer: exchangePeer}, &send)
		}
	case receive != nil && sends:
		r.waits.AddBlockingReceive(receive, &send)
	case receive != nil:
		r.waits.AddBlockingReceive(receive)
	case sends:
		r.add(&send)
	}
}

// startPersistent handles the start of a persistent request. The line names a destination only: if that is the rank
// itself, the request is taken for a receive from any source. A send's mode is not recorded.
func (r *rank) startPersistent() {
	peer, tag, bytes := r.whole("destination"), r.whole("tag"), r.count()
	r.datatype()
	r.usedDerived = false
	if peer == r.number {
		key := waitinfer.Key{Peer: anyPeer, Tag: tag}
		r.waits.Start(key, r.post(key, false))
	} else if c, ok := r.message(peer, tag, bytes); ok {
		r.waits.StartSend(waitinfer.Key{Peer: peer, Tag: tag}, &c)
	} else {
		r.waits.StartNull()
	}
}

// complete handles a wait or a test.
func (r *rank) complete() {
	const firstOneSidedTag = -6660
	key := r.completedKey()
	finish := r.waits.Test
	if r.action == "wait" {
		finish = r.waits.Wait
	}
	switch {
	case key.Tag <= firstOneSidedTag:
		r.window.Flush(lower.Any)
	case key.Tag < 0 && key.Tag != anyTag:
		finish(r.collectiveKey(key.Tag))
	case key.Peer == noPeer:
		if r.action == "wait" {
			r.waits.EndNull()
		}
	case key.Peer == exchangePeer:
		finish(waitinfer.Key{Peer: exchangePeer})
		finish(waitinfer.Key{Peer: exchangePeer, Send: true})
	default:
		finish(key)
	}
}

// waitAll handles a waitall line, which may give the number of its requests.
func (r *rank) waitAll() {
	listed := 0
	if len(r.words) > 0 {
		listed = r.whole("number of requests")
	}
	r.waits.WaitAll(listed)
	r.unnamed = nil
}

// completedKey reads which request a wait or a test is for. Its peer is noPeer if that holds up nobody.
// Requests other than sends and receives have negative tags of their own.
func (r *rank) completedKey() waitinfer.Key {
	if r.old {
		last := len(r.unnamed) - 1
		if last < 0 {
			return waitinfer.Key{Peer: noPeer}
		}
		key := r.unnamed[last]
		if r.action == "wait" {
			r.unnamed = r.unnamed[:last]
		}
		return key
	}
	from, to, tag := r.whole("source"), r.whole("destination"), r.whole("tag")
	receive, persistent := waitinfer.Key{Peer: from, Tag: tag}, waitinfer.Key{Peer: anyPeer, Tag: tag}
	send, receives := waitinfer.Key{Peer: to, Tag: tag, Send: true}, to == r.number || tag == anyTag
	switch {
	case receives && r.waits.Has(receive):
		return receive
	case from == r.number && r.waits.Has(send):
		return send
	case receives && from != noPeer && r.waits.Has(persistent):
		return persistent
	case r.waits.Has(waitinfer.Key{Peer: exchangePeer}), r.waits.Has(waitinfer.Key{Peer: exchangePeer, Send: true}):
		return waitinfer.Key{Peer: exchangePeer, Tag: tag}
	}
	return waitinfer.Key{Peer: noPeer, Tag: tag}
}
