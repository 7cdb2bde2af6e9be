package simgrid

import (
	"fmt"
	"math"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/rma"
	"github.com/vefkit/vefkit/vef/convert/internal/tape"
	"github.com/vefkit/vefkit/vef/convert/internal/vague"
)

// SimGrid's constants. The tracer writes anyOrNoPeer for both, and people write the other two.
const (
	anyOrNoPeer, anyPeer, noPeer = -333, -555, -666
	anyTag                       = -444
)

// A rank turns one rank's actions into calls.
type rank struct {
	*trace
	arguments
	number int
	out    *tape.Tape
	waits  *vague.Waits

	running, usedDerived bool
	defaultSize          int64
	unnamed              []vague.Key // in an old trace, where a wait is for the newest request

	// The trace does not tell windows apart, nor say whose lock is taken.
	window  *rma.Window
	locking bool
}

func newRank(t *trace, number int, out *tape.Tape) *rank {
	r := &rank{trace: t, number: number, out: out, waits: vague.New(out, number), defaultSize: 1}
	r.window = (&rma.Origin{Emit: r.add}).Window(t.world, number, 0)
	return r
}

func (r *rank) add(c *lower.Call) { r.out.Add(r.number, c) }

// actions handles them by name in lower case.
var actions = func() map[string]func(*rank) {
	all := map[string]func(*rank){}
	add := func(names string, act func(*rank)) {
		for _, name := range strings.Fields(names) {
			all[name] = act
		}
	}
	loosely := func(act func(*rank)) func(*rank) { // whatever the arguments
		return func(r *rank) {
			act(r)
			r.words = nil
		}
	}
	add("init", loosely((*rank).initialize))
	add("finalize", func(r *rank) { r.running = false })
	add("location comm_size comm_split comm_dup", loosely(func(*rank) {}))
	add("compute", func(r *rank) { r.compute(r.amount("number of flops") * r.flopPS) })
	add("sleep", func(r *rank) { r.compute(r.amount("time") * 1e12) })

	add("send ssend bsend rsend", func(r *rank) { r.send(false) })
	add("isend issend ibsend irsend", func(r *rank) { r.send(true) })
	add("recv", func(r *rank) { r.receive(false) })
	add("irecv", func(r *rank) { r.receive(true) })
	add("sendrecv", (*rank).sendReceive)
	add("start", (*rank).startPersistent)
	add("wait test", (*rank).complete)
	add("waitall", loosely(func(r *rank) { r.waits.WaitAll(); r.unnamed = nil }))
	add("waitany", func(r *rank) { r.waits.WaitAny(r.whole("number of requests")) })
	add("waitsome testany testsome testall", loosely(func(r *rank) { r.waits.Poll() }))
	for name := range collectives {
		add(name+" i"+name, (*rank).collective)
	}

	add("put rput accumulate raccumulate get rget get_accumulate rget_accumulate compare_and_swap", (*rank).access)
	add("win_fence", func(r *rank) { r.window.Fence() })
	add("win_lock", func(r *rank) { r.locking = true })
	add("win_unlock win_unlock_all", func(r *rank) { r.window.Unlock(lower.Any); r.locking = false })
	add("win_complete win_flush win_flush_all win_flush_local win_flush_local_all", func(r *rank) { r.window.Flush(lower.Any) })
	add("win_lock_all win_sync", func(*rank) {})
	add("startall win_post win_start win_wait io", loosely(func(r *rank) { r.add(&lower.Call{Skipped: r.action}) }))
	return all
}()

func (r *rank) act(words [][]byte) error {
	name := input.Fold(words[0])
	act := actions[string(name)]
	if act == nil {
		return fmt.Errorf("SimGrid has no action %s: correct or remove the line", input.Quote(name))
	}
	r.arguments, r.usedDerived = arguments{action: string(name), words: words[1:]}, false
	if act(r); len(r.words) > 0 {
		r.failf("%s is one argument too many: remove it", input.Quote(r.words[0]))
	}
	if r.usedDerived {
		r.derived++
	}
	return r.fault
}

func (r *rank) initialize() {
	if r.running = true; len(r.words) > 0 {
		r.defaultSize = typeSizes[0]
	}
}

func (r *rank) compute(ps float64) {
	if ps > 0 {
		r.add(&lower.Call{Kind: lower.Compute, TimePS: int64(min(math.Round(ps), 1<<62))})
	}
}

