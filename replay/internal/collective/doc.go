// Package collective turns a rank's part in a collective into the messages that a communication library would send
// for it. docs/collectives.md describes the algorithms and the libraries' rules.
//
// A [Selector] chooses the [Algorithm] for a call, and a [Schedule] steps through one rank's receives and sends. Every
// rank works out its own steps, one at a time, so ranks share no state and a long schedule takes no memory. No
// algorithm relies on buffering: each runs to its end even if every send completes only after its receive has been
// posted and its data has arrived.
//
// An algorithm is either a list of phases, such as a reduce-scatter by halving and then an allgather by doubling, or
// a composition of other collectives, called its parts. A phase is a function that makes the receives and sends of
// one step. Throughout, n is the number of ranks, sizes are in bytes, and a range from lo to hi excludes hi.
//
// # The algorithms
//
//	algorithms.go            every algorithm by name, built from phases in the textbook's way
//	phase_linear.go          between the root and each rank
//	phase_direct.go          between all pairs: linear, windowed and pairwise alltoall
//	phase_ring.go            rings and neighbour exchange
//	phase_bruck.go           Bruck's algorithms and the dissemination barrier
//	phase_binomial.go        binomial trees, one message at a time
//	phase_tree.go, trees.go  Open MPI's segmented broadcast and reduce, and the shapes of their trees
//	phase_doubling.go        recursive doubling, and what to do if n is no power of two
//	phase_halving.go         recursive halving: Rabenseifner's algorithms and the butterfly
//	composed.go              compositions such as a reduce and then a broadcast
//	twolevel.go, layout.go   hierarchical algorithms: within each host, and among the hosts
//	innetwork.go             the reduction in the switches
//	sizes.go, localwork.go   how vectors are cut; what a rank reduces and copies in its own memory
//
// # The choice among them
//
//	selector.go              the collectives.* keys, or else the library's rule; then any fallback
//	bare.go                  the rules of the libraries none and gasnet
//	mpich.go                 MPICH's rules, and its forms of the algorithms
//	nccl.go                  what NCCL makes of sends and receives
//	openmpi*.go              Open MPI's forms of the algorithms, and the rules of versions 4.0 and 4.1
//	variant.go               a library's form of an algorithm, and the conditions for fallbacks
//
// schedule.go and part.go run the chosen algorithm.
package collective
