package vef

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Call is one collective as a whole, seen from one of its tasks.
type Call struct {
	// Tasks is the communicator, in rank order. The caller must not change it.
	Tasks []int
	Rank  int // the index in Tasks of the task whose step this is
	// Root is the root's index in Tasks. It is 0 for an operation without a root, and for an operation that moves no
	// bytes, because the format shows the root only by its sizes.
	Root int
	// Bytes is the largest share of any rank. A rank's share is the whole
	// vector in a broadcast, reduce or allreduce; its own block in a gather, scatter, allgather
	// or reduce-scatter; and all that it sends to others in an alltoall or alltoallv.
	Bytes int64
	// Shares holds each rank's share, or is nil if they all equal Bytes. The caller
	// must not change it.
	Shares []int64
	// Sends and Receives are the blocks that the task exchanges with the other ranks in an
	// alltoallv, in the order of those ranks and without the empty ones.
	Sends, Receives []Block
}

// A Block is the data that a rank sends to one peer, or receives from one peer, in an alltoallv.
type Block struct {
	Peer  int // an index in Call.Tasks
	Bytes int64
}

// The facts of a collective are what no single line of it tells: the root, the largest share, whether the shares
// differ (0 or 1), and if so each rank's share. Each is a word in the store. They are known only after the
// collective's last line, so its first line reserves room for them, at an offset that the code calls factsAt.
const (
	wordBytes  = 8
	factsBytes = 3 * wordBytes
)

// hasFacts reports whether the operation needs facts in the store. For an allreduce or a barrier, a task's own line
// tells everything.
func (o Op) hasFacts() bool { return o != Allreduce && o != Barrier }

// sharesMayDiffer reports whether ranks may have different shares, as in MPI_Gatherv and the other v-variants.
func (o Op) sharesMayDiffer() bool {
	return o == Gather || o == Scatter || o == Allgather || o == Alltoall
}

// An openCollective is a collective whose lines have not all been read.
type openCollective struct {
	first   Record // the first line that was read
	factsAt int64
	root    int          // -1 while unknown
	parts   map[int]part // by rank
	line    int64        // of first
}

// A part is one rank's line of a collective: its line number, and the rank's share in bytes.
type part struct{ line, share int64 }

// share returns the task's share, as [Call.Bytes] defines it, and whether the line's sizes show the task to be the
// root. ranks is the size of the communicator.
func (r *Record) share(ranks int) (bytes int64, root bool) {
	switch r.Op {
	case Broadcast:
		return max(r.Bytes, r.RecvBytes), r.Bytes > 0
	case Reduce:
		return max(r.Bytes, r.RecvBytes), r.RecvBytes > 0
	case Gather:
		return r.Bytes, r.RecvBytes > 0
	case Scatter:
		return r.RecvBytes, r.Bytes > 0
	case Alltoall:
		if r.RecvBytes == 0 {
			return min(r.Bytes, maxBytes/int64(max(ranks-1, 1))+1) * int64(ranks-1), false
		}
	}
	return r.Bytes, false
}

// join adds a task's line to its collective and returns where the facts will be.
func (l *loader) join(r *Record, line int64) (factsAt int64, err error) {
	tasks, ok := l.header.Communicators[r.Comm]
	if !ok {
		return 0, l.errorf(line, "communicator C%d is not defined: list it after the header", r.Comm)
	}
	rank, ok := l.rank(member{r.Comm, r.Task}, tasks)
	if !ok {
		return 0, l.errorf(line, "task %d is not in communicator C%d: correct one or the other", r.Task, r.Comm)
	}
	c := l.open[r.ID]
	if c == nil {
		if l.closed.Has(r.ID) {
			return 0, l.errorf(line, "G%d already has a line for each of its tasks: "+
				"give each collective its own number", r.ID)
		}
		c = l.openCollective(r, line, len(tasks))
	}
	share, isRoot := r.share(len(tasks))
	if fault := c.conflict(r, rank, share, isRoot, len(tasks)); fault != "" {
		return 0, l.errorf(line, "G%d: %s", r.ID, fault)
	}
	c.parts[rank] = part{line, share}
	if isRoot {
		c.root = rank
	}
	if len(c.parts) == len(tasks) {
		err = l.closeCollective(c)
	}
	return c.factsAt, err
}

func (l *loader) openCollective(r *Record, line int64, ranks int) *openCollective {
	c := &openCollective{first: *r, line: line, root: -1, parts: map[int]part{}}
	if r.Op.sharesMayDiffer() {
		c.factsAt = l.store.Append(make([]byte, factsBytes+ranks*wordBytes))
	} else if r.Op.hasFacts() {
		c.factsAt = l.store.Append(make([]byte, factsBytes))
	}
	l.open[r.ID] = c
	return c
}

