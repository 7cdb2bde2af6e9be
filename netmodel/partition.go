package netmodel

// partition splits the nodes into at most the given number of shards.
func (n *Network) partition(threads int) {
	for i, owner := range n.owners(threads) {
		if owner == len(n.shards) {
			n.shards = append(n.shards, &shard{
				net: n, setup: n.setup, index: owner, packets: make([]packet, 1), earliestOut: never,
				leastBatch: leastBatch,
			})
			if n.transport != nil {
				n.shards[owner].headers = make([]header, 1)
			}
		}
		u, s := &n.nodes[i], n.shards[owner]
		u.shard, u.place = s, uint32(len(s.nodes))
		s.nodes = append(s.nodes, u)
		if u.host != nil && u.host.transport != nil {
			u.host.transport.shard = s
		}
	}
	for _, s := range n.shards {
		s.agenda = newAgenda(len(s.nodes))
	}
}

// owners numbers each node's shard, in order of first use. The hosts of a leaf
// stay together, in runs that hold about equally many programs. A switch goes
// with one of the nodes below it, so that most links stay within a shard.
func (n *Network) owners(threads int) []int {
	hosts, programs := n.tree.Hosts(), 0
	for _, u := range n.nodes[:hosts] {
		if u.host.program != nil {
			programs++
		}
	}
	owners := make([]int, len(n.nodes))
	current, placed := 0, 0
	for i, u := range n.nodes[:hosts] {
		if startsLeaf := u.ports[0].peerPort == 0; startsLeaf && placed < programs && placed*threads >= (current+1)*programs {
			current++
		}
		owners[i] = current
		if u.host.program != nil {
			placed++
		}
	}
	for i := hosts; i < len(n.nodes); i++ {
		ports, below := n.nodes[i].ports, 0
		for below < len(ports) && int(ports[below].peer.id) < i {
			below++
		}
		owners[i] = owners[ports[i%below].peer.id]
	}
	return owners
}
