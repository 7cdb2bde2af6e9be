// Package model has the data that goes into a network and comes out of it: messages, their deliveries, the ports'
// counters and the outcome of a run. Package netmodel exports these types by aliases, so their comments are part of
// the public API.
package model
