// Package collective turns a rank's part in a collective into the messages that a communication
// library would send for it. docs/collectives.md describes the algorithms and the libraries' rules.
//
// A [Selector] picks the [Algorithm] for a call, and a [Schedule] steps through one rank's posts and
// sends. Every rank works out its own steps, one at a time, so ranks share no state and a long schedule
// takes no memory. No algorithm relies on buffering: each runs to its end even if every send completes
// only after its receive has been posted and its data has arrived.
//
// An algorithm is a list of phases, such as "halve" and then "double", or else a composition of other
// collectives, which the Selector picks in turn. The phases are in linear.go, direct.go, cyclic.go,
// binomial.go, segmented.go, hypercube.go and halving.go. algorithms.go puts them together in the
// textbook's way, and openmpi.go and mpich.go say where those libraries differ.
package collective
