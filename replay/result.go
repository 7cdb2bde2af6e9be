package replay

import (
	"slices"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// A Status says how a replay ended.
type Status string

// The ways in which a replay ends.
const (
	Complete    Status = "complete"    // every task finished and every message arrived, but for repeating jobs
	Limit       Status = "limit"       // it reached replay.until
	Interrupted Status = "interrupted" // its context was cancelled
	Deadlock    Status = "deadlock"    // tasks, or packets, wait for what can never come
	Undelivered Status = "undelivered" // a message can never arrive, or the background starves a job
	// ExternalFault means that the program which simulates some switches crashed, stalled or broke a rule.
	ExternalFault Status = "external-fault"
)

// A Summary holds a replay's totals. The counts cover the measured window, from replay.warmup to the end.
type Summary struct {
	Status Status `json:"status"`
	// Makespan is when the last task had ended and the last message had arrived, leaving out the background jobs that
	// repeat. If the run did not complete, it is when the run stopped.
	Makespan unit.Time `json:"makespan_ps"`
	// Measured is the length of the measured window.
	Measured unit.Time `json:"measured_ps"`
	Messages int64     `json:"messages"` // messages that finished
	// Unfinished counts the messages that were issued and had not arrived at the end.
	Unfinished  int64     `json:"unfinished_messages"`
	Bytes       unit.Size `json:"bytes"`       // payload delivered, by unfinished messages too
	Packets     int64     `json:"packets"`     // packets sent by hosts
	PacketHops  int64     `json:"packet_hops"` // packets sent over any link
	Drops       int64     `json:"drops"`       // packets lost by any cause, ACKs and trimmed packets included
	Retransmits int64     `json:"retransmits"` // packets sent again
	Timeouts    int64     `json:"timeouts"`    // retransmission timeouts (RTO)
	Pauses      int64     `json:"pauses"`      // PFC pause frames
	Marks       int64     `json:"marks"`       // congestion marks, such as ECN's
	Isolations  int64     `json:"isolations"`  // times that a switch isolated congesting traffic
	// Energy is what the links drew, in joules. RelativeEnergy is Energy divided by what links that never sleep would
	// have drawn in the same time.
	Energy         float64 `json:"energy_j"`
	RelativeEnergy float64 `json:"relative_energy"`
}

// A Result is what is known at the end of a replay.
type Result struct {
	Summary Summary
	Tasks   []Task // a row for each rank, by job and rank; agents have none
	// Finishes holds, by job, when the last record of the job's ranks and agents was over, or -1 if the job did not
	// finish. Its last messages may arrive later.
	Finishes []unit.Time
	// Protocols says, by job, how the job sent its messages.
	Protocols []Protocol
	// Recorded describes, by job, the real run from which the job's trace was made.
	Recorded []Recorded
	// Repeats says, by job, how a background job was repeated.
	Repeats []Repeats
	// Last is the rank that finished last, in a job that does not repeat. The work of an agent counts as its rank's.
	Last  LastTask
	Ports []netmodel.Port // the counters of every output port, indexed by ID, unless Options.Ports is set
	// Deadlock names the blocked tasks and what each waits for, or the fabric's cycle of blocked ports. It is nil
	// unless the status is [Deadlock].
	Deadlock error
	// Undelivered names the messages that can never arrive and says why, or says that the background starves the
	// applications. It is nil unless the status is [Undelivered].
	Undelivered error
	// Fault says what the outside program did, where and when. It is nil unless the status is [ExternalFault].
	Fault error
}

// A Protocol says how one job sent its messages.
type Protocol struct {
	// Library is the value of job.N.library, or what auto stood for.
	Library string `json:"library"`
	// LacksCalls is true if the trace has tasks that wait for messages, but no annotations of MPI calls. It then does
	// not say where its sends complete or when its receives are posted.
	LacksCalls bool `json:"lacks_calls"`
	// BufferedSends counts the messages that were sent eagerly because a rendezvous would have waited for ever.
	// BufferedCollectives counts the collectives that were made eager and linear for the same reason.
	BufferedSends       int64 `json:"buffered_sends"`
	BufferedCollectives int64 `json:"buffered_collectives"`
	// FirstBufferedLine is the first line of the trace that has a buffered send or collective, or 0.
	FirstBufferedLine int64 `json:"first_buffered_line,omitempty"`
}

func (j *job) protocol() Protocol {
	// A trace with labels came from a generator or a flow list, and not from an MPI program,
	// so it lacks nothing even if it names no library.
	lacksCalls := j.trace.Library() == "" && j.trace.HasWaits() && !j.trace.Labelled()
	return Protocol{
		Library: j.library.Name, LacksCalls: lacksCalls,
		BufferedSends: j.plan.BufferedSends, BufferedCollectives: j.plan.BufferedCollectives,
		FirstBufferedLine: j.plan.FirstBufferedLine,
	}
}

// A LastTask is the rank that finished last, where the critical path may end. Its Finish is -1 if no task finished.
type LastTask struct {
	Job    int       `json:"job"`
	Task   int       `json:"task"`
	Finish unit.Time `json:"finish_ps"`
	// ReleasedBy is the id of the last message that the task had to wait for before it finished, or -1.
	ReleasedBy int64 `json:"released_by"`
}

// finish builds the result once the network has stopped, and hands over the rows of the messages, collectives and
// waits that had not ended.
func (r *Replay) finish(outcome *netmodel.Outcome) (*Result, error) {
	unfinished := r.unfinishedMessages(outcome)
	result := &Result{Last: LastTask{Finish: none, ReleasedBy: none}, Ports: outcome.Ports, Summary: Summary{
		Status: Complete, Makespan: outcome.End, Measured: max(outcome.End-r.config.Replay.Warmup, 0),
		Messages: outcome.Messages, Unfinished: int64(len(unfinished)), Bytes: outcome.Bytes,
		Packets: outcome.Packets, PacketHops: outcome.PacketHops,
		Drops: outcome.AllDrops(), Retransmits: outcome.Retransmits,
		Timeouts: outcome.Timeouts, Pauses: outcome.Pauses, Marks: outcome.Marks, Isolations: outcome.Isolations,
		Energy: outcome.Energy.Joules, RelativeEnergy: outcome.Energy.Relative,
	}}
	late := &r.threads[0]
	inFlight := make([]bool, len(r.jobs))
	for _, d := range outcome.Unfinished {
		inFlight[d.Job] = true
	}
	var blocked []*task
	for _, j := range r.jobs {
		result.Tasks = slices.Grow(result.Tasks, j.trace.Ranks())
		for i := range j.trace.Ranks() {
			result.Tasks = append(result.Tasks, j.tasks[i].row(outcome.End))
		}
		for i := range j.tasks {
			t := &j.tasks[i]
			if j.repetition == nil && t.finish() > result.Last.Finish {
				result.Last = LastTask{j.index, t.owner.index, t.finish(), t.main.releasedBy}
			}
			if t.wait.kind != "" {
				t.fillWaitRow(nextRow(&late.waits), none)
			}
			t.abandonRegions(outcome.End)
		}
		for i := 0; i < len(j.tasks) && r.opts.Collectives != nil; i++ {
			for _, s := range j.tasks[i].inCollectives() {
				late.collectives = append(late.collectives, s.collectiveRow(none))
			}
		}
		result.Finishes = append(result.Finishes, j.finish())
		result.Protocols = append(result.Protocols, j.protocol())
		result.Recorded = append(result.Recorded, j.recorded())
		result.Repeats = append(result.Repeats, j.repeats())
		if !inFlight[j.index] {
			blocked = append(blocked, j.blockedTasks()...)
		}
	}
	if err := r.emitUnfinished(unfinished); err != nil {
		return nil, err
	}
	r.setStatus(result, outcome, blocked)
	return result, r.flush(true)
}

// setStatus says in the result how the run ended. blocked holds the deadlocked tasks.
func (r *Replay) setStatus(result *Result, outcome *netmodel.Outcome, blocked []*task) {
	switch undelivered := r.explainUndelivered(outcome); {
	case outcome.Ending == netmodel.Interrupted:
		result.Summary.Status = Interrupted
	case outcome.Ending == netmodel.Faulted:
		result.Summary.Status, result.Fault = ExternalFault, outcome.Fault
	case outcome.Ending == netmodel.Deadlocked:
		result.Summary.Status, result.Deadlock = Deadlock, r.explainFabricDeadlock(outcome.Cycle)
	case undelivered != nil:
		result.Summary.Status, result.Undelivered = Undelivered, undelivered
	case r.supervisor != nil && r.supervisor.starvation != nil:
		result.Summary.Status, result.Undelivered = Undelivered, r.supervisor.starvation
	case len(blocked) > 0:
		result.Summary.Status, result.Deadlock = Deadlock, explainTaskDeadlock(blocked)
	case r.supervisor != nil && r.supervisor.end != none: // replay.until may lie just before that end
		result.Summary.Makespan = max(r.supervisor.applications.lastData, result.Last.Finish)
	case outcome.Ending == netmodel.Limited:
		result.Summary.Status = Limit
	default:
		result.Summary.Makespan = max(outcome.Done, result.Last.Finish)
	}
}

// unfinishedMessages returns the messages that were issued and have not arrived: those whose data is in the network,
// and those that are still in their rendezvous handshake.
func (r *Replay) unfinishedMessages(outcome *netmodel.Outcome) (messages []*netmodel.Delivery) {
	for _, d := range outcome.Unfinished {
		if !d.Handshake {
			messages = append(messages, d)
		}
	}
	for _, j := range r.jobs {
		for i := range j.tasks {
			messages = append(messages, j.tasks[i].stillInHandshake(outcome.End)...)
		}
	}
	return messages
}

// Recorded describes the real run from which a job's trace was made, and how the replay departs from that run. It is
// zero for an idle job, which replays nothing.
type Recorded struct {
	// RecordedTime is how long the traced run took, RecordedMPI is its ranks' mean time inside MPI or GASNet, and
	// RecordedNodes is the number of nodes that they ran on. Each is nil if the trace does not say.
	RecordedTime  *unit.Time `json:"recorded_ps"`
	RecordedMPI   *unit.Time `json:"recorded_mpi_ps"`
	RecordedNodes *int       `json:"recorded_nodes"`
	// LayoutDiffers is true if the ranks that share a host in the replay are not those that shared a node.
	LayoutDiffers bool `json:"layout_differs"`
	// ComputeScaled is true if replay.compute_scale or a host's speed has changed the recorded computation times.
	ComputeScaled bool `json:"compute_scaled"`
}

func (j *job) recorded() (r Recorded) {
	if j.role == idle {
		return r
	}
	recording, ranks := j.trace.Recording(), j.trace.Ranks()
	if recording.Times != nil {
		r.RecordedTime, r.RecordedMPI = new(unit.Time(recording.DurationPS())), new(unit.Time(recording.InsidePS()))
		for rank := range ranks {
			r.ComputeScaled = r.ComputeScaled || j.tasks[rank].timeScale != 1
		}
	}
	if recording.Nodes != nil {
		r.RecordedNodes = new(len(recording.NodeSizes()))
		r.LayoutDiffers = !slices.Equal(vef.NumberNodes(j.hostOf[:ranks]), recording.Nodes)
	}
	return r
}
