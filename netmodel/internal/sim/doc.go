// Package sim has the parts of a parallel discrete-event simulator that know nothing of packets: events and their
// total order, the queues that hold them, random streams, and the pool of threads that runs a window.
package sim
