package qos

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// The limits of InfiniBand's VL arbitration.
const (
	vlarbEntries            = 64  // in a table
	maxWeight               = 255 // of an entry
	noHighLimit             = 255 // the vlarb.high_limit under which the high table never yields
	highLimitUnit unit.Size = 4 << 10
)

// buildVLArb takes the tables as they are given, or builds the low one from the shares. It refuses tables under which a
// VL that is in use could never send.
func (p *Plan) buildVLArb(c *config.VLArb) error {
	p.High, p.Table = c.High, c.Low
	if len(c.Low) == 0 {
		if err := p.buildLowTable(); err != nil {
			return err
		}
	}
	high, low := newWeightTable(p.High), newWeightTable(p.Table)
	// Under a fabric's own SL-to-VL tables no VL has classes or a share, and any of them may be used.
	allUsed := !slices.ContainsFunc(p.Lanes, func(l Lane) bool { return l.Share > 0 })
	for vl, l := range p.Lanes {
		if (allUsed || len(l.Classes) > 0) && !(high.lanes | low.lanes).has(vl) {
			return fmt.Errorf("virtual lane %d has no weight in vlarb.high or vlarb.low, so it could never send: "+
				"add an entry such as %d:64", vl, vl)
		}
	}
	limit := unit.Size(c.HighLimit) * highLimitUnit
	if c.HighLimit == noHighLimit {
		limit = math.MaxInt64
	}
	p.NewArbiter = func() Arbiter { return &vlarb{high: high, low: low, limit: limit} }
	return nil
}

// buildLowTable divides the low table among the VLs that the high table lacks. An entry always sends whole packets, so
// it seeks the shortest round of packets that comes within a tenth of the tolerance of each share, or else the closest
// round. The tolerance is one percentage point, or a fifth of a share under 5%.
func (p *Plan) buildLowTable() error {
	var (
		vls     []int
		shares  float64 // their sum
		fastest float64 // the most packets that one of them sends for each byte on the link
	)
	high := newWeightTable(p.High).lanes
	for vl, l := range p.Lanes {
		if l.Share > 0 && !high.has(vl) {
			vls, shares, fastest = append(vls, vl), shares+l.Share, max(fastest, l.Share/float64(l.Wire))
		}
	}
	// In the best round so far, the VL worst misses its share most, by least tolerances, and gets the share got.
	least, worst, got := math.Inf(1), 0, 0.0
	for most := 1; least > 0.1 && len(vls) > 0; most++ {
		packets, bytes := make([]int, len(p.Lanes)), 0.0
		for _, vl := range vls {
			l := &p.Lanes[vl]
			packets[vl] = max(int(math.Round(float64(most)*l.Share/float64(l.Wire)/fastest)), 1)
			bytes += float64(packets[vl]) * float64(l.Wire)
		}
		table := p.entriesFor(packets)
		if len(table) > vlarbEntries {
			break
		}
		given := func(vl int) float64 { return float64(packets[vl]) * float64(p.Lanes[vl].Wire) / bytes }
		miss := func(vl int) float64 { // in tolerances
			want := p.Lanes[vl].Share / shares
			return math.Abs(given(vl)-want) / min(0.01, want/5)
		}
		if vl := slices.MaxFunc(vls, func(a, b int) int { return cmp.Compare(miss(a), miss(b)) }); miss(vl) < least {
			p.Table, least, worst, got = table, miss(vl), vl, given(vl)*shares
		}
	}
	if l := &p.Lanes[worst]; len(vls) > 0 && least > 1 {
		return fmt.Errorf("qos.shares gives %s %.4g, but the %d entries of vlarb, which send whole packets, "+
			"can come no closer than %.4g: change it, use smaller qos.mtus, or use dtable",
			l.name(), l.Share, vlarbEntries, got)
	}
	return nil
}

// entriesFor returns a table that sends the given packets of each VL in one round, with each VL's entries spread
// evenly.
func (p *Plan) entriesFor(packets []int) (table []config.VLWeight) {
	type entry struct {
		config.VLWeight
		place float64
	}
	var all []entry
	for vl, n := range packets {
		if n == 0 {
			continue
		}
		each := weightOf(p.Lanes[vl].Wire)
		entries := (n-1)/max(maxWeight/each, 1) + 1
		for i := range entries {
			weight := min((n*(i+1)/entries-n*i/entries)*each, maxWeight)
			all = append(all, entry{config.VLWeight{VL: vl, Weight: weight}, (float64(i) + 0.5) / float64(entries)})
		}
	}
	slices.SortStableFunc(all, func(a, b entry) int { return cmp.Compare(a.place, b.place) })
	for _, e := range all {
		table = append(table, e.VLWeight)
	}
	return table
}

// A weightTable is weighted round robin. An entry sends while it has any weight left.
type weightTable struct {
	entries  []config.VLWeight
	lanes    Set // the VLs that have an entry with some weight
	at, left int // the current entry, and the weight that it has left
}

func newWeightTable(entries []config.VLWeight) weightTable {
	t := weightTable{entries: entries, at: len(entries) - 1}
	for _, e := range entries {
		if e.Weight > 0 {
			t.lanes |= 1 << e.VL
		}
	}
	return t
}

// pick returns the VL whose turn it is. One of the table's VLs must be active.
func (t *weightTable) pick(active Set) int {
	for t.left <= 0 || !active.has(t.entries[t.at].VL) {
		t.at = (t.at + 1) % len(t.entries)
		t.left = t.entries[t.at].Weight
	}
	return t.entries[t.at].VL
}

// vlarb is InfiniBand's VL arbitration. It prefers the high table until that has sent its limit, and then the low table
// may send one packet.
type vlarb struct {
	high, low   weightTable
	limit, sent unit.Size // sent counts the high table's bytes since the low table's last packet
	pickedHigh  bool
}

func (a *vlarb) Pick(offer *Offer) int {
	lowIsDue := a.sent >= max(a.limit, 1) && offer.Active&a.low.lanes != 0
	a.pickedHigh = offer.Active&a.high.lanes != 0 && !lowIsDue
	if a.pickedHigh {
		return a.high.pick(offer.Active)
	}
	return a.low.pick(offer.Active)
}

func (a *vlarb) Charge(_ int, wire unit.Size) {
	if a.pickedHigh {
		a.high.left, a.sent = a.high.left-weightOf(wire), min(a.sent+wire, noHighLimit*highLimitUnit)
	} else {
		a.low.left, a.sent = a.low.left-weightOf(wire), 0
	}
}
