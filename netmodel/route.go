package netmodel

// A routePolicy picks the port by which a packet leaves a switch. It may read
// only that switch and the packet.
type routePolicy func(u *node, p *packet) int

var routePolicies = map[string]routePolicy{"dmodk": routeDModK, "ecmp": routeECMP, "spray": routeSpray}

func routeDModK(u *node, p *packet) int { return u.router.DModK(int(p.dst)) }

// routeECMP hashes the flow among the shortest paths. The switch's number goes
// into the hash: otherwise flows that agreed at one level would agree at the
// next, and leave most of the top switches idle.
func routeECMP(u *node, p *packet) int {
	first, count := u.router.Toward(int(p.dst))
	return first + int(mix(uint64(p.flowHash)<<32|uint64(u.id))>>32*uint64(count)>>32)
}

// routeSpray draws one of the shortest paths for each packet.
func routeSpray(u *node, p *packet) int {
	first, count := u.router.Toward(int(p.dst))
	if count == 1 {
		return first
	}
	return first + u.random.below(count)
}
