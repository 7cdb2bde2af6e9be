package lower

import (
	"cmp"
	"slices"
)

// A milestone is a moment that any chain of a rank's agent can wait for: the arrival of a message, a hand-off or a
// marker, given by its id. A node of a graph starts at the last of its milestones.
type milestone struct {
	id  int64
	own bool // the rank's own program wrote it, and so is already past it
	// chain may be continued after the milestone, as long as its tail is this milestone.
	chain *chain
}

// atStart is the id of the milestone that nothing has to wait for.
const atStart = -1

// maxMilestones is how many milestones a node passes to its successors before they are joined into one.
const maxMilestones = 4

// A chain is a chain of a rank's agent. Everything that it has waited for is over by its tail, so a record that must
// wait for the tail anyway can be appended at no cost. That keeps the chains few.
type chain struct {
	strand
	tail *milestone
}

// A host is a rank of a graph.
type host struct {
	rank    *rank
	origin  *milestone
	cpus    map[uint32]*cpu
	endings []int64 // the hand-offs that the rank waits for before it ends
}

type cpu struct {
	free   int64      // the clock on the nominal network at which it becomes idle
	last   *milestone // the end of its last computation
	strand *strand    // nil for CPU 0, which is the rank itself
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

// distinct drops the milestones that others imply.
func distinct(milestones []*milestone) []*milestone {
	slices.SortFunc(milestones, func(a, b *milestone) int { return cmp.Compare(b.id, a.id) })
	hasOwn := false
	return slices.DeleteFunc(slices.Compact(milestones), func(m *milestone) bool {
		implied := m.own && hasOwn || m.id == atStart
		hasOwn = hasOwn || m.own
		return implied
	})
}

// reusable returns the milestone's chain, or nil if the milestone is no longer that chain's tail.
func (m *milestone) reusable() *chain {
	if m == nil || m.chain == nil || m.chain.tail != m {
		return nil
	}
	return m.chain
}

// adopt makes m the tail of c, which may be nil, and returns m.
func (m *milestone) adopt(c *chain) *milestone {
	m.chain = c
	if c != nil {
		c.tail = m
	}
	return m
}

// gather returns a chain whose next record waits for the milestones, of which there
// is at least one, and for nothing else. If there are several, the caller must
// give the chain a new tail.
func (s *scheduler) gather(h *host, milestones []*milestone) *chain {
	var c *chain
	for _, m := range milestones {
		c = cmp.Or(c, m.reusable())
	}
	if c == nil {
		c = &chain{strand: s.newChain(h.rank)}
		milestones[0].adopt(c)
	}
	for _, m := range milestones {
		if m.id != atStart {
			s.awaitMessage(&c.strand, m.id)
		}
	}
	return c
}

// seal returns a milestone for all that a chain has waited for.
func (s *scheduler) seal(c *chain) *milestone {
	return (&milestone{id: s.writeMarker(&c.strand)}).adopt(c)
}

// join returns one milestone for several.
func (s *scheduler) join(h *host, milestones []*milestone) *milestone {
	switch len(milestones) {
	case 0:
		return h.origin
	case 1:
		return milestones[0]
	}
	return s.seal(s.gather(h, milestones))
}

// milestoneAt returns a milestone for a time since the start.
func (s *scheduler) milestoneAt(h *host, ps int64) *milestone {
	c := &chain{strand: s.newChain(h.rank)}
	c.computePS = ps
	return s.seal(c)
}

// compute writes a computation that starts at the milestones, and returns its end.
func (s *scheduler) compute(h *host, cpu *cpu, milestones []*milestone, ps int64) *milestone {
	if side := cpu.strand; side != nil {
		if cpu.last == nil {
			*side = s.newChain(h.rank)
		}
		for _, m := range milestones {
			s.awaitMessage(side, m.id)
		}
		side.computePS = ps
		return &milestone{id: s.writeMarker(side)}
	}
	r, c := h.rank, cpu.last.reusable()
	if id, from := s.handToRank(h, milestones); from != nil {
		s.awaitMessage(&r.strand, id)
		c = from
	}
	r.computePS = ps
	return (&milestone{id: s.writeMessage(&r.strand, s.agentOf(r), 0), own: true}).adopt(c)
}

// handToRank writes a hand-off that reaches the rank at the last of the milestones, and returns its id and the chain
// that sends it. The chain is nil, and nothing is written, if the rank is past them all anyway.
func (s *scheduler) handToRank(h *host, milestones []*milestone) (int64, *chain) {
	if !slices.ContainsFunc(milestones, func(m *milestone) bool { return !m.own && m.id != atStart }) {
		return 0, nil
	}
	c := s.gather(h, milestones)
	if len(milestones) > 1 {
		c.tail = nil
	}
	return s.writeMessage(&c.strand, h.rank.index, 0), c
}

// endWith keeps a rank from ending before the milestones.
func (s *scheduler) endWith(h *host, milestones []*milestone) {
	if id, from := s.handToRank(h, milestones); from != nil {
		h.endings = append(h.endings, id)
	}
}
