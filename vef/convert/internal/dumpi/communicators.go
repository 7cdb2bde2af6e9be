package dumpi

import (
	"fmt"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A membership is a communicator as one of its ranks sees it.
type membership struct {
	comm *lower.Comm // shared by all members, of both groups
	rank int
	// group and peers are ranks of the world: the member's own group, and the one
	// that it addresses. They differ in an intercommunicator, which is remote.
	group, peers []int
	remote       bool
	dims         []int32 // of a Cartesian communicator
}

// A builder steps one rank through its communicator and group calls. Handles are
// private to a rank, so who joins whom follows only from the order of the calls:
// the members' next creating call on a communicator is the same event.
type builder struct {
	*survey
	index   int      // the rank in the world
	next    int      // the index in commCalls of the current call
	decoder *decoder // holds that call
	comms   map[int]*membership
	groups  groups
}

func (b *builder) call() *record { return &b.decoder.record }

func (b *builder) parent() *membership {
	return b.comms[b.call().number("oldcomm", "localcomm", "comm")]
}

func (b *builder) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", place(b.file, b.call()), fmt.Sprintf(format, args...))
}

// A resolver runs the builders, each until it has to wait for others.
type resolver struct {
	ready        []*builder
	arrived      map[*lower.Comm][]*builder   // by parent communicator: the ranks that have reached the creating call
	waitingSides map[intercommSide][]*builder // sides of MPI_Intercomm_create that wait for the other side
}

// resolveCommunicators fills in world, self and created of every rank.
func resolveCommunicators(ranks []*survey) error {
	world := lower.World(len(ranks))
	var builders []*builder
	for i, s := range ranks {
		self := world.Ranks[i : i+1]
		s.world = &membership{comm: world, rank: i, group: world.Ranks, peers: world.Ranks}
		s.self = &membership{comm: &lower.Comm{Ranks: self}, group: self, peers: self}
		builders = append(builders, &builder{
			survey: s, index: i, decoder: s.file.decoder(smallBuffer),
			comms: map[int]*membership{commWorld: s.world, commSelf: s.self}, groups: groups{groupEmpty: nil},
		})
	}
	r := resolver{
		ready:   append([]*builder(nil), builders...),
		arrived: map[*lower.Comm][]*builder{}, waitingSides: map[intercommSide][]*builder{},
	}
	for len(r.ready) > 0 {
		b := r.ready[0]
		r.ready = r.ready[1:]
		if err := r.advance(b); err != nil {
			return err
		}
	}
	for _, b := range builders {
		if b.next < len(b.commCalls) {
			return b.errorf("not every member of the communicator has this call: " +
				"record all ranks, with logging on throughout")
		}
		b.commCalls = nil
	}
	return nil
}

func (r *resolver) advance(b *builder) error {
	for ; b.next < len(b.commCalls); b.next++ {
		if err := b.decoder.seek(b.commCalls[b.next]); err != nil {
			return err
		}
		switch call := b.call(); {
		case call.position("newcomm") >= 0:
			return r.arrive(b)
		case call.position("newgroup", "group") < 0:
			delete(b.comms, call.number("comm"))
		default:
			if err := b.groups.define(call, b.comms); err != nil {
				return b.errorf("%v", err)
			}
		}
	}
	return nil
}

// arrive brings a rank to a call that creates a communicator, and carries out the call if the rank is the last member
// to arrive.
func (r *resolver) arrive(b *builder) error {
	parent := b.parent()
	if parent == nil {
		r.release(b, nil)
		return nil
	}
	met := append(r.arrived[parent.comm], b)
	if first := met[0]; first.call().call != b.call().call {
		return b.errorf("another member of the communicator has a different call here (%s): "+
			"record all ranks, with logging on throughout", place(first.file, first.call()))
	}
	r.arrived[parent.comm] = met
	if len(met) < len(parent.comm.Ranks) {
		return nil
	}
	delete(r.arrived, parent.comm)
	if b.call().name == "MPI_Intercomm_create" {
		r.joinSides(met)
	} else {
		r.split(met)
	}
	return nil
}

// release gives a rank the result of its call and lets it go on.
func (r *resolver) release(b *builder, m *membership) {
	b.comms[b.call().number("newcomm")] = m
	b.created = append(b.created, m)
	b.next++
	r.ready = append(r.ready, b)
}
