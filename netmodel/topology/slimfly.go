package topology

import (
	"fmt"
	"math/big"
	"slices"
)

// SlimFly returns the McKay-Miller-Širáň graph of diameter 2 over an odd prime q (Besta and Hoefler, 2014).
// It has 2q² switches, each with about 3q/2 links to others.
func SlimFly(q, hostsPerSwitch int) (*Graph, error) {
	switches := product([]int{2, q, q})
	if err := checkSize(switches*float64(hostsPerSwitch), switches, float64(hostsPerSwitch+(3*q+1)/2), q); err != nil {
		return nil, err
	}
	if q == 2 || !big.NewInt(int64(q)).ProbablyPrime(0) {
		return nil, fmt.Errorf("%d is not an odd prime such as 5, 7, 11, 13, 17 or 19", q)
	}
	s := &slimFly{attached: attached{2 * q * q * hostsPerSwitch, hostsPerSwitch}, q: q, steps: generators(q)}
	for side, steps := range s.steps {
		s.firstStep[side] = make([]int, q)
		for _, twice := range []bool{true, false} { // so that one step wins over two
			for i, step := range steps {
				if !twice {
					s.firstStep[side][step] = i
				}
				for j := 0; twice && j < len(steps); j++ {
					s.firstStep[side][(step+steps[j])%q] = i
				}
			}
		}
	}
	return wire(s, s.hosts, 2*q*q), nil
}

// generators returns the generator sets X and X' of Besta and Hoefler, which are the steps along y on each side. If q
// is 1 modulo 4, they are the quadratic residues and the non-residues.
func generators(q int) (steps [2][]int) {
	var powers []int // of a primitive root modulo q
	for root := 2; len(powers) < q-1; root++ {
		powers = append(powers[:0], 1)
		for power := root; power != 1; power = power * root % q {
			powers = append(powers, power)
		}
	}
	for i := range q - 1 {
		half := (q - 1) / 2
		if q%4 == 1 && i%2 == 0 || q%4 == 3 && i%half%2 == 0 {
			steps[0], steps[1] = append(steps[0], powers[i]), append(steps[1], powers[(i+1)%(q-1)])
		}
	}
	slices.Sort(steps[0])
	slices.Sort(steps[1])
	return steps
}

// A slimFly's switch (side, x, y) has the number (side*q + x)*q + y. On side 0 it is the point (x, y), and on
// side 1 the line of slope x that meets the axis at y. Its ports lead to its hosts, then along y by each
// of its side's steps, and then to each x of the other side: a point is joined to the lines through it.
type slimFly struct {
	attached
	q         int
	steps     [2][]int // by side: see [generators]
	firstStep [2][]int // by side and distance along y: the index of a step that starts a shortest path
}

func (s *slimFly) group(node int) int { return (node - s.hosts) / s.q }
func (s *slimFly) layers() int        { return 2 }
func (s *slimFly) longest() int       { return 2 }
func (s *slimFly) mod(n int) int      { return (n%s.q + s.q) % s.q }

func (s *slimFly) place(sw int) (side, x, y int) { return sw / s.q / s.q, sw / s.q % s.q, sw % s.q }

// across returns the y of the neighbour that switch (side, x, y) has at otherX of the other side.
func (s *slimFly) across(side, x, y, otherX int) int { return s.mod(y + (2*side-1)*x*otherX) }

func (s *slimFly) neighbours(node int, add func(peer, level int)) {
	side, x, y := s.place(node - s.hosts)
	s.addHosts(node-s.hosts, add)
	for _, step := range s.steps[side] {
		add(node-y+(y+step)%s.q, 1)
	}
	for otherX := range s.q {
		add(s.hosts+((1-side)*s.q+otherX)*s.q+s.across(side, x, y, otherX), 2)
	}
}

func (s *slimFly) port(node, dst int) int {
	side, x, y := s.place(node - s.hosts)
	toSide, toX, toY := s.place(dst / s.perSwitch)
	firstAcross := s.perSwitch + len(s.steps[side])
	switch {
	case side != toSide:
		step := s.mod(s.across(toSide, toX, toY, x) - y)
		if i := s.firstStep[side][step]; step != 0 && s.steps[side][i] == step {
			return s.perSwitch + i
		}
		return firstAcross + toX
	case x == toX && y == toY:
		return dst % s.perSwitch
	case x == toX:
		return s.perSwitch + s.firstStep[side][s.mod(toY-y)]
	}
	shared := 0 // two points lie on one line, and two lines meet in one point
	for s.across(side, x, y, shared) != s.across(side, toX, toY, shared) {
		shared++
	}
	return firstAcross + shared
}

func (s *slimFly) equalCostPorts(ports []int, node, dst int) []int {
	return append(ports, s.port(node, dst))
}

// layer gives each of a path's two hops a layer of its own.
func (s *slimFly) layer(h hop) int {
	if h.underway {
		return 1
	}
	return 0
}
