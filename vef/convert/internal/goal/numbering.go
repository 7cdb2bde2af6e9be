package goal

import (
	"math"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// A numbering fits a schedule's tags and cpus, which have up to 64 bits, into the graph's fields.
type numbering struct {
	largeTags map[uint64]int
	cpus      map[uint64]uint32 // of the rank whose block is open
}

// Tags below firstLargeTag keep their value, so that an error can name it.
const firstLargeTag = math.MaxInt/2 + 1

func (n *numbering) tag(tag uint64) int {
	if tag < firstLargeTag {
		return int(tag)
	}
	number, known := n.largeTags[tag]
	if !known {
		number = firstLargeTag + len(n.largeTags)
		n.largeTags[tag] = number
	}
	return number
}

// cpu numbers a rank's cpus in the order of their first use. Cpu 0 is the rank itself, and stays 0.
func (n *numbering) cpu(cpu uint64) uint32 {
	number, known := n.cpus[cpu]
	if known || cpu == 0 {
		return number
	}
	number = uint32(1 + len(n.cpus))
	n.cpus[cpu] = number
	return number
}

// findAnyTags makes wildcards of the receives whose tag is -1 as a generator's unsigned number prints it.
// Where a send has such a tag, it is a tag like any other.
func (n *numbering) findAnyTags(nodes []lower.Node) {
	for _, minusOne := range []uint64{math.MaxUint32, math.MaxUint64} {
		tag, sent := n.tag(minusOne), false
		var receives []*lower.Node
		for i := range nodes {
			switch node := &nodes[i]; {
			case node.Tag != tag:
			case node.Kind == lower.Send:
				sent = true
			default:
				receives = append(receives, node)
			}
		}
		if sent {
			continue
		}
		for _, node := range receives {
			node.Tag = lower.Any
		}
	}
}
