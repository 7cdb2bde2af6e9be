package lower

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/clockheap"
)

// A lowering is the state of one conversion. It simulates the ranks on a network without delay, always stepping the
// rank whose clock is earliest. So records come out in a causal order, only the messages in flight are held in
// memory, and a wildcard takes the earliest message.
type lowering struct {
	ctx     context.Context
	source  Source
	out     *vef.Writer
	err     error   // the first error from out
	isMPI   bool    // messages between ranks have modes and events
	ranks   []*rank // in order, except that a graph has only those that it uses
	running *rank   // the rank being stepped, which is not in ready
	ready   clockheap.Heap[*rank]
	races   Races
	turns   int64
	report  Report

	nextID, nextCollective int64
	openCollectives        map[*openCollective]bool // that some member has yet to enter
	commNumbers            map[string]int           // in the output, by members
	locks                  map[channel]*lock
	counted                bool // countSurplus has run
	stalls

	// These count the repairs that finish turns into warnings.
	unsent, unfound, nulls, resized, overtaken, postponed, forced, unbalanced tally
}

// A rank is the state of one rank's program and of its records.
type rank struct {
	strand
	index    int
	reader   Reader
	clock    int64 // picoseconds on the network without delay, or steps
	waitedPS int64 // in its last call
	done     bool

	allComputePS int64 // in its records so far, and in the next

	// What the rank is blocked on, if anything.
	awaited   *receive
	anyWillDo bool // in a WaitAny: any loose request may complete in place of awaited
	part      *part
	lock      *lock

	queuedFor uint8          // has a bit for each of the [stalls.candidates] that it is among
	watchers  map[*rank]bool // have been found stalled on a receive from this rank

	mailbox
	waits
	events
	accesses
	visits

	agent      int // 0 until it has one
	chains     int64
	idleChains []strand // whose last record the rank has waited for
}

func newLowering(ctx context.Context, source Source, library vef.Library, out *vef.Writer) *lowering {
	return &lowering{
		ctx: ctx, source: source, out: out, isMPI: library == vef.MPI, report: NewReport(), races: source.Races(),
		openCollectives: map[*openCollective]bool{}, commNumbers: map[string]int{}, locks: map[channel]*lock{},
	}
}

func (l *lowering) addRank(index int) *rank {
	r := &rank{
		strand: strand{task: index}, index: index, reader: l.source.Read(index), mailbox: newMailbox(),
		waits:    waits{requests: map[int64]*receive{}, sends: map[int64]int64{}},
		accesses: accesses{map[int64][]int64{}, map[int64]int64{}},
	}
	l.ranks = append(l.ranks, r)
	return r
}

// Lower writes the source's records to out, which must have as many tasks as the source has ranks. library must be
// what out.SetLibrary was given. progress is called now and then with the fraction done.
func Lower(
	ctx context.Context, source Source, library vef.Library, out *vef.Writer, progress func(float64),
) (Report, error) {
	l := newLowering(ctx, source, library, out)
	for i := range source.Ranks() {
		l.resume(l.addRank(i))
	}
	for steps := 0; ; steps++ {
		if len(l.ready) == 0 {
			if more, err := l.unblock(); err != nil {
				return Report{}, err
			} else if !more {
				return l.finish()
			}
		}
		r := l.ready.Pop()
		if steps%(1<<12) == 0 {
			progress(r.reader.Fraction())
		}
		if err := l.run(r); err != nil {
			return Report{}, err
		}
	}
}

// resume unblocks a rank and, unless it is running, makes it ready.
func (l *lowering) resume(r *rank) {
	r.awaited, r.anyWillDo, r.part, r.lock = nil, false, nil, nil
	if r != l.running {
		l.turns++ // breaks ties of the clock, so that no rank runs far ahead
		l.ready.Push(r.clock, l.turns, r)
	}
}

// run steps a rank until it blocks or has made 256 calls. If the program has races, it also stops once the rank's
// clock passes that of another ready rank.
func (l *lowering) run(r *rank) error {
	l.running = r
	for range 256 {
		if err := l.step(r); err != nil {
			return err
		}
		if r.done || r.awaited != nil || r.part != nil || r.lock != nil {
			l.running = nil
			l.noteStopped(r)
			return l.ctx.Err()
		}
		if l.races != NoRaces && len(l.ready) > 0 && l.ready[0].Clock < r.clock {
			break
		}
	}
	l.running = nil
	l.resume(r)
	return l.ctx.Err()
}

func (l *lowering) step(r *rank) error {
	if len(r.due) > 0 {
		l.waitFor(r, r.due[0])
		r.due = r.due[1:]
		return r.located(l.err)
	}
	if r.sendsDue {
		l.waitSends(r)
	}
	call, err := l.nextCall(r)
	if err != nil {
		r.done = errors.Is(err, io.EOF)
		if !r.done {
			return err
		}
		l.writePost(r)
		l.writeMarker(&r.strand)
		return r.located(l.err)
	}
	err = l.report.count(call)
	if err == nil && call.Skipped == "" {
		err = l.apply(r, call)
	}
	if err == nil {
		err = l.err
	}
	return r.located(err)
}

// located prefixes an error with the place of the rank's latest call.
func (r *rank) located(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.reader.Place(), err)
}

func (l *lowering) apply(r *rank, c *Call) error {
	waited := r.waitedPS
	r.waitedPS = 0
	if c.Kind != Wait && c.Kind != WaitAll && c.Kind != WaitAny {
		l.writePost(r)
	}
	switch c.Kind {
	case Compute:
		l.compute(r, c.TimePS)
	case Elapsed:
		l.compute(r, max(c.TimePS-waited, 0))
	case Begin:
		l.compute(r, r.eventPS-r.computePS)
	case Send:
		l.send(r, c)
	case Post:
		return l.post(r, c)
	case Probe:
		l.probe(r, c)
	case Collective:
		return l.collective(r, c)
	case Wait:
		l.wait(r, c)
	case WaitAll:
		if l.races == ByStep {
			r.clock = add(r.clock, phaseSteps)
		}
		r.due, r.sendsDue = r.loose.takeAll(), true
	case WaitSends:
		l.waitSends(r)
	case Free:
		delete(r.sends, c.Request)
	case WaitAny:
		l.waitAny(r)
	case Access:
		l.access(r, c)
	case Complete:
		l.complete(r, c.Request)
	case Invoke:
		l.invoke(r, c)
	case Answer:
		l.answerInvoked(r, c)
	case Lock:
		l.lock(r, c)
	case Unlock:
		l.unlock(r, c)
	}
	return nil
}

func (l *lowering) compute(r *rank, ps int64) {
	r.allComputePS = add(r.allComputePS, ps)
	r.computePS = add(r.computePS, ps)
	if l.races != ByStep {
		r.clock = add(r.clock, ps)
	}
}

// add returns a+b, saturating at 2^62, which is far above what the writer accepts.
func add(a, b int64) int64 { return a + min(b, 1<<62-a) }
