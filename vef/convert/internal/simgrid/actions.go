package simgrid

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/rma"
	"github.com/vefkit/vefkit/vef/convert/internal/waitinfer"
)

// SimGrid's special ranks and tag. The tracer writes anyOrNoPeer for both MPI_ANY_SOURCE and MPI_PROC_NULL; anyPeer
// and noPeer occur in traces written by hand.
const (
	anyOrNoPeer, anyPeer, noPeer = -333, -555, -666
	anyTag                       = -444
)

// A rank turns one rank's actions into calls.
type rank struct {
	*trace
	arguments
	number int
	out    *callspool.Spool
	waits  *waitinfer.Waits

	running, usedDerived bool
	defaultSize          int64
	unnamed              []waitinfer.Key // in an old trace, where a wait is for the newest request

	// The trace does not tell windows apart, nor say whose lock is taken.
	window  *rma.Window
	locking bool
}

func newRank(t *trace, number int, out *callspool.Spool) *rank {
	r := &rank{trace: t, number: number, out: out, waits: waitinfer.New(out, number), defaultSize: 1}
	r.window = (&rma.Origin{Emit: r.add}).Window(t.world, number, 0)
	return r
}

func (r *rank) add(c *lower.Call) { r.out.Add(r.number, c) }

// actions holds the handler of each action, by its name in lower case.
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
	add("location comm_size comm_split comm_dup iteration_in iteration_out", loosely(func(*rank) {}))
	add("compute", func(r *rank) { r.compute(r.amount("number of flops") * r.flopPS) })
	add("sleep", func(r *rank) { r.compute(r.amount("time") * 1e12) })

	for name, mode := range map[string]vef.SendMode{
		"send": vef.Standard, "ssend": vef.Synchronous, "bsend": vef.Buffered, "rsend": vef.Ready,
	} {
		add(name, func(r *rank) { r.send(mode) })
		add("i"+name, func(r *rank) { r.send(mode | vef.Nonblocking) })
	}
	add("recv", func(r *rank) { r.receive(false) })
	add("irecv", func(r *rank) { r.receive(true) })
	add("sendrecv isendrecv", (*rank).sendReceive)
	add("start", (*rank).startPersistent)
	add("wait test", (*rank).complete)
	add("waitall", loosely((*rank).waitAll))
	add("waitany", func(r *rank) { r.waits.WaitAny(r.whole("number of requests")) })
	add("waitsome testany testsome testall", loosely(func(r *rank) { r.waits.Poll() }))
	for name := range collectives {
		add(name+" i"+name, (*rank).collective)
	}

	add("put rput accumulate raccumulate get rget get_accumulate rget_accumulate compare_and_swap", (*rank).access)
	add("win_fence", func(r *rank) { r.window.Fence() })
	add("win_lock", func(r *rank) { r.locking = true })
	add("win_unlock win_unlock_all", func(r *rank) { r.window.Unlock(lower.Any); r.locking = false })
	add("win_complete win_flush win_flush_all win_flush_local win_flush_local_all",
		func(r *rank) { r.window.Flush(lower.Any) })
	add("win_lock_all win_sync", func(*rank) {})
	add("startall win_post win_start win_wait io migrate", (*rank).skip)
	return all
}()

var actionName = regexp.MustCompile(`^[a-z]\w{0,63}$`)

// act handles a line. In a recorded trace, an unknown action is taken for a call of another SimGrid release, and
// skipped. In a trace written by hand it is an error.
func (r *rank) act(words [][]byte) error {
	name := input.Fold(words[0])
	act := actions[string(name)]
	if act == nil && r.recorded && actionName.Match(name) {
		act = (*rank).skip
	}
	if act == nil {
		return fmt.Errorf("SimGrid has no action %s: correct or remove the line", input.Quote(name))
	}
	r.arguments, r.usedDerived = arguments{action: string(name), words: words[1:]}, false
	act(r)
	if len(r.words) > 0 {
		r.failf("%s is one argument too many: remove it", input.Quote(r.words[0]))
	}
	if r.usedDerived {
		r.derived++
	}
	return r.fault
}

// skip counts an action that is not converted, whatever its arguments.
func (r *rank) skip() {
	r.add(&lower.Call{Skipped: r.action})
	r.words = nil
}

func (r *rank) initialize() {
	r.running = true
	if len(r.words) > 0 {
		r.defaultSize = typeSizes[0]
	}
}

func (r *rank) compute(ps float64) {
	if ps > 0 {
		r.add(&lower.Call{Kind: lower.Compute, TimePS: int64(min(math.Round(ps), 1<<62))})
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
	peer = r.member("target", peer)
	if peer < len(r.world.Ranks)-1 { // only a window of all ranks has the last
		r.doubtfulTargets++
	}
	if r.locking {
		r.window.Lock(peer, true)
	}
	r.window.Access(int64(peer), peer, bytes, back)
}
