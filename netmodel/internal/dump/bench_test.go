package dump

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkRead reads trees of 2,764 and of 27,648 hosts in each format. The time should grow as the size does.
func BenchmarkRead(b *testing.B) {
	for _, format := range []string{"edges", "csv", "networkx", "dot", "graphml", "ns-3", "slurm", "iblinkinfo"} {
		for _, hosts := range []int{2764, 27648} {
			b.Run(fmt.Sprint(format, "/", hosts), func(b *testing.B) {
				text := treeText(format, hosts)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if f := must(parse(text)); f.Hosts != hosts {
						b.Fatal("the hosts are", f.Hosts)
					}
				}
			})
		}
	}
}

// treeText describes leaves of 24 hosts, each with a cable to each of the 48 spines of its pod of 48 leaves. That makes
// three cables for each host, as in a fat tree of three levels.
func treeText(format string, hosts int) string {
	const perLeaf, perPod = 24, 48
	leaves := (hosts + perLeaf - 1) / perLeaf
	nodes := hosts + leaves + (leaves+perPod-1)/perPod*perPod
	var cables [][2]int
	for host := range hosts {
		cables = append(cables, [2]int{host, hosts + host/perLeaf})
	}
	for i := range leaves * perPod {
		cables = append(cables, [2]int{hosts + i/perPod, hosts + leaves + i/perPod/perPod*perPod + i%perPod})
	}
	var out strings.Builder
	each := func(line string) {
		for _, c := range cables {
			fmt.Fprintf(&out, line+"\n", c[0], c[1])
		}
	}
	switch format {
	case "edges":
		each("n%d n%d 100Gbps 50ns")
	case "csv":
		out.WriteString("u,v,rate_gbps\n")
		each("n%d,n%d,100")
	case "networkx":
		each("%d %d {'rate': '100Gbps'}")
	case "dot":
		out.WriteString("graph {\n")
		each(`n%d -- n%d [tooltip="100Gbps 50ns"];`)
		out.WriteString("}")
	case "graphml":
		out.WriteString("<graphml><graph>")
		for node := range nodes {
			fmt.Fprintf(&out, "<node id=\"%d\"/>\n", node)
		}
		each(`<edge source="%d" target="%d"><data key="rate">100Gbps</data></edge>`)
		out.WriteString("</graph></graphml>")
	case "ns-3":
		fmt.Fprintln(&out, nodes, nodes-hosts, len(cables))
		for node := hosts; node < nodes; node++ {
			fmt.Fprint(&out, node, " ")
		}
		each("\n%d %d 100Gbps 50ns 0")
	case "slurm":
		for leaf := range leaves {
			fmt.Fprintf(&out, "SwitchName=l%d Nodes=n[%d-%d]\n", leaf, leaf*perLeaf, min((leaf+1)*perLeaf, hosts)-1)
		}
		for spine := range nodes - hosts - leaves {
			first := spine / perPod * perPod
			fmt.Fprintf(&out, "SwitchName=s%d Switches=l[%d-%d]\n", spine, first, min(first+perPod, leaves)-1)
		}
	case "iblinkinfo":
		ports := make([]int, nodes)
		for _, c := range cables {
			ports[c[0]]++
			ports[c[1]]++
			for side, node := range c {
				fmt.Fprintf(&out, "%#x \"n%[1]d\" %[1]d %d%s%#x %[4]d %d[  ] \"n%[4]d\" ( )\n",
					node+1, ports[node], edr, c[1-side]+1, ports[c[1-side]])
			}
		}
	}
	return out.String()
}
