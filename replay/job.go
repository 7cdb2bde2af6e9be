package replay

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay/internal/collective"
	"github.com/vefkit/vefkit/replay/internal/library"
	"github.com/vefkit/vefkit/vef"
)

// A job is one trace being replayed.
type job struct {
	config.Job
	replay *Replay
	index  int
	trace  *vef.Trace
	tasks  []task // ranks, then agents
	// hostOf and coreOf give each task's host, and its core there. Senders on all threads
	// read them, so they are kept apart from the tasks, which change.
	hostOf []int
	coreOf []int32

	library       library.Library
	plan          *library.Plan // made when the run starts
	paysHostCosts bool          // it pays the host costs
	hasMPICalls   bool          // the trace says how its sends are made and where its receives are posted
	selector      *collective.Selector
	layouts       map[int]*collective.Layout // by communicator
}

// layOutCommunicators notes which ranks of each communicator share a host, for the collectives.
func (j *job) layOutCommunicators() {
	header := j.trace.Header()
	if header.Collectives == 0 {
		return
	}
	j.layouts = map[int]*collective.Layout{}
	for comm, tasks := range header.Communicators {
		hosts := make([]int, len(tasks))
		for rank, task := range tasks {
			hosts[rank] = j.hostOf[task]
		}
		j.layouts[comm] = collective.NewLayout(hosts)
	}
}

func (j *job) finish() (last unit.Time) {
	for i := range j.tasks {
		finish := j.tasks[i].finish()
		if finish == none {
			return none
		}
		last = max(last, finish)
	}
	return last
}