func (r *rank) send(hasRequest bool) {
	peer, tag, bytes := r.whole("destination"), r.tag(), r.count()*r.datatype()
	if r.sendTo(peer, tag, bytes); hasRequest {
		r.waits.StartNull()
		r.noteRequest(vague.Key{Peer: r.number, Tag: sendKey})
	}
}

// sendKey is a tag that no receive has.
const sendKey = math.MinInt64

func (r *rank) noteRequest(key vague.Key) {
	if r.old {
		r.unnamed = append(r.unnamed, key)
	}
}

func (r *rank) sendTo(peer, tag int, bytes int64) {
	if tag < 0 {
		r.failf("the tag is %d, but cannot be negative: correct it", tag)
	}
	if peer != anyOrNoPeer && peer != noPeer {
		r.add(&lower.Call{Kind: lower.Send, Comm: r.world, Peer: r.member("destination", peer), Tag: r.tagOf(r.number, peer, tag), Bytes: bytes})
	}
}

func (r *rank) receive(hasRequest bool) {
	key := vague.Key{Peer: r.whole("source"), Tag: r.tag()}
	r.real("count") // the sender's decides
	r.datatype()
	switch r.usedDerived = false; {
	case key.Peer == noPeer && hasRequest:
		r.waits.StartNull()
	case key.Peer == noPeer:
	case hasRequest:
		r.waits.Start(key, r.post(key, false))
	default:
		r.waits.Now(r.post(key, !r.lossy))
	}
	if hasRequest {
		r.noteRequest(key)
	}
}

func (r *rank) post(key vague.Key, blocking bool) *lower.Call {
	c := &lower.Call{Kind: lower.Post, Comm: r.world, Peer: lower.Any, Tag: max(key.Tag, lower.Any), Blocking: blocking}
	if key.Peer != anyOrNoPeer && key.Peer != anyPeer {
		c.Peer, c.Tag = r.member("source", key.Peer), r.tagOf(key.Peer, r.number, c.Tag)
	}
	c.MaybeNull = key.Peer == anyOrNoPeer && r.action == "irecv" // a blocking one from no peer has no line
	return c
}

// sendReceive has lost its tags, so both halves get 0.
func (r *rank) sendReceive() {
	count, peer, _, source := r.count(), r.whole("destination"), r.real("count"), r.whole("source")
	r.sendTo(peer, 0, count*r.datatype())
	if r.datatype(); source != noPeer {
		r.waits.Now(r.post(vague.Key{Peer: source}, false))
	}
}

// startPersistent takes a request for the rank itself to be a receive, whose source is lost.
func (r *rank) startPersistent() {
	peer, tag, bytes := r.whole("destination"), r.whole("tag"), r.count()
	r.datatype()
	if r.usedDerived = false; peer != r.number {
		r.sendTo(peer, tag, bytes)
		r.waits.StartNull()
		return
	}
	key := vague.Key{Peer: anyPeer, Tag: tag}
	r.waits.Start(key, r.post(key, false))
}

// complete handles a wait or a test. Requests other than sends and receives have tags of their own.
func (r *rank) complete() {
	const firstOneSidedTag = -6660
	key, to := vague.Key{Tag: sendKey}, r.number
	if !r.old {
		key.Peer, to, key.Tag = r.whole("source"), r.whole("destination"), r.whole("tag")
	} else if last := len(r.unnamed) - 1; last >= 0 {
		if key = r.unnamed[last]; r.action == "wait" {
			r.unnamed = r.unnamed[:last]
		}
	}
	switch {
	case key.Tag == sendKey, to != r.number && key.Tag >= 0:
		if r.action == "wait" {
			r.waits.EndNull()
		}
		return
	case key.Tag <= firstOneSidedTag:
		r.window.Flush(lower.Any)
		return
	case key.Tag < 0 && key.Tag != anyTag:
		key = r.collectiveKey(key.Tag)
	case !r.waits.Has(key):
		key.Peer = anyPeer // a persistent receive
	}
	if r.action == "wait" {
		r.waits.Wait(key)
	} else {
		r.waits.Test(key)
	}
}

func (r *rank) access() {
	peer, _, bytes := r.whole("target"), r.real("second argument"), r.count()*r.datatype()
	if peer == anyOrNoPeer || peer == noPeer {
		return
	}
	var back int64
	if strings.Contains(r.action, "get") || r.action == "compare_and_swap" {
		back = bytes
	}
	if strings.HasSuffix(r.action, "get") {
		bytes = 0
	}
	if peer = r.member("target", peer); r.locking {
		r.window.Lock(peer, true)
	}
	r.window.Access(int64(peer), peer, bytes, back)
}
