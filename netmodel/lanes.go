package netmodel

// A lanePolicy picks, among so many lanes, the one that a packet for host dst
// takes on its next link. Hosts ask it too, so that their queues split likewise.
type lanePolicy func(dst, lanes int) int

var lanePolicies = map[string]lanePolicy{"single": nil, "dbbm": laneDBBM}

// laneDBBM is destination-based buffer management (Nachiondo, Flich, Duato and
// Gusat, 2005) with the modulo mapping.
func laneDBBM(dst, lanes int) int { return dst % lanes }
