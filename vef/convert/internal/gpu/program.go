package gpu

// A program is a rank's records, with those of its agent. Every rank that repeats it writes the same ones, so they
// refer to each other by their index.
type program struct {
	records []record
	chains  []chain // the first is the rank's own, and the others are its agent's
	// waitPS is how long the rank's own chain waits if every call ends when it did in the recorded run.
	waitPS int64
}

// ownChain is the index of the rank's own chain.
const ownChain = 0

// startRecord is the index of the rank's first record, which marks its start. All other times count from a record,
// since a replay takes a trace with absolute times for one that is paced.
const startRecord = 0

// none is the index of no record and of no Op.
const none = -1

// A chain is a list of records, linked by their indexes.
type chain struct{ first, last int32 }

// A record is a marker, a hand-off or a call.
type record struct {
	dependency
	timePS         int64
	chain          int32
	previous, next int32 // in the chain
	op             int32 // the call that it makes, as an index in Rank.Ops
	handOff        bool  // it goes from the rank to its agent or back, and not to its own task
	mark           Mark
}

// A dependency is the event from which a record's time counts.
type dependency struct {
	kind  dependencyKind
	index int32
}

type dependencyKind uint8

const (
	afterPrevious dependencyKind = iota // the end of the chain's previous record
	afterOwn                            // the earlier record of the rank's own chain with that index
	afterHandOff                        // the record of another chain with that index
	afterArrival                        // the message of the receive with that index in Rank.Ops
)

func (p *program) newChain() int32 {
	p.chains = append(p.chains, chain{none, none})
	return int32(len(p.chains) - 1)
}

// add appends a marker to a chain, and returns its index.
func (p *program) add(to int32, after dependency, timePS int64) int32 {
	c, index := &p.chains[to], int32(len(p.records))
	p.records = append(p.records, record{
		dependency: after, timePS: timePS, chain: to, previous: c.last, next: none, op: none,
	})
	if c.last == none {
		c.first = index
	} else {
		p.records[c.last].next = index
	}
	c.last = index
	return index
}
