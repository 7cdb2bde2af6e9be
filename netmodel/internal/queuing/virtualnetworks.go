package queuing

func init() { Variants.Add("virtual-networks", Variant{build: buildVirtualNetworks}) }

// buildVirtualNetworks is a baseline that ignores the topology: the source plus the destination, end to end.
func buildVirtualNetworks(s *Scheme) error {
	s.serviceLevel = func(src, dst int) int { return (src + dst) % s.count }
	return nil
}
