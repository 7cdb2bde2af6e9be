package queuing

func init() { Variants.Add("vftree", Variant{build: buildVFTree}) }

// buildVFTree is our interpretation of vFtree (Guay et al., 2011): the destination's leaf minus the source's.
func buildVFTree(s *Scheme) error {
	s.serviceLevel = func(src, dst int) int { return ((s.leafOf(dst)-s.leafOf(src))%s.count + s.count) % s.count }
	return nil
}
