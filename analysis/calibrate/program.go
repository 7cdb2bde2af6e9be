package calibrate

import (
	"cmp"
	"context"

	"github.com/vefkit/vefkit/analysis/calibrate/measured"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// operations maps each test that times one collective call to its operation.
var operations = map[measured.Test]vef.Op{
	measured.Allreduce: vef.Allreduce, measured.Reduce: vef.Reduce, measured.Broadcast: vef.Broadcast,
	measured.Allgather: vef.Allgather, measured.Alltoall: vef.Alltoall, measured.Gather: vef.Gather,
	measured.Scatter: vef.Scatter, measured.Barrier: vef.Barrier,
}

// replyBytes is the size of the reply that ends a one-way window.
const replyBytes = 4

// A program is the trace of what a benchmark times at one size.
type program struct {
	trace *vef.Trace
	// repeats is the number of times that the trace repeats what the benchmark times. The replay's time
	// is divided by it.
	repeats int64
	// slowest means that the benchmark prints the time of the last rank to finish, instead of the mean over the ranks.
	slowest bool
}

// newProgram returns the program of a measurement at one size. The caller must close its trace.
func newProgram(ctx context.Context, m *Measurement, size unit.Size) (*program, error) {
	ranks := m.ranks()
	out, err := vef.NewWriter(ranks)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	out.SetLibrary(vef.MPI)
	s := &script{out: out, bytes: int64(size), last: make([]vef.Record, ranks)}
	p := &program{repeats: 1, slowest: m.Slowest}
	switch m.Test {
	case measured.PingPong:
		const roundTrips = 2
		p.repeats, p.slowest = 2*roundTrips, true
		s.pingPongs(roundTrips)
	case measured.Window, measured.TwoWayWindow:
		p.slowest = true // the rate counts until the last pair has finished
		s.windows(m.Window, m.Test == measured.TwoWayWindow)
	case measured.Sendrecv:
		// Short messages need many turns to settle, since the chain hides the latency between hosts.
		p.repeats = min(max((1<<18)/max(int64(size), 1), 2), 16)
		s.chain(int(p.repeats))
	default:
		s.collective(operations[m.Test])
	}
	if s.err != nil {
		return nil, s.err
	}
	p.trace, err = out.Load(ctx, m.File)
	return p, err
}

// A script writes MPI calls without any computation between them.
type script struct {
	out    *vef.Writer
	bytes  int64
	nextID int64
	last   []vef.Record // by rank: the dependency that makes a record follow the rank's previous record
	err    error        // the first error of out
}

// write appends a record under the next id, and returns that id.
func (s *script) write(r vef.Record) int64 {
	r.ID = s.nextID
	s.nextID++
	s.err = cmp.Or(s.err, s.out.Write(r))
	s.last[r.Task] = vef.Record{Dep: vef.AfterSend, DepID: r.ID}
	return r.ID
}

func (s *script) send(from, to int, bytes int64, mode vef.SendMode) int64 {
	r := s.last[from]
	r.Task, r.Dst, r.Bytes, r.Mode = from, to, bytes, mode
	return s.write(r)
}

func (s *script) receive(rank int, id int64) {
	s.write(vef.Record{Task: rank, Dst: rank, Dep: vef.AfterReceive, DepID: id})
}

// addEvents has a rank post the receives, or complete the sends, of count messages with consecutive ids from first.
func (s *script) addEvents(rank int, kind vef.EventKind, first, count int64) {
	for id := first; id < first+count; id++ {
		s.err = cmp.Or(s.err, s.out.AddEvent(rank, vef.Event{Kind: kind, ID: id}))
	}
	s.send(rank, rank, 0, vef.Standard) // events belong to the next record, so write a marker
}

// pingPongs pairs each rank of the first half with a rank of the second half, as the benchmarks do. Real pairs drift
// apart until about half of them send each way, so every second pair starts at its other end.
func (s *script) pingPongs(roundTrips int) {
	pairs := len(s.last) / 2
	for first := range pairs {
		from, to := first, first+pairs
		if first%2 == 1 {
			from, to = to, from
		}
		for range 2 * roundTrips {
			s.receive(to, s.send(from, to, s.bytes, vef.Standard))
			from, to = to, from
		}
	}
}

// windows has each sender start length non-blocking sends, and its receiver post as many receives, before both wait for
// all. A one-way window ends with a reply.
func (s *script) windows(length int, twoWay bool) {
	pairs, count := len(s.last)/2, int64(length)
	for first := range pairs {
		ends := [][2]int{{first, first + pairs}, {first + pairs, first}}
		if !twoWay {
			ends = ends[:1]
		}
		// The posts come first, and each direction's posts take one marker, so the messages' ids are known ahead.
		firstID := s.nextID + int64(len(ends))
		for i, end := range ends {
			s.addEvents(end[1], vef.Post, firstID+int64(i)*count, count)
		}
		for _, end := range ends {
			for range length {
				s.send(end[0], end[1], s.bytes, vef.Nonblocking)
			}
		}
		for i, end := range ends {
			s.addEvents(end[0], vef.Complete, firstID+int64(i)*count, count)
			for k := range count {
				s.receive(end[1], firstID+int64(i)*count+k)
			}
		}
		if !twoWay {
			s.receive(first, s.send(first+pairs, first, replyBytes, vef.Standard))
		}
	}
}

// chain has each rank of a ring send to the next rank and receive from the previous rank, turns times.
func (s *script) chain(turns int) {
	ranks := len(s.last)
	for range turns {
		firstID := s.nextID + int64(ranks) // after each rank's marker for its post
		incoming := func(rank int) int64 { return firstID + int64((rank+ranks-1)%ranks) }
		for rank := range ranks {
			s.addEvents(rank, vef.Post, incoming(rank), 1)
		}
		for rank := range ranks {
			s.send(rank, (rank+1)%ranks, s.bytes, vef.Standard)
		}
		for rank := range ranks {
			s.receive(rank, incoming(rank))
		}
	}
}

// collective has all ranks enter one call together. The root is rank 0.
func (s *script) collective(op vef.Op) {
	one, all := s.bytes, s.bytes*int64(len(s.last))
	// The bytes sent and received by the root, and then by each other rank, as VEF writes them.
	sizes := map[vef.Op][2][2]int64{
		vef.Broadcast: {{one, 0}, {0, one}},
		vef.Reduce:    {{0, one}, {one, 0}},
		vef.Allreduce: {{one, one}, {one, one}},
		vef.Gather:    {{one, all}, {one, 0}},
		vef.Scatter:   {{all, one}, {0, one}},
		vef.Allgather: {{one, all}, {one, all}},
		vef.Alltoall:  {{one, 0}, {one, 0}},
	}[op]
	for rank := range s.last {
		own := sizes[min(rank, 1)]
		record := vef.Record{Collective: true, Task: rank, Op: op, Bytes: own[0], RecvBytes: own[1]}
		s.err = cmp.Or(s.err, s.out.Write(record))
	}
}
