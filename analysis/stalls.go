package analysis

import (
	"context"
	"sort"

	"github.com/vefkit/vefkit/analysis/internal/folder"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// A portHistory is what the series table says about one port's congestion.
type portHistory struct {
	stalls []stall // in order of time
	// from, to, busy and episodes describe the intervals in which the port had a queue and was not stalled, as a root
	// has: the start of the first, the end of the last, the time spent sending in them, and the number of unbroken runs
	// that they form.
	from, to, busy unit.Time
	episodes       int
	queuedUntil    unit.Time // the end of the latest interval with a queue or a stall
	stallIsOpen    bool      // every interval since the last stall has had a queue, so that stall may continue
}

// A stall is a period in which flow control held a port back, on and off, because of one port of the next switch.
type stall struct {
	from, to unit.Time
	by       int // the port of the next switch, or -1 if it is unknown
}

// A congestion holds a run's ports by ID, and a history for each port that had a queue or a stall after the warm-up.
type congestion struct {
	ports     []port
	histories map[int]*portHistory
	warmup    unit.Time
	// impaired has the links that events have impaired, and detours the ports that stand in for those that failed.
	impaired []*LinkCost
	detours  map[int]*detour
	// shortfalls has the sets of uplinks that have a failed one, and shortfallAt finds them by their remaining ports.
	shortfalls  []*shortfall
	shortfallAt map[int]*shortfall
}

// isStalled reports whether a port was held back for over a tenth of the time that it had packets.
func isStalled(busy, stalled unit.Time) bool { return stalled > busy/9 }

// hasQueue reports whether a backlog of bytes exceeds two of the port's average packets.
func hasQueue(p *port, bytes unit.Size) bool {
	return float64(bytes) > 2*folder.Share(float64(p.Bytes), float64(p.Packets))
}

// overflows returns the number of packets that a port dropped, not counting those that its link lost.
func overflows(p *port) int64 {
	return p.AllDrops() - p.Drops[netmodel.DropError] - p.Drops[netmodel.DropDown]
}

// readCongestion reads the ports table, and the series table if the run has it.
func (r *subject) readCongestion(ctx context.Context) (*congestion, error) {
	ports, err := r.ReadPorts(ctx)
	if err != nil {
		return nil, err
	}
	c := &congestion{ports: ports, histories: map[int]*portHistory{}, warmup: r.Digest.Warmup}
	c.findImpaired(r.Manifest())
	columns := folder.Series.Only(
		"port", "start_ps", "duration_ps", "busy_ps", "stalled_ps", "stalled_by", "peak_queue_bytes")
	return c, folder.Scan(ctx, r.Run, columns, func(s *sample) {
		if c.hasPort(s.Port) && s.Start+s.Duration > c.warmup {
			c.add(s)
		}
		if d := c.detours[s.Port]; d != nil {
			d.add(s)
		}
		if uplinks := c.shortfallAt[s.Port]; uplinks != nil {
			uplinks.add(s)
		}
	})
}

func (c *congestion) hasPort(port int) bool { return port >= 0 && port < len(c.ports) }

// linkErrors returns the number of packets lost to errors on all links but those that events made lossy.
func (c *congestion) linkErrors() (n int64) {
	for i := range c.ports {
		n += c.ports[i].Drops[netmodel.DropError]
	}
	for _, l := range c.impaired {
		n -= *l.Lost - c.ports[l.Ports[0]].Drops[netmodel.DropDown] - c.ports[l.Ports[1]].Drops[netmodel.DropDown]
	}
	return n
}

// add enters one interval of the series in its port's history. A host's own queue is no congestion.
func (c *congestion) add(s *sample) {
	p, end, stalled := &c.ports[s.Port], s.Start+s.Duration, isStalled(s.Busy, s.Stalled)
	if !stalled && (p.From.Host >= 0 || !hasQueue(p, s.PeakQueue)) {
		return
	}
	h := c.histories[s.Port]
	if h == nil {
		h = &portHistory{from: s.Start}
		c.histories[s.Port] = h
	}
	h.stallIsOpen, h.queuedUntil = h.stallIsOpen && s.Start == h.queuedUntil, end
	switch last := len(h.stalls) - 1; {
	case !stalled:
		if h.episodes == 0 {
			h.from = s.Start
		}
		if h.episodes == 0 || s.Start > h.to {
			h.episodes++
		}
		h.to, h.busy = end, h.busy+s.Busy
	case h.stallIsOpen && (s.StalledBy < 0 || h.stalls[last].by < 0 || h.stalls[last].by == s.StalledBy):
		// Only the interval in which a stall ends names its cause.
		h.stalls[last].to, h.stalls[last].by = end, max(h.stalls[last].by, s.StalledBy)
	default:
		h.stalls, h.stallIsOpen = append(h.stalls, stall{s.Start, end, s.StalledBy}), true
	}
}

// stalledBy returns the port that stalled this port between from and to, or -1. It takes the stall that
// covers the middle of that period, or a neighbouring stall that overlaps the period and outlasted all of
// this port's own congestion.
func (h *portHistory) stalledBy(from, to unit.Time) int {
	middle := from + (to-from)/2
	next := sort.Search(len(h.stalls), func(i int) bool { return h.stalls[i].to > middle })
	for _, i := range [...]int{next, next - 1} {
		if i < 0 || i == len(h.stalls) {
			continue
		}
		s := &h.stalls[i]
		coversMiddle, overlaps := s.from <= middle && middle < s.to, s.from < to && s.to > from
		if coversMiddle || overlaps && s.to-s.from > h.busy {
			return s.by
		}
	}
	return -1
}

// maxStallChain is the number of links after which a chain of stalls is taken to be a cycle.
const maxStallChain = 64

// rootOf follows the stalls between from and to downstream from a port. It returns the port at which they end, or -1 if
// they form a cycle, and the number of links passed. For a port without a history it uses the totals of the whole run.
func (c *congestion) rootOf(port int, from, to unit.Time) (root, depth int) {
	for ; depth < maxStallChain; depth++ {
		by := -1
		if h, p := c.histories[port], &c.ports[port]; h != nil {
			by = h.stalledBy(from, to)
		} else if isStalled(p.Busy, p.Stalled) {
			by = p.StalledBy
		}
		if !c.hasPort(by) {
			return port, depth
		}
		port = by
	}
	return -1, 0
}

// countStalledPorts fills in each root's StalledPorts, StalledHosts and Depth.
func (c *congestion) countStalledPorts(roots map[int]*Root) {
	for id := range c.ports {
		p, stalls := &c.ports[id], []stall{{}}
		if h := c.histories[id]; h != nil {
			stalls = h.stalls
		}
		counted := map[*Root]bool{}
		for _, s := range stalls {
			end, depth := c.rootOf(id, s.from, s.to)
			root := roots[end]
			if root == nil || depth == 0 {
				continue
			}
			root.Depth = max(root.Depth, depth)
			if !counted[root] {
				counted[root], root.StalledPorts = true, root.StalledPorts+1
				if p.From.Host >= 0 {
					root.StalledHosts++
				}
			}
		}
	}
}
