package queuing

func init() { Variants.Add("bbq", Variant{build: buildBBQ}) }

// buildBBQ is our interpretation of band-based queuing (Yébenes et al., 2013): the destination's band of hosts.
func buildBBQ(s *Scheme) error {
	s.serviceLevel = func(_, dst int) int { return s.bandOf(dst) }
	return nil
}
