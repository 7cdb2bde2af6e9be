// Package cc has the congestion controls among which rate.control chooses, one in each file. docs/congestion.md and
// docs/transports.md give their rules, and docs/architecture.md works through adding one.
//
// A control has up to two parts. Its [Sender] hears what happens to one flow and sets that flow's [Limits], which
// are all that the NIC looks at when it picks a packet. Its [Receiver] sees the data that reaches one host, and asks
// for CNPs and grants. Packets, ACKs, retransmission and timers belong to the engine, and marking to the switches.
//
// The arguments of every call point to scratch space, so that the packet path does not allocate. Do not keep them.
// Within one Sender or Receiver, time never goes backwards from call to call.
package cc
