// Package nccl turns a GPU's part in a collective into the messages that NCCL would send for it. It is our
// interpretation of NCCL 2.30, and docs/nccl.md gives its rules.
//
// A [Library] holds a job's settings, a [Communicator] knows where its ranks are, and a [Run] is one rank's part in one
// collective. A Run is a set of lanes, as a kernel is a set of thread blocks: each takes chunks from its inputs and
// passes them to its outputs, and waits for no other lane. Every rank works out its own lanes, so ranks share no state
// that changes.
//
// Throughout, a domain is the part of a communicator that one scale-up network joins, which NCCL calls a node. There
// are n ranks in k domains, and sizes are in bytes.
//
//	library.go       the settings, and the way that a message takes: its connection, its relay and its cost
//	communicator.go  the domains, and each rank's neighbours in the rings and the trees
//	protocol.go      the three protocols, and what a step costs under each
//	tuning.go        the choice of algorithm, protocol and number of channels
//	lanes.go         the lanes of each algorithm; innetwork.go has those of a reduction in the switches
//	links.go         joining the lanes of two ranks by a connection
//	run.go           moving chunks through the lanes, and the credits that bound them
//
// An alltoall, a gather and a scatter are sends and receives in NCCL. Package collective schedules those.
package nccl
