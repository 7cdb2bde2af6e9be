package diagram

import "image/color"

var (
	regionFill  = color.NRGBA{178, 226, 200, 255}
	gatewayFill = color.NRGBA{250, 222, 130, 255}
)

// tintRegions colours the switches of regions and the gateways, and enters them in the legend. A gateway is a switch
// whose links are not all in one region.
func (p *picture) tintRegions(f *fabric) {
	isUsed := map[color.Color]bool{}
	for sw, node := range f.nodes {
		for port := 0; !f.isHost(sw) && port < f.Ports(node); port++ {
			if region := f.Link(node, port).Region; region != f.Link(node, 0).Region {
				p.switches[sw].fill = gatewayFill
				break
			} else if region > 0 {
				p.switches[sw].fill = regionFill
			}
		}
		isUsed[p.switches[sw].fill] = true
	}
	for _, e := range []entry{
		{mark: mark{fill: gatewayFill}, text: "gateway"}, {mark: mark{fill: regionFill}, text: "switch of a region"},
	} {
		if isUsed[e.mark.fill] {
			e.mark.size, e.mark.radius = 8+8i, 2
			p.legend = append(p.legend, e)
		}
	}
}
