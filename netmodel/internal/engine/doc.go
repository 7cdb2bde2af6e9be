// Package engine is the packet path: it runs the hosts, NICs and switches of a fabric as a parallel discrete-event
// simulation. It is one package because they share a pool of packets and call each other on every hop.
// docs/architecture.md has a diagram of a packet's path, and docs/model.md the rules of the model.
//
// # Files
//
// A file's prefix says what it owns and may write.
//
//   - core_ has what hosts and switches share: nodes, ports, lanes, packets, credits, events, shards and the main
//     loop. Whatever passes from one node to another goes through a function here.
//   - switch_ has the switches: their architectures, routing, PFC, marking, dropping and isolation. It writes the
//     switch that is running and the packets in it. Each isolation scheme also has its small part in a host here.
//   - nic_ has a host's network interface, which the configuration calls its adapter. That is either the basic NIC,
//     which only cuts messages into packets, or a transport, with flows, ACKs, recovery and congestion control. It
//     writes the running host's ports and that host's end of each flow and message.
//   - host_ has what lies between a [Program] and the NIC: cores, memory, the bus, their delays, and the scale-up
//     network. It writes the running host and the messages in it.
//   - skip_ has the scheduler that skips steady state. It runs between windows, and may read and write any node.
//   - external_ has the switches that an outside program simulates: their setup, the scheduler that keeps the program
//     in step, and the rules that it is held to. It runs between windows, and writes those switches and their packets.
//   - observe_ has what is only reported: totals, series, blame, ideal times, energy and logs. It writes its own
//     fields of packets, lanes and messages, but never anything that decides when or where a packet moves, and it
//     draws no random number.
//
// # Threads
//
// The nodes are divided into shards, and time into windows of one lookahead, which is the shortest link delay.
// Results do not depend on either division, as long as these rules hold:
//
//   - A handler touches only its own node and the packets there, and draws only from that node's random streams. It
//     reaches another node by an event that is at least one lookahead later. What is fixed before the run, such as
//     the links and the rules, may be read anywhere.
//   - A packet belongs to one shard, and is copied when it crosses to another.
//   - Messages, flows and connections are seen by two hosts, perhaps on two threads. Each field belongs to the sender
//     or to the receiver, or is fixed before the first packet leaves.
//   - Events are ordered by time, kind, port, lane and argument, never by when they were queued. A node handles all
//     events of an instant before it arbitrates.
//   - A shortcut gives the result of the general handlers; see core_shortcuts.go. A new mechanism must turn off those
//     that do not know of it, in chooseShortcuts and canSkip. If switches have a part in it, checkForExternal must
//     refuse it.
//   - Whatever reads several nodes runs between windows, at fixed simulated times; see core_run.go.
//
// # Names
//
// These one-letter names mean the same almost everywhere: n is the Network, s a shard, u a node, o an output port, l a
// lane or its number, p a packet, id a packet's index in its shard's pool, m a message, f a flow, t a transport, e an
// event, and h a host or, beside a packet, its transportHeader. wire is a packet's size with its header.
//
// # Where to change what
//
//	PFC's pause and resume rules    switch_pfc.go: reserveIngress and mayResume
//	credits                         core_credits.go
//	regions and gateways            core_zones.go for each input's rules, switch_gateway.go for a packet that crosses
//	the crossbar's allocators       switch_allocator.go, switch_roundrobin.go, switch_islip.go
//	ECN and FECN marking            switch_marking.go for the queue that is measured, package aqm for the thresholds
//	dropping and trimming           switch_drop.go; switch_buffer.go says what fits
//	routing                         switch_routing.go and switch_adaptive.go; package topology has the paths
//	a sender's choice of paths      package entropy; nic_entropy.go calls it
//	link events                     core_linkevents.go for the link, switch_reroute.go for the routes
//	a packet's lane                 package queuing
//	scheduling among classes        core_arbiter.go; package qos has the schedulers
//	congestion isolation            switch_isolation.go, and a file for each scheme
//	congestion control              package cc; nic_congestion.go calls it; switch_telemetry.go
//	ACKs, loss recovery, the RTO    nic_receiver.go, nic_recovery.go, nic_rto.go, nic_uet.go
//	striping, a message's port      nic_stripe.go
//	NVLink and relays (PXN)         host_scaleup.go
//	a new counter of a port         model.Counters or model.Incidents and its Add; count it through port.counters
//	                                or shard.incidents; add it to the pictures in skip_state.go
//	what a long message changes     skip_state.go
//	external switches               external_setup.go for what they refuse; package external has the protocol
//	a new key's names               core_mechanisms.go
package engine
