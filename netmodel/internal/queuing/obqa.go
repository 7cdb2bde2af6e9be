package queuing

func init() { Variants.Add("obqa", Variant{build: buildOBQA, needsUsualPath: true, picksLanes: true}) }

// buildOBQA is our interpretation of output-based queue assignment (Escudero-Sahuquillo et al., 2010): the port that
// the packet will take at the next switch.
func buildOBQA(s *Scheme) error {
	s.queue = func(h hop) int { return max(s.routes.Expect(h.peer, h.dst, h.course), 0) } // 0 for NoPort
	return nil
}
