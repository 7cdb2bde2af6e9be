package lower

import (
	"cmp"
	"slices"
)

// A mark is a moment that any chain of a rank's agent can wait for: the arrival
// of a message, a hand-off or a marker. A node of a graph starts at the last of its marks.
type mark struct {
	id  int64
	own bool // the rank's program has made it, and is past it
	// chain may be continued after the mark, as long as its tail is this mark.
	chain *chain
}

// atStart is the id of the mark that nothing has to wait for.
const atStart = -1

// mostMarks is how many marks a node hands on before they are joined into one.
const mostMarks = 4

// A chain has waited for nothing that is not over by its tail. So whatever has
// to wait for that anyway can be added to it, which keeps the chains few.
type chain struct {
	strand
	tail *mark
}

// A host is a rank of a graph.
type host struct {
	rank    *rank
	origin  *mark
	cpus    map[uint32]*cpu
	endings []int64 // the hand-offs that the rank waits for before it ends
}

type cpu struct {
	free   int64   // on the nominal network
	last   *mark   // the end of its last computation
	strand *strand // nil for CPU 0, which is the rank itself
}

func (h *host) cpu(number uint32) *cpu {
	if h.cpus == nil {
		h.cpus = map[uint32]*cpu{}
	}
	if h.cpus[number] == nil {
		h.cpus[number] = new(cpu)
		if number > 0 {
			h.cpus[number].strand = new(strand)
		}
	}
	return h.cpus[number]
}

// distinct drops the marks that others imply.
func distinct(marks []*mark) []*mark {
	slices.SortFunc(marks, func(a, b *mark) int { return cmp.Compare(b.id, a.id) })
	hasOwn := false
	return slices.DeleteFunc(slices.Compact(marks), func(m *mark) bool {
		implied := m.own && hasOwn || m.id == atStart
		hasOwn = hasOwn || m.own
		return implied
	})
}

// reusable returns the mark's chain, or nil if that has moved on.
func (m *mark) reusable() *chain {
	if m == nil || m.chain == nil || m.chain.tail != m {
		return nil
	}
	return m.chain
}

func (m *mark) adopt(c *chain) *mark {
	m.chain = c
	if c != nil {
		c.tail = m
	}
	return m
}

// gather returns a chain whose next record waits for the marks, of which there
// is at least one, and for nothing else. If there are several, the caller must
// give the chain a new tail.
func (s *scheduler) gather(h *host, marks []*mark) *chain {
	var c *chain
	for _, m := range marks {
		c = cmp.Or(c, m.reusable())
	}
	if c == nil {
		c = &chain{strand: s.newChain(h.rank)}
		marks[0].adopt(c)
	}
	for _, m := range marks {
		if m.id != atStart {
			s.follow(&c.strand, m.id)
		}
	}
	return c
}

// seal returns a mark for all that a chain has waited for.
func (s *scheduler) seal(c *chain) *mark { return (&mark{id: s.writeMarker(&c.strand)}).adopt(c) }

// join returns one mark for several.
func (s *scheduler) join(h *host, marks []*mark) *mark {
	switch len(marks) {
	case 0:
		return h.origin
	case 1:
		return marks[0]
	}
	return s.seal(s.gather(h, marks))
}

// markTime returns a mark for a time since the start.
func (s *scheduler) markTime(h *host, ps int64) *mark {
	c := &chain{strand: s.newChain(h.rank)}
	c.computePS = ps
	return s.seal(c)
}

// compute writes a computation that starts at the marks, and returns its end.
func (s *scheduler) compute(h *host, cpu *cpu, marks []*mark, ps int64) *mark {
	if side := cpu.strand; side != nil {
		if cpu.last == nil {
			*side = s.newChain(h.rank)
		}
		for _, m := range marks {
			s.follow(side, m.id)
		}
		side.computePS = ps
		return &mark{id: s.writeMarker(side)}
	}
	r, c := h.rank, cpu.last.reusable()
	if id, from := s.handToRank(h, marks); from != nil {
		s.follow(&r.strand, id)
		c = from
	}
	r.computePS = ps
	return (&mark{id: s.writeMessage(&r.strand, s.agentOf(r), 0), own: true}).adopt(c)
}

// handToRank writes a hand-off to a rank at the last of the marks, unless the rank
// is past them all anyway. It returns its id, and its chain or nil.
func (s *scheduler) handToRank(h *host, marks []*mark) (int64, *chain) {
	if !slices.ContainsFunc(marks, func(m *mark) bool { return !m.own && m.id != atStart }) {
		return 0, nil
	}
	c := s.gather(h, marks)
	if len(marks) > 1 {
		c.tail = nil
	}
	return s.writeMessage(&c.strand, h.rank.index, 0), c
}

// endWith keeps a rank from ending before the marks.
func (s *scheduler) endWith(h *host, marks []*mark) {
	if id, from := s.handToRank(h, marks); from != nil {
		h.endings = append(h.endings, id)
	}
}
