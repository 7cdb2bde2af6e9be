package qos

import (
	"fmt"
	"slices"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// sbtTotal is the sum of the weights of a simple bandwidth table (SBT).
const sbtTotal = 100

// buildSBT rounds the shares to whole weights by the method of largest remainders.
func (p *Plan) buildSBT() error {
	weights, left := make([]int, len(p.Lanes)), sbtTotal
	for vl, l := range p.Lanes {
		weights[vl] = int(l.Share*sbtTotal + 1e-9)
		if l.Share > 0 && weights[vl] == 0 {
			return fmt.Errorf("qos.shares gives %s %.4g, but under sbt a share can be from 0.01 to 0.99: "+
				"raise it, or use dtable", l.name(), l.Share)
		}
		left -= weights[vl]
	}
	lacks := func(vl int) float64 { return p.Lanes[vl].Share*sbtTotal - float64(weights[vl]) }
	for ; left > 0; left-- {
		most := 0
		for vl := range weights {
			if lacks(vl) > lacks(most) {
				most = vl
			}
		}
		weights[most]++
	}
	for vl, weight := range weights {
		p.Table = append(p.Table, config.VLWeight{VL: vl, Weight: weight})
	}
	p.NewArbiter = func() Arbiter { return &sbt{weights: weights, left: slices.Clone(weights)} }
	return nil
}

// sbt serves in turn the VLs that have weight left, and restores all weights when no active VL has any. A packet costs
// 1, whatever its size.
type sbt struct {
	weights, left []int // by VL
	spent         Set   // the VLs that have no weight left
	roundRobin
}

func (s *sbt) Pick(offer *Offer) int {
	if offer.Active&^s.spent == 0 {
		copy(s.left, s.weights)
		s.spent = 0
	}
	return (offer.Active &^ s.spent).from(s.next)
}

func (s *sbt) Charge(vl int, _ unit.Size) {
	s.next, s.left[vl] = vl+1, s.left[vl]-1
	if s.left[vl] <= 0 {
		s.spent |= 1 << vl
	}
}
