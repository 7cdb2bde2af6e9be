package replay

import (
	"cmp"
	"fmt"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/collective"
	"github.com/vefkit/vefkit/replay/internal/library"
	"github.com/vefkit/vefkit/replay/internal/nccl"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/choice"
)

// A job is one trace being replayed, with its job.N settings. Its own fields do not change while tasks run, so all
// threads may read them.
type job struct {
	replay *Replay
	index  int // the N of job.N
	trace  *vef.Trace
	tasks  []task // the ranks, and then the agents

	role  role
	delay unit.Time // the start of the trace's first component, which is part of the trace's absolute times
	start unit.Time // job.N.start plus delay
	class int       // job.N.class, the traffic class of messages whose label names none

	// These change between the passes of a background job that repeats. The trace's absolute times count from origin,
	// and its ids from the two others.
	origin                            unit.Time
	firstMessageID, firstCollectiveID int64
	repetition                        *repetition // nil unless the job repeats
	activity                          *activity   // nil unless some job repeats

	// hostOf and coreOf give each task's host, and its core on that host. Senders on all threads read them, so they
	// are kept out of the tasks, which other threads write.
	hostOf []int
	coreOf []int32

	library library.Library
	plan    *library.Plan // which sends go by rendezvous; Run makes it
	// hasHostLibrary is true if its library runs on the hosts' cores, as all but NCCL do. paysHostCosts is true if its
	// messages and collectives then take time there, as docs/hosts.md describes.
	hasHostLibrary bool
	paysHostCosts  bool
	// hasMPICalls is true if the trace gives each send's mode and completion, and where each receive is posted.
	hasMPICalls bool
	// labelsSteer is true if some label of the trace names a traffic class or an adapter.
	labelsSteer bool

	selector *collective.Selector       // chooses the algorithm of each collective
	layouts  map[int]*collective.Layout // which ranks share a host, by communicator
	// nccl is nil unless that is the job's library. It then has communicators, by their numbers.
	nccl          *nccl.Library
	communicators map[int]*nccl.Communicator
	allRanks      *nccl.Communicator // for sends, whose communicator the trace does not give
	// meetings holds the members that wait in each collective, by its id, in a job that is replayed for IdealTime. It
	// is nil in any other.
	meetings map[int64][]*stepper
}

// A role says how a job takes part in the run.
type role uint8

const (
	// An application job is replayed in full.
	application role = iota
	// A background job only loads the fabric. Its times are not scaled, and neither a throttle nor the work of its
	// cores on messages holds its tasks, so that the load stays as generated. It repeats while applications run.
	background
	// An idle job takes its slots and lanes, and issues nothing.
	idle
)

// roles implements the values of job.N.role.
var roles = map[string]role{"application": application, config.Background: background, config.Idle: idle}

// newJob returns the job with the given index, not yet placed. It looks up every name in the job's settings, whether
// or not the trace would use it, and returns an error for one that is not implemented.
func newJob(r *Replay, index int, trace *vef.Trace) (*job, error) {
	c, settings, tasks := &r.config, &r.config.Jobs[index], trace.Header().Tasks
	j := &job{
		replay: r, index: index, trace: trace, tasks: make([]task, tasks), coreOf: make([]int32, tasks),
		delay: unit.Time(trace.Starts().FirstPS), origin: settings.Start, class: settings.Class,
		hasMPICalls: trace.Library() == vef.MPI,
	}
	j.start = settings.Start.Plus(j.delay)
	for label := range trace.LabelRanges() {
		j.labelsSteer = j.labelsSteer || label.Class != none || label.Adapter != none
	}
	var err error
	j.role, err = choice.Lookup(roles, fmt.Sprintf("job.%d.role", index), cmp.Or(settings.Role, "application"))
	if err != nil {
		return nil, err
	}
	if j.role == idle {
		j.start = 0 // an idle job finishes as it starts, and must not lengthen the run
	}
	j.library, err = library.New(c, index, trace)
	if err != nil {
		return nil, err
	}
	charges, err := c.Host.ChargesLibraries()
	if err != nil {
		return nil, err
	}
	onGPUs, err := nccl.New(c, r.network.Topology())
	if err != nil {
		return nil, err
	}
	if j.library.Name == library.NCCL {
		j.nccl = onGPUs
	}
	j.hasHostLibrary = !j.library.IsBare() && j.nccl == nil
	j.paysHostCosts = charges && j.hasHostLibrary
	j.selector, err = collective.NewSelector(j.library.Name, c.Collectives)
	if err != nil {
		return nil, err
	}
	return j, nil
}

// layOutCommunicators records which ranks of each communicator share a host, a leaf or a scale-up domain.
func (j *job) layOutCommunicators() {
	header := j.trace.Header()
	if j.nccl != nil {
		j.allRanks = j.nccl.NewCommunicator(0, j.hostOf[:j.trace.Ranks()])
	}
	if header.Collectives == 0 {
		return
	}
	j.layouts, j.communicators = map[int]*collective.Layout{}, map[int]*nccl.Communicator{}
	for comm, tasks := range header.Communicators {
		hosts := make([]int, len(tasks))
		for rank, task := range tasks {
			hosts[rank] = j.hostOf[task]
		}
		j.layouts[comm] = collective.NewLayout(hosts)
		if j.replay.config.Collectives.UseSwitches() {
			j.layouts[comm].PlanTour(func(rank int) int {
				leaf, _ := j.replay.network.Topology().Peer(hosts[rank], 0)
				return leaf
			})
		}
		if j.nccl != nil {
			j.communicators[comm] = j.nccl.NewCommunicator(comm, hosts)
		}
	}
}

// finish returns when the last of the job's ranks and agents finished, or none if some task has not. A job that
// repeats never finishes.
func (j *job) finish() (last unit.Time) {
	if j.repetition != nil {
		return none
	}
	for i := range j.tasks {
		finish := j.tasks[i].finish()
		if finish == none {
			return none
		}
		last = max(last, finish)
	}
	return last
}
