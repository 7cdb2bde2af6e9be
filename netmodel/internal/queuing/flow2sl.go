package queuing

func init() { Variants.Add("flow2sl", Variant{build: buildFlow2SL}) }

// buildFlow2SL is our interpretation of Flow2SL (Escudero-Sahuquillo et al., 2014): the destination's band of hosts
// minus the source's.
func buildFlow2SL(s *Scheme) error {
	s.serviceLevel = func(src, dst int) int { return (s.bandOf(dst) - s.bandOf(src) + s.count) % s.count }
	return nil
}
