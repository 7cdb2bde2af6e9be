package queuing

func init() { Variants.Add("dbbm", Variant{build: buildDBBM}) }

// buildDBBM is destination-based buffer management (Nachiondo et al., 2005): the destination, modulo the queues.
func buildDBBM(s *Scheme) error {
	s.serviceLevel = func(_, dst int) int { return dst % s.count }
	s.queue = func(h hop) int { return h.dst } // not the service level, since a later layer may have another count
	return nil
}
