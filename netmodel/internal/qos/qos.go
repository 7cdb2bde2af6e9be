// Package qos divides a link among virtual lanes (VLs): it builds a scheduler's table from
// the classes' shares, and runs it at each output. docs/qos.md gives the rules.
package qos

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// An Offer is what an output's scheduler chooses from. A VL is active if it has a packet, and credits for it.
type Offer struct {
	Active Set
	Wire   [schema.MaxVLs]unit.Size // by VL: the size of an active VL's next packet, with its header
}

// A Set has a bit for each VL.
type Set uint32

func (s Set) has(vl int) bool { return s>>vl&1 != 0 }

// from returns the first member at or after start, wrapping around. The set must not be empty.
func (s Set) from(start int) int {
	return (bits.TrailingZeros32(bits.RotateLeft32(uint32(s), -start)) + start) % schema.MaxVLs
}

// An Arbiter is a scheduler's state at one output.
type Arbiter interface {
	// Pick returns the VL whose turn it is. At least one VL must be active. Until Charge is called, the same offer gets
	// the same answer.
	Pick(offer *Offer) int
	// Charge accounts for the packet that the VL picked last has sent.
	Charge(vl int, wire unit.Size)
}

// A Plan is a scheduler with its tables. It is safe for concurrent use.
type Plan struct {
	Lanes []Lane // by VL
	// Table is DTable's ring, SBT's weights, or vlarb's low-priority table, and High is vlarb's high-priority table.
	Table, High []config.VLWeight
	// NewArbiter returns the scheduler's state for one more output.
	NewArbiter func() Arbiter
}

// A Lane holds the traffic classes of one VL, and what the VL is promised.
type Lane struct {
	Classes []int
	Wire    unit.Size // the classes' largest packet, with its header
	Share   float64   // the fraction of a link; the shares of all VLs add up to 1
	// Under DTable, Distance is the spacing of the VL's entries in the ring, and MinShare and MaxShare bound the share
	// that this spacing allows.
	Distance           int
	MinShare, MaxShare float64
}

// weightUnit is what a weight of 1 in a table stands for: one of InfiniBand's flow-control credits.
const weightUnit unit.Size = 64

// weightOf returns a packet's size in weight units, rounded up.
func weightOf(wire unit.Size) int { return int((wire + weightUnit - 1) / weightUnit) }

// schedulers holds, for each value of qos.scheduler, the function that builds its tables and sets p.NewArbiter.
var schedulers = schema.Table[buildFunc]{Key: "qos.scheduler", Rows: map[string]buildFunc{
	"round-robin": buildRoundRobin,
	"strict":      buildStrict,
	"sbt":         func(p *Plan, _ *config.Config) error { return p.buildSBT() },
	"vlarb":       func(p *Plan, c *config.Config) error { return p.buildVLArb(&c.VLArb) },
	"dtable":      func(p *Plan, c *config.Config) error { return p.buildDTable(&c.DTable) },
}}

type buildFunc func(p *Plan, c *config.Config) error

// New builds the tables of qos.scheduler. It fails if the scheduler cannot give the classes their shares.
func New(c *resolve.Config) (*Plan, error) {
	build, err := schedulers.Find(c.QoS.Scheduler)
	if err != nil {
		return nil, err
	}
	p := &Plan{Lanes: findLanes(c)}
	if len(p.Lanes) == 1 { // there is nothing to choose, and so no need for tables
		build = buildRoundRobin
	}
	return p, build(p, &c.Config)
}

// findLanes gives classes that share a VL the sum of their shares and the least of their distances.
func findLanes(c *resolve.Config) []Lane {
	q, lanes := &c.QoS, make([]Lane, c.ScheduledVLs())
	if c.LaneTables != nil { // a class's lane may differ from port to port
		return lanes
	}
	var sum float64
	for _, class := range q.Classes {
		l, share := &lanes[c.VLOf(class)], 1.0
		if class < len(q.Shares) {
			share = q.Shares[class]
		}
		l.Classes, l.Wire = append(l.Classes, class), max(l.Wire, c.MTUOf(class)+c.DataHeader())
		l.Share += share
		sum += share
		if class < len(q.Distances) && q.Distances[class] > 0 && (l.Distance == 0 || q.Distances[class] < l.Distance) {
			l.Distance = q.Distances[class]
		}
	}
	for i := range lanes {
		lanes[i].Share /= sum
	}
	return lanes
}

// name returns the words by which an error message refers to the VL.
func (l *Lane) name() string {
	if len(l.Classes) == 1 {
		return "class " + strconv.Itoa(l.Classes[0])
	}
	return "the lane of classes " + strings.ReplaceAll(strings.Trim(fmt.Sprint(l.Classes), "[]"), " ", ", ")
}

func buildRoundRobin(p *Plan, _ *config.Config) error {
	p.NewArbiter = func() Arbiter { return new(roundRobin) }
	return nil
}

// roundRobin sends one packet of each VL in turn.
type roundRobin struct{ next int }

func (r *roundRobin) Pick(offer *Offer) int      { return offer.Active.from(r.next) }
func (r *roundRobin) Charge(vl int, _ unit.Size) { r.next = vl + 1 }

func buildStrict(p *Plan, _ *config.Config) error {
	p.NewArbiter = func() Arbiter { return strict{} }
	return nil
}

// strict is strict priority: a VL sends only if no VL of a lower number is active.
type strict struct{}

func (strict) Pick(offer *Offer) int { return offer.Active.from(0) }
func (strict) Charge(int, unit.Size) {}
