// Package replay runs VEF traces on a simulated network. It places each trace's tasks on hosts, issues each record
// when its dependency allows, and turns sends and collectives into the messages that a communication library would
// send. [New] prepares a replay, and [Replay.Run] runs it. docs/model.md and docs/protocols.md give the rules.
//
// # Terms
//
// A job is one trace with its job.N settings. Each of its tasks is either a rank, which runs a sequential program, or
// an agent, which does asynchronous work for a rank, as a progress engine would: it serves one-sided calls and runs
// non-blocking collectives. An agent's records form chains, which run independently of each other. A step is one
// record, a message or a task's part in a collective, together with the computation and the MPI calls before it.
//
// # Where things are
//
//	replay.go, job.go       setting a replay up and running it; a job's role
//	placement*.go           which host each rank gets: job.N.placement, and the hosts that a flow list names
//	routes.go               the check that the hosts of each message reach each other
//	background*.go          repeating the background jobs, and ending the run with the applications
//	host.go, task.go        a host's events reach its tasks; the messages that have arrived for a task
//	issue.go                the issue rule: when a record is issued
//	stepper.go              the states of a rank or a chain, and how it resumes after a wait
//	agent.go                the chains of an agent
//	mpicalls.go             the MPI calls between records: posting a receive, waiting for a request, probing
//	send.go                 eager or rendezvous, and whether the sender blocks
//	envelope.go             what a message carries for its receiver
//	rendezvous.go           matching a request to send (RTS) with its receive, and completing the send
//	collective*.go          carrying out a collective's schedule, and matching its messages
//	rows.go, flush.go       a row of each results table; handing the rows over in order
//	waits.go, lineage.go    the rows of the waits, and whose lateness each was for
//	regions.go              the program's regions that a rank is in, and their rows
//	idealnetwork.go         the replay on a network that takes no time
//	describe.go             what the rows leave out: a job's library, and a collective's label and spread
//	paced.go                whether a job computes, or only waits for fixed times
//	sort.go                 the order of each table's rows, and sorting a batch of them
//	result.go               the summary, and the status with which a run ends
//	deadlock.go             the reports of deadlocked tasks and of a deadlocked fabric
//	undelivered.go          the report of messages that can never arrive
//	outages.go              the link events that keep a message from arriving
//	internal/library        eager limits, the rendezvous handshake, and the sends to buffer against deadlock
//	internal/nccl           NCCL's rings, trees and chunks
//	internal/collective     the collective algorithms, and each library's rules for choosing among them
//
// # Threads
//
// The network simulates hosts on several threads. A task's state is touched only by the thread of its host, and tasks
// on different hosts affect each other only through messages, so the results do not depend on the number of threads.
package replay
