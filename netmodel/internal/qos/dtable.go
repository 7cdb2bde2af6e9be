package qos

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// slack is the tolerance that keeps floating-point error from deciding a comparison or a rounding.
const slack = 1e-9

// buildDTable builds the ring of the deficit table scheduler (DTable). It follows the method of Martínez-Morais, Alfaro
// and Sánchez (2010), as we understand it.
func (p *Plan) buildDTable(c *config.DTable) error {
	if bits.OnesCount(uint(c.Entries)) != 1 {
		return fmt.Errorf("dtable.entries is %d, but must be a power of two, such as 128", c.Entries)
	}
	var used []int // the VLs that have a share
	largest := 0   // the largest packet, in weight units
	for vl, l := range p.Lanes {
		if l.Share > 0 {
			used, largest = append(used, vl), max(largest, weightOf(l.Wire))
		}
	}
	if err := p.chooseDistances(used, c.Entries); err != nil {
		return err
	}
	pool, weights, total := float64(c.Entries*largest)*c.K, make([]int, len(p.Lanes)), 0
	for _, vl := range used {
		l := &p.Lanes[vl]
		entries := c.Entries / l.Distance
		l.MinShare, l.MaxShare = float64(entries*weightOf(l.Wire))/pool, min(float64(entries*largest)*c.W/pool, 1)
		if err := l.checkShare(); err != nil {
			return err
		}
		weights[vl] = int(math.Ceil(pool*l.Share/float64(entries) - slack))
		total += entries * weights[vl]
	}

	// The distances are powers of two. If they are placed in rising order, then the entries at a VL's distance from the
	// first free entry are always free too.
	slices.SortStableFunc(used, func(a, b int) int { return cmp.Compare(p.Lanes[a].Distance, p.Lanes[b].Distance) })
	p.Table = slices.Repeat([]config.VLWeight{{VL: -1}}, c.Entries)
	for _, vl := range used {
		l := &p.Lanes[vl]
		first := slices.IndexFunc(p.Table, func(e config.VLWeight) bool { return e.VL < 0 })
		// Rounding up has favoured some VLs, so each one's sum is corrected, evenly over its entries.
		entries, sum := c.Entries/l.Distance, int(math.Round(l.Share*float64(total)))
		for i := range entries {
			p.Table[first+i*l.Distance] = config.VLWeight{VL: vl, Weight: sum*(i+1)/entries - sum*i/entries}
		}
	}
	ring := slices.DeleteFunc(slices.Clone(p.Table), func(e config.VLWeight) bool { return e.VL < 0 })
	p.NewArbiter = func() Arbiter {
		return &dtable{ring: ring, at: len(ring) - 1, deficits: make([]unit.Size, len(p.Lanes))}
	}
	return nil
}

// chooseDistances gives each VL whose distance is auto the shortest one that its share pays for. If the table then has
// too few entries, it lengthens those distances.
func (p *Plan) chooseDistances(used []int, entries int) error {
	var open []*Lane
	taken := 0
	for _, vl := range used {
		l := &p.Lanes[vl]
		if l.Distance == 0 {
			l.Distance, open = min(1<<bits.Len(uint(math.Ceil(1/l.Share-slack))-1), entries), append(open, l)
		}
		if bits.OnesCount(uint(l.Distance)) != 1 || l.Distance > entries {
			return fmt.Errorf("qos.distances gives %s %d, but a distance must be a power of two "+
				"up to dtable.entries=%d, or 0 for auto", l.name(), l.Distance, entries)
		}
		taken += entries / l.Distance
	}
	for taken > entries {
		open = slices.DeleteFunc(open, func(l *Lane) bool { return l.Distance == entries })
		if len(open) == 0 {
			return fmt.Errorf("the classes need %d entries at their qos.distances, but dtable.entries is %d: "+
				"lengthen some, so that their inverses add up to at most 1", taken, entries)
		}
		// The VL with the most entries for its share gives up half.
		l := slices.MinFunc(open, func(a, b *Lane) int {
			return cmp.Compare(a.Share*float64(a.Distance), b.Share*float64(b.Distance))
		})
		l.Distance *= 2
		taken -= entries / l.Distance
	}
	return nil
}

// checkShare refuses a share that the VL's distance and packet size do not allow.
func (l *Lane) checkShare() error {
	var remedy string
	switch {
	case l.Share < l.MinShare-slack:
		remedy = "lengthen its qos.distances, lower its qos.mtus, or raise dtable.k or dtable.entries"
	case l.Share > l.MaxShare+slack:
		remedy = "shorten its qos.distances, or raise dtable.w"
	default:
		return nil
	}
	return fmt.Errorf("qos.shares gives %s %.4g, but at a distance of %d and with packets of %v "+
		"its share can be from %.4g to %.4g: change it, %s",
		l.name(), l.Share, l.Distance, l.Wire, l.MinShare, l.MaxShare, remedy)
}

// dtable is deficit round robin over a ring of entries. It counts bytes, so that a packet is not charged for the unused
// part of its last weight unit.
type dtable struct {
	ring     []config.VLWeight // without the empty entries
	at       int               // the current entry
	deficits []unit.Size       // by VL: the bytes that it may send, with the current entry's weight added
	owed     Set               // the VLs whose deficit may not be 0
}

func (d *dtable) Pick(offer *Offer) int {
	for idle := d.owed &^ offer.Active; idle != 0; idle &= idle - 1 {
		d.deficits[idle.from(0)] = 0
	}
	for d.owed &= offer.Active; ; {
		if vl := d.ring[d.at].VL; d.owed.has(vl) && d.deficits[vl] >= offer.Wire[vl] {
			return vl
		}
		d.at++
		if d.at == len(d.ring) {
			d.at = 0
		}
		if e := d.ring[d.at]; offer.Active.has(e.VL) {
			d.deficits[e.VL] += unit.Size(e.Weight) * weightUnit
			d.owed |= 1 << e.VL
		}
	}
}

func (d *dtable) Charge(vl int, wire unit.Size) { d.deficits[vl] -= wire }
