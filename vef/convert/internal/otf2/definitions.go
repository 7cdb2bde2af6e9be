package otf2

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// The types of global definition.
const (
	defineClock      = 5
	defineString     = 10
	defineTreeEntry  = 12
	defineProcess    = 13
	defineLocation   = 14
	defineRegion     = 15
	defineGroup      = 18
	defineComm       = 22
	defineWindow     = 24
	defineTreeDomain = 27
	defineDimension  = 30
	defineGrid       = 31
	defineContext    = 34
	defineIntercomm  = 43
)

// The kinds of group, and other constants of definitions.
const (
	groupOfLocations = 4
	groupOfRanks     = 5
	groupSelf        = 6

	flagWorldRanks   = 1
	paradigmUnknown  = 0
	paradigmUser     = 1
	paradigmCompiler = 2
	paradigmMPI      = 4
	paradigmKokkos   = 24
	cpuThread        = 1
)

// definitions holds what events refer to, by id.
type definitions struct {
	ticksPerSecond uint64
	threads        [][]uint64 // the locations of each rank, its main one first
	nodes          []string   // of each rank, as in lower.Run
	regions        map[uint64]*region
	contexts       map[uint64]uint64 // the region of each calling context
	groups         map[uint64]*group
	comms          map[uint64]*comm
	windows        map[uint64]uint64 // the communicator of each window
	grids          map[uint64]grid   // by communicator
	maxNeighbors   int               // of a rank in any of those
}

type group struct {
	members []uint64 // ranks of the world
	self    bool     // it stands for the caller alone
	world   bool     // events name its members by their rank in the world
	foreign bool     // it belongs to another paradigm than MPI

	paradigm uint64
	ranks    []int // the members, unless some are impossible
}

type comm struct {
	groups   []uint64 // two in an intercommunicator
	parent   uint64
	identity *lower.Comm // with the first group's ranks
}

// A rawDefinitions is what the definitions say before their references are resolved.
type rawDefinitions struct {
	strings    map[uint64]string
	regions    map[uint64]rawRegion
	dimensions map[uint64]dimension
	grids      map[uint64][]uint64 // their dimensions, by communicator
	processOf  map[uint64]uint64   // by location, for threads only
	locations  map[uint64][]uint64 // those of the ranks, by paradigm
	tree       systemTree
}

type rawRegion struct{ name, symbol, role, paradigm uint64 }

func (a *archive) readDefinitions() error {
	path := a.in.Find(a.base + ".def")
	if path == "" {
		return fmt.Errorf("%s.def is missing: give the anchor together with the rest of its archive", a.base)
	}
	a.definitions = definitions{
		regions: map[uint64]*region{}, contexts: map[uint64]uint64{}, groups: map[uint64]*group{},
		comms: map[uint64]*comm{}, windows: map[uint64]uint64{}, grids: map[uint64]grid{},
	}
	d := rawDefinitions{
		strings: map[uint64]string{}, regions: map[uint64]rawRegion{}, dimensions: map[uint64]dimension{},
		grids: map[uint64][]uint64{}, processOf: map[uint64]uint64{}, locations: map[uint64][]uint64{},
		tree: newSystemTree(),
	}
	if err := a.eachDefinition(path, func(r *records) { a.define(r, &d) }); err != nil {
		return err
	}
	if len(d.locations[paradigmMPI]) == 0 {
		return a.errNoMPI()
	}
	if a.ticksPerSecond == 0 {
		return fmt.Errorf("%s defines no clock: the file is damaged, so copy or record it again", path)
	}
	a.resolveRegions(&d)
	a.resolveGrids(&d)
	for _, g := range a.groups {
		g.foreign = g.paradigm != paradigmMPI && d.locations[g.paradigm] != nil
		isUnknown := func(rank uint64) bool { return rank >= uint64(len(d.locations[paradigmMPI])) }
		if !slices.ContainsFunc(g.members, isUnknown) {
			g.ranks = make([]int, len(g.members))
			for i, rank := range g.members {
				g.ranks[i] = int(rank)
			}
		}
	}
	for _, c := range a.comms {
		if len(c.groups) > 0 {
			c.identity = &lower.Comm{Ranks: a.ranksOf(c.groups[0], 0)}
		}
	}
	return a.findThreads(path, &d)
}

func (a *archive) define(r *records, d *rawDefinitions) {
	switch r.kind {
	case defineClock:
		a.ticksPerSecond = r.number()
	case defineString:
		id := r.number()
		d.strings[id] = r.text()
	case defineTreeEntry, defineTreeDomain, defineProcess:
		d.tree.define(r)
	case defineLocation:
		id, _, kind, _, process := r.number(), r.number(), r.byte(), r.number(), r.number()
		if kind == cpuThread {
			d.processOf[id] = process
		}
	case defineRegion:
		defineRegionIn(r, d)
	case defineDimension:
		id, _, size, periodic := r.number(), r.number(), r.number(), r.byte()
		d.dimensions[id] = dimension{size, periodic != 0}
	case defineGrid:
		r.skip(2)
		comm := r.number()
		d.grids[comm] = r.list(r.byte())
	case defineGroup:
		a.defineGroup(r, d)
	case defineComm:
		id, _, members := r.number(), r.number(), r.number()
		a.comms[id] = &comm{groups: []uint64{members}, parent: undefined}
		if r.more() {
			a.comms[id].parent = r.number()
		}
	case defineIntercomm:
		id, _ := r.number(), r.number()
		a.comms[id] = &comm{groups: r.list(2)}
	case defineWindow:
		id, _, comm := r.number(), r.number(), r.number()
		a.windows[id] = comm
	case defineContext:
		id := r.number()
		a.contexts[id] = r.number()
	}
}

