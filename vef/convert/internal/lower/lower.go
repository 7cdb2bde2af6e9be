package lower

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/vefkit/vefkit/vef"
)

// A lowering runs the ranks side by side as on a network without delay, always
// the one that is furthest behind. So records come out in a causal order, only
// the messages in flight are held, and a wildcard takes the earliest message.
type lowering struct {
	ctx    context.Context
	source Source
	out    *vef.Writer
	ranks  []*rank
	ready  readyRanks
	turns  int64
	report Report

	nextID, nextCollective int64
	comms                  map[*Comm]*commState
	commNumbers            map[string]int // in the output, by members
	counted                bool           // the ranks' surplus is known

	unsent, unfound, nulls, resized, overtaken tally
}

// A rank is the state of one rank's program and of its records.
type rank struct {
	index  int
	reader Reader
	clock  int64 // picoseconds on the network without delay
	turn   int64 // breaks ties of the clock, so that no rank runs far ahead
	done   bool

	// What the rank is blocked on, if anything.
	awaited *receive
	meeting *meeting

	mailbox
	expansion expansion

	// The next record's dependency and time.
	dep       vef.Dep
	depID     int64
	computePS int64
}

// Lower writes the source's records to out, which has as many tasks as the
// source has ranks. progress is told the fraction done.
func Lower(ctx context.Context, source Source, out *vef.Writer, progress func(float64)) (Report, error) {
	l := &lowering{
		ctx: ctx, source: source, out: out, comms: map[*Comm]*commState{}, commNumbers: map[string]int{},
		report: Report{Collectives: map[string]int64{}, Skipped: map[string]int64{}},
	}
	for i := range source.Ranks() {
		l.ranks = append(l.ranks, &rank{index: i, reader: source.Read(i), mailbox: newMailbox()})
		l.resume(l.ranks[i])
	}
	for steps := 0; ; steps++ {
		if len(l.ready) == 0 {
			if more, err := l.unblock(); err != nil {
				return Report{}, err
			} else if !more {
				return l.finish()
			}
		}
		r := heap.Pop(&l.ready).(*rank)
		if steps%(1<<12) == 0 {
			progress(r.reader.Fraction())
		}
		if err := l.run(r); err != nil {
			return Report{}, err
		}
	}
}

func (l *lowering) resume(r *rank) {
	l.turns++
	r.turn, r.awaited, r.meeting = l.turns, nil, nil
	heap.Push(&l.ready, r)
}

// run gives a rank a turn: until it blocks, gets ahead of another, or has made
// many calls.
func (l *lowering) run(r *rank) error {
	for range 256 {
		if err := l.step(r); err != nil {
			return err
		}
		if r.done || r.awaited != nil || r.meeting != nil {
			return l.ctx.Err()
		}
		if len(l.ready) > 0 && l.ready[0].clock < r.clock {
			break
		}
	}
	l.resume(r)
	return l.ctx.Err()
}

func (l *lowering) step(r *rank) error {
	if len(r.expansion.steps) > 0 {
		return r.located(l.takeStep(r))
	}
	call, err := r.reader.Next()
	if errors.Is(err, io.EOF) {
		r.done = true
		return r.located(l.writeMarker(r))
	}
	if err != nil {
		return err
	}
	if err := l.report.count(call); err != nil || call.Skipped != "" {
		return r.located(err)
	}
	return r.located(l.apply(r, call))
}

func (report *Report) count(c *Call) error {
	switch c.Kind {
	case Send:
		report.Sends++
		report.SendBytes += c.Bytes
	case OneSided:
		report.OneSided++
		report.OneSidedBytes += c.Bytes
	case Collective:
		report.Collectives[c.Name]++
	}
	if c.Skipped != "" {
		report.Skipped[c.Skipped]++
	}
	if report.SendBytes < 0 || report.OneSidedBytes < 0 {
		return errors.New("the calls add up to more than 2^63 bytes: the trace is damaged, so copy or record it again")
	}
	return nil
}

func (r *rank) located(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.reader.Place(), err)
}

func (l *lowering) apply(r *rank, c *Call) error {
	switch c.Kind {
	case Compute:
		r.computePS = add(r.computePS, c.TimePS)
		r.clock = add(r.clock, c.TimePS)
	case Begin:
		r.clock, r.computePS = r.clock-r.computePS, 0
	case Send:
		return l.send(r, c)
	case Post:
		return l.post(r, c)
	case Wait:
		return l.wait(r, c.Request)
	case Collective:
		return l.collective(r, c)
	case Probe:
		return l.probe(r, c)
	}
	return nil
}

// add saturates, far above what the writer accepts.
func add(a, b int64) int64 { return a + min(b, 1<<62-a) }

// readyRanks is a heap of the ranks that can go on.
type readyRanks []*rank

func (h readyRanks) Len() int      { return len(h) }
func (h readyRanks) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *readyRanks) Push(r any)   { *h = append(*h, r.(*rank)) }

func (h readyRanks) Less(i, j int) bool {
	return h[i].clock < h[j].clock || h[i].clock == h[j].clock && h[i].turn < h[j].turn
}

func (h *readyRanks) Pop() any {
	r := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return r
}
