// Package vef reads, writes and checks VEF traces. A trace lists messages and collectives, each with the event that
// it waits for, so that a replay speeds up or slows down with the network. docs/format.md describes the text, and the
// annotations that add labels, agents, regions and MPI's calls to it.
//
// A [Reader] streams the records of a file and a [Writer] produces a file. [Load] checks a whole trace and splits it
// into one [Program] per task. None of them holds a long trace in memory: beyond a few megabytes, a Writer and a
// [Trace] keep their records in a temporary file, so both must be closed.
//
// # Terms
//
//   - A task is a sequence of records. An ordinary task, or rank, is a process of the traced program.
//   - An agent is an extra task on the host of a rank, its owner. It does what must not wait for the rank's own
//     program, such as serving a one-sided access. Agents have the highest task numbers.
//   - A chain is a part of an agent's records that runs in order, independently of the agent's other chains.
//   - A marker is an empty message from a task to itself. It carries only a dependency and computation time.
//   - A hand-off is an empty message between a rank and its agent, or between two of its agents. It takes no time.
//   - An annotation is a comment line that starts with #@ and says what VEF3 cannot.
//
// # Files
//
// The data model:
//
//	record.go       Record, Header, Error, dependencies, collective operations, limits
//	mpi.go          Library, SendMode, Event
//	label.go        labels (component, traffic class, group), and their annotation
//	region.go       Region, Mark, and the annotation that defines a region
//	recording.go    times and nodes of the traced run, and their annotations
//	endpoints.go    the hosts that a flow list names, and their annotations
//	window.go       the time over which a generated trace offers its load
//	starts.go       when the components of a generated trace start
//
// Reading:
//
//	reader.go       Reader, which parses lines with fields.go
//	load.go         Load, which spools the records by task
//	trace.go        Trace, Program, Step, Inbound
//	agent.go        agents and their chains
//	collective.go   Call; joining and checking the lines of a collective
//	dependency.go   the check that every dependency can be met
//	annotation.go   the dispatch of annotation lines, and their checks as a whole
//	calls.go        the annotation of MPI's calls, which requests.go checks
//	marks.go        the annotation of where ranks enter and leave regions
//	blocks.go       the annotations of reduce-scatter and alltoallv
//
// Writing:
//
//	writer.go       Writer; writer_*.go add the annotations
//	encode.go       from the spool to text, with decimal.go for the numbers
//	save.go         compression, and the atomic replacement of the file
//
// Both directions spool records in the binary form of codec.go. paged.go is a sparse array indexed by task.
package vef