func defineRegionIn(r *records, d *rawDefinitions) {
	id, region := r.number(), rawRegion{name: r.number(), symbol: undefined}
	if r.more() {
		r.skip(1) // the description
		r.byte()
		r.skip(3) // the source file and lines
	}
	if r.more() {
		region.symbol, region.role, region.paradigm = r.number(), r.byte(), r.byte()
	}
	d.regions[id] = region
}

// resolveRegions classifies every region. It also recognises EZTrace by its regions, since that tracer does not name
// itself. Only Score-P's paradigms are trusted: EZTrace gives MPI's regions the user paradigm.
func (a *archive) resolveRegions(d *rawDefinitions) {
	for _, r := range d.regions {
		name := d.strings[r.name]
		a.ezTrace = a.ezTrace || name == ezTraceEnd || name == ezTraceThread && a.creator == ""
	}
	for id, r := range d.regions {
		call := classify(d.strings[r.name], !a.scoreP || r.paradigm == paradigmMPI || r.paradigm == paradigmUnknown)
		a.regions[id] = call
		if call == nil {
			a.regions[id] = a.ownRegion(r, d)
		}
	}
}

func (a *archive) resolveGrids(d *rawDefinitions) {
	for comm, dimensions := range d.grids {
		g := make(grid, len(dimensions))
		for i, id := range dimensions {
			g[i] = d.dimensions[id]
		}
		a.grids[comm], a.maxNeighbors = g, max(a.maxNeighbors, 2*len(g))
	}
}

// defineGroup reads a group. Groups of locations are kept apart from groups of ranks, since EZTrace uses one id for
// both.
func (a *archive) defineGroup(r *records, d *rawDefinitions) {
	id, _, oldKind := r.number(), r.number(), r.byte()
	g := &group{members: r.list(r.number()), paradigm: paradigmMPI}
	kind := map[uint64]uint64{4: groupOfRanks, 5: groupSelf, 6: groupOfLocations}[oldKind]
	if r.more() {
		kind, g.paradigm, g.world = r.byte(), r.byte(), r.number()&flagWorldRanks != 0
	}
	g.self = kind == groupSelf
	switch kind {
	case groupOfLocations:
		d.locations[g.paradigm] = g.members
	case groupOfRanks, groupSelf:
		a.groups[id] = g
	}
}

func (a *archive) findThreads(path string, d *rawDefinitions) error {
	rankOf, isMain := map[uint64]int{}, map[uint64]bool{}
	for rank, location := range d.locations[paradigmMPI] {
		if isMain[location] {
			return fmt.Errorf("%s gives location %d to two ranks: the file is damaged, so copy or record it again",
				path, location)
		}
		isMain[location], a.threads = true, append(a.threads, []uint64{location})
		a.nodes = append(a.nodes, d.nodeOf(location))
		if process, ok := d.processOf[location]; ok {
			rankOf[process] = rank
		}
	}
	for _, location := range slices.Sorted(maps.Keys(d.processOf)) {
		if rank, ok := rankOf[d.processOf[location]]; ok && !isMain[location] {
			a.threads[rank] = append(a.threads[rank], location)
		}
	}
	return nil
}

// ranksOf returns a group's members, or nil if it is missing or has impossible ones.
func (a *archive) ranksOf(id uint64, caller int) []int {
	g := a.groups[id]
	switch {
	case g == nil:
		return nil
	case g.self:
		return []int{caller}
	}
	return g.ranks
}

// A membership is a communicator as one of its ranks sees it.
type membership struct {
	comm   *lower.Comm
	rank   int   // in its own group
	peers  []int // the ranks of the world that it addresses
	world  bool  // events name those directly
	remote bool  // they are another group
}

// membership returns nil unless the rank is in a well-defined communicator of that id.
func (a *archive) membership(id uint64, rank int) *membership {
	c := a.comms[id]
	if c == nil {
		return nil
	}
	for side, own := range c.groups {
		other := c.groups[len(c.groups)-1-side]
		m := &membership{
			rank: slices.Index(a.ranksOf(own, rank), rank), peers: a.ranksOf(other, rank), remote: len(c.groups) > 1,
		}
		if m.rank < 0 || m.peers == nil {
			continue
		}
		m.comm, m.world = c.identity, a.groups[other].world
		if a.groups[own].self && !m.remote {
			m.comm = &lower.Comm{Ranks: m.peers}
		}
		return m
	}
	return nil
}

// index returns the place among the peers of the one that an event names, or -1.
func (m *membership) index(named uint64) int {
	if m.world && (named >= uint64(len(m.peers)) || m.peers[named] != int(named)) {
		return slices.Index(m.peers, int(named))
	}
	if named >= uint64(len(m.peers)) {
		return -1
	}
	return int(named)
}