// conflict returns why r cannot be a line of c, or "" if it can.
func (c *openCollective) conflict(r *Record, rank int, share int64, isRoot bool, ranks int) string {
	earlier, again := c.parts[rank]
	firstShare, _ := c.first.share(ranks)
	switch {
	case r.Op != c.first.Op || r.Comm != c.first.Comm:
		return fmt.Sprintf("this is %s on C%d, but line %d has %s on C%d: make them agree",
			r.Op, r.Comm, c.line, c.first.Op, c.first.Comm)
	case again:
		return fmt.Sprintf("task %d already has line %d: give each collective its own number", r.Task, earlier.line)
	case isRoot && c.root >= 0:
		return fmt.Sprintf("the sizes make both this task and that of line %d the root of the %s: correct them",
			c.parts[c.root].line, r.Op)
	case r.Op == Barrier && r.Bytes+r.RecvBytes > 0:
		return "a barrier carries no bytes: set both sizes to 0"
	case r.Op == Allreduce && r.Bytes != r.RecvBytes:
		return fmt.Sprintf("an allreduce sends and receives the same size, not %d and %d: make them agree",
			r.Bytes, r.RecvBytes)
	case r.Op == Alltoall && r.RecvBytes > 1:
		return fmt.Sprintf("an alltoall's receive size is 0 (the send size is for each peer) or 1 (it is the total), "+
			"not %d", r.RecvBytes)
	case !r.Op.sharesMayDiffer() && share != firstShare:
		return fmt.Sprintf("this %s has %d bytes, but %d on line %d: make them agree", r.Op, share, firstShare, c.line)
	}
	return ""
}

// closeCollective checks a collective after its last line, and writes its facts to the store.
func (l *loader) closeCollective(c *openCollective) error {
	op := c.first.Op
	delete(l.open, c.first.ID)
	l.closed.Add(c.first.ID)
	l.closedN++
	var largest, sum, uneven int64
	for _, p := range c.parts {
		largest, sum = max(largest, p.share), min(sum+p.share, maxBytes+1)
		if p.share != c.parts[0].share {
			uneven = 1
		}
	}
	switch {
	case op.HasRoot() && c.root < 0 && largest > 0:
		return l.errorf(c.line, "G%d: no task's sizes make it the root of the %s: give the root its sizes",
			c.first.ID, op)
	case sum == 0 && (c.root >= 0 || op == Allgather && c.first.RecvBytes > 0):
		return l.errorf(c.line, "G%d: the %s has a sum, but every task's own block is 0 bytes: "+
			"give the blocks their sizes", c.first.ID, op)
	case op.sharesMayDiffer() && sum > maxBytes:
		return l.errorf(c.line, "G%d: the %s moves more than 2^50 bytes: check its sizes", c.first.ID, op)
	case !op.hasFacts():
		return nil
	}
	facts := appendWords(nil, int64(max(c.root, 0)), largest, uneven)
	for rank := 0; uneven == 1 && rank < len(c.parts); rank++ {
		facts = appendWords(facts, c.parts[rank].share)
	}
	l.store.Overwrite(facts, c.factsAt)
	return nil
}

// readCall fills in s.Call from the collective's facts and blocks. If there are blocks, it also changes s.Op to
// ReduceScatter or Alltoallv.
func (t *Trace) readCall(s *Step, factsAt int64) error {
	s.Call = Call{Tasks: t.header.Communicators[s.Comm], Bytes: s.Bytes}
	s.Call.Rank, _ = t.rank(member{s.Comm, s.Task}, s.Call.Tasks)
	if !s.Op.hasFacts() {
		return nil
	}
	var facts [factsBytes / wordBytes]int64
	if err := t.store.ReadWords(facts[:], factsAt); err != nil {
		return err
	}
	s.Call.Root, s.Call.Bytes = int(facts[0]), facts[1]
	op, _, _, blocksAt, err := t.blocksOf(s)
	switch {
	case err != nil:
		return err
	case op == ReduceScatter:
		return t.readReduceScatter(s, blocksAt)
	case facts[2] != 0:
		s.Call.Shares, err = t.readShares(s, factsAt+factsBytes)
	}
	if err == nil && op == Alltoallv {
		err = t.readAlltoallv(s, blocksAt)
	}
	return err
}

// readShares returns each rank's share of a step's collective, from the words at offset. The list is cached and
// shared between the tasks, since a copy for each would take memory quadratic in the ranks.
func (t *Trace) readShares(s *Step, offset int64) ([]int64, error) {
	cache := &t.shares[s.ID%int64(len(t.shares))]
	if known := cache.Load(); known != nil && known.id == s.ID {
		return known.shares, nil
	}
	shares := make([]int64, len(s.Call.Tasks))
	if err := t.store.ReadWords(shares, offset); err != nil {
		return nil, err
	}
	cache.Store(&knownShares{s.ID, shares})
	return shares, nil
}

// knownShares is an entry of the cache in Trace.shares.
type knownShares struct {
	id     int64
	shares []int64
}

// checkCollectivesClosed reports the first collective that some task omits.
func (l *loader) checkCollectivesClosed() error {
	if len(l.open) == 0 {
		if l.closedN != l.header.Collectives {
			return l.errorf(1, "the header counts %d collectives, but the trace has %d: correct the header",
				l.header.Collectives, l.closedN)
		}
		return nil
	}
	byLine := func(a, b *openCollective) int { return cmp.Compare(a.line, b.line) }
	c := slices.MinFunc(slices.Collect(maps.Values(l.open)), byLine)
	var present, absent []string
	for rank, task := range l.header.Communicators[c.first.Comm] {
		if p, ok := c.parts[rank]; ok {
			present = append(present, fmt.Sprintf("task %d (line %d)", task, p.line))
		} else {
			absent = append(absent, fmt.Sprintf("task %d", task))
		}
	}
	return l.errorf(c.line, "%s G%d on C%d has no line for %s, so %s would be blocked for ever: add what is missing",
		c.first.Op, c.first.ID, c.first.Comm, firstFew(absent), firstFew(present))
}

func firstFew(items []string) string {
	const most = 8
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
